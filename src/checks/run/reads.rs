//! Texts that a run has read or attached.

use std::collections::BTreeMap;

use crate::api::proto::Document;

/// For each id, its texts. The last was read last.
#[derive(Clone, Default, PartialEq)]
pub struct Reads(BTreeMap<String, Vec<Document>>);

impl Reads {
    /// Call it in the order of the record.
    pub fn observe(&mut self, document: Document) {
        let texts = self.0.entry(document.id.clone()).or_default();
        texts.retain(|earlier| earlier.sha256 != document.sha256);
        texts.push(document);
    }

    /// In id order.
    pub fn iter(&self) -> impl Iterator<Item = &Document> {
        self.0.values().flatten()
    }

    /// The stored document with this id, as the run last read it. An attachment is no card.
    pub fn card(&self, item_id: &str) -> Option<&Document> {
        if Document::is_attachment(item_id) { None } else { self.0.get(item_id)?.last() }
    }

    pub fn find(&self, id: &str, sha256: &str) -> Option<&Document> {
        self.0.get(id)?.iter().find(|document| document.sha256 == sha256)
    }
}
