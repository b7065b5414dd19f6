//! Pairing each claimed action with a succeeded action of its own.

use std::collections::HashSet;

use fixedbitset::FixedBitSet;

use super::EventId;
use crate::api::{
    error::{Error, Result},
    json::{Json, Members},
    limits,
    proto::{Action, ActionClaim},
    validate,
};

/// A valid [`ActionClaim`], ready to compare.
pub struct ActionPattern {
    pub tool: String,
    /// The canonical text of each member.
    arguments: Vec<String>,
    result: Vec<String>,
    /// The sequence at which the last of the actions that it replaces began.
    replaces_until: Option<u32>,
}

/// The action that bears a claim out, with those of its own members that the claim names.
pub struct NamedAction {
    pub id: String,
    pub arguments: Members,
    pub result: Members,
}

impl ActionPattern {
    pub fn parse(claim: &ActionClaim) -> Result<Self> {
        validate::name("tool", &claim.tool)?;
        if claim.replaces.len() > limits::LIST_ITEMS {
            return Err(Error::too_large(format!("replaces has more than {} ids", limits::LIST_ITEMS)));
        }
        claim.replaces.iter().try_for_each(|id| validate::name("replaces", id))?;
        Ok(Self {
            tool: claim.tool.clone(),
            arguments: Json::canonical_members(&Json::field("arguments_json", &claim.arguments_json)?),
            result: Json::canonical_members(&Json::field("result_json", &claim.result_json)?),
            replaces_until: claim.replaces.iter().filter_map(|id| Some(EventId::parse(id)?.sequence)).max(),
        })
    }

    pub fn names_arguments(&self) -> bool {
        !self.arguments.is_empty()
    }

    pub fn names_result(&self) -> bool {
        !self.result.is_empty()
    }

    /// The members as the record has them: a claim may spell an equal number in a misleading way.
    pub fn select(&self, action: &Action, arguments_json: &str, result: &str) -> NamedAction {
        let named = |json: &str, wanted: &[String]| {
            let mut members = Json::object(json).unwrap_or_default();
            members.retain(|member| wanted.binary_search(&Json::canonical_member(member)).is_ok());
            members
        };
        NamedAction {
            id: action.id.clone(),
            arguments: named(arguments_json, &self.arguments),
            result: named(result, &self.result),
        }
    }
}

/// A maximum bipartite matching, grown by augmenting paths as actions are offered.
///
/// An action that has a claim keeps one, so those that are offered first are preferred, and the others need no memory.
pub struct ActionMatcher<'a> {
    patterns: &'a [ActionPattern],
    /// The actions that have a claim, each with all the claims that it fits.
    actions: Vec<(Action, FixedBitSet)>,
    /// For each claim, an index into `actions`.
    owners: Vec<Option<usize>>,
    unmatched: FixedBitSet,
}

impl<'a> ActionMatcher<'a> {
    pub fn new(patterns: &'a [ActionPattern]) -> Self {
        let mut unmatched = FixedBitSet::with_capacity(patterns.len());
        unmatched.insert_range(..);
        Self { patterns, actions: Vec::new(), owners: vec![None; patterns.len()], unmatched }
    }

    /// Whether a claim of this tool still lacks an action.
    pub fn wants(&self, tool: &str) -> bool {
        self.unmatched.ones().any(|claim| self.patterns[claim].tool == tool)
    }

    /// Offers a succeeded action. Its arguments, or its result, may be left empty if no claim of its tool names any.
    pub fn offer(&mut self, action: &Action, arguments_json: &str, result: &str) {
        let members = |json| -> HashSet<String> {
            Json::object(json).unwrap_or_default().iter().map(Json::canonical_member).collect()
        };
        let (arguments, result) = (members(arguments_json), members(result));
        let began = EventId::parse(&action.id).map(|event| event.sequence);
        let mut fits = FixedBitSet::with_capacity(self.patterns.len());
        for (claim, pattern) in self.patterns.iter().enumerate() {
            let is_fit = pattern.tool == action.tool
                && (pattern.replaces_until.is_none() || pattern.replaces_until < began)
                && pattern.arguments.iter().all(|member| arguments.contains(member))
                && pattern.result.iter().all(|member| result.contains(member));
            fits.set(claim, is_fit);
        }
        self.actions.push((action.clone(), fits));
        if !self.augment(self.actions.len() - 1, &mut FixedBitSet::with_capacity(self.patterns.len())) {
            self.actions.pop();
        }
    }

    /// Finds the action a claim, moving other actions to other claims if it must.
    fn augment(&mut self, action: usize, tried: &mut FixedBitSet) -> bool {
        if let Some(claim) = self.actions[action].1.intersection(&self.unmatched).next() {
            self.unmatched.remove(claim);
            self.owners[claim] = Some(action);
            return true;
        }
        while let Some(claim) = self.actions[action].1.difference(tried).next() {
            tried.insert(claim);
            if self.owners[claim].is_some_and(|owner| self.augment(owner, tried)) {
                self.owners[claim] = Some(action);
                return true;
            }
        }
        false
    }

    /// For each claim, its action.
    pub fn assigned(&self) -> impl Iterator<Item = Option<&Action>> {
        self.owners.iter().map(|owner| owner.map(|action| &self.actions[action].0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Tries every assignment.
    fn most_matched(claims: &[u8], actions: &mut Vec<u8>) -> usize {
        let Some((claim, rest)) = claims.split_first() else { return 0 };
        let mut best = most_matched(rest, actions);
        for index in 0..actions.len() {
            if actions[index] & claim == *claim {
                let action = actions.remove(index);
                best = best.max(1 + most_matched(rest, actions));
                actions.insert(index, action);
            }
        }
        best
    }

    #[test]
    fn it_matches_as_many_claims_as_any_assignment() {
        let json = |bits: &u8| {
            let members: Vec<_> =
                (0..4).filter(|bit| bits >> bit & 1 == 1).map(|bit| format!(r#""k{bit}": 1"#)).collect();
            format!("{{{}}}", members.join(","))
        };
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let claimed: Vec<_> = (0..5).map(|_| random.u8(..16) & random.u8(..16)).collect();
            let mut done: Vec<_> = (0..5).map(|_| random.u8(..16)).collect();
            let claim = |bits| ActionClaim { tool: "t".into(), arguments_json: json(bits), ..ActionClaim::default() };
            let patterns: Vec<_> = claimed.iter().map(|bits| ActionPattern::parse(&claim(bits)).unwrap()).collect();
            let mut matcher = ActionMatcher::new(&patterns);

            for (index, bits) in done.iter().enumerate() {
                let action = Action { id: index.to_string(), tool: "t".into(), ..Action::default() };
                matcher.offer(&action, &json(bits), "");
            }

            let assigned: Vec<_> =
                matcher.assigned().map(|action| action.map(|a| a.id.parse::<usize>().unwrap())).collect();
            for (bits, action) in claimed.iter().zip(&assigned) {
                assert!(action.is_none_or(|action| done[action] & bits == *bits));
            }
            assert_eq!(assigned.iter().flatten().count(), most_matched(&claimed, &mut done), "{claimed:?} {done:?}");
        }
    }
}
