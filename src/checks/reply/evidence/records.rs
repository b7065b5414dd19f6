//! What the records of one text add up to: the columns of their numbers, and how many there are.

use rustc_hash::FxHashMap;

use super::{Location, Position, Seen};
use crate::checks::{
    reply::values::{Number, Value},
    text::{Text, markdown, reading::BREAK, slice},
};

/// A longer piece of data is no key or label, which could be counted.
const LABEL_BYTES: usize = 40;

/// No more than their syntax, or a date for a key, stands between two neighbours.
const NEIGHBOUR_BYTES: usize = 18;

/// The numbers that have one key, or one place in their rows.
pub struct Column {
    /// Empty without a key.
    pub name: String,
    pub numbers: Vec<(Number, Location)>,
}

#[derive(Default)]
pub struct Records {
    pub columns: Vec<Column>,
    /// How many items each of its lists has.
    pub lengths: Vec<usize>,
    /// By how often they come, the keys and short values that come more than once, in lower case.
    pub repeats: FxHashMap<usize, Vec<String>>,
}

impl Records {
    pub fn of(text: &Text, values: &[Seen]) -> Self {
        let reading = text.reading().as_str();
        let mut records = Self { columns: columns(reading, values), ..Self::default() };
        let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
        let labels = reading.split([BREAK, '\n', '|', ':']).map(|piece| piece.trim_matches([' ', '-']));
        labels.filter(|label| label.len() <= LABEL_BYTES && label.starts_with(char::is_alphabetic)).for_each(|label| {
            *counts.entry(label).or_default() += 1;
        });
        for (label, count) in counts.into_iter().filter(|&(_, count)| count > 1) {
            records.repeats.entry(count).or_default().push(label.to_lowercase());
        }
        records.lengths = list_lengths(text.body());
        records.lengths.sort_unstable();
        records.lengths.dedup();
        records
    }
}

/// What the numbers of one column share.
#[derive(PartialEq, Eq, Hash)]
enum Heading<'t> {
    Key(&'t str),
    /// So many cells stand between it and its row's label.
    Rank(usize),
    /// The neighbours that start at this offset: a list of numbers, or an object that has nothing else.
    Series(usize),
}

fn columns(reading: &str, values: &[Seen]) -> Vec<Column> {
    let (mut columns, mut places) = (Vec::new(), FxHashMap::default());
    let (mut end, mut rank, mut series, mut last_key) = (0, 0, 0, "");
    for seen in values.iter().filter(|seen| seen.position != Position::Prose && !seen.is_other_reading) {
        let Value::Number(number) = seen.value else { continue };
        let (key, gap) = (slice(reading, seen.key.clone()), slice(reading, end..seen.range.start.max(end)));
        rank = if gap.contains(|c: char| c == '\n' || c.is_alphabetic()) { 0 } else { rank + 1 };
        // The members of a series are written alike, as months and dates are.
        let is_alike = std::mem::replace(&mut last_key, key).len() == key.len() || key.is_empty();
        if gap.len() > key.len() + NEIGHBOUR_BYTES || (key.is_empty() && rank == 0) || !is_alike {
            series = seen.range.start;
        }
        end = seen.range.end;
        let own = if seen.position == Position::Field { Heading::Key(key) } else { Heading::Rank(rank) };
        for heading in [own, Heading::Series(series)] {
            let name = if let Heading::Key(key) = heading { key } else { "" };
            let place = *places.entry(heading).or_insert_with(|| {
                columns.push(Column { name: name.to_owned(), numbers: Vec::new() });
                columns.len() - 1
            });
            columns[place].numbers.push((number, seen.location()));
        }
    }
    columns
}

/// Of the lists in brackets, and of the text as a list of lines or of items.
fn list_lengths(body: &str) -> Vec<usize> {
    let lines = || body.lines().filter(|line| !line.trim().is_empty());
    let mut lengths = vec![lines().count(), lines().filter_map(markdown::after_list_marker).count()];
    let (mut open, mut is_quoted, mut is_escaped) = (Vec::new(), false, false);
    for byte in body.bytes() {
        match byte {
            _ if is_escaped => {}
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'[' | b'{' | b'(' => open.push(1),
            b',' => open.last_mut().into_iter().for_each(|items| *items += 1),
            b']' => lengths.extend(open.pop()),
            b'}' | b')' => drop(open.pop()),
            _ => {}
        }
        is_escaped = !is_escaped && byte == b'\\';
    }
    lengths
}
