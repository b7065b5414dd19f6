//! What an import would do, found without writing.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::PathBuf,
};

use anyhow::{Context, ensure};
use indicatif::ProgressBar;
use unicode_normalization::UnicodeNormalization;

use super::{
    Import, Problems,
    sources::{self, Sources},
    stock_list,
};
use crate::{
    api::{
        client::Client,
        files,
        proto::{Document, DocumentState, ListDocumentsRequest, ListStockRequest},
        quoting,
    },
    checks::{draft::Prepared, text},
};

/// Up to this many documents are looked up one by one, so that a small import ignores the catalog's size.
const FEW_DOCUMENTS: usize = 50;

/// Every stored version by id, oldest first.
type Stored = HashMap<String, Vec<Document>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    New,
    Unchanged,
    Changed,
    /// Its text was revoked, and stays so.
    Revoked,
    Reinstated,
}

pub struct Entry {
    pub location: String,
    pub status: Status,
    pub(super) file: usize,
    pub(super) prepared: Prepared,
    pub(super) newest_version: u32,
}

pub struct Plan {
    /// By id.
    pub entries: BTreeMap<String, Entry>,
    pub sources: Sources,
    /// The ids to revoke.
    pub pruned: Vec<String>,
    /// Whether pruning found files here that were imported from elsewhere.
    pub may_have_moved: bool,
    /// The items that get their first stock.
    pub stocked: Vec<(String, i32)>,
    /// How many listed items have stock already, which stays as it is.
    pub already_stocked: usize,
}

impl Plan {
    pub async fn new(import: &Import, client: &Client, progress: &ProgressBar) -> anyhow::Result<Self> {
        let sources = Sources::find(&import.paths)?;
        ensure!(
            !import.prune || (sources.whole_origins.len() == import.paths.len() && !import.paths.is_empty()),
            "--prune takes only folders and JSON Lines, since a single file does not show what has left its folder"
        );
        let entries = read_all(&sources, progress)?;
        ensure!(
            !entries.is_empty() || import.paths.is_empty(),
            "found no documents; import reads .md, .markdown, .txt, .text, .jsonl and .ndjson files"
        );
        let mut plan = Self {
            entries,
            sources,
            pruned: Vec::new(),
            may_have_moved: false,
            stocked: Vec::new(),
            already_stocked: 0,
        };
        let is_small = plan.entries.len() <= FEW_DOCUMENTS && !import.prune && import.stock.is_none();
        let stored = if is_small { look_up(client, plan.entries.keys()).await? } else { list_all(client).await? };
        for (id, entry) in &mut plan.entries {
            let versions = stored.get(id).map_or(&[][..], Vec::as_slice);
            entry.status = status(&entry.prepared, versions, import.reinstate);
            entry.newest_version = versions.last().map_or(0, |newest| newest.version);
        }
        if import.prune {
            plan.add_pruned(&stored, &import.moved_from)?;
        }
        if let Some(path) = &import.stock {
            let rows =
                stock_list::parse(&files::read_text(path, u64::MAX)?).with_context(|| path.display().to_string())?;
            plan.add_stock(rows, &stored, client).await.with_context(|| path.display().to_string())?;
        }
        Ok(plan)
    }

    pub fn with_status(&self, status: Status) -> impl Iterator<Item = &Entry> {
        self.entries.values().filter(move |entry| entry.status == status)
    }

    /// Only a document's origin says whose it is: another folder may hold the same file.
    fn add_pruned(&mut self, stored: &Stored, moved_from: &[PathBuf]) -> anyhow::Result<()> {
        let mut origins = self.sources.whole_origins.clone();
        for path in moved_from {
            let origin = sources::former_origin(path)?;
            ensure!(
                stored.values().flatten().any(|version| version.origin == origin),
                "no document was imported from {}; give --moved-from the path as it was, with links resolved",
                path.display()
            );
            origins.push(origin);
        }
        for newest in stored.values().filter_map(|versions| versions.last()) {
            let is_ours = origins.contains(&newest.origin);
            match self.entries.get(&newest.id) {
                None if is_ours && newest.state() != DocumentState::Revoked => self.pruned.push(newest.id.clone()),
                Some(_) if !is_ours && !newest.origin.is_empty() => self.may_have_moved = true,
                _ => {}
            }
        }
        self.pruned.sort_unstable();
        Ok(())
    }

    async fn add_stock(&mut self, rows: Vec<stock_list::Row>, stored: &Stored, client: &Client) -> anyhow::Result<()> {
        // macOS stores a file's name decomposed, and a spreadsheet composed.
        let loosely = |id: &str| text::fold(id).nfc().collect::<String>();
        let mut by_folded_id: HashMap<_, HashSet<&String>> = HashMap::new();
        for id in stored.keys().chain(self.entries.keys()) {
            by_folded_id.entry(loosely(id)).or_default().insert(id);
        }
        let has_stock: HashSet<_> = client
            .list(ListStockRequest::default(), usize::MAX)
            .await?
            .into_iter()
            .map(|stock| stock.item_id)
            .collect();
        let (mut problems, mut lines) = (Vec::new(), HashMap::new());
        for stock_list::Row { line, item_id, quantity } in &rows {
            let alike = by_folded_id.get(&loosely(item_id));
            let meant = alike.and_then(|ids| ids.get(item_id).or(ids.iter().next().filter(|_| ids.len() == 1)));
            let name = quoting::name(item_id);
            match meant.map(|&id| (id, lines.insert(id, line))) {
                None if alike.is_some() => {
                    problems.push(format!("line {line}: {name} fits several ids; give it in its exact case"))
                }
                None => problems.push(format!("line {line}: no document has the id {name}; an item needs a card")),
                Some((_, Some(first))) => problems.push(format!("lines {first} and {line} both give {name}; keep one")),
                Some((id, None)) if has_stock.contains(id) => self.already_stocked += 1,
                Some((id, None)) => self.stocked.push((id.clone(), *quantity)),
            }
        }
        ensure!(problems.is_empty(), Problems(problems));
        Ok(())
    }
}

/// Keeps only hashes, so that memory does not grow with the texts.
fn read_all(sources: &Sources, progress: &ProgressBar) -> Result<BTreeMap<String, Entry>, Problems> {
    let (mut entries, mut problems) = (BTreeMap::<String, Entry>::new(), Vec::new());
    progress.set_length(sources.files.len() as u64);
    for (file, source) in progress.wrap_iter(sources.files.iter().enumerate()) {
        let read =
            source.read(|location, draft| match draft.and_then(|draft| Ok((Prepared::new(&draft)?, draft.id))) {
                Err(error) => problems.push(format!("{location}: {error}")),
                Ok((prepared, id)) => match entries.get(&id) {
                    Some(first) => problems.push(format!(
                        "{} and {location} both have the id {}",
                        first.location,
                        quoting::name(&id)
                    )),
                    None => {
                        entries.insert(id, Entry { location, status: Status::New, file, prepared, newest_version: 0 });
                    }
                },
            });
        if let Err(error) = read {
            problems.push(format!("{error:#}"));
        }
    }
    if problems.is_empty() { Ok(entries) } else { Err(Problems(problems)) }
}

/// A file says nothing of validity, so it leaves a period that was set through the API alone.
fn status(prepared: &Prepared, versions: &[Document], reinstate: bool) -> Status {
    let Some(newest) = versions.last() else { return Status::New };
    let is_revoked = |version: &Document| version.state() == DocumentState::Revoked;
    let text_is_revoked = versions.iter().rfind(|version| version.sha256 == prepared.sha256).is_some_and(is_revoked);
    match text_is_revoked {
        true if !reinstate => Status::Revoked,
        true if is_revoked(newest) => Status::Reinstated,
        _ if (&newest.sha256, &newest.title) == (&prepared.sha256, &prepared.title) => Status::Unchanged,
        _ => Status::Changed,
    }
}

async fn list_all(client: &Client) -> anyhow::Result<Stored> {
    let mut stored = Stored::new();
    for version in client.list(ListDocumentsRequest { all_versions: true, ..Default::default() }, usize::MAX).await? {
        stored.entry(version.id.clone()).or_default().push(version);
    }
    Ok(stored)
}

async fn look_up(client: &Client, ids: impl Iterator<Item = &String>) -> anyhow::Result<Stored> {
    let mut stored = Stored::new();
    for id in ids {
        stored.insert(id.clone(), client.versions(id).await?);
    }
    Ok(stored)
}
