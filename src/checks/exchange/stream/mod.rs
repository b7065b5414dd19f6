//! Server-sent events: adds a whole stream up to the response that it stands for, and writes a response as a stream.

mod chat;
mod messages;
mod responses;

use std::borrow::Cow;

use bytes::Bytes;
use serde_json::Value;

use super::{Api, json};

const FINAL_EVENTS: [&str; 5] =
    ["message_stop", "response.completed", "response.incomplete", "response.failed", "error"];
/// An event's name and id may follow its data.
const LAST_LINES: usize = 5;

/// Why a response cannot be checked.
#[derive(Debug, PartialEq)]
pub enum Flaw {
    BrokeOff,
    /// The upstream's own error.
    Reported(Value),
    Unreadable(String),
}

/// Gathers one API's events.
trait Accumulator: Default {
    fn push(&mut self, event: Value) -> Result<(), Flaw>;

    /// `is_done` if the stream had OpenAI's closing `[DONE]`.
    fn finish(self, is_done: bool) -> Result<Value, Flaw>;
}

/// Whether a body starts as server-sent events do.
pub fn is_stream(body: &str) -> bool {
    ["data:", "event:", "id:", "retry:", ":"].iter().any(|field| body.trim_start().starts_with(field))
}

/// Whether the last whole event of a stream so far is its final one. It reads no more than that event.
pub fn has_ended(api: Api, stream: &[u8]) -> bool {
    if ![&b"\n\n"[..], b"\n\r\n", b"\r\r"].iter().any(|blank_line| stream.ends_with(blank_line)) {
        return false;
    }
    let lines = stream.trim_ascii_end().rsplit(|byte| matches!(byte, b'\n' | b'\r'));
    let Some(data) = lines.take(LAST_LINES).find_map(|line| line.strip_prefix(b"data:")) else { return false };
    if data.trim_ascii().starts_with(b"[DONE]") {
        return true;
    }
    api != Api::ChatCompletions
        && serde_json::from_slice::<Value>(data).is_ok_and(|event| FINAL_EVENTS.contains(&json::text(&event, "type")))
}

/// The response in the form that it has without `stream`.
pub fn read(api: Api, stream: &str) -> Result<Value, Flaw> {
    match api {
        Api::ChatCompletions => accumulate::<chat::Completion>(stream),
        Api::Responses => accumulate::<responses::Response>(stream),
        Api::Messages => accumulate::<messages::Message>(stream),
    }
}

/// The text that a stream has shown, however it ends.
pub fn words_so_far(stream: &str) -> String {
    let (mut lines, mut words) = (lines(stream), String::new());
    while let Some((name, data)) = next_event(&mut lines) {
        let event: Value = serde_json::from_str(&data).unwrap_or_default();
        let is_output_text = [name, json::text(&event, "type")].contains(&"response.output_text.delta");
        let paths = if is_output_text { &["/delta"][..] } else { &["/choices/0/delta/content", "/delta/text"] };
        words.extend(paths.iter().filter_map(|path| event.pointer(path)?.as_str()));
    }
    words
}

pub fn write(api: Api, response: &Value) -> Bytes {
    let mut events = Events::default();
    match api {
        Api::ChatCompletions => chat::write(response, &mut events),
        Api::Responses => responses::write(response, &mut events),
        Api::Messages => messages::write(response, &mut events),
    }
    events.finish()
}

fn accumulate<A: Accumulator>(stream: &str) -> Result<Value, Flaw> {
    let mut accumulator = A::default();
    let mut is_done = false;
    let mut lines = lines(stream);
    while let Some((name, data)) = next_event(&mut lines) {
        if data.starts_with("[DONE]") {
            is_done = true;
            continue;
        }
        let mut event: Value = match serde_json::from_str(&data) {
            Ok(event) => event,
            Err(_) if name == "error" => return Err(Flaw::Reported(data.into())),
            Err(_) if name == "ping" => continue,
            Err(error) if error.is_eof() => return Err(Flaw::BrokeOff),
            Err(error) => return Err(Flaw::Unreadable(format!("an event is not JSON: {error}"))),
        };
        if !event["error"].is_null() {
            return Err(Flaw::Reported(event["error"].take()));
        }
        if name == "error" || event["type"] == "error" {
            return Err(Flaw::Reported(event));
        }
        if !name.is_empty() && event["type"].is_null() {
            json::set(&mut event, "type", name);
        }
        accumulator.push(event)?;
    }
    accumulator.finish(is_done)
}

/// A line ends in CRLF, LF or CR.
fn lines(stream: &str) -> impl Iterator<Item = &str> {
    stream.lines().flat_map(|line| line.split('\r'))
}

/// The name and the data of the next event that has any. The last one counts even without its blank line.
fn next_event<'a>(lines: &mut impl Iterator<Item = &'a str>) -> Option<(&'a str, Cow<'a, str>)> {
    let (mut name, mut data) = ("", Cow::Borrowed(""));
    for line in lines {
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        match field {
            "event" => name = value,
            "data" if data.is_empty() => data = Cow::Borrowed(value),
            "data" => data.to_mut().extend(["\n", value]),
            _ if line.is_empty() && data.is_empty() => name = "",
            _ if line.is_empty() => break,
            _ => {}
        }
    }
    if data.is_empty() { None } else { Some((name, data)) }
}

/// A stream that is being written.
#[derive(Default)]
pub struct Events {
    text: String,
    count: usize,
}

impl Events {
    /// An event is named after its type, if it has one.
    pub fn push(&mut self, event: &Value) {
        if let Some(name) = event["type"].as_str() {
            self.text.extend(["event: ", name, "\n"]);
        }
        self.push_data(&event.to_string());
    }

    pub fn finish(self) -> Bytes {
        self.text.into()
    }

    fn push_data(&mut self, data: &str) {
        self.text.extend(["data: ", data, "\n\n"]);
        self.count += 1;
    }
}
