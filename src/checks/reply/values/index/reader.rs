//! Enters one text of the evidence into the tables.

use std::{cell::OnceCell, ops::Range};

use super::{
    Tables, key, links, parts,
    record::{Field, Record},
};
use crate::checks::{
    reply::{
        evidence::Role,
        finding::Location,
        values::{
            parse::{self, Cursor, Parsed, Token, date},
            readings,
            value::{Date, Number, SECONDS_PER_DAY, SECONDS_PER_HOUR, Time, Unit, Value},
            words::{Cue, Meaning},
        },
    },
    text::{Reading, slice},
};

/// How far a date may stand from the word that makes it today's.
const TODAY_GAP_BYTES: usize = 32;
/// A result this short that holds a date is a clock's.
const CLOCK_BYTES: usize = 48;

pub fn read(tables: &mut Tables, number: usize, reading: &Reading) {
    let (text, role) = (reading.as_str(), tables.records[number].role);
    let mut reader = Reader::new(tables, text, number, role);
    parse::scan(text, |token| match token {
        Token::Value(parsed) => reader.value(parsed),
        Token::Word(range, meaning) => reader.word(range, meaning),
    });
    for (target, range) in links::targets(reading) {
        let place = reader.place(range);
        parse::scan(target, |token| {
            if let Token::Value(parsed @ Parsed { value: Value::Identifier(_), .. }) = token {
                reader.insert_with_parts(target, parsed, &place);
            }
        });
    }
    // A header may be the only place that gives a date or a contract's number.
    for lines in reading.running_lines() {
        let (place, lines) = (reader.place(reading.range_of(lines.clone())), slice(reading.source(), lines.clone()));
        parse::scan(lines, |token| {
            if let Token::Value(parsed) = token {
                reader.insert_with_parts(lines, parsed, &place);
            }
        });
    }
    reader.record.is_read = true;
    reader.tables.records[number] = reader.record;
}

/// Tables of only the values that overlap `hit`, for which the text is parsed from `start` on.
pub fn read_hit(number: usize, role: Role, text: &str, start: usize, hit: Range<usize>) -> Tables {
    let mut tables = Tables::default();
    let mut reader = Reader::new(&mut tables, text, number, role);
    parse::scan_part(text, start..hit.end, |token| {
        if let Token::Value(parsed) = token
            && parsed.range.end > hit.start
        {
            reader.value(parsed);
        }
    });
    tables
}

struct Reader<'a> {
    tables: &'a mut Tables,
    text: &'a str,
    /// The text's, among those of the evidence.
    number: usize,
    record: Record,
    counts_cents: OnceCell<bool>,
    /// Where the last word such as `today` ends.
    now_ends: Option<usize>,
    /// Each with where it starts.
    last_time: Option<(i32, usize)>,
    last_date: Option<(jiff::civil::Date, usize)>,
}

impl<'a> Reader<'a> {
    fn new(tables: &'a mut Tables, text: &'a str, number: usize, role: Role) -> Self {
        let (record, counts_cents) = (Record::new(role), OnceCell::new());
        Self { tables, text, number, record, counts_cents, now_ends: None, last_time: None, last_date: None }
    }

    fn place(&self, range: Range<usize>) -> Location {
        Location { text: self.number, range }
    }

    /// For a value of `text`, which is not in the reading.
    fn insert_with_parts(&mut self, text: &str, parsed: Parsed, place: &Location) {
        parts::each(text, &parsed, &mut |part| self.tables.insert(part, place));
        self.tables.insert(parsed.value, place);
    }

    fn word(&mut self, range: Range<usize>, meaning: Meaning) {
        match meaning {
            Meaning::Cue(Cue::Now) => self.now_ends = Some(range.end),
            Meaning::Cue(_) => {}
            Meaning::Hour(hour) => self.time(Time::new(i32::from(hour) * SECONDS_PER_HOUR), &self.place(range)),
            day if self.record.role != Role::User || self.tables.day_words.contains(&day) => {}
            day => self.tables.day_words.push(day),
        }
    }

    fn value(&mut self, parsed: Parsed) {
        let mut cursor = Cursor { text: self.text, at: parsed.range.start };
        if let Some((date, time)) = date::constructor(&mut cursor) {
            let place = self.place(parsed.range.start..cursor.at);
            self.date(date, &place);
            if let Some(time) = time {
                self.time(time, &place);
            }
            return;
        }
        let place = self.place(parsed.range.clone());
        for other in readings::others(self.text, &parsed) {
            self.tables.insert(other, &place);
        }
        parts::each(self.text, &parsed, &mut |part| self.tables.insert(part, &place));
        match parsed.value {
            Value::Number(number) => self.number(number, &place),
            Value::Date(date) => self.date(date, &place),
            Value::Time(time) => self.time(time, &place),
            identifier @ Value::Identifier(_) => self.tables.insert(identifier, &place),
        }
    }

    fn number(&mut self, mut number: Number, place: &Location) {
        let key_range = key::before(self.text, place.range.start);
        let key = slice(self.text, key_range.clone());
        let names_money = key::names_money(key);
        if number.unit == Unit::None {
            number.unit = key::unit(key).unwrap_or(Unit::None);
        }
        self.tables.insert_number(number, place);
        if names_money && number.count().is_some() && *self.counts_cents.get_or_init(|| key::counts_cents(self.text)) {
            number.unit = Unit::CENT;
            self.tables.insert_number(number, place);
        }
        let number = number.in_whole_currency();
        let is_money = names_money || number.unit == Unit::Money;
        self.record.has_money |= is_money;
        self.record.fields.push(Field { key: key_range, range: place.range.clone(), number, is_money });
    }

    fn date(&mut self, date: Date, place: &Location) {
        self.tables.insert(Value::Date(date), place);
        let Some(day) = date.in_year(0).filter(|_| date.year > 0) else { return };
        if let Some((last, start)) = self.last_date.replace((day, place.range.start)) {
            self.span(day.duration_since(last).as_secs().abs(), start..place.range.end);
        }
        let is_clock = matches!(self.record.role, Role::Result(_)) && self.text.len() <= CLOCK_BYTES;
        let follows_now = self.now_ends.take().is_some_and(|end| place.range.start <= end + TODAY_GAP_BYTES);
        let is_latest = self.tables.today.as_ref().is_none_or(|(_, known)| known.text <= place.text);
        if is_latest && (is_clock || follows_now) {
            self.tables.today = Some((day, place.clone()));
        }
    }

    fn time(&mut self, time: Time, place: &Location) {
        self.tables.insert(Value::Time(time), place);
        if let Some((last, start)) = self.last_time.replace((time.seconds, place.range.start)) {
            self.span((time.seconds - last).rem_euclid(SECONDS_PER_DAY).into(), start..place.range.end);
            // Keys in alphabetical order put an end before its start.
            if last > time.seconds {
                self.span((last - time.seconds).into(), start..place.range.end);
            }
        }
    }

    fn span(&mut self, seconds: i64, range: Range<usize>) {
        let place = self.place(range);
        self.tables.spans.insert(seconds, &place);
    }
}
