//! What follows from the numbers that stand together in one recent record: its totals and the lengths of its lists.

use super::{
    Surroundings,
    arithmetic::{Operands, sum_and_difference},
    search::{self, Flow, Operand, Search},
};
use crate::{
    api::quoting,
    checks::reply::{
        evidence::Role,
        finding::Location,
        scope::Scope,
        values::{
            decimal::Decimal,
            index::{Column, Field, Record, Summary},
            mention::SMALL,
            value::Unit,
        },
    },
    checks::text::split,
};

/// So many of the latest texts are recent.
const RECENT: usize = 16;
/// Of a longer column, only the whole is summed.
const SHORT_COLUMN: usize = 7;
/// In a record with more numbers, none stands together with another.
const SMALL_RECORD: usize = 12;
/// How far from a count the word for what is counted may stand.
const NOUN_CHARS: usize = 40;

/// The records that may be drawn on, each with its text's number, the latest first.
fn recent<'a>(around: &'a Surroundings) -> impl Iterator<Item = (usize, &'a Record)> {
    let records = &around.tables.records;
    let texts: Vec<usize> = match around.scope {
        Scope::All => (0..records.len()).rev().take(RECENT).collect(),
        Scope::Within(cited) => cited.iter().take(RECENT).map(|place| place.text).collect(),
    };
    texts.into_iter().map(|text| (text, &records[text])).filter(|(_, record)| !record.is_instruction())
}

fn summaries<'a>(around: &'a Surroundings) -> impl Iterator<Item = (usize, &'a Summary)> {
    recent(around).map(|(text, record)| (text, record.summary(around.evidence.texts()[text].text())))
}

fn columns<'a>(around: &'a Surroundings, unit: Unit) -> impl Iterator<Item = (usize, &'a Column)> {
    summaries(around).flat_map(move |(text, summary)| {
        let record = &around.tables.records[text];
        let columns = summary
            .columns
            .iter()
            .filter(move |column| column.fields.iter().take(SHORT_COLUMN).any(|field| fits(field, record, unit)));
        columns.map(move |column| (text, column))
    })
}

/// Whether a field may be in `unit`. Where a record says what is money, the rest is not, and small numbers count things.
fn fits(field: &Field, record: &Record, unit: Unit) -> bool {
    let may_be_money = field.is_money || (!record.has_money && field.number.amount > SMALL);
    search::is_alike(field.number.unit, unit) && (may_be_money || unit != Unit::Money)
}

fn operand(text: usize, field: &Field) -> Operand {
    Operand { amount: field.number.amount, places: vec![Location { text, range: field.range.clone() }] }
}

/// For each recent record that is small, its amounts that may be in `unit`.
pub fn fields(around: &Surroundings, unit: Unit) -> Vec<Vec<Operand>> {
    let of_record = |(text, record): (usize, &Record)| {
        let fields = record.fields.iter().take(SMALL_RECORD * 8).filter(|field| fits(field, record, unit));
        let fields = fields.filter(|field| !matches!(unit, Unit::Measure(..)) || field.number.unit == unit);
        // With 1 as an operand, any number is a slip away from being derived.
        let fields = fields.filter(|field| field.is_money || field.number.amount != Decimal::ONE);
        fields.filter(|field| around.scope.admits(text, &field.range)).map(|field| operand(text, field)).collect()
    };
    recent(around).map(of_record).filter(|fields: &Vec<Operand>| fields.len() <= SMALL_RECORD).collect()
}

/// The small numbers that the user gave, and the lengths of short lists: how many people or nights there may be.
pub fn multipliers(around: &Surroundings) -> Vec<Operand> {
    let mut multipliers = Vec::new();
    for (text, record) in recent(around) {
        if record.role == Role::User {
            let is_count = |field: &&Field| !field.is_money && field.number.amount.places() == 0;
            multipliers
                .extend(record.fields.iter().take(SMALL_RECORD).filter(is_count).map(|field| operand(text, field)));
        } else {
            let lengths = &record.summary(around.evidence.texts()[text].text()).lengths;
            multipliers.extend(lengths.iter().map(|&length| Operand { amount: length.into(), places: Vec::new() }));
        }
    }
    multipliers.retain(|count| count.amount > Decimal::ONE && count.amount <= SMALL);
    multipliers.dedup_by_key(|count| count.amount);
    multipliers
}

/// The length of a list, or how many of its items have a value that the reply names beside the count.
pub fn counts(around: &Surroundings, search: &mut Search) -> Flow {
    let Some(count) = search.target.count() else { return Flow::Continue(()) };
    let (before, after) = split(around.prose, around.mention.range.start);
    let mut nearby: Vec<char> = before.chars().rev().take(NOUN_CHARS).collect();
    nearby.reverse();
    let nearby = nearby.into_iter().chain(after.chars().take(NOUN_CHARS)).collect::<String>().to_lowercase();
    for (text, summary) in summaries(around) {
        let place = || vec![Location::whole(text)];
        let mut repeated = summary.repeats.get(&(count as usize)).into_iter().flatten();
        if let Some(cell) = repeated.find(|cell| nearby.contains(cell.as_str())) {
            search.described(Some(count.into()), || (format!("the count of {}", quoting::name(cell)), place()))?;
        }
        if summary.lengths.contains(&(count as usize)) && around.tables.records[text].role != Role::User {
            search.described(Some(count.into()), || ("the length of a list".to_owned(), place()))?;
        }
    }
    Flow::Continue(())
}

/// A column's sum, its mean, and its sum for several people.
pub fn totals(around: &Surroundings, search: &mut Search, operands: &Operands) -> Flow {
    for (text, column) in columns(around, search.target.unit) {
        let describe = |tail: String| {
            let places = column.fields.iter().take(super::MOST_PLACES).flat_map(|field| operand(text, field).places);
            (
                format!("the sum of {} values of {}{tail}", column.fields.len(), quoting::name(&column.name)),
                places.collect(),
            )
        };
        search.described(column.sum, || describe(String::new()))?;
        if let Some(sum) = column.sum.filter(|_| search.has_cue) {
            let length = column.fields.len();
            search.described(Some(sum / length), || describe(format!(" ÷ {length}")))?;
            for count in operands.counts.iter().take(2) {
                search.described(sum.checked_mul(count.amount), || describe(format!(" × {}", count.amount)))?;
            }
        }
    }
    Flow::Continue(())
}

/// A value's share of its column.
pub fn shares(around: &Surroundings, search: &mut Search) -> Flow {
    for (text, column) in columns(around, Unit::None).filter(|(_, column)| column.fields.len() <= SMALL_RECORD) {
        let Some(amount) = column.sum else { continue };
        let whole = Operand { amount, places: Vec::new() };
        for part in column.fields.iter().map(|field| operand(text, field)) {
            search.formula(search::percent(part.amount, amount), "100 × # ÷ #", &[&part, &whole])?;
        }
    }
    Flow::Continue(())
}

/// The sum of some values of a short column, as for one category of spending.
pub fn partial_totals(around: &Surroundings, search: &mut Search) -> Flow {
    let unit = search.target.unit;
    for (text, column) in columns(around, unit).filter(|(_, column)| column.fields.len() <= SHORT_COLUMN) {
        let fields = column.fields.iter().filter(|field| fits(field, &around.tables.records[text], unit));
        let values: Vec<Operand> = fields.map(|field| operand(text, field)).collect();
        let mut subsets: Vec<u32> = (1..1 << values.len()).filter(|subset: &u32| subset.count_ones() > 1).collect();
        subsets.sort_by_key(|subset| subset.count_ones().min(values.len() as u32 + 1 - subset.count_ones()));
        for subset in subsets {
            let terms = values.iter().enumerate().filter(|(bit, _)| subset >> bit & 1 == 1);
            search.sum(&terms.map(|(_, value)| value).collect::<Vec<_>>())?;
        }
    }
    Flow::Continue(())
}

/// A small record's number with another of its own, with a count, or with one that the reply shows.
pub fn with_fields(around: &Surroundings, search: &mut Search, operands: &Operands) -> Flow {
    for fields in fields(around, search.target.unit) {
        for (index, field) in fields.iter().enumerate() {
            for other in fields[..index].iter().chain(operands.amounts.iter().take(3)) {
                sum_and_difference(search, field, other)?;
            }
            for count in operands.counts.iter().take(3) {
                search.formula(field.amount.checked_mul(count.amount), "# × #", &[field, count])?;
            }
        }
    }
    Flow::Continue(())
}
