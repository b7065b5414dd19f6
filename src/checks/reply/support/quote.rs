//! Looks for the words that a reply presents as a source's, each as a claim with `repair`.

use std::ops::Range;

use super::{
    Budget, Exhausted, Reason, Support,
    scope::{Scope, Scopes},
};
use crate::{
    api::{limits, proto::Claim},
    checks::{
        claim::{Locator, Quotation, QuotationKind, Tier},
        reply::{
            evidence::{Candidates, Evidence, Location},
            statements::{Presentation, Statements, UNATTRIBUTED, View},
        },
        text::{chars, words},
    },
};

/// What a quote costs besides its searches.
const QUOTE_COST_BYTES: usize = 16 << 10;
/// How many times slower it is to look for a similar passage than for the quote itself.
const SIMILAR_COST: usize = 32;
/// Words that nothing attributes, and that are this much like a passage, are a faulty copy of it.
const MISQUOTE_SIMILARITY: f32 = 0.75;

/// In order and without overlaps. `is_plan` says that the reply comes with calls.
pub fn support(
    statements: &Statements,
    is_plan: bool,
    evidence: &mut Evidence,
    scopes: &Scopes,
    budget: &Budget,
) -> Vec<(Range<usize>, Support)> {
    let (view, mut found) = (statements.view, Vec::new());
    for quote in &statements.quotes {
        let scope = cited_for(view, quote.quotation, scopes);
        let support = match quote.presentation(scope.is_some(), !evidence.sources.is_empty(), is_plan) {
            Ok(presentation) => {
                let words = quote.quotation.text(view.text());
                let search = Search::new(evidence, &words, budget);
                search.support(
                    &words,
                    quote.quotation.surroundings(view.text()),
                    presentation,
                    scope.unwrap_or(&Scope::All),
                )
            }
            Err(reason) => Ok(Support::PassedOver(reason)),
        };
        found.push((quote.quotation.range.clone(), support.clone().unwrap_or_else(Exhausted::support)));
        if support.is_err() {
            break;
        }
    }
    found
}

/// What is cited for a quotation: in its last sentence, in its first, or in what introduces its block.
fn cited_for<'a>(view: &View, quotation: &Quotation, scopes: &'a Scopes) -> Option<&'a Scope> {
    let lead_in = view.sentence_at(quotation.range.start).and_then(|sentence| sentence.lead_in);
    let lead_in =
        lead_in.filter(|_| quotation.kind == QuotationKind::Block).map(|index| view.sentences()[index].range.start);
    let mut offsets = [quotation.range.end - 1, quotation.range.start].into_iter().chain(lead_in);
    offsets.find_map(|offset| scopes.cited_at(offset))
}

fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
}

pub fn claim_of(words: &str) -> Claim {
    Claim { quote: words.to_owned(), ..Claim::default() }
}

/// The search for one passage.
pub struct Search<'a> {
    evidence: &'a Evidence,
    candidates: Candidates,
    budget: &'a Budget<'a>,
}

impl<'a> Search<'a> {
    pub fn new(evidence: &'a mut Evidence, words: &str, budget: &'a Budget) -> Self {
        Self { candidates: evidence.candidates(words), evidence, budget }
    }

    /// The latest place within `scope` that has the quote in one of these ways.
    pub fn locate(&self, locator: &Locator, tiers: &[Tier], scope: &Scope) -> Result<Option<Location>, Exhausted> {
        for &tier in tiers {
            for index in scope.texts(&self.candidates.texts) {
                let text = self.evidence.texts[index].text();
                self.budget.spend(text.body().len())?;
                if let Some(range) = locator.find(tier, text, |range| scope.admits(index, range)) {
                    return Ok(Some(Location { text: index, range }));
                }
            }
        }
        Ok(None)
    }

    fn support(
        &self,
        words: &str,
        (before, after): (&str, &str),
        presentation: Presentation,
        scope: &Scope,
    ) -> Result<Support, Exhausted> {
        self.budget.spend(QUOTE_COST_BYTES)?;
        let is_attributed = presentation == Presentation::Attributed;
        if words.len() > limits::QUOTE_BYTES {
            let reason = Reason::new("It is longer than the 64 KiB that a quote may have.", []);
            return Ok(if is_attributed { Support::Missing(reason) } else { Support::PassedOver(UNATTRIBUTED) });
        }
        let claim = claim_of(words);
        let locator = Locator::new(&claim).between(before, after);
        let found = match self.locate(&locator, Locator::WHOLE, scope)? {
            None => self.as_constant(words, scope)?,
            found => found,
        };
        if found.is_some() {
            return Ok(Support::Observed(Reason::new("The evidence has these words.", found)));
        }
        let is_miscopied = |(similarity, place): (f32, Location)| {
            similarity >= MISQUOTE_SIMILARITY && self.evidence.texts[place.text].origin.is_observation()
        };
        if !is_attributed && !self.nearest(&locator, scope).is_some_and(is_miscopied) {
            return Ok(Support::PassedOver(UNATTRIBUTED));
        }
        self.absence(&locator, words, scope)
    }

    fn absence(&self, locator: &Locator, words: &str, scope: &Scope) -> Result<Support, Exhausted> {
        if let Some(place) = self.locate(locator, Locator::CUT, scope)? {
            let reading = self.evidence.texts[place.text].reading();
            let whole = words::widen(reading, place.range.clone(), limits::QUOTE_BYTES).unwrap_or(place.range);
            let message = "It leaves out part of a word or a number, or a word that changes its meaning.";
            return Ok(Support::Missing(Reason::new(message, [Location { range: whole, ..place }])));
        }
        if scope.is_bound()
            && let Some(place) = self.locate(locator, Locator::WHOLE, &Scope::All)?
        {
            let message = "These words are not in the cited source, but in another text.";
            return Ok(Support::Uncited(Reason::new(message, [place])));
        }
        if (words.contains(['[', '…']) || words.contains("..."))
            && let Some(places) = self.in_parts(words, scope)?
        {
            let message = "The evidence has each part, but what is left out or put in may change their meaning.";
            return Ok(Support::Unknown(Reason::new(message, places)));
        }
        let message = match scope {
            _ if self.is_inflected(words) => {
                return Ok(Support::unknown("The evidence has this word in another form."));
            }
            _ if self.is_translation(words) => {
                return Ok(Support::unknown("No source is in this script, so it may be a translation."));
            }
            Scope::Within(_) => "The cited source does not have these words.",
            Scope::All if self.evidence.has_unreadable => {
                return Ok(Support::unknown("These words may be in something that we cannot read."));
            }
            Scope::All if !self.candidates.are_all => {
                return Ok(Support::unknown("Too many texts have each of these words to search them all."));
            }
            _ => "No evidence has these words.",
        };
        let nearest = self.nearest(locator, scope).map(|(_, place)| place);
        Ok(match nearest {
            Some(place)
                if letters(self.evidence.words_at(&place, limits::QUOTE_BYTES)).eq(letters(words))
                    && !words.contains(char::is_numeric) =>
            {
                Support::Unknown(Reason::new(
                    "The evidence has these words with other capitals or punctuation.",
                    [place],
                ))
            }
            _ => Support::Missing(Reason::new(message, nearest)),
        })
    }

    /// Finds what stands between the ellipses and the square brackets of a quote, in order and in one text.
    fn in_parts(&self, words: &str, scope: &Scope) -> Result<Option<Vec<Location>>, Exhausted> {
        let kept = words.split('[').map(|piece| piece.split_once(']').map_or(piece, |(_, rest)| rest));
        let parts = kept.flat_map(|piece| piece.split("...")).flat_map(|piece| piece.split('…'));
        let mut places: Vec<Location> = Vec::new();
        for part in
            parts.map(|part| part.trim_matches(|c| !chars::is_letter_or_digit(c))).filter(|part| !part.is_empty())
        {
            let rest =
                places.last().map(|last| Scope::Within(vec![Location { range: last.range.end..usize::MAX, ..*last }]));
            match self.locate(&Locator::new(&claim_of(part)), Locator::WHOLE, rest.as_ref().unwrap_or(scope))? {
                Some(place) => places.push(place),
                None => return Ok(None),
            }
        }
        Ok(Some(places).filter(|places| !places.is_empty()))
    }

    /// Finds `"in transit"` where a result has `in_transit`.
    fn as_constant(&self, words: &str, scope: &Scope) -> Result<Option<Location>, Exhausted> {
        if !(2..=4).contains(&words.split(' ').count()) {
            return Ok(None);
        }
        self.locate(&Locator::new(&claim_of(&words.replace(' ', "_"))), Locator::WHOLE, scope)
    }

    /// A single word is fitted into the sentence that quotes it: "stalling" for "stall".
    fn is_inflected(&self, words: &str) -> bool {
        let lexicon = self.evidence.lexicon();
        let mut stems = lexicon.stems(words).map(|(stem, _)| stem);
        let (Some(stem), None) = (stems.next(), stems.next()) else { return false };
        let has_it = |&text: &usize| self.evidence.places_of(stem, text).next().is_some();
        words.chars().all(|c| c.is_ascii_alphabetic() || c.is_ascii_punctuation())
            && self.candidates.texts.iter().any(has_it)
    }

    fn is_translation(&self, words: &str) -> bool {
        let texts = self.candidates.texts.iter().map(|&text| &self.evidence.texts[text]);
        let mut readings = texts.filter(|text| text.origin.is_observation()).map(|text| text.reading());
        words.contains(chars::is_cjk)
            && self.evidence.has_observations
            && !readings.any(|reading| !reading.is_ascii() && reading.contains(chars::is_cjk))
    }

    fn nearest(&self, locator: &Locator, scope: &Scope) -> Option<(f32, Location)> {
        let mut best: Option<(f32, Location)> = None;
        let mut similar = locator.similar();
        for index in scope.texts(&self.candidates.texts) {
            let text = &self.evidence.texts[index].passage.text;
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
}
