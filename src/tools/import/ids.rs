//! The id of a file's document: its path without the extension, or with it where that id is another file's.
//!
//! A document that is stored stays with its file, whatever comes and goes beside it.

use std::collections::{HashMap, HashSet};

use anyhow::Context;
use unicode_normalization::UnicodeNormalization;

use super::{
    sources::{Kind, SourceFile},
    stored::Stored,
};
use crate::{api::proto::Document, tools::convert};

/// macOS saves a name decomposed, and people type it composed.
pub fn composed(name: &str) -> String {
    name.nfc().collect()
}

impl SourceFile {
    /// Its path without the extension, and with it.
    pub fn names(&self) -> anyhow::Result<[&str; 2]> {
        let path = self.relative_path.to_str().context("its name is not UTF-8")?;
        let stem = self.relative_path.extension().and_then(|_| path.rsplit_once('.'));
        Ok([stem.map_or(path, |(stem, _)| stem), path])
    }

    pub fn file_name(&self) -> String {
        composed(&self.path.file_name().unwrap_or_default().to_string_lossy())
    }

    /// Every id that its document may have.
    pub fn possible_ids(&self) -> Vec<String> {
        let names = self.names().into_iter().flatten();
        names.flat_map(|name| [name.to_owned(), composed(name), name.nfd().collect()]).collect()
    }

    /// Whether a document with one of its possible ids is this file's, and not a namesake's.
    pub fn owns(&self, document: &Document) -> bool {
        match (&document.original, self.kind) {
            (Some(original), _) => composed(&original.name).eq_ignore_ascii_case(&self.file_name()),
            // A file that is text may have been published as it is.
            (None, Kind::Original(_)) => {
                self.is_named && (convert::is_html(&self.path) || convert::media_type(&self.path).is_none())
            }
            (None, _) => true,
        }
    }
}

pub struct Ids<'a> {
    stored: &'a Stored,
    /// The stored ids by their composed form.
    spellings: HashMap<String, &'a str>,
    /// The ids of records, and the names of text files without their extensions.
    preferred: HashSet<&'a str>,
    /// How many files and records could have each composed id.
    claims: HashMap<String, usize>,
}

impl<'a> Ids<'a> {
    pub fn new(files: &[&'a SourceFile], record_ids: impl Iterator<Item = &'a str>, stored: &'a Stored) -> Self {
        let spellings = stored.newest().map(|document| (composed(&document.id), document.id.as_str())).collect();
        let mut ids = Self { stored, spellings, preferred: record_ids.collect(), claims: HashMap::new() };
        for id in &ids.preferred {
            *ids.claims.entry(composed(id)).or_default() += 1;
        }
        for file in files {
            let Ok([stem, _]) = file.names() else { continue };
            *ids.claims.entry(composed(stem)).or_default() += 1;
            if file.kind == Kind::Text {
                ids.preferred.insert(stem);
            }
        }
        ids
    }

    pub fn of(&self, file: &SourceFile) -> anyhow::Result<String> {
        let [stem, whole] = file.names()?;
        let (short_id, long_id) = (self.spelling(stem), self.spelling(whole));
        let (short, long) = (self.stored.versions(&short_id).last(), self.stored.versions(&long_id).last());
        let is_contested = self.claims.get(&composed(stem)).is_some_and(|&claims| claims > 1);
        let has_short_id = match short {
            _ if file.kind == Kind::Text => short.is_none_or(|document| file.owns(document)),
            Some(document) if document.original.is_some() => file.owns(document),
            _ if is_contested || long.is_some_and(|document| file.owns(document)) => false,
            _ => short.is_none_or(|document| file.owns(document)),
        };
        Ok(if has_short_id { short_id } else { long_id })
    }

    /// As it is stored, or else composed. Two files whose names differ only in this stay apart.
    fn spelling(&self, name: &str) -> String {
        let composed = composed(name);
        let wanted = self.spellings.get(&composed).copied().unwrap_or(&composed);
        let keeps_own = !self.stored.versions(name).is_empty() || self.preferred.contains(wanted);
        if keeps_own { name } else { wanted }.to_owned()
    }
}
