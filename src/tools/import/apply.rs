//! Carrying a plan out.

use std::collections::BTreeMap;

use anyhow::{Context, ensure};
use futures_util::{StreamExt, TryStreamExt, stream};
use indicatif::ProgressBar;
use prost::Message;

use super::{
    Plan, Status,
    plan::Entry,
    records,
    sources::{Kind, SourceFile},
};
use crate::{
    api::{
        client::Client,
        error::Error,
        limits::MIB,
        proto::{AdjustStockRequest, Draft, PublishDocumentsRequest, RevokeDocumentRequest},
    },
    checks::text::sha256_hex,
};

/// Few enough that the response fits with the longest ids and titles.
const BATCH_DRAFTS: usize = 1500;
/// Small enough that a live server's other writes do not wait long.
const BATCH_BYTES: usize = 2 * MIB;
/// Calls that are under way together share commits.
const CALLS_AT_ONCE: usize = 64;
const FIRST_STOCK_KEY: &str = "import:first-stock";

impl Entry {
    fn is_published(&self) -> bool {
        matches!(self.status, Status::New | Status::Changed | Status::Reinstated)
    }
}

impl Plan {
    pub async fn apply(&self, client: &Client, progress: &ProgressBar) -> anyhow::Result<()> {
        let applied = async {
            self.publish(client, progress).await?;
            let adjustments = self.stocked.iter().map(|(item_id, delta)| async move {
                let request = AdjustStockRequest {
                    item_id: item_id.clone(),
                    delta: *delta,
                    idempotency_key: FIRST_STOCK_KEY.into(),
                };
                client.catalog().adjust_stock(request).await.map(drop).map_err(Error::from)
            });
            stream::iter(adjustments).buffer_unordered(CALLS_AT_ONCE).try_collect::<()>().await?;
            for id in &self.pruned {
                let request = RevokeDocumentRequest {
                    document_id: id.clone(),
                    version: 0,
                    reason: "It left the imported folder.".into(),
                };
                client.catalog().revoke_document(request).await.map_err(Error::from)?;
            }
            anyhow::Ok(())
        };
        applied.await.context("the import stopped partway; run it again to complete it")
    }

    async fn publish(&self, client: &Client, progress: &ProgressBar) -> anyhow::Result<()> {
        progress.set_length(self.entries.values().filter(|entry| entry.is_published()).count() as u64);
        let send = async |drafts: Vec<Draft>| {
            progress.inc(drafts.len() as u64);
            client
                .catalog()
                .publish_documents(PublishDocumentsRequest { drafts, supersede: true })
                .await
                .map_err(Error::from)
        };
        let (mut batch, mut batch_bytes) = (Vec::new(), 0);
        for drafts in self.drafts() {
            for draft in drafts? {
                if !batch.is_empty() && (batch.len() == BATCH_DRAFTS || batch_bytes + draft.encoded_len() > BATCH_BYTES)
                {
                    send(std::mem::take(&mut batch)).await?;
                    batch_bytes = 0;
                }
                batch_bytes += draft.encoded_len();
                batch.push(draft);
            }
        }
        if !batch.is_empty() {
            send(batch).await?;
        }
        Ok(())
    }

    /// What is to be published, a file at a time.
    pub fn drafts(&self) -> impl Iterator<Item = anyhow::Result<Vec<Draft>>> {
        let published = self.entries.iter().filter(|(_, entry)| entry.is_published());
        let mut files: BTreeMap<usize, Vec<&str>> = BTreeMap::new();
        for (id, entry) in published {
            files.entry(entry.file).or_default().push(id);
        }
        files.into_iter().map(|(file, ids)| self.read_again(&self.sources.files[file], &ids))
    }

    /// What was compared is what gets published, onto the version that it was compared with.
    fn read_again(&self, file: &SourceFile, ids: &[&str]) -> anyhow::Result<Vec<Draft>> {
        let mut drafts = Vec::new();
        if file.kind == Kind::Records {
            // A record that cannot be read was skipped in the plan.
            records::read(file, |location, draft| {
                if let Ok(draft) = draft {
                    drafts.push((location, draft));
                }
            })?;
        } else {
            drafts.push((file.location(), self.entries[ids[0]].content.draft(ids[0], file)?));
        }
        let mut published = Vec::new();
        for (location, draft) in drafts {
            if let Some(entry) =
                self.entries.get(&draft.id).filter(|entry| entry.is_published() && entry.location == location)
            {
                ensure!(sha256_hex(draft.body.as_bytes()) == entry.content.sha256, "{location} changed meanwhile");
                published.push(Draft { expected_version: Some(entry.newest_version), ..draft });
            }
        }
        ensure!(published.len() == ids.len(), "{} changed meanwhile", file.location());
        Ok(published)
    }
}
