//! Checking claims against what a run has read.

use std::collections::{BTreeMap, BTreeSet};

use super::{Executor, evidence::Evidence, step};
use crate::{
    api::{
        clock::Micros,
        error::Result,
        proto::{Claim, ClaimCheck, Document},
    },
    checks::run::{Reads, State, Turn},
    engine::{
        catalog::VersionTable,
        store::{attachments::Attachment, damaged, turns, versions::Body},
    },
};

/// For each id that a result depends on, the version that was current, if any.
#[derive(Clone, Default)]
pub struct Basis(BTreeMap<String, Option<u32>>);

impl Basis {
    fn current(table: &VersionTable, id: &str, now: Micros) -> Option<u32> {
        table.current(id, now).map(|current| current.version.number)
    }

    /// An id keeps its first version, so that a change while the result was computed shows too.
    pub fn add(&mut self, table: &VersionTable, id: &str, now: Micros) {
        self.0.entry(id.to_owned()).or_insert_with(|| Self::current(table, id, now));
    }

    pub fn holds(&self, table: &VersionTable, now: Micros) -> bool {
        self.0.iter().all(|(id, version)| Self::current(table, id, now) == *version)
    }
}

impl Executor {
    /// The current turn, and what it has read beside the texts from earlier turns that `wanted` names.
    /// Each of those is an id with a hash, which may be empty.
    pub(super) async fn load_turn(&self, run: &State, wanted: &[(&str, &str)]) -> Result<(Turn, Reads)> {
        let mut texts = BTreeSet::new();
        for &(id, sha256) in wanted.iter().filter(|(id, _)| !id.is_empty()) {
            texts.extend([(id, ""), (id, sha256)]);
        }
        let events = run.events - run.last_conclusion + run.pending_actions + texts.len() as u32;
        let load = || {
            self.readers.read(|connection| {
                let (turn, in_turn) = turns::current(connection, run)?;
                Ok((turn, turns::reads(connection, run, &in_turn, texts)?))
            })
        };
        self.compute(step::work_bytes(events), load).await
    }

    /// Where a text that the run has read is stored, and whether it is current.
    pub(super) fn read_text(&self, run: &State, id: &str, sha256: &str, basis: &mut Basis) -> Result<(Body, bool)> {
        let found = if Document::is_attachment(id) {
            let attachment = self.readers.read(|connection| Attachment::by_id(connection, run.number, id))?;
            attachment.map(|attachment| (attachment.body, true))
        } else {
            let (table, now) = (self.catalog.version_table(), self.now());
            basis.add(&table, id, now);
            table.hashed(id, sha256, now).map(|found| (found.version.body.clone(), found.is_current()))
        };
        found.ok_or_else(|| damaged("a run read a text that is gone"))
    }

    /// Those of `reads` that have one of `ids`, or all if one of them is empty.
    pub(super) fn evidence_of_run(
        &self,
        run: &State,
        reads: &Reads,
        ids: &BTreeSet<&str>,
        basis: &mut Basis,
    ) -> Result<Evidence<'_>> {
        let mut texts = Vec::new();
        for Document { id, sha256, .. } in
            reads.iter().filter(|read| ids.contains("") || ids.contains(read.id.as_str()))
        {
            let (body, is_current) = self.read_text(run, id, sha256, basis)?;
            texts.push((id.as_str().into(), body, is_current));
        }
        Ok(Evidence::of_run(&self.catalog, texts))
    }

    /// One check for each claim. One that names no document is looked for in the turn's `reads` first, so that it costs
    /// the same however long the conversation is. If they do not support it, `reads` becomes all that the run has read.
    pub(super) async fn check_in_run(
        &self,
        run: &State,
        reads: &mut Reads,
        (claims, repair): (&[Claim], bool),
        basis: &mut Basis,
    ) -> Result<Vec<ClaimCheck>> {
        let ids = claims.iter().map(|claim| claim.document_id.as_str()).collect();
        let evidence = self.evidence_of_run(run, reads, &ids, basis)?;
        let mut checks = self.check_claims(&evidence, claims, repair).await?;
        let is_open = |&index: &usize| claims[index].document_id.is_empty() && !checks[index].supported;
        let open: Vec<_> = (0..claims.len()).filter(is_open).collect();
        if open.is_empty() || run.last_conclusion == 0 {
            return Ok(checks);
        }
        let load = || {
            *reads = self.readers.read(|connection| turns::all_reads(connection, run))?;
            self.evidence_of_run(run, reads, &ids, basis)
        };
        let evidence = self.compute(step::work_bytes(run.events), load).await?;
        let open_claims: Vec<_> = open.iter().map(|&index| claims[index].clone()).collect();
        for (index, check) in open.into_iter().zip(self.check_claims(&evidence, &open_claims, repair).await?) {
            checks[index] = check;
        }
        Ok(checks)
    }
}

/// The id and the hash that each claim names.
pub fn named_texts(claims: &[Claim]) -> Vec<(&str, &str)> {
    claims.iter().map(|claim| (claim.document_id.as_str(), claim.sha256.as_str())).collect()
}
