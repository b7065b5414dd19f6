//! A model's response, read and checked.

use std::borrow::Cow;

use super::{
    Api,
    stream::{self, Flaw},
};
use crate::{
    api::proto::{CheckReplyResponse, Mention, MentionStatus},
    checks::{
        reply::{self, Checker, Settings},
        transcript::{Conversation, Item, Reply, Request},
    },
};

pub struct ModelResponse {
    /// In the form that it has without `stream`.
    pub json: String,
    pub is_stream: bool,
    /// What each choice adds to the conversation.
    pub choices: Vec<Conversation>,
}

impl ModelResponse {
    pub fn read(api: Api, request: &Request, body: &[u8]) -> Result<Self, Flaw> {
        let body = String::from_utf8_lossy(body);
        let body = body.trim_start_matches('\u{feff}');
        let is_stream = stream::is_stream(body);
        if body.trim_start().is_empty() {
            return Err(Flaw::BrokeOff);
        }
        let json = if is_stream { stream::read(api, body)?.to_string() } else { body.to_owned() };
        let choices = request.read_response(&json).map_err(|error| Flaw::Unreadable(error.message))?;
        if choices.iter().flat_map(|choice| &choice.items).any(|item| matches!(item, Item::User(_))) {
            return Err(Flaw::Unreadable("its message is not the assistant's".to_owned()));
        }
        for reply in choices.iter().flat_map(replies) {
            reply::validate(&reply.text).map_err(|error| Flaw::Unreadable(error.message))?;
        }
        Ok(Self { json, is_stream, choices })
    }
}

pub fn replies(choice: &Conversation) -> impl Iterator<Item = &Reply> {
    choice.items.iter().filter_map(|item| if let Item::Reply(reply) = item { Some(reply) } else { None })
}

/// The replies of one choice, each with its check. Only the Responses API has more than one.
#[derive(Clone, Default)]
pub struct Checked {
    pub replies: Vec<(Reply, CheckReplyResponse)>,
    /// A reply was JSON, and stands here as the values in it.
    pub is_json: bool,
}

impl Checked {
    /// Checks each reply against what was `seen`, and what the vendor's tools returned before it.
    pub fn of(settings: &Settings, seen: &Conversation, choice: &Conversation) -> Self {
        if replies(choice).next().is_none() {
            return Self::default();
        }
        let mut tools = Cow::Borrowed(&seen.tools[..]);
        if !choice.tools.is_empty() {
            tools.to_mut().extend_from_slice(&choice.tools);
        }
        let mut checker = Checker::new(settings, &tools, seen.has_tools);
        seen.items.iter().for_each(|item| checker.push(item));
        let mut checked = Self::default();
        for item in &choice.items {
            if let Item::Reply(reply) = item {
                checked.is_json |= reply::is_json(&reply.text);
                let findings = checker.check(reply, reply::NEVER_CANCELLED);
                checked.replies.push((reply.clone(), checker.response(reply, &findings)));
            }
            checker.push(item);
        }
        checked
    }

    pub fn passed(&self) -> bool {
        self.replies.iter().all(|(_, check)| check.passed)
    }

    pub fn mentions(&self, status: MentionStatus) -> impl Iterator<Item = &Mention> {
        self.replies.iter().flat_map(|(_, check)| &check.mentions).filter(move |mention| mention.status() == status)
    }

    pub fn feedback(&self) -> String {
        let failed = self.replies.iter().filter(|(_, check)| !check.passed);
        failed.map(|(_, check)| check.feedback.as_str()).collect::<Vec<_>>().join("\n\n")
    }

    /// What is unsupported, in the reply's words. A claim stands for the values in it.
    pub fn faults(&self) -> Vec<&str> {
        let mut faults = Vec::new();
        for (_, check) in &self.replies {
            let mut covered = 0;
            for fault in check.mentions.iter().filter(|mention| mention.status() == MentionStatus::Unsupported) {
                let end = fault.utf8.map_or(u32::MAX, |span| span.end);
                if end > covered {
                    covered = end;
                    faults.push(fault.text.as_str());
                }
            }
        }
        faults
    }

    pub fn last_text(&self) -> &str {
        self.replies.last().map_or("", |(reply, _)| &reply.text)
    }
}
