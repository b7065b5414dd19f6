//! Statements of how things stand: a record's status, and how many things a search has found.

use std::ops::Range;

use super::words::Words;
use crate::checks::{
    reply::lexicon::{Class, Families, Token, objects},
    text::chars,
};

/// A larger count is judged as a value.
const SMALL: usize = 10;

#[derive(Clone, Debug)]
pub struct Status {
    pub range: Range<usize>,
    /// The word for it.
    pub word: Range<usize>,
    pub statuses: Families,
    pub is_denied: bool,
    /// "No overdue invoices".
    pub is_of_all: bool,
    /// The kinds of thing that it is said of.
    pub objects: Families,
}

#[derive(Clone, Debug)]
pub struct Count<'a> {
    pub range: Range<usize>,
    pub number: usize,
    /// What is counted, with all that narrows it.
    pub words: Vec<Token<'a>>,
}

/// "Your order has shipped", "it is not paid", "Status: delivered".
pub fn statuses(words: &Words) -> impl Iterator<Item = Status> {
    (0..words.tokens.len()).filter(|&at| words.tokens[at].is(Class::Status)).filter_map(|at| {
        let (word, before, after) = (&words.tokens[at], words.before(at), words.after(at));
        if let Some(status) = of_none(words, at) {
            return Some(status);
        }
        let auxiliaries = [Class::Perfect, Class::PresentPassive, Class::PastPassive, Class::PerfectPassive];
        // An adverb such as "still" may stand between.
        let mut earlier = before.iter().rev().filter(|word| !word.is(Class::Filler));
        let verb = earlier.by_ref().take(2).find(|word| word.meaning.is_of_grammar());
        let is_said = verb.is_some_and(|last| last.is_any(&auxiliaries) || last.is(Class::Negation))
            && before.iter().any(|word| {
                (word.is(Class::Determiner) && !word.is(Class::Article))
                    || word.is(Class::Definite)
                    || word.text.contains(char::is_numeric)
            })
            && !before.iter().any(|word| word.is_any(&[Class::Speaker, Class::Reason]))
            && !before.iter().skip(1).any(|word| word.is(Class::Relative));
        let is_labelled =
            at >= 2 && words.tokens[at - 1].mark() == Some(':') && words.tokens[at - 2].is(Class::StatusKey);
        // "It is on Monday" and "it is open until five" tell of no status.
        let goes_on = after.first().is_some_and(|next| {
            let is_for_whom = next.is(Class::Recipient) && word.text.contains(' ');
            !next.is_any(&[Class::Filler, Class::Joiner])
                && !is_for_whom
                && !next.text.starts_with(chars::is_unspaced)
                && (word.meaning.past.is_empty() || next.is(Class::Determiner))
        });
        let is_dated =
            words.tokens[words.clause(at)].iter().any(|word| word.is(Class::OtherTime) && !word.is(Class::Already));
        // "In stock" and "on its way" say it after any verb.
        let is_phrase = word.text.contains(' ')
            && before.iter().any(|word| word.is(Class::Definite))
            && !before.iter().any(|word| word.is_any(&[Class::Reason, Class::Relative]));
        let is_stated = is_said || is_labelled || is_phrase || word.text.starts_with(chars::is_unspaced);
        (is_stated && !goes_on && !is_dated && words.is_asserted(at)).then(|| Status {
            range: words.range(if is_labelled { at - 2 } else { at - before.len() }..at + 1),
            word: word.range(),
            statuses: word.meaning.statuses,
            is_denied: before.iter().any(|word| word.is(Class::Negation)),
            is_of_all: false,
            objects: objects(before.iter().copied()),
        })
    })
}

/// "You have no overdue invoices", with nothing that narrows it.
fn of_none(words: &Words, at: usize) -> Option<Status> {
    let (denial, [noun, rest @ ..]) = (words.tokens.get(at.checked_sub(1)?)?, words.after(at)) else { return None };
    let is_idle = |word: &Token| word.is_any(&[Class::Stop, Class::Matches]) || word.meaning.is_noun();
    let is_stated = denial.is_any(&[Class::Denial, Class::NoneFound])
        && noun.meaning.is_noun()
        && rest.iter().all(is_idle)
        && words.is_fact(at - 1);
    is_stated.then(|| Status {
        range: words.range(at - 1..at + 2),
        word: words.tokens[at].range(),
        statuses: words.tokens[at].meaning.statuses,
        is_denied: true,
        is_of_all: true,
        objects: objects([*noun]),
    })
}

/// "You have 3 new emails", "I found no orders".
pub fn counts<'a>(words: &Words<'a>) -> impl Iterator<Item = Count<'a>> {
    (0..words.tokens.len()).filter_map(|at| {
        let lead = Some(&words.tokens[at]).filter(|lead| lead.is_any(&[Class::NoneFound, Class::BeforeCount]))?;
        let after = words.after(at);
        let (number, counted) = if lead.is(Class::NoneFound) {
            // "I couldn't find any" is a denial in its form.
            let is_object = lead.is(Class::Denial) && !words.before(at).is_empty();
            let is_unreal =
                is_object || words.has_condition(at) || words.before(at).iter().any(|word| word.is(Class::Plan));
            (!is_unreal && !words.view.is_question(&words.view.sentences()[words.sentence])).then_some((0, after))?
        } else {
            let (first, rest) = after.split_first().filter(|(_, rest)| !rest.is_empty() && words.is_fact(at))?;
            (
                first.text.parse().ok().or(first.meaning.numeral.map(usize::from)).filter(|&number| number <= SMALL)?,
                rest,
            )
        };
        let counted = counted.iter().filter(|word| !word.is_any(&[Class::Matches, Class::Determiner, Class::Filler]));
        Some(Count {
            range: words.range(words.clause(at).start..at + 1 + after.len()),
            number,
            words: counted.copied().collect(),
        })
    })
}
