//! How a response to Finalize is stored for replay, with nothing in it twice, and put together again.

use super::proposal::Proposal;
use crate::{
    api::proto::{
        ClaimCheck, FinalizeResponse,
        event::{Kind, Refused},
    },
    checks::run::Record,
    engine::store::events::{self, Entry, Judged},
};

/// The events to record: a refusal, a conclusion, or both when the run is exhausted.
/// The response is only lent.
pub fn entries(proposal: &Proposal, response: &mut FinalizeResponse) -> Vec<Entry> {
    let mut entries = Vec::new();
    let brief =
        |check: &ClaimCheck| ClaimCheck { supported: check.supported, verdict: check.verdict, ..ClaimCheck::default() };
    let verdicts =
        FinalizeResponse { checks: response.checks.iter().map(brief).collect(), ..FinalizeResponse::default() };
    if !response.accepted {
        // The replay of a refusal is judged again, so its verdicts are enough to tell that it is one.
        let refused = Refused { outcome: proposal.request.outcome, refusals: response.refusals.clone() };
        entries.push(Entry::new(&Kind::Refused(refused)).keyed(&proposal.sha256).with_reply(&verdicts));
    }
    if let Some(mut conclusion) = response.conclusion.take() {
        // An accepted claim's check is its verdict and a citation that the conclusion has.
        let accepted =
            FinalizeResponse { accepted: true, support: response.support, coverage: response.coverage, ..verdicts };
        let reply = if response.accepted { &accepted } else { &*response };
        entries.push(events::concluded(&mut conclusion).keyed(&proposal.sha256).with_reply(reply));
        response.conclusion = Some(conclusion);
    }
    entries
}

/// The response that a conclusion was given in. `record` ends with that conclusion.
pub fn response(judged: &Judged, record: &Record) -> FinalizeResponse {
    let mut response = judged.reply.clone();
    if let Kind::Concluded(conclusion) = &judged.kind {
        for (check, citation) in response.checks.iter_mut().zip(&conclusion.citations) {
            check.citation = Some(citation.clone());
        }
        record.complete(response.conclusion.insert(conclusion.clone()));
    }
    response
}

pub fn has_verdicts_of(judged: &Judged, response: &FinalizeResponse) -> bool {
    judged.reply.checks.iter().map(|check| check.verdict).eq(response.checks.iter().map(|check| check.verdict))
}
