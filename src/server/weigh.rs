//! Refusing a request that would swell when decoded: an empty claim is two bytes on the wire and 160 in memory.

use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
use prost_reflect::MessageDescriptor;

use crate::api::{
    error::{Error, Result},
    limits,
};

/// A request that is malformed passes, for the decoder to say how.
pub fn ensure_few_parts(message: &MessageDescriptor, encoded: &[u8]) -> Result<()> {
    let mut parts = 0;
    count(message, encoded, &mut parts);
    if parts > limits::REQUEST_PARTS {
        return Err(Error::too_large(format!(
            "the request holds more than {} strings and messages",
            limits::REQUEST_PARTS
        )));
    }
    Ok(())
}

/// No message of the API holds itself, so the recursion is as shallow as the protos.
fn count(message: &MessageDescriptor, mut encoded: &[u8], parts: &mut usize) -> Option<()> {
    while !encoded.is_empty() && *parts <= limits::REQUEST_PARTS {
        let (tag, wire_type) = decode_key(&mut encoded).ok()?;
        if wire_type != WireType::LengthDelimited {
            skip_field(wire_type, tag, &mut encoded, DecodeContext::default()).ok()?;
            continue;
        }
        *parts += 1;
        let length = decode_varint(&mut encoded).ok()?.try_into().ok()?;
        let content = encoded.split_off(..length)?;
        if let Some(inner) = message.get_field(tag).and_then(|field| field.kind().as_message().cloned()) {
            count(&inner, content, parts)?;
        }
    }
    Some(())
}
