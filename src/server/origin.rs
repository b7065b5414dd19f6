//! Keeping other sites' pages away from a server that their visitor's browser can reach.

use std::net::IpAddr;

use http::{
    Request,
    header::{HOST, ORIGIN},
    uri::Authority,
};

use crate::api::error::{Error, ErrorReason, Result};

/// A page that points its own name at loopback has the same origin as the server, so where no key
/// stands in its way, the host must be a name of loopback too.
pub fn ensure_own<B>(request: &Request<B>, is_keyless: bool) -> Result<()> {
    let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let host = request.uri().authority().map(Authority::as_str).or_else(|| header(HOST)).unwrap_or_default();
    let is_own =
        |origin: &str| origin.split_once("://").is_some_and(|(_, authority)| authority.eq_ignore_ascii_case(host));
    if !header(ORIGIN).is_none_or(is_own) {
        return Err(Error::new(ErrorReason::OutOfBounds, "the Origin header names another site"));
    }
    if is_keyless && !host.parse().is_ok_and(|host| is_loopback(&host)) {
        return Err(Error::new(
            ErrorReason::OutOfBounds,
            "without a key, the Host header must be localhost or a loopback address",
        ));
    }
    Ok(())
}

fn is_loopback(authority: &Authority) -> bool {
    let host = authority.host();
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}
