//! Taking a request's body in.

use bytes::Bytes;
use http::{HeaderMap, header::CONTENT_TYPE};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;

use crate::{
    error::{Error, Result},
    limits,
};

pub fn has_media_type(headers: &HeaderMap, media_type: &str) -> bool {
    let given = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split([';', '+']).next());
    given.is_some_and(|given| given.trim().eq_ignore_ascii_case(media_type))
}

pub async fn read(body: Incoming) -> Result<Bytes> {
    let collected = Limited::new(body, limits::REQUEST_BYTES).collect().await;
    Ok(collected.map_err(|error| Error::too_large(format!("the request cannot be read: {error}")))?.to_bytes())
}
