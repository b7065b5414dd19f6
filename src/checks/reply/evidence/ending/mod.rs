//! How a call ended. That depends on what its tool does as well as on its result: from a tool that reads,
//! `{"status": "failed"}` describes a record, and from one that refunds, it describes the refund.

mod error;
mod members;
mod object;
#[cfg(test)]
mod tests;
mod text;

use std::borrow::Cow;

use serde::Deserialize;

pub use self::error::error_of;
use self::members::Members;
use super::{arguments::Arguments, tool::Effect};
use crate::{
    api::proto::ActionState,
    checks::{
        reply::lexicon::{Class, Families, Lexicon},
        text::reading::literal,
    },
};

/// How many wrappers are opened, such as JSON-RPC around MCP around JSON in a string. Each costs one pass.
const MAX_DEPTH: usize = 8;
/// An MCP result's text is looked for in this many of its first blocks.
const MAX_BLOCKS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Succeeded,
    /// A part of a batch was done. It holds what the result says of the other items.
    Partial(String),
    Failed,
    /// It was taken, and has no effect until someone approves it or it is carried out.
    Waiting,
    /// It has no result, or an error after which it may have taken effect all the same.
    Pending,
    /// Its result was cleared from the history.
    Unknown,
}

impl Ending {
    pub fn took_effect(&self) -> bool {
        matches!(self, Self::Succeeded | Self::Partial(_))
    }

    /// As a run records it. A batch that was partly done is never `FAILED`, which would invite a repeat.
    pub fn state(&self) -> ActionState {
        match self {
            Self::Succeeded | Self::Partial(_) => ActionState::Succeeded,
            Self::Failed => ActionState::Failed,
            Self::Waiting | Self::Pending | Self::Unknown => ActionState::Pending,
        }
    }
}

/// What the operator says that a tool's results hold when its call ends in each way.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct DeclaredEndings {
    failed: Vec<String>,
    pending: Vec<String>,
    succeeded: Vec<String>,
}

impl DeclaredEndings {
    pub const KEYS: [&str; 3] = ["failed", "pending", "succeeded"];

    /// Such a text would be found in every result.
    pub fn has_blank_text(&self) -> bool {
        [&self.failed, &self.pending, &self.succeeded].into_iter().flatten().any(|text| text.trim().is_empty())
    }

    /// Case and white space make no difference, since programs print JSON with and without spaces.
    pub fn of(&self, result: &str) -> Option<Ending> {
        let squeezed = |text: &str| text.split_whitespace().collect::<String>().to_lowercase();
        let result = squeezed(result);
        let ways =
            [(&self.failed, Ending::Failed), (&self.pending, Ending::Waiting), (&self.succeeded, Ending::Succeeded)];
        let mut ways = ways.into_iter();
        ways.find(|(texts, _)| texts.iter().any(|text| result.contains(&squeezed(text)))).map(|(_, ending)| ending)
    }
}

/// Reads the result of one call.
pub struct Reader<'a> {
    pub lexicon: &'a Lexicon,
    pub effect: &'a Effect,
    pub arguments: &'a Arguments,
}

impl Reader<'_> {
    /// `is_flagged` says that the transcript marks the result as an error.
    pub fn ending(&self, result: &str, is_flagged: bool) -> Ending {
        match self.read(result, 0) {
            Ending::Succeeded | Ending::Unknown if is_flagged => text::failure(self.lexicon, result),
            ending => ending,
        }
    }

    fn read(&self, result: &str, depth: usize) -> Ending {
        match Layer::of(self.lexicon, result) {
            _ if depth > MAX_DEPTH => Ending::Succeeded,
            Layer::Object(members) => self.object(&members, depth),
            Layer::Wrapped(inner) => self.read(&inner, depth + 1),
            Layer::List(list) if self.changes() => self.batch(list, depth),
            Layer::List(_) => Ending::Succeeded,
            Layer::Text(text) => self.text(text),
        }
    }

    /// A list with one object for each item.
    fn batch(&self, list: &str, depth: usize) -> Ending {
        let has_failed = |item: &&str| item.starts_with('{') && !self.read(item, depth + 1).took_effect();
        let (failed, done): (Vec<&str>, Vec<&str>) = literal::items(list).partition(has_failed);
        match (failed.first(), done.first()) {
            (None, _) => Ending::Succeeded,
            (Some(first), None) => self.read(first, depth + 1),
            (Some(_), Some(_)) => Ending::Partial(failed.join(", ")),
        }
    }

    fn changes(&self) -> bool {
        matches!(self.effect, Effect::Changes(_))
    }

    fn verbs(&self) -> Families {
        if let Effect::Changes(change) = self.effect { change.verbs } else { Families::NONE }
    }
}

/// The outermost layer of a result.
enum Layer<'a> {
    Object(Members<'a>),
    /// What a quoted string, or a list of MCP content blocks, holds.
    Wrapped(Cow<'a, str>),
    List(&'a str),
    Text(&'a str),
}

impl<'a> Layer<'a> {
    fn of(lexicon: &'a Lexicon, result: &'a str) -> Self {
        let text = result.trim_start_matches('\u{feff}').trim();
        let text = text.strip_prefix("```json").and_then(|fenced| fenced.strip_suffix("```")).map_or(text, str::trim);
        // A result of several parts is told by its first.
        let first_part = || Members::of(lexicon, text.strip_prefix('{').and(text.split_once("\n\n"))?.0);
        if let Some(members) = Members::of(lexicon, text).or_else(first_part) {
            Self::Object(members)
        } else if let Some(inner) = literal::string(text).or_else(|| first_text_block(text)) {
            Self::Wrapped(inner)
        } else if is_list(lexicon, text) {
            Self::List(text)
        } else {
            Self::Text(text)
        }
    }
}

fn is_list(lexicon: &Lexicon, text: &str) -> bool {
    let Some(inner) = text.strip_prefix('[').filter(|_| text.ends_with(']')) else { return false };
    !inner.starts_with(char::is_alphabetic) && !text::starts_with(lexicon, text, Class::ErrorOpening)
}

/// The text of a list of MCP content blocks, also as Python's library prints a whole result.
fn first_text_block(text: &str) -> Option<Cow<'_, str>> {
    let list = match text.strip_prefix("meta=") {
        Some(printed) if !printed.ends_with("rror=True") => literal::first_list(printed)?,
        _ => text,
    };
    let mut blocks = literal::items(list).take(MAX_BLOCKS).map_while(|block| {
        let (mut kind, mut words) = (None, None);
        literal::visit_members(block, |key, value| match key {
            "type" => kind = literal::string(value),
            "text" => words = literal::string(value),
            _ => {}
        });
        Some((kind?, words))
    });
    blocks.find(|(kind, _)| kind == "text")?.1
}
