//! The index's folder. What is in it is trusted only if it is whole and belongs to this database.

use std::{
    fs::{self, DirBuilder},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use tantivy::{
    Index, IndexSettings, ReloadPolicy,
    directory::MmapDirectory,
    schema::{FAST, Field, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions},
};

use super::{Snapshot, words};
use crate::engine::{
    catalog::Catalog,
    store::{sidecar::Owner, versions::Version},
};

/// Changes whenever the same text would be indexed differently, so that older indexes are rebuilt.
const LAYOUT: u32 = 2;
const ANALYZER: &str = "words";

pub const POSITION_NAME: &str = "position";
pub const POSITION: Field = Field::from_field_id(0);
pub const GRAMS: Field = Field::from_field_id(1);
pub const TITLE: Field = Field::from_field_id(2);
pub const BODY: Field = Field::from_field_id(3);

/// The only gram of a version whose text was damaged when it was indexed. No real gram is this large.
pub const DAMAGED: u64 = u64::MAX;

fn schema() -> Schema {
    let indexing = TextFieldIndexing::default().set_tokenizer(ANALYZER).set_index_option(IndexRecordOption::WithFreqs);
    let words = TextOptions::default().set_indexing_options(indexing);
    let mut schema = Schema::builder();
    schema.add_u64_field(POSITION_NAME, FAST);
    schema.add_u64_field("grams", INDEXED);
    schema.add_text_field("title", words.clone());
    schema.add_text_field("body", words);
    schema.build()
}

/// Names the last version that a commit covers, and how many were erased when the index was begun. After a restore,
/// another version or none has that number.
pub fn stamp(last: &Version, erased: usize) -> String {
    format!("{LAYOUT} {erased} {} {} {}", last.number, last.body.sha256, last.create_time)
}

pub fn create(path: &Path) -> anyhow::Result<Index> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path)?,
        Ok(_) => fs::remove_file(path)?,
        Err(_) => {}
    }
    DirBuilder::new().mode(0o700).create(path)?;
    give_to_owner(path)?;
    let settings = IndexSettings { docstore_compress_dedicated_thread: false, ..IndexSettings::default() };
    Ok(with_analyzer(Index::create(MmapDirectory::open(path)?, schema(), settings)?))
}

/// Gives what root has written to the database's owner. If root is killed first, the owner builds the index anew.
pub fn give_to_owner(path: &Path) -> std::io::Result<()> {
    let database = path.with_extension("");
    Owner::of(&database)?.give_folder(path)
}

pub fn open(path: &Path, catalog: &Catalog) -> anyhow::Result<(Index, Snapshot)> {
    let index = with_analyzer(Index::open_in_dir(path)?);
    ensure!(index.schema() == schema(), "it has another layout");
    let metas = index.load_metas()?;
    // Not `Index::validate_checksum`: that trusts the index's own list of its files.
    let segments: Vec<_> = metas.segments.iter().map(|segment| segment.id().uuid_string()).collect();
    for file in fs::read_dir(path)? {
        let name = PathBuf::from(file?.file_name());
        let is_live = segments.iter().any(|segment| name.file_stem().is_some_and(|stem| stem == segment.as_str()));
        ensure!(!is_live || index.directory().validate_checksum(&name)?, "{} is damaged", name.display());
    }
    let snapshot = snapshot(&index)?;
    let table = catalog.version_table();
    ensure!(snapshot.count <= table.count(), "it is ahead of the database");
    // Without a commit, nothing says what its files hold.
    ensure!(snapshot.count > 0 || table.erased_count() == 0, "it may hold an erased text");
    let expected = snapshot.count.checked_sub(1).map(|last| stamp(table.at(last), table.erased_count()));
    ensure!(metas.payload == expected, "it is of other documents");
    let left_out: Vec<_> = snapshot.damaged()?.into_iter().map(|position| table.at(position).clone()).collect();
    drop(table);
    for version in left_out {
        ensure!(catalog.texts.get_for_index(&version.body)?.is_none(), "it lacks a text that has been restored");
    }
    Ok((index, snapshot))
}

pub fn snapshot(index: &Index) -> anyhow::Result<Snapshot> {
    let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into().context("it cannot be read")?;
    Ok(Snapshot::new(reader.searcher())?)
}

fn with_analyzer(index: Index) -> Index {
    index.tokenizers().register(ANALYZER, words::for_documents());
    index
}
