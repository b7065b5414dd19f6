//! Room for the bodies that the gateway holds.
//!
//! A model's call lasts long and its response's length is rarely known, so a body is charged as it grows.

use std::sync::Arc;

use bytes::Bytes;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, SemaphorePermit};

use crate::api::{
    error::{Error, Result},
    limits::{self, KIB, MIB},
};

const POOL_BYTES: usize = 384 * MIB;
/// Only small bodies may take the last of the pool, so that large ones cannot crowd them out.
const RESERVE_BYTES: usize = 64 * MIB;
/// A buffer may grow to half as much again, which still leaves the reserve.
const LARGE_BODIES_BYTES: usize = 192 * MIB;
const LONGEST_WAIT: std::time::Duration = std::time::Duration::from_secs(30);
const SMALL_BODY_BYTES: usize = 256 * KIB;
/// What a call takes beside each body.
const OVERHEAD_BYTES: usize = 16 * KIB;
/// The chunks of a body that is passed on as it comes.
const STREAM_BYTES: usize = 64 * KIB;

pub struct Memory {
    pool: Arc<Semaphore>,
    /// Large requests queue here, so that a burst of them does not empty the pool.
    turns: Semaphore,
    /// Asks connections to close once their calls are over, and so to give back what they hold.
    pub crowded: Notify,
}

/// Charged for until it, or the last of its [`Bytes`], is dropped.
pub struct Buffer {
    bytes: Vec<u8>,
    limit: usize,
    permit: OwnedSemaphorePermit,
    memory: Arc<Memory>,
}

impl Memory {
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            pool: Semaphore::new(POOL_BYTES).into(),
            turns: Semaphore::new(LARGE_BODIES_BYTES),
            crowded: Notify::new(),
        })
    }

    /// An empty buffer that takes up to `limit` bytes.
    pub fn buffer(self: &Arc<Self>, limit: usize) -> Result<Buffer> {
        Ok(Buffer { bytes: Vec::new(), limit, permit: self.take(OVERHEAD_BYTES, 0)?, memory: self.clone() })
    }

    /// Waits until the large requests before this one leave room for a body of this length. It waits for no longer
    /// than a stalled caller could hold up the others, and the pool has the last word.
    pub async fn wait_for_turn(&self, length: u64) -> Option<SemaphorePermit<'_>> {
        let bytes = u32::try_from(length)
            .ok()
            .filter(|&bytes| (SMALL_BODY_BYTES..=limits::REQUEST_BYTES).contains(&(bytes as usize)))?;
        tokio::time::timeout(LONGEST_WAIT, self.turns.acquire_many(bytes)).await.ok()?.ok()
    }

    pub fn room_for_stream(&self) -> Result<OwnedSemaphorePermit> {
        self.take(STREAM_BYTES, 0)
    }

    pub fn held_bytes(&self) -> usize {
        POOL_BYTES - self.pool.available_permits()
    }

    fn take(&self, bytes: usize, leaving: usize) -> Result<OwnedSemaphorePermit> {
        if self.pool.available_permits() >= bytes + leaving
            && let Ok(permit) = self.pool.clone().try_acquire_many_owned(bytes as u32)
        {
            return Ok(permit);
        }
        self.crowded.notify_waiters();
        Err(Error::overloaded("the gateway is at capacity"))
    }
}

impl Buffer {
    /// Refuses a body of this length if it is over the limit.
    pub fn ensure_fits(&self, bytes: usize) -> Result<()> {
        if bytes > self.limit {
            return Err(Error::too_large(format!("it is larger than {} MiB", self.limit / MIB)));
        }
        Ok(())
    }

    pub fn push(&mut self, chunk: &[u8]) -> Result<()> {
        let (needed, capacity) = (self.bytes.len() + chunk.len(), self.bytes.capacity());
        self.ensure_fits(needed)?;
        if needed > capacity {
            let grown = (capacity + capacity / 2).clamp(needed, self.limit);
            let leaving = if grown > SMALL_BODY_BYTES { RESERVE_BYTES } else { 0 };
            self.permit.merge(self.memory.take(grown - capacity, leaving)?);
            self.bytes.reserve_exact(grown - self.bytes.len());
        }
        self.bytes.extend_from_slice(chunk);
        Ok(())
    }

    pub fn freeze(self) -> Bytes {
        Bytes::from_owner(self)
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::error::ErrorReason;

    #[test]
    fn large_bodies_leave_room_for_small_ones_and_all_is_given_back() {
        let memory = Memory::new();
        let others = memory.take(POOL_BYTES - RESERVE_BYTES, 0).unwrap();
        let mut buffer = memory.buffer(MIB).unwrap();

        buffer.push(&vec![0; SMALL_BODY_BYTES]).unwrap();
        assert_eq!(buffer.push(&[0]).unwrap_err().reason, ErrorReason::Overloaded);
        drop(others);
        buffer.push(&[0]).unwrap();
        assert_eq!(buffer.push(&vec![0; MIB]).unwrap_err().reason, ErrorReason::LimitExceeded);

        let bytes = buffer.freeze();
        assert!(memory.held_bytes() > bytes.len());
        drop(bytes);
        assert_eq!(memory.held_bytes(), 0);
    }
}
