//! `evidenced check`.

use super::{
    Answer,
    connect::Database,
    output::{self, BAD, Format, GOOD, count, say},
};
use crate::{api::quoting::visible, engine::check::Checked};

/// Check that a database adds up. It is safe beside a running server
///
/// It checks SQLite's integrity, each text's hash, the ledger against the stock and the receipts, and each conclusion
/// against its run's record. The exit code is 0 if all is well, 1 if not, and 2 on error.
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
        let checked = Checked::of(self.database.ensure_exists()?, &output::progress("Checking")?)?;
        if self.format.json {
            output::print_json(&checked)?;
        } else {
            print(&checked)?;
        }
        Ok(checked.problems.is_empty().into())
    }
}

pub fn print(checked: &Checked) -> anyhow::Result<()> {
    for problem in &checked.problems {
        say!("{BAD}problem{BAD:#}: {}", visible(problem));
    }
    let Checked { texts, ledger_entries, runs, .. } = checked;
    match checked.problems.len() {
        0 => {
            say!("{GOOD}ok{GOOD:#}: {}, {ledger_entries} in the ledger, {}", count(*texts, "text"), count(*runs, "run"))
        }
        _ => say!(
            "The database does not add up. These are the first problems; to mend it, {}.",
            crate::engine::store::file::REMEDY
        ),
    }
    Ok(())
}
