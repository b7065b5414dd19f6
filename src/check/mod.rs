//! Checks a whole database through `audit`, from one snapshot and one run at a time.

mod archive;
mod runs;

use std::{ops::ControlFlow, path::Path};

use anyhow::Context;
use indicatif::ProgressBar;
use rusqlite::Connection;
use serde::Serialize;

use crate::{
    audit::{Frozen, Ledger},
    error::{ErrorReason, Result},
    store::{self, Change, file},
};

/// The check ends once it has found this many problems.
const PROBLEMS: usize = 20;
const LEDGER_PAGE: u32 = 1000;

#[derive(Default, Serialize)]
pub struct Checked {
    pub problems: Vec<String>,
    pub texts: usize,
    pub ledger_entries: usize,
    pub runs: usize,
}

impl Checked {
    /// Damage is a problem found. A file that is no database of ours, or cannot be read, is an error.
    pub fn of(path: &Path, progress: &ProgressBar) -> anyhow::Result<Self> {
        let mut checked = Self::default();
        let mut check = || {
            let connection = file::connect_read_only(path)?;
            connection.execute_batch("BEGIN")?;
            match file::identify(&connection) {
                Ok(0) => anyhow::bail!("it is empty"),
                Ok(_) => {}
                Err(error) if error.is::<file::Damaged>() => {
                    checked.problems.push(error.to_string());
                    return Ok(());
                }
                Err(error) => return Err(error),
            }
            match checked.everything(&connection, progress) {
                Err(error) if matches!(error.reason, ErrorReason::StorageFailed | ErrorReason::Internal) => {
                    checked.problems.push(error.message);
                }
                result => result?,
            }
            anyhow::Ok(())
        };
        check().with_context(|| format!("cannot check {}", path.display()))?;
        checked.problems.truncate(PROBLEMS);
        Ok(checked)
    }

    fn everything(&mut self, connection: &Connection, progress: &ProgressBar) -> Result<()> {
        let last_rows =
            "SELECT sum(last) FROM (SELECT max(number) last FROM bodies UNION ALL SELECT max(number) FROM runs)";
        progress
            .set_length(connection.query_row(last_rows, [], |row| row.get::<_, Option<i64>>(0))?.unwrap_or(0) as u64);
        self.structure(connection)?;
        if !self.problems.is_empty() {
            // Rows read through a damaged structure would only add noise.
            return Ok(());
        }
        self.hashes(connection, progress)?;
        let sums = self.ledger(connection)?;
        let audited = runs::audit(connection, progress, self)?;
        if self.problems.len() < PROBLEMS {
            let stock = store::stock::all(connection)?.into_iter().filter_map(|change| match change {
                Change::Stocked(stock) => Some(stock),
                _ => None,
            });
            self.problems.extend(sums.finish(stock, audited).iter().map(ToString::to_string));
        }
        Ok(())
    }

    fn note(&mut self, problems: impl IntoIterator<Item = impl ToString>) -> ControlFlow<()> {
        self.problems.extend(problems.into_iter().take(PROBLEMS).map(|problem| problem.to_string()));
        if self.problems.len() < PROBLEMS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    /// Each query selects a sentence for each row at fault.
    fn structure(&mut self, connection: &Connection) -> Result<()> {
        for query in [
            "SELECT 'SQLite: ' || integrity_check FROM pragma_integrity_check(20) WHERE integrity_check <> 'ok'",
            "SELECT format('%s, row %s: it refers to a row of %s that is missing', \"table\", rowid, parent) FROM pragma_foreign_key_check",
            "SELECT format('versions: the last of the %d is numbered %d', count(*), max(number)) FROM versions HAVING count(*) <> max(number)",
            "SELECT format('events: there are %d, but the runs count %d', count(*), (SELECT total(events) FROM runs))
             FROM events HAVING count(*) > (SELECT total(events) FROM runs)",
            "SELECT format('item %Q: %d units are counted as reserved, but its receipts hold %d', item_id, reserved, held)
             FROM (SELECT item_id, reserved, (SELECT -total(delta) FROM ledger WHERE item_id = stock.item_id AND key IS NULL) held,
                     (SELECT total(delta) FROM ledger WHERE item_id = stock.item_id) = available AS sums FROM stock)
             WHERE sums AND reserved <> held",
        ] {
            let mut select = connection.prepare(query)?;
            let problems = select.query_map([], |row| row.get(0))?.take(PROBLEMS).collect::<Result<Vec<String>, _>>()?;
            self.problems.extend(problems);
        }
        Ok(())
    }

    fn hashes(&mut self, connection: &Connection, progress: &ProgressBar) -> Result<()> {
        let mut select = connection.prepare(
            "SELECT format('document %Q, version %d', document_id, version), sha256, size_bytes, bodies.body
             FROM versions JOIN bodies ON bodies.number = versions.body
             UNION ALL
             SELECT format('run %Q, attachment @%d', runs.id, n), sha256, size_bytes, bodies.body
             FROM attachments JOIN bodies ON bodies.number = attachments.body JOIN runs ON runs.number = run",
        )?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let (name, sha256, size_bytes): (String, String, u32) = (row.get(0)?, row.get(1)?, row.get(2)?);
            let text = row.get(3).map(Frozen::new);
            let is_whole = text.is_ok_and(|text| text.sha256() == sha256 && text.body().len() == size_bytes as usize);
            self.texts += 1;
            progress.inc(1);
            if self.note((!is_whole).then(|| format!("{name}: its text does not match its hash and size"))).is_break() {
                break;
            }
        }
        Ok(())
    }

    fn ledger(&mut self, connection: &Connection) -> Result<Ledger> {
        let (mut sums, mut after) = (Ledger::default(), 0);
        loop {
            let page = store::stock::ledger(connection, "", None, after, LEDGER_PAGE)?;
            self.ledger_entries += page.len();
            let flow = self.note(page.iter().filter_map(|(_, entry)| sums.observe(entry)));
            match page.last() {
                Some((last, _)) if flow.is_continue() => after = *last,
                _ => return Ok(sums),
            }
        }
    }
}
