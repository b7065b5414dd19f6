//! `evidenced policy`.

use std::io::BufRead;

use super::{Answer, output};
use crate::tools::eval::policy;

/// Be the evaluator's built-in policy: answer each JSON line on standard input with the next call
#[derive(clap::Args)]
#[command(after_help = "Example:\n  evidenced eval --policy-command 'tee -a steps.jsonl | evidenced policy'")]
pub struct Args {}

impl Args {
    pub fn run(self) -> anyhow::Result<Answer> {
        for line in std::io::stdin().lock().lines() {
            output::raw((policy::builtin_reply(&line?)? + "\n").as_bytes())?;
        }
        Ok(Answer::Yes)
    }
}
