//! The numbers that stand together in one text, and what they add up to.

use std::{cell::OnceCell, collections::BTreeMap, ops::Range};

use crate::checks::{
    reply::{
        evidence::Role,
        values::{
            decimal::Decimal,
            value::{Number, Unit},
            words::{self, Cue, Meaning},
        },
    },
    text::{Text, reading::BREAK, slice},
};

const MOST_COLUMNS: usize = 24;
const MOST_LENGTHS: usize = 8;
const CELL_BYTES: usize = 32;

#[derive(Debug)]
pub struct Record {
    pub role: Role,
    pub is_read: bool,
    pub(super) probed_bytes: usize,
    pub fields: Vec<Field>,
    pub has_money: bool,
    summary: OnceCell<Summary>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub key: Range<usize>,
    pub range: Range<usize>,
    pub number: Number,
    pub is_money: bool,
}

#[derive(Debug)]
pub struct Summary {
    pub columns: Vec<Column>,
    /// How long its lists are, the outermost and longest first.
    pub lengths: Vec<usize>,
    /// The short values that stand in it several times, by how often.
    pub repeats: BTreeMap<usize, Vec<String>>,
}

/// The fields that have one key.
#[derive(Debug)]
pub struct Column {
    pub name: String,
    pub fields: Vec<Field>,
    pub sum: Option<Decimal>,
}

impl Record {
    pub fn new(role: Role) -> Self {
        Self { role, is_read: false, probed_bytes: 0, fields: Vec::new(), has_money: false, summary: OnceCell::new() }
    }

    /// Whether it tells the agent how to work, and so is about no case in particular.
    pub fn is_instruction(&self) -> bool {
        matches!(self.role, Role::System | Role::ToolDescription)
    }

    /// `text` is the one that this record was read from.
    pub fn summary(&self, text: &Text) -> &Summary {
        self.summary.get_or_init(|| {
            let reading = text.reading().as_str();
            Summary { columns: self.columns(reading), lengths: lengths(text.body()), repeats: repeats(reading) }
        })
    }

    fn columns(&self, reading: &str) -> Vec<Column> {
        let mut by_key: BTreeMap<&str, Vec<Field>> = BTreeMap::new();
        for field in self.fields.iter().filter(|field| !field.key.is_empty()) {
            by_key.entry(slice(reading, field.key.clone())).or_default().push(field.clone());
        }
        // Prose and tables have no keys.
        let unkeyed = self.fields.iter().filter(|field| field.key.is_empty());
        let (money, others): (Vec<Field>, Vec<Field>) = unkeyed.cloned().partition(|field| field.is_money);
        // In "48 passed in 3.91s", the count and the measure add up to nothing.
        let (plain, mut measures): (Vec<Field>, Vec<Field>) =
            others.into_iter().partition(|field| field.number.unit == Unit::None);
        let first_unit = measures.first().map(|field| field.number.unit);
        measures.retain(|field| Some(field.number.unit) == first_unit);
        let unkeyed = [("amounts", money), ("numbers", plain), ("measures", measures)];
        let mut groups: Vec<_> = by_key.into_iter().chain(unkeyed).collect();
        groups.retain(|(_, fields)| fields.len() > 1);
        groups.retain(|(name, _)| !name.split('_').any(|word| words::means(word, Meaning::Cue(Cue::Id))));
        groups.sort_by_key(|(_, fields)| !fields[0].is_money);
        let column = |(name, fields): (&str, Vec<Field>)| {
            let sum = fields.iter().try_fold(Decimal::ZERO, |sum, field| sum.checked_add(field.number.amount));
            Column { name: name.to_owned(), fields, sum }
        };
        groups.into_iter().take(MOST_COLUMNS).map(column).collect()
    }
}

/// The lengths of the lists in brackets, or else the numbers of items and of lines, with and without a header.
fn lengths(body: &str) -> Vec<usize> {
    let (mut lengths, mut open, mut quote) = (Vec::new(), Vec::<usize>::new(), None);
    let mut bytes = body.bytes();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => {
                bytes.next();
            }
            (_, Some(mark)) if byte == mark || byte == b'\n' => quote = None,
            (_, Some(_)) => {}
            (b'"' | b'\'', None) if !open.is_empty() => quote = Some(byte),
            (b'[' | b'{' | b'(', None) => open.push(1),
            (b',', None) => {
                if let Some(length) = open.last_mut() {
                    *length += 1;
                }
            }
            (b']', None) => lengths.extend(open.pop()),
            (b'}' | b')', None) => {
                open.pop();
            }
            _ => {}
        }
    }
    lengths.sort_unstable_by(|a, b| b.cmp(a));
    if !body.trim_start().starts_with(['[', '{']) || body.contains("}\n{") {
        let items = body.lines().filter(|line| line.starts_with("- ")).count();
        let lines = body.lines().filter(|line| line.contains(char::is_alphanumeric)).count();
        lengths.splice(0..0, if items > 0 { vec![items] } else { vec![lines, lines.saturating_sub(1)] });
    }
    lengths.retain(|&length| length > 1);
    lengths.dedup();
    lengths.truncate(MOST_LENGTHS);
    lengths
}

fn repeats(reading: &str) -> BTreeMap<usize, Vec<String>> {
    // By a cell, and by the flag that follows it: `available: true` counts as "available".
    let (mut counts, mut last) = (BTreeMap::<(&str, &str), usize>::new(), "");
    for cell in reading.split([BREAK, '\n', '\t', ',', ':', '|']).map(|cell| cell.trim_matches([' ', '"', '\'', '}'])) {
        if cell.eq_ignore_ascii_case("true") || cell.eq_ignore_ascii_case("false") {
            *counts.entry((last.rsplit('_').next().unwrap_or(last), cell)).or_default() += 1;
        } else if cell.len() <= CELL_BYTES && cell.len() > 2 && cell.starts_with(char::is_alphabetic) {
            *counts.entry((cell, "")).or_default() += 1;
            last = cell;
        }
    }
    let mut repeats: BTreeMap<usize, Vec<String>> = BTreeMap::new();
    for ((cell, _), count) in counts.into_iter().filter(|&((cell, _), count)| count > 1 && !cell.is_empty()) {
        let cells = repeats.entry(count).or_default();
        if cells.len() < MOST_COLUMNS {
            cells.push(cell.to_lowercase());
        }
    }
    repeats
}
