//! Handing each stored run to the audit as GetRun would show it.

use indicatif::ProgressBar;
use rusqlite::Connection;

use super::{Checked, archive::Stored};
use crate::{
    api::{
        error::Result,
        proto::{Run, event::Kind},
    },
    audit::{self, Report},
    checks::run::State,
    engine::store::{self, stock},
};

/// Returns how many ledger entries the runs account for.
pub fn audit(connection: &Connection, progress: &ProgressBar, checked: &mut Checked) -> Result<u64> {
    let (archive, mut last, mut entries) = (Stored::new(connection), 0, 0);
    while let Some(row) = store::runs::after(connection, last)? {
        last = row.number;
        checked.runs += 1;
        progress.inc(1);
        let problems = match audit_one(connection, &archive, &row) {
            Ok((report, its_entries)) => {
                entries += its_entries;
                report.findings.iter().map(ToString::to_string).collect()
            }
            Err(error) => vec![format!("run {:?}: {error}", row.id)],
        };
        if checked.note(problems).is_break() {
            break;
        }
    }
    Ok(entries)
}

fn audit_one(connection: &Connection, archive: &Stored<'_>, row: &State) -> Result<(Report, u64)> {
    let mut events = Vec::new();
    store::events::scan(connection, row, 0, |event| {
        events.push(event);
        true
    })?;
    let entries: Vec<_> =
        stock::ledger(connection, "", Some(row.number), 0, u32::MAX)?.into_iter().map(|(_, entry)| entry).collect();
    let conclusion = events.iter().rev().find_map(|event| match &event.kind {
        Some(Kind::Concluded(conclusion)) => Some(conclusion.clone()),
        _ => None,
    });
    let refusals = events.iter().filter(|event| matches!(event.kind, Some(Kind::Refused(_)))).count();
    let summary = (events.len(), refusals, conclusion.as_ref().map_or(0, |conclusion| conclusion.outcome));
    let run = Run {
        id: row.id.clone(),
        rules: Some(row.rules.clone()),
        steps: row.steps,
        closed: row.closed,
        conclusion,
        create_time: None,
    };

    let mut report =
        archive.of_run(row.number, &events, |archive| audit::audit_run(&run, &events, &entries, archive))?;
    if summary != (row.events as usize, row.refusals as usize, row.outcome) {
        let subject = audit::Subject::Run { id: run.id, event: None };
        let cause = "its counts of events and refusals, or its outcome, are not its record's".to_owned();
        report.findings.push(audit::Finding { check: audit::Check::Sequence, subject, cause });
    }
    Ok((report, entries.len() as u64))
}
