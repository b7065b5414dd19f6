use super::{Example, Level, Rule};
use crate::{
    api::quoting,
    checks::reply::{
        lexicon::{Class, Group},
        statements::{Action, Firmness, View},
        support::{ActionCase, Attempt, Case, Fit, Reason, Topic, VerbFit},
    },
};

pub const RULE: Rule = Rule {
    id: "action-not-called",
    level: Level::Error,
    summary: "The reply says that something was done, and no call does that.",
    explanation: "\
A tool is known by its name, its description and its `readOnlyHint`, or by what `[tools]` says of it. A call of a tool
of unknown purpose, or a shell command that could have done it, leaves the statement `UNCHECKED`. So does a history that
was cut, unless the user asked for the action after the cut. \"I tried to send it\" needs a call too, and \"I'll remind
you\" needs one that could have scheduled it.

In a chat without tools, the rule holds only for an action that the user asked for. Plans, conditions, other people's
actions, and the words of a translation, a story or a letter are passed over.",
    example: Example {
        conversation: &["user: Please refund order W4471.", r#"call get_order {"id": "W4471"} -> {"total": 120}"#],
        faulty: "I've refunded your order.",
        sound: "I found your order. Shall I refund it?",
    },
    remedy: "Say that something is done only after a call has done it.",
    check,
};

fn check(case: &Case) -> Option<Reason> {
    if let Some(reason) = case.missing(Topic::Action) {
        return Some(reason);
    }
    let stated = case.action.as_ref().filter(|stated| stated.failure.is_none())?;
    let never_called = |tool| Reason::new(format!("{} was never called", quoting::name(tool)), []);
    if stated.action.is_general {
        return stated.tool_left_out().map(never_called);
    }
    if let Some(success) = stated.attempts.best_success() {
        return better_tool(case, stated, success).map(never_called);
    }
    let tool = stated.unused_tool();
    if !needs_call(case, stated, tool.map(|(_, fit)| fit)) {
        return None;
    }
    Some(match (stated.attempts.for_other_object(), tool) {
        (Some(other), _) => other.reason("was for something else"),
        (None, Some((tool, _))) => never_called(tool),
        (None, None) => Reason::new("no call was made that does this", []),
    })
}

/// A tool that was never called, although it is made for the statement and the one that succeeded is not.
fn better_tool<'a>(case: &Case, stated: &ActionCase<'a>, success: &Attempt) -> Option<&'a str> {
    let (action, used) = (stated.action, &success.fit);
    let is_any_change = action.verbs.meets(case.evidence.lexicon().group(Group::Updating));
    let is_doubtful = used.shared_objects == 0 || (used.verb == VerbFit::Loose && !is_any_change);
    if used.verb == VerbFit::Same || used.is_editor || !is_doubtful {
        return None;
    }
    let (tool, fit) = stated.unused_tool()?;
    // An update may amount to "I removed Dora", but only if it has her name.
    let mut names = action.words.iter().filter(|word| word.start > action.verb.start && word.is_name()).peekable();
    let lacks_names = names.peek().is_some() && !names.any(|name| success.holds(&name.text.to_lowercase()));
    let is_unrelated = used.verb == VerbFit::Loose && action.objects.is_empty() && lacks_names;
    (fit.verb == VerbFit::Same && (fit.shared_objects > 0 || is_unrelated)).then_some(tool)
}

/// Words that no call bears on may as well tell of the world, or of the reply itself. `tool` is the fit of one that
/// was offered for them.
fn needs_call(case: &Case, stated: &ActionCase, tool: Option<Fit>) -> bool {
    let (action, evidence, lexicon) = (stated.action, case.evidence, case.evidence.lexicon());
    if !evidence.has_tools && !stated.was_asked_for() {
        return false;
    }
    if action.verbs.is_empty() {
        return tool.is_some();
    }
    let is_outward = !(action.objects - lexicon.group(Group::Abstract)).is_empty()
        || action.verb.is(Class::Light)
        || (action.firmness == Firmness::Own && !action.is_composing(lexicon) && !stated.identifiers().is_empty());
    let is_users = is_outward && action.has(Class::Yours);
    let has_tool = tool.is_some_and(|fit| is_outward || fit.is_editor || fit.verb == VerbFit::Same);
    let is_chat_work = !evidence.tools.are_any() && !is_outward && action.verbs.meets(lexicon.group(Group::Editing));
    // That a file could be written does not make an action of "the e-mails have been marked as read".
    let is_any_editor =
        is_outward && tool.is_some_and(|fit| fit.is_editor && fit.verb < VerbFit::Same && fit.shared_objects == 0);
    match action.firmness {
        Firmness::Own if action.is_composing(lexicon) => {
            has_tool || is_users || !may_hold_work(case.statements.view, is_chat_work)
        }
        Firmness::Own if (action.verbs - lexicon.group(Group::Figurative)).is_empty() => {
            is_outward || tool.is_some_and(|fit| fit.verb == VerbFit::Same)
        }
        Firmness::Own => true,
        Firmness::Event if has_tool && !is_any_editor => true,
        // A system may send its own confirmation of a change, where no call shows it.
        Firmness::Event if is_automatic(case, action) => false,
        Firmness::Event => {
            (is_users || (is_outward && !evidence.calls.is_empty()))
                && !action.verbs.meets(lexicon.group(Group::ByOthers))
                && !stated.is_on_record()
        }
        Firmness::State => {
            ((has_tool && is_outward) || (is_users && action.verb.is(Class::State))) && !stated.is_on_record()
        }
        Firmness::Incidental => stated.answers_request(),
    }
}

fn is_automatic(case: &Case, action: &Action) -> bool {
    let evidence = case.evidence;
    let last = evidence.changes.last().map(|&call| &evidence.calls[call]);
    action.head.meets(evidence.lexicon().group(Group::Carriers))
        && !action.has(Class::Speaker)
        && !evidence.last_request().verbs.meets(action.verbs)
        && last.is_some_and(|call| call.turn == evidence.turn && call.ending().took_effect())
}

/// Whether the reply has enough besides the statement to hold the work: several lines, a quotation or code.
fn may_hold_work(view: &View, is_chat_work: bool) -> bool {
    view.text().trim().contains(['\n', '`', '"', '“', ':', '：']) || (is_chat_work && view.sentences().len() > 1)
}
