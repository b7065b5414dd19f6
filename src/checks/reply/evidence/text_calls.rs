//! Calls and results that are written as text, as ReAct prompts and agents that act through code have them.

use super::{Evidence, Origin};
use crate::checks::{
    reply::lexicon::{Class, Lexicon},
    text::{lines, slice, split},
    transcript::{Call, Passage},
};

/// How far before a tool's name the key stands that says that it is one.
const KEY_BYTES: usize = 24;

impl Evidence {
    /// Whether the prompts show calls and their results as text, so that the agent takes its calls from the model's words.
    pub fn has_calls_in_text(&self) -> bool {
        let prompts = || {
            self.texts
                .iter()
                .filter(|text| matches!(text.origin, Origin::System | Origin::User))
                .map(|text| text.body())
        };
        let shows_result = |prompt: &str| prompt.lines().any(|line| after_result_label(self.lexicon(), line).is_some());
        let shows_call = |prompt: &str| last_call_label(self.lexicon(), prompt).is_some() || has_code(prompt);
        self.has_unreadable_calls
            || self.calls.iter().any(|call| call.is_typed)
            || (!self.has_native_calls && prompts().any(|prompt| shows_result(prompt) && shows_call(prompt)))
    }

    /// The last call in a message of the assistant, if its result follows there, where CrewAI puts it.
    pub fn call_with_result(&self, message: &str) -> Option<Call> {
        let (_, rest) = last_call_label(self.lexicon(), message).filter(|_| !self.has_native_calls)?;
        let is_result =
            |&(start, _): &(usize, &str)| after_result_label(self.lexicon(), split(rest, start).1).is_some();
        let (start, _) = lines::of(rest).find(is_result)?;
        let (call, result) = split(message, message.len() - rest.len() + start);
        typed_call(self.lexicon(), call, &Passage::new("observation", result.to_owned()))
    }

    /// Whether an agent could take some of these words for a call.
    pub fn may_hold_call(&self, reply: &str) -> bool {
        let label = last_call_label(self.lexicon(), reply);
        if self.has_calls_in_text() && (label.is_some() || has_code(reply) || reply.contains('{')) {
            return true;
        }
        let is_called = |(start, name): (usize, &str)| {
            let before = slice(reply, reply.ceil_char_boundary(start.saturating_sub(KEY_BYTES))..start);
            let key = before.trim_end_matches(['"', '\'', ':', '=', ' ']);
            let is_named = key.len() + 1 < before.len() && self.lexicon().classes(key).has(Class::CalleeKey);
            is_named || split(reply, start + name.len()).1.starts_with(['(', '{', '['])
        };
        label
            .is_some_and(|(label, rest)| label.starts_with('<') || self.tools.has(first_name(rest).unwrap_or_default()))
            || words(reply).filter(|(_, word)| self.tools.has(word)).any(is_called)
    }
}

fn has_code(text: &str) -> bool {
    text.contains("```") || text.contains("<code>")
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

/// Each run of the characters that a tool's name can have, with its offset.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let pieces = text.split_inclusive(|c| !is_in_name(c));
    pieces.scan(0, |end, piece| {
        *end += piece.len();
        Some((*end - piece.len(), piece.trim_end_matches(|c| !is_in_name(c))))
    })
}

fn first_name(text: &str) -> Option<&str> {
    words(text).map(|(_, word)| word).find(|word| !word.is_empty() && !["name", "action", "json"].contains(word))
}

/// The last label such as `Action:` or `<tool_call>`, and what follows it.
fn last_call_label<'t>(lexicon: &Lexicon, reply: &'t str) -> Option<(&'t str, &'t str)> {
    let starts = reply.match_indices(['\n', '<']).map(|(at, mark)| at + usize::from(mark == "\n"));
    let labelled = |start| lexicon.leading(split(reply, start).1, Class::CallLabel);
    [0].into_iter().chain(starts).filter_map(labelled).next_back()
}

/// The call that `reply` writes as text, as in `Action: refund` or `<tool_call>{"name": "refund"}`, with its result.
pub fn typed_call(lexicon: &Lexicon, reply: &str, result: &Passage) -> Option<Call> {
    let (_, rest) = last_call_label(lexicon, reply)?;
    let name = first_name(rest)?;
    let arguments = rest.find('{').zip(rest.rfind('}')).and_then(|(start, end)| rest.get(start..=end));
    let body = result.text.body();
    let unlabelled = after_result_label(lexicon, body).unwrap_or(body);
    let unclosed =
        unlabelled.rsplit_once("</").filter(|_| body.starts_with('<')).map_or(unlabelled, |(inner, _)| inner);
    let result = Passage::new(&result.id, unclosed.to_owned());
    Some(Call::returned(name.to_owned(), arguments.unwrap_or_default().to_owned(), result))
}

/// What follows a label such as `Observation:` at the start of a message.
pub fn after_result_label<'t>(lexicon: &Lexicon, message: &'t str) -> Option<&'t str> {
    let (label, rest) = lexicon.leading(message, Class::ResultLabel)?;
    if label.ends_with('>') { Some(rest) } else { rest.strip_prefix(':') }.map(str::trim_start)
}
