//! Matching claims of actions with succeeded ones.

use std::{cell::Cell, collections::HashMap};

use crate::api::{json::Json, proto::ActionClaim};

/// The members of a JSON object, sorted and in a form that equal values share. `None` for any other text.
pub fn members(json: &str) -> Option<Vec<String>> {
    if json.is_empty() {
        return Some(Vec::new());
    }
    Json::object(json).ok().map(|members| Json::canonical_members(&members))
}

/// What is so of an action, or claimed of one.
pub struct ActionFacts {
    tool: String,
    arguments: Option<Vec<String>>,
    result: Option<Vec<String>>,
}

impl ActionFacts {
    pub fn new(tool: &str, arguments_json: &str, result: &str) -> Self {
        Self { tool: tool.to_owned(), arguments: members(arguments_json), result: members(result) }
    }

    pub fn claimed(claim: &ActionClaim) -> Self {
        Self::new(&claim.tool, &claim.arguments_json, &claim.result_json)
    }

    pub fn bear_out(&self, claim: &Self) -> bool {
        self.tool == claim.tool && includes(&self.arguments, &claim.arguments) && includes(&self.result, &claim.result)
    }
}

fn includes(all: &Option<Vec<String>>, part: &Option<Vec<String>>) -> bool {
    let all = all.as_deref().unwrap_or_default();
    part.as_ref().is_some_and(|part| part.iter().all(|member| all.binary_search(member).is_ok()))
}

/// A run's required actions, each with the succeeded actions that fit it.
pub struct RequiredActions<'a> {
    claims: &'a [ActionClaim],
    facts: Vec<ActionFacts>,
    /// For each claim, the sequence numbers of the events that ended those actions.
    candidates: Vec<Vec<u32>>,
    /// Known until another candidate comes.
    are_met: Cell<Option<bool>>,
}

impl<'a> RequiredActions<'a> {
    pub fn new(claims: &'a [ActionClaim]) -> Self {
        let facts = claims.iter().map(ActionFacts::claimed).collect();
        Self { claims, facts, candidates: vec![Vec::new(); claims.len()], are_met: Cell::new(None) }
    }

    pub fn wants(&self, tool: &str) -> bool {
        self.are_met.get() != Some(true) && self.claims.iter().any(|claim| claim.tool == tool)
    }

    pub fn names_results(&self) -> bool {
        self.claims.iter().any(|claim| !claim.result_json.is_empty())
    }

    pub fn observe(&mut self, sequence: u32, action: &ActionFacts) {
        for (claim, candidates) in self.facts.iter().zip(&mut self.candidates) {
            // With as many candidates as there are claims, one is always left for this claim.
            if candidates.len() < self.claims.len() && action.bear_out(claim) {
                candidates.push(sequence);
                self.are_met.set(None);
            }
        }
    }

    /// Whether each claim can be given an action of its own.
    pub fn are_met(&self) -> bool {
        let are_met = self.are_met.get().unwrap_or_else(|| {
            let (count, mut owners) = (self.claims.len(), HashMap::new());
            (0..count).all(|claim| self.assign(claim, &mut owners, &mut vec![false; count]))
        });
        self.are_met.set(Some(are_met));
        are_met
    }

    /// Finds the claim an action, moving earlier claims to other actions if need be.
    fn assign(&self, claim: usize, owners: &mut HashMap<u32, usize>, tried: &mut [bool]) -> bool {
        tried[claim] = true;
        let candidates = &self.candidates[claim];
        if let Some(&free) = candidates.iter().find(|action| !owners.contains_key(action)) {
            owners.insert(free, claim);
            return true;
        }
        for action in candidates {
            let owner = owners[action];
            if !tried[owner] && self.assign(owner, owners, tried) {
                owners.insert(*action, claim);
                return true;
            }
        }
        false
    }
}
