//! `evidenced verify`.

mod answer;
mod diagnostic;
pub mod mention;

use std::{
    ffi::{OsStr, OsString},
    path::PathBuf,
};

use super::{
    Answer,
    config::Config,
    output::{self, BAD, Format, GOOD, count, say},
};
use crate::{
    api::{
        json,
        proto::{Claim, Source, Verdict, VerifyClaimsRequest, VerifyClaimsResponse},
    },
    engine::executor,
    tools::convert::Converter,
};

const REPAIR_HINT: &str = "--repair accepts those that differ only in typography.";

/// Check quotes or a whole answer against files, with no server or database
///
/// The exit code is 0 if nothing is unsupported, 1 if something is or if nothing could be checked, and 2 on error.
///
/// With --answer, --json prints `passed` and `mentions`, and adds `claims`, `checks` and `support` for the quotes.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  evidenced verify --source data/docs/camera.md --quote 'up to five days'\n  evidenced verify --source report.md notes.txt --answer reply.md --repair"
)]
pub struct Args {
    /// The evidence: text, PDF, HTML or office files. The marker [1] in an answer means the first file
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    source: Vec<PathBuf>,
    /// The quotes to check
    #[arg(long, value_name = "TEXT", required_unless_present = "answer", conflicts_with = "answer", num_args = 1..)]
    quote: Vec<String>,
    /// Prose whose values, quotes, markers and actions are to be checked, or - for standard input
    #[arg(long, value_name = "FILE")]
    answer: Option<PathBuf>,
    /// Accept a quote that differs only in typography. A changed word, digit or sign is never accepted
    #[arg(long)]
    repair: bool,
    #[command(flatten)]
    config: Config,
    #[command(flatten)]
    converter: Converter,
    #[command(flatten)]
    format: Format,
}

/// Ties each value of `verify --quote` to its flag. A fact or a negative number starts with a hyphen, and is no flag.
pub fn tie_quotes(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let arguments: Vec<OsString> = arguments.collect();
    if arguments.get(1).is_none_or(|command| command != "verify") {
        return arguments;
    }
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
                sources.push(Source { id, text: self.converter.read_text(path)?, outdated: false });
            }
        }
        if let Some(path) = &self.answer {
            let checked = answer::Checked::of(path, sources, &self.config.load()?, self.repair)?;
            if self.format.json {
                checked.print_json()?;
            } else {
                checked.print()?;
            }
            return Ok(checked.is_supported().into());
        }
        let response = check_quotes(self.quote, sources, self.repair)?;
        let support = response.support.unwrap_or_default();
        let all_supported = support.met == support.total;
        if self.format.json {
            output::print_json(&json::to_value(&response)?)?;
        } else {
            for (claim, check) in response.claims.iter().zip(&response.checks) {
                say!("{}", diagnostic::render(claim, check));
            }
            let style = if all_supported { GOOD } else { BAD };
            say!("{style}{} of {} supported{style:#}", support.met, count(support.total as usize, "quote"));
            if response.checks.iter().any(|check| check.verdict() == Verdict::Typography) {
                say!("{REPAIR_HINT}");
            }
        }
        Ok(all_supported.into())
    }
}

fn check_quotes(quotes: Vec<String>, sources: Vec<Source>, repair: bool) -> anyhow::Result<VerifyClaimsResponse> {
    // Nothing says which place is meant, so a quote that occurs twice is cited at its first.
    let claims: Vec<_> =
        quotes.into_iter().map(|quote| Claim { quote, occurrence: Some(1), ..Claim::default() }).collect();
    let request = VerifyClaimsRequest { claims: claims.clone(), sources, repair, ..VerifyClaimsRequest::default() };
    Ok(VerifyClaimsResponse { claims, ..executor::verify_sources(request)? })
}
