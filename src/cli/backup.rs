//! `evidenced backup`.

use std::path::PathBuf;

use anyhow::Context;

use super::{
    Answer, check,
    connect::Database,
    output::{self, say},
};
use crate::engine::{
    check::CheckSummary,
    signing,
    store::{copy::StagedCopy, sidecar::Owner},
};

/// Write a consistent copy of the database, and check it. It is safe beside a running server
///
/// The public keys of its seals go to <FILE>.jwks.json. The signing key is left out, so that whoever holds a
/// backup cannot seal.
///
/// The copy is kept even if the check finds problems. The exit code is then 1.
///
/// The exit code is 2 if the copy could not be written or could not be checked, and the message says which. The copy
/// keeps the format of its database, and belongs to whoever took it.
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
        // The copy is in place first, so that it is kept whatever becomes of the check.
        StagedCopy::copy(self.database.ensure_exists()?, &self.file)?.put_in_place(Owner::ThisUser)?;
        let name = self.file.display();
        signing::copy_public_keys(&self.database.path, &self.file)
            .with_context(|| format!("{name} was written, but without its public keys, and not checked"))?;
        let summary = CheckSummary::of(&self.file, &output::progress("Checking")?)
            .with_context(|| format!("{name} was written, but not checked"))?;
        check::print(&summary)?;
        if summary.problems.is_empty() {
            say!("Wrote {name}.");
        } else {
            say!("Wrote {name} all the same. It has these problems too, so keep your earlier backups.");
        }
        Ok(summary.problems.is_empty().into())
    }
}
