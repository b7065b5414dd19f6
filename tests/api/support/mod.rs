//! Requests and responses are JSON values with the protos' field names, so that tests read as data.

pub mod api;
mod http;
mod process;

use std::{
    thread,
    time::{Duration, Instant},
};

pub use evidenced::api::error::ErrorReason as Reason;
pub use serde_json::{Value, json};

pub use self::{
    api::{Api, Run, method, path, to_json},
    http::Http,
    process::{Folder, KEY, Served},
};

pub const CARD: &str =
    "# Camera\n- Name: compact camera.\n- Purpose: field trips.\n- Loan: two days, not more.\n- Return: charged.\n";

/// The values that a field has in each item of a list.
pub fn each(list: &Value, pointer: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item.pointer(pointer).unwrap().clone()).collect()
}

/// `base` with some members replaced or added.
pub fn with(base: &Value, changes: Value) -> Value {
    let mut merged = base.as_object().unwrap().clone();
    merged.extend(changes.as_object().unwrap().clone());
    merged.into()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// Why a proposal was refused, or `accepted`.
pub fn decision(response: &Value) -> String {
    let reasons = each(&response["refusals"], "/reason");
    let reasons: Vec<_> =
        reasons.as_array().unwrap().iter().map(|reason| text(reason).replace("REFUSAL_REASON_", "")).collect();
    assert_eq!(response["accepted"], reasons.is_empty());
    if reasons.is_empty() { "accepted".to_owned() } else { reasons.join(" ") }
}

pub fn verdict(check: &Value) -> &str {
    text(&check["verdict"]).trim_start_matches("VERDICT_")
}

/// Waits for something that must happen. The limit only keeps a broken build from hanging.
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "waited in vain for {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

/// The results of `count` threads that run at once.
pub fn race<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let threads: Vec<_> =
            (0..count).map(|index| (index, &work)).map(|(index, work)| scope.spawn(move || work(index))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}
