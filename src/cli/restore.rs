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
        error::{ErrorReason, Result},
        limits,
        proto::{EraseDocumentRequest, EraseRunsRequest, RevokeKeyRequest},
        quoting,
    },
    engine::{
        check::CheckSummary,
        executor::{Caller, Executor, Options},
        signing,
        store::{copy::StagedCopy, file, replace, sidecar::Owner, withdrawals::Withdrawals},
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
/// Each run that it closes gets a `restored` event. A backup of an earlier format is migrated. What the database has
/// revoked stays revoked, and what it has erased is erased again. The same goes for each <database>.replaced-<time>
/// that is still there. Exit code 2 means that nothing was restored, for example because the file is truncated or no
/// server could start on it.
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
    /// Bring back the runs and documents that have been erased since the backup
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
        let withdrawals = Withdrawals::since(&connection, lock.database());
        drop(connection);
        restore_public_keys(&self.file, lock.database())?;
        signing::lend_keys(lock.database(), &staged.path())?;
        let summary = CheckSummary::of(&staged.path(), &output::progress("Checking")?)?;
        check::print(&summary)?;

        // The runs are closed before the copy gets its name, so no server ever sees them open.
        let executor =
            Executor::open(Database { path: staged.path() }.lock_alone("try again").await?, Options::default())?;
        let closed = catch_up(&executor, &withdrawals, self.undo_erasures).await;
        executor.close().await;
        let (closed, not_erased) = closed?;
        match staged.put_in_place(owner)? {
            Some(aside) if aside.exists() => say!("The database that it replaces is now {}.", aside.display()),
            Some(aside) => say!("What a deleted database left behind is now named after {}.", aside.display()),
            None => {}
        }
        say!("Restored {name}, and closed {} as UNCONFIRMED.", count(closed, "open run"));
        report(&withdrawals, self.undo_erasures)?;
        for id in &not_erased {
            say!("The backup's damage kept {} from being erased again.", quoting::name(id));
        }
        if !summary.problems.is_empty() {
            say!("It has the problems above. An earlier backup may be free of them.");
        }
        Ok((summary.problems.is_empty() && not_erased.is_empty()).into())
    }
}

/// Returns how many runs it closed, and what damage kept it from erasing again.
async fn catch_up(executor: &Executor, withdrawals: &Withdrawals, undo_erasures: bool) -> Result<(usize, Vec<String>)> {
    let operator = &Caller::Operator;
    for name in &withdrawals.revoked_keys {
        executor.revoke_key(operator, RevokeKeyRequest { name: name.clone() }).await?;
    }
    for request in withdrawals.revoked_documents.values() {
        executor.revoke_document(operator, request.clone()).await?;
    }
    // Erasing an open run would release its reservations, which it may have gone on to use.
    let closed = executor.close_restored_runs().await?;
    let mut left = Vec::new();
    let mut note = |ids: &[String], erased: Result<()>| match erased {
        Err(error) if error.reason == ErrorReason::DataDamaged => {
            left.extend_from_slice(ids);
            Ok(())
        }
        erased => erased,
    };
    if !undo_erasures {
        for ids in Vec::from_iter(withdrawals.erased_runs.iter().cloned()).chunks(limits::LIST_ITEMS) {
            let request = EraseRunsRequest { run_ids: ids.to_vec(), ..EraseRunsRequest::default() };
            note(ids, executor.erase_runs(operator, request).await.map(drop))?;
        }
        for id in &withdrawals.erased_documents {
            let request = EraseDocumentRequest { document_id: id.clone(), ..EraseDocumentRequest::default() };
            note(std::slice::from_ref(id), executor.erase_document(operator, request).await.map(drop))?;
        }
    }
    Ok((closed, left))
}

fn report(withdrawals: &Withdrawals, undo_erasures: bool) -> anyhow::Result<()> {
    let Withdrawals { revoked_keys, revoked_documents, erased_runs, erased_documents, unread } = withdrawals;
    for path in unread {
        say!("Whatever {} erased or revoked after this backup is back, since it is gone or damaged.", path.display());
    }
    if !revoked_documents.is_empty() {
        say!("Kept {} revoked that the backup had as current.", count(revoked_documents.len(), "document"));
    }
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
