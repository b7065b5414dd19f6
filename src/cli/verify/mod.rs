//! `evidenced verify`.

mod diagnostic;

use std::{
    ffi::{OsStr, OsString},
    path::PathBuf,
};

use super::{
    Answer,
    output::{self, BAD, Format, GOOD, count, say},
};
use crate::{
    api::{
        files, json,
        proto::{Claim, Source, Verdict, VerifyClaimsRequest},
    },
    engine::executor,
};

/// Check quotes against files, with no server or database
///
/// The exit code is 0 if every quote is supported, 1 if one is not or if there is none, and 2 on error.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  evidenced verify --source data/docs/camera.md --quote 'up to five days'\n  evidenced verify --source report.md notes.txt --answer reply.md --repair"
)]
pub struct Args {
    /// The texts that may be quoted
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    source: Vec<PathBuf>,
    /// The quotes to check
    #[arg(long, value_name = "TEXT", required_unless_present = "answer", conflicts_with = "answer", num_args = 1..)]
    quote: Vec<String>,
    /// Prose whose quoted passages are to be checked, or - for standard input
    #[arg(long, value_name = "FILE")]
    answer: Option<PathBuf>,
    /// Accept a quote that differs only in typography. A changed word, digit or sign is never accepted
    #[arg(long)]
    repair: bool,
    #[command(flatten)]
    format: Format,
}

/// Ties each value of `--quote` to its flag. A fact or a negative number starts with a hyphen, and is no flag.
pub fn tie_quotes(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let (mut tied, mut is_quoting) = (Vec::<OsString>::new(), false);
    for argument in arguments {
        let text = argument.to_string_lossy();
        let is_flag = (text.starts_with("--") && !text.contains(char::is_whitespace))
            || text.starts_with("--quote=")
            || text == "-h";
        if is_quoting && !is_flag {
            tied.pop_if(|last| last == "--quote");
            tied.push([OsStr::new("--quote="), &argument].into_iter().collect());
        } else {
            is_quoting = text == "--quote";
            tied.push(argument);
        }
    }
    tied
}

impl Args {
    pub fn run(self) -> anyhow::Result<Answer> {
        let mut sources: Vec<Source> = Vec::new();
        for path in &self.source {
            let id = path.display().to_string();
            if sources.iter().all(|source| source.id != id) {
                sources.push(Source { id, text: files::read_text(path, files::DOCUMENT_BYTES)?, outdated: false });
            }
        }
        let answer =
            self.answer.map(|path| files::read_text(&path, files::DOCUMENT_BYTES)).transpose()?.unwrap_or_default();
        // A flag cannot say which place is meant, so a quote that occurs twice is cited at its first, as an answer's is.
        let claims: Vec<_> =
            self.quote.into_iter().map(|quote| Claim { quote, occurrence: Some(1), ..Claim::default() }).collect();
        let request =
            VerifyClaimsRequest { claims: claims.clone(), sources, answer, repair: self.repair, run_id: String::new() };
        let mut response = executor::verify_sources(request)?;
        response.claims.extend(claims);

        let support = response.support.unwrap_or_default();
        let all_supported = support.total > 0 && support.met == support.total;
        if self.format.json {
            output::print_json(&json::to_value(&response)?)?;
        } else if support.total == 0 {
            say!("{BAD}no quotes{BAD:#}: the answer quotes nothing, so nothing was checked");
        } else {
            for (claim, check) in response.claims.iter().zip(&response.checks) {
                say!("{}", diagnostic::render(claim, check));
            }
            let style = if all_supported { GOOD } else { BAD };
            say!("{style}{} of {} supported{style:#}", support.met, count(support.total as usize, "quote"));
            if response.checks.iter().any(|check| check.verdict() == Verdict::Typography) {
                say!("--repair accepts those that differ only in typography.");
            }
        }
        Ok(all_supported.into())
    }
}
