//! `evidenced restore`.

use std::path::PathBuf;

use anyhow::ensure;

use super::{
    Answer, check,
    connect::Database,
    output::{self, count, say},
};
use crate::engine::{
    check::Checked,
    executor::{Executor, Options},
    store::copy::Staged,
};

/// Check a backup, and make it the database
///
/// Runs that were open in it are closed as UNCONFIRMED, since it may lack their later effects.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  evidenced restore backups/monday.db --db library.db")]
pub struct Args {
    /// The backup, which is left as it is
    file: PathBuf,
    #[command(flatten)]
    database: Database,
    /// Replace the database if there is one. It is kept as <database>.replaced-<time>
    #[arg(long)]
    force: bool,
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
        let staged = Staged::copy(&self.file, lock.database())?;
        let checked = Checked::of(&staged.path(), &output::progress("Checking")?)?;
        check::print(&checked)?;
        if !checked.problems.is_empty() {
            say!("Nothing was restored.");
            return Ok(Answer::No);
        }

        // The runs are closed before the copy gets its name, so no server ever sees them open.
        let executor =
            Executor::open(Database { path: staged.path() }.lock_alone("try again").await?, Options::default())?;
        let closed = executor.close_restored_runs().await;
        executor.close().await;
        let closed = closed?;
        if let Some(replaced) = staged.put_in_place()? {
            say!("The database that it replaces is now {}.", replaced.display());
        }
        say!("Restored {name}, and closed {} as UNCONFIRMED.", count(closed, "open run"));
        Ok(Answer::Yes)
    }
}
