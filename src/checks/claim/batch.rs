//! Checks several claims against the same texts, a step at a time.
//!
//! The claims go through the texts together, one pass for each tier. So a text is loaded once a pass and not once a
//! claim, which matters when the texts do not all fit in memory.

use std::sync::Arc;

use super::{
    Found, Quotable, choose,
    message::Fault,
    refuse,
    search::{Search, Tier},
    similar::Similar,
};
use crate::{
    api::{
        error::Result,
        proto::{Claim, ClaimCheck, Verdict},
    },
    checks::text::{Text, chars},
};

pub struct Batch<'a, E> {
    sources: &'a [E],
    /// Those that the current pass has yet to visit.
    unvisited: &'a [E],
    /// Each with its index in `checks`.
    pending: Vec<(usize, Pending<'a>)>,
    checks: Vec<ClaimCheck>,
}

impl<'a, E: Quotable> Batch<'a, E> {
    /// Takes what [`check`](super::check) takes, for several claims.
    pub fn new(claims: &'a [Claim], sources: Result<&'a [E], Verdict>, repair: bool) -> Self {
        let (mut pending, mut checks) = (Vec::with_capacity(claims.len()), Vec::with_capacity(claims.len()));
        for (index, claim) in claims.iter().enumerate() {
            if !claim.quote.contains(chars::is_letter_or_digit) {
                checks.push(refuse(claim, Fault::Empty, &[]));
            } else if let Err(verdict) = sources {
                checks.push(refuse(claim, Fault::Document(verdict), &[]));
            } else {
                checks.push(ClaimCheck::default());
                pending.push((index, Pending::new(claim, repair)));
            }
        }
        let sources = sources.unwrap_or_default();
        Self { sources, unvisited: sources, pending, checks }
    }

    /// Searches one text, or ends a pass. The last step returns a check for each claim.
    pub fn step(&mut self) -> Result<Option<Vec<ClaimCheck>>> {
        let mut searching =
            self.pending.iter_mut().map(|(_, claim)| claim).filter(|claim| claim.wants_more()).peekable();
        if searching.peek().is_some()
            && let Some(source) = self.unvisited.split_off_first()
        {
            let text = source.text()?;
            searching.for_each(|claim| claim.visit(source.id(), &text));
            return Ok(None);
        }
        self.unvisited = self.sources;
        self.pending.retain_mut(|(index, claim)| match claim.end_pass() {
            Some(check) => {
                self.checks[*index] = check;
                false
            }
            None => true,
        });
        if self.pending.is_empty() { Ok(Some(std::mem::take(&mut self.checks))) } else { Ok(None) }
    }
}

/// A claim that has no verdict yet.
struct Pending<'a> {
    claim: &'a Claim,
    repair: bool,
    search: Search<'a>,
    pass: Pass<'a>,
}

enum Pass<'a> {
    Tier(Tier, Found<'a>),
    /// After no tier had the quote.
    Similar(Box<Similar<'a>>),
}

/// The verdict that a place in this tier can earn.
fn acceptance(tier: Tier, repair: bool) -> Option<Verdict> {
    match tier {
        Tier::Exact => Some(Verdict::Exact),
        Tier::Retyped | Tier::Moved if repair => Some(Verdict::Repaired),
        _ => None,
    }
}

impl Pass<'_> {
    fn of(tier: Tier, claim: &Claim, repair: bool) -> Self {
        let occurrence = claim.occurrence.filter(|_| acceptance(tier, repair).is_some());
        Self::Tier(tier, Found { occurrence, ..Found::default() })
    }
}

impl<'a> Pending<'a> {
    fn new(claim: &'a Claim, repair: bool) -> Self {
        Self { claim, repair, search: Search::new(claim), pass: Pass::of(Tier::Exact, claim, repair) }
    }

    fn wants_more(&self) -> bool {
        match &self.pass {
            Pass::Tier(_, found) => found.missing() > 0,
            Pass::Similar(similar) => similar.wants_more(),
        }
    }

    fn visit(&mut self, id: &'a str, text: &Arc<Text>) {
        match &mut self.pass {
            Pass::Tier(tier, found) => found.add(&self.search, *tier, id, text),
            Pass::Similar(similar) => similar.add(id, text),
        }
    }

    /// The check, if this pass settles it. If not, the next pass begins.
    fn end_pass(&mut self) -> Option<ClaimCheck> {
        match &self.pass {
            Pass::Similar(similar) => Some(refuse(self.claim, Fault::Absent, &similar.passages())),
            // A search that was cut short may have missed a second place.
            Pass::Tier(tier, found) if found.count > 0 => match acceptance(*tier, self.repair) {
                Some(verdict) if self.search.is_complete() => Some(choose(self.claim, verdict, found)),
                None if *tier == Tier::Cut => {
                    let flaw = found.first.first().and_then(|place| place.text.flaw(&place.range, ("", "")));
                    Some(refuse(self.claim, flaw.map_or(Fault::Question, Fault::Flaw), &found.first))
                }
                _ => Some(refuse(self.claim, Fault::Mismatch(*tier), &found.first)),
            },
            &Pass::Tier(ended, _) => {
                let next = self.search.tiers().skip_while(|&tier| tier != ended).nth(1);
                self.pass = match next {
                    Some(tier) => Pass::of(tier, self.claim, self.repair),
                    None => Pass::Similar(Similar::new(self.search.pattern().bytes()).into()),
                };
                None
            }
        }
    }
}
