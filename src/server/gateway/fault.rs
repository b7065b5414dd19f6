//! The gateway's own errors, and how they are sent.

use http::{HeaderValue, Response, StatusCode};
use tonic::body::Body;

use super::headers::SHOULD_RETRY;
use crate::{
    api::error::{Error, ErrorReason},
    checks::exchange::{Api, Failure},
    server::reply,
};

/// Its message names no URL and no key.
#[derive(Debug, thiserror::Error)]
#[error("evidenced gateway: {message}")]
pub struct Fault {
    pub status: StatusCode,
    pub message: String,
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::new(error.reason.http_status(), error.message)
    }
}

impl Fault {
    pub fn new(status: StatusCode, message: String) -> Self {
        Self { status, message }
    }

    pub fn bad_gateway(message: String) -> Self {
        Self::new(StatusCode::BAD_GATEWAY, message)
    }

    pub fn of_request(error: Error) -> Self {
        match error.reason {
            ErrorReason::LimitExceeded => {
                Self::new(StatusCode::PAYLOAD_TOO_LARGE, format!("the request is refused, since {error}"))
            }
            _ => error.into(),
        }
    }

    pub fn of_response(error: Error) -> Self {
        match error.reason {
            ErrorReason::Overloaded => error.into(),
            _ => Self::bad_gateway(format!("the upstream's response cannot be checked, since {error}")),
        }
    }

    pub fn in_shape_of(&self, api: Api) -> Failure {
        let code = match self.status {
            StatusCode::BAD_GATEWAY => "upstream_failed",
            StatusCode::GATEWAY_TIMEOUT => "upstream_stalled",
            status if status.is_client_error() => "request_refused",
            _ => "gateway_unavailable",
        };
        api.failure(self.status.as_u16(), code, &self.to_string())
    }
}

pub fn response(failure: Failure) -> Response<Body> {
    let mut response = reply("application/json", failure.body);
    *response.status_mut() = StatusCode::from_u16(failure.status).unwrap_or(StatusCode::BAD_GATEWAY);
    // A rate limit that a stream reported is worth another try.
    if response.status().is_client_error() && response.status() != StatusCode::TOO_MANY_REQUESTS {
        response.headers_mut().insert(SHOULD_RETRY, HeaderValue::from_static("false"));
    }
    response
}
