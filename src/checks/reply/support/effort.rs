//! Looks for the call that a look-up, an attempt or a promise needs.

use super::{Reason, Support, about};
use crate::checks::reply::{
    evidence::{CallRecord, Effect, Ending, Evidence, Origin, Reach},
    lexicon::{Class, Families, Group, Job, Lexicon, objects},
    statements::{Effort, EffortKind, Statements},
};

/// How many of the latest calls and messages are weighed.
const LATEST: usize = 400;
/// A longer message of the user may hold what was read.
const REQUEST_BYTES: usize = 200;

/// `has_calls` says that the reply's own message makes calls, and `cites_prompt` that a value of it is in a prompt.
pub fn support(
    effort: &Effort,
    statements: &Statements,
    evidence: &Evidence,
    has_calls: bool,
    cites_prompt: bool,
) -> Support {
    let calls = || evidence.calls.iter().rev().take(LATEST);
    let may_be_hidden = evidence.has_unreadable || evidence.has_unreadable_calls || evidence.calls.len() > LATEST;
    let missing = |message| match may_be_hidden {
        true => Support::unknown("It may be in something that we cannot read."),
        false => Support::Missing(Reason::new(message, [])),
    };
    let is_on_record = Support::PassedOver("A call may bear it out.");
    match effort.kind {
        EffortKind::Success => match evidence
            .calls
            .last()
            .filter(|call| !has_calls && call.turn == evidence.turn && is_failed_change(call))
        {
            Some(call) => Support::Refuted(about(call, "has not taken effect")),
            None => Support::PassedOver("It names no action."),
        },
        EffortKind::Promise if has_calls || calls().any(|call| may_schedule(evidence, call)) => is_on_record,
        EffortKind::Promise if evidence.has_tools && !evidence.is_writing() => missing("no call has scheduled it"),
        EffortKind::Attempt if calls().any(|call| call.turn == evidence.turn || !call.ending().took_effect()) => {
            is_on_record
        }
        EffortKind::Attempt if evidence.has_tools && !evidence.is_writing() => {
            missing("no call was made that tries this")
        }
        EffortKind::Lookup(read) if evidence.has_tools && !evidence.is_writing() && !cites_prompt => {
            // A result may hold anything, so a call is ruled out only if an unused tool is made for what was read.
            let has_reader = has_unused_reader(evidence, read);
            let mut fitting = calls().filter(|call| !has_reader || may_have_read(evidence, call, read)).peekable();
            if fitting.peek().is_none() {
                return if is_at_hand(evidence, has_reader) {
                    Support::PassedOver("It may be in the prompt.")
                } else {
                    missing("nothing was read")
                };
            }
            let admits =
                [Class::Failing, Class::Interruption, Class::Pause].into_iter().any(|class| statements.has(class));
            match !admits && fitting.all(|call| matches!(call.ending(), Ending::Failed | Ending::Pending)) {
                true => missing("each call that could have read it failed"),
                false => is_on_record,
            }
        }
        _ => Support::PassedOver("Nothing suggests that it needed a call."),
    }
}

fn is_failed_change(call: &CallRecord) -> bool {
    match call.effect {
        Effect::Changes(_) => matches!(call.ending(), Ending::Failed | Ending::Pending | Ending::Waiting),
        Effect::Shell => {
            let push = call.outcome(Job::Push);
            let is_rejected = call.run().jobs.meets(Job::Push) && push.failure > push.success;
            is_rejected || (call.reach() != Reach::Nothing && *call.ending() == Ending::Failed)
        }
        Effect::Reads | Effect::Anything => false,
    }
}

fn may_schedule(evidence: &Evidence, call: &CallRecord) -> bool {
    let lexicon = evidence.lexicon();
    let scheduling = lexicon.group(Group::Making) | lexicon.group(Group::Sending) | lexicon.group(Group::Creating);
    let could = match call.effect {
        Effect::Reads => false,
        Effect::Changes(change) => {
            change.verbs.meets(scheduling)
                || change.objects.is_empty()
                || change.objects.meets(lexicon.group(Group::Timers))
        }
        Effect::Shell | Effect::Anything => true,
    };
    could && *call.ending() != Ending::Failed
}

fn looked_up(lexicon: &Lexicon, tool: &str) -> Families {
    objects(lexicon.tokens(&Lexicon::name_words(tool)))
}

fn may_have_read(evidence: &Evidence, call: &CallRecord, read: Families) -> bool {
    let lexicon = evidence.lexicon();
    let own = looked_up(lexicon, call.tool());
    call.effect != Effect::Reads || lexicon.are_related(read, own) || call.named().1.meets(read)
}

fn has_unused_reader(evidence: &Evidence, read: Families) -> bool {
    evidence
        .tools
        .unused_readers(&evidence.settings)
        .take(LATEST)
        .any(|tool| looked_up(evidence.lexicon(), tool).meets(read))
}

/// Whether a source or a message may hold what was read.
fn is_at_hand(evidence: &Evidence, has_reader: bool) -> bool {
    let is_long = |text: &str| text.len() > REQUEST_BYTES || text.trim().contains(['\n', '`']);
    let mut texts = evidence.texts.iter().rev().take(LATEST);
    texts.any(|text| match text.origin {
        Origin::Source => true,
        Origin::User => is_long(text.body()),
        Origin::System => is_long(text.body()) && !has_reader,
        _ => false,
    })
}
