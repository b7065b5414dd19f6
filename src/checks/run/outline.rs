//! Knowing a conversation again when its next request comes, from hashes of its steps.
//!
//! A step is what the user or the assistant said, a source, or a call. Its hash leaves out what frameworks rewrite
//! between requests: arguments and white space.

use std::collections::HashSet;

use sha2::{Digest, Sha256};

use crate::{
    api::proto::{Outline, outline::Step},
    checks::transcript::Item,
};

/// So many of its last steps are kept of an exchange.
const RECENT_STEPS: usize = 16;
/// Two people may both say "Hi" and "Yes", but hardly go through so many different steps alike.
const TELLING_STEPS: usize = 8;
/// So many of a request's last steps of the model may be the end of the last recorded response.
const ENDS: usize = 16;

/// No text has the byte that parts them.
pub fn hash<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> i64 {
    let mut bytes = Vec::with_capacity(128);
    for part in parts {
        bytes.extend_from_slice(part.as_ref());
        bytes.push(0xff);
    }
    Sha256::digest(bytes).iter().take(8).fold(0, |hash, &byte| hash << 8 | i64::from(byte))
}

fn words(steps: &[Step]) -> i64 {
    hash(steps.iter().map(|step| step.words.to_le_bytes()))
}

fn results(steps: &[Step]) -> i64 {
    hash(steps.iter().map(|step| step.result.to_le_bytes()))
}

fn is_step(item: &Item) -> bool {
    match item {
        Item::User(_) | Item::Source(_) => true,
        Item::Reply(reply) => !reply.text.trim().is_empty(),
        // A result whose call was cut off has no tool.
        Item::Call(call) => !call.is_vendors && !call.tool.is_empty(),
        _ => false,
    }
}

fn step(item: &Item) -> Option<Step> {
    let step = match item {
        _ if !is_step(item) => return None,
        Item::User(passage) => Step { words: hash(["user", passage.text.body().trim()]), ..Step::default() },
        Item::Source(passage) => Step { words: hash(["source", passage.text.sha256()]), ..Step::default() },
        Item::Reply(reply) => {
            let squeezed: String = reply.text.split_whitespace().collect();
            Step { words: hash(["reply", &squeezed]), is_models: true, ..Step::default() }
        }
        Item::Call(call) => Step {
            words: hash(["call", &call.id, &call.tool]),
            result: hash([call.result.as_ref().map_or("", |result| result.text.sha256())]),
            is_models: true,
            has_random_id: is_random(&call.id),
        },
        _ => return None,
    };
    Some(step)
}

/// Unlike `call_0` and `functions.get_order:1`.
fn is_random(id: &str) -> bool {
    let mut runs = id.split(|c: char| !c.is_ascii_alphanumeric());
    runs.any(|run| {
        run.len() >= 9 && run.contains(char::is_alphabetic) && (run.len() >= 20 || run.contains(char::is_numeric))
    })
}

/// Where the items start that come after all but the last `steps` steps.
pub fn start_of_last(items: &[Item], steps: usize) -> usize {
    let mut earlier = items.iter().enumerate().rev().filter(|(_, item)| is_step(item)).skip(steps);
    earlier.next().map_or(0, |(index, _)| index + 1)
}

/// The items of the last `steps` steps after the earlier ones that are no steps, and apart from them, the earlier
/// steps that they may repeat and are counted against.
pub fn last_and_repeated(items: &[Item], steps: usize) -> (Vec<Item>, Vec<&Item>) {
    fn name(item: &Item) -> Option<&str> {
        match item {
            Item::User(passage) => Some(passage.text.body()),
            Item::Call(call) => Some(&call.id),
            _ => None,
        }
    }
    let (earlier, last) = items.split_at(start_of_last(items, steps));
    let names: HashSet<&str> = last.iter().filter_map(name).collect();
    let repeated = earlier.iter().filter(|item| is_step(item) && name(item).is_some_and(|name| names.contains(name)));
    (earlier.iter().filter(|item| !is_step(item)).chain(last).cloned().collect(), repeated.collect())
}

/// What the record keeps of an exchange, to know the request that follows it.
#[derive(Clone, Debug, Default)]
pub struct Digests {
    /// Of the whole request.
    pub asked: i64,
    pub instructions: i64,
    /// Of the request's results.
    pub results: i64,
    /// Of all the steps up to the end of the response, and of the last two.
    pub said: i64,
    pub tail: i64,
    /// The last steps' own.
    pub recent: Vec<i64>,
    pub response_steps: u32,
}

impl Outline {
    pub fn of(items: &[Item]) -> Self {
        let system = items
            .iter()
            .filter_map(|item| if let Item::System(passage) = item { Some(passage.text.sha256()) } else { None });
        Self { instructions: hash(system), steps: items.iter().filter_map(step).collect() }
    }

    /// `previous` is the id of the response that the request follows, if it has one.
    pub fn asked(&self, previous: &str) -> i64 {
        hash([self.instructions, words(&self.steps), results(&self.steps), hash([previous])].map(i64::to_le_bytes))
    }

    pub fn digests(&self, previous: &str, response: &[Item]) -> Digests {
        let all = Self { steps: self.steps.iter().copied().chain(response.iter().filter_map(step)).collect(), ..*self };
        let end = all.steps.len();
        Digests {
            asked: self.asked(previous),
            instructions: self.instructions,
            results: results(&self.steps),
            said: all.said(end),
            tail: all.tail(end),
            recent: all.steps[end.saturating_sub(RECENT_STEPS)..].iter().map(|step| step.words).collect(),
            response_steps: (end - self.steps.len()) as u32,
        }
    }

    /// The counts of steps after which a response may have ended, the latest first.
    pub fn ends(&self) -> impl Iterator<Item = usize> {
        (1..=self.steps.len()).rev().filter(|&end| self.steps[end - 1].is_models).take(ENDS)
    }

    pub fn said(&self, end: usize) -> i64 {
        words(&self.steps[..end])
    }

    pub fn tail(&self, end: usize) -> i64 {
        words(&self.steps[end.saturating_sub(2)..end])
    }

    /// Whether the steps up to `end` are all those of the exchange, with their results as they were.
    pub fn holds_all(&self, end: usize, earlier: &Digests) -> bool {
        let asked = &self.steps[..end.saturating_sub(earlier.response_steps as usize)];
        self.said(end) == earlier.said && results(asked) == earlier.results
    }

    /// Whether the last steps up to `end` are the exchange's, as far as both are known.
    pub fn overlaps(&self, end: usize, earlier: &Digests) -> bool {
        self.steps[..end].iter().rev().zip(earlier.recent.iter().rev()).all(|(step, &words)| step.words == words)
    }

    /// Whether the last steps up to `end` could hardly be someone else's too. Only the `seen` ones count, since a first
    /// request may hold examples that everyone is given.
    pub fn is_telling(&self, end: usize, seen: u32) -> bool {
        let shared = &self.steps[end.saturating_sub(RECENT_STEPS.min(seen as usize))..end];
        shared.iter().any(|step| step.has_random_id)
            || shared.iter().map(|step| step.words).collect::<HashSet<_>>().len() >= TELLING_STEPS
    }
}
