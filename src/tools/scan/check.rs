//! Checks every reply of a record.

use std::panic::AssertUnwindSafe;

use super::{
    continuations::{self, Beginning},
    records::{Place, Record},
};
use crate::{
    api::{
        error::{Error, Result},
        proto::{CheckReplyResponse, MentionKind, MentionStatus},
    },
    checks::{
        reply::{self, NEVER_CANCELLED, PassedOver, Settings},
        transcript::{self, Conversation, Reply},
    },
};

/// A reply that did not pass, or that has something to explain.
pub struct Listed<'a> {
    pub place: &'a Place,
    pub reply: &'a Reply,
    /// With only the mentions to show.
    pub response: CheckReplyResponse,
    pub passed_over: &'a [PassedOver],
}

/// A record gives one of these for each of its conversations, and one for a fault.
pub enum Checked {
    Conversation { beginnings: Vec<Beginning>, replies: Vec<CheckedReply> },
    BadLine { place: Place, cause: String },
}

pub struct CheckedReply {
    /// Each with the rule that found fault with it.
    pub mentions: Vec<(MentionKind, MentionStatus, Option<&'static str>)>,
    pub has_passed: bool,
    pub printed: Option<String>,
}

pub struct Scanner<'a> {
    pub settings: &'a Settings,
    /// Whether to show warnings too, and what was not judged.
    pub explains: bool,
    pub render: &'a (dyn Fn(Listed<'_>) -> Result<String> + Sync),
}

impl Scanner<'_> {
    pub fn check(&self, Record { place, json }: Record, results: &mut Vec<Checked>) {
        // As in the server, a bug fails one piece of work alone.
        let checked = std::panic::catch_unwind(AssertUnwindSafe(|| {
            let json = String::from_utf8(json.map_err(Error::invalid)?)
                .map_err(|_| Error::invalid("the text is not UTF-8; save the file as UTF-8"))?;
            let conversations = transcript::read_record(&json)?;
            conversations.iter().try_for_each(|conversation| self.check_conversation(&place, conversation, results))
        }));
        if let Err(error) = checked.unwrap_or_else(|_| Err(Error::internal("a bug in evidenced stopped its check"))) {
            results.push(Checked::BadLine { place, cause: error.message });
        }
    }

    fn check_conversation(&self, place: &Place, conversation: &Conversation, results: &mut Vec<Checked>) -> Result<()> {
        let mut replies = Vec::new();
        let shown = [MentionStatus::Unsupported, MentionStatus::Doubtful, MentionStatus::Unchecked];
        let shown = if self.explains { &shown[..] } else { &shown[..1] };
        let checked = reply::check_each(self.settings, conversation, NEVER_CANCELLED, |checker, reply, findings| {
            let mentions = findings
                .iter()
                .map(|finding| (finding.kind, finding.status, finding.rule.map(|rule| rule.id)))
                .collect();
            let passed_over = if self.explains { &findings.passed_over[..] } else { &[] };
            let mut printed = None;
            if !passed_over.is_empty() || findings.iter().any(|finding| shown.contains(&finding.status)) {
                let response = checker.response(reply, &findings.only(shown));
                printed = Some((self.render)(Listed { place, reply, response, passed_over })?);
            }
            replies.push(CheckedReply { mentions, has_passed: findings.passed(), printed });
            Ok(())
        });
        results.push(Checked::Conversation { beginnings: continuations::beginnings(conversation), replies });
        checked
    }
}
