//! The slow half of Finalize: locating the required facts and the claims in immutable texts.

use std::collections::BTreeSet;

use super::proposal::Proposal;
use crate::{
    api::{
        clock::Micros,
        error::Result,
        proto::{Claim, ClaimCheck},
    },
    checks::{
        claim::Quotable,
        run::{Facts, Record, RequiredFact, Requirements},
    },
    engine::{
        catalog::VersionTable,
        executor::{Executor, evidence::Evidence},
        store::runs::RunRow,
    },
};

/// The version that was current, if any, for each id that the matching depends on.
#[derive(Clone, PartialEq)]
pub struct Basis(Vec<(String, Option<u32>)>);

impl Basis {
    fn current(table: &VersionTable, id: &str, now: Micros) -> Option<u32> {
        table.current(id, now).map(|current| current.version.number)
    }

    pub fn holds(&self, table: &VersionTable, now: Micros) -> bool {
        self.0.iter().all(|(id, version)| Self::current(table, id, now) == *version)
    }
}

pub struct Matched<'a> {
    pub basis: Basis,
    read: Evidence<'a>,
    pub requirements: Requirements,
    /// The claims, if the proposal asked for them to be extracted.
    pub extracted: Option<Vec<Claim>>,
    pub checks: Vec<ClaimCheck>,
}

impl Matched<'_> {
    pub fn card_bytes(&self) -> usize {
        self.requirements.card.as_ref().map_or(0, |(_, text)| text.body().len())
    }
}

impl Executor {
    /// Returns `earlier` if it was matched against the same texts.
    pub(super) async fn match_claims<'a>(
        &'a self,
        run: &RunRow,
        record: &Record,
        proposal: &Proposal,
        earlier: Option<Matched<'a>>,
    ) -> Result<Matched<'a>> {
        let request = &proposal.request;
        let required = if proposal.demands.facts == Facts::Nobodys { &[][..] } else { &run.rules.required_claims };
        let (basis, read, stored) = {
            let (table, now) = (self.catalog.version_table(), self.now());
            let read_ids = record.all_read().map(|document| &document.id);
            let ids: BTreeSet<_> = read_ids.chain(required.iter().map(|claim| &claim.document_id)).collect();
            let basis = Basis(ids.into_iter().map(|id| (id.clone(), Basis::current(&table, id, now))).collect());
            (
                basis,
                self.evidence_of_run(run, record, &table, now)?,
                Evidence::of_catalog(&self.catalog, &table, required, now),
            )
        };
        if let Some(earlier) = earlier.filter(|earlier| earlier.basis == basis && earlier.read == read) {
            return Ok(earlier);
        }

        let card = record.card(&request.item_id).and_then(|card| read.named(&card.id, &card.sha256).ok());
        let locate = || -> Result<_> {
            let requirements = Requirements {
                card: card.map(|card| card.text().map(|text| (request.item_id.clone(), text))).transpose()?,
                required: required
                    .iter()
                    .map(|claim| locate_required(claim, &stored, record))
                    .collect::<Result<_>>()?,
            };
            let extracted = request.extract.then(|| requirements.extract()).transpose()?;
            Ok((requirements, extracted))
        };
        let locating_bytes = stored.bytes_to_search(required) + card.map_or(0, |card| card.size_bytes());
        let (requirements, extracted) = self.compute(locating_bytes, locate).await?;
        let claims = extracted.as_ref().unwrap_or(&request.claims);
        let checks = self.check_claims(&read, claims, request.repair).await?;
        Ok(Matched { basis, read, requirements, extracted, checks })
    }
}

fn locate_required(claim: &Claim, stored: &Evidence<'_>, record: &Record) -> Result<RequiredFact> {
    Ok(match stored.check(std::slice::from_ref(claim), false)?.pop().and_then(|check| check.citation) {
        Some(citation) => {
            let is_read = record.has_read(&citation.document_id, &citation.sha256).is_some();
            RequiredFact::Holds { citation: citation.into(), is_read }
        }
        None => RequiredFact::Lost(claim.clone().into()),
    })
}
