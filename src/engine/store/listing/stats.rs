//! Counting the selected runs: from the totals as far as those can tell, and otherwise run by run.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::{ControlFlow, RangeInclusive},
};

use rusqlite::Connection;

use super::{
    LabelNames, Matches, Selection,
    breakdown::Breakdown,
    counts,
    totals::{self, DAY, Group},
};
use crate::{
    api::{
        clock::{self, Micros},
        error::Result,
        proto::{DayCounts, GetRunStatsResponse, RunCounts},
    },
    engine::store::labels,
};

const ADVANCES_PER_STEP: usize = 1024;
const ALL_RUNS: RangeInclusive<i64> = 1..=i64::MAX;

/// A count that is under way.
pub struct Stats {
    days: BTreeMap<i64, RunCounts>,
    labels: Breakdown,
    /// The runs that are still to be counted one by one.
    uncounted: Vec<Matches>,
}

impl Stats {
    /// Counts what the totals hold. `connection` must be in a transaction, so that no run joins them meanwhile.
    pub fn begin(connection: &Connection, selection: &Selection, names: LabelNames) -> Result<Self> {
        let mut stats = Self { days: BTreeMap::new(), labels: Breakdown::new(names), uncounted: Vec::new() };
        let days = whole_days(connection, selection)?;
        // A total knows one label of its runs, and nothing of their ids.
        let labels_at_once = selection.labels.len() + usize::from(!stats.labels.names.is_empty());
        let is_by_replies = !selection.deliveries.is_empty() || !selection.rules.is_empty();
        if labels_at_once > 1 || is_by_replies || !selection.id_prefix.is_empty() || days.is_empty() {
            stats.uncounted.push(Matches::new(connection, selection, ALL_RUNS)?);
            return Ok(stats);
        }

        stats.add_totals(connection, selection, &days)?;
        let start = selection.since.map(|_| days.start() * DAY);
        let end = selection.until.map(|_| (days.end() + 1) * DAY);
        let recent_runs = totals::last_run(connection)? + 1..=i64::MAX;
        stats.uncounted.push(started_between(connection, selection, start, end, recent_runs)?);
        if start.is_some() {
            stats.uncounted.push(started_between(connection, selection, selection.since, start, ALL_RUNS)?);
        }
        if end.is_some() {
            stats.uncounted.push(started_between(connection, selection, end, selection.until, ALL_RUNS)?);
        }
        Ok(stats)
    }

    fn add_totals(&mut self, connection: &Connection, selection: &Selection, days: &RangeInclusive<i64>) -> Result<()> {
        let (name, value) = selection.labels.first_key_value().map_or(("", ""), |(name, value)| (name, value));
        totals::visit(connection, (name, Some(value)), days, |group, counts| {
            if is_selected(&group, selection) {
                self.add(Group { name: String::new(), ..group }, counts);
            }
            ControlFlow::Continue(())
        })?;
        if let LabelNames::Only(names) = &self.labels.names {
            let names = BTreeSet::from_iter(names.clone());
            return names.iter().try_for_each(|name| self.add_label_totals(connection, name, selection, days));
        }
        let mut last = String::new();
        while let Some(name) = labels::name_after(connection, &last)?.filter(|name| self.labels.has_room_for(name)) {
            self.add_label_totals(connection, &name, selection, days)?;
            last = name;
        }
        Ok(())
    }

    fn add_label_totals(
        &mut self,
        connection: &Connection,
        name: &str,
        selection: &Selection,
        days: &RangeInclusive<i64>,
    ) -> Result<()> {
        totals::visit(connection, (name, None), days, |group, counts| {
            if !self.labels.wants(&group.name) {
                return ControlFlow::Break(());
            }
            if is_selected(&group, selection) {
                self.add(group, counts);
            }
            ControlFlow::Continue(())
        })
    }

    /// Counts some more runs. Returns whether all are counted.
    pub fn step(&mut self, connection: &Connection) -> Result<bool> {
        let Some(matches) = self.uncounted.last_mut() else { return Ok(true) };
        let mut numbers = Vec::new();
        for _ in 0..ADVANCES_PER_STEP {
            numbers.extend(matches.advance(connection)?);
        }
        if matches.position().is_none() {
            self.uncounted.pop();
        }
        let by_label = !self.labels.names.is_empty();
        for consecutive in numbers.chunk_by(|higher, lower| higher - 1 == *lower) {
            let runs = consecutive[consecutive.len() - 1]..=consecutive[0];
            totals::visit_runs(connection, runs, by_label, |group, counts| self.add(group, counts))?;
        }
        Ok(self.uncounted.is_empty())
    }

    fn add(&mut self, group: Group, counts: RunCounts) {
        let counts = counts::with_attention(counts, group.attention);
        if group.name.is_empty() {
            counts::add(self.days.entry(group.day).or_default(), &counts);
        } else {
            self.labels.add(group.name, group.value, &counts);
        }
    }

    pub fn finish(self) -> GetRunStatsResponse {
        let mut total = RunCounts::default();
        self.days.values().for_each(|counts| counts::add(&mut total, counts));
        let days = self.days.into_iter().map(|(day, counts)| DayCounts { day: date(day), counts: Some(counts) });
        GetRunStatsResponse { total: Some(total), days: days.collect(), labels: self.labels.finish() }
    }
}

/// The days from which the selection's times leave no run out.
fn whole_days(connection: &Connection, selection: &Selection) -> Result<RangeInclusive<i64>> {
    let has_runs = |since: Micros, until: Micros| -> Result<bool> {
        let matches = started_between(connection, &Selection::default(), Some(since), Some(until), ALL_RUNS)?;
        Ok(matches.position().is_some())
    };
    let (mut first, mut last) = (i64::MIN, i64::MAX);
    if let Some(since) = selection.since {
        let day = since.div_euclid(DAY);
        first = if since > day * DAY && has_runs(day * DAY, since)? { day + 1 } else { day };
    }
    if let Some(until) = selection.until {
        let day = (until - 1).div_euclid(DAY);
        last = if until < (day + 1) * DAY && has_runs(until, (day + 1) * DAY)? { day - 1 } else { day };
    }
    Ok(first..=last)
}

/// The selected runs, with other times in place of the selection's.
fn started_between(
    connection: &Connection,
    selection: &Selection,
    since: Option<Micros>,
    until: Option<Micros>,
    numbers: RangeInclusive<i64>,
) -> Result<Matches> {
    Matches::new(connection, &Selection { since, until, ..selection.clone() }, numbers)
}

fn is_selected(group: &Group, selection: &Selection) -> bool {
    selection.key.is_none_or(|key| key == group.key)
        && (selection.outcomes.is_empty() || selection.outcomes.contains(&group.outcome))
        && (selection.attention.is_empty() || selection.attention.overlaps(group.attention))
}

fn date(day: i64) -> String {
    clock::timestamp(day * DAY).to_string().trim_end_matches("T00:00:00Z").to_owned()
}
