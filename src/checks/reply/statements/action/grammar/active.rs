//! Statements in the active voice, with "I" or with no subject.

use super::{Frame, Opening, Parser, is_name_or_number};
use crate::checks::reply::{
    lexicon::{Class, Token},
    statements::action::{Firmness, clause},
};

/// How far "I" may stand from its verb.
const AUXILIARY_WORDS: usize = 8;

impl<'t, 'a> Parser<'t, 'a> {
    /// "I sent", "I have also sent", "I was able to send".
    pub(super) fn first_person(&self, index: usize) -> Option<Frame<'t, 'a>> {
        let mut start = clause::before(self.tokens, index)?;
        if self.tokens[index].is(Class::Infinitive) && !self.tokens[start].is(Class::Managed) {
            return None;
        }
        let mut is_marked = false;
        while !self.tokens[start].is(Class::Speaker) {
            if !self.tokens[start].is_any(&[Class::Perfect, Class::Managed]) || index - start > AUXILIARY_WORDS {
                // "I read it and have sent it".
                let goes_on = self.is_narrating && self.tokens[start].is(Class::Joiner);
                return goes_on.then_some(Frame { firmness: Firmness::Own, subject: &[], start: start + 1 });
            }
            is_marked = true;
            start = clause::before(self.tokens, start)?;
        }
        let is_marked = is_marked || self.tokens[start].is(Class::Perfect);
        let (_, earlier) = self.clause_before(start);
        if self.mood.is_reported && earlier.iter().any(|word| word.is(Class::Report)) {
            return None;
        }
        let is_relative = earlier.last().is_some_and(|word| word.meaning.is_noun() || word.is(Class::Relative))
            || earlier.first().is_some_and(|word| word.is(Class::Definite));
        let firmness = if is_relative && !is_marked { Firmness::Incidental } else { Firmness::Own };
        Some(Frame { firmness, subject: &[], start })
    }

    /// "…and sent it".
    pub(super) fn second_verb(&self, index: usize, rest: &[Token]) -> Option<Frame<'t, 'a>> {
        let has_object = rest
            .first()
            .is_some_and(|next| next.is(Class::Determiner) || is_name_or_number(next) || next.mark().is_some());
        let own = Frame { firmness: Firmness::Own, subject: &[], start: index };
        // "I checked your pending and scheduled payments" has no second verb.
        let first_conjunct = index.checked_sub(2).map(|at| &self.tokens[at]);
        let may_be_adjective = rest.first().is_some_and(|next| next.meaning.is_noun())
            && self.tokens[index - 1].is(Class::Joiner)
            && first_conjunct.is_some_and(|word| {
                !word.meaning.is_noun() && !word.is(Class::Determiner) && !word.text.ends_with('s')
            })
            && self.follows(index.saturating_sub(2), &[Class::Determiner]);
        match self.last {
            _ if may_be_adjective => Some(Frame { firmness: Firmness::Incidental, ..own }),
            _ if self.is_narrating && has_object => Some(own),
            // "I see your order, scheduled for Monday".
            None if self.tokens[index - 1].mark() == Some(',')
                && !rest.first().is_some_and(|next| next.meaning.is_noun()) =>
            {
                None
            }
            Some(_) if self.is_by_another(rest) && !self.is_narrating => None,
            Some(last) => Some(Frame { start: index, ..last }),
            None if self.is_narrating => Some(own),
            None if has_object && self.opening != Opening::Prose => {
                Some(Frame { firmness: Firmness::Incidental, ..own })
            }
            None => None,
        }
    }

    /// "Sent!", "Created the file", and an item under "I have:".
    pub(super) fn without_subject(&self, index: usize, rest: &[Token]) -> Option<Frame<'t, 'a>> {
        let verb = &self.tokens[index];
        let end = self.tokens.get(index + 1 + rest.len()).and_then(Token::mark);
        let is_first = clause::before(self.tokens, index).is_none();
        let has_agency = self.tokens[..index].last().is_some_and(|word| word.is(Class::Agency));
        // "Set the timer" is an order, and "Created: May 4" is a label.
        let is_present = !verb.meaning.present.is_empty()
            || (verb.meaning.past.is_empty() && !verb.is(Class::Finishing) && !verb.is(Class::State));
        // "Since you've reset it, rebooted it and tried again".
        let goes_on_about_user = index > 0
            && self.tokens[index - 1].mark() == Some(',')
            && self.tokens[..index].iter().take(3).any(|word| word.is(Class::Yours));
        if self.mood.is_reported
            || goes_on_about_user
            || (is_present && self.opening != Opening::OwnList)
            || (rest.is_empty() && end == Some(':'))
        {
            return None;
        }
        let names_one = |word: &Token| {
            word.is(Class::Determiner) || (is_first && word.is_name() && word.text.contains(char::is_numeric))
        };
        let firmness = match rest.first() {
            None if is_first && self.opening == Opening::Prose && end.is_some() => Firmness::Event,
            // "Committed and pushed."
            None if is_first && self.tokens.get(index + 2).is_some_and(|next| !next.meaning.past.is_empty()) => {
                Firmness::Event
            }
            // "Committed as 7c1d9e2".
            None if is_first && self.tokens.get(index + 1).is_some_and(|next| next.is(Class::Reason)) => {
                Firmness::Incidental
            }
            None => return None,
            Some(next) if next.is_any(&[Class::Agent, Class::TimePreposition, Class::PresentPassive]) => return None,
            Some(next) if self.opening == Opening::OwnList && (next.is(Class::Determiner) || end != Some(':')) => {
                Firmness::Own
            }
            Some(next) if has_agency || (names_one(next) && self.opening == Opening::Prose) => Firmness::Own,
            Some(_) if end == Some(':') => return None,
            Some(_) => Firmness::Incidental,
        };
        Some(Frame { firmness, subject: &[], start: index })
    }
}
