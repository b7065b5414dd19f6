//! Decides which kind of value starts at a digit or a numeral.

use super::{Cursor, Scanner, Token, date, identifier, number, time};
use crate::checks::{
    reply::values::{
        value::{Date, Number, Unit, Value},
        words::Meaning,
    },
    text::{chars, slice},
};

impl<F: FnMut(Token)> Scanner<'_, F> {
    /// A value that starts with digits or with a numeral.
    pub(super) fn numeric(&mut self) -> Option<(usize, Value)> {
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
        let is_padded = self.cursor.sees(|c| c == '0');
        let number = self
            .cursor
            .attempt(|cursor| number::parse(cursor, Unit::None).filter(|_| !goes_on_as_code(*cursor, is_padded)))?;
        Some((start, Value::Number(number)))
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
}

/// Whether a code goes on after a number, as in `1.2.3` and `12-AB`, and not in `10-20` or `12-inch`.
fn goes_on_as_code(mut after: Cursor, is_padded: bool) -> bool {
    match after.eat(&['.', '_', '-']) {
        Some('-') if after.sees_digit() => {
            let is_range = !is_padded && number::parse(&mut after, Unit::None).is_some();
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
