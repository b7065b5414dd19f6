//! Slow work, done without stalling other calls.

use tokio::{
    runtime::{Handle, RuntimeFlavor},
    sync::Semaphore,
};

use super::Executor;
use crate::api::limits::KIB;

/// Work on up to this much text takes less time than handing it to another thread would be worth.
pub const INLINE_BYTES: usize = 48 * KIB;
/// More than the cores, so that one slow request does not hold up the others, and few, to bound memory.
const SLOW_JOBS: usize = 8;

pub struct Workers {
    slow_jobs: Semaphore,
}

impl Workers {
    pub fn new() -> Self {
        Self { slow_jobs: Semaphore::new(SLOW_JOBS) }
    }
}

impl Executor {
    /// Does work that takes time in proportion to `bytes`, without stalling other calls.
    pub(crate) async fn compute<T>(&self, bytes: usize, work: impl FnOnce() -> T) -> T {
        if bytes <= INLINE_BYTES || Handle::current().runtime_flavor() == RuntimeFlavor::CurrentThread {
            return work();
        }
        let _turn = self.workers.slow_jobs.acquire().await;
        tokio::task::block_in_place(work)
    }
}
