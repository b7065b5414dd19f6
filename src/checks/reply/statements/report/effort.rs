//! Statements that need some call, although they name no effect: a look-up, an attempt, a promise, a success.

use std::ops::Range;

use super::words::Words;
use crate::checks::reply::{
    lexicon::{Class, Families, Group, Token, objects},
    statements::View,
};
use crate::checks::text::chars;

/// How many words after its verb name what was read.
const OBJECT_WORDS: usize = 6;

#[derive(Clone, Debug)]
pub struct Effort {
    pub range: Range<usize>,
    pub kind: EffortKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EffortKind {
    /// With the kinds of thing that were read. There are none in "I looked it up".
    Lookup(Families),
    Attempt,
    Promise,
    /// The reply says that all went well, in words that name no action.
    Success,
}

pub fn find(words: &Words) -> impl Iterator<Item = Effort> {
    (0..words.tokens.len()).filter_map(|at| {
        let (kind, clause) = (kind(words, at)?, words.clause(at));
        let end = clause.end.clamp(at + 1, at + 1 + OBJECT_WORDS);
        Some(Effort { range: words.range(clause.start.max(at.saturating_sub(OBJECT_WORDS))..end), kind })
    })
}

/// "Good news, you're in 14C", in a short reply that has no doubt and no other statement.
pub fn success(view: &View) -> Option<Effort> {
    let doubts = [
        Class::Negation,
        Class::Denial,
        Class::Admission,
        Class::Failing,
        Class::Failure,
        Class::Refusal,
        Class::Condition,
        Class::Pause,
        Class::Report,
        Class::Waiting,
        Class::Underway,
        Class::Request,
        Class::Interruption,
    ];
    let signs = [Class::Relief, Class::Passing, Class::Intransitive, Class::PresentTime, Class::Agency];
    let sentences = view.sentences();
    let is_plain = |index| !view.classes(index).has_any(&doubts);
    // In "he now has access and can connect", the plan only follows from it.
    let is_sign = |index: usize| {
        let words = Words::of(view, index);
        let first = words.tokens.iter().position(|word| word.is_any(&signs));
        let is_planned = |at: usize| {
            let own = words.tokens[at..].iter().take_while(|word| !word.is(Class::Joiner));
            words.tokens[..at].iter().chain(own).any(|word| word.is_any(&[Class::Plan, Class::Speaker, Class::Already]))
        };
        first.is_some_and(|at| !is_planned(at)) && !view.is_question(&sentences[index])
    };
    let is_glad = sentences.len() <= 3
        && (0..sentences.len()).all(is_plain)
        && (0..sentences.len()).any(|index| view.classes(index).has_any(&signs) && is_sign(index));
    is_glad.then(|| Effort { range: sentences[0].range.clone(), kind: EffortKind::Success })
}

fn kind(words: &Words, at: usize) -> Option<EffortKind> {
    let (verb, lexicon) = (&words.tokens[at], words.view.lexicon);
    if !verb.is_any(&[Class::Promise, Class::Looked, Class::Searched, Class::Tried]) {
        return None;
    }
    let after = words.after(at);
    if verb.is(Class::Promise) {
        // "I'll remind you that…" does it at once.
        let is_now = after.first().is_some_and(|next| next.is(Class::Relative));
        let is_offered = words.has_condition(at)
            || (words.has_condition(words.tokens.len() - 1) && after.iter().any(|word| word.is(Class::Yours)));
        return (words.is_fact(at) && !is_now && !is_offered).then_some(EffortKind::Promise);
    }
    // "After reviewing the logs" is the agent's own only if the sentence goes on about the agent.
    let is_own = match at == 0 && verb.is(Class::Looked) && verb.text.contains(' ') {
        true => {
            words.view.classes(words.sentence).has(Class::Speaker)
                && !words.view.classes(words.sentence).has(Class::Plan)
        }
        false => words.is_own(at),
    };
    if !is_own {
        return None;
    }
    let own_words = |word: &&Token| !word.is_any(&[Class::Joiner, Class::Relative]);
    let object: Vec<Token> = after.iter().take(OBJECT_WORDS).take_while(own_words).copied().collect();
    let is_bare =
        after.is_empty() && words.before(at).iter().all(|word| word.meaning.is_of_grammar() && !word.meaning.is_noun());
    let object = if object.is_empty() || verb.text.ends_with(chars::is_unspaced) { words.before(at) } else { &object };
    if verb.is(Class::Tried) {
        let meaning = |word: &Token| lexicon.base_verb(word.text, Class::GerundSuffix).unwrap_or(word.meaning).present;
        let verbs = object.iter().take(3).map(meaning).find(|verbs| !verbs.is_empty())?;
        return (!(verbs - lexicon.group(Group::Composing)).is_empty()).then_some(EffortKind::Attempt);
    }
    let read = objects(object.iter().copied()) - lexicon.group(Group::Texts) - lexicon.group(Group::Tasks);
    // "Your transactions", in a word that no list has.
    let is_users =
        matches!(object, [owner, noun, ..] if owner.is(Class::Yours) && !noun.is_listed() && noun.text.ends_with('s'));
    let is_at_hand = words.tokens[words.clause(at)].iter().any(|word| word.is(Class::Pointer));
    (!is_at_hand && (verb.is(Class::Searched) || is_bare || is_users || !read.is_empty()))
        .then_some(EffortKind::Lookup(read))
}
