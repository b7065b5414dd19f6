//! What finds and counts runs.

mod breakdown;
mod counts;
mod failures;
mod findings;
mod matches;
mod postings;
mod stats;
mod summaries;
mod tags;
mod totals;

#[cfg(test)]
mod tests;

pub use self::{
    breakdown::LabelNames,
    counts::Attention,
    findings::{add_labels, erase},
    matches::{Matches, Selection},
    stats::Stats,
    summaries::summary,
};
pub(super) use self::{
    findings::{fill, note},
    totals::note_new_run,
};
