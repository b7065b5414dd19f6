//! The labels that a request to a model gives by its own members.

use std::collections::BTreeMap;

use crate::{
    api::validate,
    checks::{text::sha256_hex, transcript::Request},
};

pub const USER_LABEL: &str = "user";
pub const MODEL_LABEL: &str = "model";

/// The labels that the caller has given win.
pub fn with_own_labels(given: &BTreeMap<String, String>, request: &Request) -> BTreeMap<String, String> {
    let own =
        [(USER_LABEL, &request.user), (MODEL_LABEL, &request.model)].into_iter().filter(|(_, value)| !value.is_empty());
    own.map(|(name, value)| (name.to_owned(), as_label(value))).chain(given.clone()).collect()
}

/// A value that no label can hold still tells one person from another.
pub(super) fn as_label(value: &str) -> String {
    if validate::name("", value).is_ok() { value.to_owned() } else { sha256_hex(value.as_bytes()) }
}

/// The labels that tell whose a conversation is.
pub fn identity(labels: &BTreeMap<String, String>) -> impl Iterator<Item = (&String, &String)> {
    labels.iter().filter(|(name, _)| *name != MODEL_LABEL)
}
