//! `evidenced backup`.

use std::path::PathBuf;

use super::{
    Answer, check,
    connect::Database,
    output::{self, say},
};
use crate::engine::{check::Checked, store::copy::Staged};

/// Write a consistent, checked copy of the database. It is safe beside a running server
#[derive(clap::Args)]
#[command(after_help = "Example:\n  evidenced backup backups/monday.db")]
pub struct Args {
    /// The copy, which must not exist yet
    file: PathBuf,
    #[command(flatten)]
    database: Database,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Answer> {
        anyhow::ensure!(
            self.file.symlink_metadata().is_err(),
            "{} exists, and a backup replaces nothing",
            self.file.display()
        );
        let staged = Staged::copy(self.database.ensure_exists()?, &self.file)?;
        let checked = Checked::of(&staged.path(), &output::progress("Checking")?)?;
        check::print(&checked)?;
        if !checked.problems.is_empty() {
            say!("No backup was written.");
            return Ok(Answer::No);
        }
        staged.put_in_place()?;
        say!("Wrote {}.", self.file.display());
        Ok(Answer::Yes)
    }
}
