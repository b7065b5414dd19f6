//! Taking secret arguments out of a conversation's calls.

use std::{collections::BTreeMap, sync::Arc};

use serde_json::value::RawValue;

use super::{Call, Item};
use crate::checks::text::Text;

/// A shorter string is in a result by chance, and its mask would be much longer.
const SHORTEST_SECRET_BYTES: usize = 4;
const MASK: &str = "****";

pub fn omit_arguments(items: &mut [Item], names: &[String]) {
    for item in items.iter_mut().filter(|_| !names.is_empty()) {
        if let Item::Call(call) = item {
            omit(call, names);
        }
    }
}

fn omit(call: &mut Call, names: &[String]) {
    let Ok(mut members) = serde_json::from_str::<BTreeMap<String, Box<RawValue>>>(&call.arguments_json) else {
        if names.iter().any(|name| call.arguments_json.contains(name)) {
            let malformed = std::mem::take(&mut call.arguments_json);
            mask(call, &malformed);
        }
        return;
    };
    let omitted: Vec<_> = names.iter().filter_map(|name| members.remove(name)).collect();
    for value in &omitted {
        if let Ok(secret) = serde_json::from_str::<String>(value.get()) {
            mask(call, value.get().trim_matches('"'));
            mask(call, &secret);
        }
    }
    if !omitted.is_empty() {
        call.arguments_json = serde_json::to_string(&members).unwrap_or_default();
    }
}

/// Frameworks repeat a call's arguments in their errors.
fn mask(call: &mut Call, secret: &str) {
    if let Some(result) = &mut call.result
        && secret.len() >= SHORTEST_SECRET_BYTES
        && result.text.body().contains(secret)
    {
        result.text = Arc::new(Text::new(result.text.body().replace(secret, MASK)));
    }
}
