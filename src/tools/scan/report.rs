//! Counts what was checked, each reply once.

use std::collections::BTreeMap;

use super::{check::Checked, continuations::Continuations, records::Place};
use crate::api::proto::{MentionKind, MentionStatus};

#[derive(Default)]
pub struct Totals {
    pub conversations: usize,
    pub replies: usize,
    /// The replies with a mention that is unsupported.
    pub flagged_replies: usize,
    pub bad_lines: usize,
    pub mentions: BTreeMap<(MentionKind, MentionStatus), usize>,
    /// How often each rule found fault, at any level.
    pub rules: BTreeMap<&'static str, usize>,
}

impl Totals {
    pub fn add(&mut self, other: Self) {
        self.conversations += other.conversations;
        self.replies += other.replies;
        self.flagged_replies += other.flagged_replies;
        self.bad_lines += other.bad_lines;
        for (key, count) in other.mentions {
            *self.mentions.entry(key).or_default() += count;
        }
        for (rule, count) in other.rules {
            *self.rules.entry(rule).or_default() += count;
        }
    }
}

pub enum Event {
    /// A reply, as it is to be printed.
    Listed(String),
    BadLine {
        place: Place,
        cause: String,
    },
}

/// What some records came to.
#[derive(Default)]
pub struct Report {
    pub events: Vec<Event>,
    pub totals: Totals,
}

impl Report {
    pub(super) fn of(results: Vec<Checked>, continuations: &mut Continuations) -> Self {
        let (mut events, mut totals) = (Vec::new(), Totals::default());
        for result in results {
            match result {
                Checked::BadLine { place, cause } => {
                    totals.bad_lines += 1;
                    events.push(Event::BadLine { place, cause });
                }
                Checked::Conversation { beginnings, replies } => {
                    let repeated = continuations.repeated_replies(&beginnings);
                    totals.conversations += usize::from(repeated.is_none());
                    for reply in replies.into_iter().skip(repeated.unwrap_or(0)) {
                        totals.replies += 1;
                        totals.flagged_replies += usize::from(!reply.has_passed);
                        for (kind, status, rule) in reply.mentions {
                            *totals.mentions.entry((kind, status)).or_default() += 1;
                            if let Some(rule) = rule {
                                *totals.rules.entry(rule).or_default() += 1;
                            }
                        }
                        events.extend(reply.printed.map(Event::Listed));
                    }
                }
            }
        }
        Self { events, totals }
    }
}
