//! Checking a request's claims against its evidence, in steps between which the call can be cancelled.

use std::sync::Arc;

use prost::Message;

use super::{Content, Evidence, EvidenceText};
use crate::{
    api::{
        error::Result,
        limits,
        proto::{Claim, ClaimCheck, Verdict},
        validate,
    },
    checks::{
        claim::{self, Batch},
        text::Text,
    },
    engine::{
        catalog::parsing,
        executor::{Executor, INLINE_BYTES},
    },
};

const CLAIMS_IN_PLACE: usize = 16;
/// How many claims go through several texts together. Each may keep the texts of its candidates in memory.
const BATCH_CLAIMS: usize = 16;

/// Successive claims that are about the same texts.
struct Group<'a> {
    claims: &'a [Claim],
    texts: Result<Vec<&'a EvidenceText<'a>>, Verdict>,
}

/// The checks of one request, under way.
struct Checker<'a> {
    /// Those that are not finished. `batch` is of the first.
    groups: &'a [Group<'a>],
    batch: Option<Batch<'a, &'a EvidenceText<'a>>>,
    repair: bool,
    checks: Vec<ClaimCheck>,
    quoted_bytes: usize,
    candidate_bytes: usize,
}

impl<'a> Checker<'a> {
    fn new(groups: &'a [Group<'a>], repair: bool) -> Self {
        Self { groups, batch: None, repair, checks: Vec::new(), quoted_bytes: 0, candidate_bytes: 0 }
    }

    /// Searches at most one text. Returns true once all claims are checked.
    fn step(&mut self) -> Result<bool> {
        let Some((group, later)) = self.groups.split_first() else { return Ok(true) };
        let texts = group.texts.as_deref().map_err(|verdict| *verdict);
        let batch = self.batch.get_or_insert_with(|| Batch::new(group.claims, texts, self.repair));
        let Some(checks) = batch.step()? else { return Ok(false) };
        (self.groups, self.batch) = (later, None);
        if checks.iter().any(|check| check.verdict() != Verdict::Exact) {
            group.texts.iter().flatten().for_each(|text| text.reweigh());
        }
        for mut check in checks {
            self.candidate_bytes += check.candidates.iter().map(Message::encoded_len).sum::<usize>();
            if self.candidate_bytes > limits::RESPONSE_BYTES {
                check.candidates = Vec::new();
            }
            self.quoted_bytes +=
                check.citation.as_ref().map_or(0, |citation| citation.quote.len() + citation.reading.len());
            validate::response(self.quoted_bytes, validate::FEWER_CLAIMS)?;
            self.checks.push(check);
        }
        Ok(false)
    }
}

impl Evidence<'_> {
    /// One check for each claim. Candidates that no response could hold are not kept.
    pub fn check(&self, claims: &[Claim], repair: bool) -> Result<Vec<ClaimCheck>> {
        let groups = self.groups(claims);
        let mut checker = Checker::new(&groups, repair);
        while !checker.step()? {}
        Ok(checker.checks)
    }

    fn groups<'a>(&'a self, claims: &'a [Claim]) -> Vec<Group<'a>> {
        let mut groups = Vec::new();
        for alike in claims.chunk_by(|left, right| left.document_id == right.document_id && left.sha256 == right.sha256)
        {
            let texts = self.select(&alike[0]);
            // Claims on one text gain nothing from each other, and alone they make shorter steps.
            let size = if texts.as_ref().is_ok_and(|texts| texts.len() > 1) { BATCH_CLAIMS } else { 1 };
            groups.extend(alike.chunks(size).map(|claims| Group { claims, texts: texts.clone() }));
        }
        groups
    }

    /// The stored text that a claim with a position is about, if it is in memory.
    fn loaded_for(&self, claim: &Claim) -> Option<(&EvidenceText<'_>, Arc<Text>)> {
        claim.line.or(claim.start)?;
        let [source] = self.select(claim).ok()?[..] else { return None };
        let Content::Stored(catalog, body) = &source.content else { return None };
        Some((source, catalog.texts.loaded(body)?))
    }

    fn check_in_place(&self, claim: &Claim) -> Option<ClaimCheck> {
        let (source, _) = self.loaded_for(claim).filter(|(_, text)| text.is_indexed())?;
        claim::check_in_place(claim, &source)
    }
}

impl Executor {
    /// One check for each claim of a request. A few that say where their quotes are cost little however large the text.
    pub(in crate::engine::executor) async fn check_claims(
        &self,
        evidence: &Evidence<'_>,
        claims: &[Claim],
        repair: bool,
    ) -> Result<Vec<ClaimCheck>> {
        // Even an empty text costs a visit.
        let bytes = evidence.searched_bytes(claims)?.max(claims.len() * evidence.texts.len());
        if bytes <= INLINE_BYTES {
            return evidence.check(claims, repair);
        }
        if claims.len() <= CLAIMS_IN_PLACE
            && let Some(checks) = claims.iter().map(|claim| evidence.check_in_place(claim)).collect()
        {
            return Ok(checks);
        }
        let groups = evidence.groups(claims);
        let (mut checker, mut checked) = (Checker::new(&groups, repair), claims.iter());
        let step = || {
            if !checker.step()? {
                return Ok(false);
            }
            // Indexing lets the next claims of this kind be checked in place.
            let Some(claim) = checked.next() else { return Ok(true) };
            if let Some((_, text)) = evidence.loaded_for(claim)
                && !text.is_indexed()
            {
                parsing::in_turn(text.body(), || text.index());
            }
            Ok(false)
        };
        self.compute_in_steps(bytes, step).await?;
        Ok(checker.checks)
    }
}
