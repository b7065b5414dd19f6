//! Times and dates that lie a known way from a known one: the end of a meeting, tomorrow, thirty days after delivery.

use jiff::{ToSpan, civil};

use super::{
    Derivation, Shown, Surroundings,
    calendar::{self, MILLISECONDS_PER_DAY, MILLISECONDS_PER_SECOND},
};
use crate::checks::reply::{
    finding::Location,
    values::{
        decimal::Decimal,
        index::Class,
        lookup,
        value::{Date, Dimension, SECONDS_PER_DAY, SECONDS_PER_HOUR, Time, Value},
        words::Meaning,
    },
};

/// The start of a range stands no farther than this before its end.
const RANGE_BYTES: usize = 48;
const NEAREST: usize = 3;

/// The nearest stretches of time that the reply names, in the dimension's least unit.
fn named_stretches(around: &Surroundings, dimension: Dimension) -> Vec<i64> {
    let shown = around.shown().into_iter().filter_map(Shown::number).take(NEAREST);
    let numbers = shown.chain(around.context.small(around.mention.range.start).into_iter().take(NEAREST));
    numbers.filter_map(|number| number.measure(dimension)?.whole()).collect()
}

/// Whether the reply names a stretch of this size, or the evidence does.
fn is_known_stretch(around: &Surroundings, dimension: Dimension, size: i64) -> bool {
    let observed = around.tables.numbers.get(&(Class::Converted(dimension), Decimal::from(size)), around.scope);
    // The policy in a system's message names many stretches that have no bearing on this case.
    named_stretches(around, dimension).contains(&size)
        || observed.is_some_and(|place| !around.tables.records[place.text].is_instruction())
}

fn in_other_zone(around: &Surroundings, wanted: Time) -> Option<Derivation> {
    let offset = wanted.offset?;
    // People write `ET`, and even `EST`, for daylight time too.
    let is_north_american = (-8..=-5).contains(&(offset / SECONDS_PER_HOUR));
    let offsets = [offset, offset + SECONDS_PER_HOUR].into_iter().take(if is_north_american { 2 } else { 1 });
    offsets.flat_map(|offset| wanted.readings().map(move |seconds| Time::new(seconds - offset))).find_map(|utc| {
        let (_, place) = around.tables.utc_times.between(&utc.seconds, &(utc.seconds + 59), around.scope)?;
        Some(Derivation::new(format!("It is {utc} UTC in another time zone."), [place]))
    })
}

pub fn time(around: &Surroundings, wanted: Time) -> Option<Derivation> {
    if let Some(derivation) = in_other_zone(around, wanted) {
        return Some(derivation);
    }
    let shifted = |seconds: i32, places: Vec<Location>| {
        let (known, sign) = (Time::new(wanted.seconds - seconds), if seconds < 0 { '−' } else { '+' });
        Some(Derivation::new(format!("It follows: {known} {sign} {} minutes.", seconds.abs() / 60), places))
    };
    if let Some(start @ Shown { value: Value::Time(known), .. }) = around.before.first()
        && around.mention.range.start - start.at <= RANGE_BYTES
    {
        let mut lengths =
            known.readings().flat_map(|from| wanted.readings().map(move |to| Time::new(to - from).seconds));
        let is_known = |&seconds: &i32| {
            is_known_stretch(around, Dimension::Duration, i64::from(seconds) * MILLISECONDS_PER_SECOND)
        };
        if let Some(seconds) = lengths.find(is_known) {
            return shifted(seconds, start.places());
        }
    }
    if !around.context.has_offset_cue(&around.mention.range) {
        return None;
    }
    let stretches = named_stretches(around, Dimension::Duration).into_iter();
    let stretches = stretches.filter_map(|milliseconds| i32::try_from(milliseconds / MILLISECONDS_PER_SECOND).ok());
    stretches.filter(|&seconds| seconds < SECONDS_PER_DAY).flat_map(|seconds| [seconds, -seconds]).find_map(|seconds| {
        let known = Time { is_ambiguous: wanted.is_ambiguous, ..Time::new(wanted.seconds - seconds) };
        shifted(seconds, vec![lookup::time(around.tables, known, around.scope)?])
    })
}

pub fn date(around: &Surroundings, wanted: Date) -> Option<Derivation> {
    if wanted.day > 0
        && (wanted.year == 0 || lookup::has_year(around.tables, wanted.year))
        && let Some(day) = around.tables.dates.get(&Date::new(0, 0, wanted.day), around.scope)
        && let Some(month) = lookup::date(around.tables, Date::new(0, wanted.month, 0), around.scope)
    {
        return Some(Derivation::new("The evidence has this day, and the month elsewhere.".to_owned(), [day, month]));
    }
    // The reply's own weekday is the wrong date's as much as the right one's.
    let mut words = around.context.day_words(around.mention.range.start);
    words.retain(|word| !matches!(word, Meaning::Weekday(_)));
    words.extend(&around.tables.day_words);
    let from_known = calendar::dates(around).into_iter().find_map(|(known, places)| {
        let month = if wanted.month == 0 { known.month() } else { wanted.month };
        let year = if month < known.month() - 6 { known.year() + 1 } else { known.year() };
        let day = Date { month, day: wanted.day.max(1), ..wanted }.in_year(year)?;
        lies_as_said(around, &words, known, day, wanted.day > 0).then(|| shifted(known, day, places))
    });
    from_known.or_else(|| from_evidence(around, &words, wanted))
}

/// Whether `day`, or else its month, lies as far from `known` as somebody has said.
fn lies_as_said(around: &Surroundings, words: &[Meaning], known: civil::Date, day: civil::Date, has_day: bool) -> bool {
    let is_from_today = around.tables.today.as_ref().is_none_or(|(today, _)| *today == known);
    let days = calendar::days_between(known, day);
    let months = i64::from(day.year() - known.year()) * 12 + i64::from(day.month() - known.month());
    let keeps_day = !has_day || day.day() == known.day();
    let is_named = |word: &Meaning| match *word {
        Meaning::Days(count) => has_day && days == i64::from(count),
        Meaning::Months(count) => {
            months == i64::from(count) && (keeps_day || day.day() == 1 || day == day.last_of_month())
        }
        Meaning::Weekday(weekday) => {
            has_day && (-7..14).contains(&days) && day.weekday().to_monday_one_offset() == weekday
        }
        _ => false,
    };
    (is_from_today && words.iter().any(is_named))
        || (has_day && days > 0 && is_known_stretch(around, Dimension::Duration, days * MILLISECONDS_PER_DAY))
        || (keeps_day && months > 0 && is_known_stretch(around, Dimension::Months, months))
}

/// The way is named, and only the evidence has the date that it starts from.
fn from_evidence(around: &Surroundings, words: &[Meaning], wanted: Date) -> Option<Derivation> {
    let day = wanted.in_year(calendar::year(around))?;
    let shifts =
        words.iter().filter_map(|word| if let Meaning::Shift(days) = word { Some(i16::from(*days)) } else { None });
    let stretches =
        named_stretches(around, Dimension::Duration).into_iter().filter(|size| size % MILLISECONDS_PER_DAY == 0);
    let stretches =
        stretches.filter_map(|size| i16::try_from(size / MILLISECONDS_PER_DAY).ok()).filter(|&days| days > 1);
    shifts.chain(stretches.flat_map(|days| [days, -days])).find_map(|days| {
        let known = day.checked_sub(days.days()).ok()?;
        let year = if wanted.year == 0 { 0 } else { known.year() };
        let place = lookup::date(around.tables, Date::new(year, known.month(), known.day()), around.scope)?;
        Some(shifted(known, day, vec![place]))
    })
}

fn shifted(known: civil::Date, day: civil::Date, places: Vec<Location>) -> Derivation {
    let days = calendar::days_between(known, day);
    let (sign, unit) = (if days < 0 { '−' } else { '+' }, if days.abs() == 1 { "day" } else { "days" });
    Derivation::new(format!("It follows: {} {sign} {} {unit}.", known.strftime("%B %-d"), days.abs()), places)
}
