//! What the evidence has in place of a missing value: one that is a slip away, or one that stands among the same words.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{derive::Known, lookup::Lookup};
use crate::checks::{
    reply::{
        evidence::{Location, Position, Seen},
        lexicon::{Dimension, Stem},
        values::{Form, Identifier, Number, Value},
    },
    text::slice,
};

/// So many of the latest texts, and of the values in each, are compared for slips.
const TEXTS: usize = 32;
const VALUES: usize = 2048;
/// In a text with no more, a value is not close by chance.
const FEW_VALUES: usize = 16;
/// Longer identifiers are no slips of each other.
const LONGEST_BYTES: usize = 128;
/// How far on either side of a value the words are that say what it is.
const NEAR_BYTES: usize = 80;
/// So many of a word's latest texts, and of its places in each, are looked at.
const TEXTS_OF_WORD: usize = 6;
const PLACES_OF_WORD: usize = 32;
const WORD_BYTES: usize = 16;
/// A word this close to a value is said of it.
const BESIDE_BYTES: usize = 6;
/// Two values stand for the same thing if they share so many words, and surely so with twice as many. A word counts
/// once more if it is the field's key, and once more if it stands beside both.
const SHARED_WORDS: u32 = 3;

/// What the evidence has around a missing value.
#[derive(Default)]
pub struct Nearby {
    /// What the value was probably meant to be.
    pub rival: Option<Rival>,
    /// The most words that it shares with a value of its kind and length, and with one that the reply does not give.
    pub shared_words: u32,
    pub shared_with_unused: u32,
    /// Whether there are few values that it could have been worked out from.
    pub is_sparse: bool,
}

pub struct Rival {
    pub place: Location,
    /// Whether it differs by so little that the reply hardly means anything else.
    pub is_slip: bool,
    /// Whether it stands among much the same words.
    pub is_sure: bool,
    /// Whether the reply gives it rightly nearby.
    pub is_taken: bool,
}

pub fn find(known: &Known) -> Nearby {
    let lookup = &known.lookup;
    let (wanted, evidence) = (&lookup.stated.value, lookup.evidence);
    let latest: Vec<usize> = (0..evidence.texts.len()).rev().take(TEXTS).collect();
    let recent = lookup.scope.texts(&latest).flat_map(|text| evidence.values.of_text(text).iter().take(VALUES));
    let is_taken = |seen: &Seen| known.shown().any(|(other, _)| is_same(&other.value, &seen.value));
    let candidates = among_same_words(lookup).into_iter().chain(recent.map(|seen| (0, seen)));
    let (mut nearby, mut best, mut count) = (Nearby::default(), None::<((bool, u32), &Seen)>, 0);
    for (words, seen) in candidates.filter(|(_, seen)| lookup.admits(seen)) {
        count += 1;
        let among = evidence.values.of_text(seen.text).len();
        let Some(likeness) = likeness(wanted, seen, among) else { continue };
        if words > nearby.shared_with_unused && has_same_length(wanted, &seen.value) {
            nearby.shared_words = nearby.shared_words.max(words);
            if !is_taken(seen) {
                nearby.shared_with_unused = words;
            }
        }
        let is_among_few = among <= FEW_VALUES && evidence.texts[seen.text].origin.is_observation();
        let bonus = if likeness == Likeness::Close { 1 + 2 * u32::from(is_among_few) } else { 0 };
        let is_slip = likeness == Likeness::Slip || (likeness == Likeness::Close && words + 1 >= SHARED_WORDS);
        if best.is_none_or(|(rank, _)| (is_slip, words) > rank)
            && (is_slip || (words + bonus >= SHARED_WORDS && !is_taken(seen)))
        {
            best = Some(((is_slip, words), seen));
        }
    }
    let rival = best.map(|((is_slip, words), seen)| Rival {
        place: seen.location(),
        is_slip,
        is_sure: words + 1 >= 2 * SHARED_WORDS,
        is_taken: is_taken(seen),
    });
    Nearby { rival, is_sparse: count <= FEW_VALUES, ..nearby }
}

/// Whether two numbers have as many digits before the point, and as many after it.
fn has_same_length(one: &Value, other: &Value) -> bool {
    let (Value::Number(one), Value::Number(other)) = (one, other) else { return true };
    one.step == other.step && one.figure.log10().floor() == other.figure.log10().floor()
}

/// The values near the words that stand near the reply's, each with the number of those words.
fn among_same_words<'a>(lookup: &Lookup<'a>) -> Vec<(u32, &'a Seen)> {
    let evidence = lookup.evidence;
    let mut counts: FxHashMap<(usize, usize), (Option<Stem>, u32)> = FxHashMap::default();
    let beside = lookup.words_near(BESIDE_BYTES);
    for word in lookup.words_near(NEAR_BYTES) {
        for text in evidence.texts_with(word).take(TEXTS_OF_WORD) {
            let values = evidence.values.of_text(text);
            for offset in evidence.places_of(word, text).take(PLACES_OF_WORD) {
                let first = values.partition_point(|seen| seen.range.end + NEAR_BYTES < offset);
                let near = (first..values.len()).take_while(|&index| values[index].range.start <= offset + NEAR_BYTES);
                for index in near.filter(|&index| !values[index].range.contains(&offset)) {
                    let (last, count) = counts.entry((text, index)).or_default();
                    let (range, is_key) = (&values[index].range, values[index].key.contains(&offset));
                    let is_beside =
                        is_key || (range.start <= offset + WORD_BYTES && offset <= range.end + BESIDE_BYTES);
                    *count += u32::from(last.replace(word) != Some(word))
                        + u32::from(is_key)
                        + u32::from(is_beside && beside.contains(&word));
                }
            }
        }
    }
    let mut counts: Vec<_> = counts.into_iter().map(|(place, (_, count))| (place, count)).collect();
    counts.sort_unstable();
    counts.into_iter().map(|((text, index), count)| (count, &evidence.values.of_text(text)[index])).collect()
}

impl Lookup<'_> {
    /// The different words of the value's sentence within so many bytes of it.
    pub fn words_near(&self, bytes: usize) -> Vec<Stem> {
        let (prose, Range { start, end }) = (self.view.prose(), self.stated.range.clone());
        let sentence = self.view.sentence_at(start).map_or(start..end, |sentence| sentence.range.clone());
        // A word that the edge would cut is read whole.
        let before = prose.ceil_char_boundary(start.saturating_sub(bytes + WORD_BYTES)).max(sentence.start)..start;
        let after = end..prose.floor_char_boundary(end + bytes + WORD_BYTES).min(sentence.end).max(end);
        let stems = |side: &Range<usize>| {
            self.view.lexicon.stems(slice(prose, side.clone())).filter(|(_, word)| word.len() > 1)
        };
        let words = stems(&before).filter(|(_, word)| word.end + bytes >= before.len());
        let mut words: Vec<Stem> =
            words.chain(stems(&after).filter(|(_, word)| word.start <= bytes)).map(|(stem, _)| stem).collect();
        words.sort_unstable();
        words.dedup();
        words
    }
}

fn is_same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(one), Value::Number(other)) => one.figure == other.figure,
        (Value::Date(one), Value::Date(other)) => (one.month, one.day) == (other.month, other.day),
        (Value::Time(one), Value::Time(other)) => one.seconds == other.seconds,
        _ => one == other,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Likeness {
    /// It is the same kind of value.
    Kind,
    /// It differs in one place, as many short values do by chance.
    Close,
    Slip,
}

/// `among` is the number of values in the text of `seen`.
fn likeness(wanted: &Value, seen: &Seen, among: usize) -> Option<Likeness> {
    let close_if = |is_close| if is_close { Likeness::Close } else { Likeness::Kind };
    match (wanted, &seen.value) {
        (Value::Number(wanted), Value::Number(found)) => of_numbers(wanted, found, seen.position, among),
        (Value::Date(wanted), Value::Date(found)) if (wanted.day > 0) == (found.day > 0) => {
            let parts = [
                (wanted.year, found.year),
                (wanted.month.into(), found.month.into()),
                (wanted.day.into(), found.day.into()),
            ];
            let differing = parts.into_iter().filter(|&(wanted, found)| wanted != 0 && found != 0 && wanted != found);
            Some(close_if(differing.count() == 1))
        }
        (Value::Time(wanted), Value::Time(found)) if !seen.is_other_reading => Some(close_if(
            strsim::osa_distance(&wanted.to_string(), &found.to_string()) == 1
                || wanted.seconds.abs_diff(found.seconds) == 12 * 3600,
        )),
        (Value::Identifier(wanted), Value::Identifier(found)) if wanted.key.len() <= LONGEST_BYTES => {
            of_identifiers(wanted, found)
        }
        _ => None,
    }
}

fn of_numbers(wanted: &Number, found: &Number, position: Position, among: usize) -> Option<Likeness> {
    let as_share = Number { figure: found.figure * 100.0, step: found.step * 100.0, unit: wanted.unit, ..*found };
    let is_share = wanted.dimension() == Dimension::Percent
        && position == Position::Field
        && !found.dimension().is_known()
        && found.figure < 1.0;
    let found = if is_share { &as_share } else { found };
    let (own, other) = (wanted.dimension(), found.dimension());
    let is_alike = match position {
        Position::Field => own.is_like(other) || !own.is_known() || !other.is_known(),
        _ if own.is_money() => {
            other.is_money() || (!other.is_known() && (position == Position::Cell || found.step == 0.01))
        }
        _ => {
            (wanted.step < 1.0) == (found.step < 1.0)
                && (own == other
                    || (!own.is_known() && other.is_money())
                    || (position == Position::Cell && own == Dimension::Percent && !other.is_known()))
        }
    };
    if !is_alike || !(0.09..11.0).contains(&(wanted.figure / found.figure)) {
        return None;
    }
    let step = wanted.step.min(found.step);
    let digits = |number: &Number| (number.figure / step).round() as u64;
    let (own_digits, other_digits) = (digits(wanted), digits(found));
    // One slip leaves the first or the last digit as it is, or is in a short number.
    let first = |digits: u64| digits / 10_u64.pow(digits.checked_ilog10().unwrap_or(0));
    let is_close =
        (first(own_digits) == first(other_digits) || own_digits % 10 == other_digits % 10 || own_digits < 100)
            && (own.is_money() || own_digits.checked_ilog10() == other_digits.checked_ilog10())
            && strsim::osa_distance(&own_digits.to_string(), &other_digits.to_string()) == 1;
    Some(match wanted.significant_digits().max(found.significant_digits()) {
        _ if own_digits == other_digits && wanted.sign != found.sign => Likeness::Slip,
        _ if !is_close && own == Dimension::Percent && position == Position::Field && !other.is_known() => return None,
        _ if !is_close => Likeness::Kind,
        // Each number has some nine neighbours for each digit, and a long table has one of them by chance.
        digits @ 3..
            if (digits > 3 || own.is_money())
                && 9.0 * f64::from(digits) * among as f64 <= 10_f64.powi(digits as i32) =>
        {
            Likeness::Slip
        }
        _ => Likeness::Close,
    })
}

fn of_identifiers(wanted: &Identifier, found: &Identifier) -> Option<Likeness> {
    let (own, other) = (&wanted.key, &found.key);
    let is_hash = |key: &str| {
        key.len() > 5 && key.bytes().all(|byte| byte.is_ascii_hexdigit()) && key.contains(char::is_alphabetic)
    };
    let (are_hashes, shorter) = (is_hash(own) && is_hash(other), own.len().min(other.len()));
    // A hash may be cut anywhere.
    let (own, other) =
        if are_hashes { (slice(own, 0..shorter), slice(other, 0..shorter)) } else { (own.as_str(), other.as_str()) };
    let most = if wanted.form == Form::Path { 0 } else { own.len().div_ceil(5).min(3) };
    let plain = |key: &str| key.replace(['.', '_', '-'], "");
    if wanted.form != found.form
        || own.len().abs_diff(other.len()) > most
        || (wanted.form == Form::Code && plain(&wanted.key) == plain(&found.key))
    {
        return None;
    }
    let mut pairs = own.chars().zip(other.chars());
    let differs_in_digits =
        own.len() == other.len() && pairs.all(|(a, b)| a == b || (a.is_numeric() && b.is_numeric()));
    match () {
        () if strsim::osa_distance(own, other) <= most || (differs_in_digits && own.contains(char::is_alphabetic)) => {
            Some(Likeness::Slip)
        }
        _ => (differs_in_digits || matches!(wanted.form, Form::Email | Form::Phone) || are_hashes)
            .then_some(Likeness::Kind),
    }
}
