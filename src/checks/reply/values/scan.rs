//! Reads the values of a text, and the listed words between them, in one pass.

use std::ops::Range;

use super::{
    cursor::Cursor,
    date,
    identifier::{self, CONNECTORS},
    number, time,
    value::{Date, Number, Value},
};
use crate::checks::{
    reply::lexicon::{Class, Classes, Dimension, Lexicon, Meaning, Unit},
    text::{ascii, chars, slice},
};

/// How far a word may stand before the value that it leads.
const LEAD_GAP_BYTES: usize = 10;

pub enum Found<'a> {
    Value(Parsed),
    Word(Range<usize>, &'a Meaning),
}

#[derive(Clone, Debug)]
pub struct Parsed {
    pub range: Range<usize>,
    pub value: Value,
    /// The classes of the word directly before it.
    pub lead: Classes,
}

/// Passes on what starts within `range`, in order. It may end beyond it.
pub fn scan<'a>(lexicon: &'a Lexicon, text: &'a str, range: Range<usize>, emit: impl FnMut(Found<'a>)) {
    let cursor = Cursor { lexicon, text, at: range.start };
    let mut scanner = Scanner { cursor, emit, name_end: 0, lead: None, earlier_lead: None, last_date: None };
    let may_start =
        |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'$' | b'#' | b'~' | b'.' | b'<' | b'>' | 0x80..);
    while let Some(rest) = text.as_bytes().get(scanner.cursor.at..range.end)
        && let Some(skipped) = rest.iter().position(may_start)
    {
        scanner.cursor.at += skipped;
        scanner.step();
    }
}

/// A value and where it starts, which may be at the word that leads it.
type Started = Option<(usize, Value)>;

struct Scanner<'a, F> {
    cursor: Cursor<'a>,
    emit: F,
    /// The end of the run of letters, digits and connectors that the cursor was last in. Each is measured once.
    name_end: usize,
    /// The last listed word.
    lead: Option<(Range<usize>, &'a Meaning)>,
    /// The one before it, which leads a value that starts at the last, as `about` does `$5`.
    earlier_lead: Option<(Range<usize>, &'a Meaning)>,
    /// The last date with a month and a day, and where it ends.
    last_date: Option<(Date, usize)>,
}

impl<'a, F: FnMut(Found<'a>)> Scanner<'a, F> {
    /// Reads one value, or passes over a word or a character.
    fn step(&mut self) {
        let at = self.cursor.at;
        let found = match self.cursor.byte() {
            Some(byte) if byte.is_ascii_alphanumeric() => self.alphanumeric(),
            Some(b'.') if self.starts_fraction() => self.numeric(),
            _ => self.word(),
        };
        let Some((start, mut value)) = found else {
            // The rest of a word such as `février` is no word of its own.
            if self.cursor.at == at && self.cursor.take(usize::MAX, chars::is_spaced_letter).is_empty() {
                self.cursor.take(1, |_| true);
            }
            return;
        };
        let (range, lead) = (start..self.cursor.at, self.lead_of(start).map(|(_, word)| word.classes));
        let lead = lead.unwrap_or_default();
        match &mut value {
            Value::Number(number) => number.sign = number::sign(self.cursor.text, &range, lead),
            Value::Date(date) => {
                self.last_date = Some((*date, range.end)).filter(|_| date.month > 0 && date.day > 0);
                // The `T` of `2024-05-18T13:30`.
                self.cursor.attempt(|cursor| cursor.eat(&['T']).filter(|_| cursor.sees_digit()));
            }
            _ => {}
        }
        (self.emit)(Found::Value(Parsed { range, value, lead }));
    }

    /// The listed word before `start`, if only punctuation stands between them.
    fn lead_of(&self, start: usize) -> Option<(Range<usize>, &'a Meaning)> {
        let (word, meaning) =
            [&self.lead, &self.earlier_lead].into_iter().flatten().find(|(word, _)| word.end <= start)?.clone();
        let gap = slice(self.cursor.text, word.end..start);
        (gap.len() <= LEAD_GAP_BYTES && !gap.contains(|c: char| c == '\n' || c.is_alphanumeric()))
            .then_some((word, meaning))
    }

    fn starts_fraction(&self) -> bool {
        Cursor { at: self.cursor.at + 1, ..self.cursor }.sees_digit() && self.cursor.before().ends_with([' ', '$', '('])
    }

    fn alphanumeric(&mut self) -> Started {
        let start = self.cursor.at;
        if start >= self.name_end {
            let rest = self.cursor.rest();
            let letters = ascii::run(rest.as_bytes(), ascii::letters);
            let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || CONNECTORS.contains(&(**byte).into());
            let more = rest.as_bytes()[letters..].iter().take_while(is_in_name).count();
            let name = slice(rest, 0..letters + more).trim_end_matches(CONNECTORS);
            self.name_end = start + name.len();
            // Most names are plain words.
            if name.len() == letters && !rest.as_bytes()[letters..].starts_with(b"://") {
                return self.word();
            }
            if let Some(address) = self.cursor.attempt(|cursor| identifier::address(cursor, name)) {
                return Some((start, Value::Identifier(address)));
            }
        }
        if self.cursor.sees_digit() {
            return self.numeric().or_else(|| self.code());
        }
        if let Some(iban) = self.cursor.attempt(identifier::spaced_iban) {
            return Some((start, Value::Identifier(iban)));
        }
        let code = self.code_ahead();
        let others = code.bytes().filter(|byte| !byte.is_ascii_alphabetic()).count();
        // As in `USD1250`, `FY2021`, `mid-2024` and `May-18`, but not in `RS-209`.
        let is_hyphenated = code.trim_start_matches(char::is_alphabetic).starts_with('-');
        let leads_value = |word: &Meaning| {
            word.is(Class::Prefix)
                || word.month.is_some()
                || (word.unit.is_some_and(|unit| unit.dimension.is_money()) && !is_hyphenated)
        };
        let lead = { self.cursor }.word(|word| leads_value(word).then_some(()));
        if !code.contains(|c: char| c.is_ascii_digit()) || (lead.is_some() && others < 9 && !code.contains('_')) {
            return self.word();
        }
        self.code()
    }

    /// The rest of the name, up to a slash or an ellipsis.
    fn code_ahead(&self) -> &'a str {
        /// Longer runs are data, not names, and are passed over in parts.
        const CODE_BYTES: usize = 256;
        let Cursor { text, at, .. } = self.cursor;
        let rest = slice(text, at..self.name_end.clamp(at, at + CODE_BYTES));
        let bytes = rest.as_bytes();
        let end = (0..bytes.len()).find(|&at| matches!(bytes[at..], [b'/' | b'@' | b'+', ..] | [b'.', b'.', ..]));
        slice(rest, 0..end.unwrap_or(rest.len()))
    }

    fn code(&mut self) -> Started {
        let (start, code) = (self.cursor.at, self.code_ahead());
        self.cursor.at += code.len();
        (!code.is_empty()).then(|| (start, Value::Identifier(identifier::code(code))))
    }

    /// A value that starts with a word; or else passes the word on, and moves past it.
    fn word(&mut self) -> Started {
        let (start, mut after) = (self.cursor.at, self.cursor);
        let Some(word) = after.word(Some) else {
            self.cursor.at += ascii::run(self.cursor.rest().as_bytes(), ascii::letters);
            self.cursor.take(usize::MAX, chars::is_spaced_letter);
            return None;
        };
        let starts_number = word.numeral.is_some() || word.magnitude == Some(1) || word.is(Class::Half);
        let found = if word.month.is_some() {
            self.cursor.attempt(date::month_first).map(|date| (start, Value::Date(date)))
        } else if starts_number && !self.cursor.sees(|c| c.is_ascii()) {
            self.numeric()
        } else if starts_number || (word.is(Class::Article) && { after }.next_word(|next| next.unit).is_some()) {
            self.cursor.attempt(|cursor| number::parse(cursor, Unit::NONE)).map(|number| (start, Value::Number(number)))
        } else {
            None
        };
        if found.is_none() {
            self.cursor = after;
            (self.emit)(Found::Word(start..after.at, word));
            match &mut self.lead {
                // As in `the code is 4471`.
                Some((lead, _)) if word.is(Class::Copula) && start - lead.end <= 1 => lead.end = after.at,
                lead => self.earlier_lead = lead.replace((start..after.at, word)),
            }
        }
        found
    }

    /// A value that starts with digits or with a numeral.
    fn numeric(&mut self) -> Started {
        let start = self.cursor.at;
        let lead = self.lead_of(start).filter(|(word, _)| start - word.end <= 1);
        if let Some((word, meaning)) = &lead
            && let Some(unit) = meaning.unit.filter(|unit| is_written_first(unit, meaning))
        {
            return Some((word.start, Value::Number(self.cursor.attempt(|cursor| number::parse(cursor, unit))?)));
        }
        let whole = |cursor: &Cursor| cursor.is_at_edge() || cursor.sees(|c| c == 'T');
        if let Some(date) = self.cursor.attempt(|cursor| date::parse(cursor).filter(|_| whole(cursor))) {
            return Some((start, Value::Date(date)));
        }
        // Chinese names the half of the day before the hour.
        let half = lead.filter(|(word, _)| !slice(self.cursor.text, word.clone()).is_ascii());
        let half = half.and_then(|(word, meaning)| Some((word.start, time::is_after_noon(meaning)?)));
        if let Some(time) = self.cursor.attempt(|cursor| time::parse(cursor, half.map(|(_, is_pm)| is_pm))) {
            return Some((half.map_or(start, |(start, _)| start), Value::Time(time)));
        }
        if let Some(date) = self.range_end() {
            return Some((start, Value::Date(date)));
        }
        if let Some(phone) = self.cursor.attempt(identifier::phone) {
            return Some((start, Value::Identifier(phone)));
        }
        if let Some(rank) = self.cursor.attempt(date::ordinal) {
            return Some((start, self.day_or_rank(rank)));
        }
        let is_padded = self.cursor.sees(|c| c == '0');
        let number =
            |cursor: &mut Cursor| number::parse(cursor, Unit::NONE).filter(|_| !goes_on_as_code(*cursor, is_padded));
        Some((start, Value::Number(self.cursor.attempt(number)?)))
    }

    fn range_end(&mut self) -> Option<Date> {
        let (first, end) = self.last_date.filter(|&(first, end)| first.year == 0 && self.cursor.at - end <= 12)?;
        let mut link = Cursor { at: end, ..self.cursor };
        let is_close = link.sees(|c| c != ' ') || !link.spaced().sees(|c| chars::narrow(c) == '-');
        let is_range = link.skip(Class::To);
        if !(is_range || link.skip(Class::And)) || link.spaced().at != self.cursor.at {
            return None;
        }
        // In `May 18 - 25 guests`, the dash parts two things.
        self.cursor.attempt(|cursor| {
            let last = date::range_end(cursor, first).filter(|last| last.day > first.day || !is_range)?;
            ((is_close && last.day > first.day) || !cursor.spaced().sees(char::is_alphabetic)).then_some(last)
        })
    }

    /// `18th` is a day unless a noun follows, as in `18th floor`.
    fn day_or_rank(&self, rank: i32) -> Value {
        let mut after = self.cursor.spaced();
        let has_noun = after.sees(|c| c.is_ascii_alphabetic()) && !after.skip(Class::Stop);
        match i8::try_from(rank) {
            Ok(day @ 1..=31) if !has_noun => Value::Date(Date::new(0, 0, day)),
            _ => Value::Number(Number::new(rank.into(), Unit::NONE)),
        }
    }
}

fn is_written_first(unit: &Unit, word: &Meaning) -> bool {
    word.is(Class::LeadingUnit) || matches!(unit.dimension, Dimension::Money(1..)) && !word.is(Class::AmbiguousUnit)
}

/// Whether a code goes on after a number, as in `1.2.3` and `12-AB`, and not in `10-20` or `12-inch`.
fn goes_on_as_code(mut after: Cursor, is_padded: bool) -> bool {
    match after.eat(&['.', '_', '-']) {
        Some('-') if after.sees_digit() => {
            let is_range = !is_padded && number::parse(&mut after, Unit::NONE).is_some();
            !is_range || (after.eat(&['-', '.', '_']).is_some() && after.sees_digit())
        }
        Some('-') => {
            let word = after.take(32, |c| c.is_ascii_alphanumeric());
            word.len() == 1 || !word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase())
        }
        Some('_') => after.sees(|c| c.is_ascii_alphanumeric()),
        Some(_) => after.sees_digit(),
        None => false,
    }
}
