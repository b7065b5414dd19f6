//! Copying a database, and putting a copy in place.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use rusqlite::{
    Connection,
    backup::{Backup, StepResult},
};
use tempfile::TempDir;

use super::{
    file, membership, replace,
    sidecar::{Owner, beside, open_private},
};

/// Copies one snapshot of `source`, which may be in use, and returns a connection to the copy.
pub fn copy_to_new_file(source: &Path, destination: &Path) -> anyhow::Result<Connection> {
    let from = file::connect_read_only(source)?;
    ensure!(file::identify(&from)? > 0, "it is empty");
    open_private(destination, Owner::ThisUser)?;
    let mut to = Connection::open(destination)?;
    overwrite(&from, &mut to)?;
    // One file that can be read anywhere. Serving it turns the write-ahead log back on.
    to.execute_batch("PRAGMA journal_mode = DELETE")?;
    Ok(to)
}

/// Replaces every page of `to`, in one step, so that it is one transaction on each side.
pub fn overwrite(from: &Connection, to: &mut Connection) -> anyhow::Result<()> {
    ensure!(Backup::new(from, to)?.step(-1)? == StepResult::Done, "it is locked");
    Ok(())
}

/// A copy beside where it is meant to go, which vanishes unless it is put there.
pub struct StagedCopy {
    folder: TempDir,
    destination: PathBuf,
}

impl StagedCopy {
    /// Copies one snapshot of `source`, which may be in use. The copy of a cluster's node is an ordinary database.
    pub fn copy(source: &Path, destination: &Path) -> anyhow::Result<Self> {
        let copy = || {
            let destination = std::path::absolute(destination)?;
            let folder = tempfile::Builder::new().prefix(".evidenced-").tempdir_in(destination.with_file_name(""))?;
            let staged = Self { folder, destination };
            membership::end(&copy_to_new_file(source, &staged.path())?)?;
            anyhow::Ok(staged)
        };
        copy().with_context(|| format!("cannot copy {} to {}", source.display(), destination.display()))
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("copy.db")
    }

    /// Gives the copy its name and its owner, durably. Returns the name under which it set aside what was there.
    pub fn put_in_place(self, owner: Owner) -> anyhow::Result<Option<PathBuf>> {
        ensure!(!beside(&self.path(), "-wal").exists(), "the copy was not closed cleanly");
        let copy = open_private(&self.path(), Owner::ThisUser)?;
        owner.give(&copy)?;
        copy.sync_all()?;
        let aside = replace::set_aside(&self.destination)?;
        fs::rename(self.path(), &self.destination)?;
        File::open(self.destination.with_file_name(""))?.sync_all()?;
        Ok(aside)
    }
}
