//! Checks a reply in the agent's own words against what the agent observed.
//!
//! `statements` finds what the reply says, `evidence` holds what came before it, `support` looks the one up in the
//! other, and `rules` decide what counts as a fault.

mod evidence;
mod feedback;
mod finding;
mod lexicon;
mod response;
pub mod rules;
mod settings;
mod statements;
mod support;
mod values;

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

pub use self::{
    evidence::{Effect, Location, error_of},
    feedback::FEEDBACK_CLOSING,
    finding::{Finding, Findings},
    settings::Settings,
    statements::{PassedOver, is_json, reasoning_end},
};
use self::{
    evidence::{Evidence, Origin},
    finding::Argument,
    lexicon::{Class, Lexicon},
    statements::{Statements, View},
    support::Budget,
};
use crate::{
    api::{
        error::{Error, Result},
        limits,
        proto::{CheckReplyResponse, MentionKind},
    },
    checks::{
        text::reading::Reading,
        transcript::{Call, Conversation, Item, Reply, Tool},
    },
};

/// Once this says yes, a check ends early, and what it gives must be thrown away.
pub type IsCancelled<'a> = &'a dyn Fn() -> bool;

pub const NEVER_CANCELLED: IsCancelled = &|| false;

/// Refuses a reply that is too long to check.
pub fn validate(reply: &str) -> Result<()> {
    if reply.len() > limits::REPLY_BYTES {
        let limit = limits::REPLY_BYTES / limits::MIB;
        return Err(Error::too_large(format!("reply has {} bytes, and the limit is {limit} MiB", reply.len())));
    }
    Ok(())
}

/// Checks a reply that follows the whole of `conversation`, with the calls that come with it.
pub fn check(
    settings: &Settings,
    conversation: &Conversation,
    reply: &Reply,
    is_cancelled: IsCancelled,
) -> CheckReplyResponse {
    let mut checker = Checker::after(settings, conversation);
    let findings = checker.check(reply, is_cancelled);
    checker.response(reply, &findings)
}

/// Checks each of a conversation's own replies from the item `first` on against what came before it, and hands it to
/// `visit` with its item's index. A message that has only calls is handed over if it has a finding.
pub fn check_each(
    settings: &Settings,
    conversation: &Conversation,
    first: usize,
    is_cancelled: IsCancelled,
    mut visit: impl FnMut(usize, &Checker, &Reply, &Findings) -> Result<()>,
) -> Result<()> {
    let mut checker = Checker::new(settings, &conversation.tools, conversation.has_tools);
    for (index, (item, reply)) in conversation.replies().enumerate().take_while(|_| !is_cancelled()) {
        // A framework has written the result into it, and shows it to nobody.
        let is_step = |reply: &Reply| {
            matches!(conversation.items.get(index + 1), Some(Item::Reply(_)))
                && checker.evidence.call_with_result(&reply.text).is_some()
        };
        if let Some(reply) = reply.filter(|reply| index >= first && !is_step(reply)) {
            validate(&reply.text)?;
            let findings = checker.check(&reply, is_cancelled);
            if matches!(item, Item::Reply(_)) || !findings.is_empty() {
                visit(index, &checker, &reply, &findings)?;
            }
        }
        checker.push(item);
    }
    Ok(())
}

/// Checks the replies of one conversation as it grows. What it learns about a text serves all later replies.
pub struct Checker {
    evidence: Evidence,
}

impl Checker {
    /// `has_tools` says that the assistant has tools, even if none is listed or called.
    pub fn new(settings: &Settings, tools: &[Tool], has_tools: bool) -> Self {
        Self { evidence: Evidence::new(settings, tools, has_tools) }
    }

    /// For the reply that follows the whole of `conversation`.
    pub fn after(settings: &Settings, conversation: &Conversation) -> Self {
        let mut checker = Self::new(settings, &conversation.tools, conversation.has_tools);
        conversation.items.iter().for_each(|item| checker.push(item));
        checker
    }

    pub fn push(&mut self, item: &Item) {
        self.evidence.push(item);
    }

    /// Judges a reply by what has been pushed so far.
    pub fn check(&mut self, reply: &Reply, is_cancelled: IsCancelled) -> Findings {
        if self.is_asked_for_memory() {
            let reason = "It summarises the history for the agent's own use.";
            let passed_over = PassedOver { kind: MentionKind::Unspecified, range: 0..reply.text.len(), reason };
            return Findings::new(Vec::new(), vec![passed_over]);
        }
        self.evidence.begin_reply();
        let budget = Budget::new(is_cancelled);
        let mut findings = match reply.text.as_str() {
            "" => Findings::default(),
            text if is_json(text) => self.judge_data(reply, &budget),
            _ => self.judge(reply, &budget),
        };
        reply.calls.iter().for_each(|call| findings.extend(self.judge_call(call, &budget)));
        findings
    }

    fn judge_data(&mut self, reply: &Reply, budget: &Budget) -> Findings {
        let reading = Reading::of(reply.text.as_str());
        let text = statements::values_of_json(&reading, |key| self.is_opinion(key));
        self.judge(&Reply { text, message: reply.message, ..Reply::default() }, budget)
            .map_ranges(|range| reading.source_range(range))
    }

    /// The findings as the API gives them, with citations and feedback.
    pub fn response(&self, reply: &Reply, findings: &Findings) -> CheckReplyResponse {
        response::build(&reply.text, findings, &self.evidence)
    }

    /// The user's last words.
    pub fn question(&self) -> &str {
        self.evidence.question()
    }

    /// The calls whose results or arguments are the evidence of these findings.
    pub fn cited_calls(&self, findings: &Findings) -> Vec<&Call> {
        let places = findings.iter().flat_map(|finding| &finding.evidence);
        let calls = places.filter_map(|place| match self.evidence.texts[place.text].origin {
            Origin::Result(call) | Origin::Arguments(call) => Some(call),
            _ => None,
        });
        calls.collect::<BTreeSet<_>>().into_iter().map(|call| &self.evidence.calls[call].call).collect()
    }

    /// Whether the next reply is a summary that a framework has asked for. Nothing in it is judged.
    pub fn is_asked_for_memory(&self) -> bool {
        self.evidence.is_asked_for_memory()
    }

    /// Whether the agent takes its calls from the model's words.
    pub fn has_calls_in_text(&self) -> bool {
        self.evidence.has_calls_in_text()
    }

    /// Whether an agent could take some of these words for a call.
    pub fn may_hold_call(&self, reply: &str) -> bool {
        self.evidence.may_hold_call(reply)
    }

    /// About how much memory the values take that it has read.
    pub fn value_bytes(&self) -> usize {
        self.evidence.values.heap_bytes()
    }

    fn judge(&mut self, reply: &Reply, budget: &Budget) -> Findings {
        let settings = self.evidence.settings.clone();
        let view = View::of(settings.lexicon(), &reply.text);
        let mut statements = Statements::of(&view);
        let (mut findings, mut passed_over) = (Vec::new(), std::mem::take(&mut statements.passed_over));
        let allowed = settings.allowed_in(&reply.text);
        support::visit_cases(&statements, reply, &mut self.evidence, budget, |case| {
            match rules::judge(case, &settings, &allowed) {
                Ok(finding) => findings.push(finding),
                Err(passed) => passed_over.push(passed),
            }
        });
        Findings::new(findings, passed_over)
    }

    fn judge_call(&mut self, call: &Call, budget: &Budget) -> Vec<Finding> {
        let (settings, record) = (self.evidence.settings.clone(), self.evidence.proposed(call));
        let judge = |target: &evidence::Target| {
            let view = View::of(settings.lexicon(), "");
            let statements = Statements::of(&view);
            let case = support::argument_case((&record, target), &statements, &mut self.evidence, budget)?;
            let finding = rules::judge(case, &settings, &settings.allowed_in(&target.text)).ok()?;
            let argument = Argument { call_id: call.id.clone(), path: target.path.clone(), text: target.text.clone() };
            Some(Finding { argument: Some(argument), tool: Some(record.tool().to_owned()), ..finding })
        };
        record.targets().iter().filter_map(judge).collect()
    }

    /// Whether a key of a reply in JSON, such as `confidence`, holds a rating that no tool gave.
    fn is_opinion(&mut self, key: &str) -> bool {
        let words = Lexicon::name_words(key);
        self.evidence.lexicon().classes(&words).has(Class::Rating) && !self.evidence.has_field(&words)
    }
}
