//! Checks the words that a reply presents as a source's, each as a claim with `repair`.
//!
//! `The note says "Leave it with the neighbour"` fails unless the evidence has those words. `Reply "yes"` is no mention.

mod cues;
mod presentation;

use self::presentation::Presentation;
use super::{
    budget::{Budget, Exhausted},
    evidence::Evidence,
    finding::{Finding, Location},
    scope::{Scope, Scopes},
    view::View,
};
use crate::{
    api::{
        limits,
        proto::{Claim, MentionKind, MentionStatus},
    },
    checks::{
        claim::{Locator, Quotation, Tier},
        text::{chars, words},
    },
};

/// What a quote costs besides its searches.
const QUOTE_COST_BYTES: usize = 16 << 10;
/// How many times slower it is to look for a similar passage than for the quote itself.
const SIMILAR_COST: usize = 32;
/// Words that nothing attributes, and that are this much like a passage, are a faulty copy of it.
const MISQUOTE_SIMILARITY: f32 = 0.75;

/// The findings, in order and without overlaps. `is_plan` says that the reply comes with calls.
pub fn judge(view: &View, is_plan: bool, evidence: &Evidence, scopes: &Scopes, budget: &Budget) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (quotation, presentation) in presentation::of_each(view, is_plan, scopes, !evidence.sources().is_empty()) {
        let quote = Quote { view, quotation, evidence, budget, scope: presentation::scope(view, quotation, scopes) };
        match quote.judge(presentation) {
            Ok(finding) => findings.extend(finding),
            Err(exhausted) => {
                findings.push(exhausted.finding(MentionKind::Quote, quotation.range.clone()));
                break;
            }
        }
    }
    findings
}

pub fn claim_of(words: &str) -> Claim {
    Claim { quote: words.to_owned(), ..Claim::default() }
}

/// The latest place within `scope` that has the quote in one of these ways.
pub fn locate(
    locator: &Locator,
    tiers: &[Tier],
    evidence: &Evidence,
    scope: &Scope,
    budget: &Budget,
) -> Result<Option<Location>, Exhausted> {
    for &tier in tiers {
        for index in scope.texts(evidence.texts().len()) {
            let text = evidence.texts()[index].text();
            budget.spend(text.body().len())?;
            if let Some(range) = locator.find(tier, text, |range| scope.admits(index, range)) {
                return Ok(Some(Location { text: index, range }));
            }
        }
    }
    Ok(None)
}

struct Quote<'a> {
    view: &'a View<'a>,
    quotation: &'a Quotation,
    evidence: &'a Evidence<'a>,
    budget: &'a Budget,
    /// `None` if nothing is cited for it.
    scope: Option<&'a Scope>,
}

impl Quote<'_> {
    fn judge(&self, presentation: Presentation) -> Result<Option<Finding>, Exhausted> {
        self.budget.spend(QUOTE_COST_BYTES)?;
        let words = self.quotation.text(self.view.text());
        if words.len() > limits::QUOTE_BYTES {
            let fault = self.finding(MentionStatus::Unsupported, "It is longer than the 64 KiB that a quote may have.");
            return Ok((presentation == Presentation::Attributed).then_some(fault));
        }
        let claim = claim_of(&words);
        let (before, after) = self.quotation.surroundings(self.view.text());
        let locator = Locator::new(&claim).between(before, after);
        let scope = self.scope.unwrap_or(&Scope::All);
        let found = match self.locate(&locator, Locator::WHOLE, scope)? {
            None => self.as_constant(&claim.quote, scope)?,
            found => found,
        };
        if let Some(place) = found {
            return Ok(Some(
                self.finding(MentionStatus::Observed, "The evidence has these words.").with_evidence([place]),
            ));
        }
        if presentation == Presentation::Possible {
            let nearest = self.nearest(&locator, scope).filter(|(similarity, place)| {
                *similarity >= MISQUOTE_SIMILARITY && self.evidence.texts()[place.text].role.is_observation()
            });
            if nearest.is_none() {
                return Ok(None);
            }
        }
        self.explain_absence(&locator, &claim.quote, scope).map(Some)
    }

    fn explain_absence(&self, locator: &Locator, words: &str, scope: &Scope) -> Result<Finding, Exhausted> {
        let fault = |message| self.finding(MentionStatus::Unsupported, message);
        if let Some(place) = self.locate(locator, Locator::CUT, scope)? {
            let reading = self.evidence.texts()[place.text].reading();
            let whole = words::widen(reading, place.range.clone(), limits::QUOTE_BYTES).unwrap_or(place.range);
            let message = "It leaves out part of a word or a number, or a word that changes its meaning.";
            return Ok(fault(message).with_evidence([Location { range: whole, ..place }]));
        }
        let is_bound = *scope != Scope::All;
        if is_bound && let Some(place) = self.locate(locator, Locator::WHOLE, &Scope::All)? {
            return Ok(fault("These words are not in the cited source, but in another text.").with_evidence([place]));
        }
        if !is_bound && self.evidence.has_unreadable() {
            return Ok(self.finding(MentionStatus::Unchecked, "These words may be in something that we cannot read."));
        }
        if self.is_translation(words)? {
            return Ok(
                self.finding(MentionStatus::Unchecked, "No source is in this script, so it may be a translation.")
            );
        }
        let message =
            if is_bound { "The cited source does not have these words." } else { "No evidence has these words." };
        Ok(fault(message).with_evidence(self.nearest(locator, scope).map(|(_, place)| place)))
    }

    /// Finds `"in transit"` where a result has `in_transit`.
    fn as_constant(&self, words: &str, scope: &Scope) -> Result<Option<Location>, Exhausted> {
        if !(2..=4).contains(&words.split(' ').count()) {
            return Ok(None);
        }
        self.locate(&Locator::new(&claim_of(&words.replace(' ', "_"))), Locator::WHOLE, scope)
    }

    fn is_translation(&self, words: &str) -> Result<bool, Exhausted> {
        if !words.contains(chars::is_cjk) || !self.evidence.has_observations() {
            return Ok(false);
        }
        for text in self.evidence.texts().iter().filter(|text| text.role.is_observation()) {
            self.budget.spend(text.body().len())?;
            if !text.reading().is_ascii() && text.reading().contains(chars::is_cjk) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn nearest(&self, locator: &Locator, scope: &Scope) -> Option<(f32, Location)> {
        let mut best: Option<(f32, Location)> = None;
        let mut similar = locator.similar();
        for index in scope.texts(self.evidence.texts().len()) {
            let text = self.evidence.texts()[index].text();
            if !similar.wants_more() || !self.budget.spare(SIMILAR_COST * text.body().len()) {
                break;
            }
            similar.add("", text);
            if let Some((similarity, range)) = similar.best()
                && best.as_ref().is_none_or(|(to_beat, _)| similarity > *to_beat)
            {
                best = Some((similarity, Location { text: index, range }));
            }
        }
        best
    }

    fn locate(&self, locator: &Locator, tiers: &[Tier], scope: &Scope) -> Result<Option<Location>, Exhausted> {
        locate(locator, tiers, self.evidence, scope, self.budget)
    }

    fn finding(&self, status: MentionStatus, message: &str) -> Finding {
        Finding::new(MentionKind::Quote, status, self.quotation.range.clone(), message)
    }
}
