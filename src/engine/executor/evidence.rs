//! Which texts a claim is checked against: a request's sources, what a run has read, or the catalog.

use std::{collections::HashSet, sync::Arc};

use prost::Message;

use super::{Executor, INLINE_BYTES};
use crate::{
    api::{
        clock::Micros,
        error::{Error, Result},
        limits,
        proto::{Claim, ClaimCheck, Source, Verdict},
        validate,
    },
    checks::{
        claim::{self, Quotable},
        text::Text,
    },
    engine::{
        catalog::{Catalog, VersionStatus, VersionTable, parsing},
        store::versions::Body,
    },
};

/// A text that a claim may name.
#[derive(Clone)]
pub struct EvidenceText<'a> {
    id: Arc<str>,
    content: Content<'a>,
    is_current: bool,
}

#[derive(Clone)]
enum Content<'a> {
    Sent(Arc<Text>),
    Stored(&'a Catalog, Body),
}

impl EvidenceText<'_> {
    fn sha256(&self) -> &str {
        match &self.content {
            Content::Sent(text) => text.sha256(),
            Content::Stored(_, body) => &body.sha256,
        }
    }

    fn reweigh(&self) {
        if let Content::Stored(catalog, body) = &self.content {
            catalog.texts.reweigh(body);
        }
    }

    pub fn size_bytes(&self) -> usize {
        match &self.content {
            Content::Sent(text) => text.body().len(),
            Content::Stored(_, body) => body.size_bytes as usize,
        }
    }
}

impl PartialEq for EvidenceText<'_> {
    fn eq(&self, other: &Self) -> bool {
        (&self.id, self.sha256(), self.is_current) == (&other.id, other.sha256(), other.is_current)
    }
}

impl Quotable for &EvidenceText<'_> {
    fn id(&self) -> &str {
        &self.id
    }

    fn text(&self) -> Result<Arc<Text>> {
        match &self.content {
            Content::Sent(text) => {
                parsing::index_if_large(text);
                Ok(text.clone())
            }
            Content::Stored(catalog, body) => catalog.texts.get(body),
        }
    }
}

#[derive(PartialEq)]
pub struct Evidence<'a> {
    /// In the order in which they are searched. Of one id's texts, the last is meant by a claim without a hash.
    texts: Vec<EvidenceText<'a>>,
    /// The verdict on a claim that names none of their ids.
    absent: Verdict,
}

impl<'a> Evidence<'a> {
    pub fn of_sources(sources: Vec<Source>) -> Result<Self> {
        let mut ids = HashSet::new();
        validate::each("sources", &sources, limits::LIST_ITEMS, |source| {
            validate::required("id", &source.id)?;
            validate::chars("id", &source.id, limits::NAME_CHARS)?;
            validate::body("text", &source.text)?;
            validate::unique_id(&mut ids, &source.id)
        })?;
        let hold = |Source { id, text, outdated }| EvidenceText {
            id: id.into(),
            content: Content::Sent(Arc::new(Text::new(text))),
            is_current: !outdated,
        };
        Ok(Self { texts: sources.into_iter().map(hold).collect(), absent: Verdict::UnknownDocument })
    }

    /// The stored versions that these claims name.
    pub fn of_catalog(catalog: &'a Catalog, table: &VersionTable, claims: &[Claim], now: Micros) -> Self {
        let mut texts = Vec::with_capacity(claims.len());
        let mut hold = |status: VersionStatus| {
            let content = Content::Stored(catalog, status.version.body.clone());
            texts.push(EvidenceText {
                id: status.version.document_id.clone(),
                content,
                is_current: status.is_current(),
            });
        };
        let mut unhashed = Vec::new();
        for Claim { document_id, sha256, .. } in claims {
            let named = (!sha256.is_empty()).then(|| table.hashed(document_id, sha256, now)).flatten();
            named.map_or_else(|| unhashed.push(document_id), &mut hold);
        }
        // Last, so that a claim without a hash means the current version.
        unhashed.into_iter().filter_map(|id| table.current(id, now).or_else(|| table.newest(id, now))).for_each(hold);
        Self { texts, absent: Verdict::UnknownDocument }
    }

    /// What a run has read and attached, in id order: each text's id and body, and whether it is current.
    pub fn of_run(catalog: &'a Catalog, read: impl IntoIterator<Item = (Arc<str>, Body, bool)>) -> Self {
        let text = |(id, body, is_current)| EvidenceText { id, content: Content::Stored(catalog, body), is_current };
        Self { texts: read.into_iter().map(text).collect(), absent: Verdict::NotRead }
    }

    /// The text with this id that a hash, or an empty one, means.
    pub fn named(&self, id: &str, sha256: &str) -> Result<&EvidenceText<'a>, Verdict> {
        let mut versions = self.texts.iter().rev().filter(|text| *text.id == *id).peekable();
        versions.peek().ok_or(self.absent)?;
        versions.find(|text| sha256.is_empty() || text.sha256() == sha256).ok_or(Verdict::UnknownVersion)
    }

    fn select(&self, claim: &Claim) -> Result<Vec<&EvidenceText<'a>>, Verdict> {
        if claim.document_id.is_empty() {
            let meant = |text: &&EvidenceText<'a>| {
                text.is_current && (claim.sha256.is_empty() || text.sha256() == claim.sha256)
            };
            let all: Vec<_> = self.texts.iter().filter(meant).collect();
            return if all.is_empty() { Err(Verdict::NotRead) } else { Ok(all) };
        }
        let text = self.named(&claim.document_id, &claim.sha256)?;
        if text.is_current { Ok(vec![text]) } else { Err(Verdict::NotCurrent) }
    }

    /// How much text checking these claims may search.
    pub fn bytes_to_search(&self, claims: &[Claim]) -> usize {
        claims.iter().flat_map(|claim| self.select(claim)).flatten().map(EvidenceText::size_bytes).sum()
    }

    /// As `bytes_to_search`, for a request's own claims, which have a limit.
    pub fn searched_bytes(&self, claims: &[Claim]) -> Result<usize> {
        let bytes = self.bytes_to_search(claims);
        if bytes as u64 > limits::SEARCHED_BYTES {
            return Err(Error::too_large(format!(
                "claims would search {bytes} bytes together, and the limit is 4 GiB; give each a document_id, or send fewer"
            )));
        }
        Ok(bytes)
    }

    /// The stored text in memory that a claim with a position is about.
    fn loaded_for(&self, claim: &Claim) -> Option<&EvidenceText<'a>> {
        let [text] = self.select(claim).ok()?[..] else { return None };
        let is_loaded = matches!(&text.content, Content::Stored(catalog, body) if catalog.texts.loaded(body).is_some());
        (is_loaded && claim.line.or(claim.start).is_some()).then_some(text)
    }

    /// One check for each claim. Candidates that no response could hold are not kept.
    pub fn check(&self, claims: &[Claim], repair: bool) -> Result<Vec<ClaimCheck>> {
        let (mut checks, mut needed_bytes, mut candidate_bytes) = (Vec::with_capacity(claims.len()), 0, 0);
        for claim in claims {
            let selected = self.select(claim);
            let mut check = claim::check(claim, selected.as_deref().map_err(|verdict| *verdict), repair)?;
            selected.iter().flatten().filter(|_| check.verdict() != Verdict::Exact).for_each(|text| text.reweigh());
            candidate_bytes += check.candidates.iter().map(Message::encoded_len).sum::<usize>();
            if candidate_bytes > limits::RESPONSE_BYTES {
                check.candidates = Vec::new();
            }
            needed_bytes += check.citation.as_ref().map_or(0, |citation| citation.quote.len());
            validate::response(needed_bytes, FEWER_CLAIMS)?;
            checks.push(check);
        }
        Ok(checks)
    }
}

const CLAIMS_IN_PLACE: usize = 16;
const FEWER_CLAIMS: &str = "send fewer or shorter claims";

/// Leaves candidates out, the worst ones first, until the response is small enough.
pub fn fit<R: Message>(mut response: R, checks: fn(&mut R) -> &mut Vec<ClaimCheck>) -> Result<R> {
    for kept in (0..5).rev() {
        if response.encoded_len() <= limits::RESPONSE_BYTES {
            return Ok(response);
        }
        checks(&mut response).iter_mut().for_each(|check| check.candidates.truncate(kept));
    }
    validate::response(response.encoded_len(), FEWER_CLAIMS).map(|()| response)
}

impl Executor {
    /// One check for each claim of a request. A few that say where their quotes are cost little however large the text.
    pub(super) async fn check_claims(
        &self,
        evidence: &Evidence<'_>,
        claims: &[Claim],
        repair: bool,
    ) -> Result<Vec<ClaimCheck>> {
        let bytes = evidence.searched_bytes(claims)?;
        if bytes <= INLINE_BYTES {
            return evidence.check(claims, repair);
        }
        let in_place = |claim| claim::check_in_place(claim, &evidence.loaded_for(claim)?);
        if let Some(checks) = (claims.len() <= CLAIMS_IN_PLACE).then(|| claims.iter().map(in_place).collect()).flatten()
        {
            return Ok(checks);
        }
        let check_and_prepare_for_more = || {
            let checks = evidence.check(claims, repair)?;
            claims.iter().filter_map(|claim| evidence.loaded_for(claim)?.text().ok()).for_each(|text| text.index());
            Ok(checks)
        };
        self.compute(bytes, check_and_prepare_for_more).await
    }
}
