//! Whether a number of the evidence is the one that a reply states: the same amount, of the same kind of thing.

use std::ops::Range;

use super::lookup::{Lookup, observed};
use crate::checks::{
    reply::{
        evidence::{Evidence, Position, Seen},
        lexicon::{Class, Classes, Dimension, Lexicon, Unit},
        statements::{StatedValue, View},
        support::{Reason, Support, scope::Scope},
        values::{Number, Sign, Value, around},
    },
    text::slice,
};

/// A number with fewer significant digits is in any long text by chance.
const TELLING_DIGITS: u32 = 3;
/// In a text with fewer values, none matches by chance.
const FEW_VALUES: usize = 32;
/// How far on either side of a number the words are that say what it counts.
const NEAR_BYTES: usize = 60;
/// What a figure without a unit may count, where a table's heading has the unit or an API leaves it unsaid.
const SCALES: [f64; 4] = [1.0, 1e3, 1e6, 1e9];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Match {
    /// The figure is there, but nothing shows that it counts the same thing.
    Unrelated,
    Rounded,
    Converted,
    Same,
}

pub fn find(lookup: &Lookup, wanted: &Number) -> Option<Support> {
    let values = &lookup.evidence.values;
    if let Some(year) = year(wanted)
        && let Some(seen) = values.dates_in(year).find(|seen| lookup.admits(seen))
    {
        return Some(observed(seen));
    }
    let mut best: Option<(Match, &Seen)> = None;
    let exact = [around(wanted.figure, 0.0)].into_iter();
    let margin = wanted.margin(lookup.stated.is_hedged()).max(cut_off(wanted));
    let in_base = around(wanted.base(), margin * wanted.magnitude * wanted.unit.size);
    let scaled = scales(wanted).map(|scale| around(wanted.amount() / scale, margin * wanted.magnitude / scale));
    for range in exact.chain(scaled).chain([in_base].into_iter().filter(|_| wanted.dimension().is_known())) {
        for seen in values.numbers(&range).filter(|seen| lookup.admits(seen)) {
            match compare(lookup, wanted, seen) {
                Some(Match::Same) => return Some(observed(seen)),
                Some(found) if best.is_none_or(|(best, _)| found > best) => best = Some((found, seen)),
                _ => {}
            }
        }
    }
    let (found, seen) = best?;
    let reason = |message| Reason::new(message, [seen.location()]);
    match found {
        Match::Unrelated if wanted.dimension().is_known() => None,
        Match::Unrelated => {
            Some(Support::Unknown(reason("The evidence has this number, but perhaps for something else.")))
        }
        Match::Rounded => Some(Support::Derived(reason("It is rounded from a value of the evidence."))),
        Match::Converted | Match::Same => {
            Some(Support::Derived(reason("It is a value of the evidence in another unit.")))
        }
    }
}

/// How much may have been cut off a figure instead of rounded, as from 187.7 to 187. A short one would match by chance,
/// and $199 is not a price of $199.99.
fn cut_off(wanted: &Number) -> f64 {
    if wanted.significant_digits() >= TELLING_DIGITS && !wanted.dimension().is_money() {
        0.999 * wanted.step
    } else {
        0.0
    }
}

pub fn year(number: &Number) -> Option<i16> {
    number.count().filter(|year| (1800..2200).contains(year))?.try_into().ok()
}

/// What the evidence's bare figure may have to be multiplied by: a table's scale, cents, or a share for a percentage.
fn scales(wanted: &Number) -> impl Iterator<Item = f64> {
    let own: &[f64] = match wanted.dimension() {
        Dimension::Percent => &[100.0],
        Dimension::Money(_) => &[0.01],
        _ => &[],
    };
    let binary = (wanted.dimension() == Dimension::Data).then(|| 1.0 / binary_size(wanted.unit));
    let to_base = wanted.dimension().is_known().then(|| 1.0 / wanted.unit.size);
    SCALES.into_iter().chain(own.iter().copied()).chain(binary).chain(to_base)
}

/// People write `2 MB` for 2 MiB too.
fn binary_size(unit: Unit) -> f64 {
    1024_f64.powf((unit.size.log10() / 3.0).round())
}

fn compare(lookup: &Lookup, wanted: &Number, seen: &Seen) -> Option<Match> {
    let Value::Number(found) = &seen.value else { return None };
    let (both_have_units, is_hedged) =
        (wanted.dimension().is_known() && found.dimension().is_known(), lookup.stated.is_hedged());
    if (both_have_units && !wanted.dimension().converts_to(found.dimension()))
        || !signs_agree(lookup, wanted, found, seen)
    {
        return None;
    }
    // A formula leaves out the "million" that its terms share.
    let is_term = wanted.figure == found.figure && wanted.magnitude == 1.0 && found.magnitude > 1.0;
    if is_term && lookup.stated.is_operand(lookup.view) {
        return Some(Match::Converted);
    }
    // Each amount that the evidence's number may be in the reply's unit, with what its last digit then counts.
    let converted = |factor: f64| (found.amount() * factor, found.step * found.magnitude * factor);
    let readings: Vec<(f64, f64)> = if both_have_units {
        let (amount, step) =
            (found.base() / wanted.unit.size + wanted.unit.zero, converted(found.unit.size / wanted.unit.size).1);
        let binary =
            (wanted.dimension() == Dimension::Data).then(|| converted(found.unit.size / binary_size(wanted.unit)));
        let scaled = scales(wanted).filter(|&scale| {
            scale != 1.0 && wanted.dimension().is_money() && may_scale(lookup, wanted, found, seen, scale)
        });
        [(amount.abs(), step)].into_iter().chain(binary).chain(scaled.map(converted)).collect()
    } else {
        scales(wanted).filter(|&scale| may_scale(lookup, wanted, found, seen, scale)).map(converted).collect()
    };
    let is_equal = readings.iter().any(|&(amount, _)| around(wanted.amount(), 0.0).contains(&amount));
    let is_converted = both_have_units && wanted.unit.size != found.unit.size;
    let rounding = around(wanted.amount(), wanted.margin(is_hedged) * wanted.magnitude);
    let cutting = wanted.amount()..wanted.amount() + cut_off(wanted) * wanted.magnitude;
    let is_rounded = |&(amount, step): &(f64, f64)| {
        (rounding.contains(&amount) || cutting.contains(&amount))
            && (is_hedged || is_converted || step < wanted.step * wanted.magnitude)
    };
    if !is_equal && !readings.iter().any(is_rounded) {
        return None;
    }
    let is_telling = wanted.significant_digits() >= TELLING_DIGITS
        || ((is_equal || wanted.step < 1.0) && wanted.figure / wanted.step >= 100.0);
    let is_alike = match seen.position {
        _ if is_telling || (both_have_units && (is_equal || is_converted)) => true,
        Position::Field | Position::Cell if is_equal && wanted.figure == found.figure => true,
        Position::Field | Position::Cell if lookup.evidence.values.of_text(seen.text).len() < FEW_VALUES => true,
        _ => shares_word(lookup, seen),
    };
    let is_same = is_equal && (!is_converted || matches!(wanted.dimension(), Dimension::Money(_) | Dimension::Time));
    match (is_alike, is_equal) {
        (false, true) => Some(Match::Unrelated),
        (false, false) => None,
        _ if is_same => Some(Match::Same),
        _ => Some(if is_converted { Match::Converted } else { Match::Rounded }),
    }
}

/// Whether the evidence's figure may have to be multiplied by `scale`.
fn may_scale(lookup: &Lookup, wanted: &Number, found: &Number, seen: &Seen, scale: f64) -> bool {
    let stated_scales = lookup.evidence.values.scales(seen.text);
    let is_whole_field = seen.position == Position::Field && found.step == 1.0;
    match wanted.dimension() {
        _ if scale == 1.0 => true,
        _ if found.magnitude > 1.0 => false,
        Dimension::Percent => scale == 100.0 && found.step < 1.0 && found.unit == Unit::NONE,
        // Payment APIs count cents, and say so nowhere.
        Dimension::Money(_) if scale == 0.01 => {
            is_whole_field
                && (wanted.step < 1.0 || found.dimension().is_money())
                && key_classes(lookup.evidence, seen).has(Class::CentsKey)
        }
        Dimension::None | Dimension::Money(_) => {
            stated_scales.contains(&scale)
                || (stated_scales.is_empty() && seen.position != Position::Prose && wanted.magnitude == scale)
                || (seen.position == Position::Cell
                    && stated_scales.is_empty()
                    && wanted.significant_digits() >= TELLING_DIGITS)
        }
        // A bare field of time or size is in seconds or bytes.
        _ => scale < 1.0 && is_whole_field,
    }
}

pub fn key_classes(evidence: &Evidence, seen: &Seen) -> Classes {
    evidence.lexicon().classes(&Lexicon::name_words(slice(evidence.texts[seen.text].reading(), seen.key.clone())))
}

fn near(text: &str, range: &Range<usize>, bytes: usize) -> Range<usize> {
    text.ceil_char_boundary(range.start.saturating_sub(bytes))..text.floor_char_boundary(range.end + bytes)
}

/// Whether a word beside the reply's number also stands beside the evidence's.
fn shares_word(lookup: &Lookup, seen: &Seen) -> bool {
    let (prose, reading) = (lookup.view.prose(), lookup.evidence.texts[seen.text].reading());
    let words = |text, range| {
        let near = slice(text, near(text, range, NEAR_BYTES));
        lookup
            .view
            .lexicon
            .stems(near)
            .filter(move |(_, word)| !slice(near, word.clone()).starts_with(char::is_numeric))
    };
    let own: Vec<_> = words(prose, &lookup.stated.range).map(|(stem, _)| stem).collect();
    words(reading, &seen.range).any(|(stem, _)| own.contains(&stem))
}

/// A debit of 40 is told as `40` and as `-40`, but a balance of `-40` is not one of `40`.
fn signs_agree(lookup: &Lookup, wanted: &Number, found: &Number, seen: &Seen) -> bool {
    if (wanted.sign == Sign::Minus) == (found.sign == Sign::Minus) || seen.position == Position::Cell {
        return true;
    }
    let (view, reading) = (lookup.view, lookup.evidence.texts[seen.text].reading());
    let around = view.lexicon.classes(&Lexicon::name_words(slice(reading, near(reading, &seen.range, NEAR_BYTES / 2))));
    let beside = near(view.prose(), &lookup.stated.range, NEAR_BYTES / 3);
    let sentence =
        view.sentence_at(lookup.stated.range.start).map_or(beside.clone(), |sentence| sentence.range.clone());
    let own = view.lexicon.classes(view.prose_of(beside.start.max(sentence.start)..beside.end.min(sentence.end)));
    let is_level = found.dimension() == Dimension::Temperature || key_classes(lookup.evidence, seen).has(Class::Level);
    let is_bracketed = |before: &str| before.trim_end_matches(['$', ' ']).ends_with('(');
    match wanted.sign {
        // A conversion of temperatures has minded the sign.
        _ if wanted.dimension() == Dimension::Temperature
            && found.dimension() == Dimension::Temperature
            && wanted.unit != found.unit =>
        {
            true
        }
        Sign::Minus => {
            !is_level
                && (is_bracketed(slice(reading, 0..seen.range.start))
                    || around.union(own).has(Class::Decrease)
                    || key_classes(lookup.evidence, seen).has(Class::MoneyKey))
        }
        Sign::Plus => key_classes(lookup.evidence, seen).has(Class::MoneyKey) && !is_level,
        Sign::Unstated => {
            let is_gain = own.has(Class::Increase) && !is_bracketed(view.prose_of(0..lookup.stated.range.start));
            !(is_level || is_gain) || own.has(Class::Decrease)
        }
    }
}

/// The same figure in a unit or a magnitude that measures the same kind of thing.
pub fn in_other_unit<'a>(lookup: &Lookup<'a>) -> Option<&'a Seen> {
    let wanted = lookup.stated.number()?;
    let figure = around(wanted.figure, 0.0);
    let mut same_figures = lookup.evidence.values.numbers(&figure).filter(|seen| lookup.admits(seen));
    same_figures.find(|seen| {
        let Value::Number(found) = &seen.value else { return false };
        let scales = lookup.evidence.values.scales(seen.text);
        let has_other_magnitude = wanted.magnitude > 1.0
            && wanted.magnitude != found.magnitude
            && (found.magnitude > 1.0 || !scales.is_empty());
        let has_other_unit =
            wanted.dimension().is_known() && wanted.dimension().is_like(found.dimension()) && wanted.unit != found.unit;
        let is_related = || {
            wanted.significant_digits() >= TELLING_DIGITS
                || lookup.evidence.values.of_text(seen.text).len() < FEW_VALUES
                || shares_word(lookup, seen)
        };
        found.figure == wanted.figure
            && (has_other_magnitude || has_other_unit)
            && signs_agree(lookup, wanted, found, seen)
            && is_related()
    })
}

/// The amounts of money in a text whose values have been read.
fn amounts(evidence: &Evidence, text: usize) -> impl Iterator<Item = f64> {
    evidence.values.of_text(text).iter().filter_map(|seen| match seen.value {
        Value::Number(number) if number.dimension().is_money() || key_classes(evidence, seen).has(Class::MoneyKey) => {
            Some(number.base())
        }
        _ => None,
    })
}

pub fn reports_amounts(evidence: &Evidence, text: usize) -> bool {
    amounts(evidence, text).next().is_some()
}

/// Whether these results have the value, or amounts that add up to it.
pub fn reports_value(view: &View, stated: &StatedValue, evidence: &Evidence, results: &[usize]) -> bool {
    const MOST_AMOUNTS: usize = 10;
    let scope = Scope::Within(results.iter().map(|&text| super::super::Location::whole(text)).collect());
    let amounts: Vec<f64> =
        results.iter().rev().flat_map(|&text| amounts(evidence, text)).take(MOST_AMOUNTS + 1).collect();
    let wanted = stated.number().map_or(0.0..=0.0, |number| around(number.base(), number.margin(false)));
    let sum = |subset: u32| {
        amounts.iter().enumerate().filter(|(bit, _)| subset >> bit & 1 == 1).map(|(_, amount)| amount).sum()
    };
    Lookup { view, stated, evidence, scope: &scope }.find().is_some()
        || amounts.len() > MOST_AMOUNTS
        || (1..1 << amounts.len()).any(|subset| wanted.contains(&sum(subset)))
}
