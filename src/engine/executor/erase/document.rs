//! EraseDocument.
//!
//! The document is revoked first, so that no run can read it while those that did are looked for. It becomes a stub
//! last, so that no record ever rests on a text that is gone.

use std::{collections::BTreeSet, sync::Arc};

use super::{LISTED_RUNS, Selector, resume};
use crate::{
    api::{
        error::{Error, ErrorReason, Result},
        proto::{EraseDocumentRequest, EraseDocumentResponse, RevokeDocumentRequest},
        quoting, validate,
    },
    engine::{
        executor::{Caller, Executor, paging::Listing},
        store::{
            erasure::{self, quotes::QuoteSearch},
            versions::Version,
        },
    },
};

const REVOKE_REASON: &str = "It is being erased.";

impl Executor {
    pub async fn erase_document(
        &self,
        caller: &Caller,
        request: EraseDocumentRequest,
    ) -> Result<EraseDocumentResponse> {
        let id = &request.document_id;
        validate::name("document_id", id)?;
        let listing = Listing(&["EraseDocument", id]);
        let after = resume(&listing, &request.page_token, request.dry_run)?;
        let history: Vec<_> = self.catalog.version_table().versions_of(id).cloned().collect();
        let (versions, selector) = (history.len() as u32, Selector::Document(id.clone()));
        if history.is_empty() {
            let lack = format!("there is no document {}", quoting::name(id));
            self.finish_repeated(&selector, ErrorReason::UnknownDocument, lack).await?;
            return Ok(EraseDocumentResponse::default());
        }
        if let Some(expected) = request.expected_version.filter(|&expected| expected != versions) {
            let message = format!("expected_version is {expected}, but {} is at version {versions}", quoting::name(id));
            return Err(Error::new(ErrorReason::VersionMismatch, message));
        }
        if request.dry_run {
            let quoting = self.runs_quoting(id, &history, after, LISTED_RUNS + 1).await?;
            let (runs, next_page_token) = self.list_selected(&listing, &quoting).await?;
            return Ok(EraseDocumentResponse { versions, erased: 0, runs, next_page_token });
        }
        let erase = self.erase_versions(caller, &request, history);
        let erased = self.erase_repeatably(BTreeSet::from([selector]), erase).await?;
        Ok(EraseDocumentResponse { versions, erased, ..EraseDocumentResponse::default() })
    }

    /// Returns how many runs it erased.
    async fn erase_versions(
        &self,
        caller: &Caller,
        request: &EraseDocumentRequest,
        history: Vec<Arc<Version>>,
    ) -> Result<u32> {
        let (id, version) = (request.document_id.clone(), history.len() as u32);
        let revocation = RevokeDocumentRequest { document_id: id.clone(), version, reason: REVOKE_REASON.to_owned() };
        self.revoke_document(caller, revocation).await?;
        let quoting = self.runs_quoting(&id, &history, 0, usize::MAX).await?;
        if request.keep_runs && !quoting.is_empty() {
            return Err(only_revoked(&id, "a run that was to be kept holds text of it"));
        }
        let (erased, catalog) = (self.erase_numbered(&quoting, false).await?, self.catalog.clone());
        let written = self.writer.write(move |transaction| {
            match catalog.version_table().versions_of(&id).next_back() {
                // Another call has erased it.
                None => Ok(()),
                Some(newest) if Some(newest) == history.last() => erasure::erase_document(transaction, &id),
                Some(_) => Err(only_revoked(&id, "a new version was published meanwhile")),
            }
        });
        written.await.map(|()| erased)
    }

    /// The numbers of the runs after `after` that hold text of these versions, until there are at least `enough`.
    async fn runs_quoting(&self, id: &str, history: &[Arc<Version>], after: i64, enough: usize) -> Result<Vec<i64>> {
        // An empty text is no copy of anything.
        let bodies = history.iter().map(|version| &version.body).filter(|body| body.size_bytes > 0);
        let hashes = bodies.map(|body| body.sha256.clone()).collect();
        let has_passage =
            |passage: &str| self.catalog.texts.any_has(history.iter().map(|version| &version.body), passage);
        let mut search = QuoteSearch { document_id: id, hashes, has_passage: &has_passage, after, found: Vec::new() };
        let step = || Ok(self.readers.read(|connection| search.advance(connection))? || search.found.len() >= enough);
        self.compute_in_steps(usize::MAX, step).await?;
        Ok(search.found)
    }
}

fn only_revoked(id: &str, cause: &str) -> Error {
    let message = format!("{} was revoked but not erased, since {cause}; list what would go again", quoting::name(id));
    Error::new(ErrorReason::VersionMismatch, message)
}
