//! Reads the values of a text, and the words that bear on them, in one pass. Replies and evidence are read alike.

mod cursor;
pub mod date;
pub mod identifier;
pub mod number;
mod numeral;
pub mod time;

use std::ops::Range;

pub use self::cursor::Cursor;
use self::identifier::CONNECTORS;
use super::{
    value::{Date, Number, Unit, Value},
    words::{self, Cue, Meaning},
};
use crate::checks::text::{chars, slice};

#[derive(Clone, Debug)]
pub enum Token {
    Value(Parsed),
    /// A cue, or a word for a day or an hour.
    Word(Range<usize>, Meaning),
}

#[derive(Clone, Debug)]
pub struct Parsed {
    pub range: Range<usize>,
    pub value: Value,
    /// What the word directly before it says.
    pub cue: Option<Cue>,
}

/// Passes each token of `text` to `emit`, in order.
pub fn scan(text: &str, emit: impl FnMut(Token)) {
    let mut scanner = Scanner { cursor: Cursor { text, at: 0 }, emit, name: 0..0, lead: None, last_date: None };
    let bytes = text.as_bytes();
    let may_start = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"$#=~.".contains(byte);
    while let Some(skipped) = bytes[scanner.cursor.at..].iter().position(may_start) {
        scanner.cursor.at += skipped;
        scanner.step();
    }
}

struct Scanner<'a, F> {
    cursor: Cursor<'a>,
    emit: F,
    /// The run of letters, digits and connectors that the cursor was last in. Each run is measured once.
    name: Range<usize>,
    /// The last phrase that can lead a value.
    lead: Option<Range<usize>>,
    /// The last date with a month and a day, and where it ends.
    last_date: Option<(Date, usize)>,
}

impl<'a, F: FnMut(Token)> Scanner<'a, F> {
    /// Reads one token, or passes over a word or a character.
    fn step(&mut self) {
        let start = self.cursor.at;
        let found = if self.cursor.sees(|c| c.is_ascii_alphanumeric()) {
            self.alphanumeric()
        } else if self.cursor.sees(|c| c == '.') && self.starts_fraction() {
            self.numeric()
        } else {
            self.word()
        };
        let Some((start_with_lead, value)) = found else {
            if self.cursor.at == start && self.cursor.take(usize::MAX, chars::is_spaced_letter).is_empty() {
                self.cursor.take(1, |_| true);
            }
            return;
        };
        if let Value::Date(date) = value {
            self.last_date = Some((date, self.cursor.at)).filter(|_| date.month > 0 && date.day > 0);
            // The `T` of `2024-05-18T13:30`.
            self.emit_value(start_with_lead, value);
            self.cursor.attempt(|cursor| cursor.eat(&['T']).filter(|_| cursor.sees_digit()));
        } else {
            self.emit_value(start_with_lead, value);
        }
    }

    fn emit_value(&mut self, start: usize, value: Value) {
        let cue = self.led_by(start, |meaning| match meaning {
            Meaning::Cue(Cue::Arithmetic | Cue::Offset | Cue::Proposal | Cue::Plan) => None,
            Meaning::Cue(cue) => Some(cue),
            Meaning::Weekday(_) => Some(Cue::The),
            _ => None,
        });
        (self.emit)(Token::Value(Parsed { range: start..self.cursor.at, value, cue: cue.map(|(_, cue)| cue) }));
    }

    fn starts_fraction(&self) -> bool {
        Cursor { at: self.cursor.at + 1, ..self.cursor }.sees_digit() && self.cursor.before().ends_with([' ', '$', '('])
    }

    fn alphanumeric(&mut self) -> Option<(usize, Value)> {
        let Cursor { text, at: start } = self.cursor;
        if start >= self.name.end {
            let rest = self.cursor.rest();
            let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || CONNECTORS.contains(&byte.into());
            let length = rest.bytes().position(|byte| !is_in_name(byte)).unwrap_or(rest.len());
            let name = slice(rest, 0..length).trim_end_matches(CONNECTORS);
            self.name = start..start + name.len();
            if name.bytes().all(|byte| byte.is_ascii_alphabetic())
                && !slice(rest, length..rest.len()).starts_with("://")
            {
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
        let leads_number = words::starting(self.cursor.rest()).any(|(phrase, meaning)| match meaning {
            Meaning::Prefix => slice(text, start + phrase.len()..text.len()).starts_with('-'),
            Meaning::Cue(Cue::Id) => phrase.ends_with('.'),
            _ => matches!(meaning, Meaning::Currency | Meaning::Numeral(_)),
        });
        if let Some(date) = self.cursor.attempt(|cursor| date::month_first(cursor).filter(|_| cursor.is_at_edge())) {
            return Some((start, Value::Date(date)));
        }
        if leads_number && self.code_ahead().bytes().filter(|byte| !byte.is_ascii_alphabetic()).count() < 8 {
            return self.word();
        }
        self.code()
    }

    /// The rest of the name, up to a slash or an ellipsis.
    fn code_ahead(&self) -> &'a str {
        /// Longer runs are data, not names, and are passed over in parts.
        const CODE_BYTES: usize = 256;
        let rest =
            slice(self.cursor.text, self.cursor.at..self.name.end.clamp(self.cursor.at, self.cursor.at + CODE_BYTES));
        let code = rest.split(['/', '@', '+']).next().unwrap_or(rest);
        code.split("..").next().unwrap_or(code)
    }

    fn code(&mut self) -> Option<(usize, Value)> {
        let (start, code) = (self.cursor.at, self.code_ahead());
        if !code.contains(|c: char| c.is_ascii_digit()) {
            // A key such as `current_date` says what its first word says.
            let found = self.word();
            if found.is_none() {
                self.cursor.at = self.cursor.at.max(start + code.len());
                self.lead = self.lead.take().filter(|lead| lead.end == self.cursor.at);
            }
            return found;
        }
        self.cursor.at += code.len();
        Some((start, Value::Identifier(identifier::code(code))))
    }

    /// A value that starts with digits or with a numeral.
    fn numeric(&mut self) -> Option<(usize, Value)> {
        let start = self.cursor.at;
        let unit = self.led_by(start, |meaning| match meaning {
            Meaning::Currency => Some(Unit::Money),
            Meaning::PercentOf => Some(Unit::Percent),
            _ => None,
        });
        if let Some((lead, unit)) = unit.filter(|(lead, _)| start - lead.end <= 1) {
            return Some((lead.start, Value::Number(self.cursor.attempt(|cursor| number::parse(cursor, unit))?)));
        }
        let meridiem = self.led_by(start, |meaning| if let Meaning::Meridiem(pm) = meaning { Some(pm) } else { None });
        let meridiem = meridiem.filter(|(lead, _)| !slice(self.cursor.text, lead.clone()).is_ascii());
        let whole = |cursor: &Cursor| cursor.is_at_edge() || cursor.sees(|c| c == 'T');
        if let Some(date) = self.cursor.attempt(|cursor| date::parse(cursor).filter(|_| whole(cursor))) {
            return Some((start, Value::Date(date)));
        }
        if let Some(time) = self.cursor.attempt(|cursor| time::parse(cursor, meridiem.as_ref().map(|(_, pm)| *pm))) {
            return Some((meridiem.map_or(start, |(lead, _)| lead.start), Value::Time(time)));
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
        let is_code = self.is_in_code();
        let number = self.cursor.attempt(|cursor| number::parse(cursor, Unit::None).filter(|_| !is_code(*cursor)))?;
        Some((start, Value::Number(number)))
    }

    /// A test of whether a code goes on after a number, as in `1.2.3` and `12-AB`, and not in `10-20` or `12-inch`.
    fn is_in_code(&self) -> impl Fn(Cursor) -> bool + use<F> {
        let is_padded = self.cursor.sees(|c| c == '0');
        move |mut after: Cursor| match after.eat(&['.', '_', '-']) {
            Some('-') if after.sees_digit() => {
                let is_range = !is_padded && number::parse(&mut after, Unit::None).is_some();
                !is_range || (after.eat(&['-', '.', '_']).is_some() && after.sees_digit())
            }
            Some('-') => {
                let word = after.take(32, |c| c.is_ascii_alphanumeric());
                !word.is_empty() && !word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase()) || word.len() == 1
            }
            Some('_') => after.sees(|c| c.is_ascii_alphanumeric()),
            Some(_) => after.sees_digit(),
            None => false,
        }
    }

    fn range_end(&mut self) -> Option<Date> {
        let (first, end) = self.last_date?;
        let mut link = Cursor { at: end, ..self.cursor };
        let is_close = link.sees(|c| c != ' ') || !link.spaced().sees(|c| chars::narrow(c) == '-');
        link.next_word(|meaning| matches!(meaning, Meaning::To | Meaning::And).then_some(()))?;
        if link.spaced().at != self.cursor.at || first.year != 0 {
            return None;
        }
        // In `May 18 - 25 guests`, the dash parts two things.
        self.cursor.attempt(|cursor| {
            date::range_end(cursor, first).filter(|_| is_close || !cursor.spaced().sees(char::is_alphabetic))
        })
    }

    /// `18th` is a day unless a noun follows, as in `18th floor`.
    fn day_or_rank(&self, rank: i32) -> Value {
        let mut after = self.cursor.spaced();
        let has_noun = after.sees(|c| c.is_ascii_alphabetic()) && !after.skip(Meaning::AfterDay);
        match i8::try_from(rank) {
            Ok(day @ 1..=31) if !has_noun => Value::Date(Date::new(0, 0, day)),
            _ => Value::Number(Number::new(rank.into(), Unit::None)),
        }
    }

    /// A value that starts with a word; or else passes on what the word means, and moves past it.
    fn word(&mut self) -> Option<(usize, Value)> {
        let start = self.cursor.at;
        let mut end = start;
        for (phrase, meaning) in words::starting(self.cursor.rest()) {
            if start + phrase.len() < end {
                break;
            }
            let found = match meaning {
                Meaning::Month(_) => self.cursor.attempt(date::month_first).map(|date| (start, Value::Date(date))),
                Meaning::Numeral(_) | Meaning::Magnitude(1) if !phrase.is_ascii() => self.numeric(),
                Meaning::Numeral(_) | Meaning::Article | Meaning::Half => {
                    let number = self.cursor.attempt(|cursor| number::parse(cursor, Unit::None));
                    number.map(|number| (start, Value::Number(number)))
                }
                Meaning::Currency | Meaning::PercentOf | Meaning::Meridiem(_) => {
                    end = start + phrase.len();
                    None
                }
                Meaning::Cue(_)
                | Meaning::Weekday(_)
                | Meaning::Days(_)
                | Meaning::Shift(_)
                | Meaning::Months(_)
                | Meaning::Hour(_) => {
                    end = start + phrase.len();
                    (self.emit)(Token::Word(start..end, meaning));
                    None
                }
                _ => None,
            };
            if found.is_some() {
                return found;
            }
        }
        if end > start {
            self.lead = Some(start..end);
            // `下周` ends in the start of `周三`.
            let overlaps = slice(self.cursor.text, start..end).char_indices().next_back().map(|(last, _)| start + last);
            let is_weekday = |&at: &usize| {
                at > start
                    && words::starting(Cursor { at, ..self.cursor }.rest())
                        .any(|(_, meaning)| matches!(meaning, Meaning::Weekday(_)))
            };
            self.cursor.at = overlaps.filter(is_weekday).unwrap_or(end);
        }
        None
    }

    /// What `pick` makes of the phrase that stands before `start`, with only punctuation or "is" between.
    fn led_by<T>(&self, start: usize, pick: impl Fn(Meaning) -> Option<T>) -> Option<(Range<usize>, T)> {
        const GAP_BYTES: usize = 10;
        let lead = self.lead.clone().filter(|lead| lead.end <= start && start - lead.end <= GAP_BYTES)?;
        let gap = slice(self.cursor.text, lead.end..start).trim_matches(|c: char| c != '\n' && !c.is_alphanumeric());
        if !gap.is_empty() && !words::means(gap, Meaning::Copula) {
            return None;
        }
        let phrase = slice(self.cursor.text, lead.clone());
        let picked = words::starting(phrase)
            .filter(|(found, _)| found.len() == phrase.len())
            .find_map(|(_, meaning)| pick(meaning))?;
        Some((lead, picked))
    }
}
