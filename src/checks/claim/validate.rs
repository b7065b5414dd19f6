//! What makes a claim malformed, as opposed to unsupported.

use crate::api::{
    error::{Error, Result},
    limits,
    proto::{Claim, OffsetUnit},
};

/// Refuses a claim that cannot be checked. The message starts with the name of the field at fault.
pub fn validate(claim: &Claim) -> Result<()> {
    let sizes = [
        ("quote", &claim.quote, limits::QUOTE_BYTES),
        ("text", &claim.text, limits::QUOTE_BYTES),
        ("prefix", &claim.prefix, limits::CONTEXT_BYTES),
        ("suffix", &claim.suffix, limits::CONTEXT_BYTES),
    ];
    for (field, value, limit) in sizes {
        if value.len() > limit {
            return Err(Error::too_large(format!("{field} has {} bytes; the limit is {limit}", value.len())));
        }
    }
    for (field, value) in [("document_id", &claim.document_id), ("sha256", &claim.sha256)] {
        if value.len() > limits::NAME_CHARS && value.chars().count() > limits::NAME_CHARS {
            return Err(Error::too_large(format!("{field} is longer than {} code points", limits::NAME_CHARS)));
        }
    }
    let unit = OffsetUnit::try_from(claim.unit)
        .map_err(|_| Error::invalid(format!("unit has the unknown value {}", claim.unit)))?;
    if claim.start.is_some() && unit == OffsetUnit::Unspecified {
        return Err(Error::invalid(
            "unit is required with start: OFFSET_UNIT_UTF8, OFFSET_UNIT_UTF16 or OFFSET_UNIT_CODE_POINT",
        ));
    }
    if claim.occurrence == Some(0) {
        return Err(Error::invalid("occurrence counts from 1"));
    }
    Ok(())
}
