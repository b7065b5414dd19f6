//! The conclusion and its text: a function of the record and the citations, never of the agent's words.

mod arguments;
mod en;
mod phrase;
mod zh;

use std::collections::HashSet;

pub use self::phrase::Language;
use self::phrase::Phrase;
use super::{
    actions,
    outcome::{Demands, Effects},
    record::{Attempt, Miss, Record},
};
use crate::api::{
    error::Result,
    json::Json,
    limits::KIB,
    proto::{Action, ActionState, Citation, Conclusion, FinalizeRequest, Outcome, Receipt},
};

/// The lines on receipts and actions share this much, so that ABSTAIN fits in a response whatever the record.
const ALL_LINES_BYTES: usize = 400 * KIB;
const LINE_BYTES: usize = 4 * KIB;

/// Concludes the turn as the accepted `proposal` says. EXHAUSTED is concluded from an empty proposal.
pub fn conclude(
    record: &Record,
    proposal: &FinalizeRequest,
    citations: Vec<Citation>,
    language: Language,
) -> Result<Conclusion> {
    let mut conclusion = Conclusion {
        outcome: proposal.outcome,
        text: text(record, proposal, &citations, language)?,
        citations,
        findings: proposal.findings.clone(),
        answers: proposal.answers.clone(),
        ..Conclusion::default()
    };
    record.complete(&mut conclusion);
    for attempt in &record.turn {
        match attempt {
            Attempt::Short(shortage) => conclusion.shortages.push(shortage.clone()),
            Attempt::Denied(tool) if !conclusion.denied_tools.contains(tool) => {
                conclusion.denied_tools.push(tool.clone())
            }
            _ => {}
        }
    }
    Ok(conclusion)
}

fn text(record: &Record, proposal: &FinalizeRequest, citations: &[Citation], language: Language) -> Result<String> {
    let earlier = earlier_grounds(record, proposal)?;
    let line_bytes = (ALL_LINES_BYTES / (record.turn.len() + earlier.len()).max(1)).min(LINE_BYTES);
    let writer = Writer { record, language, line_bytes };
    let headline = writer.headline(proposal, citations);
    let mut lines = vec![language.say(&headline)];
    let promises_no_effect = Demands::of(proposal.outcome()).is_some_and(|demands| demands.effects == Effects::Zero);
    if promises_no_effect || matches!(headline, Phrase::Abstain { idle: true }) {
        let acted = record.actions.iter().any(|action| action.state() == ActionState::Succeeded);
        let before_too = !acted && record.receipts.iter().all(|receipt| receipt.released);
        lines[0] += &language.say(&Phrase::Unchanged { before_too });
    }
    lines.extend(record.restored.then(|| language.say(&Phrase::Restored)));

    let mut denied = HashSet::new();
    for attempt in
        record.turn.iter().filter(|attempt| !matches!(attempt, Attempt::Denied(tool) if !denied.insert(tool)))
    {
        lines.push(writer.bullet(&writer.attempt(attempt)?));
    }
    lines.extend((!earlier.is_empty()).then(|| language.say(&Phrase::Earlier)));
    for attempt in &earlier {
        lines.push(writer.bullet(&writer.attempt(attempt)?));
    }
    lines.extend((!citations.is_empty()).then(|| language.say(&Phrase::Sources)));
    lines.extend(citations.iter().map(|citation| writer.bullet(&writer.citation(citation))));
    if matches!(proposal.outcome(), Outcome::Answered | Outcome::Done | Outcome::Partial) {
        lines.push(language.say(&Phrase::NotChecked { has_quotes: !citations.is_empty() }));
    }
    Ok(lines.join("\n"))
}

/// What the outcome rests on from earlier turns, and every action from them that is still pending.
fn earlier_grounds(record: &Record, proposal: &FinalizeRequest) -> Result<Vec<Attempt>> {
    let held = |receipt: &Receipt| {
        proposal.outcome() == Outcome::Reserved && receipt.item_id == proposal.item_id && !receipt.released
    };
    let named: HashSet<_> = actions::assign(&proposal.actions, &record.actions)?.into_iter().flatten().collect();
    let relevant = |index: usize| named.contains(&index) || record.actions[index].state() == ActionState::Pending;
    let receipts = (0..record.receipts.len()).filter(|&index| held(&record.receipts[index])).map(Attempt::Reserved);
    let actions = (0..record.actions.len()).filter(|&index| relevant(index)).map(Attempt::Acted);
    Ok(receipts.chain(actions).filter(|attempt| !record.turn.contains(attempt)).collect())
}

struct Writer<'a> {
    record: &'a Record,
    language: Language,
    /// What other people's words may take of one line.
    line_bytes: usize,
}

impl Writer<'_> {
    fn bullet(&self, phrase: &Phrase) -> String {
        format!("- {}", self.language.say(phrase))
    }

    fn whole(&self, text: &str) -> String {
        self.language.quote(text, usize::MAX)
    }

    fn name(&self, text: &str) -> String {
        self.language.quote(text, self.line_bytes / 4)
    }

    fn headline(&self, proposal: &FinalizeRequest, citations: &[Citation]) -> Phrase {
        let card = || self.whole(self.record.card(&proposal.item_id).map_or(&proposal.item_id, |card| &card.title));
        match (proposal.outcome(), &self.record.miss) {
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
            (Outcome::Exhausted, _) => Phrase::Exhausted,
            (Outcome::Abstain | Outcome::NotFound | Outcome::Unspecified, _) => {
                let idle =
                    self.record.turn.is_empty() && self.record.pending().next().is_none() && !self.record.restored;
                Phrase::Abstain { idle }
            }
        }
    }

    fn attempt(&self, attempt: &Attempt) -> Result<Phrase> {
        Ok(match attempt {
            Attempt::Reserved(index) => {
                let Receipt { id, item_id, quantity, released, .. } = &self.record.receipts[*index];
                Phrase::Receipt { item: self.name(item_id), quantity: *quantity, id: id.clone(), released: *released }
            }
            Attempt::Short(shortage) => Phrase::Shortage {
                item: self.name(&shortage.item_id),
                requested: shortage.requested,
                available: shortage.available,
            },
            Attempt::Denied(tool) => Phrase::Denial { tool: self.name(tool) },
            Attempt::Acted(index) => self.action(&self.record.actions[*index])?,
        })
    }

    fn action(&self, action: &Action) -> Result<Phrase> {
        // The start of a data structure tells a customer nothing. An error is shown whatever its form.
        let is_data = action.state() == ActionState::Succeeded && action.result.trim_start().starts_with(['{', '[']);
        let members = Json::arguments(&action.arguments_json)?;
        Ok(Phrase::Action {
            tool: self.name(&action.tool),
            state: action.state(),
            arguments: (!members.is_empty()).then(|| arguments::show(&members, self.language, self.line_bytes / 2)),
            result: (!is_data && !action.result.trim().is_empty()).then(|| self.name(&action.result)),
        })
    }

    fn citation(&self, citation: &Citation) -> Phrase {
        let document = self.record.has_read(&citation.document_id, &citation.sha256);
        let sentence = [citation.before.as_str(), &citation.quote, &citation.after].concat();
        // A wrapped line reads as one.
        let lines: Vec<_> = sentence.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()).collect();
        Phrase::Quote {
            sentence: self.whole(&lines.join(" ")),
            title: self.whole(document.map_or(&citation.document_id, |document| &document.title)),
            version: document.map_or(1, |document| document.version),
            line: citation.line,
        }
    }
}
