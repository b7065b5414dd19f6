//! Handing each stored run to the audit, event by event.

use indicatif::ProgressBar;
use rusqlite::Connection;

use super::{CheckSummary, archive::DatabaseArchive};
use crate::{
    api::{
        error::Result,
        proto::{Document, Event, LedgerEntry, Run, event::Kind},
    },
    audit::{self, AuditInput, Auditor, Trust},
    checks::run::State,
    engine::store::{attachments::Attachment, record, runs, stock},
};

struct RunCheck<'a> {
    connection: &'a Connection,
    archive: DatabaseArchive<'a>,
    trust: Trust<'a>,
}

/// Returns how many ledger entries the runs account for.
pub fn audit(
    connection: &Connection,
    trust: Trust<'_>,
    progress: &ProgressBar,
    summary: &mut CheckSummary,
) -> Result<u64> {
    let (check, mut entries) = (RunCheck { connection, archive: DatabaseArchive::new(connection)?, trust }, 0);
    // The rows are listed apart from being decoded, so that a damaged one hides no other.
    let mut select = connection.prepare("SELECT id FROM runs ORDER BY number")?;
    for id in select.query_map([], |row| row.get::<_, String>(0))? {
        let id = id?;
        summary.runs += 1;
        progress.inc(1);
        let problems =
            check.run(&id, &mut entries, summary).unwrap_or_else(|error| vec![format!("run {id:?}: {error}")]);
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
    last_conclusion: u32,
}

impl EventCounts {
    fn add(&mut self, event: &Event) {
        self.events += 1;
        match event.kind {
            Some(Kind::Refused(_)) => self.refusals += 1,
            Some(Kind::Concluded(_)) => (self.turns, self.last_conclusion) = (self.turns + 1, event.sequence),
            _ => {}
        }
    }
}

impl RunCheck<'_> {
    /// Returns the run's problems, and adds its ledger entries to `entry_count`.
    fn run(&self, id: &str, entry_count: &mut u64, summary: &mut CheckSummary) -> Result<Vec<String>> {
        let Some(state) = runs::find(self.connection, id)? else {
            return Ok(vec![format!("run {id:?}: its id does not find it")]);
        };
        let numbered = stock::ledger(self.connection, "", Some(state.number), stock::Start::After(0), u32::MAX)?;
        let entries: Vec<_> = numbered.into_iter().map(|(_, entry)| entry).collect();
        *entry_count += entries.len() as u64;
        let run = runs::describe(self.connection, &state)?;
        if state.erase_time.is_some() {
            summary.erased_runs += 1;
            return self.stub(&state, &run, &entries);
        }
        self.archive.of_run(state.number, || self.record(&state, &run, &entries, summary))
    }

    fn stub(&self, state: &State, run: &Run, entries: &[LedgerEntry]) -> Result<Vec<String>> {
        let mut problems: Vec<String> = audit::audit_stub(run, entries).iter().map(ToString::to_string).collect();
        // An erasure that was cut short has queued what is left.
        let mut select = self.connection.prepare_cached(
            "SELECT NOT EXISTS (SELECT 1 FROM unpurged_runs WHERE run = ?1) AND (
               EXISTS (SELECT 1 FROM events WHERE number BETWEEN ?1 << 32 AND (?1 << 32) + 0xffffffff)
               OR EXISTS (SELECT 1 FROM attachments WHERE run = ?1))",
        )?;
        if select.query_row([state.number], |row| row.get(0))? {
            problems.push(format!("run {:?}: it is erased, but still has events or attachments", run.id));
        }
        Ok(problems)
    }

    fn record(
        &self,
        state: &State,
        run: &Run,
        entries: &[LedgerEntry],
        summary: &mut CheckSummary,
    ) -> Result<Vec<String>> {
        let event_at = |sequence| self.event(state, sequence);
        let mut auditor = Auditor::new(AuditInput {
            run,
            migrated_events: state.migrated_events,
            entries: Some(entries),
            archive: &self.archive,
            event_at: &event_at,
            trust: Some(self.trust),
        });
        let (mut counts, mut attached) = (EventCounts::default(), Vec::new());
        record::scan(self.connection, state, 0, |event| {
            auditor.observe(&event);
            counts.add(&event);
            if let Some(Kind::Attached(document)) = event.kind {
                attached.push(document);
            }
            true
        })?;

        let audit = auditor.finish();
        summary.seals.add(&run.id, counts.events, audit.seals);
        let mut problems: Vec<String> = audit.violations.iter().map(ToString::to_string).collect();
        for document in &attached {
            if !self.is_stored(state, document)? {
                problems.push(format!("run {:?}: the attachment {} is not the one on its record", run.id, document.id));
            }
        }
        let State { events, refusals, turns, last_conclusion, .. } = *state;
        if counts != (EventCounts { events, refusals, turns, last_conclusion }) {
            problems.push(format!("run {:?}: its counts of events, refusals and turns are not its record's", run.id));
        }
        Ok(problems)
    }

    fn event(&self, state: &State, sequence: u32) -> Option<Event> {
        let mut found = None;
        let scanned = record::scan(self.connection, state, sequence.checked_sub(1)?, |event| {
            found = Some(event);
            false
        });
        scanned.ok().and(found)
    }

    fn is_stored(&self, state: &State, attached: &Document) -> Result<bool> {
        let stored = Attachment::by_id(self.connection, state.number, &attached.id)?.map(|stored| stored.document());
        Ok(stored.is_some_and(|stored| (&stored.sha256, &stored.title) == (&attached.sha256, &attached.title)))
    }
}
