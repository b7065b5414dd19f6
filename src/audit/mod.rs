//! A second opinion on what the server recorded, from bytes, hashes and ledger entries.
//!
//! It shares no checking code with the executor, so that one mistake cannot hide in both. It leaves typography,
//! word edges and the conclusion's wording alone. [`audit_run`] judges one run, and [`Ledger`] folds the ledger
//! entry by entry, so memory does not grow with the number of runs.

mod actions;
mod archive;
mod citations;
mod conclusion;
mod coverage;
mod frozen;
mod history;
mod ledger;
mod outcome;
mod replay;
#[cfg(test)]
mod tests;

use std::fmt;

pub use self::{
    archive::{Archive, MemoryArchive, Version},
    frozen::Frozen,
    ledger::Ledger,
};
use crate::api::proto::{Event, LedgerEntry, Ratio, Run};

/// The kinds of fault. None makes up for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Check {
    /// Events count from 1 without gaps, and each can follow from those before it.
    Sequence,
    /// The run's steps are its record's, and within its budget.
    Steps,
    /// The rules allow each tool that ran and each document that was seen, and no tool that was denied.
    Permission,
    /// The run closed when it had to, and took no step afterwards.
    Closing,
    /// Each citation is a true place in a version that the run had read and that was current.
    Support,
    /// The card's facts and the required claims are cited.
    Coverage,
    /// No place is cited twice.
    Duplicates,
    /// The record bears out the outcome.
    Outcome,
    /// A conclusion lists the record's receipts, actions, shortages and denials.
    Effects,
    /// Receipts and ledger entries pair up.
    Receipts,
    /// Each item's entries sum to its stock, without gaps and never below zero.
    Ledger,
}

/// Where a fault lies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    /// `event` is a sequence number, or `None` for the run as a whole.
    Run {
        id: String,
        event: Option<u32>,
    },
    Item {
        id: String,
        revision: u64,
    },
    Ledger,
}

/// Something that does not add up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub check: Check,
    pub subject: Subject,
    pub cause: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.subject {
            Subject::Run { id, event: Some(event) } => write!(formatter, "run {id:?}, event {event}"),
            Subject::Run { id, event: None } => write!(formatter, "run {id:?}"),
            Subject::Item { id, revision } => write!(formatter, "item {id:?}, revision {revision}"),
            Subject::Ledger => write!(formatter, "ledger"),
        }?;
        write!(formatter, ": {}", self.cause)
    }
}

/// One conclusion's ratios, counted afresh. A total of 0 means "not applicable".
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tally {
    pub event: u32,
    pub support: Ratio,
    pub coverage: Ratio,
}

/// What the audit of one run found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    pub findings: Vec<Finding>,
    /// One for each conclusion, in order.
    pub tallies: Vec<Tally>,
}

impl Report {
    pub fn passes(&self, check: Check) -> bool {
        self.findings.iter().all(|finding| finding.check != check)
    }
}

/// Judges a run as GetRun returns it, with all its events and the ledger entries that name it.
pub fn audit_run(run: &Run, events: &[Event], entries: &[LedgerEntry], archive: &dyn Archive) -> Report {
    let mut notes = Notes { run_id: &run.id, event: None, report: Report::default() };
    replay::check(run, events, archive, &mut notes);
    ledger::pair(events, entries, &mut notes);
    notes.report
}

/// Collects one run's findings, each at the event in hand.
struct Notes<'a> {
    run_id: &'a str,
    event: Option<u32>,
    report: Report,
}

impl Notes<'_> {
    fn fault(&mut self, check: Check, cause: impl fmt::Display) {
        let subject = Subject::Run { id: self.run_id.to_owned(), event: self.event };
        self.report.findings.push(Finding { check, subject, cause: cause.to_string() });
    }

    fn require(&mut self, holds: bool, check: Check, cause: impl fmt::Display) {
        if !holds {
            self.fault(check, cause);
        }
    }
}
