//! Judges one conclusion by the record before it.

use std::collections::HashSet;

use super::{
    Check, Notes, Report, Tally,
    citations::{self, Place},
    coverage::{self, Requirement},
    outcome,
    replay::Moment,
};
use crate::api::proto::{Conclusion, Document, Ratio};

pub fn check(moment: &Moment<'_>, conclusion: &Conclusion, notes: &mut Notes<'_>) {
    check_effects(moment, conclusion, notes);
    let cited = supported_places(moment, conclusion, notes);
    let needs_required = outcome::needs_required_claims(conclusion.outcome());
    let required = if needs_required { coverage::required_claims(moment) } else { Vec::new() };
    let case = Case { moment, conclusion, cited: &cited, required: &required };

    // A conclusion does not name its card, so it is judged by the one that suits it best.
    let by_card = cards(moment, conclusion).into_iter().map(|card| case.judge(Some(card), notes));
    let best = by_card.min_by_key(|report| report.findings.len()).unwrap_or_else(|| case.judge(None, notes));
    notes.report.findings.extend(best.findings);
    notes.report.tallies.extend(best.tallies);
}

fn check_effects(moment: &Moment<'_>, conclusion: &Conclusion, notes: &mut Notes<'_>) {
    let (history, turn) = (&moment.history, &moment.history.turn);
    let mut denied_tools: Vec<&str> = conclusion.denied_tools.iter().map(String::as_str).collect();
    denied_tools.sort_unstable();
    for (list, agrees) in [
        ("receipts", conclusion.receipts == history.receipts),
        ("actions", conclusion.actions.iter().eq(history.actions.iter().copied())),
        ("shortages", conclusion.shortages.iter().eq(turn.shortages.iter().copied())),
        ("denied tools", denied_tools.iter().eq(&turn.denied_tools)),
    ] {
        notes.require(agrees, Check::Effects, format_args!("its {list} are not the record's"));
    }
}

fn supported_places(moment: &Moment<'_>, conclusion: &Conclusion, notes: &mut Notes<'_>) -> Vec<Place> {
    let (mut places, mut distinct) = (Vec::new(), HashSet::new());
    for (citation, number) in conclusion.citations.iter().zip(1..) {
        match citations::locate(moment, citation) {
            Ok(place) => {
                let cause = format_args!("citation {number} repeats an earlier one");
                notes.require(distinct.insert(place.clone()), Check::Duplicates, cause);
                places.push(place);
            }
            Err(cause) => {
                notes.fault(Check::Support, format_args!("citation {number} of {:?}: {cause}", citation.document_id));
            }
        }
    }
    places
}

/// The documents that can be the card, each as last read: those that are cited, or any if none is.
fn cards<'a>(moment: &Moment<'a>, conclusion: &Conclusion) -> Vec<&'a Document> {
    if !outcome::is_about_a_card(conclusion.outcome()) {
        return Vec::new();
    }
    let mut ids = HashSet::new();
    let (cited, others): (Vec<_>, Vec<_>) = (moment.history.reads.iter().copied().rev())
        .filter(|read| ids.insert(&read.id))
        .partition(|read| conclusion.citations.iter().any(|citation| citation.document_id == read.id));
    // A card without facts may go uncited when the required claims are all there is to cite.
    let has_no_facts = |read: &&Document| moment.archive.text(&read.sha256).is_some_and(|text| text.facts().is_empty());
    if cited.is_empty() { others } else { cited.into_iter().chain(others.into_iter().filter(has_no_facts)).collect() }
}

struct Case<'a> {
    moment: &'a Moment<'a>,
    conclusion: &'a Conclusion,
    cited: &'a [Place],
    required: &'a [Requirement],
}

impl Case<'_> {
    /// The checks that depend on which document is the card.
    fn judge(&self, card: Option<&Document>, at: &Notes<'_>) -> Report {
        let mut notes = Notes { run_id: at.run_id, event: at.event, report: Report::default() };
        outcome::check(self.moment, self.conclusion, card.map(|card| card.id.as_str()), &mut notes);
        if let Some(card) = card {
            let named = || self.required.iter().flat_map(|required| &required.places);
            for Place { id, .. } in self.cited {
                let expected = *id == card.id || named().any(|place| place.id == *id);
                notes.require(expected, Check::Outcome, format_args!("{id:?} is neither the card nor required"));
            }
        }

        let facts = card.map(|card| coverage::card_facts(self.moment, card)).unwrap_or_default();
        let (mut distinct, mut coverage) = (HashSet::new(), Ratio::default());
        for required in facts.iter().chain(self.required) {
            if required.places.is_empty() || distinct.insert(&required.places) {
                let covered = required.is_covered_by(self.cited);
                notes.require(covered, Check::Coverage, format_args!("{} is not cited", required.name));
                coverage = Ratio { met: coverage.met + u32::from(covered), total: coverage.total + 1 };
            }
        }
        let support = Ratio::of(self.cited.len(), self.conclusion.citations.len());
        notes.report.tallies.extend(at.event.map(|event| Tally { event, support, coverage }));
        notes.report
    }
}
