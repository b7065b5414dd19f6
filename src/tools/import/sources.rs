//! The files that hold documents, and those that are passed over.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Context;
use serde::de::IgnoredAny;
use walkdir::{DirEntry, WalkDir};

use super::records;
use crate::{api::files, checks::text, tools::convert};

const TEXT_EXTENSIONS: [&str; 4] = ["md", "markdown", "txt", "text"];
const MARKUP_TYPES: [(&str, &str); 2] = [("mdx", "text/mdx"), ("rst", "text/x-rst")];
const LINES_EXTENSIONS: [&str; 2] = ["jsonl", "ndjson"];

pub const HIDDEN: &str = "it is hidden";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    /// A file whose document keeps its name, this media type and its hash.
    Original(&'static str),
    /// JSON Lines, or a JSON array.
    Records,
    Other,
}

pub struct SourceFile {
    pub path: PathBuf,
    /// Its path below the folder that was named, or its name if it was named itself.
    pub relative_path: PathBuf,
    pub kind: Kind,
    pub origin: String,
    pub is_named: bool,
}

#[derive(Default)]
pub struct Sources {
    pub files: Vec<SourceFile>,
    /// What is not read, with the reason.
    pub skipped: Vec<(SourceFile, &'static str)>,
    /// Folders that cannot be listed, with the cause.
    pub unlisted: Vec<(SourceFile, String)>,
    /// The origins that were read whole: folders, and files of records.
    pub whole_origins: Vec<String>,
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension)))
}

impl Kind {
    fn of(path: &Path) -> Self {
        let markup = MARKUP_TYPES.iter().find(|(extension, _)| has_extension(path, &[extension]));
        if let Some(media_type) = markup.map(|&(_, media_type)| media_type).or(convert::media_type(path)) {
            Self::Original(media_type)
        } else if has_extension(path, &TEXT_EXTENSIONS) {
            Self::Text
        } else if has_extension(path, &LINES_EXTENSIONS) {
            Self::Records
        } else {
            Self::Other
        }
    }

    /// Most `.json` files are settings or data, so their content decides.
    fn of_readable(path: &Path) -> Self {
        if has_extension(path, &["json"]) && records::are_in(path) { Self::Records } else { Self::of(path) }
    }
}

impl SourceFile {
    /// Whether a fault in it stops the import. Folders hold PDFs and the like that nobody meant to import.
    pub fn is_required(&self) -> bool {
        self.is_named || matches!(Kind::of(&self.path), Kind::Text | Kind::Records)
    }

    /// Such a file may have held records before it was damaged.
    pub fn is_broken_json(&self) -> bool {
        let is_json = |text: String| serde_json::from_str::<IgnoredAny>(&text).is_ok();
        has_extension(&self.path, &["json"])
            && !(self.path.is_file() && files::read_text(&self.path, u64::MAX).is_ok_and(is_json))
    }

    pub fn location(&self) -> String {
        self.path.display().to_string()
    }
}

/// A label for a place that does not give its path away to agents.
fn origin(real_path: &Path) -> String {
    text::sha256_hex(real_path.as_os_str().as_encoded_bytes()).chars().take(12).collect()
}

/// The origin of what was imported from a path that may be gone by now, or be a link to where it went.
pub fn former_origin(path: &Path) -> anyhow::Result<String> {
    let path = std::path::absolute(path)?;
    for ancestor in path.ancestors().skip(1) {
        if let Ok(mut real_path) = fs::canonicalize(ancestor) {
            real_path.extend(path.strip_prefix(ancestor)?);
            return Ok(origin(&real_path));
        }
    }
    Ok(origin(&path))
}

/// Version control, editors and office programs keep their own files beside people's. `..md`, the page on `.`, is not one.
fn is_hidden(entry: &DirEntry) -> bool {
    let name = entry.file_name().as_encoded_bytes();
    let is_about_a_dot = name.starts_with(b"..") && !entry.file_type().is_dir();
    entry.depth() > 0 && (name.starts_with(b".") || name.starts_with(b"~$")) && !is_about_a_dot
}

impl Sources {
    pub fn find(paths: &[PathBuf]) -> anyhow::Result<Self> {
        let mut sources = Self::default();
        for path in paths {
            let real_path = fs::canonicalize(path).with_context(|| format!("cannot read {}", path.display()))?;
            if real_path.is_dir() {
                sources.add_folder(path, &real_path)?;
                continue;
            }
            let kind = match Kind::of_readable(path) {
                Kind::Other => Kind::Text,
                kind => kind,
            };
            let place = if kind == Kind::Records { &real_path } else { real_path.parent().unwrap_or(&real_path) };
            if kind == Kind::Records {
                sources.whole_origins.push(origin(place));
            }
            let relative_path = path.file_name().unwrap_or_default().into();
            sources.files.push(SourceFile {
                path: path.clone(),
                relative_path,
                kind,
                origin: origin(place),
                is_named: true,
            });
        }
        Ok(sources)
    }

    fn add_folder(&mut self, folder: &Path, real_folder: &Path) -> anyhow::Result<()> {
        let origin = origin(real_folder);
        let source = |path: &Path| SourceFile {
            path: path.to_owned(),
            relative_path: path.strip_prefix(folder).unwrap_or(path).to_owned(),
            kind: Kind::of(path),
            origin: origin.clone(),
            is_named: false,
        };
        let mut entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let cause = error.io_error().map_or(error.to_string(), ToString::to_string);
                    self.unlisted.push((source(error.path().unwrap_or(folder)), cause));
                    continue;
                }
            };
            if entry.file_type().is_dir() {
                if is_hidden(&entry) {
                    entries.skip_current_dir();
                }
                continue;
            }
            let file = source(entry.path());
            if is_hidden(&entry) {
                // One that looks like a document is not passed over in silence.
                if file.kind != Kind::Other {
                    self.skipped.push((file, HIDDEN));
                }
            } else if let Some(reason) = why_not_a_file(&entry, real_folder) {
                self.skipped.push((file, reason));
            } else {
                match Kind::of_readable(&file.path) {
                    Kind::Other if has_extension(&file.path, &["json"]) => {
                        self.skipped.push((file, "it does not start with a record that has an id and a text"));
                    }
                    Kind::Other => self.skipped.push((file, "import does not read this kind of file")),
                    kind => self.files.push(SourceFile { kind, ..file }),
                }
            }
        }
        self.whole_origins.push(origin);
        Ok(())
    }
}

fn why_not_a_file(entry: &DirEntry, real_folder: &Path) -> Option<&'static str> {
    if entry.file_type().is_file() {
        return None;
    }
    match fs::canonicalize(entry.path()) {
        Err(_) => Some("it is a link that leads nowhere"),
        Ok(target) if target.is_dir() => Some("it is a link to a folder"),
        Ok(target) if !target.starts_with(real_folder) => Some("it is a link that leads out of the folder"),
        Ok(target) if !target.is_file() => Some("it is not a regular file"),
        Ok(_) => None,
    }
}
