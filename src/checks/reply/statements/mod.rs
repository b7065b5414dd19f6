//! What a reply says, sentence by sentence: its actions, values, quotes and citations.
//!
//! It knows nothing of the evidence. Every offset is one of the reply itself.

mod action;
mod arithmetic;
mod examples;
mod json;
mod layout;
mod markers;
mod prose;
mod quote;
mod report;
mod spelled;
mod value;
mod view;

use std::ops::Range;

pub use self::{
    action::{Action, Firmness},
    arithmetic::Calculation,
    json::{is_json, values_of_json},
    layout::Block,
    markers::{Label, Marker, Placement},
    prose::reasoning_end,
    quote::{Presentation, Quote, UNATTRIBUTED},
    report::{Command, Count, Effort, EffortKind, Output, Reports, Status},
    value::{Stance, StatedValue, values},
    view::{View, holding},
};
use crate::{api::proto::MentionKind, checks::reply::lexicon::Class};

/// Words that look like a statement, and are not judged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PassedOver {
    pub kind: MentionKind,
    pub range: Range<usize>,
    pub reason: &'static str,
}

impl PassedOver {
    pub fn action(range: Range<usize>, reason: &'static str) -> Self {
        Self { kind: MentionKind::Action, range, reason }
    }
}

pub struct Statements<'a> {
    pub view: &'a View<'a>,
    pub actions: Vec<Action<'a>>,
    pub values: Vec<StatedValue>,
    pub quotes: Vec<Quote<'a>>,
    pub reports: Reports<'a>,
    /// The verbs that state no action.
    pub passed_over: Vec<PassedOver>,
}

impl<'a> Statements<'a> {
    pub fn of(view: &'a View<'a>) -> Self {
        let mut passed_over = Vec::new();
        let actions = action::find(view, &mut passed_over);
        let reports = Reports::of(view, !actions.is_empty());
        Self { view, actions, values: values(view), quotes: quote::find(view), reports, passed_over }
    }

    /// The values that start in this range.
    pub fn values_in(&self, range: &Range<usize>) -> &[StatedValue] {
        let place = |offset| self.values.partition_point(|value| value.range.start < offset);
        &self.values[place(range.start)..place(range.end)]
    }

    /// Whether any sentence has a word of this class.
    pub fn has(&self, class: Class) -> bool {
        (0..self.view.sentences().len()).any(|sentence| self.view.classes(sentence).has(class))
    }
}
