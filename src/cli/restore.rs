//! `evidenced restore`.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::{
    Answer, check,
    connect::Database,
    output::{self, count, say},
};
use crate::{
    api::{
        error::Result,
        limits,
        proto::{EraseDocumentRequest, EraseRunsRequest, RevokeKeyRequest},
    },
    engine::{
        check::CheckSummary,
        executor::{Caller, Executor, Options},
        signing,
        store::{copy::StagedCopy, file, keys, owner::Owner, replace, withdrawals::Withdrawals},
    },
};

/// Check a backup, and make it the database
///
/// Runs that were open in it are closed as UNCONFIRMED, since it may lack their later effects. A backup in
/// which the check finds problems is restored too, and the exit code is then 1.
///
/// Stop the server first, and Litestream or whatever else has the database open. Run as root, it gives the files to
/// the owner of the database, or else of its folder.
///
/// The database keeps its signing key and public keys. If it has none, it gets a new signing key, and the public
/// keys in <FILE>.jwks.json. If it has keys and the backup has others, you are told, and can add them with
/// `evidenced seals trust`.
///
/// It refuses while another process has the database open, because the pages of the two would get mixed, and names that
/// process. It finds a connection by its SQLite locks, whichever user or container it belongs to. A process that has
/// not read the file yet, or whose files have all been deleted, is found only in /proc, and so only by root or that
/// process's user.
///
/// Each run that it closes gets a `restored` event. A backup of an earlier format is migrated. If the replaced database
/// still opens, its revoked keys stay revoked, and what it had erased is erased again. Exit code 2 means
/// that nothing was restored, for example because the file is truncated or no server could start on it.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  evidenced restore backups/monday.db --db library.db")]
pub struct Args {
    /// The backup, which is left as it is
    file: PathBuf,
    #[command(flatten)]
    database: Database,
    /// Replace the database if there is one. It is kept as <database>.replaced-<time>
    ///
    /// Its -wal, -shm and -journal files and Litestream's folder .<database>-litestream are renamed with it. If a
    /// deleted database left those behind, any command that makes a new database renames them first.
    #[arg(long)]
    force: bool,
    /// Bring back the runs and documents that the replaced database had erased
    #[arg(long, requires = "force")]
    undo_erasures: bool,
}

impl Args {
    pub async fn run(self) -> anyhow::Result<Answer> {
        ensure!(self.file.exists(), "there is no file {}", self.file.display());
        let lock = self.database.lock_alone("stop it first").await?;
        let name = self.database.path.display();
        ensure!(
            self.force || !lock.database().exists(),
            "{name} exists; add --force to replace it, or choose another --db"
        );
        replace::ensure_closed(lock.database())?;
        let owner = Owner::of(lock.database())?;
        let staged = StagedCopy::copy(&self.file, lock.database())?;
        // Opening migrates the copy, and fails if no server could start on it.
        let connection =
            file::open(&staged.path()).with_context(|| format!("cannot restore {}", self.file.display()))?;
        let has_named_keys = keys::after(&connection, 0, 1).is_ok_and(|first| !first.is_empty());
        let withdrawals = Withdrawals::since(&connection, lock.database());
        drop(connection);
        restore_public_keys(&self.file, lock.database())?;
        signing::lend_keys(lock.database(), &staged.path())?;
        let summary = CheckSummary::of(&staged.path(), &output::progress("Checking")?)?;
        check::print(&summary)?;

        // The runs are closed before the copy gets its name, so no server ever sees them open.
        let executor =
            Executor::open(Database { path: staged.path() }.lock_alone("try again").await?, Options::default())?;
        let closed = catch_up(&executor, withdrawals.as_ref(), self.undo_erasures).await;
        executor.close().await;
        let closed = closed?;
        match staged.put_in_place(owner)? {
            Some(aside) if aside.exists() => say!("The database that it replaces is now {}.", aside.display()),
            Some(aside) => say!("What a deleted database left behind is now named after {}.", aside.display()),
            None => {}
        }
        say!("Restored {name}, and closed {} as UNCONFIRMED.", count(closed, "open run"));
        match withdrawals {
            Some(withdrawals) => report(&withdrawals, self.undo_erasures)?,
            None if has_named_keys => {
                say!("Keys that were revoked after this backup work again; see `evidenced keys list`.");
            }
            None => {}
        }
        if !summary.problems.is_empty() {
            say!("It has the problems above. An earlier backup may be free of them.");
        }
        Ok(summary.problems.is_empty().into())
    }
}

/// Returns how many runs it closed.
async fn catch_up(executor: &Executor, withdrawals: Option<&Withdrawals>, undo_erasures: bool) -> Result<usize> {
    for name in withdrawals.iter().flat_map(|withdrawals| &withdrawals.revoked_keys) {
        executor.revoke_key(&Caller::Operator, RevokeKeyRequest { name: name.clone() }).await?;
    }
    if let Some(Withdrawals { erased_runs, erased_documents, .. }) = withdrawals.filter(|_| !undo_erasures) {
        for ids in Vec::from_iter(erased_runs.iter().cloned()).chunks(limits::LIST_ITEMS) {
            let request = EraseRunsRequest { run_ids: ids.to_vec(), ..EraseRunsRequest::default() };
            executor.erase_runs(&Caller::Operator, request).await?;
        }
        for id in erased_documents {
            let request = EraseDocumentRequest { document_id: id.clone(), ..EraseDocumentRequest::default() };
            executor.erase_document(&Caller::Operator, request).await?;
        }
    }
    executor.close_restored_runs().await
}

fn report(withdrawals: &Withdrawals, undo_erasures: bool) -> anyhow::Result<()> {
    let Withdrawals { revoked_keys, erased_runs, erased_documents } = withdrawals;
    if !revoked_keys.is_empty() {
        say!("Kept {} revoked that the backup had as working.", count(revoked_keys.len(), "key"));
    }
    if erased_runs.len() + erased_documents.len() > 0 {
        let (runs, documents) = (count(erased_runs.len(), "run"), count(erased_documents.len(), "document"));
        let verb = if undo_erasures { "Brought back" } else { "Left out" };
        say!("{verb} {runs} and {documents} that had been erased since the backup.");
    }
    Ok(())
}

/// Whoever could edit the backup could edit its keys too, so they never join those that a database has already.
fn restore_public_keys(backup: &Path, database: &Path) -> anyhow::Result<()> {
    let (own, file) = (signing::public_keys(database)?, signing::public_keys_path(backup));
    let file = file.display();
    let brought = match signing::public_keys(backup) {
        Ok(brought) => brought,
        Err(error) => {
            say!("The backup's public keys are left out: {error:#}.");
            return Ok(());
        }
    };
    let unknown = brought.keys.iter().filter(|key| !own.keys.contains(key)).count();
    if unknown == 0 {
        return Ok(());
    }
    let keys = count(unknown, "public key");
    if own.keys.is_empty() {
        signing::copy_public_keys(backup, database)?;
        say!("Took {keys} from {file}, so that the backup's seals still verify.");
    } else {
        say!("{file} has {keys} that this database lacks. If you trust that file, run `evidenced seals trust {file}`.");
    }
    Ok(())
}
