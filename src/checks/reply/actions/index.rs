//! What is kept of a conversation between its replies, so that no reply reads the history again.

use std::{
    cell::{Ref, RefCell},
    rc::Rc,
};

use rustc_hash::FxHashMap;

use super::{
    arguments::Arguments,
    signs::{self, Sign},
};
use crate::checks::reply::evidence::Evidence;

#[derive(Debug, Default)]
pub struct Index {
    calls: RefCell<CallsByTool>,
    arguments: RefCell<FxHashMap<usize, Rc<Arguments>>>,
    signs: RefCell<FxHashMap<usize, Rc<[Sign]>>>,
}

#[derive(Debug, Default)]
struct CallsByTool {
    indexed: usize,
    of_tool: Vec<Vec<usize>>,
}

impl Index {
    /// For each tool, its calls in order.
    pub(super) fn calls_by_tool(&self, evidence: &Evidence) -> Ref<'_, [Vec<usize>]> {
        let is_current = {
            let calls = self.calls.borrow();
            calls.indexed == evidence.calls().len() && calls.of_tool.len() == evidence.tools().len()
        };
        if !is_current {
            let calls = &mut *self.calls.borrow_mut();
            calls.of_tool.resize_with(evidence.tools().len(), Vec::new);
            for (index, record) in evidence.calls().iter().enumerate().skip(calls.indexed) {
                calls.of_tool[record.tool].push(index);
            }
            calls.indexed = evidence.calls().len();
        }
        Ref::map(self.calls.borrow(), |calls| calls.of_tool.as_slice())
    }

    pub(super) fn arguments(&self, evidence: &Evidence, call: usize) -> Rc<Arguments> {
        let read =
            || Rc::new(Arguments::read(evidence.settings.lexicon(), &evidence.calls()[call].call.arguments_json));
        Rc::clone(self.arguments.borrow_mut().entry(call).or_insert_with(read))
    }

    pub(super) fn signs(&self, evidence: &Evidence, text: usize) -> Rc<[Sign]> {
        let find = || signs::find(evidence.settings.lexicon(), evidence.texts()[text].reading()).into();
        Rc::clone(self.signs.borrow_mut().entry(text).or_insert_with(find))
    }
}
