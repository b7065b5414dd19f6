//! What a conclusion has to cite, derived from the card and the rules.

use std::{collections::HashSet, ops::Range};

use super::{Check, HashedText, citations::CitedSpan, context::AuditContext, facts, violations::Violations};
use crate::api::proto::{Claim, OffsetUnit, Ratio};

/// How many of the card's facts and the run's required claims are cited. `card` is an id and a hash.
pub fn check(
    context: &AuditContext<'_>,
    card: Option<(&str, &str)>,
    cited: &[CitedSpan<'_>],
    violations: &mut Violations<'_>,
) -> Ratio {
    let (mut met, mut total) = (0, 0);
    // A required claim that is a fact of the card, or that is required twice, counts once.
    let mut counted = HashSet::new();
    let card_text = card.and_then(|(_, sha256)| context.input.archive.text(sha256));
    match (card, &card_text) {
        (Some((id, sha256)), Some(text)) => {
            let from_card: Vec<_> = cited.iter().filter(|span| span.id == id && span.sha256 == sha256).collect();
            for (fact, number) in text.fact_index().facts.iter().zip(1..) {
                let is_covered = from_card.iter().any(|span| span.contains(&fact.core));
                violations.require(is_covered, Check::Coverage, format_args!("fact {number} of {id:?} is not cited"));
                (met, total) = (met + usize::from(is_covered), total + 1);
                counted.insert((id, text.body().get(fact.quote.clone()).unwrap_or_default()));
            }
        }
        (Some((id, _)), None) => {
            violations.add(Check::Coverage, format_args!("the text of the card {id:?} is missing"))
        }
        (None, _) => {}
    }
    for (claim, number) in context.rules.required_claims.iter().zip(1..) {
        let is_covered = cited.iter().any(|span| covers(context, span, claim));
        violations.require(is_covered, Check::Coverage, format_args!("required claim {number} is not cited"));
        if counted.insert((&claim.document_id, &claim.quote)) {
            (met, total) = (met + usize::from(is_covered), total + 1);
        }
    }
    Ratio::of(met, total)
}

/// Any occurrence will do: the audit knows no word edges, so it cannot tell which one the server meant.
fn covers(context: &AuditContext<'_>, span: &CitedSpan<'_>, claim: &Claim) -> bool {
    let allows = |wanted: &str, found: &str| wanted.is_empty() || wanted == found;
    if !allows(&claim.document_id, span.id) || !allows(&claim.sha256, span.sha256) {
        return false;
    }
    let Some(text) = context.input.archive.text(span.sha256) else { return false };
    // Only an occurrence that overlaps the span can be covered by it, so the rest of the text is not searched.
    let length = claim.quote.len();
    let window = span.bytes.start.saturating_sub(length)..text.body().len().min(span.bytes.end + length);
    occurrences(text.body(), window, &claim.quote)
        .any(|start| fits(&text, claim, start) && contains_required_part(&text, span, start, &claim.quote))
}

/// Of a whole fact, the bullet and the white space around it need not be cited.
fn contains_required_part(text: &HashedText, span: &CitedSpan<'_>, start: usize, quote: &str) -> bool {
    let whole = start..start + quote.len();
    if span.contains(&whole) {
        return true;
    }
    let index = text.fact_index();
    if whole.end <= index.known_until {
        return index.at(&whole).is_some_and(|fact| span.contains(&fact.core));
    }
    let words = facts::after_markers(quote).trim_start();
    let words_start = whole.end - words.len();
    span.contains(&(words_start..words_start + words.trim_end().len()))
}

/// Overlapping ones too.
fn occurrences(body: &str, window: Range<usize>, quote: &str) -> impl Iterator<Item = usize> {
    let end = window.end;
    let find_from =
        move |from: usize| Some(from + memchr::memmem::find(body.as_bytes().get(from..end)?, quote.as_bytes())?);
    std::iter::successors(find_from(window.start), move |last| find_from(last + 1))
}

fn fits(text: &HashedText, claim: &Claim, start: usize) -> bool {
    let (Some(before), Some(after)) = (text.body().get(..start), text.body().get(start + claim.quote.len()..)) else {
        return false;
    };
    let is_placed = || {
        text.position(start).is_some_and(|position| {
            let offset = match claim.unit() {
                OffsetUnit::Utf16 => position.utf16,
                OffsetUnit::CodePoint => position.code_points,
                OffsetUnit::Utf8 | OffsetUnit::Unspecified => start,
            };
            claim.line.is_none_or(|line| line as usize == position.line)
                && claim.start.is_none_or(|given| given as usize == offset)
        })
    };
    before.trim_end().ends_with(claim.prefix.trim_end())
        && after.trim_start().starts_with(claim.suffix.trim_start())
        && (claim.line.or(claim.start).is_none() || is_placed())
}
