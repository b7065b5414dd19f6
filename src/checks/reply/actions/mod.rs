//! Claims that the agent has changed something.

use super::{evidence::Evidence, finding::Finding, values::ValueMention, view::View};

#[derive(Debug, Default)]
pub struct Index {}

pub fn judge(_view: &View, _values: &[ValueMention], _evidence: &Evidence) -> Vec<Finding> {
    Vec::new()
}
