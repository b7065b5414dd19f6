//! Compares the weekday beside a date with the calendar.

use std::ops::Range;

use super::lookup::Lookup;
use crate::checks::reply::{
    lexicon::{Class, Token},
    support::Reason,
    values::{Date, Value},
};

/// How far from its date a weekday may start.
const NEAR_BYTES: usize = 24;

/// The weekday with its date, if no year that the date can be in makes them agree.
pub fn contradiction(lookup: &Lookup) -> Option<(Range<usize>, Reason)> {
    let Lookup { view, stated, evidence, .. } = *lookup;
    let (Value::Date(date @ Date { month: 1.., day: 1.., .. }), Range { start, end }) =
        (&stated.value, stated.range.clone())
    else {
        return None;
    };
    let (prose, sentence) = (view.prose(), view.sentence_at(start)?.range.clone());
    let words = |range| view.lexicon.tokens_in(prose, range).collect::<Vec<_>>();
    let before = words(prose.ceil_char_boundary(start.saturating_sub(NEAR_BYTES)).max(sentence.start)..start);
    let after = words(end..prose.floor_char_boundary(end + NEAR_BYTES).min(sentence.end).max(end));
    let after: Vec<_> = after.into_iter().filter(|word| !word.is(Class::Article)).collect();
    let is_link =
        |word: &&Token| matches!(word.mark(), Some(',' | '.')) || word.is_any(&[Class::Definite, Class::Determiner]);
    let is_weekday = |word: &&Token| word.meaning.weekday.is_some() && !word.is(Class::Weekend);
    let in_brackets =
        after.get(1).filter(|_| after[0].mark() == Some('(') && after.get(2).and_then(Token::mark) == Some(')'));
    let attached = after.first().filter(|word| word.start == end);
    // "May 3 is a Saturday".
    let mut rest = after.iter().skip_while(|word| word.mark() == Some(',') || word.is(Class::Relative));
    let said = rest.next().filter(|verb| verb.is(Class::Copula)).and_then(|_| rest.next());
    let named = before
        .iter()
        .rfind(|word| !is_link(word))
        .filter(is_weekday)
        .or(in_brackets.or(attached).or(said).filter(is_weekday))?;

    let seen = date.readings().flat_map(|date| evidence.values.dates(date));
    let years = seen
        .filter_map(|seen| if let Value::Date(Date { year: year @ 1.., .. }) = seen.value { Some(year) } else { None });
    let mut near = view.lexicon.tokens_in(prose, sentence.clone()).take(64);
    let is_shifted = near.any(|word| word.meaning.months.is_some());
    let years: Vec<i16> = if date.year > 0 { vec![date.year] } else { years.filter(|_| !is_shifted).collect() };
    let days: Vec<_> =
        years.iter().flat_map(|&year| date.readings().filter_map(move |date| date.in_year(year))).collect();
    let first = days
        .first()
        .filter(|_| days.iter().all(|day| Some(day.weekday().to_monday_one_offset()) != named.meaning.weekday))?;
    // A reply may repeat the slip of its source.
    let source = lookup.date(*date);
    let is_copied = source.is_some_and(|seen| {
        let text = evidence.texts[seen.text].reading();
        let near = text.ceil_char_boundary(seen.range.start.saturating_sub(NEAR_BYTES))
            ..text.floor_char_boundary(seen.range.end + NEAR_BYTES);
        evidence.texts[seen.text].origin.is_observation()
            && view.lexicon.tokens_in(text, near).any(|word| word.meaning.weekday == named.meaning.weekday)
    });
    let reason = Reason::new(format!("{first} is a {}.", first.strftime("%A")), source.map(|seen| seen.location()));
    (!is_copied).then(|| (named.start.min(start)..named.end().max(end), reason))
}
