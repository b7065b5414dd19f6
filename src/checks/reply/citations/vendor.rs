//! The citation objects of model vendors: Anthropic's blocks with their `cited_text`, and OpenAI's annotations.

use std::ops::Range;

use super::{CITATION_BYTES, Judged, Target, observations_with, sources_named};
use crate::checks::{
    claim::Locator,
    reply::{
        budget::{Budget, Exhausted},
        evidence::Evidence,
        finding::Location,
        quotes,
        scope::Scope,
        view::View,
    },
    transcript::VendorCitation,
};

const UNSEEN: &str = "We cannot read the source that it names.";

pub fn judge(view: &View, citations: &[VendorCitation], evidence: &mut Evidence, budget: &Budget, judged: &mut Judged) {
    for citation in citations {
        let range = place_in_reply(view, citation);
        if let Err(exhausted) = judge_one(view, citation, range.clone(), evidence, budget, judged) {
            return judged.give_up(exhausted, range);
        }
    }
}

/// An annotation that marks only a point stands for the sentence that leads up to it.
fn place_in_reply(view: &View, citation: &VendorCitation) -> Range<usize> {
    let end = view.text().floor_char_boundary(citation.range.end);
    let start = view.text().floor_char_boundary(citation.range.start.min(end));
    let earlier = &view.sentences()[..view.sentences().partition_point(|sentence| sentence.range.start < start.max(1))];
    earlier.last().filter(|_| start == end).map_or(start..end, |sentence| sentence.range.clone())
}

fn judge_one(
    view: &View,
    citation: &VendorCitation,
    range: Range<usize>,
    evidence: &mut Evidence,
    budget: &Budget,
    judged: &mut Judged,
) -> Result<(), Exhausted> {
    budget.spend(CITATION_BYTES)?;
    let named = named_sources(citation, evidence, budget)?;
    if citation.cited_text.trim().is_empty() {
        let target = if named.is_empty() { Target::Unseen(UNSEEN) } else { Target::of(named) };
        judged.findings.push(target.finding(range.clone()));
        // The link that an annotation covers often follows the full stop.
        let follows = view.sentence_at(range.start).is_some_and(|sentence| sentence.range.start == range.start)
            && view.prose_of(range.clone()).starts_with(['(', '[']);
        let offset = if follows { view.text().floor_char_boundary(range.start.saturating_sub(1)) } else { range.start };
        judged.sentences.add_to_sentence(view, offset, target);
        return Ok(());
    }
    let target = cited_passage(citation, named, evidence, budget)?;
    judged.findings.push(target.finding(range.clone()));
    // The vendor cuts the text of a web page short, and then the block may rest on more than is shown.
    let is_whole = !citation.source.contains("://") && !citation.cited_text.ends_with("...");
    match target {
        Target::Unseen(_) if is_whole => {
            let excerpt = evidence.push_excerpt("cited_text", &citation.cited_text);
            judged.passages.add(range, Target::Found(vec![Location::whole(excerpt)]));
        }
        _ => judged.passages.add(range, target),
    }
    Ok(())
}

fn named_sources(citation: &VendorCitation, evidence: &Evidence, budget: &Budget) -> Result<Vec<Location>, Exhausted> {
    if let Some(&text) = citation.document_index.and_then(|index| evidence.sources().get(index)) {
        return Ok(vec![Location::whole(text)]);
    }
    let named = sources_named(evidence, budget, |name| name == citation.source)?;
    if named.is_empty() && citation.source.contains("://") && !evidence.has_unreadable() {
        return observations_with(&citation.source, evidence, budget);
    }
    Ok(named)
}

fn cited_passage(
    citation: &VendorCitation,
    named: Vec<Location>,
    evidence: &Evidence,
    budget: &Budget,
) -> Result<Target, Exhausted> {
    let is_readable = !named.is_empty() || !evidence.has_unreadable();
    let scope = if named.is_empty() { Scope::All } else { Scope::Within(named) };
    let claim = quotes::claim_of(citation.cited_text.trim().trim_end_matches("..."));
    // The vendor chose where the passage starts and ends, so a cut is no fault of the reply.
    let locator = Locator::new(&claim);
    let found = match quotes::locate(&locator, Locator::WHOLE, evidence, &scope, budget)? {
        None => quotes::locate(&locator, Locator::CUT, evidence, &scope, budget)?,
        found => found,
    };
    Ok(match found {
        Some(place) => Target::Found(vec![place]),
        None if is_readable => Target::Missing("The text that it cites is not in the source that it names.".into()),
        None => Target::Unseen(UNSEEN),
    })
}
