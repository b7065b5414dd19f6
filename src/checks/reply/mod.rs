//! Checks a reply in the agent's own words: finds its mentions, and looks for each in the evidence.
//!
//! It asks whether the agent observed what it says, and does not judge meaning.

mod actions;
mod evidence;
mod feedback;
mod finding;
mod response;
mod scope;
mod settings;
mod values;
mod view;
mod words;

use self::{evidence::Evidence, view::View};
pub use self::{
    finding::{Finding, Findings, Location},
    settings::{Settings, ToolEffect},
};
use crate::{
    api::{
        error::{Error, Result},
        limits,
        proto::CheckReplyResponse,
    },
    checks::transcript::{Conversation, Item, Reply, Tool},
};

/// Refuses a reply that is too long to check.
pub fn validate(reply: &str) -> Result<()> {
    if reply.len() > limits::REPLY_BYTES {
        let limit = limits::REPLY_BYTES / limits::MIB;
        return Err(Error::too_large(format!("reply has {} bytes, and the limit is {limit} MiB", reply.len())));
    }
    Ok(())
}

/// Checks a reply that follows the whole of `conversation`.
pub fn check(settings: &Settings, conversation: &Conversation, reply: &Reply) -> CheckReplyResponse {
    let mut checker = Checker::new(settings, &conversation.tools);
    conversation.items.iter().for_each(|item| checker.push(item));
    let findings = checker.check(reply);
    checker.response(reply, &findings)
}

/// Checks the replies of one conversation as it grows. What it learns about a text serves all later replies.
pub struct Checker<'a> {
    evidence: Evidence<'a>,
    /// What has been pushed since the last reply was checked.
    unread: Vec<&'a Item>,
}

impl<'a> Checker<'a> {
    pub fn new(settings: &'a Settings, tools: &'a [Tool]) -> Self {
        Self { evidence: Evidence::new(settings, tools), unread: Vec::new() }
    }

    pub fn push(&mut self, item: &'a Item) {
        self.unread.push(item);
    }

    /// Judges a reply by what has been pushed so far.
    pub fn check(&mut self, reply: &Reply) -> Findings {
        for item in self.unread.drain(..) {
            self.evidence.push(item);
        }
        let view = View::of(&reply.text);
        let scopes = scope::Scopes::default();
        let mut mentions = values::find(&view);
        mentions.retain(|mention| !view.is_example(mention.range.start));
        let mut findings = actions::judge(&view, &mentions, &self.evidence);
        findings.extend(values::judge(&view, &mentions, &self.evidence, &scopes));
        Findings::new(findings)
    }

    /// The findings as the API gives them, with citations and feedback.
    pub fn response(&self, reply: &Reply, findings: &Findings) -> CheckReplyResponse {
        response::build(&reply.text, findings, &self.evidence)
    }
}
