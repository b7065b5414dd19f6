//! A conclusion's text: a function of the record and the citations, never of the agent's words.

mod en;
mod members;
mod phrase;
mod zh;

use std::collections::{HashMap, HashSet};

pub use self::phrase::Language;
use self::phrase::Phrase;
use super::{
    NamedAction,
    conclusion::Grounds,
    outcome::{Demands, Effects},
    turn::{Call, Miss},
};
use crate::{
    api::{
        limits::KIB,
        proto::{Action, ActionState, Citation, MentionStatus, Outcome, Receipt},
    },
    checks::{reply, text::chars::PAGE_BREAK},
};

/// The lines on receipts and actions share this much, so that ABSTAIN fits in a response whatever the record.
const ALL_LINES_BYTES: usize = 400 * KIB;
const LINE_BYTES: usize = 4 * KIB;

pub(super) fn text(grounds: &Grounds<'_>, citations: &[Citation], language: Language) -> String {
    let (Grounds { state, turn, request, .. }, earlier) = (grounds, grounds.earlier_calls());
    let mut text = TextBuilder {
        grounds,
        language,
        line_bytes: (ALL_LINES_BYTES / (turn.calls.len() + earlier.len()).max(1)).min(LINE_BYTES),
        named: grounds.named.iter().flatten().map(|named| (named.id.as_str(), named)).collect(),
        replaced: request.actions.iter().flat_map(|claim| &claim.replaces).map(String::as_str).collect(),
        text: String::new(),
    };
    let headline = text.headline(citations);
    text.push("", &headline);
    let promises_no_effect = Demands::of(request.outcome()).is_some_and(|demands| demands.effects == Effects::Zero);
    if promises_no_effect || matches!(headline, Phrase::Abstain { idle: true }) {
        text.push("", &Phrase::Unchanged { before_too: state.effects == 0 });
    }
    if turn.restored {
        text.push("\n", &Phrase::Restored);
    }
    text.push_calls(&turn.calls);
    if !earlier.is_empty() {
        text.push("\n", &Phrase::Earlier);
        text.push_calls(earlier);
    }
    if !citations.is_empty() {
        text.push("\n", &Phrase::Sources);
    }
    for citation in citations {
        text.push(BULLET, &text.citation(citation));
    }
    let has_reply = !request.reply.is_empty();
    if has_reply || matches!(request.outcome(), Outcome::Answered | Outcome::Done | Outcome::Partial) {
        text.push("\n", &Phrase::NotChecked { has_quotes: !citations.is_empty(), has_reply });
    }
    text.text
}

const BULLET: &str = "\n- ";
const UNDER_BULLET: &str = "\n  ";

struct TextBuilder<'a> {
    grounds: &'a Grounds<'a>,
    language: Language,
    /// What other people's words may take of one entry.
    line_bytes: usize,
    named: HashMap<&'a str, &'a NamedAction>,
    replaced: HashSet<&'a str>,
    text: String,
}

impl TextBuilder<'_> {
    fn push(&mut self, lead: &str, phrase: &Phrase) {
        self.text += lead;
        self.text += &self.language.say(phrase);
    }

    fn whole(&self, text: &str) -> String {
        self.language.quote(text, usize::MAX)
    }

    fn short(&self, text: &str) -> String {
        self.language.quote(text, self.line_bytes / 4)
    }

    fn headline(&self, citations: &[Citation]) -> Phrase {
        let Grounds { turn, reads, request, mentions, .. } = self.grounds;
        let card = || self.whole(reads.card(&request.item_id).map_or(&request.item_id, |card| &card.title));
        match (request.outcome(), &turn.miss) {
            (Outcome::Info, _) => Phrase::Info { card: card() },
            (Outcome::Reserved, _) => Phrase::Reserved { card: card() },
            (Outcome::Insufficient, _) => Phrase::Insufficient { card: card() },
            (Outcome::NotFound, Some(Miss::Query(query))) => Phrase::NoHit { query: self.whole(query) },
            (Outcome::NotFound, Some(Miss::Id(id))) => Phrase::NoSuchId { id: self.whole(id) },
            (Outcome::Denied, _) => Phrase::Denied,
            (Outcome::Answered, _) => Phrase::Answered { has_quotes: !citations.is_empty() },
            (Outcome::Done, _) => Phrase::Done,
            (Outcome::Failed, _) => Phrase::Failed,
            (Outcome::Partial, _) => Phrase::Partial,
            (Outcome::Unconfirmed, _) => Phrase::Unconfirmed,
            (Outcome::Replied, _) => {
                let count = |status| mentions.iter().filter(|mention| mention.status() == status).count();
                Phrase::Replied {
                    supported: count(MentionStatus::Observed) + count(MentionStatus::Derived),
                    doubtful: count(MentionStatus::Doubtful),
                    mentions: mentions.len(),
                    is_faultless: mentions.iter().all(|mention| mention.rule.is_empty()),
                }
            }
            (Outcome::Exhausted, _) => Phrase::Exhausted,
            (Outcome::Abstain | Outcome::NotFound | Outcome::Unspecified, _) => {
                Phrase::Abstain { idle: turn.calls.is_empty() && turn.pending().next().is_none() && !turn.restored }
            }
        }
    }

    fn push_calls<'c>(&mut self, calls: impl IntoIterator<Item = &'c Call>) {
        let mut denied = HashSet::new();
        for call in calls {
            match call {
                Call::Reserved(Receipt { id, item_id, quantity, released, .. }) => {
                    let (item, id) = (self.short(item_id), id.clone());
                    self.push(BULLET, &Phrase::Receipt { item, quantity: *quantity, id, released: *released });
                }
                Call::Short(shortage) => {
                    let (requested, available) = (shortage.requested, shortage.available);
                    self.push(BULLET, &Phrase::Shortage { item: self.short(&shortage.item_id), requested, available });
                }
                Call::Denied(tool) => {
                    if denied.insert(tool) {
                        self.push(BULLET, &Phrase::Denial { tool: self.short(tool) });
                    }
                }
                Call::Action(recorded) => self.push_action(&recorded.action),
            }
        }
    }

    /// Arguments and results can hold anything, so only what the proposal names is shown of them.
    fn push_action(&mut self, action: &Action) {
        let (tool, state, error) = (self.short(&action.tool), action.state(), self.error(action));
        if self.replaced.contains(action.id.as_str()) {
            self.push(BULLET, &Phrase::ReplacedAction { tool, error });
        } else {
            self.push(BULLET, &Phrase::Action { tool, state, error });
        }
        let Some(&named) = self.named.get(action.id.as_str()) else { return };
        let (language, limit_bytes) = (self.language, self.line_bytes / 2);
        if !named.arguments.is_empty() {
            self.push(
                UNDER_BULLET,
                &Phrase::Requested { members: members::show(&named.arguments, language, limit_bytes) },
            );
        }
        if !named.result.is_empty() {
            self.push(UNDER_BULLET, &Phrase::Returned { members: members::show(&named.result, language, limit_bytes) });
        }
    }

    fn error(&self, action: &Action) -> Option<String> {
        if action.state() != ActionState::Failed {
            return None;
        }
        // Release 0.1 recorded a failure's result alone.
        let error =
            if action.error.is_empty() { reply::error_of(&action.result) } else { action.error.as_str().into() };
        if error.trim().is_empty() { None } else { Some(self.short(&error)) }
    }

    fn citation(&self, citation: &Citation) -> Phrase {
        let document = self.grounds.reads.find(&citation.document_id, &citation.sha256);
        let sentence = [citation.before.as_str(), citation.passage(), &citation.after].concat();
        // A wrapped line reads as one.
        let lines: Vec<_> =
            sentence.split(['\r', '\n', PAGE_BREAK]).map(str::trim).filter(|line| !line.is_empty()).collect();
        Phrase::Quote {
            sentence: self.whole(&lines.join(" ")),
            title: self.whole(document.map_or(&citation.document_id, |document| &document.title)),
            version: document.map_or(1, |document| document.version),
            page: citation.page,
            line: citation.line,
        }
    }
}
