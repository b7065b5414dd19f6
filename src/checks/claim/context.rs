//! Checks again a quote that an answer holds, with the answer's words on either side of it.
//!
//! Those words are no field of a claim, because a model that writes its own claims could then justify any cut.

use super::search::{Search, Tier};
use crate::{
    api::proto::{Citation, Claim, ClaimCheck, Verdict},
    checks::text::Text,
};

/// Accepts a quote that was refused only for leaving out a negation which the answer has just outside its quote
/// marks, in `before` or `after`. The citation then includes the negation. Any other check is returned as it is.
pub fn in_context(claim: &Claim, mut check: ClaimCheck, before: &str, after: &str, repair: bool) -> ClaimCheck {
    if check.verdict() != Verdict::CutsWord {
        return check;
    }
    let search = Search::new(claim).between(before, after);
    let verdict_on = |candidate: &Citation| {
        let whole = Text::new(candidate.passage().to_owned());
        let mut is_found = false;
        for tier in [Tier::Exact, Tier::Retyped] {
            search.visit(tier, &whole, 1, |_| is_found = true);
        }
        match (is_found, candidate.quote.contains(&claim.quote)) {
            (true, true) => Some(Verdict::Exact),
            (true, false) if repair => Some(Verdict::Repaired),
            _ => None,
        }
    };
    let found = check.candidates.iter().enumerate().find_map(|(index, whole)| Some((index, verdict_on(whole)?)));
    let Some((index, verdict)) = found else { return check };
    let citation = Some(check.candidates.swap_remove(index));
    ClaimCheck { supported: true, verdict: verdict.into(), citation, ..ClaimCheck::default() }
}
