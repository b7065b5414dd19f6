//! The one writer. Requests that queue while it commits share its next commits, and replies follow those.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;

use super::{
    batch::{self, Change, Context, Job, Transaction},
    file::BUSY_TIMEOUT,
    membership::Position,
    replication::{self, StoredEntry},
};
use crate::api::error::{Error, ErrorReason, Result};

const QUEUE_JOBS: usize = 4096;
const BATCH_JOBS: usize = 1024;
/// Fewer jobs than this are not worth a second sync.
const UNDIVIDED_JOBS: usize = 64;
/// How often a writer whose storage failed tries it again.
const PROBE_INTERVAL: Duration = Duration::from_millis(500);
/// A longer log lets a checkpoint write a page once for many commits.
const CHECKPOINT_PAGES: u32 = 16_384;
/// How long a checkpoint waits for readers, and how long it stays away after waiting in vain.
const CHECKPOINT_PATIENCE: Duration = Duration::from_millis(25);
const CHECKPOINT_BACKOFF: Duration = Duration::from_secs(1);

/// Hears of each good commit, before any of its replies and before the next batch.
pub trait Observer: Send + Sync {
    /// `requests` is 0 for another node's commit.
    fn committed(&self, requests: usize, changes: Vec<Change>);
}

pub struct Writer {
    /// Calls to it take turns with whole batches.
    connection: tokio_rusqlite::Connection,
    shared: Arc<Shared>,
    queue: mpsc::Sender<Box<dyn Job>>,
    healthy: watch::Receiver<bool>,
    stop: CancellationToken,
}

/// What the connection's thread works with.
struct Shared {
    context: Context,
    observer: Arc<dyn Observer>,
    /// In a cluster, the last entry that the file and memory both have.
    position: watch::Sender<Position>,
    next_checkpoint: Mutex<Instant>,
}

impl Writer {
    pub fn start(connection: Connection, context: Context, position: Position, observer: Arc<dyn Observer>) -> Self {
        let (queue, jobs) = mpsc::channel(QUEUE_JOBS);
        let (health, healthy) = watch::channel(true);
        let stop = CancellationToken::new();
        let connection = tokio_rusqlite::Connection::from(connection);
        let shared = Arc::new(Shared {
            context,
            observer,
            position: watch::Sender::new(position),
            next_checkpoint: Instant::now().into(),
        });
        let committer = Committer { connection: connection.clone(), shared: shared.clone(), health };
        tokio::spawn(committer.run(jobs, stop.clone()));
        Self { connection, shared, queue, healthy, stop }
    }

    /// Runs `work` in a transaction, and returns once that is durable. It commits even if this future is dropped.
    ///
    /// `work` runs again if a neighbour in its batch has to be undone, so it must act on the database alone.
    pub async fn write<T: Send + 'static>(
        &self,
        work: impl Fn(&mut Transaction<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (job, reply) = batch::job(work);
        self.queue.try_send(job).map_err(|refusal| match refusal {
            mpsc::error::TrySendError::Full(_) => Error::overloaded("too many writes are waiting"),
            mpsc::error::TrySendError::Closed(_) => shutting_down(),
        })?;
        reply.await.map_err(|_| shutting_down())?
    }

    /// Commits what another node of a cluster has written.
    pub async fn apply(&self, entries: Vec<StoredEntry>) -> Result<()> {
        let shared = self.shared.clone();
        let work = move |connection: &mut Connection| {
            let (position, commits) = replication::apply(connection, &entries, &shared.context.timeline)?;
            commits.into_iter().for_each(|changes| shared.observer.committed(0, changes));
            shared.position.send_replace(position);
            if shared.is_checkpoint_due(connection) {
                shared.restart_log(connection);
            }
            Ok(())
        };
        self.connection.call_raw(work).await.map_err(|_| shutting_down())?
    }

    pub fn position(&self) -> watch::Receiver<Position> {
        self.shared.position.subscribe()
    }

    /// Folds the log into the file and cuts it to nothing. Returns false if a reader prevents that.
    pub async fn truncate_log(&self) -> Result<bool> {
        let truncated = self.connection.call_raw(|connection| checkpoint(connection, "TRUNCATE")).await;
        Ok(truncated.map_err(|_| shutting_down())??)
    }

    /// False from a failed commit until a later one succeeds.
    pub fn healthy(&self) -> watch::Receiver<bool> {
        self.healthy.clone()
    }

    pub fn queue_depth(&self) -> usize {
        QUEUE_JOBS - self.queue.capacity()
    }

    /// Commits what is queued, and closes the database.
    pub async fn close(&self) {
        self.stop.cancel();
        let mut healthy = self.healthy();
        while healthy.changed().await.is_ok() {}
    }
}

fn shutting_down() -> Error {
    Error::overloaded("the server is shutting down")
}

struct Committer {
    connection: tokio_rusqlite::Connection,
    shared: Arc<Shared>,
    health: watch::Sender<bool>,
}

impl Committer {
    async fn run(self, mut queue: mpsc::Receiver<Box<dyn Job>>, stop: CancellationToken) {
        let (mut jobs, mut answered) = (Vec::new(), 0);
        loop {
            if stop.is_cancelled() {
                queue.close();
            }
            if jobs.is_empty() {
                let failing = !*self.health.borrow();
                tokio::select! {
                    received = queue.recv_many(&mut jobs, BATCH_JOBS) => if received == 0 { break },
                    () = stop.cancelled(), if !queue.is_closed() => continue,
                    () = async { tokio::time::sleep(PROBE_INTERVAL).await }, if failing => jobs.push(probe()),
                }
            }
            if answered > 1 || jobs.len() > 1 {
                gather(&mut queue, &mut jobs).await;
            }
            // The callers are those that wait and those just answered. A batch takes half of them, so that the others
            // send and read meanwhile. With all, the callers and the writer would take turns at being idle.
            let count = jobs.len().min(jobs.len().midpoint(answered).max(UNDIVIDED_JOBS));
            let Some(covered) = self.commit(&mut jobs, count).await else { break };
            answered = covered;
        }
        if let Err(error) = self.connection.close().await {
            tracing::warn!(%error, "could not close the database");
        }
    }

    /// Commits and answers up to `count` of the first `jobs`. Returns how many, or `None` if the thread is gone.
    async fn commit(&self, jobs: &mut Vec<Box<dyn Job>>, count: usize) -> Option<usize> {
        let (mut batch, shared) = (std::mem::take(jobs), self.shared.clone());
        let work = move |connection: &mut Connection| {
            let outcome = shared.commit(connection, &mut batch[..count]);
            (batch, outcome, shared.is_checkpoint_due(connection))
        };
        let (batch, outcome, is_checkpoint_due) = self.connection.call_raw(work).await.ok()?;
        *jobs = batch;
        match &outcome {
            Ok((_, true)) => self.report(Ok(())),
            Ok((_, false)) => {}
            // A cluster's log refused it, and this machine's storage is sound.
            Err(error) if error.reason == ErrorReason::Overloaded => {}
            Err(error) => self.report(Err(error)),
        }
        let answered = outcome.as_ref().map_or(count, |&(covered, _)| covered);
        let outcome = outcome.map(drop).map_err(|error| Error::new(ErrorReason::StorageFailed, error.message));
        jobs.drain(..answered).for_each(|job| job.reply(&outcome));
        if is_checkpoint_due {
            let shared = self.shared.clone();
            self.connection.call_raw(move |connection| shared.restart_log(connection)).await.ok()?;
        }
        Some(answered)
    }

    fn report(&self, storage: Result<(), &Error>) {
        if *self.health.borrow() != storage.is_ok() {
            self.health.send_replace(storage.is_ok());
            match storage {
                Ok(()) => tracing::info!("storage works again"),
                Err(error) => tracing::error!(%error, "a commit failed"),
            }
        }
    }
}

impl Shared {
    /// Returns how many of the jobs the commit covered, and whether it wrote.
    fn commit(&self, connection: &Connection, jobs: &mut [Box<dyn Job>]) -> Result<(usize, bool)> {
        let committed = batch::commit(connection, jobs, &self.context)
            .inspect_err(|_| self.context.log.iter().for_each(|log| log.resign()))?;
        self.observer.committed(committed.jobs, committed.changes);
        if let Some(position) = committed.position {
            self.position.send_replace(position);
        }
        Ok((committed.jobs, committed.wrote))
    }

    fn is_checkpoint_due(&self, connection: &Connection) -> bool {
        log_pages(connection).unwrap_or(0) >= CHECKPOINT_PAGES && Instant::now() >= *self.next_checkpoint.lock()
    }

    fn restart_log(&self, connection: &Connection) {
        let restarted = checkpoint(connection, "RESTART");
        if !restarted.inspect_err(|error| tracing::warn!(%error, "a checkpoint failed")).unwrap_or(false) {
            *self.next_checkpoint.lock() = Instant::now() + CHECKPOINT_BACKOFF;
        }
    }
}

/// Folds the log into the file. It waits for readers, since readers that always overlap would let the log
/// grow for ever, but briefly, since a backup reads for long. Returns false if it waited in vain.
fn checkpoint(connection: &Connection, mode: &str) -> rusqlite::Result<bool> {
    connection.busy_timeout(CHECKPOINT_PATIENCE)?;
    let blocked = connection.query_row(&format!("PRAGMA wal_checkpoint({mode})"), [], |row| row.get::<_, bool>(0));
    connection.busy_timeout(BUSY_TIMEOUT)?;
    Ok(!blocked?)
}

/// Lets requests that have already arrived join the batch. On a busy core they would otherwise just miss each sync.
async fn gather(queue: &mut mpsc::Receiver<Box<dyn Job>>, jobs: &mut Vec<Box<dyn Job>>) {
    tokio::task::yield_now().await;
    let room = BATCH_JOBS.saturating_sub(jobs.len());
    jobs.extend(std::iter::from_fn(|| queue.try_recv().ok()).take(room));
}

/// A write whose only purpose is to learn whether writing works.
fn probe() -> Box<dyn Job> {
    batch::job(|transaction| transaction.write("UPDATE meta SET time = time", &[])).0
}

fn log_pages(connection: &Connection) -> rusqlite::Result<u32> {
    connection.prepare_cached("PRAGMA wal_checkpoint(NOOP)")?.query_row([], |row| row.get(1))
}
