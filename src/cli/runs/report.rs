//! A run's record, sorted under five questions.

use serde::Serialize;

use crate::{
    api::{
        proto::{Action, ActionState, Conclusion, Event, Run, ShortName, Stance, event::Kind},
        quoting::{self, name},
    },
    cli::output::count,
};

#[derive(Default, Serialize)]
pub struct Report {
    cited: Vec<String>,
    checked: Vec<String>,
    judged: Vec<String>,
    effects: Vec<String>,
    unknown: Vec<String>,
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", quoting::escape(text, 2000))
}

fn numbers(indexes: &[u32]) -> String {
    indexes.iter().map(u32::to_string).collect::<Vec<_>>().join(", ")
}

fn describe(action: &Action) -> String {
    format!("{} with {} (action {})", name(&action.tool), quoting::visible(&action.arguments_json), action.id)
}

impl Report {
    pub fn new(run: &Run, events: &[Event]) -> Self {
        let questions = run.rules.as_ref().map_or(&[][..], |rules| &rules.questions);
        let (mut report, mut turn, mut pending) = (Self::default(), 1, Vec::new());
        for kind in events.iter().filter_map(|event| event.kind.as_ref()) {
            match kind {
                Kind::Concluded(conclusion) => {
                    report.add_conclusion(conclusion, turn, questions);
                    turn += 1;
                }
                Kind::Refused(refused) => report.checked.extend(refused.refusals.iter().map(|refusal| {
                    let (outcome, reason) = (refused.outcome().short_name(), refusal.reason().short_name());
                    format!("Turn {turn}: refused {outcome} as {reason}. {}", quoting::visible(&refusal.message))
                })),
                Kind::Denied(tool) => report.checked.push(format!("Turn {turn}: denied the tool {}.", name(tool))),
                Kind::Shortage(short) => report.checked.push(format!(
                    "Turn {turn}: turned down {} of {}, with {} in stock.",
                    short.requested,
                    name(&short.item_id),
                    short.available
                )),
                Kind::Reserved(receipt) => {
                    report.effects.push(format!(
                        "Reserved {} of {} (receipt {}).",
                        receipt.quantity,
                        name(&receipt.item_id),
                        receipt.id
                    ));
                }
                Kind::Released(receipt) => report.effects.push(format!("Released receipt {}.", receipt.id)),
                Kind::Action(action) if action.state() == ActionState::Pending => pending.push(action),
                Kind::Action(action) => {
                    pending.retain(|begun| begun.id != action.id);
                    match action.state() {
                        ActionState::Succeeded => report.effects.push(format!("{} succeeded.", describe(action))),
                        _ => report.checked.push(format!(
                            "Turn {turn}: {} failed: {}.",
                            describe(action),
                            quoted(&action.result)
                        )),
                    }
                }
                Kind::Restored(_) => {
                    report.unknown.push("What happened after the backup that this run was restored from.".into())
                }
                Kind::Searched(_) | Kind::Read(_) | Kind::Missed(_) | Kind::Attached(_) => {}
            }
        }
        report.unknown.extend(pending.into_iter().map(|action| format!("Whether {} took effect.", describe(action))));
        report.unknown.extend((!run.closed).then(|| "How the run ends: it is still open.".into()));
        report.unknown.extend((!report.cited.is_empty()).then(|| "Whether the cited documents are true.".into()));
        report
            .unknown
            .extend((!report.judged.is_empty()).then(|| "Whether the quotes bear out the agent's judgements.".into()));
        report
            .unknown
            .push("Whether this is what the user asked for, and whatever the agent said outside the run.".into());
        report
    }

    fn add_conclusion(&mut self, conclusion: &Conclusion, turn: u32, questions: &[String]) {
        let quotes = match conclusion.citations.len() {
            0 => String::new(),
            cited => format!(", and found {} in current versions that the run had read", count(cited, "quote")),
        };
        self.checked
            .push(format!("Turn {turn}: concluded {} from the record{quotes}.", conclusion.outcome().short_name()));
        self.cited.extend(conclusion.citations.iter().zip(1..).map(|(citation, number)| {
            let sentence = quoted([citation.before.as_str(), &citation.quote, &citation.after].concat().trim());
            format!(
                "Turn {turn}, claim {number}: {sentence} ({}, line {}, sha256 {:.12})",
                name(&citation.document_id),
                citation.line,
                citation.sha256
            )
        }));
        self.judged.extend(conclusion.findings.iter().zip(1..).map(|(finding, number)| {
            format!(
                "Turn {turn}, finding {number}: {} (from claims {})",
                quoted(&finding.statement),
                numbers(&finding.claims)
            )
        }));
        for answer in &conclusion.answers {
            let question = questions.get((answer.question as usize).wrapping_sub(1)).map_or("", String::as_str);
            let mut line = format!("Turn {turn}, question {}: {}", quoted(question), answer.status().short_name());
            line.extend(
                (answer.stance() != Stance::Unspecified).then(|| format!(", {}", answer.stance().short_name())),
            );
            line.extend(
                (!answer.findings.is_empty()).then(|| format!(" (from findings {})", numbers(&answer.findings))),
            );
            self.judged.push(line);
        }
    }

    pub fn sections(&self) -> [(&str, &[String]); 5] {
        [
            ("Cited", &self.cited),
            ("Checked by code", &self.checked),
            ("Judged by the agent", &self.judged),
            ("Effects with receipts", &self.effects),
            ("Unknown", &self.unknown),
        ]
    }
}
