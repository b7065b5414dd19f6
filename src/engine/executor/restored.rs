//! Closing the runs that were open in a backup.

use super::Executor;
use crate::{
    api::error::{ErrorReason, Result},
    checks::run::{Entry, State, Turn, decide},
    engine::store::{
        Transaction,
        exchanges::{self, By},
        runs, turns,
    },
};

const RUNS_PER_COMMIT: u32 = 10_000;

impl Executor {
    /// Returns how many it closed. A run whose own row is damaged is passed over: it can take no step.
    pub async fn close_restored_runs(&self) -> Result<usize> {
        let (mut after, mut closed) = (0, 0);
        while let (Some(last), count) = self.writer.write(move |transaction| close_some(transaction, after)).await? {
            (after, closed) = (last, closed + count);
        }
        Ok(closed)
    }
}

/// Returns the number of the last run that it looked at, and how many it closed.
fn close_some(transaction: &mut Transaction<'_>, after: i64) -> Result<(Option<i64>, usize)> {
    let (numbers, mut closed) = (runs::open_after(transaction, after, RUNS_PER_COMMIT)?, 0);
    for &number in &numbers {
        match closing(transaction, number) {
            Ok((_, entries)) if entries.is_empty() => {}
            Ok((mut run, entries)) => {
                runs::append(transaction, &mut run, runs::Save::Update, &entries)?;
                closed += 1;
            }
            Err(error) if error.reason == ErrorReason::DataDamaged => {}
            Err(error) => return Err(error),
        }
    }
    Ok((numbers.last().copied(), closed))
}

fn closing(transaction: &Transaction<'_>, number: i64) -> Result<(State, Vec<Entry>)> {
    let mut run = runs::known(transaction, number)?;
    // The gateway's next request brings what the backup lacks, or starts a new run.
    if run.last_conclusion == run.events
        && exchanges::find(transaction, run.key, By::Run(number))?.is_some()
        && run.expire_time.is_none()
    {
        return Ok((run, Vec::new()));
    }
    // It may have gone on after the backup, so its deadline says nothing, and its reservations stay.
    run.expire_time = None;
    let turn = match turns::current(transaction, &run) {
        Ok((turn, _)) => turn,
        // It must not stay open, though its conclusion can then list nothing. `check` names the damage.
        Err(error) if error.reason == ErrorReason::DataDamaged => Turn::default(),
        Err(error) => return Err(error),
    };
    let step = decide::close_restored(&run, turn);
    step.reply.map(|()| (run, step.entries))
}
