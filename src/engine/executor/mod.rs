//! One method for each RPC, and the only way to the data: it validates, reads, decides and commits.
//!
//! Slow work never runs on the writer. A method computes from immutable texts first, and the writer then
//! checks that nothing it relied on has changed. If something has, the method starts over.

mod access;
mod actions;
mod append;
mod ask;
mod attach;
mod compute;
mod documents;
mod erase;
mod evidence;
mod exchange;
mod expiry;
mod finalize;
mod history;
mod keys;
mod listing;
mod paging;
mod read;
mod reads;
mod reply;
mod report;
mod reserve;
mod restored;
mod retention;
mod seals;
mod search;
mod start;
mod step;
mod stock;
mod transcript;
mod verify;

use std::{path::Path, sync::Arc};

use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use tokio::sync::watch;

use self::compute::INLINE_BYTES;
pub(crate) use self::compute::Workers;
pub use self::{
    access::{Caller, Key, RunToken},
    ask::ask,
    reply::{check_sent_reply, is_reply_of_run},
    verify::verify_sources,
};
use crate::{
    api::{
        clock::{self, Clock, Micros},
        error::Result,
    },
    checks::reply::Settings,
    engine::{
        catalog::{Catalog, Indexer},
        signing::Signer,
        store::{
            self, Change, Context, Observer, Readers, Timeline, Writer,
            lock::{Lock, LockAttempt},
            membership::{Membership, Position},
            replication::{CommitLog, StoredEntry},
        },
    },
};

#[derive(Clone)]
pub struct Options {
    /// `None`: the key in `<database>.key`, which is made on first use.
    pub key: Option<Key>,
    pub clock: Clock,
    pub reply_settings: Settings,
    /// The log of the cluster that the database belongs to.
    pub log: Option<Arc<dyn CommitLog>>,
}

impl Default for Options {
    fn default() -> Self {
        Self { key: None, clock: clock::system(), reply_settings: Settings::default(), log: None }
    }
}

pub struct Executor {
    catalog: Arc<Catalog>,
    indexer: Arc<Indexer>,
    readers: Arc<Readers>,
    writer: Writer,
    access: access::Access,
    timeline: Arc<Timeline>,
    signer: Arc<Signer>,
    workers: Workers,
    batch_sizes: Histogram,
    lock: Arc<Lock>,
    log: Option<Arc<dyn CommitLog>>,
    reply_settings: Settings,
    erasures: erase::Erasures,
}

/// What follows each commit.
struct Followers {
    catalog: Arc<Catalog>,
    indexer: Arc<Indexer>,
    keyring: Arc<access::Keyring>,
    batch_sizes: Histogram,
}

impl Observer for Followers {
    fn committed(&self, requests: usize, changes: Vec<Change>) {
        if requests > 0 {
            self.batch_sizes.observe(requests as f64);
        }
        let mut has_published = false;
        for change in &changes {
            match change {
                Change::Published(_) => has_published = true,
                Change::Key(stored) => self.keyring.follow(stored),
                _ => {}
            }
        }
        self.catalog.follow(changes);
        if has_published {
            self.indexer.wake();
        }
    }
}

impl Executor {
    /// As [`Self::open`], for a database that nobody else should hold. It does not wait for the lock.
    pub fn lock_and_open(database: &Path, options: Options) -> anyhow::Result<Self> {
        match Lock::try_acquire(database)? {
            LockAttempt::Acquired(lock) => Self::open(lock, options),
            LockAttempt::Busy(_) => anyhow::bail!("{} is in use", database.display()),
        }
    }

    /// Opens the locked database, creating it if need be. Must be called within a Tokio runtime.
    pub fn open(lock: impl Into<Arc<Lock>>, options: Options) -> anyhow::Result<Self> {
        let lock = lock.into();
        let connection = store::file::open(lock.database())?;
        let membership = Membership::of(&connection)?;
        if membership.is_some() {
            anyhow::ensure!(
                options.log.is_some(),
                "{} is one node's copy of a cluster's data; serve it with --cluster, or take an ordinary database from it with `evidenced backup`",
                lock.database().display()
            );
            // The cluster's log makes a commit durable, and has whatever a loss of power takes from this copy.
            connection.execute_batch("PRAGMA synchronous = NORMAL")?;
        }
        let key = options.key.map_or_else(|| Key::kept_beside(lock.database()), Ok)?;
        let access = access::Access::load(&key, &connection)?;
        let signer = Arc::new(Signer::open(lock.database())?);
        let readers = Arc::new(Readers::new(lock.database()));
        let catalog = Arc::new(Catalog::load(readers.clone())?);
        let indexer = Arc::new(Indexer::start(catalog.clone(), store::sidecar::beside(lock.database(), ".index"))?);
        let batch_sizes = Histogram::new(exponential_buckets(1.0, 2.0, 11));
        let followers = Followers {
            batch_sizes: batch_sizes.clone(),
            catalog: catalog.clone(),
            indexer: indexer.clone(),
            keyring: access.keyring.clone(),
        };
        let timeline = Arc::new(Timeline::resume(&connection, options.clock)?);
        let context = Context { timeline: timeline.clone(), signer: signer.clone(), log: options.log.clone() };
        let position = membership.map(|membership| membership.position).unwrap_or_default();
        let writer = Writer::start(connection, context, position, Arc::new(followers));
        Ok(Self {
            catalog,
            indexer,
            readers,
            writer,
            access,
            timeline,
            signer,
            workers: Workers::new(),
            batch_sizes,
            lock,
            log: options.log,
            reply_settings: options.reply_settings,
            erasures: erase::Erasures::default(),
        })
    }

    /// Commits what is queued and closes the database. Later writes are UNAVAILABLE.
    pub async fn close(&self) {
        self.compute(usize::MAX, || self.indexer.stop()).await;
        self.readers.close_idle();
        self.writer.close().await;
    }

    /// Lets the search index catch up for good, so that the next start finds it complete. Call it before `close`.
    pub async fn finish_indexing(&self) {
        self.compute(usize::MAX, || self.indexer.finish()).await;
    }

    pub fn lock(&self) -> &Lock {
        &self.lock
    }

    /// In a cluster, the last entry of the log that this node has taken in.
    pub fn position(&self) -> watch::Receiver<Position> {
        self.writer.position()
    }

    /// Takes in what another node has committed.
    pub async fn apply(&self, entries: Vec<StoredEntry>) -> Result<()> {
        self.writer.apply(entries).await
    }

    /// False while commits fail.
    pub fn healthy(&self) -> watch::Receiver<bool> {
        self.writer.healthy()
    }

    /// How many requests each commit has covered.
    pub(crate) fn batch_sizes(&self) -> Histogram {
        self.batch_sizes.clone()
    }

    pub(crate) fn queue_depth(&self) -> usize {
        self.writer.queue_depth()
    }

    fn now(&self) -> Micros {
        self.timeline.now()
    }
}
