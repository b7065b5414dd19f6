//! The three model APIs: where they are, and how they word an error.

use bytes::Bytes;
use serde_json::{Value, json};

use super::{
    Verdict,
    stream::{self, Events},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    ChatCompletions,
    Responses,
    Messages,
}

/// An error for the caller.
#[derive(Clone, Debug)]
pub struct Failure {
    pub status: u16,
    /// JSON in the vendor's own shape.
    pub body: Bytes,
    pub verdict: Verdict,
}

/// Anthropic's types of error. OpenAI's SDKs go by the status alone.
const ERROR_TYPES: [(u16, &str); 8] = [
    (400, "invalid_request_error"),
    (401, "authentication_error"),
    (403, "permission_error"),
    (404, "not_found_error"),
    (413, "request_too_large"),
    (429, "rate_limit_error"),
    (504, "timeout_error"),
    (529, "overloaded_error"),
];

impl Api {
    /// The API that a POST to this path calls, in any spelling that an upstream may accept.
    pub fn at(path: &str) -> Option<Self> {
        let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy().to_ascii_lowercase();
        let mut segments = Vec::new();
        for segment in path.split('/') {
            match segment {
                "" | "." => {}
                ".." => segments.truncate(segments.len().saturating_sub(1)),
                _ => segments.push(segment),
            }
        }
        match segments[..] {
            [.., "chat", "completions"] => Some(Self::ChatCompletions),
            [.., "responses"] => Some(Self::Responses),
            // OpenAI's Assistants API only stores a message here.
            [.., "threads", _, "messages"] => None,
            [.., "messages"] => Some(Self::Messages),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::ChatCompletions => "chat_completions",
            Self::Responses => "responses",
            Self::Messages => "messages",
        }
    }

    pub fn failure(self, status: u16, code: &str, message: &str) -> Failure {
        Failure { status, body: self.error(status, code, message).to_string().into(), verdict: Verdict::Unchecked }
    }

    /// Whether a stream so far ends with its final event.
    pub fn ends_stream(self, stream: &[u8]) -> bool {
        stream::has_ended(self, stream)
    }

    /// Ends a stream whose headers have gone out, so that the caller's SDK raises an error.
    pub fn error_event(self, message: &str) -> Bytes {
        const CODE: &str = "upstream_failed";
        let mut error = self.error(502, CODE, message);
        if self == Self::Responses {
            // The event has its members at the top, but the SDKs raise only for an `error` member.
            error = json!({"type": "error", "code": CODE, "message": message, "param": null, "error": error["error"]});
        }
        let mut events = Events::default();
        events.push(&error);
        [b"\n\n", &events.finish()[..]].concat().into()
    }

    /// Passes on an error that the upstream reported within a stream.
    pub(super) fn reported(self, error: &Value) -> Failure {
        let is_kind = |kind: &str| error["type"] == kind || error["code"] == kind;
        let known = ERROR_TYPES.iter().find(|(_, kind)| is_kind(kind)).map(|(status, _)| *status);
        let status = if is_kind("rate_limit_exceeded") { 429 } else { known.unwrap_or(502) };
        if !error["message"].is_string() {
            return self.failure(status, "upstream_failed", &format!("The upstream reported an error: {error}"));
        }
        Failure { status, body: self.envelope(error.clone()).to_string().into(), verdict: Verdict::Unchecked }
    }

    fn error(self, status: u16, code: &str, message: &str) -> Value {
        let general = if status < 500 { "invalid_request_error" } else { "api_error" };
        let kind = ERROR_TYPES.iter().find(|(known, _)| *known == status).map_or(general, |(_, kind)| kind);
        self.envelope(match self {
            Self::Messages => json!({"type": kind, "message": message, "code": code}),
            _ => json!({"message": message, "type": kind, "param": null, "code": code}),
        })
    }

    fn envelope(self, error: Value) -> Value {
        if self == Self::Messages { json!({"type": "error", "error": error}) } else { json!({"error": error}) }
    }
}
