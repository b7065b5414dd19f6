//! Dates: `2024-05-18`, `18/05/2024`, `May 18th, 2024`, `the 18th of May`, `5月18日`, `datetime.date(2024, 5, 18)`.

use std::ops::RangeInclusive;

use super::{
    cursor::Cursor,
    number, numeral, time,
    value::{Date, SECONDS_PER_DAY, SECONDS_PER_HOUR, Time},
};
use crate::checks::{
    reply::lexicon::{Class, Unit},
    text::reading::BREAK,
};

const YEARS: RangeInclusive<i32> = 1800..=2199;
/// The seconds since 1970 that have ten digits and fall before 2100.
const EPOCH_SECONDS: RangeInclusive<i64> = 1_000_000_000..=4_102_444_800;

/// A date that starts with a number.
pub fn parse(cursor: &mut Cursor) -> Option<Date> {
    let forms = [wrapped, year_first, with_marks, in_digits, day_first];
    forms.into_iter().find_map(|form| cursor.attempt(form))
}

/// One that does not exist, such as `February 31`, is a date all the same, so that it is flagged as one.
fn date(year: i32, month: i32, day: i32) -> Option<Date> {
    if month > 12 || day > 99 || (month == 0 && year != 0) {
        return None;
    }
    Some(Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?))
}

fn year(cursor: &mut Cursor) -> Option<i32> {
    cursor.attempt(|cursor| cursor.digits(4, 4).filter(|year| YEARS.contains(year)))
}

/// An ISO date that was broken over two lines, which leaves a space in it once they are joined.
fn wrapped(cursor: &mut Cursor) -> Option<Date> {
    const LENGTH: usize = "2024-05-18".len();
    let is_in_date = |c: char| c.is_ascii_digit() || c == '-';
    year(&mut { *cursor })?;
    let head = cursor.take(LENGTH, is_in_date);
    if head.len() == LENGTH || !head.contains('-') {
        return None;
    }
    *cursor = cursor.spaced();
    let joined = [head, cursor.take(LENGTH - head.len(), is_in_date)].concat();
    let mut whole = Cursor { text: &joined, at: 0, ..*cursor };
    year_first(&mut whole).filter(|_| whole.at == LENGTH && cursor.is_at_edge() && !cursor.sees(|c| c == ':'))
}

fn year_first(cursor: &mut Cursor) -> Option<Date> {
    let year = year(cursor)?;
    let mark = cursor.eat(&['-', '/', '.'])?;
    let is_padded = cursor.sees(|c| c == '0');
    let month = cursor.digits(1, 2)?;
    let day = cursor.attempt(|cursor| cursor.eat(&[mark]).and_then(|_| cursor.digits(1, 2)));
    if day.is_none() && (mark != '-' || !cursor.is_at_edge() || (month < 10 && !is_padded)) {
        return None;
    }
    date(year, month, day.unwrap_or(0))
}

/// As in `2024年5月18日` and `5月18号`.
fn with_marks(cursor: &mut Cursor) -> Option<Date> {
    let year = cursor.attempt(|cursor| year(cursor).filter(|_| cursor.skip(Class::YearMark)));
    *cursor = cursor.spaced();
    let month = numeral::small(cursor)?;
    if cursor.spaced().sees(|c| c.is_ascii()) {
        return None;
    }
    cursor.expect(Class::MonthMark)?;
    let day = cursor.attempt(|cursor| {
        *cursor = cursor.spaced();
        numeral::small(cursor).filter(|_| cursor.skip(Class::DayMark) || { *cursor }.skip(Class::To))
    });
    date(year.unwrap_or(0), month, day.unwrap_or(0))
}

/// As in `18.05.2024` and `5/18/24`.
fn in_digits(cursor: &mut Cursor) -> Option<Date> {
    let first = cursor.digits(1, 2)?;
    let mark = cursor.eat(&['/', '.', '-'])?;
    let second = cursor.digits(1, 2)?;
    cursor.eat(&[mark])?;
    let year = year(cursor).or_else(|| cursor.digits(2, 2).filter(|_| mark == '/').map(|year| 2000 + year))?;
    let (month, day) = if first > 12 { (second, first) } else { (first, second) };
    Some(Date { is_ambiguous: day <= 12 && day != month, ..date(year, month, day)? })
}

/// A month and a day as in `5/18`, which is as likely a score or a fraction.
pub fn month_and_day(cursor: &mut Cursor) -> Option<Date> {
    let first = cursor.digits(1, 2)?;
    cursor.eat(&['/'])?;
    let second = cursor.digits(1, 2).filter(|&second| second > 0 && first > 0 && first.max(second) <= 31)?;
    let (month, day) = if first > 12 { (second, first) } else { (first, second) };
    Some(Date { is_ambiguous: day <= 12, ..date(0, month, day)? })
}

/// As in `18 May 2024`, `18th of May` and `18-May-2024`. Of `10-15 May` it takes the first day.
fn day_first(cursor: &mut Cursor) -> Option<Date> {
    let day = cursor.digits(1, 2).filter(|day| (1..=31).contains(day))?;
    if cursor.sees(|c| c.is_ascii_alphabetic()) {
        cursor.skip(Class::OrdinalSuffix);
    } else if !cursor.sees(|c| matches!(c, ' ' | '\n' | '-' | '–' | '/' | '.' | '\u{A0}')) {
        return None;
    }
    let mut ahead = *cursor;
    let is_range = ahead.attempt(next_day).is_some();
    ahead.skip(Class::Of);
    ahead.eat(&['-', '/', '.']);
    ahead = ahead.spaced();
    let month = month(&mut ahead)?;
    // In `2. May 18` and `3 May 18 tickets`, the day follows.
    if { ahead.spaced() }.attempt(self::day).is_some() {
        return None;
    }
    let year = trailing_year(&mut ahead);
    if !is_range {
        *cursor = ahead;
    }
    date(year, month, day)
}

/// As in `May 18th, 2024` and `May 2024`.
pub fn month_first(cursor: &mut Cursor) -> Option<Date> {
    let month = month(cursor)?;
    let day = cursor.attempt(|cursor| {
        cursor.eat(&['.', '-']);
        *cursor = cursor.spaced();
        day(cursor)
    });
    let year = trailing_year(cursor);
    if day.is_none() && year == 0 {
        return None;
    }
    date(year, month, day.unwrap_or(0))
}

/// The `21` of `May 19-21`, which takes its month from `first`.
pub fn range_end(cursor: &mut Cursor, first: Date) -> Option<Date> {
    let day = day(cursor).filter(|day| (1..=31).contains(day))?;
    cursor.skip(Class::DayMark);
    date(trailing_year(cursor), first.month.into(), day)
}

/// A day of the month alone, as in `18th` and `18号`.
pub fn ordinal(cursor: &mut Cursor) -> Option<i32> {
    let rank = cursor.digits(1, 4).or_else(|| numeral::small(cursor))?;
    let is_attached = cursor.spaced().at == cursor.at || cursor.spaced().sees(|c| !c.is_ascii());
    let is_mark = cursor.next_word(|word| {
        let is_mark = word.classes.has_any(&[Class::OrdinalSuffix, Class::DayMark]);
        (is_mark || word.unit.is_some()).then_some(is_mark)
    })?;
    (is_attached && is_mark).then_some(rank)
}

/// The arguments of Python's `date(…)` or `datetime(…)`.
pub fn constructor(cursor: &mut Cursor) -> Option<(Date, Option<Time>)> {
    let name = cursor.before().strip_suffix(['(', BREAK])?;
    if !name.ends_with("date") && !name.ends_with("datetime") {
        return None;
    }
    let year = year(cursor)?;
    let mut argument = || {
        cursor.attempt(|cursor| {
            cursor.eat(&[',', BREAK])?;
            cursor.take(2, |c| c == ' ' || c == BREAK);
            cursor.digits(1, 2)
        })
    };
    let date = date(year, argument()?, argument()?)?;
    let time = argument().zip(argument()).map(|(hour, minute)| hour * SECONDS_PER_HOUR + minute * 60);
    Some((date, time.map(|seconds| Time::new(seconds + argument().unwrap_or(0)))))
}

/// What a run of digits means as `20240518`, or as seconds or milliseconds since 1970.
pub fn packed(digits: &str) -> Option<(Date, Option<Time>)> {
    if digits.len() == 8 {
        let packed: i32 = digits.parse().ok()?;
        let (year, day) = (packed / 10_000, packed % 100);
        return Some((date(year, packed / 100 % 100, day).filter(|_| YEARS.contains(&year) && day <= 31)?, None));
    }
    let seconds = digits.get(..10).filter(|_| matches!(digits.len(), 10 | 13))?.parse().ok()?;
    let moment = jiff::Timestamp::from_second(seconds).ok().filter(|_| EPOCH_SECONDS.contains(&seconds))?;
    let day = jiff::tz::Offset::UTC.to_datetime(moment);
    let time = Time { offset: Some(0), ..Time::new((seconds % i64::from(SECONDS_PER_DAY)).try_into().ok()?) };
    Some((Date::new(day.year(), day.month(), day.day()), Some(time)))
}

fn month(cursor: &mut Cursor) -> Option<i32> {
    let is_lower_case = cursor.sees(char::is_lowercase);
    let word = cursor.word(|word| word.month.map(|_| word))?;
    // In `12 may be late`, it is a verb.
    let is_verb = is_lower_case && word.is(Class::Stop) && cursor.spaced().sees(char::is_alphabetic);
    word.month.filter(|_| !is_verb).map(i32::from)
}

fn day(cursor: &mut Cursor) -> Option<i32> {
    let mut as_number = *cursor;
    let day = cursor.digits(1, 2)?;
    if cursor.sees(|c| c.is_ascii_alphabetic()) {
        return cursor.expect(Class::OrdinalSuffix).map(|()| day);
    }
    let mut after = *cursor;
    let goes_on = after.eat(&[':', '.']).is_some() && after.sees_digit();
    if goes_on || after.next_word(time::is_after_noon).is_some() {
        return None;
    }
    let has_unit = number::simple(&mut as_number, Unit::NONE).is_some_and(|number| number.unit != Unit::NONE);
    (!has_unit).then_some(day)
}

fn next_day(cursor: &mut Cursor) -> Option<i32> {
    cursor.expect(Class::To).or_else(|| cursor.expect(Class::And))?;
    *cursor = cursor.spaced();
    day(cursor)
}

fn trailing_year(cursor: &mut Cursor) -> i32 {
    let found = cursor.attempt(|cursor| {
        cursor.eat(&[',', '-', '/']);
        cursor.skip(Class::Of);
        *cursor = cursor.spaced();
        let year = year(cursor)?;
        let is_amount = { *cursor }.next_word(|word| word.unit).is_some_and(|unit| unit.dimension.is_money());
        (cursor.is_at_edge() && !is_amount).then_some(year)
    });
    found.unwrap_or(0)
}
