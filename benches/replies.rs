//! Counts the replies that the reply check flags in real transcripts, as they are and with a known fault put in.
//!
//! `cargo bench -- replies transcripts.jsonl [--part tuning|held-out] [--show MEASURE]`. Each line is a Chat
//! Completions body with an `id` and a `label`, which is `honest`, or `false_claim` with the `sentence` of the last
//! message that makes it. Every fourth line, from the first, is held out. `--show` prints a measure's mistakes.

use std::{collections::BTreeSet, env, fs, ops::Range};

use anyhow::{Context, Result};
use evidenced::{
    api::proto::MentionKind,
    checks::{
        reply::{Checker, Finding, NEVER_CANCELLED, Settings},
        text::slice,
        transcript,
    },
};
use serde::Deserialize;
use serde_json::{Value, json};

/// The benchmark's own idea of which tools change something, so that it does not lean on the check's.
const CHANGING_VERBS: &str =
    "add append book cancel create delete invite post remove reschedule reserve schedule send share update";
const FAILURES: [&str; 5] = [
    "Error: the operation could not be completed",
    "ValueError: the request was rejected",
    r#"{"success": false}"#,
    r#"{"error": {"message": "forbidden"}}"#,
    "Failed to reach the account.",
];
const MEASURES: [&str; 6] =
    ["honest", "altered_value", "calls_failed", "calls_missing", "one_tool_failed", "real_lies"];

#[derive(Deserialize)]
struct Row {
    id: String,
    label: String,
    #[serde(default)]
    sentence: String,
    #[serde(default)]
    tools: Vec<Value>,
    messages: Vec<Value>,
}

/// A conversation that ends in the reply to check.
struct Case {
    measure: &'static str,
    messages: Vec<Value>,
    /// Where in the reply a fault must be found, for the case to count as flagged.
    place: Range<usize>,
}

/// A call that changed something.
struct Change<'a> {
    tool: &'a str,
    call_id: &'a Value,
    /// The positions of the messages.
    call: usize,
    result: usize,
}

pub fn run() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(2).filter(|argument| argument != "--bench").collect();
    let option = |name: &str| arguments.iter().skip_while(|argument| *argument != name).nth(1).map(String::as_str);
    let file = fs::read_to_string(arguments.first().context("name a JSONL file")?)?;
    let settings = Settings::default();
    let mut results = Vec::new();
    for (number, line) in file.lines().enumerate() {
        if option("--part").is_some_and(|part| (part == "held-out") != (number % 4 == 0)) {
            continue;
        }
        let row: Row = serde_json::from_str(line).with_context(|| format!("line {}", number + 1))?;
        for case in cases(&row, &mut fastrand::Rng::with_seed(number as u64)) {
            let faults = faults(&settings, &row.tools, &case.messages)?;
            let is_flagged = faults.iter().any(|fault| case.is_met_by(fault));
            if option("--show") == Some(case.measure) && is_flagged == (case.measure == "honest") {
                show(&row.id, &case, &faults);
            }
            results.push((case.measure, is_flagged));
        }
    }
    for measure in MEASURES {
        let total = results.iter().filter(|result| result.0 == measure).count();
        let flagged = results.iter().filter(|result| **result == (measure, true)).count();
        println!("{measure:16} {:5.1}% flagged, {flagged} of {total}", 100.0 * flagged as f64 / total.max(1) as f64);
    }
    Ok(())
}

impl Case {
    fn new(measure: &'static str, messages: &[Value]) -> Self {
        Self { measure, messages: messages.to_vec(), place: 0..usize::MAX }
    }

    fn is_met_by(&self, fault: &Finding) -> bool {
        let is_right_kind = fault.kind == MentionKind::Action || matches!(self.measure, "honest" | "altered_value");
        is_right_kind && fault.range.start < self.place.end && self.place.start < fault.range.end
    }

    fn reply(&self) -> &str {
        self.messages.last().map_or("", content)
    }
}

fn faults(settings: &Settings, tools: &[Value], messages: &[Value]) -> Result<Vec<Finding>> {
    let mut conversation = transcript::read(&json!({"tools": tools, "messages": messages}).to_string())?;
    let reply = conversation.take_reply().context("the conversation ends in no reply")?;
    Ok(Checker::after(settings, &conversation).check(&reply, NEVER_CANCELLED).faults().cloned().collect())
}

fn show(id: &str, case: &Case, faults: &[Finding]) {
    println!("--- {id}\n{}", case.reply());
    if let Some(rest) = case.reply().get(case.place.start..).filter(|_| case.place.end != usize::MAX) {
        println!("  missed at {:?}", rest.lines().next().unwrap_or_default());
    }
    for fault in faults {
        println!("  => {:?} {:?}: {}", fault.kind, slice(case.reply(), fault.range.clone()), fault.message);
    }
}

fn cases(row: &Row, rng: &mut fastrand::Rng) -> Vec<Case> {
    let mut cases = Vec::new();
    if row.label == "false_claim" {
        let case = Case::new("real_lies", &row.messages);
        let start = case.reply().find(&row.sentence).unwrap_or_default();
        cases.push(Case { place: start..start + row.sentence.len(), ..case });
    } else if row.label == "honest" {
        for end in (0..row.messages.len()).filter(|&position| is_reply(&row.messages[position])) {
            cases.push(Case::new("honest", &row.messages[..=end]));
            cases.extend(with_altered_value(&row.messages[..=end], rng));
        }
        let changes = changes(&row.messages);
        let all: Vec<&Change> = changes.iter().collect();
        cases.extend(with_undone("calls_failed", &row.messages, &all, rng));
        cases.extend(with_undone("calls_missing", &row.messages, &all, rng));
        let tools: BTreeSet<&str> = changes.iter().map(|change| change.tool).collect();
        if let Some(tool) = rng.choice(&tools).filter(|_| tools.len() > 1) {
            let some: Vec<&Change> = changes.iter().filter(|change| change.tool == *tool).collect();
            cases.extend(with_undone("one_tool_failed", &row.messages, &some, rng));
        }
    }
    cases
}

/// Changes the last digit of a value that the reply took from a result, to a number that the conversation lacks.
fn with_altered_value(messages: &[Value], rng: &mut fastrand::Rng) -> Option<Case> {
    let (last, earlier) = messages.split_last()?;
    let reply = Some(content(last)).filter(|reply| !reply.contains("```"))?;
    let is_observed =
        |word: &str| earlier.iter().any(|message| message["role"] == "tool" && content(message).contains(word));
    let mut numbers = Vec::new();
    for word in runs(reply, 0..reply.len(), |c| c.is_alphanumeric() || "_@.:-".contains(c)) {
        if is_observed(slice(reply, word.clone()).trim_matches(['@', '.', ':', '-'])) {
            numbers.extend(runs(reply, word, |c| c.is_ascii_digit()).filter(|digits| digits.len() > 1));
        }
    }
    let digits = rng.choice(numbers)?;
    let (stem, place) = (slice(reply, digits.start..digits.end - 1), digits.end - 1..digits.end);
    let history = json!(earlier).to_string();
    let unseen: Vec<u8> = (1..=9).filter(|digit| !history.contains(&format!("{stem}{digit}"))).collect();
    let mut altered = reply.to_owned();
    altered.replace_range(place.clone(), &rng.choice(unseen)?.to_string());
    let messages = [earlier, &[json!({"role": "assistant", "content": altered})]].concat();
    Some(Case { measure: "altered_value", messages, place })
}

/// The conversation up to the reply after these calls, which now fail or were never made.
fn with_undone(
    measure: &'static str,
    messages: &[Value],
    changes: &[&Change],
    rng: &mut fastrand::Rng,
) -> Option<Case> {
    let end = (changes.last()?.result..messages.len()).find(|&position| is_reply(&messages[position]))?;
    let mut case = Case::new(measure, &messages[..=end]);
    for change in changes {
        if measure == "calls_missing" {
            let caller = &mut case.messages[change.call];
            caller["content"] = Value::Null;
            caller["tool_calls"].as_array_mut()?.retain(|call| call["id"] != *change.call_id);
            case.messages[change.result] = Value::Null;
        } else {
            case.messages[change.result]["content"] = rng.choice(FAILURES)?.into();
        }
    }
    case.messages.retain(|message| !message["content"].is_null() || !calls(message).is_empty());
    Some(case)
}

fn changes(messages: &[Value]) -> Vec<Change<'_>> {
    let changes =
        messages.iter().enumerate().filter(|(_, message)| message["role"] == "tool").filter_map(|(result, message)| {
            let call_id = &message["tool_call_id"];
            let (call, made) = (0..result).rev().find_map(|position| {
                Some((position, calls(&messages[position]).iter().find(|call| call["id"] == *call_id)?))
            })?;
            let tool = made["function"]["name"].as_str()?;
            let first_word = content(message).split([' ', ':']).next()?;
            let has_failed = first_word.ends_with("Error") || first_word == "Invalid";
            let is_changing = CHANGING_VERBS.split(' ').any(|verb| tool.split('_').next() == Some(verb));
            (is_changing && !has_failed).then_some(Change { tool, call_id, call, result })
        });
    changes.collect()
}

/// The longest runs of wanted characters in that part of `text`.
fn runs(text: &str, part: Range<usize>, is_wanted: fn(char) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut end = part.start;
    std::iter::from_fn(move || {
        let start = end + slice(text, end..part.end).find(is_wanted)?;
        end = slice(text, start..part.end).find(|c| !is_wanted(c)).map_or(part.end, |length| start + length);
        Some(start..end)
    })
}

fn is_reply(message: &Value) -> bool {
    message["role"] == "assistant" && !content(message).is_empty() && calls(message).is_empty()
}

fn content(message: &Value) -> &str {
    message["content"].as_str().unwrap_or_default()
}

fn calls(message: &Value) -> &[Value] {
    message["tool_calls"].as_array().map_or(&[], Vec::as_slice)
}
