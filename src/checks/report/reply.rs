//! What the report says of a reply and its mentions.

use super::lines::{line, quoted, shown};
use crate::api::proto::{
    Decision, Mention, MentionStatus, ReportLine,
    ReportSection::{Checked, Unknown},
    ShortName,
};

/// How many of a reply's unsupported mentions get a line of their own, and how many of its unchecked ones.
const LISTED: usize = 100;

/// `subject` names the proposal, such as "Turn 1: the refused DONE".
pub fn of_reply(subject: &str, reply: &str, decision: &Decision, was_accepted: bool) -> Vec<ReportLine> {
    if reply.is_empty() {
        return Vec::new();
    }
    let mut lines =
        vec![line(Checked, format!("{subject} replied {}: {}.", quoted(reply), totals(&decision.mentions)))];
    let having = |status| decision.mentions.iter().filter(move |mention| mention.status() == status).take(LISTED);
    for mention in having(MentionStatus::Unsupported) {
        let text = format!("{subject} had the unsupported {}. {}", describe(mention), shown(&mention.message));
        lines.push(line(Checked, text));
    }
    // What a refused reply left open has reached nobody.
    if was_accepted {
        for mention in having(MentionStatus::Unchecked) {
            let (turn, why) = (decision.turn, shown(&mention.message));
            lines.push(line(
                Unknown,
                format!("Whether the {} in the reply of turn {turn} is right. {why}", describe(mention)),
            ));
        }
    }
    lines
}

fn describe(mention: &Mention) -> String {
    format!("{} {}", mention.kind().short_name().to_lowercase(), quoted(&mention.text))
}

/// Such as "3 mentions (2 observed, 1 unsupported)".
fn totals(mentions: &[Mention]) -> String {
    use MentionStatus::*;
    let mut counts = Vec::new();
    for status in [Observed, Derived, Unchecked, Unsupported] {
        let count = mentions.iter().filter(|mention| mention.status() == status).count();
        if count > 0 {
            counts.push(format!("{count} {}", status.short_name().to_lowercase()));
        }
    }
    match mentions.len() {
        0 => "no action, value or quote to check".into(),
        1 => format!("1 mention ({})", counts.join(", ")),
        total => format!("{total} mentions ({})", counts.join(", ")),
    }
}
