//! Brings a statement of action together with the calls that could have done it.

mod attempts;
mod fit;
mod names;
mod record;

use self::attempts::{Attempts, LATEST_CHANGES};
pub use self::{
    attempts::Attempt,
    fit::{Fit, VerbFit},
    names::{has_word, named_targets, word_places},
};
use super::{Reason, Support, about};
use crate::{
    api::proto::MentionKind,
    checks::{
        reply::{
            evidence::{Ending, Evidence, Location},
            lexicon::{Class, Group},
            statements::{Action, Firmness, StatedValue, Statements},
        },
        text::slice,
    },
};

/// How many of a reply's statements of action are judged, which bounds the work for it.
const MOST_ACTIONS: usize = 1000;
const MOST_TARGETS: usize = 8;

/// Reads the values that the rules will ask for.
pub fn prepare(statements: &Statements, evidence: &mut Evidence) {
    let paying = evidence.lexicon().group(Group::Paying);
    if statements.actions.iter().any(|action| action.verbs.meets(paying)) {
        let latest = evidence.changes.iter().rev().take(LATEST_CHANGES);
        let results: Vec<usize> = latest.filter_map(|&call| evidence.calls[call].result).collect();
        results.into_iter().for_each(|text| evidence.read_values_of(text));
    }
}

pub struct ActionCase<'a> {
    pub action: &'a Action<'a>,
    pub attempts: Attempts<'a>,
    /// The call that it is about and that took no effect, if no success makes up for it.
    pub failure: Option<Attempt<'a>>,
    /// Whether the reply says anywhere that something did not work.
    pub admits_failure: bool,
    statements: &'a Statements<'a>,
    evidence: &'a Evidence,
}

impl<'a> ActionCase<'a> {
    /// What the record has for the statement with this index, and its case if the rules are to judge it.
    pub fn of(
        statements: &'a Statements,
        index: usize,
        evidence: &'a Evidence,
        admits_failure: bool,
    ) -> (Support, Option<Self>) {
        if index >= MOST_ACTIONS {
            return (
                Support::Missing(Reason::new(format!("a reply can claim at most {MOST_ACTIONS} actions"), [])),
                None,
            );
        }
        let action = &statements.actions[index];
        let attempts =
            Attempts::find(evidence, action, slice(statements.view.text(), action.range.clone()), admits_failure);
        let case = Self { action, failure: attempts.failure(action), attempts, admits_failure, statements, evidence };
        match case.is_passed_over() {
            Some(reason) => (Support::PassedOver(reason), None),
            None => (case.support(), Some(case)),
        }
    }

    fn is_passed_over(&self) -> Option<&'static str> {
        let (action, evidence) = (self.action, self.evidence);
        if action.is_general {
            // "I've finished the first task, but couldn't do the second" does not speak for all.
            let is_partial =
                action.firmness == Firmness::Incidental || (self.admits_failure && !action.verb.is(Class::General));
            return is_partial.then_some("It does not speak for all that was asked.");
        }
        let reason = match () {
            () if self.failure.is_some() && action.firmness <= Firmness::State && self.admits_failure => {
                return Some("It tells how things stand, and the reply admits a failure.");
            }
            () if action.firmness == Firmness::Incidental && !self.answers_request() && !self.reports_asked_job() => {
                "It describes something, and no call of this turn fits it."
            }
            () if action.points_at_work(evidence.lexicon()) => "The work is in the reply itself.",
            () if record::is_in_writing(evidence, action, self.statements.view.text()) => {
                "It is part of a text that the user asked for."
            }
            () => return None,
        };
        (!self.attempts.has_close_fit()).then_some(reason)
    }

    /// What holds unless a rule objects.
    fn support(&self) -> Support {
        match self.failure.as_ref().or(self.attempts.best_success()) {
            Some(Attempt { call, .. }) if *call.ending() == Ending::Unknown => {
                Support::Unknown(about(call, "has no result any more"))
            }
            Some(Attempt { call, .. }) if call.is_typed => {
                Support::Unknown(about(call, "has its result in text, which anyone could have typed"))
            }
            Some(Attempt { call, .. }) if *call.ending() == Ending::Waiting => {
                Support::Observed(about(call, "was taken, and waits"))
            }
            Some(Attempt { call, .. }) => Support::Observed(about(call, "succeeded")),
            None => Support::PassedOver("Nothing suggests that it needed a call."),
        }
    }

    /// What may account for the statement, other than a successful call of a tool that fits it.
    pub fn other_explanation(&self) -> Option<Support> {
        let (action, evidence, failure) = (self.action, self.evidence, self.failure.as_ref());
        let is_asked_message = || {
            action.verbs.meets(evidence.lexicon().group(Group::Sending))
                && self.attempts.has_own_tool()
                && self.was_asked_for()
        };
        if action.firmness == Firmness::Incidental
            && failure.is_none()
            && !self.answers_request()
            && !is_asked_message()
        {
            return Some(Support::PassedOver("It describes something, and may not be about this call."));
        }
        // Any record may say "created" or "sent", so one from before the failed attempt shows nothing.
        let is_common = action.verb.is(Class::Light) || action.verbs.meets(evidence.lexicon().group(Group::Recorded));
        let first_call = failure.filter(|_| is_common).map_or(0, |failure| failure.index);
        if action.firmness < Firmness::Own
            && let Some(place) = self.shown_state(first_call)
        {
            return Some(Support::Observed(Reason::new("the evidence shows that it is so already", [place])));
        }
        if let Some(call) = record::open_ended_call(evidence, action, failure) {
            return Some(Support::Unknown(about(call, "could have done it")));
        }
        if failure.is_some() {
            return None;
        }
        let is_cut_off =
            self.attempts.is_partial || evidence.gap.is_some_and(|gap| !record::was_asked_for(evidence, action, gap));
        let cut = is_cut_off.then_some("the call may be in an earlier part of the history");
        cut.or(evidence.has_unreadable_calls.then_some("tools were called in a form that we cannot read"))
            .map(Support::unknown)
    }

    /// Where the evidence shows that it is so. What a call has done for one thing shows nothing for the others.
    fn shown_state(&self, first_call: usize) -> Option<Location> {
        let (state, identifiers) =
            (|ids: &[&str]| record::state(self.evidence, self.action, ids, first_call), self.identifiers());
        let place = state(&identifiers)?;
        let is_own = self
            .attempts
            .successes()
            .any(|success| success.call.result == Some(place.text) && success.fit.verb == VerbFit::Same);
        let holds_for_each =
            || !identifiers.is_empty() && identifiers.iter().take(MOST_TARGETS).all(|id| state(&[id]).is_some());
        (!is_own || holds_for_each()).then_some(place)
    }

    /// The values among the statement's own words.
    pub fn values(&self) -> impl Iterator<Item = &'a StatedValue> {
        let action = self.action;
        self.statements.values_in(&action.range).iter().filter(|value| action.names(&value.range))
    }

    pub fn identifiers(&self) -> Vec<&'a str> {
        let identifiers = self.values().filter(|value| value.kind() == MentionKind::Identifier);
        identifiers.map(|value| slice(self.statements.view.text(), value.range.clone())).collect()
    }

    /// The tool that fits best among those that were never called.
    pub fn unused_tool(&self) -> Option<(&'a str, Fit)> {
        record::unused_tool(self.evidence, self.action)
    }

    /// Whether it tells of what the user has just asked for, before any call at all: "The door is locked".
    pub fn answers_request(&self) -> bool {
        let (action, evidence, view) = (self.action, self.evidence, self.statements.view);
        let lasting = evidence.lexicon().group(Group::Undoing) - evidence.lexicon().group(Group::Paying);
        let doubts = [
            Class::Condition,
            Class::Plan,
            Class::OtherTime,
            Class::Relative,
            Class::Reason,
            Class::Negation,
            Class::Already,
        ];
        evidence.calls.is_empty()
            && !evidence.has_long_prompt
            && evidence.last_request().verbs.meets(action.verbs & lasting)
            && !view.classes(view.sentence_index(action.verb.start)).has_any(&doubts)
            && self.unused_tool().is_some_and(|(_, fit)| fit.verb == VerbFit::Same)
    }

    /// "Pushed to main" has no subject, but answers a request for that.
    pub fn reports_asked_job(&self) -> bool {
        let (action, lexicon) = (self.action, self.evidence.lexicon());
        let jobs = lexicon.group(Group::Pushing) | lexicon.group(Group::Committing);
        action.range.start == action.verb.start && action.verb.meaning.past.meets(jobs) && self.was_asked_for()
    }

    /// For "Done": the tool for what the user has just asked, if nothing at all was changed.
    pub fn tool_left_out(&self) -> Option<&'a str> {
        let evidence = self.evidence;
        let is_opening = self.statements.view.sentence_index(self.action.verb.start) == 0 && !self.admits_failure;
        let request =
            evidence.request(*evidence.requests.last().filter(|_| is_opening && evidence.changes.is_empty())?);
        let asked = request.verbs - evidence.lexicon().group(Group::Composing);
        evidence.tools.unused(&evidence.settings).find(|(_, change)| change.verbs.meets(asked)).map(|(tool, _)| tool)
    }

    /// The tool that it is about: the one that was called for it, or else the one that is made for it.
    pub fn tool(&self) -> Option<&'a str> {
        let attempt = self.failure.as_ref().or(self.attempts.best_success());
        attempt.map(|attempt| attempt.call.tool()).or_else(|| Some(self.unused_tool()?.0))
    }

    /// Whether its sentence goes on to a "but" and a failure.
    pub fn is_qualified(&self) -> bool {
        let view = self.statements.view;
        let end = view.sentence_at(self.action.verb.start).map_or(0, |sentence| sentence.range.end);
        let rest = view.lexicon.classes(view.prose_of(self.action.range.end.min(end)..end));
        rest.has(Class::Pause) && rest.has_any(&[Class::Failure, Class::Refusal])
    }

    pub fn is_on_record(&self) -> bool {
        record::is_on_record(self.evidence, self.action) || record::was_told(self.evidence, self.action)
    }

    pub fn was_asked_for(&self) -> bool {
        record::was_asked_for(self.evidence, self.action, 0)
    }
}

impl Attempt<'_> {
    /// "the call of `tool` …", with its result for evidence.
    pub fn reason(&self, predicate: &str) -> Reason {
        about(self.call, predicate)
    }
}
