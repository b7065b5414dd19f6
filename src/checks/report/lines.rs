//! What the report says of each kind of event.

use super::reply::of_reply;
use crate::api::{
    proto::{
        Action, ActionClaim, ActionState, Answer, Citation, Claim, ClaimCheck, Conclusion, Decision, Delivery, Event,
        Prompt, PromptKind, RefusalReason, ReportLine,
        ReportSection::{self, Checked, Cited, Effects, Judged, Unknown},
        ShortName, Stance,
        event::{Kind, Refused},
    },
    quoting::{self, name},
};

/// How much of a quote, a statement or a JSON object a line shows.
const SHOWN_BYTES: usize = 2000;

pub fn line(section: ReportSection, text: impl Into<String>) -> ReportLine {
    ReportLine { section: section.into(), text: text.into(), ..ReportLine::default() }
}

pub fn never_ended(action: &Action) -> ReportLine {
    line(Unknown, format!("Whether {} took effect.", describe(action)))
}

pub fn of_event(event: &Event, turn: u32, questions: &[String]) -> Vec<ReportLine> {
    let about = |item_id: &str, line| vec![ReportLine { item_id: item_id.to_owned(), ..line }];
    match &event.kind {
        Some(Kind::Concluded(conclusion)) => of_conclusion(conclusion, event.decision.as_ref(), turn, questions),
        Some(Kind::Refused(refused)) => of_refusal(refused, event.decision.as_ref(), turn),
        Some(Kind::Action(action)) => Vec::from_iter(of_action(action, turn)),
        Some(Kind::Denied(tool)) => vec![line(Checked, format!("Turn {turn}: denied the tool {}.", name(tool)))],
        Some(Kind::Shortage(short)) => {
            let (requested, item, available) = (short.requested, name(&short.item_id), short.available);
            let text = format!("Turn {turn}: turned down {requested} of {item}, with {available} in stock.");
            about(&short.item_id, line(Checked, text))
        }
        Some(Kind::Reserved(receipt)) => {
            let text = format!("Reserved {} of {} (receipt {}).", receipt.quantity, name(&receipt.item_id), receipt.id);
            about(&receipt.item_id, line(Effects, text))
        }
        Some(Kind::Released(receipt)) => {
            about(&receipt.item_id, line(Effects, format!("Released receipt {}.", receipt.id)))
        }
        Some(Kind::Delivery(reply)) => {
            let what = match reply.delivery() {
                Delivery::Corrected => "a reply had a fault, and the user got a corrected one",
                Delivery::Faulty => "a reply with a fault reached the user",
                Delivery::Blocked => "a reply with a fault was blocked",
                Delivery::Passed | Delivery::Unchecked | Delivery::Unspecified => return Vec::new(),
            };
            vec![ReportLine { delivery: reply.delivery, ..line(Checked, format!("Turn {turn}: {what}.")) }]
        }
        Some(Kind::Restored(_)) => {
            vec![line(Unknown, "What happened after the backup that this run was restored from.")]
        }
        Some(Kind::Expired(_)) => vec![line(Checked, "The run was idle for too long, and expired.")],
        Some(Kind::Prompt(prompt)) => Vec::from_iter(of_prompt(prompt, turn)),
        Some(Kind::Searched(_) | Kind::Read(_) | Kind::Missed(_) | Kind::Attached(_) | Kind::Adopted(_)) | None => {
            Vec::new()
        }
    }
}

/// Whether the gateway records a reply's tries as events of this kind.
pub fn is_try(kind: &Kind) -> bool {
    match kind {
        Kind::Prompt(prompt) => prompt.kind() == PromptKind::Assistant,
        _ => matches!(kind, Kind::Refused(_) | Kind::Concluded(_)),
    }
}

/// The gateway records a flagged try as a refusal, and ends a turn with ABSTAIN, although nothing need have been
/// refused and nobody has abstained.
pub fn of_try(event: &Event, turn: u32) -> Vec<ReportLine> {
    match (&event.kind, &event.decision) {
        (Some(Kind::Refused(_)), Some(decision @ Decision { proposal: Some(proposal), .. })) => {
            of_reply(&format!("Turn {turn}: the model, in a flagged try,"), &proposal.reply, decision, false)
        }
        (Some(Kind::Concluded(conclusion)), Some(decision)) => {
            of_reply(&format!("Turn {turn}: the model"), &conclusion.reply, decision, true)
        }
        _ => of_event(event, turn, &[]),
    }
}

fn of_prompt(prompt: &Prompt, turn: u32) -> Option<ReportLine> {
    let unknown = match prompt.kind() {
        PromptKind::Unreadable => "something that cannot be read, such as an image",
        PromptKind::MissingHistory => "a part of the conversation that was not sent",
        PromptKind::Assistant => {
            return Some(line(Checked, format!("Turn {turn}: the gateway delivered {}.", quoted(&prompt.text))));
        }
        PromptKind::System | PromptKind::User | PromptKind::Tools | PromptKind::Unspecified => return None,
    };
    Some(line(Unknown, format!("What else the model saw in turn {turn}: {unknown}.")))
}

fn of_action(action: &Action, turn: u32) -> Option<ReportLine> {
    match action.state() {
        ActionState::Succeeded => Some(line(Effects, format!("{} succeeded.", describe(action)))),
        ActionState::Failed => {
            let how = if action.refused { "was refused, and never ran" } else { "failed" };
            let error = if action.error.is_empty() { &action.result } else { &action.error };
            Some(line(Checked, format!("Turn {turn}: {} {how}: {}.", describe(action), quoted(error))))
        }
        ActionState::Pending | ActionState::Unspecified => None,
    }
}

fn describe(action: &Action) -> String {
    let arguments =
        if action.arguments_omitted { "arguments that were not kept".into() } else { shown(&action.arguments_json) };
    let origin = if action.appended { ", from a transcript" } else { "" };
    format!("{} with {arguments} (action {}{origin})", name(&action.tool), action.id)
}

fn of_conclusion(
    conclusion: &Conclusion,
    decision: Option<&Decision>,
    turn: u32,
    questions: &[String],
) -> Vec<ReportLine> {
    let quotes = match conclusion.citations.len() {
        0 => String::new(),
        1 => ", and found 1 quote in a current version that the run had read".into(),
        cited => format!(", and found {cited} quotes in current versions that the run had read"),
    };
    let outcome = conclusion.outcome().short_name();
    let mut lines = vec![line(Checked, format!("Turn {turn}: concluded {outcome} from the record{quotes}."))];
    if let Some(decision) = decision {
        lines.extend(of_reply(&format!("Turn {turn}: the accepted {outcome}"), &conclusion.reply, decision, true));
    }
    for (citation, claim) in conclusion.citations.iter().zip(1..) {
        let sentence = quoted([citation.before.as_str(), citation.passage(), &citation.after].concat().trim());
        let text = format!("Turn {turn}, claim {claim}: {sentence} ({})", place(citation));
        lines.push(ReportLine { claim, citation: Some(citation.clone()), ..line(Cited, text) });
    }
    for (finding, number) in conclusion.findings.iter().zip(1..) {
        let (statement, claims) = (quoted(&finding.statement), numbers(&finding.claims));
        lines.push(line(Judged, format!("Turn {turn}, finding {number}: {statement} (from claims {claims})")));
    }
    lines.extend(conclusion.answers.iter().map(|answer| of_answer(answer, turn, questions)));
    lines
}

fn of_answer(answer: &Answer, turn: u32, questions: &[String]) -> ReportLine {
    let question = questions.get((answer.question as usize).wrapping_sub(1)).map_or("", String::as_str);
    let mut text = format!("Turn {turn}, question {}: {}", quoted(question), answer.status().short_name());
    if answer.stance() != Stance::Unspecified {
        text += &format!(", {}", answer.stance().short_name());
    }
    if !answer.findings.is_empty() {
        text += &format!(" (from findings {})", numbers(&answer.findings));
    }
    line(Judged, text)
}

/// Why a proposal was refused, and then what it claimed. Release 0.1 did not keep that.
fn of_refusal(refused: &Refused, decision: Option<&Decision>, turn: u32) -> Vec<ReportLine> {
    let outcome = refused.outcome().short_name();
    let mut lines = Vec::new();
    for refusal in &refused.refusals {
        let mut text = format!("Turn {turn}: refused {outcome} as {}.", refusal.reason().short_name());
        // The feedback on a reply would only repeat the lines on its mentions.
        if refusal.reason() != RefusalReason::UnsupportedReply {
            text += &format!(" {}", shown(&refusal.message));
        }
        lines.push(line(Checked, text));
    }
    let Some(decision @ Decision { proposal: Some(proposal), .. }) = decision else { return lines };
    let subject = format!("Turn {turn}: the refused {outcome}");
    lines.extend(of_reply(&subject, &proposal.reply, decision, false));
    // With `extract` there are checks and no claims, and an abridged decision can lack either.
    for index in 0..proposal.claims.len().max(decision.checks.len()) {
        lines.push(of_claim(&subject, index as u32 + 1, proposal.claims.get(index), decision.checks.get(index)));
    }
    for (index, action) in proposal.actions.iter().enumerate() {
        lines.push(of_action_claim(&subject, action, decision.action_ids.get(index)));
    }
    if decision.abridged {
        lines.push(line(Checked, format!("{subject} was too large to be kept whole.")));
    }
    lines
}

fn of_claim(subject: &str, number: u32, claim: Option<&Claim>, check: Option<&ClaimCheck>) -> ReportLine {
    let citation = check.and_then(|check| check.citation.clone());
    let quote = claim.map(|claim| &claim.quote).or(citation.as_ref().map(|citation| &citation.quote));
    let quote = quote.map_or_else(|| "words that were not kept".into(), |quote| quoted(quote));
    let source = match (&citation, claim) {
        (Some(citation), _) => format!(" ({})", place(citation)),
        (None, Some(claim)) if !claim.document_id.is_empty() => format!(" ({})", name(&claim.document_id)),
        _ => String::new(),
    };
    let verdict = check.map_or("no verdict was kept", |check| check.verdict().short_name());
    let text = format!("{subject} quoted {quote}{source} as claim {number}: {verdict}.");
    ReportLine { claim: number, citation, ..line(Checked, text) }
}

fn of_action_claim(subject: &str, claim: &ActionClaim, action_id: Option<&String>) -> ReportLine {
    let mut text = format!("{subject} said that {} succeeded", name(&claim.tool));
    if !claim.arguments_json.is_empty() {
        text += &format!(" with {}", shown(&claim.arguments_json));
    }
    if !claim.result_json.is_empty() {
        text += &format!(" and returned {}", shown(&claim.result_json));
    }
    if !claim.replaces.is_empty() {
        text += &format!(", in place of {}", shown(&claim.replaces.join(", ")));
    }
    match action_id {
        Some(id) if id.is_empty() => text += ": no action bears that out.",
        Some(id) => text += &format!(": action {id} bears that out."),
        None => text += ".",
    }
    line(Checked, text)
}

fn place(citation: &Citation) -> String {
    format!("{}, {}, sha256 {:.12}", name(&citation.document_id), citation.place(), citation.sha256)
}

fn numbers(indexes: &[u32]) -> String {
    indexes.iter().map(u32::to_string).collect::<Vec<_>>().join(", ")
}

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", quoting::escape(text, SHOWN_BYTES))
}

/// The start of a text that has its own quote marks, such as JSON.
pub fn shown(text: &str) -> String {
    let (start, rest) = text.split_at(text.floor_char_boundary(SHOWN_BYTES));
    quoting::visible(start) + if rest.is_empty() { "" } else { "…" }
}
