//! How a response to Finalize is stored for replay, with nothing in it twice, and put together again.

use super::proposal::Proposal;
use crate::{
    proto::{
        ClaimCheck, FinalizeResponse,
        event::{Kind, Refused},
    },
    run::Record,
    store::events::{self, Entry, Judged},
};

/// The events to record: a refusal, a conclusion, or both when the run is exhausted.
pub fn entries(proposal: &Proposal, response: &FinalizeResponse) -> Vec<Entry> {
    let entry = |kind, reply| Entry { reply: Some(reply), ..Entry::keyed(kind, &proposal.sha256) };
    let mut entries = Vec::new();
    if !response.accepted {
        // The replay of a refusal is judged again, so its verdicts are enough to tell that it is one.
        let verdicts =
            response.checks.iter().map(|check| ClaimCheck { verdict: check.verdict, ..ClaimCheck::default() });
        let refused = Refused { outcome: proposal.request.outcome, refusals: response.refusals.clone() };
        entries
            .push(entry(Kind::Refused(refused), FinalizeResponse { checks: verdicts.collect(), ..Default::default() }));
    }
    let mut reply = response.clone();
    if let Some(conclusion) = reply.conclusion.take() {
        reply.checks.iter_mut().filter(|_| response.accepted).for_each(|check| check.citation = None);
        entries.push(entry(events::concluded(conclusion), reply));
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
