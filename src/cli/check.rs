//! `evidenced check`.

use super::{
    Answer,
    connect::Database,
    output::{self, BAD, Format, GOOD, count, say},
};
use crate::{
    api::quoting::visible,
    engine::{check::CheckSummary, store::file::REMEDY},
};

/// Check that a database adds up. It is safe beside a running server
///
/// It checks SQLite's integrity, each text's hash, the ledger against the stock and the receipts, and each conclusion
/// against its run's record. It never changes the file. The exit code is 0 if all is well, 1 if not, and 2 on error.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  evidenced check --db library.db")]
pub struct Args {
    #[command(flatten)]
    database: Database,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Answer> {
        let summary = CheckSummary::of(self.database.ensure_exists()?, &output::progress("Checking")?)?;
        if self.format.json {
            output::print_json(&summary)?;
        } else {
            print(&summary)?;
            if !summary.problems.is_empty() {
                say!("To mend it, {REMEDY}.");
            }
        }
        Ok(summary.problems.is_empty().into())
    }
}

pub fn print(summary: &CheckSummary) -> anyhow::Result<()> {
    let CheckSummary { problems, texts, ledger_entries, runs } = summary;
    if problems.is_empty() {
        say!("{GOOD}ok{GOOD:#}: {}, {ledger_entries} in the ledger, {}", count(*texts, "text"), count(*runs, "run"));
        return Ok(());
    }
    for problem in problems {
        say!("{BAD}problem{BAD:#}: {}", visible(problem));
    }
    say!("The database does not add up. These are the first problems.");
    Ok(())
}
