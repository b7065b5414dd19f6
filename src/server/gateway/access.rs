//! Who may use the gateway, and for what. It is decided from the head of a request alone.

use http::{Method, Request, Version, header::UPGRADE};

use super::headers;
use crate::{
    api::error::{Error, ErrorReason, Result},
    engine::executor::Key,
    server::origin,
};

pub struct Access {
    pub key: Option<Key>,
    /// The gateway listens on loopback, where this machine's programs need no key.
    pub is_local: bool,
}

impl Access {
    pub fn admit<B>(&self, request: &Request<B>) -> Result<()> {
        let has_key = match (&self.key, request.headers().get(headers::KEY)) {
            (Some(key), Some(given)) if key.matches(given.as_bytes()) => true,
            (Some(_), Some(_)) => return Err(bad_credential("the header evidenced-key is not the gateway's key")),
            _ => false,
        };
        if !has_key && !self.is_local {
            return Err(bad_credential("send the gateway's key in the header evidenced-key"));
        }
        let is_absolute = request.version() < Version::HTTP_2 && request.uri().authority().is_some();
        if is_absolute || request.method() == Method::CONNECT {
            return Err(Error::invalid("this is no forward proxy; make its address the SDK's base URL"));
        }
        if headers::list(request.headers(), UPGRADE).any(|protocol| protocol.eq_ignore_ascii_case("websocket")) {
            return Err(Error::invalid("replies in a WebSocket cannot be checked; use the API over HTTP"));
        }
        origin::ensure_own(request, !has_key)?;
        // A page's GET for an image or a script has no Origin.
        if request.headers().get("sec-fetch-site").is_some_and(|site| site != "none" && site != "same-origin") {
            return Err(Error::new(ErrorReason::OutOfBounds, "the request comes from another site's page"));
        }
        Ok(())
    }
}

fn bad_credential(message: &str) -> Error {
    Error::new(ErrorReason::BadCredential, message)
}
