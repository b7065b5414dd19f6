//! One method for each RPC, and the only way to the data: it validates, reads, decides and commits.
//!
//! Slow work never runs on the writer. A method computes from immutable texts first, and the writer then
//! checks that nothing it relied on has changed. If something has, the method starts over.

mod access;
mod actions;
mod ask;
mod attach;
mod documents;
mod evidence;
mod finalize;
mod history;
mod paging;
mod read;
mod reserve;
mod search;
mod start;
mod step;
mod stock;
mod validate;
mod verify;

use std::sync::Arc;

use tokio::{
    runtime::{Handle, RuntimeFlavor},
    sync::{Semaphore, watch},
};

pub use self::{
    access::{Caller, Key},
    ask::ask,
    documents::Prepared,
    verify::verify_sources,
};
use crate::{
    catalog::Catalog,
    clock::{self, Clock, Micros},
    limits::KIB,
    store::{self, Change, Observer, Readers, Writer, lock::Lock},
};

/// Work on up to this much text takes less time than handing it to another thread would be worth.
const INLINE_BYTES: usize = 48 * KIB;
/// More than the cores, so that one slow request does not hold up the others, and few, to bound memory.
const SLOW_JOBS: usize = 8;

pub struct Options {
    /// `None`: the key in `<database>.key`, which is made on first use.
    pub key: Option<Key>,
    pub clock: Clock,
}

impl Default for Options {
    fn default() -> Self {
        Self { key: None, clock: clock::system() }
    }
}

pub struct Executor {
    catalog: Arc<Catalog>,
    readers: Arc<Readers>,
    writer: Writer,
    access: access::Access,
    clock: Clock,
    slow_jobs: Semaphore,
    lock: Lock,
}

impl Observer for Catalog {
    fn committed(&self, _requests: usize, changes: Vec<Change>) {
        self.follow(changes);
    }
}

impl Executor {
    /// Opens the locked database, creating it if need be. Must be called within a Tokio runtime.
    pub fn open(lock: Lock, options: Options) -> anyhow::Result<Self> {
        let connection = store::file::open(lock.database())?;
        let key = options.key.map_or_else(|| Key::kept_beside(lock.database()), Ok)?;
        let access = access::Access::new(&key, &store::file::token_salt(&connection)?)?;
        let readers = Arc::new(Readers::new(lock.database()));
        let catalog = Arc::new(Catalog::load(readers.clone())?);
        let writer = Writer::start(connection, options.clock.clone(), catalog.clone());
        Ok(Self { catalog, readers, writer, access, clock: options.clock, slow_jobs: Semaphore::new(SLOW_JOBS), lock })
    }

    /// Commits what is queued and closes the database. Later writes are UNAVAILABLE.
    pub async fn close(&self) {
        self.readers.close_idle();
        self.writer.close().await;
    }

    pub fn lock(&self) -> &Lock {
        &self.lock
    }

    /// False while commits fail.
    pub fn healthy(&self) -> watch::Receiver<bool> {
        self.writer.healthy()
    }

    fn now(&self) -> Micros {
        (self.clock)()
    }

    /// Does work that takes time in proportion to `bytes`, without stalling other calls.
    pub(crate) async fn compute<T>(&self, bytes: usize, work: impl FnOnce() -> T) -> T {
        if bytes <= INLINE_BYTES || Handle::current().runtime_flavor() == RuntimeFlavor::CurrentThread {
            return work();
        }
        let _turn = self.slow_jobs.acquire().await;
        tokio::task::block_in_place(work)
    }
}
