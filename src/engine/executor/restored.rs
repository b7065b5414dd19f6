//! Closing the runs that were open in a backup.

use super::{Executor, step};
use crate::{
    api::{
        error::Result,
        proto::{FinalizeRequest, Outcome, event::Kind},
    },
    checks::run::{self, Language},
    engine::store::{
        Transaction,
        events::{self, Entry},
        runs::RunRow,
    },
};

const RUNS_PER_COMMIT: usize = 10_000;

impl Executor {
    /// The copy may lack their later effects, so all that can be said of them is UNCONFIRMED. Returns how many there were.
    pub async fn close_restored_runs(&self) -> Result<usize> {
        let (mut after, mut closed) = (0, 0);
        while let (Some(last), count) = self.writer.write(move |transaction| close_some(transaction, after)).await? {
            (after, closed) = (last, closed + count);
        }
        Ok(closed)
    }
}

/// Returns the number of the last run that it looked at, and how many it closed.
fn close_some(transaction: &Transaction<'_>, after: i64) -> Result<(Option<i64>, usize)> {
    let (mut last, mut closed) = (None, 0);
    for _ in 0..RUNS_PER_COMMIT {
        let Some(mut run) = RunRow::after(transaction, last.unwrap_or(after))? else { break };
        last = Some(run.number);
        if !run.closed {
            run.record(transaction, &Entry::new(&Kind::Restored(true)))?;
            let unconfirmed = FinalizeRequest { outcome: Outcome::Unconfirmed.into(), ..FinalizeRequest::default() };
            let record = step::record_until(transaction, &run, run.events)?;
            let mut conclusion = run::conclude(&record, &unconfirmed, Vec::new(), Language::English)?;
            (run.closed, run.outcome) = (true, conclusion.outcome);
            run.record(transaction, &events::concluded(&mut conclusion))?;
            closed += 1;
        }
    }
    Ok((last, closed))
}
