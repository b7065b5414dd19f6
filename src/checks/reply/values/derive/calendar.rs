//! The time between two times or two dates.

use std::ops::RangeInclusive;

use jiff::civil;

use super::{Derivation, Surroundings, search::Operand};
use crate::checks::reply::{
    finding::Location,
    values::{
        decimal::Decimal,
        value::{Dimension, Number, SECONDS_PER_DAY, Time, Unit, Value},
    },
};

/// So many of the nearest times and dates are drawn on.
const NEAREST: usize = 4;
/// For dates that have no year when none is known. It is a leap year, so that each of them exists.
const ANY_YEAR: i16 = 2000;
pub const MILLISECONDS_PER_SECOND: i64 = 1000;
pub const MILLISECONDS_PER_DAY: i64 = SECONDS_PER_DAY as i64 * MILLISECONDS_PER_SECOND;

type Known<T> = Vec<(T, Vec<Location>)>;

pub fn times(around: &Surroundings) -> Known<Time> {
    let shown = around.shown().into_iter();
    let times =
        shown.filter_map(|shown| if let Value::Time(time) = shown.value { Some((time, shown.places())) } else { None });
    times.take(NEAREST).collect()
}

/// The nearest dates that are shown, and today's.
pub fn dates(around: &Surroundings) -> Known<civil::Date> {
    let shown = around.shown().into_iter().filter_map(|shown| match shown.value {
        Value::Date(date) => Some((date.in_year(year(around))?, shown.places())),
        _ => None,
    });
    shown.take(NEAREST).chain(around.tables.today.clone().map(|(today, place)| (today, vec![place]))).collect()
}

/// The year of a date that leaves it out.
pub fn year(around: &Surroundings) -> i16 {
    let values =
        [&around.mention.value].into_iter().chain(around.before.iter().chain(&around.after).map(|shown| &shown.value));
    let mut years = values.filter_map(|value| if let Value::Date(date) = value { Some(date.year) } else { None });
    years.find(|&year| year > 0).or(around.tables.today.as_ref().map(|(today, _)| today.year())).unwrap_or(ANY_YEAR)
}

pub fn days_between(a: civil::Date, b: civil::Date) -> i64 {
    b.duration_since(a).as_secs() / i64::from(SECONDS_PER_DAY)
}

/// The nights between the two nearest dates.
pub fn nights(around: &Surroundings) -> Option<Operand> {
    let dates = dates(around);
    let [(a, here), (b, there), ..] = dates.as_slice() else { return None };
    let nights = days_between(*a, *b).abs();
    (nights > 1).then(|| Operand { amount: nights.into(), places: [here.as_slice(), there].concat() })
}

pub fn duration(around: &Surroundings, number: &Number, range: &RangeInclusive<Decimal>) -> Option<Derivation> {
    let Unit::Measure(dimension @ (Dimension::Duration | Dimension::Months), size) = number.unit else { return None };
    let matches = |least_units: i64| {
        Decimal::from(least_units).checked_div(size.into()).is_some_and(|count| range.contains(&count))
    };
    let between = |from: String, to: String, here: &[Location], there: &[Location]| {
        Some(Derivation::new(format!("It is the time from {from} to {to}."), [here, there].concat()))
    };
    let dates = dates(around);
    for ((a, here), (b, there)) in
        dates.iter().flat_map(|a| dates.iter().map(move |b| (a, b))).filter(|(a, b)| a.0 < b.0)
    {
        let is_match = if dimension == Dimension::Months {
            let months = a.until((jiff::Unit::Month, *b)).map_or(0, |span| i64::from(span.get_months()));
            // An age counts whole years.
            matches(months - months % i64::try_from(size).ok()?)
        } else {
            // A trip counts both its first day and its last.
            let days = days_between(*a, *b);
            [days, days + 1].into_iter().any(|days| matches(days * MILLISECONDS_PER_DAY))
        };
        if is_match {
            return between(a.to_string(), b.to_string(), here, there);
        }
    }
    if dimension == Dimension::Months {
        return None;
    }
    let times = times(around);
    for ((a, here), (b, there)) in times.iter().flat_map(|a| times.iter().map(move |b| (a, b))) {
        let mut spans = a.readings().flat_map(|a| b.readings().map(move |b| (b - a).rem_euclid(SECONDS_PER_DAY)));
        if spans.any(|seconds| seconds > 0 && matches(i64::from(seconds) * MILLISECONDS_PER_SECOND)) {
            return between(a.to_string(), b.to_string(), here, there);
        }
    }
    let seconds = |amount: &Decimal| (amount.checked_mul(size.into())? / 1000).truncated::<i64>();
    let (&seconds, place) =
        around.tables.spans.between(&seconds(range.start())?.max(1), &seconds(range.end())?, around.scope)?;
    let message = format!(
        "It is the time between two times that stand together, {:#}.",
        jiff::SignedDuration::from_secs(seconds)
    );
    Some(Derivation::new(message, [place]))
}
