//! Finalize. The proposal is judged from a snapshot, and committed only if that snapshot still holds.

mod claims;
mod effects;

use prost::Message;

use super::{
    Caller, Executor,
    reads::Basis,
    step::{self, RunName},
};
use crate::{
    api::{
        error::Result,
        proto::{FinalizeRequest, FinalizeResponse},
    },
    checks::run::{
        Entry, Proposal, State,
        decide::{self, Earlier, FinalizeInputs},
    },
    engine::store::{actions, record, runs},
};

impl Executor {
    pub async fn finalize(&self, caller: &Caller, request: FinalizeRequest) -> Result<FinalizeResponse> {
        let name = caller.required_run(&request.run_id)?;
        let proposal = self.compute(request.encoded_len(), || Proposal::parse(request, caller.holds_key())).await?;
        let mut response = self.decide_or_replay(&name, &proposal).await?;
        if let Some(conclusion) = response.conclusion.as_mut().filter(|conclusion| !conclusion.actions.is_empty()) {
            self.readers.read(|connection| actions::fill_arguments(connection, &mut conclusion.actions))?;
        }
        Ok(response)
    }

    async fn decide_or_replay(&self, name: &RunName, proposal: &Proposal) -> Result<FinalizeResponse> {
        let mut checked = None;
        loop {
            let run = self.find_run(name)?;
            let with_key = |key: &str| self.readers.read(|connection| record::decision_with_key(connection, &run, key));
            let at = |sequence: u32| self.readers.read(|connection| record::decision(connection, &run, sequence));
            let previous = match decide::earlier_decision(&run, proposal, with_key, at)? {
                Earlier::Final(stored) => return decide::replay(&run, proposal, &stored),
                Earlier::Previous(stored) => stored,
            };
            run.ensure_open()?;

            let (mut turn, reads) = self.load_turn_for(&run, proposal).await?;
            let found = self.find_effects(&run, proposal, &mut turn).await?;
            let fresh = self.check_proposed_claims(&run, proposal, reads, checked.take()).await?;
            let claims = checked.insert(fresh);
            let (mut basis, text) = (claims.basis.clone(), &proposal.request.reply);
            let reply = if text.is_empty() { None } else { Some(self.check_reply_in(&run, text, &mut basis).await?) };
            let inputs = FinalizeInputs {
                turn: &turn,
                reads: &claims.reads,
                requirements: &claims.requirements,
                claims: claims.extracted.as_ref().unwrap_or(&proposal.request.claims),
                checks: &claims.checks,
                named: &found.named,
                missing_actions: &found.missing,
                previous: previous.as_ref(),
                reply: reply.as_ref(),
            };
            let work_bytes = step::work_bytes(turn.all_calls().count() as u32)
                + proposal.request.encoded_len()
                + claims.card_bytes();
            let step = self.compute(work_bytes, || decide::finalize(&run, proposal, &inputs)).await;
            if step.entries.is_empty() {
                return step.reply;
            }
            if let Some(seal) = self.commit(name, &run, basis, step.entries).await? {
                let mut response = step.reply?;
                if let Some(conclusion) = &mut response.conclusion {
                    conclusion.seal = seal;
                }
                return Ok(response);
            }
        }
    }

    /// Returns the last entry's seal, which is empty unless that is a conclusion.
    /// `None` if the run, or the versions that count, have changed since the entries were decided.
    async fn commit(&self, name: &RunName, seen: &State, basis: Basis, entries: Vec<Entry>) -> Result<Option<String>> {
        let (name, catalog, seen_events) = (name.clone(), self.catalog.clone(), seen.events);
        let committed = self.writer.write(move |transaction| {
            let mut run = name.find(transaction)?;
            if run.events != seen_events || !basis.holds(&catalog.version_table(), transaction.now) {
                return Ok(None);
            }
            runs::append(transaction, &mut run, runs::Save::Update, &entries)?;
            record::seal(transaction, run.number, run.events).map(Some)
        });
        committed.await
    }
}
