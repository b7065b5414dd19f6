//! Statements in a language whose verbs have no past form, such as Chinese.

use super::{Frame, Opening, Parser};
use crate::checks::reply::{
    lexicon::{Class, Token},
    statements::action::Firmness,
};

impl<'t, 'a> Parser<'t, 'a> {
    /// A verb without a past form, which markers show to be completed: 已为您退款, 我把订单取消了, 预订成功.
    pub(super) fn marked(&self, index: usize, rest: &[Token]) -> Option<Frame<'t, 'a>> {
        let (start, earlier) = self.clause_before(index);
        let next = self.tokens.get(index + 1);
        let previous = earlier.last();
        let is_noun = previous.is_some_and(|word| word.is_any(&[Class::Attributive, Class::Fronting]))
            || next.is_some_and(|next| next.is(Class::Attributive));
        if is_noun || self.mood.is_reported || earlier.iter().any(|word| word.is(Class::Agent)) {
            return None;
        }
        let marker = earlier.iter().rposition(|word| word.is(Class::CompletedBefore));
        let is_marked_before = marker.is_some_and(|marker| {
            let mut between = earlier[marker + 1..].iter().filter(|word| !word.is(Class::Filler));
            let is_first_verb = self.last.is_none_or(|last| last.start != start);
            between.next().is_none_or(|word| word.is(Class::Fronting) && is_first_verb)
        });
        let is_marked_after = next.is_some_and(|next| next.is(Class::CompletedAfter));
        if self.follows(index, &[Class::Joiner])
            && let Some(last) = self.last
        {
            return Some(Frame { start: index, subject: if rest.is_empty() { last.subject } else { &[] }, ..last });
        }
        if !is_marked_before && !is_marked_after {
            return None;
        }
        let has = |classes: &[Class]| earlier.iter().any(|word| word.is_any(classes));
        // In 您已经安排了会议, it is the user who has done it. 您已成功预订 still reports an outcome.
        let is_addressee = |word: &Token| word.is(Class::Yours) && !word.is(Class::Definite);
        let follows_addressee = earlier.windows(2).any(|pair| is_addressee(&pair[0]) && pair[1].is(Class::Already));
        if follows_addressee && !has(&[Class::Speaker, Class::Agency]) {
            return None;
        }
        let says_success = next.is_some_and(|next| next.is(Class::Agency));
        let firmness = if has(&[Class::Reason, Class::OtherTime]) {
            Firmness::Incidental
        } else if has(&[Class::Speaker]) || self.opening == Opening::OwnList || earlier.iter().any(is_for_you) {
            Firmness::Own
        } else if is_marked_before || says_success {
            if self.opening == Opening::Item { Firmness::Incidental } else { Firmness::Event }
        } else {
            Firmness::Incidental
        };
        Some(Frame { firmness, subject: earlier, start })
    }
}

fn is_for_you(word: &Token) -> bool {
    word.is(Class::Agency) && !word.is(Class::CompletedBefore)
}
