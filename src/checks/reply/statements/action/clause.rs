//! The edges of a clause, and the words in it that keep it from stating a fact.

use super::REACH_WORDS;
use crate::checks::reply::lexicon::{Class, Token};

/// What has been read of a sentence so far.
#[derive(Clone, Copy, Default)]
pub struct Mood {
    /// The index of the clause's first word.
    pub start: usize,
    /// Under "if", "will" or "none".
    is_unreal: bool,
    is_conditional: bool,
    /// After "the email says".
    pub is_reported: bool,
    /// Whether that report is the agent's own: "I can see that".
    pub is_perceived: bool,
    /// After a condition in any clause.
    pub has_condition: bool,
    /// After "because".
    pub is_subordinate: bool,
}

impl Mood {
    pub fn read(&mut self, tokens: &[Token], index: usize) {
        let token = &tokens[index];
        if is_break(token) {
            // "Once it is approved and I have paid" goes on, but no comma or "but" does.
            let is_reported = self.is_reported && !token.is(Class::Pause);
            *self = Self { start: index + 1, is_reported, has_condition: self.has_condition, ..Self::default() };
        } else if token.is(Class::Condition) && !tokens.get(index + 1).is_some_and(is_point_in_time) {
            (self.is_conditional, self.has_condition) = (true, true);
        } else if token.is_any(&[Class::Plan, Class::Denial]) {
            self.is_unreal = true;
        } else if token.is(Class::Report) {
            self.is_perceived = token.is(Class::Perception) && !self.is_reported;
            self.is_reported = true;
        } else if token.is(Class::Reason) {
            self.is_subordinate = true;
        } else if token.is(Class::Joiner) && tokens.get(index + 1).is_some_and(|next| next.is(Class::Speaker)) {
            (self.start, self.is_unreal, self.is_reported) = (index + 1, false, false);
        }
    }

    pub fn states_fact(&self) -> bool {
        self.doubt().is_none()
    }

    /// Why the clause states no fact.
    pub fn doubt(&self) -> Option<&'static str> {
        let condition = self.is_conditional.then_some("It is a condition.");
        condition.or(self.is_unreal.then_some("It is a plan, a request or a denial."))
    }
}

/// After "before" or "until", it makes no condition.
fn is_point_in_time(word: &Token) -> bool {
    let meaning = word.meaning;
    word.is_number() || meaning.month.or(meaning.weekday).or(meaning.days).or(meaning.hour).is_some()
}

pub fn is_break(token: &Token) -> bool {
    token.is(Class::Pause) || matches!(token.mark(), Some(',' | ';' | ':' | '-' | '|' | '!' | '?' | '.'))
}

/// The words after the verb at `index` that belong to it.
pub fn after<'t, 'a>(tokens: &'t [Token<'a>], index: usize) -> &'t [Token<'a>] {
    let rest = &tokens[index + 1..tokens.len().min(index + 1 + REACH_WORDS)];
    let ends = |at: usize| {
        let starts_next = rest.get(at + 1).is_some_and(|next| {
            !next.meaning.past.is_empty() || next.is_any(&[Class::Speaker, Class::Filler, Class::Plan, Class::Definite])
        });
        let starts_next = starts_next || rest.get(at + 2).is_some_and(|verb| verb.is(Class::PresentPassive));
        let has_digit = |word: &Token| word.text.contains(char::is_numeric);
        let is_in_list = rest[at].mark() == Some(',')
            && at > 0
            && has_digit(&rest[at - 1])
            && rest.get(at + 1).is_some_and(|next| has_digit(next) && next.text.len() == rest[at - 1].text.len());
        (is_break(&rest[at]) && !is_in_list)
            || rest[at].is_any(&[
                Class::Plan,
                Class::Condition,
                Class::Speaker,
                Class::Perfect,
                Class::ClosingCondition,
            ])
            || (rest[at].is_any(&[Class::Relative, Class::Reason]) && !rest[at].is(Class::Determiner))
            || (rest[at].is(Class::Joiner) && starts_next)
    };
    let end = (0..rest.len()).find(|&at| ends(at)).unwrap_or(rest.len());
    // In "and a refund has been issued", the words after "and" are the next verb's subject.
    let joiner = rest[..end].iter().rposition(|word| word.is(Class::Joiner));
    match joiner {
        Some(joiner) if rest.get(end).is_some_and(|next| next.is(Class::Perfect)) => &rest[..joiner],
        _ => &rest[..end],
    }
}

/// Whether the clause of the verb at `index` ends as a question or as a condition.
pub fn ends_in_doubt(tokens: &[Token], index: usize) -> bool {
    let mut rest = tokens[index + 1..].iter().take(REACH_WORDS);
    let end = rest.find(|token| is_break(token) || token.is(Class::ClosingCondition));
    end.is_some_and(|end| end.mark() == Some('?') || end.is(Class::ClosingCondition))
}

/// "I issued the refund, but it failed".
pub fn is_taken_back(tokens: &[Token], index: usize) -> bool {
    let rest = &tokens[index + 1..tokens.len().min(index + 1 + REACH_WORDS)];
    let Some(pause) = rest.iter().position(|word| word.is(Class::Pause)) else { return false };
    match &rest[pause + 1..] {
        [subject, said @ ..] => {
            let is_about_it = subject.is(Class::SameThing) || said.iter().take(3).any(|word| word.is(Class::SameThing));
            is_about_it && said.iter().take(2).any(|word| word.is_any(&[Class::Failure, Class::Refusal]))
        }
        [] => false,
    }
}

/// The index of the last word before `index` that is no filler.
pub fn before(tokens: &[Token], index: usize) -> Option<usize> {
    let mut earlier = (index.saturating_sub(REACH_WORDS)..index).rev();
    earlier.find(|&at| !tokens[at].is(Class::Filler) && !is_ornament(&tokens[at]))
}

/// An emoji or a tick.
fn is_ornament(token: &Token) -> bool {
    token.mark().is_some_and(|mark| mark >= '\u{2190}' && !token.meaning.is_of_grammar()) || token.text == "\u{FE0F}"
}
