//! `<database>.lock`: who writes to a database, and how to reach them.
//!
//! The database itself is never locked, so that `sqlite3` and Litestream can open it.

use std::{
    fs::{self, File, TryLockError},
    io,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::sidecar::{Owner, beside, open_private};

const CLAIM_SUFFIX: &str = ".wanted";

/// What the holder of a lock tells other processes of the same user.
#[derive(Clone, Serialize, Deserialize)]
pub struct Holder {
    pub process_id: u32,
    pub url: String,
    /// Opens everything while the holder lives. Whoever can read it can read the database too.
    pub key: String,
    /// Whether the holder gives way to a [`Claim`].
    #[serde(default)]
    pub in_passing: bool,
    /// Whether it is a gateway, from which another takes over when it stops.
    #[serde(default)]
    pub is_gateway: bool,
}

/// The right to write to a database. It ends with the process, however that ends.
pub struct Lock {
    file: File,
    database: PathBuf,
}

pub enum LockAttempt {
    Acquired(Lock),
    /// `None` while the holder takes no calls: it is starting, stopping, or running one command.
    Busy(Option<Holder>),
}

impl Lock {
    pub fn try_acquire(database: &Path) -> io::Result<LockAttempt> {
        let database = real_path(database)?;
        let file = open_private(&beside(&database, ".lock"), Owner::of(&database)?)?;
        match file.try_lock() {
            Ok(()) => {
                file.set_len(0)?;
                Ok(LockAttempt::Acquired(Self { file, database }))
            }
            Err(TryLockError::WouldBlock) => {
                Ok(LockAttempt::Busy(serde_json::from_reader(io::BufReader::new(file)).ok()))
            }
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// The database's path, with links resolved.
    pub fn database(&self) -> &Path {
        &self.database
    }

    pub fn announce(&self, holder: &Holder) -> io::Result<()> {
        self.file.write_all_at(&serde_json::to_vec(holder)?, 0)
    }

    pub fn withdraw(&self) -> io::Result<()> {
        self.file.set_len(0)
    }
}

impl Drop for Lock {
    /// Closing alone would leave it locked while a process that another thread is starting shares the file.
    fn drop(&mut self) {
        if let Err(error) = self.file.unlock() {
            tracing::warn!(%error, "could not unlock the database");
        }
    }
}

/// `<database>.wanted`: a server is waiting for the lock. Whoever holds that in passing lets go, and nobody else takes
/// it. Like the lock, a claim ends with its process.
pub struct Claim {
    _locked: File,
    path: PathBuf,
}

impl Claim {
    /// `None` while another process has the claim, or is looking for one.
    pub fn try_make(database: &Path) -> io::Result<Option<Self>> {
        let database = real_path(database)?;
        let path = beside(&database, CLAIM_SUFFIX);
        let file = open_private(&path, Owner::of(&database)?)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { _locked: file, path })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub fn exists(database: &Path) -> bool {
        let file = real_path(database).and_then(|database| File::open(beside(&database, CLAIM_SUFFIX)));
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let Err(error) = fs::remove_file(&self.path) {
            tracing::warn!(%error, "could not delete {}", self.path.display());
        }
    }
}

/// Two names of one file must share one lock.
fn real_path(database: &Path) -> io::Result<PathBuf> {
    match fs::canonicalize(database) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => match fs::read_link(database) {
            Ok(target) => real_path(&database.with_file_name(target)),
            Err(_) => {
                let path = std::path::absolute(database)?;
                Ok(fs::canonicalize(path.with_file_name(""))?.join(path.file_name().unwrap_or_default()))
            }
        },
        resolved => resolved,
    }
}
