//! Finalize. The proposal is judged from a snapshot, and committed only if that snapshot still holds.

mod matching;
mod proposal;
mod stored;

use prost::Message;

use self::{
    matching::{Basis, Matched},
    proposal::Proposal,
};
use super::{
    Caller, Executor, evidence,
    step::{self, RunName},
};
use crate::{
    api::{
        error::Result,
        limits::{self, KIB},
        proto::{FinalizeRequest, FinalizeResponse, Outcome, event::Kind},
        validate,
    },
    checks::run::{self, Case, Record},
    engine::store::{events, runs::RunRow},
};

/// What GetRun needs beside a conclusion.
const BESIDE_CONCLUSION_BYTES: usize = limits::RULES_BYTES + 32 * KIB;

impl Executor {
    pub async fn finalize(&self, caller: &Caller, request: FinalizeRequest) -> Result<FinalizeResponse> {
        let name = caller.required_run(&request.run_id)?;
        let proposal = self.compute(request.encoded_len(), || Proposal::parse(request)).await?;
        let mut matched: Option<Matched<'_>> = None;
        loop {
            let run = self.find_run(&name)?;
            let last = self.readers.read(|connection| events::last_judged(connection, &run, !run.closed))?;
            let same = last.filter(|last| last.request_sha256.as_ref() == Some(&proposal.sha256));
            let same = same.filter(|last| run.closed || last.sequence == run.events);
            if let Some(closing) = same.as_ref().filter(|_| run.closed) {
                return self.stored_response(&run, closing).await;
            }
            step::ensure_open(&run)?;

            let record = self.record(&run).await?;
            let fresh = self.match_claims(&run, &record, &proposal, matched.take()).await?;
            let matched = matched.insert(fresh);
            let work_bytes = step::record_bytes(&run) + proposal.request.encoded_len() + matched.card_bytes();
            let mut response = self.compute(work_bytes, || decide(&run, &record, &proposal, matched)).await?;
            if let Some(same) = same.filter(|same| stored::has_verdicts_of(same, &response)) {
                match &same.kind {
                    Kind::Refused(first) if first.refusals != response.refusals => {}
                    Kind::Refused(_) => return Ok(FinalizeResponse { conclusion: None, ..response }),
                    _ => return self.stored_response(&run, &same).await,
                }
            }
            if self.commit(&name, &run, &proposal, &matched.basis, &mut response).await? {
                return Ok(response);
            }
        }
    }

    async fn stored_response(&self, run: &RunRow, judged: &events::Judged) -> Result<FinalizeResponse> {
        let restore = || self.readers.read(|connection| step::record_until(connection, run, judged.sequence));
        Ok(stored::response(judged, &self.compute(step::record_bytes(run), restore).await?))
    }

    /// False if the run or the versions that count have changed since `judged` was read.
    async fn commit(
        &self,
        name: &RunName,
        judged: &RunRow,
        proposal: &Proposal,
        basis: &Basis,
        response: &mut FinalizeResponse,
    ) -> Result<bool> {
        let (name, basis, catalog, seen_events) = (name.clone(), basis.clone(), self.catalog.clone(), judged.events);
        let entries = stored::entries(proposal, response);
        let concluded = response.conclusion.as_ref().map(|conclusion| conclusion.outcome);
        let closes = is_last_chance(judged) || (response.accepted && !proposal.request.keep_open);
        let refusals = u32::from(!response.accepted);
        let committed = self.writer.write(move |transaction| {
            let mut run = name.find(transaction)?;
            if run.events != seen_events || !basis.holds(&catalog.version_table(), transaction.now) {
                return Ok(false);
            }
            run.steps = (run.steps + 1).min(run.rules.step_budget());
            run.refusals += refusals;
            run.outcome = concluded.unwrap_or(run.outcome);
            run.closed = closes;
            entries.iter().try_for_each(|entry| run.record(transaction, entry)).map(|()| true)
        });
        committed.await
    }
}

fn is_last_chance(run: &RunRow) -> bool {
    run.steps >= run.rules.step_budget()
}

fn decide(run: &RunRow, record: &Record, proposal: &Proposal, matched: &Matched<'_>) -> Result<FinalizeResponse> {
    let Proposal { request, demands, language, .. } = proposal;
    let Matched { requirements, checks, .. } = matched;
    let claims = matched.extracted.as_ref().unwrap_or(&request.claims);
    let case = Case { rules: &run.rules, record, proposal: request, demands, requirements, claims, checks };
    let mut response = FinalizeResponse { checks: checks.clone(), ..run::judge(&case)? };
    if response.accepted {
        let citations = checks.iter().filter_map(|check| check.citation.clone()).collect();
        response.conclusion = Some(run::conclude(record, request, citations, *language)?);
    } else if is_last_chance(run) {
        let exhausted = FinalizeRequest { outcome: Outcome::Exhausted.into(), ..FinalizeRequest::default() };
        response.conclusion = Some(run::conclude(record, &exhausted, Vec::new(), *language)?);
    }
    let conclusion_bytes = response.conclusion.as_ref().map_or(0, Message::encoded_len);
    validate::response(conclusion_bytes + BESIDE_CONCLUSION_BYTES, "send fewer or shorter claims and findings")?;
    evidence::fit(response, |response| &mut response.checks)
}
