//! `evidenced check`.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::Context;

use super::{
    Answer,
    connect::Database,
    output::{self, BAD, BOLD, Format, GOOD, count, say},
};
use crate::{
    api::quoting::{self, visible},
    engine::{
        check::{CheckSummary, PublicKeys, SealSummary},
        store::file::REMEDY,
    },
};

const SQLITE_HEADER: &[u8; 16] = b"SQLite format 3\0";

/// Verify a database, or a run's export, offline. It is safe beside a running server
///
/// It checks each seal's signature and chain, each text's hash, and each conclusion against its run's record. In a
/// database, it also checks SQLite's integrity, and the ledger against the stock and the receipts. It never changes the
/// file. The exit code is 0 if all is well, 1 if not, and 2 on error.
///
/// It names the first 20 problems, and --json adds all counts. A seal has one hash for all of a turn's events, so an
/// edited event is named only by its turn, unless it also contradicts the rest of the record. An export without a
/// conclusion fails.
///
/// In a database, it also confirms that each document's version was current when it was read or cited, and that no run
/// is missing before the newest. Without --public-key, a seal by an unknown key is only listed as `not verified`, and a
/// conclusion of release 0.1 as `not sealed`. With it, both fail the check, since a forger could have made either.
/// Check a record with the release that recorded it, or a later one.
///
/// It counts what passed without proof. Events that are `not sealed` follow a run's last conclusion, as an open turn or
/// a late result does. They are consistent, but anyone could have written them. Runs that are `not final` were open at
/// their last seal, and a run whose later turns were cut off looks the same. Of `erased` runs only the changes of stock
/// are checked, and nothing proves who erased them. No seal covers the name of the key that opened the run, or shows an
/// edit that was made before its turn ended.
///
/// It reads one run at a time. Meanwhile a busy server's write-ahead log grows, and it shrinks again afterwards. A
/// database of format 1 is checked as a migrated copy, which needs room in TMPDIR.
///
/// The record does not say who called, so it confirms that a renewal of the budget came with `keep_open`, and not that
/// it came with a key. It confirms that the stock shown with a Read is that item's, and not that the number was the
/// latest. Once any document has been erased, it no longer requires that a reserved item had a card.
///
/// To bound its memory, it stops looking for a text's facts at the list item before a list or quote marker that ends
/// more than 128 bytes into its line, and at a Markdown block of more than 256 KiB. Beyond that point, it verifies a
/// cited fact as an ordinary quote, and does not report one that was left uncited.
///
/// Each conclusion is judged by the version of the rules that recorded it, and an unknown version fails. Under versions
/// 2 and 3, the card, the claimed actions, their results and the failures that they replace are each verified. A
/// failure stands until the tool succeeds with equal arguments, or the proposal replaces it. A conclusion lists its
/// turn's receipts and actions, and the earlier ones that it rests on or that are pending. A cited version must have
/// been current at the time. The two versions differ only in how replies and tools' results are judged, which is taken
/// from the record.
///
/// Under version 1, of release 0.1, a conclusion passes if any card that the run read supports it. A failure stands
/// until the same tool succeeds, and a conclusion lists all of the run's receipts and actions. A cited version must
/// have been within its period of validity, and not replaced by one that the run had read, since that release's clock
/// could go back.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  evidenced check --db library.db\n  evidenced check ticket-42.json --public-key jwks.json"
)]
pub struct Args {
    /// A file from `evidenced runs export` (- for standard input), or a database. Default: --db
    file: Option<PathBuf>,
    /// Trust only these keys: a JWK Set, such as the server's /.well-known/jwks.json, or one JWK.
    /// An export needs it. Default: the keys beside the database
    #[arg(long, value_name = "FILE")]
    public_key: Option<PathBuf>,
    /// With --public-key, accept conclusions of release 0.1, which have no seal and could be forged
    #[arg(long, requires = "public_key")]
    allow_unsealed: bool,
    #[command(flatten)]
    database: Database,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Answer> {
        let brought =
            self.public_key.as_deref().map(|file| PublicKeys::brought(file, self.allow_unsealed)).transpose()?;
        let summary = match &self.file {
            Some(file) if !is_database(file)? => self.check_export(file, brought)?,
            Some(file) => self.check_database(file, brought)?,
            None => self.check_database(self.database.ensure_exists()?, brought)?,
        };
        if self.format.json {
            output::print_json(&summary)?;
        }
        Ok(summary.problems.is_empty().into())
    }

    fn check_export(&self, file: &Path, brought: Option<PublicKeys>) -> anyhow::Result<CheckSummary> {
        let keys = brought.context(
            "an export is verified against a key that you bring: add --public-key FILE, \
             with the keys that its server publishes at /.well-known/jwks.json",
        )?;
        let summary = CheckSummary::of_export(file, &keys)?;
        if !self.format.json {
            print_verdict(&summary, &format!("1 run, {}", count(summary.texts, "text")), "export")?;
        }
        Ok(summary)
    }

    fn check_database(&self, file: &Path, brought: Option<PublicKeys>) -> anyhow::Result<CheckSummary> {
        let keys = brought.map_or_else(|| PublicKeys::beside(file), Ok)?;
        let summary = CheckSummary::of_database(file, &keys, &output::progress("Checking")?)?;
        if !self.format.json {
            print(&summary)?;
            if !summary.problems.is_empty() && !summary.seals.keys_were_brought {
                say!("To fix it, {REMEDY}.");
            }
        }
        Ok(summary)
    }
}

/// Looking into a pipe would take its first bytes away.
fn is_database(path: &Path) -> anyhow::Result<bool> {
    if !path.is_file() {
        return Ok(false);
    }
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(SQLITE_HEADER.len() as u64).read_to_end(&mut start));
    read.with_context(|| format!("cannot read {}", path.display()))?;
    Ok(start == SQLITE_HEADER)
}

/// Prints what the check of a database found.
pub fn print(summary: &CheckSummary) -> anyhow::Result<()> {
    let CheckSummary { texts, ledger_entries, runs, erased_runs, .. } = *summary;
    let mut contents = format!("{}, {ledger_entries} in the ledger, {}", count(texts, "text"), count(runs, "run"));
    if erased_runs > 0 {
        contents += &format!(" ({erased_runs} erased)");
    }
    print_verdict(summary, &contents, "database")
}

fn print_verdict(summary: &CheckSummary, contents: &str, subject: &str) -> anyhow::Result<()> {
    if summary.problems.is_empty() {
        say!("{GOOD}ok{GOOD:#}: {contents}");
        return print_seals(&summary.seals);
    }
    for problem in &summary.problems {
        say!("{BAD}problem{BAD:#}: {}", visible(problem));
    }
    say!("The {subject} does not add up. These are the first problems.");
    if summary.seals.verified > 0 || summary.seals.keys_were_brought {
        say!("Seals were checked against {}", origin(&summary.seals));
    }
    Ok(())
}

fn origin(seals: &SealSummary) -> String {
    let file = visible(&seals.keys);
    if seals.keys_were_brought {
        return format!("{file}.");
    }
    format!(
        "{file}, beside the database. Whoever can edit one can replace the other, so an auditor brings --public-key."
    )
}

/// Says what the seals prove, and what passed without proof.
fn print_seals(seals: &SealSummary) -> anyhow::Result<()> {
    if seals.verified > 0 || seals.keys_were_brought {
        say!("Verified {} against {}", count(seals.verified, "seal"), origin(seals));
    }
    for (key, number) in &seals.unknown_keys {
        let (key, file) = (visible(key), visible(&seals.keys));
        say!("{BOLD}not verified{BOLD:#}: {} of the key {key}, which is not in {file}", count(*number, "seal"));
    }
    if seals.unsealed_conclusions > 0 {
        let runs: Vec<_> = seals.unsealed_runs.iter().map(|id| quoting::name(id).to_string()).collect();
        say!(
            "{BOLD}not sealed{BOLD:#}: {}, which release 0.1 recorded or someone made to look so. The first runs are {}",
            count(seals.unsealed_conclusions, "conclusion"),
            runs.join(", ")
        );
    }
    if seals.unsealed_events > 0 && (seals.verified > 0 || seals.keys_were_brought) {
        say!("{BOLD}not sealed{BOLD:#}: {} that no sealed conclusion follows", count(seals.unsealed_events, "event"));
    }
    if seals.unfinished_runs > 0 {
        let runs = count(seals.unfinished_runs, "run");
        say!("{BOLD}not final{BOLD:#}: {runs} still open at the last seal, so later turns could be missing");
    }
    Ok(())
}
