//! Bounds the searching that the quotes and citations of one reply can cause.

use std::{cell::Cell, ops::Range};

use super::finding::Finding;
use crate::api::{
    limits,
    proto::{MentionKind, MentionStatus},
};

/// What it costs to start on a text, however short, in bytes searched.
const TEXT_BYTES: u64 = 256;

/// The budget has run out.
#[derive(Clone, Copy, Debug)]
pub struct Exhausted;

impl Exhausted {
    /// What goes unchecked for this reason fails, or else length alone would get a reply through.
    pub fn finding(self, kind: MentionKind, range: Range<usize>) -> Finding {
        let message = "The reply has too many quotes and citations to check from here on, so it needs fewer.";
        Finding::new(kind, MentionStatus::Unsupported, range, message)
    }
}

#[derive(Default)]
pub struct Budget {
    spent_bytes: Cell<u64>,
}

impl Budget {
    /// Pays for a search through this many bytes.
    pub fn spend(&self, bytes: usize) -> Result<(), Exhausted> {
        self.spent_bytes.set(self.spent_bytes.get() + TEXT_BYTES + bytes as u64);
        if self.spent_bytes.get() > limits::SEARCHED_BYTES { Err(Exhausted) } else { Ok(()) }
    }

    /// Pays for a search that can be done without, if that leaves half of the budget to those that cannot.
    pub fn spare(&self, bytes: usize) -> bool {
        self.spent_bytes.get() + (bytes as u64) < limits::SEARCHED_BYTES / 2 && self.spend(bytes).is_ok()
    }
}
