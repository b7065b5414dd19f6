//! Judging a proposal against a run's record, and writing the conclusion. Pure: no I/O, no clock.

mod actions;
mod coverage;
mod judge;
mod outcome;
mod record;
mod report;
mod rules;
mod wording;

pub use self::{
    coverage::{RequiredFact, Requirements},
    judge::{Case, judge},
    outcome::{Demands, Facts},
    record::Record,
    rules::{READ, RESERVE, SEARCH},
    wording::{Language, conclude},
};
