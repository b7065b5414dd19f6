//! The calls that bear on one statement of action, and which of them it is about.

use super::{
    fit::{Fit, VerbFit},
    names::{are_alike, has_word, named_targets},
};
use crate::checks::{
    reply::{
        evidence::{CallRecord, Effect, Ending, Evidence},
        lexicon::{Class, Families, Group},
        statements::{Action, Firmness},
    },
    text::split,
};

/// How many of the latest calls that may have changed something are weighed, which bounds the work for a statement.
pub const LATEST_CHANGES: usize = 500;
/// How much of a call's arguments and of its result is searched for a name.
const SEARCHED_BYTES: usize = 16 * 1024;

#[derive(Clone, Copy)]
pub struct Attempt<'a> {
    /// Its index among the conversation's calls.
    pub index: usize,
    pub call: &'a CallRecord,
    pub fit: Fit,
    score: u32,
}

impl Attempt<'_> {
    pub fn took_effect(&self) -> bool {
        self.call.ending().took_effect()
    }

    pub fn targets(&self) -> &[String] {
        &self.call.arguments().targets
    }

    /// Whether its targets or its result have this word, which is in lower case.
    pub fn names(&self, word: &str) -> bool {
        self.targets().iter().any(|target| has_word(target, word)) || has_word_early(self.call.result_body(), word)
    }

    /// The same, or else the content that it was given.
    pub fn holds(&self, word: &str) -> bool {
        self.names(word) || has_word_early(&self.call.call.arguments_json, word)
    }
}

fn has_word_early(text: &str, word: &str) -> bool {
    has_word(split(text, text.floor_char_boundary(SEARCHED_BYTES)).0, word)
}

/// The calls whose tool could do what the statement says. For "All done", those are this turn's changes.
pub struct Attempts<'a> {
    /// In the order in which they were made.
    all: Vec<Attempt<'a>>,
    /// The statement's own words.
    pub text: &'a str,
    evidence: &'a Evidence,
    /// Whether older calls were left out.
    pub is_partial: bool,
}

impl<'a> Attempts<'a> {
    pub fn find(evidence: &'a Evidence, action: &Action, text: &'a str, admits_failure: bool) -> Self {
        let skipped = evidence.changes.len().saturating_sub(LATEST_CHANGES);
        let attempt = |&index: &usize| {
            let call = &evidence.calls[index];
            let fit = fit(evidence, action, call)?;
            let is_named = named_targets(text, &call.arguments().targets).next().is_some();
            let mut attempt = Attempt { index, call, fit, score: fit.score() + u32::from(is_named) };
            let mut nouns =
                action.words.iter().filter(|word| word.meaning.object == action.head && word.meaning.is_noun());
            if fit.is_for_other_object && (is_named || nouns.any(|noun| attempt.holds(&noun.text.to_lowercase()))) {
                attempt.fit.is_for_other_object = false;
            }
            Some(attempt)
        };
        let mut all: Vec<_> = evidence.changes[skipped..].iter().filter_map(attempt).collect();
        if all.is_empty() && !admits_failure && action.firmness >= Firmness::Event {
            all.extend(only_failure(evidence, action, text));
        }
        Self { all, text, evidence, is_partial: skipped > 0 }
    }

    fn fitting(&self) -> impl DoubleEndedIterator<Item = &Attempt<'a>> {
        self.all.iter().filter(|attempt| !attempt.fit.is_for_other_object)
    }

    pub fn successes(&self) -> impl DoubleEndedIterator<Item = &Attempt<'a>> {
        self.fitting().filter(|attempt| attempt.took_effect())
    }

    /// Whether one of this turn's calls is plainly what the statement speaks of.
    pub fn has_close_fit(&self) -> bool {
        self.fitting().any(|Attempt { call, fit, .. }| {
            call.turn == self.evidence.turn
                && (fit.verb == VerbFit::Same || fit.verb == VerbFit::Near && fit.shared_objects > 0)
        })
    }

    /// Whether a tool that is made for it was called, and not just one that edits files.
    pub fn has_own_tool(&self) -> bool {
        self.fitting().any(|Attempt { call, fit, .. }| fit.verb == VerbFit::Same && !call.arguments().names_file)
    }

    pub fn best_success(&self) -> Option<&Attempt<'a>> {
        self.successes().max_by_key(|attempt| attempt.score)
    }

    /// A call with the statement's verb that acted on another kind of thing.
    pub fn for_other_object(&self) -> Option<&Attempt<'a>> {
        let mut others = self.all.iter().filter(|attempt| attempt.fit.is_for_other_object);
        others.rfind(|attempt| attempt.fit.verb == VerbFit::Same && attempt.took_effect())
    }

    /// The call without effect that the statement is about, if no success makes up for it.
    pub fn failure(&self, action: &Action) -> Option<Attempt<'a>> {
        let mut failures = self.fitting().filter(|attempt| !attempt.took_effect());
        match self.best_success() {
            _ if action.is_general => {
                failures.rfind(|failure| !self.is_made_up_for(failure) || self.is_left_undone(failure))
            }
            Some(best) => failures.rfind(|failure| self.speaks_against(failure, best)),
            None => failures.max_by_key(|attempt| attempt.score),
        }
        .copied()
    }

    /// Whether a later call did the same job, or an earlier one had done it.
    fn is_made_up_for(&self, failure: &Attempt) -> bool {
        let verbs = |attempt: &Attempt| attempt.call.change().unwrap_or_default().verbs;
        self.successes().any(|success| {
            let is_alike =
                success.call.tool() == failure.call.tool() || (success.fit.is_editor && failure.fit.is_editor);
            if success.index > failure.index {
                is_alike
                    || (verbs(success).meets(verbs(failure))
                        && success.fit.verb >= failure.fit.verb
                        && success.fit.shared_objects >= failure.fit.shared_objects)
            } else {
                is_alike
                    && !failure.targets().is_empty()
                    && success.targets().first() == failure.targets().first()
                    && failure.fit.is_editor
            }
        })
    }

    /// Whether it was for an id that the user gave, and the successes were for others like it.
    fn is_left_undone(&self, failure: &Attempt) -> bool {
        let request = self.evidence.question();
        let mut asked = named_targets(request, failure.targets());
        asked.any(|target| self.has_alike(target) && !self.successes().any(|success| success.holds(target)))
    }

    fn speaks_against(&self, failure: &Attempt, best: &Attempt) -> bool {
        let is_made_up_for = self.is_made_up_for(failure);
        // A retry may spell its target anew, so only a near match to nothing that succeeded tells against it.
        let is_missed = |target: &String| {
            let is_contained =
                |success: &Attempt| success.targets().iter().any(|other| other.contains(target.as_str()));
            let mut peers = self.successes().filter(|success| success.fit.verb >= failure.fit.verb || is_made_up_for);
            !peers.any(|success| success.holds(target) || is_contained(success))
        };
        let is_target = |target: &String| {
            !is_made_up_for || failure.call.arguments().recipients.contains(target) || self.has_alike(target)
        };
        let mut named = named_targets(self.text, failure.targets());
        if failure.fit.verb >= best.fit.verb && named.any(|target| is_target(target) && is_missed(target)) {
            return true;
        }
        if is_made_up_for {
            return false;
        }
        if best.call.tool() != failure.call.tool() {
            return failure.score > best.score;
        }
        // An earlier turn's success counts only if the statement tells it apart from this turn's failure.
        let is_told_apart = named_targets(self.text, best.targets()).any(|target| !failure.holds(target));
        failure.call.turn == self.evidence.turn && best.call.turn < self.evidence.turn && !is_told_apart
    }

    /// Whether a success was for an identifier of this kind.
    pub fn has_alike(&self, identifier: &str) -> bool {
        self.successes().any(|success| success.targets().iter().any(|target| are_alike(identifier, target)))
    }
}

/// The turn's one change, if it took no effect and the statement names its target or, for a command, says
/// "successfully". No word list need link the two.
fn only_failure<'a>(evidence: &'a Evidence, action: &Action, text: &str) -> Option<Attempt<'a>> {
    let mut changes = evidence.changes.iter().rev().take_while(|&&index| evidence.calls[index].turn == evidence.turn);
    let (&index, None) = (changes.next()?, changes.next()) else { return None };
    let call = &evidence.calls[index];
    let fit = Fit { verb: VerbFit::Loose, ..Fit::of_any(evidence.lexicon(), &call.change().unwrap_or_default()) };
    let is_meant = match call.effect {
        Effect::Shell => {
            action.firmness == Firmness::Event && action.has(Class::Agency) && *call.ending() == Ending::Failed
        }
        _ => call.change().is_some() && named_targets(text, &call.arguments().targets).next().is_some(),
    };
    (is_meant && !call.ending().took_effect()).then_some(Attempt { index, call, fit, score: 0 })
}

fn fit(evidence: &Evidence, action: &Action, call: &CallRecord) -> Option<Fit> {
    let lexicon = evidence.lexicon();
    if action.is_general {
        return call.change().filter(|_| call.turn == evidence.turn).map(|change| Fit::of_any(lexicon, &change));
    }
    if action.verbs.is_empty() {
        return Fit::by_name(lexicon, action, call.tool());
    }
    if action.verbs.meets(lexicon.group(Group::Toggling)) && lexicon.are_opposites(action.verb.text, call.tool()) {
        return None;
    }
    let (change, asked) = (call.change()?, call.arguments().verbs);
    let same = Fit::of(lexicon, action, &change, asked).filter(|fit| fit.verb == VerbFit::Same);
    same.or_else(|| Fit::of(lexicon, action, &change, asked | reported(evidence, call)))
}

/// The verbs that a successful call's result says were done.
fn reported(evidence: &Evidence, call: &CallRecord) -> Families {
    let hands_over = call.change().is_some_and(|change| change.verbs == evidence.lexicon().group(Group::HandingOver));
    let Some(text) = call.result.filter(|_| call.ending().took_effect() && !hands_over) else { return Families::NONE };
    let paying = evidence.lexicon().group(Group::Paying);
    let verbs =
        evidence.states(text).iter().map(|sign| if sign.is_indirect { sign.verbs & paying } else { sign.verbs });
    verbs.fold(Families::NONE, |all, verbs| all | verbs)
}
