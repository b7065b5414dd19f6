//! From the earlier formats to the current one.
//!
//! From format 1, documents, stock and attachments stay; runs and their records are written anew.
//!
//! Format 1 stored a conclusion without its receipts and actions, and gave it those of the whole run so far when it
//! was read. They are put in here, so that it goes on reading as it did.

use std::{
    io::{self, Write},
    time::{Duration, Instant},
};

use anyhow::Context;
use rusqlite::{Connection, Row, params};

use super::{Writable, actions, decode, events, listing, runs};
use crate::{
    api::{
        error::Result,
        proto::{Action, ActionState, Decision, FinalizeResponse, Receipt, event::Kind},
    },
    checks::run::{Entry, EventId, State, decide},
};

const RECORD_SCHEMA: &str = concat!(
    include_str!("schema/record.sql"),
    include_str!("schema/listing.sql"),
    include_str!("schema/seals.sql"),
    include_str!("schema/keys.sql"),
    include_str!("schema/erasure.sql"),
    include_str!("schema/exchanges.sql"),
    include_str!("schema/calls.sql"),
    include_str!("schema/conversion.sql")
);
/// "EVID".
pub(super) const APPLICATION_ID: i32 = 0x4556_4944;
/// The format that this release writes. It opens all before it too.
pub const FORMAT: usize = 3;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

/// Creates or migrates the schema in one transaction, so that a failure or a kill leaves the file as it was.
pub(super) fn bring_up_to_date(connection: &mut Connection, format: usize) -> anyhow::Result<()> {
    if format == 1 {
        drop_stale_copies(connection).context("it is still in format 1, since rewriting it failed")?;
    }
    // Migration rebuilds tables that others refer to.
    connection.execute_batch("PRAGMA foreign_keys = OFF; PRAGMA legacy_alter_table = ON")?;
    let transaction = connection.transaction()?;
    match format {
        0 => {
            transaction.execute_batch(include_str!("schema/catalog.sql"))?;
            transaction.execute_batch(RECORD_SCHEMA)?;
            transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
            transaction.execute("INSERT INTO meta VALUES (1, randomblob(16), 0)", [])?;
        }
        1 => from_format_1(&transaction).context("it is still in format 1, since migrating it failed")?,
        2 => from_format_2(&transaction).context("it is still in format 2, since migrating it failed")?,
        _ => {}
    }
    transaction.pragma_update(None, "user_version", FORMAT as u32)?;
    // This commit also syncs whatever a killed server had written and not yet synced, before anyone reads it.
    transaction.commit()?;
    connection.execute_batch("PRAGMA foreign_keys = ON; PRAGMA legacy_alter_table = OFF")?;
    if format == 1 {
        connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
    }
    Ok(())
}

/// Format 1 left copies of moved rows in the unused parts of pages, where no erasure would reach them.
fn drop_stale_copies(connection: &Connection) -> Result<()> {
    // The scratch copy is as large as the database, so it does not go to memory.
    connection.execute_batch("PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY")?;
    // This only spares the disk a log of twice the size, so a reader may prevent it.
    connection.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()))?;
    Ok(())
}

fn from_format_1(connection: &Connection) -> Result<()> {
    connection.execute_batch(
        "DROP TRIGGER events_no_update;
         DROP TRIGGER events_no_delete;
         ALTER TABLE meta RENAME TO old_meta;
         ALTER TABLE runs RENAME TO old_runs;
         ALTER TABLE events RENAME TO old_events;",
    )?;
    connection.execute_batch(RECORD_SCHEMA)?;
    let writable = Writable::new(connection, false);
    migrate_runs(&writable)?;
    listing::fill(&writable)?;
    connection.execute_batch(
        "INSERT INTO meta SELECT 1, token_salt, (
           SELECT coalesce(max(time), 0) FROM (
             SELECT max(time) time FROM events UNION ALL SELECT max(create_time) FROM runs
             UNION ALL SELECT max(create_time) FROM versions UNION ALL SELECT max(create_time) FROM revocations
             UNION ALL SELECT max(create_time) FROM ledger
           )
         ) FROM old_meta;
         DROP TABLE old_meta;
         DROP TABLE old_runs;
         DROP TABLE old_events;",
    )?;
    Ok(())
}

/// Format 2 knew a conversation by a hash that several people could share, so no request continues one of its runs.
/// The history behind a response's id is still found.
fn from_format_2(connection: &Connection) -> Result<()> {
    connection.execute_batch(include_str!("schema/exchanges.sql"))?;
    connection.execute_batch(include_str!("schema/calls.sql"))?;
    connection.execute_batch(include_str!("schema/conversion.sql"))?;
    connection.execute_batch(
        "INSERT INTO exchanges
         SELECT NULL, run, NULL, 0, events, 0, 0, 1, 0, 1, NULL, 1, 0, 0, 0, 0, 0, 0, x'', 0, id, calls FROM (
           SELECT run, events, id, calls FROM responses
           UNION ALL SELECT run, events, NULL, '' FROM conversations JOIN runs ON number = run
         ) ORDER BY run, events;
         DROP TABLE conversations;
         DROP TABLE responses;",
    )?;
    Ok(())
}

fn migrate_runs(connection: &Writable<'_>) -> Result<()> {
    let total: i64 = connection.query_row("SELECT count(*) FROM old_runs", [], |row| row.get(0))?;
    // Whether anyone reads it is no reason to fail.
    let report =
        |done: i64| writeln!(io::stderr(), "Migrating the database to format {FORMAT}: {done} of {total} runs").ok();
    report(0);
    let (mut done, mut reported) = (0, Instant::now());
    let mut select = connection.prepare(
        "SELECT number, id, create_time, events, steps, refusals, outcome, closed, rules FROM old_runs ORDER BY number",
    )?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        migrate_run(connection, row)?;
        done += 1;
        if done == total || reported.elapsed() >= PROGRESS_INTERVAL {
            report(done);
            reported = Instant::now();
        }
    }
    Ok(())
}

fn migrate_run(connection: &Writable<'_>, row: &Row<'_>) -> Result<()> {
    let mut run = OldRun { state: State { number: row.get(0)?, ..State::default() }, ..OldRun::default() };
    // A proposal that exhausted its run has its whole response with the conclusion that follows.
    let mut select = connection.prepare_cached(
        "SELECT number % 10000, time, key, ledger, event, kind, iif(kind = 'refused', (
           SELECT reply FROM old_events next WHERE next.number = own.number + 1 AND next.kind = 'concluded' AND next.key = own.key
         ), NULL), reply
         FROM old_events own WHERE number BETWEEN ?1 * 10000 AND ?1 * 10000 + 9999 ORDER BY number",
    )?;
    let mut events = select.query([run.state.number])?;
    while let Some(event) = events.next()? {
        run.migrate_event(connection, event)?;
    }

    // What format 1 counted stays as it is, and its budget was never renewed.
    let mut state = State {
        id: row.get(1)?,
        create_time: row.get(2)?,
        update_time: run.state.update_time.max(row.get(2)?),
        events: row.get(3)?,
        migrated_events: row.get(3)?,
        steps: row.get(4)?,
        refusals: row.get(5)?,
        outcome: row.get(6)?,
        closed: row.get(7)?,
        ..run.state
    };
    state.used.steps = state.steps;
    let mut usage = connection.prepare_cached(
        "SELECT coalesce(max(n), 0), count(*) FILTER (WHERE NOT is_result),
           coalesce(sum(size_bytes) FILTER (WHERE NOT is_result), 0)
         FROM attachments WHERE run = ?",
    )?;
    (state.attachments, state.used.attachments, state.used.attachment_bytes) =
        usage.query_row([state.number], |row| row.try_into())?;
    runs::insert_with_rules(connection, &state, &row.get::<_, Vec<u8>>(8)?)
}

/// A run, as far as its events have been migrated.
#[derive(Default)]
struct OldRun {
    state: State,
    receipts: Vec<Receipt>,
    /// Without their arguments.
    actions: Vec<Action>,
}

impl OldRun {
    fn migrate_event(&mut self, connection: &Writable<'_>, row: &Row<'_>) -> Result<()> {
        let (id, time, ledger) = (EventId { run: self.state.number, sequence: row.get(0)? }, row.get(1)?, row.get(3)?);
        self.state.events = id.sequence.saturating_sub(1);
        self.state.update_time = self.state.update_time.max(time);
        let Ok(entry) = self.entry(row) else {
            // A damaged event stays as it is, for `check` to name. It must not keep the rest from opening.
            let (kind, event): (String, Vec<u8>) = (row.get(5)?, row.get(4)?);
            let mut insert =
                connection.prepare_cached("INSERT INTO events VALUES (?, ?, ?, NULL, NULL, ?, ?, NULL)")?;
            insert.execute(params![events::number(id.run, id.sequence), kind, time, ledger, event])?;
            return Ok(());
        };
        self.state.apply(&entry);
        events::insert(connection, id, time, &entry, ledger)?;
        if let Kind::Action(action) = &entry.kind {
            actions::record(connection, id, action, entry.digest.as_deref())?;
        }
        Ok(())
    }

    fn entry(&mut self, row: &Row<'_>) -> Result<Entry> {
        let (mut entry, key) = (Entry::from(events::kind(row, 4)?), row.get::<_, Option<String>>(2)?);
        match &mut entry.kind {
            Kind::Reserved(receipt) => {
                self.receipts.push(receipt.clone());
                entry.key = key;
            }
            Kind::Released(released) => {
                self.receipts.iter_mut().for_each(|receipt| receipt.released |= receipt.id == released.id);
            }
            Kind::Action(action) => {
                EventId::parse(&action.id).ok_or_else(|| super::damaged("an action has a malformed id"))?;
                if action.state() == ActionState::Pending {
                    entry.key = key.map(|key| key.trim_start_matches('\t').to_owned());
                    entry.digest = Some(decide::arguments_digest(&action.arguments_json)?);
                }
                let action = Action { arguments_json: String::new(), ..action.clone() };
                match self.actions.iter_mut().rfind(|begun| begun.id == action.id) {
                    Some(begun) => *begun = action,
                    None => self.actions.push(action),
                }
            }
            Kind::Refused(_) => {
                let next: FinalizeResponse = decode(row, 6)?;
                let response = if next.refusals.is_empty() { decode(row, 7)? } else { next };
                (entry.digest, entry.decision) = (key, Some(self.decision(response)));
            }
            Kind::Concluded(conclusion) => {
                conclusion.receipts.clone_from(&self.receipts);
                conclusion.actions.clone_from(&self.actions);
                (entry.digest, entry.decision) = (key, Some(self.decision(decode(row, 7)?)));
            }
            _ => {}
        }
        Ok(entry)
    }

    fn decision(&self, response: FinalizeResponse) -> Box<Decision> {
        let FinalizeResponse { checks, support, coverage, missing, .. } = response;
        let turn = self.state.turns + 1;
        Box::new(Decision { rules_version: 1, turn, checks, support, coverage, missing, ..Decision::default() })
    }
}
