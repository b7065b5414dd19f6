//! The versions that the catalog holds.

use std::collections::{BTreeSet, HashMap};

use crate::api::{
    client::Client,
    proto::{Document, ListDocumentsRequest},
    validate,
};

/// Every version by id, oldest first.
#[derive(Default)]
pub struct Stored(HashMap<String, Vec<Document>>);

impl Stored {
    pub async fn all(client: &Client) -> anyhow::Result<Self> {
        let mut stored = Self::default();
        let request = ListDocumentsRequest { all_versions: true, ..Default::default() };
        for version in client.list(request, usize::MAX).await? {
            stored.0.entry(version.id.clone()).or_default().push(version);
        }
        Ok(stored)
    }

    pub async fn among(client: &Client, ids: BTreeSet<String>) -> anyhow::Result<Self> {
        let mut stored = Self::default();
        for id in ids.into_iter().filter(|id| validate::name("id", id).is_ok()) {
            let versions = client.versions(&id).await?;
            stored.0.insert(id, versions);
        }
        Ok(stored)
    }

    pub fn versions(&self, id: &str) -> &[Document] {
        self.0.get(id).map_or(&[], Vec::as_slice)
    }

    /// Each document's newest version.
    pub fn newest(&self) -> impl Iterator<Item = &Document> {
        self.0.values().filter_map(|versions| versions.last())
    }

    pub fn has_origin(&self, origin: &str) -> bool {
        self.0.values().flatten().any(|version| version.origin == origin)
    }
}
