//! The thread that feeds the index.

use std::{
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
use tantivy::{Index, IndexWriter, TantivyDocument, indexer::LogMergePolicy};
use tokio::sync::watch;

use super::{Snapshot, folder, grams};
use crate::{
    api::{
        error::{Error, Result},
        limits::MIB,
    },
    checks::text::fold,
    engine::catalog::Catalog,
};

const WRITER_MEMORY_BYTES: usize = 64 * MIB;
/// tantivy queues documents by count, so a commit bounds the bytes that wait in its queue.
const UNCOMMITTED_BYTES: usize = 32 * MIB;
/// How long new versions may wait for a commit that more could share, if no search waits for them.
const COMMIT_DELAY: Duration = Duration::from_millis(1500);
const RETRY_DELAY: Duration = Duration::from_secs(5);
/// How long a RANKED search waits for the index to be built.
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
    should_finish: AtomicBool,
    should_stop: AtomicBool,
}

impl Indexer {
    pub fn start(catalog: Arc<Catalog>, path: PathBuf) -> std::io::Result<Self> {
        let [should_finish, should_stop] = Default::default();
        let shared = Arc::new(Shared { catalog, path, snapshot: watch::Sender::new(None), should_finish, should_stop });
        let running = shared.clone();
        let thread = thread::Builder::new().name("indexer".into()).spawn(move || running.run())?;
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
            let outcome =
                catch_unwind(AssertUnwindSafe(|| self.open(failures > 0).and_then(|index| self.follow(&index))));
            let Err(error) = outcome.unwrap_or_else(|_| Err(anyhow::anyhow!("it panicked"))) else { return };
            tracing::warn!("indexing failed, and starts over: {error:#}");
            if self.snapshot.borrow().is_none() {
                self.snapshot.send_replace(Some(Arc::default()));
            }
            let retry = Instant::now() + if failures == 0 { Duration::ZERO } else { RETRY_DELAY };
            while Instant::now() < retry {
                if self.should_stop.load(Ordering::SeqCst) || self.should_finish.load(Ordering::SeqCst) {
                    return;
                }
                thread::park_timeout(RETRY_DELAY);
            }
        }
    }

    /// The index in the folder if it can be trusted, and else an empty one.
    fn open(&self, anew: bool) -> anyhow::Result<Index> {
        let mut kept = None;
        if !anew && self.path.exists() {
            match folder::open(&self.path, &self.catalog) {
                Ok(opened) => kept = Some(opened),
                Err(error) => tracing::warn!("rebuilding the search index: {error:#}"),
            }
        }
        let (index, snapshot) = match kept {
            Some(kept) => kept,
            None => (folder::create(&self.path)?, Snapshot::default()),
        };
        self.snapshot.send_replace(Some(Arc::new(snapshot)));
        Ok(index)
    }

    fn follow(&self, index: &Index) -> anyhow::Result<()> {
        let mut feed = Feed { writer: None, grams: grams::Collector::new(), uncommitted: None };
        let mut added = self.snapshot.borrow().as_ref().map_or(0, |snapshot| snapshot.count);
        while !self.should_stop.load(Ordering::SeqCst) {
            let is_finishing = self.should_finish.load(Ordering::SeqCst);
            let is_hurried = is_finishing || self.snapshot.receiver_count() > 0;
            let is_behind = added < self.catalog.version_table().count();
            match feed.uncommitted {
                Some((since, bytes))
                    if bytes > UNCOMMITTED_BYTES || (!is_behind && (is_hurried || since.elapsed() > COMMIT_DELAY)) =>
                {
                    let stamp = folder::stamp(self.catalog.version_table().at(added - 1));
                    feed.commit(&stamp)?;
                    self.snapshot.send_replace(Some(Arc::new(folder::snapshot(index)?)));
                }
                _ if is_behind => {
                    feed.add(index, &self.catalog, added)?;
                    added += 1;
                }
                Some((since, _)) => thread::park_timeout(COMMIT_DELAY.saturating_sub(since.elapsed())),
                None if is_finishing => return Ok(feed.writer.map_or(Ok(()), IndexWriter::wait_merging_threads)?),
                None => thread::park(),
            }
        }
        Ok(())
    }
}

fn writer(index: &Index) -> tantivy::Result<IndexWriter> {
    let writer = index.writer_with_num_threads(1, WRITER_MEMORY_BYTES)?;
    // A search looks each gram up in each segment, so they merge early. A low first tier keeps those merges small.
    let mut merging = LogMergePolicy::default();
    merging.set_min_num_segments(3);
    merging.set_min_layer_size(1000);
    writer.set_merge_policy(Box::new(merging));
    Ok(writer)
}

struct Feed {
    /// Made on first use, so that a command that only reads starts no threads for it.
    writer: Option<IndexWriter>,
    grams: grams::Collector,
    /// Since when, and how many bytes.
    uncommitted: Option<(Instant, usize)>,
}

impl Feed {
    fn add(&mut self, index: &Index, catalog: &Catalog, position: u32) -> anyhow::Result<()> {
        let version = catalog.version_table().at(position).clone();
        let mut document = TantivyDocument::new();
        document.add_u64(folder::POSITION, position.into());
        if let Some(text) = catalog.texts.get_for_index(&version.body)? {
            let title = fold(&version.title);
            for gram in self.grams.distinct([&title, text.folded()]) {
                document.add_u64(folder::GRAMS, gram.into());
            }
            document.add_text(folder::TITLE, &title);
            document.add_text(folder::BODY, text.folded());
            // In a field of its own, an id such as `3` or `a` would be a rare word, and outweigh a question's others.
            document.add_text(folder::BODY, fold(&version.document_id));
        } else {
            document.add_u64(folder::GRAMS, folder::DAMAGED);
        }
        let writer = match &mut self.writer {
            Some(writer) => writer,
            none => none.insert(writer(index)?),
        };
        writer.add_document(document)?;
        self.uncommitted.get_or_insert_with(|| (Instant::now(), 0)).1 +=
            version.body.size_bytes as usize + version.title.len();
        Ok(())
    }

    fn commit(&mut self, stamp: &str) -> anyhow::Result<()> {
        if let Some(writer) = &mut self.writer {
            let mut commit = writer.prepare_commit()?;
            commit.set_payload(stamp);
            commit.commit()?;
        }
        self.uncommitted = None;
        Ok(())
    }
}
