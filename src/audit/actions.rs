//! Matching required actions with succeeded ones.

use serde_json::{Map, Value};

use crate::api::proto::{Action, ActionClaim};

/// Whether each claim can be given an action of its own.
pub fn all_matched<'a>(claims: &[ActionClaim], actions: impl Iterator<Item = &'a Action>) -> bool {
    if claims.is_empty() {
        return true;
    }
    let actions: Vec<_> = actions.map(|action| (&action.tool, members(&action.arguments_json))).collect();
    let fitting = |claim: &ActionClaim| {
        let wanted = members(&claim.arguments_json);
        let fits = |&index: &usize| {
            let (tool, given) = &actions[index];
            **tool == claim.tool && wanted.as_ref().zip(given.as_ref()).is_some_and(|(part, all)| is_part(part, all))
        };
        (0..actions.len()).filter(fits).collect()
    };
    let choices: Vec<Vec<usize>> = claims.iter().map(fitting).collect();
    let mut owners = vec![None; actions.len()];
    (0..claims.len()).all(|claim| assign(claim, &choices, &mut owners, &mut vec![false; actions.len()]))
}

/// Finds the claim an action, moving earlier claims to other actions if need be.
fn assign(claim: usize, choices: &[Vec<usize>], owners: &mut [Option<usize>], tried: &mut [bool]) -> bool {
    choices[claim].iter().any(|&action| {
        let is_free = !std::mem::replace(&mut tried[action], true)
            && owners[action].is_none_or(|owner| assign(owner, choices, owners, tried));
        if is_free {
            owners[action] = Some(claim);
        }
        is_free
    })
}

fn members(json: &str) -> Option<Map<String, Value>> {
    if json.is_empty() { Some(Map::new()) } else { serde_json::from_str(json).ok() }
}

fn is_part(part: &Map<String, Value>, all: &Map<String, Value>) -> bool {
    part.iter().all(|(name, value)| all.get(name).is_some_and(|other| equal(value, other)))
}

/// As JSON values: `1` equals `1.0`.
fn equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) if left.is_f64() || right.is_f64() => {
            left.as_f64() == right.as_f64()
        }
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| equal(left, right))
        }
        (Value::Object(left), Value::Object(right)) => left.len() == right.len() && is_part(left, right),
        _ => left == right,
    }
}
