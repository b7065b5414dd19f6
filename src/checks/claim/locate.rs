//! Looks for a quote as a claim with `repair` does, for a caller that needs only the place and no citation.

use std::ops::Range;

use super::{
    search::{Search, Tier},
    similar::Similar,
};
use crate::{api::proto::Claim, checks::text::Text};

/// How many places in one text are offered to the caller.
const PLACES: usize = 64;

pub struct Locator<'a>(Search<'a>);

impl<'a> Locator<'a> {
    /// The tiers that support a claim.
    pub const WHOLE: &'static [Tier] = &[Tier::Exact, Tier::Retyped];
    pub const CUT: &'static [Tier] = &[Tier::Cut];

    pub fn new(claim: &'a Claim) -> Self {
        Self(Search::new(claim))
    }

    /// With the words that an answer has before and after the quote, which may keep a negation that it leaves out.
    pub fn between(self, before: &'a str, after: &'a str) -> Self {
        Self(self.0.between(before, after))
    }

    /// The first place in this tier that is wanted, as a range of the text's reading.
    pub fn find(&self, tier: Tier, text: &Text, is_wanted: impl Fn(&Range<usize>) -> bool) -> Option<Range<usize>> {
        let mut found = None;
        self.0.visit(tier, text, PLACES, |range| {
            if found.is_none() {
                found = Some(text.reading().range_of(range)).filter(&is_wanted);
            }
        });
        found
    }

    pub fn similar(&self) -> Similar<'static> {
        Similar::new(self.0.pattern().bytes())
    }
}
