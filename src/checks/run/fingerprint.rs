//! Knowing a conversation again when its next request comes, from nothing but its messages.
//!
//! A fingerprint covers what the user and the assistant said, the calls, and the results that the last response was
//! given. It leaves out what frameworks rewrite between requests: the system's prompt, arguments and white space.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use crate::checks::transcript::{Call, Item};

/// The most calls in one response after which a conversation is still known again.
const PARALLEL_CALLS: usize = 64;

pub struct Fingerprints {
    /// Those that the conversation may have had after its last response, which the request does not delimit.
    pub before: Vec<String>,
    /// The one that it has after this response.
    pub after: String,
}

impl Fingerprints {
    pub fn of(labels: &BTreeMap<String, String>, request: &[Item], response: &[Item]) -> Self {
        let mut said = Sha256::new();
        labels.iter().for_each(|(name, value)| add(&mut said, &[name, value]));
        // For each count of calls, the hash of their results.
        let mut results = vec![Sha256::new()];
        let (mut last_response, mut calls_in_turn) = (None, 0);
        for item in request {
            add_item(&mut said, item);
            match item {
                Item::Call(Call { result, is_vendors: false, .. }) => {
                    let mut next = results[results.len() - 1].clone();
                    add(&mut next, &[result.as_ref().map_or("", |result| result.text.sha256())]);
                    results.push(next);
                    calls_in_turn += 1;
                    last_response = Some((said.clone(), calls_in_turn));
                }
                Item::Reply(_) => last_response = Some((said.clone(), calls_in_turn)),
                Item::NewTurn => calls_in_turn = 0,
                _ => {}
            }
        }
        let mut before = Vec::new();
        if let Some((said, calls)) = last_response {
            before.extend(results.iter().rev().take(calls.min(PARALLEL_CALLS) + 1).map(|given| finish(&said, given)));
        }
        response.iter().for_each(|item| add_item(&mut said, item));
        Self { before, after: finish(&said, &results[results.len() - 1]) }
    }
}

fn add_item(hash: &mut Sha256, item: &Item) {
    match item {
        Item::User(passage) => add(hash, &["user", passage.text.body().trim()]),
        Item::Source(passage) => add(hash, &["source", passage.text.sha256()]),
        Item::Reply(reply) => reply.text.split_whitespace().for_each(|word| hash.update(word)),
        Item::Call(call) if !call.is_vendors => add(hash, &["call", &call.id, &call.tool]),
        _ => {}
    }
}

/// No text has the byte that parts them.
fn add(hash: &mut Sha256, parts: &[&str]) {
    for part in parts {
        hash.update([0xff]);
        hash.update(part);
    }
    hash.update([0xff]);
}

fn finish(said: &Sha256, results: &Sha256) -> String {
    const_hex::encode(said.clone().chain_update(results.clone().finalize()).finalize())
}
