//! What the report says of a reply and its mentions.

use super::lines::{line, quoted, shown};
use crate::api::proto::{
    Decision, Mention, MentionStatus, ReplySettings, ReportLine,
    ReportSection::{Checked, Unknown},
    ShortName,
};

/// How many of a reply's mentions of each status get a line of their own.
const LISTED: usize = 100;

/// `subject` names the proposal, such as "Turn 1: the refused DONE".
pub fn of_reply(subject: &str, reply: &str, decision: &Decision, was_accepted: bool) -> Vec<ReportLine> {
    if reply.is_empty() {
        return Vec::new();
    }
    let mut lines =
        vec![line(Checked, format!("{subject} replied {}: {}.", quoted(reply), totals(&decision.mentions)))];
    let having = |status| decision.mentions.iter().filter(move |mention| mention.status() == status).take(LISTED);
    if let Some(settings) = &decision.settings {
        lines.push(line(Checked, format!("{subject} had its reply checked under {}.", describe_settings(settings))));
    }
    for mention in having(MentionStatus::Unsupported).chain(having(MentionStatus::Doubtful)) {
        let status = mention.status().short_name().to_lowercase();
        let text = format!("{subject} had the {status} {}. {}", describe(mention), shown(&mention.message));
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
    let rule = if mention.rule.is_empty() { String::new() } else { format!(" ({})", shown(&mention.rule)) };
    format!("{} {}{rule}", mention.kind().short_name().to_lowercase(), quoted(&mention.text))
}

fn describe_settings(ReplySettings { sha256, rules }: &ReplySettings) -> String {
    let levels: Vec<_> = rules.iter().map(|(rule, level)| format!("{rule} = {level}")).collect();
    let levels = if levels.is_empty() { String::new() } else { format!(" ({})", shown(&levels.join(", "))) };
    format!("the settings with the SHA-256 {}{levels}", shown(sha256))
}

/// Such as "3 mentions (2 observed, 1 unsupported)".
fn totals(mentions: &[Mention]) -> String {
    use MentionStatus::*;
    let mut counts = Vec::new();
    for status in [Observed, Derived, Unchecked, Doubtful, Unsupported] {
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
