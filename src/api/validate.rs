//! Checks on single fields. Each message starts with the field's name.

use std::collections::{BTreeMap, HashSet};

use prost::Message;

use crate::api::{
    error::{Error, ErrorReason, Result},
    limits,
    proto::{ClaimCheck, Source},
};

pub const FEWER_CLAIMS: &str = "send fewer or shorter claims";

/// An id, tool name or key that must be given.
pub fn name(field: &str, value: &str) -> Result<()> {
    required(field, value)?;
    chars(field, value, limits::NAME_CHARS)?;
    if value.contains(char::is_control) {
        return Err(Error::invalid(format!("{field} must have no control characters")));
    }
    if value.trim().len() != value.len() {
        return Err(Error::invalid(format!("{field} must have no white space at either end")));
    }
    Ok(())
}

pub fn optional_name(field: &str, value: &str) -> Result<()> {
    if value.is_empty() { Ok(()) } else { name(field, value) }
}

pub fn required(field: &str, value: &str) -> Result<()> {
    if value.is_empty() { Err(Error::invalid(format!("{field} is required"))) } else { Ok(()) }
}

pub fn chars(field: &str, value: &str, limit: usize) -> Result<()> {
    if value.len() > limit && value.chars().nth(limit).is_some() {
        return Err(Error::too_large(format!("{field} has more than {limit} code points")));
    }
    Ok(())
}

pub fn body(field: &str, value: &str) -> Result<()> {
    if value.len() > limits::BODY_BYTES {
        return Err(Error::too_large(format!("{field} has {} bytes, and the limit is 16 MiB", value.len())));
    }
    Ok(())
}

/// Checks a list's length and then each of its items.
pub fn each<'a, T>(
    field: &str,
    items: &'a [T],
    limit: usize,
    mut check: impl FnMut(&'a T) -> Result<()>,
) -> Result<()> {
    if items.len() > limit {
        return Err(Error::too_large(format!("{field} has {} items, and the limit is {limit}", items.len())));
    }
    let mut items = items.iter().enumerate();
    items.try_for_each(|(index, item)| check(item).map_err(|error| error.within(format_args!("{field}[{index}]"))))
}

/// Refuses an `id` that `seen` already has.
pub fn unique_id<'a>(seen: &mut HashSet<&'a str>, id: &'a str) -> Result<()> {
    if seen.insert(id) {
        Ok(())
    } else {
        Err(Error::invalid(format!("id {} is in the request twice", crate::api::quoting::name(id))))
    }
}

pub fn known<E: TryFrom<i32>>(field: &str, value: i32) -> Result<E> {
    E::try_from(value).map_err(|_| Error::invalid(format!("{field} has the unknown value {value}")))
}

/// Refuses a response that gRPC clients would.
pub fn response(bytes: usize, remedy: &str) -> Result<()> {
    if bytes > limits::RESPONSE_BYTES {
        return Err(Error::too_large(format!("the response would pass 4 MiB; {remedy}")));
    }
    Ok(())
}

/// Refuses a known idempotency key unless each field is as it was the first time.
pub fn same_content<const N: usize>(fields: [(&str, bool); N]) -> Result<()> {
    fields.into_iter().find(|(_, same)| !same).map_or(Ok(()), |(field, _)| {
        let message = format!("{field} differs from the first request with this idempotency_key; use a new key");
        Err(Error::new(ErrorReason::KeyReused, message))
    })
}

/// Leaves candidates out, the worst ones first, until the response is small enough.
pub fn fit_checks<R: Message>(mut response: R, checks: fn(&mut R) -> &mut Vec<ClaimCheck>) -> Result<R> {
    for kept in (0..5).rev() {
        if response.encoded_len() <= limits::RESPONSE_BYTES {
            return Ok(response);
        }
        checks(&mut response).iter_mut().for_each(|check| check.candidates.truncate(kept));
    }
    self::response(response.encoded_len(), FEWER_CLAIMS).map(|()| response)
}

pub fn sources(sources: &[Source]) -> Result<()> {
    let mut ids = HashSet::new();
    each("sources", sources, limits::LIST_ITEMS, |source| {
        required("id", &source.id)?;
        chars("id", &source.id, limits::NAME_CHARS)?;
        self::body("text", &source.text)?;
        unique_id(&mut ids, &source.id)
    })
}

pub fn labels(labels: &BTreeMap<String, String>) -> Result<()> {
    if labels.len() > limits::LABELS {
        return Err(Error::too_large(format!(
            "labels has {} entries, and the limit is {}",
            labels.len(),
            limits::LABELS
        )));
    }
    for (label, value) in labels {
        name("each name in labels", label)?;
        name("each value in labels", value)?;
    }
    Ok(())
}
