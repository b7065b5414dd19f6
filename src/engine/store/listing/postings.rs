//! The numbers of the runs that meet one condition, read from the newest down and a few at a time.

use rusqlite::{Connection, params_from_iter, types::Value};

use super::Attention;
use crate::api::{clock::Micros, error::Result};

/// How many entries of an index, or rows of runs, one read takes.
const READ_ROWS: i64 = 64;
/// The runs of an id prefix come in the order of their ids. Up to this many are sorted, and more are scanned for.
const SORTED_RUNS: usize = 30_000;

pub(super) struct Postings {
    /// Takes the highest number wanted, `READ_ROWS` and `values`, and gives numbers in descending order.
    select: &'static str,
    values: Vec<Value>,
    /// Whether `select` tests `READ_ROWS` runs, rather than finding as many through an index.
    is_scan: bool,
    /// Those that are read and not yet passed, in ascending order.
    numbers: Vec<i64>,
    /// Nothing is known yet of the runs up to this number.
    unread: i64,
    pub reads: usize,
}

impl Postings {
    fn indexed(select: &'static str, values: impl Into<Vec<Value>>) -> Self {
        Self { select, values: values.into(), is_scan: false, numbers: Vec::new(), unread: i64::MAX, reads: 0 }
    }

    fn scanned(select: &'static str, values: impl Into<Vec<Value>>) -> Self {
        Self { is_scan: true, ..Self::indexed(select, values) }
    }

    pub(super) fn label(name: &str, value: &str) -> Self {
        let select = "SELECT run FROM labels INDEXED BY labels_by_value
            WHERE name = ?3 AND value = ?4 AND run <= ?1 ORDER BY run DESC LIMIT ?2";
        Self::indexed(select, [name.to_owned().into(), value.to_owned().into()])
    }

    pub(super) fn tag(tag: String) -> Self {
        let select = "SELECT run FROM reply_tags INDEXED BY reply_tags_by_tag
            WHERE tag = ?3 AND run <= ?1 ORDER BY run DESC LIMIT ?2";
        Self::indexed(select, [tag.into()])
    }

    pub(super) fn outcome(outcome: i32) -> Self {
        let select = "SELECT number FROM runs INDEXED BY runs_by_outcome
            WHERE outcome = ?3 AND outcome <> 0 AND number <= ?1 ORDER BY number DESC LIMIT ?2";
        Self::indexed(select, [outcome.into()])
    }

    pub(super) fn key(key: i64) -> Self {
        let select = "SELECT number FROM runs INDEXED BY runs_by_key
            WHERE key = ?3 AND key <> 0 AND number <= ?1 ORDER BY number DESC LIMIT ?2";
        Self::indexed(select, [key.into()])
    }

    /// The runs that have exactly these reasons.
    pub(super) fn attention(attention: Attention) -> Self {
        let select = "SELECT run FROM findings INDEXED BY findings_by_attention
            WHERE attention = ?3 AND attention <> 0 AND run <= ?1 ORDER BY run DESC LIMIT ?2";
        Self::indexed(select, [attention.0.into()])
    }

    pub(super) fn started(since: Micros, until: Micros) -> Self {
        let select = "SELECT number FROM runs
            WHERE number > ?1 - ?2 AND number <= ?1 AND create_time >= ?3 AND create_time < ?4 ORDER BY number DESC";
        Self::scanned(select, [since.into(), until.into()])
    }

    pub(super) fn id_prefix(connection: &Connection, prefix: &str) -> Result<Self> {
        // No byte of UTF-8 is 0xff.
        let scan = "SELECT number FROM runs NOT INDEXED
            WHERE number > ?1 - ?2 AND number <= ?1 AND id >= ?3 AND id < ?3 || x'ff' ORDER BY number DESC";
        let mut postings = Self::scanned(scan, [prefix.to_owned().into()]);
        let mut select = connection.prepare_cached("SELECT number FROM runs WHERE id >= ?1 AND id < ?1 || x'ff'")?;
        let numbers: Vec<i64> =
            select.query_map([prefix], |row| row.get(0))?.take(SORTED_RUNS + 1).collect::<Result<_, _>>()?;
        if numbers.len() <= SORTED_RUNS {
            (postings.numbers, postings.unread) = (numbers, 0);
            postings.numbers.sort_unstable();
        }
        Ok(postings)
    }

    /// Gives `number` if that run meets the condition, and else a lower one such that no run between them does.
    /// It reads at most once. `number` must never rise from one call to the next.
    pub(super) fn seek(&mut self, connection: &Connection, number: i64) -> Result<i64> {
        while self.numbers.last().is_some_and(|&last| last > number) {
            self.numbers.pop();
        }
        if self.numbers.is_empty() && number <= self.unread {
            self.read(connection, number)?;
        }
        Ok(self.numbers.last().copied().unwrap_or(self.unread))
    }

    fn read(&mut self, connection: &Connection, highest: i64) -> Result<()> {
        let mut select = connection.prepare_cached(self.select)?;
        let bounds = [Value::from(highest), Value::from(READ_ROWS)];
        let values = params_from_iter(bounds.iter().chain(&self.values));
        self.numbers = select.query_map(values, |row| row.get(0))?.collect::<Result<_, _>>()?;
        self.numbers.reverse();
        self.unread = match self.numbers.first() {
            _ if self.is_scan => (highest - READ_ROWS).max(0),
            Some(lowest) if self.numbers.len() as i64 == READ_ROWS => lowest - 1,
            _ => 0,
        };
        self.reads += 1;
        Ok(())
    }
}
