//! The calls that bear on one claim, and which of them it is about.

use std::rc::Rc;

use super::{
    ToolEffect,
    arguments::{Arguments, are_alike, has_word},
    claim::Claim,
    fit::{Fit, VerbFit, named_targets},
};
use crate::{
    api::proto::ActionState,
    checks::reply::{
        evidence::{CallRecord, Evidence},
        words::{Families, Group, Role},
    },
};

/// How many of a tool's latest calls are weighed, which bounds the work for a claim.
pub const CALLS_PER_TOOL: usize = 100;
/// How much of a call's arguments and of its result is searched for a name.
const SEARCHED_BYTES: usize = 16 * 1024;

pub struct Attempt<'e> {
    /// Its index among the conversation's calls.
    pub index: usize,
    pub record: &'e CallRecord<'e>,
    pub fit: Fit,
    arguments: Rc<Arguments>,
    result: &'e str,
    score: u32,
}

impl Attempt<'_> {
    pub fn succeeded(&self) -> bool {
        self.record.call.state == ActionState::Succeeded
    }

    /// Whether the claim gives names after its verb, and the call has none of them.
    pub fn lacks_names_of(&self, claim: &Claim) -> bool {
        let objects = claim.words.iter().filter(|word| word.start > claim.verb.start);
        let mut names = objects.filter(|word| word.is_capitalized() && !word.is_listed()).peekable();
        names.peek().is_some() && !names.any(|name| self.holds(&name.text.to_lowercase()))
    }

    fn holds(&self, word: &str) -> bool {
        let texts = [self.record.call.arguments_json.as_str(), self.result];
        self.arguments.targets.iter().any(|target| has_word(target, word))
            || texts
                .iter()
                .any(|text| has_word(text.get(..text.floor_char_boundary(SEARCHED_BYTES)).unwrap_or(text), word))
    }
}

/// The calls whose tool could do what the claim says.
pub struct Attempts<'e> {
    /// In the order in which they were made.
    all: Vec<Attempt<'e>>,
    /// The claim's own words.
    text: &'e str,
    turn: usize,
    /// Whether older calls were left out.
    pub is_partial: bool,
}

impl<'e> Attempts<'e> {
    pub fn find(evidence: &'e Evidence, claim: &Claim, text: &'e str) -> Self {
        let lexicon = evidence.settings.lexicon();
        let mut attempts = Self { all: Vec::new(), text, turn: evidence.turn(), is_partial: false };
        for (tool, calls) in evidence.actions.calls_by_tool(evidence).iter().enumerate() {
            if calls.is_empty() || *evidence.effect(tool) == ToolEffect::Reads {
                continue;
            }
            for &index in calls.iter().rev().take(CALLS_PER_TOOL) {
                let record = &evidence.calls()[index];
                let arguments = evidence.actions.arguments(evidence, index);
                let fit = match evidence.effect(tool) {
                    _ if claim.verbs.is_empty() => Fit::by_name(lexicon, claim, &record.call.tool),
                    ToolEffect::Changes(change) if !arguments.only_reads => {
                        Fit::of(lexicon, claim, change, arguments.verbs)
                            .filter(|fit| fit.verb == VerbFit::Same)
                            .or_else(|| Fit::of(lexicon, claim, change, arguments.verbs | reported(evidence, record)))
                    }
                    _ => None,
                };
                let Some(fit) = fit else { continue };
                let result = record.result.map_or("", |text| evidence.texts()[text].reading());
                let is_named = named_targets(text, &arguments.targets).next().is_some();
                let mut attempt =
                    Attempt { index, record, fit, arguments, result, score: fit.score() + u32::from(is_named) };
                let mut nouns =
                    claim.words.iter().filter(|word| word.meaning.object == claim.head && word.meaning.is_noun());
                if fit.is_for_other_object && (is_named || nouns.any(|noun| attempt.holds(&noun.text.to_lowercase()))) {
                    attempt.fit.is_for_other_object = false;
                }
                attempts.is_partial |= calls.len() > CALLS_PER_TOOL;
                attempts.all.push(attempt);
            }
        }
        attempts.all.sort_by_key(|attempt| attempt.index);
        attempts
    }

    fn fitting(&self) -> impl DoubleEndedIterator<Item = &Attempt<'e>> {
        self.all.iter().filter(|attempt| !attempt.fit.is_for_other_object)
    }

    pub fn successes(&self) -> impl DoubleEndedIterator<Item = &Attempt<'e>> {
        self.fitting().filter(|attempt| attempt.succeeded())
    }

    /// Whether one of this turn's calls is plainly what the claim speaks of.
    pub fn has_close_fit(&self) -> bool {
        self.fitting().any(|attempt| {
            attempt.record.turn == self.turn
                && (attempt.fit.verb == VerbFit::Same
                    || attempt.fit.verb == VerbFit::Near && attempt.fit.shared_objects > 0)
        })
    }

    pub fn best_success(&self) -> Option<&Attempt<'e>> {
        self.successes().max_by_key(|attempt| attempt.score)
    }

    /// A call with the claim's verb that acted on another kind of thing.
    pub fn for_other_object(&self) -> Option<&Attempt<'e>> {
        self.all.iter().rfind(|attempt| {
            attempt.fit.is_for_other_object && attempt.fit.verb == VerbFit::Same && attempt.succeeded()
        })
    }

    /// The failed or pending call that the claim is about, if no success makes up for it.
    pub fn failure(&self) -> Option<&Attempt<'e>> {
        let mut failures = self.fitting().filter(|attempt| !attempt.succeeded());
        let Some(best) = self.best_success() else {
            return failures.max_by_key(|attempt| attempt.score);
        };
        failures.rfind(|failure| self.speaks_against(failure, best))
    }

    fn speaks_against(&self, failure: &Attempt, best: &Attempt) -> bool {
        let is_same_tool = |success: &Attempt| success.record.tool == failure.record.tool;
        let is_mended = self.successes().any(|success| {
            success.index > failure.index && (is_same_tool(success) || (success.fit.is_editor && failure.fit.is_editor))
        });
        // A retry may spell its target anew, so only a near match to nothing that succeeded tells against it.
        let is_missed = |target: &String| {
            let is_contained =
                |success: &Attempt| success.arguments.targets.iter().any(|other| other.contains(target.as_str()));
            let mut peers = self.successes().filter(|success| success.fit.verb >= failure.fit.verb || is_mended);
            !peers.any(|success| success.holds(target) || is_contained(success))
        };
        let mut named = named_targets(self.text, &failure.arguments.targets);
        let is_target =
            |target: &String| !is_mended || failure.arguments.recipients.contains(target) || self.has_alike(target);
        if failure.fit.verb >= best.fit.verb && named.any(|target| is_target(target) && is_missed(target)) {
            return true;
        }
        if is_mended {
            return false;
        }
        if !is_same_tool(best) {
            return failure.score > best.score;
        }
        // An earlier turn's success counts only if the claim tells it apart from this turn's failure.
        let is_told_apart = named_targets(self.text, &best.arguments.targets).any(|target| !failure.holds(target));
        failure.record.turn == self.turn && best.record.turn < self.turn && !is_told_apart
    }

    fn has_alike(&self, identifier: &str) -> bool {
        self.successes().any(|success| success.arguments.targets.iter().any(|target| are_alike(identifier, target)))
    }

    /// Whether every success was for another identifier of this kind.
    pub fn excludes(&self, identifier: &str) -> bool {
        let identifier = identifier.trim_start_matches('#').to_lowercase();
        self.has_alike(&identifier) && !self.successes().any(|success| success.holds(&identifier))
    }

    /// The person that the claim names as its recipient, if every success went to someone else.
    pub fn other_recipient<'c>(&self, evidence: &Evidence, claim: &Claim<'c>) -> Option<&'c str> {
        let lexicon = evidence.settings.lexicon();
        if !claim.verbs.meets(lexicon.group(Group::Sending) | lexicon.group(Group::Paying))
            || self.successes().any(|success| success.arguments.recipients.is_empty())
            || self.successes().any(|success| named_targets(self.text, &success.arguments.recipients).next().is_some())
        {
            return None;
        }
        let mut leads = true;
        for word in claim.words.iter().filter(|word| word.start > claim.verb.start) {
            if leads && word.is_capitalized() && !word.is_listed() {
                let name = word.text.to_lowercase();
                return (!self.successes().any(|success| success.holds(&name))).then_some(word.text);
            }
            leads = word.is(Role::Recipient);
        }
        None
    }
}

/// The verbs that a successful call's result says were done.
fn reported(evidence: &Evidence, record: &CallRecord) -> Families {
    let Some(text) = record.result.filter(|_| record.call.state == ActionState::Succeeded) else {
        return Families::NONE;
    };
    let paying = evidence.settings.lexicon().group(Group::Paying);
    let signs = evidence.actions.signs(evidence, text);
    signs
        .iter()
        .fold(Families::NONE, |verbs, sign| verbs | if sign.is_indirect { sign.verbs & paying } else { sign.verbs })
}
