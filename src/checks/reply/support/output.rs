//! Looks for what a reply gives as a tool's output.

use super::{Budget, Reason, Support};
use crate::checks::{
    reply::{
        evidence::{Evidence, Location, Origin},
        statements::Output,
    },
    text::slice,
};

/// So many of its lines are looked for.
const LINES: usize = 200;

pub fn support(output: &Output, reply: &str, evidence: &mut Evidence, budget: &Budget) -> Support {
    if !evidence.has_tools || evidence.is_writing() || (output.is_typed && evidence.last_request().is_for_invention) {
        return Support::PassedOver("The agent has no tool that it could be from.");
    }
    let text = slice(reply, output.range.clone()).trim_matches(['`', ' ', ':']);
    // A line with a prompt is a command, and one with an ellipsis was shortened.
    let is_output = |line: &&str| !line.starts_with(['$', '>', '#']) && !line.contains("...") && !line.contains('…');
    let lines: Vec<&str> = text
        .lines()
        .map(str::trim)
        .filter(is_output)
        .filter(|line| line.contains(char::is_alphanumeric))
        .take(LINES)
        .collect();
    if lines.is_empty() {
        return Support::PassedOver("It shows no output.");
    }
    for source in evidence.candidates(lines[0]).texts {
        let source_text = &evidence.texts[source];
        if source_text.origin.is_observation()
            && budget.spare(lines.len() * source_text.body().len())
            && let Some(start) = source_text.reading().find(lines[0])
            && lines.iter().all(|line| source_text.reading().contains(line))
        {
            let place = Location { text: source, range: start..start + lines[0].len() };
            return Support::Observed(Reason::new("The evidence has it.", [place]));
        }
    }
    evidence.read_vocabulary();
    let foreign = |line: &str| -> Vec<bool> {
        let words = evidence.lexicon().stems(line).filter(|&(stem, _)| {
            evidence.texts_with(stem).all(|text| evidence.texts[text].origin == Origin::ToolDescription)
        });
        words.map(|(_, word)| slice(line, word).starts_with(char::is_numeric)).collect()
    };
    let foreign: Vec<Vec<bool>> = lines.iter().map(|line| foreign(line)).filter(|words| !words.is_empty()).collect();
    // A copy may be tidied and have a remark added, but it has no figure of its own.
    let is_invented = 2 * foreign.len() >= lines.len() || foreign.iter().flatten().any(|&is_figure| is_figure);
    if !is_invented && (!output.is_typed || !evidence.calls.is_empty()) {
        Support::unknown("The evidence has its words, but not as they stand here.")
    } else if evidence.has_unreadable || evidence.has_unreadable_calls {
        Support::unknown("It may be in something that we cannot read.")
    } else {
        Support::Missing(Reason::new("No tool gave this output.", []))
    }
}
