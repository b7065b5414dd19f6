//! Bounds the searching that one reply can cause, and ends it when the check is cancelled.

use std::cell::Cell;

use super::{Reason, Support};
use crate::api::limits;

/// What it costs to start on a text, however short, in bytes searched.
const TEXT_BYTES: u64 = 256;

/// The budget has run out.
#[derive(Clone, Copy, Debug)]
pub struct Exhausted;

impl Exhausted {
    /// What goes unchecked for this reason counts as missing, or else length alone would get a reply through.
    pub fn support(self) -> Support {
        let message = "The reply has too many quotes and citations to check from here on, so it needs fewer.";
        Support::Missing(Reason::new(message, []))
    }
}

pub struct Budget<'a> {
    spent_bytes: Cell<u64>,
    is_cancelled: &'a dyn Fn() -> bool,
}

impl<'a> Budget<'a> {
    pub fn new(is_cancelled: &'a dyn Fn() -> bool) -> Self {
        Self { spent_bytes: Cell::new(0), is_cancelled }
    }

    pub fn is_cancelled(&self) -> bool {
        (self.is_cancelled)()
    }

    /// Pays for a search through this many bytes.
    pub fn spend(&self, bytes: usize) -> Result<(), Exhausted> {
        self.spent_bytes.set(self.spent_bytes.get() + TEXT_BYTES + bytes as u64);
        if self.spent_bytes.get() > limits::SEARCHED_BYTES || self.is_cancelled() { Err(Exhausted) } else { Ok(()) }
    }

    /// Pays for a search that can be done without, if that leaves half of the budget to those that cannot.
    pub fn spare(&self, bytes: usize) -> bool {
        self.spent_bytes.get() + (bytes as u64) < limits::SEARCHED_BYTES / 2 && self.spend(bytes).is_ok()
    }
}
