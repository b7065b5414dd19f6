//! Which of a turn's failures stand, by each version of the rules.

use std::collections::{HashMap, HashSet};

use super::{actions, text};
use crate::api::proto::Action;

/// The server's own tools.
pub const SEARCH: &str = "search";
pub const READ: &str = "read";
pub const RESERVE: &str = "reserve";

#[derive(Default)]
pub struct TurnFailures {
    /// Version 1: the tools with a failure that no success has followed.
    tools: HashSet<String>,
    /// Since version 2: the failed actions that no success with equal arguments has followed, by tool and arguments.
    actions: HashMap<String, HashMap<Option<String>, Vec<usize>>>,
    has_denial: bool,
}

/// A hash that equal arguments share. Those that were not recorded equal no others.
fn fingerprint(action: &Action) -> Option<String> {
    if action.arguments_omitted {
        return None;
    }
    Some(text::sha256(&actions::members(&action.arguments_json)?.join(",")))
}

impl TurnFailures {
    pub fn action_failed(&mut self, index: usize, action: &Action) {
        self.tools.insert(action.tool.clone());
        self.actions.entry(action.tool.clone()).or_default().entry(fingerprint(action)).or_default().push(index);
    }

    pub fn action_succeeded(&mut self, action: &Action) {
        self.tools.remove(&action.tool);
        if let Some(failed) = self.actions.get_mut(&action.tool)
            && let arguments @ Some(_) = fingerprint(action)
        {
            failed.remove(&arguments);
        }
    }

    pub fn reserve_failed(&mut self) {
        self.tools.insert(RESERVE.to_owned());
    }

    pub fn reserve_succeeded(&mut self) {
        self.tools.remove(RESERVE);
    }

    pub fn denied(&mut self, tool: &str) {
        if tool != SEARCH && tool != READ {
            self.tools.insert(tool.to_owned());
            self.has_denial = true;
        }
    }

    pub fn any_stands_in_version_1(&self) -> bool {
        !self.tools.is_empty()
    }

    pub fn has_denial(&self) -> bool {
        self.has_denial
    }

    /// The failed actions that stand since version 2, unless a proposal replaces them.
    pub fn standing_actions(&self) -> impl Iterator<Item = usize> {
        self.actions.values().flat_map(HashMap::values).flatten().copied()
    }
}
