//! The texts that a record refers to, and when each version was current.

use std::{collections::HashMap, sync::Arc};

use super::Frozen;
use crate::api::{
    clock::{self, Micros},
    proto::Document,
};

/// Where the audit looks up documents. It asks for the same ones often, so a slow store should cache them.
pub trait Archive {
    /// Every version of a stored document, oldest first.
    fn versions(&self, id: &str) -> Vec<Version>;
    /// The body of a version or an attachment that is filed under this hash. The audit hashes it again.
    fn text(&self, sha256: &str) -> Option<Arc<Frozen>>;
}

/// A stored version. The document's `state` is ignored, since it says nothing of the past.
#[derive(Clone, Debug)]
pub struct Version {
    pub document: Document,
    pub revoke_time: Option<Micros>,
}

/// An archive of texts at hand.
#[derive(Default)]
pub struct MemoryArchive {
    versions: HashMap<String, Vec<Version>>,
    texts: HashMap<String, Arc<Frozen>>,
}

impl MemoryArchive {
    pub fn add_text(&mut self, body: &str) {
        let text = Frozen::new(body.to_owned());
        self.texts.insert(text.sha256().to_owned(), Arc::new(text));
    }

    /// Versions of one id must come oldest first.
    pub fn add_version(&mut self, version: Version) {
        self.versions.entry(version.document.id.clone()).or_default().push(version);
    }
}

impl Archive for MemoryArchive {
    fn versions(&self, id: &str) -> Vec<Version> {
        self.versions.get(id).cloned().unwrap_or_default()
    }

    fn text(&self, sha256: &str) -> Option<Arc<Frozen>> {
        self.texts.get(sha256).cloned()
    }
}

/// The hashes that may have been an id's current one at `time`, newest first.
///
/// A publication or revocation in that very microsecond may have come before or after, so both count.
pub(super) fn current_hashes(archive: &dyn Archive, id: &str, time: Micros) -> Vec<String> {
    let mut hashes = Vec::new();
    for Version { document, revoke_time } in archive.versions(id).into_iter().rev() {
        let [created, from, until] =
            [document.create_time, document.valid_from, document.valid_until].map(|at| at.and_then(clock::micros));
        if created.is_some_and(|created| created > time) || from.is_some_and(|from| from > time) {
            continue;
        }
        if revoke_time.is_none_or(|revoked| revoked >= time) && until.is_none_or(|until| until > time) {
            hashes.push(document.sha256);
        }
        if created != Some(time) {
            break;
        }
    }
    hashes
}
