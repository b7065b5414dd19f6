//! Handing each stored run to the audit, event by event.

use indicatif::ProgressBar;
use rusqlite::Connection;

use super::{CheckSummary, archive::DatabaseArchive};
use crate::{
    api::{
        error::Result,
        proto::{Run, event::Kind},
    },
    audit::{AuditInput, Auditor},
    checks::run::State,
    engine::store::{events, runs, stock},
};

/// Returns how many ledger entries the runs account for.
pub fn audit(connection: &Connection, progress: &ProgressBar, summary: &mut CheckSummary) -> Result<u64> {
    let (archive, mut entries) = (DatabaseArchive::new(connection), 0);
    // The rows are listed apart from being decoded, so that a damaged one hides no other.
    let mut select = connection.prepare("SELECT id FROM runs ORDER BY number")?;
    for id in select.query_map([], |row| row.get::<_, String>(0))? {
        let id = id?;
        summary.runs += 1;
        progress.inc(1);
        let audited = runs::find(connection, &id).and_then(|found| match found {
            Some(state) => archive.of_run(state.number, || audit_one(connection, &archive, &state, &mut entries)),
            None => Ok(vec![format!("run {id:?}: its id does not find it")]),
        });
        let problems = audited.unwrap_or_else(|error| vec![format!("run {id:?}: {error}")]);
        if summary.note(problems).is_break() {
            break;
        }
    }
    Ok(entries)
}

/// What a run's row says of its events.
#[derive(Default, PartialEq)]
struct EventCounts {
    events: u32,
    refusals: u32,
    turns: u32,
    outcome: i32,
}

/// Returns the run's problems, and adds its ledger entries to `entry_count`.
fn audit_one(
    connection: &Connection,
    archive: &DatabaseArchive<'_>,
    state: &State,
    entry_count: &mut u64,
) -> Result<Vec<String>> {
    let entries: Vec<_> =
        stock::ledger(connection, "", Some(state.number), 0, u32::MAX)?.into_iter().map(|(_, entry)| entry).collect();
    *entry_count += entries.len() as u64;
    let run = Run {
        id: state.id.clone(),
        rules: Some(state.rules.clone()),
        steps: state.steps,
        closed: state.closed,
        ..Run::default()
    };
    let event_at = |sequence: u32| {
        let mut found = None;
        let scanned = events::scan(connection, state, sequence.checked_sub(1)?, |event| {
            found = Some(event);
            false
        });
        scanned.ok().and(found)
    };
    let migrated_events = state.migrated_events;
    let mut auditor =
        Auditor::new(AuditInput { run: &run, migrated_events, entries: &entries, archive, event_at: &event_at });
    let mut counts = EventCounts::default();
    events::scan(connection, state, 0, |event| {
        auditor.observe(&event);
        counts.events += 1;
        match event.kind {
            Some(Kind::Refused(_)) => counts.refusals += 1,
            Some(Kind::Concluded(conclusion)) => {
                (counts.turns, counts.outcome) = (counts.turns + 1, conclusion.outcome)
            }
            _ => {}
        }
        true
    })?;

    let mut problems: Vec<String> = auditor.finish().violations.iter().map(ToString::to_string).collect();
    let State { events, refusals, turns, outcome, .. } = *state;
    if counts != (EventCounts { events, refusals, turns, outcome }) {
        problems.push(format!(
            "run {:?}: its counts of events, refusals and turns, or its outcome, are not its record's",
            run.id
        ));
    }
    Ok(problems)
}
