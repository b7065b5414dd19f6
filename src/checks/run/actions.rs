//! Pairing each claimed action with a succeeded action of its own.

use std::collections::HashMap;

use fixedbitset::FixedBitSet;

use crate::api::{
    error::Result,
    json::Json,
    proto::{Action, ActionClaim, ActionState},
};

/// For each claim, the index of its action. As many claims get one as any assignment allows.
pub(super) fn assign(claims: &[ActionClaim], actions: &[Action]) -> Result<Vec<Option<usize>>> {
    if claims.is_empty() {
        return Ok(Vec::new());
    }
    let nothing = FixedBitSet::with_capacity(actions.len());
    let mut having: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, action) in actions.iter().enumerate().filter(|(_, action)| action.state() == ActionState::Succeeded) {
        for feature in features(&action.tool, &action.arguments_json)? {
            having.entry(feature).or_default().push(index);
        }
    }
    let mut fits = Vec::with_capacity(claims.len());
    for claim in claims {
        let mut fitting = nothing.clone();
        fitting.insert_range(..);
        for feature in features(&claim.tool, &claim.arguments_json)? {
            let mut with_feature = nothing.clone();
            with_feature.extend(having.get(&feature).into_iter().flatten().copied());
            fitting.intersect_with(&with_feature);
        }
        fits.push(fitting);
    }

    let mut matching = Matching { fits, owners: vec![None; actions.len()], taken: nothing.clone() };
    for claim in 0..claims.len() {
        matching.seat(claim, &mut nothing.clone());
    }
    let mut assigned = vec![None; claims.len()];
    for (action, claim) in matching.owners.into_iter().enumerate().filter_map(|(action, owner)| Some((action, owner?)))
    {
        assigned[claim] = Some(action);
    }
    Ok(assigned)
}

/// A claim fits an action that has all of its features: its tool and each of its members.
fn features(tool: &str, arguments_json: &str) -> Result<Vec<String>> {
    let mut features = Json::canonical_members(&Json::arguments(arguments_json)?);
    features.push(format!("tool {tool}"));
    Ok(features)
}

/// Bipartite matching by augmenting paths.
struct Matching {
    fits: Vec<FixedBitSet>,
    owners: Vec<Option<usize>>,
    taken: FixedBitSet,
}

impl Matching {
    /// Finds the claim an action, moving other claims to other actions if it must.
    fn seat(&mut self, claim: usize, tried: &mut FixedBitSet) -> bool {
        // The latest fit is the one that a conversation most likely means.
        let mut seat = self.fits[claim].difference(&self.taken).next_back();
        while seat.is_none() {
            let Some(action) = self.fits[claim].difference(tried).next() else { return false };
            tried.insert(action);
            seat = self.owners[action].is_some_and(|owner| self.seat(owner, tried)).then_some(action);
        }
        seat.inspect(|&action| {
            self.owners[action] = Some(claim);
            self.taken.insert(action);
        })
        .is_some()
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
            let state = ActionState::Succeeded.into();
            let action = |bits| Action { tool: "t".into(), arguments_json: json(bits), state, ..Action::default() };
            let actions: Vec<_> = done.iter().map(action).collect();

            let assigned = assign(&claimed.iter().map(claim).collect::<Vec<_>>(), &actions).unwrap();

            for (bits, action) in claimed.iter().zip(&assigned) {
                assert!(action.is_none_or(|action| done[action] & bits == *bits));
            }
            assert_eq!(assigned.iter().flatten().count(), most_matched(&claimed, &mut done), "{claimed:?} {done:?}");
        }
    }
}
