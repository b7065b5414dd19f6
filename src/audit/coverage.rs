//! What a conclusion has to cite, derived from the card and the rules.

use std::collections::BTreeSet;

use super::{Frozen, archive, citations::Place, replay::Moment};
use crate::api::proto::{Claim, Document, OffsetUnit};

/// One required fact.
pub struct Requirement {
    pub name: String,
    /// Citing any of them will do: the audit knows no word edges, so it cannot tell which one the server meant.
    pub places: Vec<Place>,
}

impl Requirement {
    pub fn is_covered_by(&self, cited: &[Place]) -> bool {
        self.places.iter().any(|place| cited.iter().any(|citation| citation.contains(place)))
    }
}

pub fn card_facts(moment: &Moment<'_>, card: &Document) -> Vec<Requirement> {
    let Some(text) = moment.archive.text(&card.sha256) else {
        return vec![Requirement {
            name: format!("the card {:?}, whose text is missing,", card.id),
            places: Vec::new(),
        }];
    };
    let facts = text.facts().iter().zip(1..).map(|(fact, number)| Requirement {
        name: format!("fact {number} of {:?}", card.id),
        places: vec![Place { id: card.id.clone(), sha256: card.sha256.clone(), bytes: fact.core.clone() }],
    });
    facts.collect()
}

/// The run's required claims, each located in the version that was current.
pub fn required_claims(moment: &Moment<'_>) -> Vec<Requirement> {
    let claims = &moment.rules.required_claims;
    let located = claims.iter().enumerate().filter(|&(index, claim)| !claims[..index].contains(claim));
    located
        .map(|(index, claim)| Requirement {
            name: format!("required claim {}", index + 1),
            places: places(moment, claim),
        })
        .collect()
}

fn places(moment: &Moment<'_>, claim: &Claim) -> Vec<Place> {
    let ids: BTreeSet<&String> = match claim.document_id.as_str() {
        "" => moment.history.reads.iter().map(|read| &read.id).collect(),
        _ => [&claim.document_id].into(),
    };
    let mut places = Vec::new();
    for id in ids {
        let hashes = archive::current_hashes(moment.archive, id, moment.time);
        for sha256 in hashes.into_iter().filter(|sha256| claim.sha256.is_empty() || claim.sha256 == *sha256) {
            let Some(text) = moment.archive.text(&sha256) else { continue };
            for start in occurrences(text.body(), &claim.quote).filter(|&start| fits(&text, claim, start)) {
                let span = start..start + claim.quote.len();
                let bytes = text.fact_at(&span).map_or(span, |fact| fact.core.clone());
                places.push(Place { id: id.clone(), sha256: sha256.clone(), bytes });
            }
        }
    }
    places
}

/// Overlapping ones too.
fn occurrences(body: &str, quote: &str) -> impl Iterator<Item = usize> {
    let find_from =
        move |from: usize| Some(from + memchr::memmem::find(body.as_bytes().get(from..)?, quote.as_bytes())?);
    std::iter::successors(find_from(0), move |last| find_from(last + 1))
}

fn fits(text: &Frozen, claim: &Claim, start: usize) -> bool {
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
