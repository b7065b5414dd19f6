//! Judges one conclusion by the record before it.

use std::collections::HashSet;

use super::{
    Check, Ratios,
    citations::{self, CitedSpan},
    context::AuditContext,
    coverage, decision, effects,
    outcome::{self, VersionedFacts},
    requirements::Requirements,
    violations::Violations,
};
use crate::api::proto::{Conclusion, Decision, Ratio};

pub fn check(
    context: &AuditContext<'_>,
    conclusion: &Conclusion,
    decision: Option<&Decision>,
    due: Requirements,
    violations: &mut Violations<'_>,
) -> Ratios {
    let verified = decision.map(|decision| decision::verify(context, conclusion, decision, violations));
    effects::check(context, conclusion, verified.as_ref(), violations);
    let cited = supported_spans(context, conclusion, violations);
    let (card, facts) = match verified {
        Some(verified) => (verified.card, verified.facts(context)),
        None => {
            let facts = VersionedFacts {
                has_action_for_done: context.history.any_action_succeeded,
                failure_stands: context.history.turn.failures.any_stands_in_version_1(),
            };
            (guess_card(context, conclusion, &cited, facts, due), facts)
        }
    };
    let coverage = check_with_card(context, conclusion, &cited, card, facts, due, violations);
    Ratios { support: Ratio::of(cited.len(), conclusion.citations.len()), coverage }
}

fn supported_spans<'a>(
    context: &AuditContext<'_>,
    conclusion: &'a Conclusion,
    violations: &mut Violations<'_>,
) -> Vec<CitedSpan<'a>> {
    let (mut spans, mut distinct) = (Vec::new(), HashSet::new());
    for (citation, number) in conclusion.citations.iter().zip(1..) {
        match citations::locate(context, citation) {
            Ok(span) => {
                let cause = format_args!("citation {number} repeats an earlier one");
                violations.require(distinct.insert(span.clone()), Check::Duplicates, cause);
                spans.push(span);
            }
            Err(cause) => {
                violations
                    .add(Check::Support, format_args!("citation {number} of {:?}: {cause}", citation.document_id));
            }
        }
    }
    spans
}

/// Version 1 does not name its card, so it is judged by the one that suits it best.
fn guess_card<'a>(
    context: &'a AuditContext<'_>,
    conclusion: &Conclusion,
    cited: &[CitedSpan<'_>],
    facts: VersionedFacts,
    due: Requirements,
) -> Option<(&'a str, &'a str)> {
    if !outcome::is_about_a_card(conclusion.outcome()) {
        return None;
    }
    let last_read = context.history.reads.iter().map(|(id, reads)| (id.as_str(), reads.last_sha256.as_str()));
    // The cited ones come first. A card without facts may go uncited, when the required claims are all there is to cite.
    let (likely, others): (Vec<_>, Vec<_>) =
        last_read.partition(|(id, _)| conclusion.citations.iter().any(|citation| citation.document_id == *id));
    let mut best = None;
    for card in likely.into_iter().chain(others) {
        let mut trial = Violations::new("", None);
        check_with_card(context, conclusion, cited, Some(card), facts, due, &mut trial);
        if trial.found.is_empty() {
            return Some(card);
        }
        if best.is_none_or(|(fewest, _)| trial.found.len() < fewest) {
            best = Some((trial.found.len(), card));
        }
    }
    best.map(|(_, card)| card)
}

/// The checks that depend on which document is the card. Returns the coverage.
fn check_with_card(
    context: &AuditContext<'_>,
    conclusion: &Conclusion,
    cited: &[CitedSpan<'_>],
    card: Option<(&str, &str)>,
    facts: VersionedFacts,
    due: Requirements,
    violations: &mut Violations<'_>,
) -> Ratio {
    outcome::check(context, conclusion, card.map(|(id, _)| id), facts, due, violations);
    if let Some((card_id, _)) = card {
        let required: HashSet<&str> = context.rules.required_claims.iter().map(|claim| &*claim.document_id).collect();
        for CitedSpan { id, .. } in cited {
            let expected = *id == card_id || required.contains(id) || required.contains("");
            violations.require(expected, Check::Outcome, format_args!("{id:?} is neither the card nor required"));
        }
    }
    if !due.claims {
        return Ratio::default();
    }
    coverage::check(context, card, cited, violations)
}
