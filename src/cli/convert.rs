//! `evidenced convert`, the process that `import` and `verify` start for each file that they convert.

use super::{Answer, output};
use crate::tools::convert::Job;

/// Convert standard input, and print its text or the cause of failure as JSON
#[derive(clap::Args)]
#[command(hide = true, after_help = "Example:\n  MIMALLOC_ARENA_RESERVE=64MiB evidenced convert report.pdf")]
pub struct Args {
    #[command(flatten)]
    job: Job,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Answer> {
        output::print_json(&self.job.run()?)?;
        Ok(Answer::Yes)
    }
}
