//! The thread that feeds the index.

use std::{
    ops::ControlFlow,
    panic::{AssertUnwindSafe, catch_unwind},
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tantivy::Index;
use tokio::sync::watch;

use super::{Snapshot, feed::Feed, folder};
use crate::{
    api::{
        error::{Error, Result},
        limits::MIB,
    },
    engine::catalog::Catalog,
};

/// tantivy queues documents by count, so a commit bounds the bytes that wait in its queue.
const UNCOMMITTED_BYTES: usize = 32 * MIB;
/// How long new versions may wait for a commit that more could share, if no search waits for them.
const COMMIT_DELAY: Duration = Duration::from_millis(1500);
const RETRY_DELAY: Duration = Duration::from_secs(5);
/// How long a RANKED search waits for the index to be built, and an erasure for the old one to go.
const PATIENCE: Duration = Duration::from_secs(60);

/// Dropping it stops the thread. What was not committed is indexed after the next start.
pub struct Indexer {
    shared: Arc<Shared>,
    thread: Mutex<Option<JoinHandle<()>>>,
    waker: thread::Thread,
}

struct Shared {
    catalog: Arc<Catalog>,
    path: PathBuf,
    /// `None` until the folder has been checked. Its receivers are the searches that wait.
    snapshot: watch::Sender<Option<Arc<Snapshot>>>,
    /// How many versions had been erased when the folder was last checked. It holds nothing of those.
    erased: watch::Sender<usize>,
    should_finish: AtomicBool,
    should_stop: AtomicBool,
}

impl Indexer {
    pub fn start(catalog: Arc<Catalog>, path: PathBuf) -> std::io::Result<Self> {
        let [should_finish, should_stop] = Default::default();
        let (snapshot, erased) = Default::default();
        let shared = Arc::new(Shared { catalog, path, snapshot, erased, should_finish, should_stop });
        let running = shared.clone();
        let thread = thread::Builder::new().name("indexer".into()).spawn(move || {
            running.run();
            if let Err(error) = folder::give_to_owner(&running.path) {
                tracing::warn!(%error, "could not give the search index to the database's owner");
            }
        })?;
        Ok(Self { shared, waker: thread.thread().clone(), thread: Mutex::new(Some(thread)) })
    }

    /// Tells it that there are new versions.
    pub fn wake(&self) {
        self.waker.unpark();
    }

    /// The index, once it covers at least `count` versions.
    pub async fn covering(&self, count: u32) -> Result<Arc<Snapshot>> {
        let covers = |snapshot: &Option<Arc<Snapshot>>| snapshot.clone().filter(|snapshot| snapshot.count >= count);
        if let Some(snapshot) = covers(&self.shared.snapshot.borrow()) {
            return Ok(snapshot);
        }
        let mut snapshots = self.shared.snapshot.subscribe();
        self.wake();
        let waited = tokio::time::timeout(PATIENCE, snapshots.wait_for(|snapshot| covers(snapshot).is_some())).await;
        let snapshot = waited.ok().and_then(Result::ok).and_then(|snapshot| snapshot.clone());
        snapshot
            .ok_or_else(|| Error::overloaded("the index for RANKED is still being built, while ALL_TERMS works now"))
    }

    /// Waits until the folder holds nothing of the versions that have been erased. Returns false if that takes too long.
    pub async fn drop_erased(&self) -> bool {
        let (count, mut dropped) = (self.shared.catalog.version_table().erased_count(), self.shared.erased.subscribe());
        self.wake();
        matches!(tokio::time::timeout(PATIENCE, dropped.wait_for(|&dropped| dropped >= count)).await, Ok(Ok(_)))
    }

    /// Blocks until everything is indexed and merged, or indexing has failed, and then stops.
    pub fn finish(&self) {
        self.end(&self.shared.should_finish);
    }

    pub fn stop(&self) {
        self.end(&self.shared.should_stop);
    }

    fn end(&self, flag: &AtomicBool) {
        flag.store(true, Ordering::SeqCst);
        self.wake();
        if let Some(thread) = self.thread.lock().take()
            && thread.join().is_err()
        {
            tracing::warn!("the indexer panicked");
        }
    }
}

impl Drop for Indexer {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Shared {
    fn run(&self) {
        for failures in 0_u32.. {
            let outcome = catch_unwind(AssertUnwindSafe(|| self.maintain(failures > 0)));
            let Err(error) = outcome.unwrap_or_else(|_| Err(anyhow::anyhow!("it panicked"))) else { return };
            tracing::warn!("indexing failed, and starts over: {error:#}");
            // The files behind the last snapshot may be what failed.
            self.snapshot.send_replace(Some(Arc::default()));
            let retry = Instant::now() + if failures == 0 { Duration::ZERO } else { RETRY_DELAY };
            while Instant::now() < retry {
                if self.should_stop.load(Ordering::SeqCst) || self.should_finish.load(Ordering::SeqCst) {
                    return;
                }
                thread::park_timeout(RETRY_DELAY);
            }
        }
    }

    /// Follows the catalog, with a new index after each erasure.
    fn maintain(&self, mut anew: bool) -> anyhow::Result<()> {
        loop {
            let erased = self.catalog.version_table().erased_count();
            let (index, count) = self.open(anew)?;
            self.erased.send_replace(erased);
            if self.follow(&index, count, erased)?.is_break() {
                return Ok(());
            }
            anew = true;
        }
    }

    /// The index in the folder if it can be trusted, and else an empty one, with the number of versions in it.
    fn open(&self, anew: bool) -> anyhow::Result<(Index, u32)> {
        let mut kept = None;
        if !anew && self.path.join("meta.json").exists() {
            match folder::open(&self.path, &self.catalog) {
                Ok(opened) => kept = Some(opened),
                Err(error) => tracing::warn!("rebuilding the search index: {error:#}"),
            }
        }
        let (index, snapshot) = match kept {
            Some(kept) => kept,
            None => (folder::create(&self.path)?, Snapshot::default()),
        };
        let count = snapshot.count;
        self.offer(snapshot);
        Ok((index, count))
    }

    /// Until a new index has caught up, searches go on in the old one, whose deleted files are still mapped.
    fn offer(&self, snapshot: Snapshot) {
        if self.snapshot.borrow().as_ref().is_none_or(|current| current.count <= snapshot.count) {
            self.snapshot.send_replace(Some(Arc::new(snapshot)));
        }
    }

    /// Adds the versions after the first `added`. Continues if more than `erased` are erased, and breaks to stop.
    fn follow(&self, index: &Index, mut added: u32, erased: usize) -> anyhow::Result<ControlFlow<()>> {
        let mut feed = Feed::new();
        while !self.should_stop.load(Ordering::SeqCst) {
            if self.catalog.version_table().erased_count() > erased {
                return feed.finish().map(ControlFlow::Continue);
            }
            let is_finishing = self.should_finish.load(Ordering::SeqCst);
            let is_hurried = is_finishing || self.snapshot.receiver_count() > 0;
            let is_behind = added < self.catalog.version_table().count();
            match feed.uncommitted {
                Some((since, bytes))
                    if bytes > UNCOMMITTED_BYTES || (!is_behind && (is_hurried || since.elapsed() > COMMIT_DELAY)) =>
                {
                    let stamp = folder::stamp(self.catalog.version_table().at(added - 1), erased);
                    feed.commit(&stamp)?;
                    self.offer(folder::snapshot(index)?);
                }
                _ if is_behind => {
                    feed.add(index, &self.catalog, added)?;
                    added += 1;
                }
                Some((since, _)) => thread::park_timeout(COMMIT_DELAY.saturating_sub(since.elapsed())),
                None if is_finishing => return feed.finish().map(ControlFlow::Break),
                None => thread::park(),
            }
        }
        Ok(ControlFlow::Break(()))
    }
}
