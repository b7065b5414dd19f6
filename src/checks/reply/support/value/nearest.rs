//! What a missing value was probably meant to be: a value of the evidence that is a slip away.

use super::lookup::Lookup;
use crate::checks::reply::{
    evidence::{Location, Seen},
    values::{SECONDS_PER_DAY, SECONDS_PER_HOUR, Value},
};

/// So many of the latest texts, and of the values in each, are compared.
const TEXTS: usize = 32;
const VALUES: usize = 512;
/// Longer values are no slips of each other.
const LONGEST_BYTES: usize = 128;

pub fn find(lookup: &Lookup) -> Option<Location> {
    let (wanted, evidence) = (&lookup.stated.value, lookup.evidence);
    let latest: Vec<usize> = (0..evidence.texts.len()).rev().take(TEXTS).collect();
    let seen = lookup.scope.texts(&latest).flat_map(|text| evidence.values.of_text(text).iter().take(VALUES));
    let slips = seen.filter(|seen| lookup.admits(seen)).filter_map(|seen| Some((distance(wanted, seen)?, seen)));
    slips.min_by_key(|&(distance, _)| distance).map(|(_, seen)| seen.location())
}

/// `None` if it is no slip.
fn distance(wanted: &Value, seen: &Seen) -> Option<usize> {
    match (wanted, &seen.value) {
        (Value::Number(wanted), Value::Number(found)) => {
            let is_alike = !found.dimension().is_known()
                || !wanted.dimension().is_known()
                || wanted.dimension().is_like(found.dimension());
            // Any number of one or two digits is a digit away from some other.
            if !is_alike
                || wanted.figure / wanted.step < 100.0
                || !(0.09..11.0).contains(&(wanted.figure / found.figure))
            {
                return None;
            }
            Some(strsim::osa_distance(&wanted.figure.to_string(), &found.figure.to_string()))
                .filter(|&edits| edits <= 1)
        }
        (Value::Date(wanted), Value::Date(found)) => {
            let parts = [
                (wanted.year, found.year),
                (wanted.month.into(), found.month.into()),
                (wanted.day.into(), found.day.into()),
            ];
            let differing = parts.into_iter().filter(|&(wanted, found)| wanted != 0 && found != 0 && wanted != found);
            (differing.count() == 1 && found.day > 0).then(|| wanted.day.abs_diff(found.day).into())
        }
        (Value::Time(wanted), Value::Time(found)) => {
            let gap = ((wanted.seconds - found.seconds) % (SECONDS_PER_DAY / 2)).abs();
            (gap <= SECONDS_PER_HOUR).then_some(gap as usize)
        }
        (Value::Identifier(wanted), Value::Identifier(found)) => {
            let (length, most) = (wanted.key.len(), wanted.key.len().div_ceil(5).min(3));
            let is_comparable = length <= LONGEST_BYTES && length.abs_diff(found.key.len()) <= most;
            is_comparable.then(|| strsim::osa_distance(&wanted.key, &found.key)).filter(|&edits| edits <= most)
        }
        _ => None,
    }
}
