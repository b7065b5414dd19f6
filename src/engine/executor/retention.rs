//! Erasing in the background: old runs, and what an interrupted erasure has left.

use std::{sync::Arc, time::Duration};

use tokio::time::Instant;

use super::{Executor, erase::RUNS_PER_COMMIT};
use crate::{
    api::{
        clock::Micros,
        error::{ErrorReason, Result},
    },
    engine::store::{
        Transaction,
        erasure::{self, selection, tombstones},
        runs,
    },
};

/// How often an unfinished erasure is tried again.
const RETRY_INTERVAL: Duration = Duration::from_secs(30);
/// Old runs are looked for ten times in a retention period, within these bounds.
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);

impl Executor {
    /// Finishes interrupted erasures, and erases each run that has recorded nothing for `retain`, until it is dropped.
    pub async fn keep_erasing(self: Arc<Self>, retain: Option<Duration>) {
        let pause = retain.map_or(LONGEST_PAUSE, |retain| (retain / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
        let mut next_search = Instant::now();
        loop {
            if let Some(retain) = retain.filter(|_| Instant::now() >= next_search) {
                match self.erase_older_than(retain).await {
                    Ok(0) => {}
                    Ok(runs) => tracing::info!(runs, "erased old runs"),
                    Err(error) => tracing::warn!(%error, "could not erase old runs"),
                }
                next_search = Instant::now() + pause;
            }
            if self.readers.read(erasure::unfinished) != Ok(None)
                && let Err(error) = self.finish_erasing().await
            {
                tracing::warn!(%error, "could not finish an erasure");
            }
            let cutoff = self.timeline.clock_time() - tombstones::KEPT;
            if self.readers.read(|connection| tombstones::are_any_before(connection, cutoff)) == Ok(true)
                && let Err(error) = self.writer.write(|transaction| tombstones::delete_old(transaction)).await
            {
                tracing::warn!(%error, "could not forget old erasures");
            }
            tokio::time::sleep(pause.min(RETRY_INTERVAL)).await;
        }
    }

    /// Returns how many runs it erased. Their bytes leave the files with `finish_erasing`.
    pub async fn erase_older_than(&self, retain: Duration) -> Result<u32> {
        // Recorded time stays ahead once a wrong clock has put it there, and would make young runs seem old.
        let cutoff = self.timeline.clock_time().saturating_sub(retain.as_micros().try_into().unwrap_or(Micros::MAX));
        let (mut after, mut erased) = (0, 0);
        loop {
            let search = || self.readers.read(|connection| selection::idle_since(connection, cutoff, &mut after));
            let Some(numbers) = self.compute(usize::MAX, search).await? else { return Ok(erased) };
            for chunk in numbers.chunks(RUNS_PER_COMMIT) {
                let chunk = chunk.to_vec();
                erased += self.writer.write(move |transaction| erase_if_idle(transaction, &chunk, cutoff)).await?;
                self.purge().await?;
            }
            tokio::task::yield_now().await;
        }
    }
}

/// A run whose own row is damaged is passed over, so that it keeps no other from being erased. `check` names it.
fn erase_if_idle(transaction: &mut Transaction<'_>, numbers: &[i64], cutoff: Micros) -> Result<u32> {
    let mut idle = Vec::new();
    for &number in numbers {
        match runs::numbered(transaction, number) {
            Ok(run) => idle.extend(run.filter(|run| run.update_time < cutoff)),
            Err(error) if error.reason == ErrorReason::DataDamaged => {}
            Err(error) => return Err(error),
        }
    }
    erasure::erase_runs(transaction, idle)
}
