//! The files that hold documents, and the drafts in them.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Context;
use serde::Deserialize;
use walkdir::{DirEntry, WalkDir};

use crate::{
    api::{files, json, proto::Draft},
    checks::text,
};

const TEXT_EXTENSIONS: [&str; 4] = ["md", "markdown", "txt", "text"];
const LINES_EXTENSIONS: [&str; 2] = ["jsonl", "ndjson"];

pub struct SourceFile {
    path: PathBuf,
    /// Its path below the folder that was named. `None` for JSON Lines, where each line has an id.
    relative_path: Option<PathBuf>,
    origin: String,
}

#[derive(Default)]
pub struct Sources {
    pub files: Vec<SourceFile>,
    /// Files of other kinds, and links that lead out of their folder or nowhere.
    pub skipped: Vec<PathBuf>,
    /// The origins that were read whole: folders, and files of JSON Lines.
    pub whole_origins: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    id: String,
    text: String,
    title: Option<String>,
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension)))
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

/// The path without its extension.
fn id(relative_path: &Path) -> anyhow::Result<String> {
    let path = relative_path.to_str().context("its name is not UTF-8")?;
    let stem = relative_path.extension().and_then(|_| path.rsplit_once('.'));
    Ok(stem.map_or(path, |(stem, _)| stem).to_owned())
}

impl Sources {
    pub fn find(paths: &[PathBuf]) -> anyhow::Result<Self> {
        let mut sources = Self::default();
        for path in paths {
            let real_path = fs::canonicalize(path).with_context(|| format!("cannot read {}", path.display()))?;
            if real_path.is_dir() {
                sources.add_folder(path, &real_path)?;
            } else if has_extension(path, &LINES_EXTENSIONS) {
                sources.whole_origins.push(origin(&real_path));
                sources.files.push(SourceFile { path: path.clone(), relative_path: None, origin: origin(&real_path) });
            } else {
                let origin = origin(real_path.parent().unwrap_or(&real_path));
                sources.files.push(SourceFile {
                    path: path.clone(),
                    relative_path: path.file_name().map(Into::into),
                    origin,
                });
            }
        }
        Ok(sources)
    }

    fn add_folder(&mut self, folder: &Path, real_folder: &Path) -> anyhow::Result<()> {
        let origin = origin(real_folder);
        let mut entries = WalkDir::new(folder).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next().transpose()? {
            if is_hidden(&entry) {
                if entry.file_type().is_dir() {
                    entries.skip_current_dir();
                }
                // One that looks like a document is not passed over in silence.
                if has_extension(entry.path(), &TEXT_EXTENSIONS) {
                    self.skipped.push(entry.into_path());
                }
                continue;
            }
            let path = entry.path().to_owned();
            let links_within =
                || fs::canonicalize(&path).is_ok_and(|target| target.starts_with(real_folder) && target.is_file());
            let is_file = entry.file_type().is_file() || (entry.path_is_symlink() && links_within());
            if is_file && has_extension(&path, &LINES_EXTENSIONS) {
                self.files.push(SourceFile { path, relative_path: None, origin: origin.clone() });
            } else if is_file && has_extension(&path, &TEXT_EXTENSIONS) {
                let relative_path = Some(path.strip_prefix(folder)?.to_owned());
                self.files.push(SourceFile { path, relative_path, origin: origin.clone() });
            } else if !entry.file_type().is_dir() && entry.depth() > 0 {
                self.skipped.push(path);
            }
        }
        self.whole_origins.push(origin);
        Ok(())
    }
}

impl SourceFile {
    /// Gives `visit` each draft in the file, or what is wrong with it, and the place where it stands.
    pub fn read(&self, mut visit: impl FnMut(String, anyhow::Result<Draft>)) -> anyhow::Result<()> {
        let (name, origin) = (self.path.display(), || self.origin.clone());
        if let Some(relative_path) = &self.relative_path {
            let body = files::read_text(&self.path, files::DOCUMENT_BYTES)?;
            visit(
                name.to_string(),
                id(relative_path).map(|id| Draft { id, body, origin: origin(), ..Draft::default() }),
            );
            return Ok(());
        }
        let text = files::read_text(&self.path, u64::MAX)?;
        let lines = text.lines().zip(1..).flat_map(|(line, number)| line.split('\r').map(move |line| (line, number)));
        for (line, number) in lines.filter(|(line, _)| !line.trim().is_empty()) {
            let draft = json::parse(line).map(|Line { id, text, title }| Draft {
                id,
                title: title.unwrap_or_default(),
                body: text,
                origin: origin(),
                ..Draft::default()
            });
            visit(format!("{name}:{number}"), draft);
        }
        Ok(())
    }
}
