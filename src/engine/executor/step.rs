//! Finding a run, and letting it take a step.

use rusqlite::Connection;

use super::Executor;
use crate::{
    api::{
        clock::Micros,
        error::{Error, ErrorReason, Result},
        proto::{Rules, event::Kind},
        quoting,
    },
    checks::run::Record,
    engine::store::{
        Transaction,
        events::{self, Entry},
        runs::RunRow,
    },
};

/// About what folding one event costs, in bytes of text searched.
const EVENT_WORK_BYTES: usize = 512;

/// The run that a request names.
#[derive(Clone)]
pub struct RunName {
    id: String,
    /// Whether a step may open it with default rules.
    may_open: bool,
}

impl RunName {
    pub fn existing(id: &str) -> Self {
        Self { id: id.to_owned(), may_open: false }
    }

    pub fn opening(id: &str) -> Self {
        Self { id: id.to_owned(), may_open: true }
    }

    pub fn find(&self, connection: &Connection) -> Result<RunRow> {
        RunRow::find(connection, &self.id)?.ok_or_else(|| self.unknown())
    }

    /// A new run is saved with its first event, so a request that fails opens none.
    pub fn find_or_open(&self, connection: &Connection, now: Micros) -> Result<RunRow> {
        let opened = || self.may_open.then(|| RunRow::unsaved(&self.id, Rules::default(), now));
        RunRow::find(connection, &self.id)?.or_else(opened).ok_or_else(|| self.unknown())
    }

    fn unknown(&self) -> Error {
        Error::new(ErrorReason::UnknownRun, format!("there is no run {}; StartRun opens one", quoting::name(&self.id)))
    }
}

pub fn ensure_open(run: &RunRow) -> Result<()> {
    if run.closed {
        return Err(Error::new(
            ErrorReason::RunClosed,
            format!("the run {} is closed; start another", quoting::name(&run.id)),
        ));
    }
    Ok(())
}

/// Refuses a step that the run can never take again, whatever the tool.
fn ensure_steps_left(run: &RunRow) -> Result<()> {
    ensure_open(run)?;
    if run.steps >= run.rules.step_budget() {
        let message = format!("the run has used all its {} steps; only Finalize is left", run.steps);
        return Err(Error::new(ErrorReason::BudgetSpent, message));
    }
    Ok(())
}

/// Counts a step with this tool. It is saved with the event that the caller records.
pub fn admit(transaction: &mut Transaction<'_>, run: &mut RunRow, tool: &str) -> Result<()> {
    ensure_steps_left(run)?;
    run.steps += 1;
    if run.rules.allows_tool(tool) {
        return Ok(());
    }
    let error =
        Error::new(ErrorReason::ToolDenied, format!("the run's rules do not allow the tool {}", quoting::name(tool)));
    Err(fail_on_record(transaction, run, Kind::Denied(tool.to_owned()), error))
}

/// The error, once the event that goes with it is recorded.
pub fn fail_on_record(transaction: &mut Transaction<'_>, run: &mut RunRow, event: Kind, error: Error) -> Error {
    run.record(transaction, &Entry::new(&event)).map_or_else(|failure| failure, |()| transaction.keeping_writes(error))
}

/// The run's record as it was after the event `sequence`.
pub fn record_until(connection: &Connection, run: &RunRow, sequence: u32) -> Result<Record> {
    let mut record = Record::default();
    events::replay(connection, run, sequence, |event| record.observe(event))?;
    Ok(record)
}

/// What going through the run's record costs, as `Executor::compute` counts.
pub fn record_bytes(run: &RunRow) -> usize {
    run.events as usize * EVENT_WORK_BYTES + run.argument_bytes as usize
}

impl Executor {
    pub(super) fn find_run(&self, name: &RunName) -> Result<RunRow> {
        self.readers.read(|connection| name.find(connection))
    }

    pub(super) async fn record(&self, run: &RunRow) -> Result<Record> {
        self.compute(record_bytes(run), || self.readers.read(|connection| record_until(connection, run, run.events)))
            .await
    }

    /// The run as a Search or Read finds it before it computes. The writer has the last word.
    pub(super) fn run_before_step(&self, name: &RunName) -> Result<RunRow> {
        let run = self.readers.read(|connection| name.find_or_open(connection, self.now()))?;
        ensure_steps_left(&run).map(|()| run)
    }
}
