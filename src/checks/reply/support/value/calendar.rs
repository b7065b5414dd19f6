//! Dates, times and durations that lie a known way from known ones: tomorrow, the end of a meeting, a stay's nights.

use jiff::civil;

use super::{derive::Known, search::Operand};
use crate::checks::reply::{
    evidence::{Location, Origin},
    lexicon::{Class, Dimension, Meaning},
    support::Reason,
    values::{Date, Number, SECONDS_PER_DAY, SECONDS_PER_HOUR, Time, Value, around},
};

/// So many of the reply's nearest values of a kind, and of the evidence's latest, are drawn on.
const SHOWN: usize = 4;
const RECENT: usize = 8;
/// For dates that have no year when none is known. It is a leap year, so that each of them exists.
const ANY_YEAR: i16 = 2000;
const DAY: f64 = SECONDS_PER_DAY as f64;
/// The words of so many of the user's last messages may say which day is meant.
const REQUESTS: usize = 3;

type Placed<T> = Vec<(T, Vec<Location>)>;

fn shown<T>(known: &Known, pick: impl Fn(&Value) -> Option<T>) -> Placed<T> {
    known.shown().filter_map(|(stated, places)| Some((pick(&stated.value)?, places))).take(SHOWN).collect()
}

fn shown_and_recent<T>(known: &Known, pick: impl Fn(&Value) -> Option<T> + Copy) -> Placed<T> {
    let recent = known.recent_values().filter_map(|seen| Some((pick(&seen.value)?, vec![seen.location()])));
    shown(known, pick).into_iter().chain(recent.take(RECENT)).collect()
}

fn as_time(value: &Value) -> Option<Time> {
    if let Value::Time(time) = value { Some(*time) } else { None }
}

fn as_date(value: &Value) -> Option<Date> {
    if let Value::Date(date) = value { Some(*date) } else { None }
}

/// In seconds.
fn as_duration(value: &Value) -> Option<f64> {
    if let Value::Number(number) = value
        && number.dimension() == Dimension::Time
    {
        Some(number.base())
    } else {
        None
    }
}

/// The first date of the system's message, which is where an agent is told today's.
fn today(known: &Known) -> Option<(Date, Vec<Location>)> {
    let evidence = known.lookup.evidence;
    let system = evidence.texts.iter().take(1024).position(|text| text.origin == Origin::System)?;
    let mut seen = evidence.values.of_text(system).iter().take(1024);
    seen.find_map(|seen| Some((as_date(&seen.value).filter(|date| date.year > 0)?, vec![seen.location()])))
}

/// The dates as days, each in its own year or else in that of the others.
fn as_days(known: &Known, mut dates: Placed<Date>) -> Placed<civil::Date> {
    dates.extend(today(known));
    let own = as_date(&known.lookup.stated.value);
    let year = own
        .iter()
        .chain(dates.iter().map(|(date, _)| date))
        .map(|date| date.year)
        .find(|&year| year > 0)
        .unwrap_or(ANY_YEAR);
    dates.into_iter().filter_map(|(date, places)| Some((date.in_year(year)?, places))).collect()
}

fn days_between(from: civil::Date, to: civil::Date) -> f64 {
    to.duration_since(from).as_secs_f64() / DAY
}

/// The nights between the two nearest dates.
pub fn nights(known: &Known) -> Option<Operand> {
    let days = as_days(known, shown(known, as_date));
    let [(from, here), (to, there), ..] = days.as_slice() else { return None };
    let amount = days_between(*from, *to).abs();
    (amount > 1.0).then(|| Operand { amount, dimension: Dimension::Time, places: [&here[..], there].concat() })
}

/// The time between two dates or two times.
pub fn duration(known: &Known, number: &Number) -> Option<Reason> {
    if number.dimension() != Dimension::Time {
        return None;
    }
    let wanted = around(number.base(), number.margin(known.lookup.stated.is_hedged()) * number.unit.size);
    let reason = |from: &dyn ToString, to: &dyn ToString, here: &[Location], there: &[Location]| {
        Reason::new(format!("It is the time from {} to {}.", from.to_string(), to.to_string()), [here, there].concat())
    };
    if number.unit.size >= DAY {
        let days = as_days(known, shown_and_recent(known, as_date));
        // A trip counts both its first day and its last, and an age counts whole years.
        let is_span = |days: f64| {
            [days, days + 1.0, (days * DAY / number.unit.size).floor() * number.unit.size / DAY]
                .iter()
                .any(|days| wanted.contains(&(days * DAY)))
        };
        let found =
            pairs(&days, SHOWN).find(|((from, _), (to, _))| from != to && is_span(days_between(*from, *to).abs()));
        return found.map(|((from, here), (to, there))| reason(from.min(to), from.max(to), here, there));
    }
    let times = shown_and_recent(known, as_time);
    let is_span = |from: &Time, to: &Time| {
        from.readings().any(|from| {
            to.readings().any(|to| from != to && wanted.contains(&(to - from).rem_euclid(SECONDS_PER_DAY).into()))
        })
    };
    let mut both_ways = pairs(&times, SHOWN).flat_map(|(one, other)| [(one, other), (other, one)]);
    both_ways
        .find(|((from, _), (to, _))| is_span(from, to))
        .map(|((from, here), (to, there))| reason(from, to, here, there))
}

/// Each two of the `first` items, and each later one with its neighbour and with the last.
fn pairs<T>(items: &[T], first: usize) -> impl Iterator<Item = (&T, &T)> {
    let indexes = (0..items.len()).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
    indexes
        .filter(move |&(earlier, later)| later < first || later == earlier + 1 || later + 1 == items.len())
        .map(|(earlier, later)| (&items[earlier], &items[later]))
}

/// A known time in another zone, or a known stretch before or after one.
pub fn time(known: &Known, wanted: Time) -> Option<Reason> {
    in_other_zone(known, wanted).or_else(|| {
        let view = known.lookup.view;
        let is_offset = view.classes(view.sentence_index(known.lookup.stated.range.start)).has(Class::Offset);
        let starts = if is_offset {
            shown_and_recent(known, as_time)
        } else {
            shown(known, as_time).into_iter().take(1).collect()
        };
        let stretches = shown_and_recent(known, as_duration).into_iter().filter(|&(seconds, _)| seconds < DAY);
        let shifts = stretches.flat_map(|(seconds, _)| [seconds as i32, if is_offset { -seconds as i32 } else { 0 }]);
        shifts.filter(|&shift| shift != 0).find_map(|shift| {
            let is_start = |start: &Time| {
                start.readings().any(|start| wanted.readings().any(|end| Time::new(start + shift).seconds == end))
            };
            let (start, places) = starts.iter().find(|(start, _)| is_start(start))?;
            let sign = if shift < 0 { '−' } else { '+' };
            Some(Reason::new(format!("It follows: {start} {sign} {} minutes.", shift.abs() / 60), places.clone()))
        })
    })
}

fn in_other_zone(known: &Known, wanted: Time) -> Option<Reason> {
    let offset = wanted.offset?;
    // People write `ET`, and even `EST`, for daylight time too.
    let is_north_american = (-8..=-5).contains(&(offset / SECONDS_PER_HOUR));
    let offsets = [offset, offset + SECONDS_PER_HOUR].into_iter().take(if is_north_american { 2 } else { 1 });
    let minutes: Vec<i32> = offsets
        .flat_map(|offset| wanted.readings().map(move |seconds| Time::new(seconds - offset).seconds / 60))
        .collect();
    known.recent_values().find_map(|seen| {
        let time = as_time(&seen.value)?;
        let utc = Time::new(time.seconds - time.offset?);
        minutes
            .contains(&(utc.seconds / 60))
            .then(|| Reason::new(format!("It is {utc} UTC in another time zone."), [seen.location()]))
    })
}

/// A day that lies from a known one as somebody has said: tomorrow, on Friday, within 30 days.
pub fn date(known: &Known, wanted: Date) -> Option<Reason> {
    let lookup = &known.lookup;
    if wanted.day > 0
        && (wanted.year == 0 || lookup.has_year(wanted.year))
        && let Some(day) = lookup.evidence.values.dates(Date::new(0, 0, wanted.day)).find(|seen| lookup.admits(seen))
        && let Some(month) = lookup.date(Date::new(0, wanted.month, 0))
    {
        return Some(Reason::new(
            "The evidence has this day, and the month elsewhere.",
            [day.location(), month.location()],
        ));
    }
    let starts = as_days(known, shown_and_recent(known, as_date));
    let words = day_words(known);
    let stretches: Vec<f64> = shown_and_recent(known, as_duration)
        .into_iter()
        .map(|(seconds, _)| seconds / DAY)
        .filter(|&days| days >= 1.0)
        .collect();
    starts.into_iter().find_map(|(start, places)| {
        let month = if wanted.month == 0 { start.month() } else { wanted.month };
        let year = if month < start.month() - 6 { start.year() + 1 } else { start.year() };
        let day = Date { month, day: wanted.day.max(1), ..wanted }.in_year(year)?;
        let (days, has_day) = (days_between(start, day), wanted.day > 0);
        let months = i32::from(day.year() - start.year()) * 12 + i32::from(day.month() - start.month());
        let keeps_day = !has_day || day.day() == start.day();
        let is_named = |word: &&Meaning| {
            let is_weekday = word.weekday == Some(day.weekday().to_monday_one_offset()) && (-7.0..14.0).contains(&days);
            let is_month = word.months.map(i32::from) == Some(months)
                && (keeps_day || day.day() == 1 || day == day.last_of_month());
            is_month || (has_day && (is_weekday || word.days.map(f64::from) == Some(days)))
        };
        // Months and years have no fixed length.
        let is_stretch = |&stretch: &f64| {
            (has_day && days.abs() == stretch) || (keeps_day && stretch > 27.0 && (days.abs() - stretch).abs() < 3.0)
        };
        let (sign, unit) = (if days < 0.0 { '−' } else { '+' }, if days.abs() == 1.0 { "day" } else { "days" });
        (words.iter().any(is_named) || stretches.iter().any(is_stretch)).then(|| {
            Reason::new(format!("It follows: {} {sign} {} {unit}.", start.strftime("%B %-d"), days.abs()), places)
        })
    })
}

/// The words such as "tomorrow" in the value's sentence and in the user's last messages.
fn day_words<'a>(known: &Known<'a>) -> Vec<&'a Meaning> {
    let (view, evidence, range) = (known.lookup.view, known.lookup.evidence, &known.lookup.stated.range);
    let near = view.prose().ceil_char_boundary(range.start.saturating_sub(100))
        ..view.prose().floor_char_boundary(range.end + 40);
    // The reply's own weekday is the wrong date's as much as the right one's.
    let own = view.lexicon.tokens_in(view.prose(), near).filter(|word| word.meaning.weekday.is_none());
    let asked = evidence
        .requests
        .iter()
        .rev()
        .take(REQUESTS)
        .flat_map(|&text| view.lexicon.tokens(evidence.texts[text].body()).take(256));
    own.chain(asked)
        .map(|word| word.meaning)
        .filter(|word| word.days.or(word.months).or(word.weekday).is_some())
        .collect()
}
