//! The members by which an object tells how a call went.

use super::literal;

/// Longer than any name or one-word value that means something here.
const MAX_WORD_BYTES: usize = 32;
/// No real result has more members that mean something here. It bounds the work for one that repeats them.
const MAX_KEPT: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    ErrorFlag,
    Success,
    TimedOut,
    Error,
    Errors,
    ErrorCode,
    Message,
    Status,
    HttpStatus,
    Code,
    ExitCode,
    Stderr,
    /// What a wrapper holds.
    Payload,
    Type,
    Id,
    JsonRpc,
    /// Describes the response, and says nothing of how the call went.
    Metadata,
}

fn role(key: &str) -> Option<Role> {
    let mut name = word(key);
    name.retain(|c| !matches!(c, '_' | '-'));
    Some(match name.as_str() {
        "iserror" | "haserror" => Role::ErrorFlag,
        "success" | "ok" | "succeeded" | "successful" | "issuccess" | "成功" => Role::Success,
        "timedout" => Role::TimedOut,
        "error" | "err" | "exception" | "errormessage" | "errormsg" | "错误" | "错误信息" => Role::Error,
        "errors" => Role::Errors,
        "errcode" | "errorcode" => Role::ErrorCode,
        "message" | "msg" | "errmsg" | "detail" | "reason" | "errordescription" | "statustext" | "消息" | "原因" => {
            Role::Message
        }
        "status" | "状态" => Role::Status,
        "statuscode" | "httpstatus" | "httpstatuscode" | "httpcode" => Role::HttpStatus,
        "code" => Role::Code,
        "exitcode" | "returncode" | "exitstatus" => Role::ExitCode,
        "stderr" => Role::Stderr,
        "content" | "structuredcontent" | "result" | "output" | "response" | "data" | "body" | "text" => Role::Payload,
        "type" => Role::Type,
        "id" => Role::Id,
        "jsonrpc" => Role::JsonRpc,
        "meta" | "metadata" | "annotations" | "resulttype" | "headers" | "details" | "requestid" | "traceid"
        | "timestamp" | "retryable" | "documentationurl" | "toolcallid" | "tooluseid" => Role::Metadata,
        _ => return None,
    })
}

/// An object's members that have a role, with their values still unread.
#[derive(Default)]
pub struct Members<'a> {
    known: Vec<(Role, &'a str)>,
    has_others: bool,
}

impl<'a> Members<'a> {
    pub fn of(text: &'a str) -> Option<Self> {
        let mut members = Self::default();
        let is_object = literal::visit_members(text, |key, value| match role(key) {
            Some(role) if members.known.len() < MAX_KEPT => members.known.push((role, value)),
            _ => members.has_others = true,
        });
        // `ValueError(code=1)` is an exception's line before it is an object.
        let is_exception = !text.starts_with('{') && super::error_lines::names_exception(text);
        if is_object && !is_exception { Some(members) } else { None }
    }

    pub fn all(&self, wanted: Role) -> impl Iterator<Item = &'a str> {
        self.known.iter().filter(move |(role, _)| *role == wanted).map(|(_, value)| *value)
    }

    pub fn get(&self, role: Role) -> Option<&'a str> {
        self.all(role).next()
    }

    pub fn has(&self, role: Role) -> bool {
        self.get(role).is_some()
    }

    pub fn word(&self, role: Role) -> String {
        word(self.get(role).unwrap_or_default())
    }

    pub fn number(&self, role: Role) -> Option<i64> {
        self.word(role).parse().ok()
    }

    /// It has an identity of its own. JSON-RPC's `id` is only the request's.
    pub fn is_record(&self) -> bool {
        self.has(Role::Id) && !self.has(Role::JsonRpc)
    }

    /// It holds nothing but word of how the call went, and what the call returned.
    pub fn is_envelope(&self) -> bool {
        !self.has_others && !self.is_record()
    }

    /// An HTTP status of 4xx or 5xx. A `code` could be anything, so it counts only in an envelope with a message.
    pub fn error_status(&self) -> Option<i64> {
        let mut status = self.number(Role::HttpStatus).or_else(|| self.number(Role::Status));
        if status.is_none() && self.is_envelope() && self.has(Role::Message) {
            status = self.number(Role::Code);
        }
        status.filter(|status| (400..600).contains(status))
    }
}

/// A short value in lower case and without its quotes, so that `False`, `false` and `"false"` are alike.
pub fn word(value: &str) -> String {
    if value.len() > MAX_WORD_BYTES {
        return String::new();
    }
    value.trim_matches(['"', '\'']).trim().to_ascii_lowercase()
}

/// Whether an error member holds anything. A fraction is a measurement, such as a model's error.
pub fn is_set(value: &str) -> bool {
    if value.len() > MAX_WORD_BYTES {
        return true;
    }
    let word = word(value).replace(char::is_whitespace, "");
    let is_fraction = word.contains('.') && word.parse::<f64>().is_ok();
    let blank =
        ["", "null", "none", "nil", "undefined", "false", "0", "[]", "{}", "()", "ok", "success", "noerror", "无"];
    !is_fraction && !blank.contains(&word.as_str())
}
