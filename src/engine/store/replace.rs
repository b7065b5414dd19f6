//! Clearing a database's name for another database.
//!
//! SQLite and Litestream find their files by that name. A process that still has the old database open would mix its
//! pages with the new one's log, and so would the next one to find what the old database left behind.

use std::{
    ffi::OsString,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use rustix::process::{FlockType, fcntl_getlk};

use super::sidecar::beside;
use crate::api::clock;

const ASIDE_SUFFIX: &str = ".replaced-";
const SQLITE_SUFFIXES: [&str; 4] = ["", "-wal", "-shm", "-journal"];

/// The folder in which Litestream keeps its position and its latest changes.
pub fn litestream_state(database: &Path) -> PathBuf {
    let mut name = OsString::from(".");
    name.push(database.file_name().unwrap_or_default());
    name.push("-litestream");
    database.with_file_name(name)
}

fn sqlite_files(database: &Path) -> Vec<PathBuf> {
    SQLITE_SUFFIXES.iter().map(|suffix| beside(database, suffix)).collect()
}

/// The paths that only make sense with one database, beginning with its own.
fn parts(database: &Path) -> Vec<PathBuf> {
    let mut parts = sqlite_files(database);
    parts.push(litestream_state(database));
    parts
}

/// Moves the database, or what a deleted one left, to `<database>.replaced-<time>`. Returns that name if it moved any.
///
/// This process must have no connection to the database.
pub fn set_aside(database: &Path) -> anyhow::Result<Option<PathBuf>> {
    let aside = beside(database, &format!("{ASIDE_SUFFIX}{}", clock::system()()));
    let moves: Vec<_> = parts(database).into_iter().zip(parts(&aside)).filter(|(part, _)| part.exists()).collect();
    if moves.is_empty() {
        return Ok(None);
    }
    ensure_closed(database)?;
    for (from, to) in moves {
        fs::rename(&from, to).with_context(|| format!("cannot move {} aside", from.display()))?;
    }
    Ok(Some(aside))
}

/// The databases that have been set aside under this name, and are still there.
pub fn predecessors(database: &Path) -> Vec<PathBuf> {
    let prefix = beside(database, ASIDE_SUFFIX).to_string_lossy().into_owned();
    let is_one =
        |path: &PathBuf| path.to_string_lossy().strip_prefix(&prefix).is_some_and(|time| time.parse::<u64>().is_ok());
    let entries = fs::read_dir(database.with_file_name("")).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(is_one).collect()
}

/// Fails if another process has the database open, even a deleted one. This process must have no connection to it,
/// since closing a file drops all of a process's locks on it.
pub fn ensure_closed(database: &Path) -> anyhow::Result<()> {
    let files = sqlite_files(database);
    let mut process = find_by_descriptor(&files).map(describe);
    for file in &files {
        if process.is_none() {
            process =
                find_by_lock(file).with_context(|| format!("cannot tell whether {} is in use", file.display()))?;
        }
    }
    if let Some(process) = process {
        bail!(
            "{} is in use: {process} has it open, and would mix it with the database that replaces it; stop that first",
            database.display()
        );
    }
    Ok(())
}

/// A connection holds locks from its first read until it closes, and they show across users and containers.
fn find_by_lock(path: &Path) -> io::Result<Option<String>> {
    if !path.exists() {
        return Ok(None);
    }
    let lock = fcntl_getlk(File::open(path)?, &FlockType::WriteLock.into())?;
    Ok(lock.map(|lock| match lock.pid {
        Some(id) => describe(id.as_raw_pid().cast_unsigned()),
        None => "a process in another container".to_owned(),
    }))
}

/// Linux also shows files that are deleted or not yet locked, but to anyone but root only for their own processes.
fn find_by_descriptor(files: &[PathBuf]) -> Option<u32> {
    let names: Vec<_> = files.iter().flat_map(|file| [file.clone(), beside(file, " (deleted)")]).collect();
    let has_one = |id: &u32| {
        let descriptors = fs::read_dir(format!("/proc/{id}/fd")).into_iter().flatten().flatten();
        descriptors.filter_map(|entry| fs::read_link(entry.path()).ok()).any(|target| names.contains(&target))
    };
    let ids = fs::read_dir("/proc").ok()?.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    ids.filter(|&id| id != std::process::id()).find(has_one)
}

fn describe(process_id: u32) -> String {
    match fs::read_to_string(format!("/proc/{process_id}/comm")) {
        Ok(name) => format!("process {process_id} ({})", name.trim_end()),
        Err(_) => format!("process {process_id}"),
    }
}
