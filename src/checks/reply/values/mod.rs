//! Numbers, dates, times and identifiers.

use std::ops::Range;

use super::{evidence::Evidence, finding::Finding, scope::Scopes, view::View};

#[derive(Default)]
pub struct Index {}

pub struct ValueMention {
    pub range: Range<usize>,
}

pub fn find(_view: &View) -> Vec<ValueMention> {
    Vec::new()
}

pub fn judge(_view: &View, _mentions: &[ValueMention], _evidence: &Evidence, _scopes: &Scopes) -> Vec<Finding> {
    Vec::new()
}
