//! Finding the runs that meet several conditions, newest first.
//!
//! Each condition in turn skips ahead to the next run that it could accept, so the rarest one sets the pace.

use std::ops::RangeInclusive;

use rusqlite::Connection;

use super::{Attention, postings::Postings, tags};
use crate::{
    api::{clock::Micros, error::Result},
    engine::store::labels::Labels,
};

/// Which runs are wanted. A field that is empty or `None` leaves none out.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub labels: Labels,
    pub id_prefix: String,
    pub since: Option<Micros>,
    pub until: Option<Micros>,
    /// Any of them.
    pub outcomes: Vec<i32>,
    /// Any of its reasons.
    pub attention: Attention,
    pub key: Option<i64>,
    /// Any of each.
    pub deliveries: Vec<i32>,
    pub rules: Vec<String>,
}

pub struct Matches {
    /// A run must be in one of the lists of each condition.
    conditions: Vec<Vec<Postings>>,
    lowest: i64,
    /// The highest number that is still to be tried.
    position: i64,
}

impl Matches {
    /// The selected runs among those with these numbers.
    pub fn new(connection: &Connection, selection: &Selection, numbers: RangeInclusive<i64>) -> Result<Self> {
        let Selection { labels, id_prefix, since, until, outcomes, attention, key, deliveries, rules } = selection;
        let mut conditions: Vec<Vec<Postings>> =
            labels.iter().map(|(name, value)| vec![Postings::label(name, value)]).collect();
        if let Some(key) = *key {
            conditions.push(vec![Postings::key(key)]);
        }
        if !outcomes.is_empty() {
            conditions.push(outcomes.iter().copied().map(Postings::outcome).collect());
        }
        if !attention.is_empty() {
            conditions.push(attention.overlapping().map(Postings::attention).collect());
        }
        if !deliveries.is_empty() {
            conditions.push(deliveries.iter().map(|&delivery| Postings::tag(tags::of_delivery(delivery))).collect());
        }
        if !rules.is_empty() {
            conditions.push(rules.iter().map(|rule| Postings::tag(tags::of_rule(rule))).collect());
        }
        if !id_prefix.is_empty() {
            conditions.push(vec![Postings::id_prefix(connection, id_prefix)?]);
        }

        let mut select = connection
            .prepare_cached("SELECT time_disorder, coalesce((SELECT max(number) FROM runs), 0) FROM listing")?;
        let (disorder, newest): (Micros, i64) = select.query_row([], |row| row.try_into())?;
        let (mut lowest, mut highest) = (1, newest);
        if let Some(since) = since {
            lowest = first_started(connection, since - disorder, newest)?;
        }
        if let Some(until) = until {
            highest = first_started(connection, until + disorder, newest)? - 1;
        }
        if disorder > 0 && (since.is_some() || until.is_some()) {
            conditions.push(vec![Postings::started(since.unwrap_or(Micros::MIN), until.unwrap_or(Micros::MAX))]);
        }
        Ok(Self { conditions, lowest: lowest.max(*numbers.start()), position: highest.min(*numbers.end()) })
    }

    /// The highest number that is still to be tried, unless all have been.
    pub fn position(&self) -> Option<i64> {
        Some(self.position).filter(|&position| position >= self.lowest)
    }

    /// How many reads it has made, each of which takes some microseconds.
    pub fn reads(&self) -> usize {
        self.conditions.iter().flatten().map(|postings| postings.reads).sum()
    }

    /// Moves past at least one run, with at most one read of each list. Gives that run's number if it is selected.
    pub fn advance(&mut self, connection: &Connection) -> Result<Option<i64>> {
        let Some(candidate) = self.position() else { return Ok(None) };
        for condition in &mut self.conditions {
            let mut next = 0;
            for postings in condition {
                next = next.max(postings.seek(connection, candidate)?);
            }
            if next < candidate {
                self.position = next;
                return Ok(None);
            }
        }
        self.position -= 1;
        Ok(Some(candidate))
    }
}

/// The number of the first run that started at `time` or later. Times rise with numbers, so they need no index.
fn first_started(connection: &Connection, time: Micros, newest: i64) -> Result<i64> {
    let mut is_earlier = connection.prepare_cached("SELECT 1 FROM runs WHERE number = ? AND create_time < ?")?;
    let (mut low, mut high) = (1, newest + 1);
    while low < high {
        let middle = low.midpoint(high);
        if is_earlier.exists([middle, time])? {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    Ok(low)
}
