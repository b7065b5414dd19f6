//! The documents that have left their folders. One whose file is there but was not read has not.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
};

use anyhow::ensure;

use super::{
    Plan,
    ids::composed,
    read::Failure,
    sources::{self, Kind, SourceFile},
    stored::Stored,
};
use crate::api::{
    files,
    proto::{Document, DocumentState},
};

/// What may hold documents and was not read.
#[derive(Default)]
struct Unread<'a> {
    by_id: HashMap<String, Vec<&'a SourceFile>>,
    folders: Vec<String>,
    /// The origins of files of records, whose ids are unknown.
    record_origins: HashSet<&'a str>,
}

impl<'a> Unread<'a> {
    fn add(&mut self, file: &'a SourceFile) {
        if file.path.is_dir() || (file.kind == Kind::Other && !file.path.exists()) {
            self.folders.push(composed(&file.relative_path.join("").to_string_lossy()));
        } else if file.kind == Kind::Records || file.is_broken_json() {
            self.record_origins.insert(&file.origin);
        } else {
            for name in file.names().into_iter().flatten() {
                self.by_id.entry(composed(name)).or_default().push(file);
            }
        }
    }

    fn may_hold(&self, document: &Document, has_moved: bool) -> bool {
        let id = composed(&document.id);
        // A file of another kind can have been imported by name, but only if it is text.
        let could_be_read = |file: &SourceFile| {
            file.kind != Kind::Other
                || (file.path.is_file() && files::read_text(&file.path, files::DOCUMENT_BYTES).is_ok())
        };
        let has_unread_records =
            self.record_origins.contains(document.origin.as_str()) || (has_moved && !self.record_origins.is_empty());
        self.by_id.get(&id).into_iter().flatten().any(|file| file.owns(document) && could_be_read(file))
            || self.folders.iter().any(|folder| id.starts_with(folder))
            || (has_unread_records && document.original.is_none())
    }
}

impl Plan {
    /// Only a document's origin says whose it is: another folder may hold the same file.
    pub(super) fn add_pruned(
        &mut self,
        stored: &Stored,
        failures: &[Failure],
        moved_from: &[PathBuf],
    ) -> anyhow::Result<()> {
        let mut former_origins = Vec::new();
        for path in moved_from {
            let origin = sources::former_origin(path)?;
            ensure!(
                stored.has_origin(&origin),
                "no document was imported from {}; give --moved-from the path as it was, with links resolved",
                path.display()
            );
            former_origins.push(origin);
        }
        let mut unread = Unread::default();
        failures.iter().for_each(|failure| unread.add(&self.sources.files[failure.file]));
        self.sources.unlisted.iter().for_each(|(folder, _)| unread.add(folder));
        for (file, _) in self.sources.skipped.iter().filter(|(_, reason)| *reason != sources::HIDDEN) {
            unread.add(file);
        }
        for newest in stored.newest() {
            let has_moved = former_origins.contains(&newest.origin);
            let is_ours = has_moved || self.sources.whole_origins.contains(&newest.origin);
            if self.entries.contains_key(&newest.id) {
                self.may_have_moved |= !is_ours && !newest.origin.is_empty();
            } else if is_ours && newest.state() != DocumentState::Revoked {
                let list = if unread.may_hold(newest, has_moved) { &mut self.kept } else { &mut self.pruned };
                list.push(newest.id.clone());
            }
        }
        self.pruned.sort_unstable();
        self.kept.sort_unstable();
        Ok(())
    }
}
