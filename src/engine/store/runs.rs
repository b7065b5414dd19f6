//! Rows of runs, and appending to a run.

use prost::Message;
use rusqlite::{Connection, Params, Row, params};

use super::{
    Transaction, Writable, actions,
    attachments::Attachment,
    damaged, decode, events, labels, listing, seals,
    stock::{self, Cause, Level},
    values::ToValue,
    versions::Body,
};
use crate::{
    api::{
        clock,
        error::Result,
        proto::{Run, event::Kind},
    },
    checks::run::{Entry, EventId, Met, State, Usage},
};

pub fn find(connection: &Connection, id: &str) -> Result<Option<State>> {
    first(connection, "SELECT * FROM runs WHERE id = ?", [id])
}

pub fn numbered(connection: &Connection, number: i64) -> Result<Option<State>> {
    first(connection, "SELECT * FROM runs WHERE number = ?", [number])
}

/// For a number that the database itself gave. No run's row is ever deleted.
pub fn known(connection: &Connection, number: i64) -> Result<State> {
    numbered(connection, number)?.ok_or_else(|| damaged("a run is gone"))
}

/// The run as the API shows it, but for its conclusion and its key's name.
pub fn describe(connection: &Connection, run: &State) -> Result<Run> {
    Ok(Run {
        id: run.id.clone(),
        rules: Some(run.rules.clone()),
        labels: labels::of_run(connection, run.number)?,
        unsealed_labels: labels::unsealed(connection, run.number)?,
        steps: run.steps,
        closed: run.closed,
        outcome: run.outcome,
        create_time: Some(clock::timestamp(run.create_time)),
        update_time: Some(clock::timestamp(run.update_time)),
        erase_time: run.erase_time.map(clock::timestamp),
        expire_time: run.expire_time.map(clock::timestamp),
        expired: run.has_expired(),
        ..Run::default()
    })
}

/// The numbers of the first open runs after `number`.
pub fn open_after(connection: &Connection, number: i64, limit: u32) -> Result<Vec<i64>> {
    let mut select =
        connection.prepare_cached("SELECT number FROM runs WHERE number > ? AND NOT closed ORDER BY number LIMIT ?")?;
    Ok(select.query_map(params![number, limit], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

/// The number that the next new run gets.
pub fn next_number(transaction: &Transaction<'_>) -> Result<i64> {
    let last = match transaction.shared.last_run {
        Some(last) => Some(last),
        None => transaction.prepare_cached("SELECT max(number) FROM runs")?.query_row([], |row| row.get(0))?,
    };
    Ok(last.unwrap_or(0) + 1)
}

fn first(connection: &Connection, select: &str, values: impl Params) -> Result<Option<State>> {
    connection.prepare_cached(select)?.query_and_then(values, from_row)?.next().transpose()
}

fn from_row(row: &Row<'_>) -> Result<State> {
    let met: u8 = row.get(15)?;
    Ok(State {
        number: row.get(0)?,
        id: row.get(1)?,
        create_time: row.get(2)?,
        token_binding: row.get(3)?,
        migrated_events: row.get(4)?,
        events: row.get(5)?,
        steps: row.get(6)?,
        refusals: row.get(7)?,
        turns: row.get(8)?,
        last_conclusion: row.get(9)?,
        outcome: row.get(10)?,
        closed: row.get(11)?,
        effects: row.get(12)?,
        pending_actions: row.get(13)?,
        attachments: row.get(14)?,
        met: Met { claims: met & 1 != 0, actions: met & 2 != 0, questions: met & 4 != 0 },
        used: Usage {
            steps: row.get(16)?,
            attachments: row.get(17)?,
            attachment_bytes: row.get(18)?,
            calls_over_budget: row.get(19)?,
            appended_actions: row.get(20)?,
        },
        update_time: row.get(21)?,
        expire_time: row.get(22)?,
        erase_time: row.get(23)?,
        key: row.get(24)?,
        shortages: row.get(25)?,
        rules: decode(row, 26)?,
    })
}

/// Runs a statement whose parameters are the row's columns in order, with `rules` last if that is given.
fn write(connection: &Writable<'_>, statement: &'static str, run: &State, rules: Option<&[u8]>) -> Result<()> {
    let State { used, met, .. } = run;
    let met = u8::from(met.claims) + 2 * u8::from(met.actions) + 4 * u8::from(met.questions);
    #[rustfmt::skip]
    let columns: [&dyn ToValue; 27] = [
        &run.number, &run.id, &run.create_time, &run.token_binding, &run.migrated_events,
        &run.events, &run.steps, &run.refusals, &run.turns, &run.last_conclusion, &run.outcome, &run.closed,
        &run.effects, &run.pending_actions, &run.attachments, &met,
        &used.steps, &used.attachments, &used.attachment_bytes, &used.calls_over_budget, &used.appended_actions,
        &run.update_time, &run.expire_time, &run.erase_time, &run.key, &run.shortages, &rules,
    ];
    connection.write(statement, &columns[..columns.len() - usize::from(rules.is_none())]).map(drop)
}

pub fn insert(transaction: &mut Transaction<'_>, run: &State) -> Result<()> {
    insert_with_rules(transaction, run, &run.rules.encode_to_vec())?;
    transaction.shared.last_run = Some(run.number);
    listing::note_new_run(transaction, run.number)
}

pub(super) fn insert_with_rules(connection: &Writable<'_>, run: &State, rules: &[u8]) -> Result<()> {
    write(
        connection,
        "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        run,
        Some(rules),
    )
}

/// Leaves `outcome` to `listing::note`, since to name it here would rewrite its index at every step.
pub fn update(connection: &Writable<'_>, run: &State) -> Result<()> {
    let update = "UPDATE runs SET events = ?6, steps = ?7, refusals = ?8, turns = ?9, last_conclusion = ?10,
          closed = ?12, effects = ?13, pending_actions = ?14, attachments = ?15, met = ?16,
          used_steps = ?17, used_attachments = ?18, used_attachment_bytes = ?19, used_calls_over_budget = ?20,
          used_appended_actions = ?21, update_time = ?22, expire_time = ?23, shortages = ?26
        WHERE number = ?1";
    write(connection, update, run, None)
}

/// What [`append`] does with the run's own row.
pub enum Save {
    /// A new run is saved with its first entries.
    Insert,
    Update,
    /// The caller appends many times to a run that has a row, and then calls [`update`] once.
    Later,
}

/// Records entries, with all that follows from them.
pub fn append(transaction: &mut Transaction<'_>, run: &mut State, save: Save, entries: &[Entry]) -> Result<()> {
    let first_sequence = run.record(entries, transaction.now)?;
    match save {
        Save::Insert => insert(transaction, run)?,
        Save::Update => update(transaction, run)?,
        Save::Later => {}
    }
    for (entry, sequence) in entries.iter().zip(first_sequence..) {
        let ledger = change_stock(transaction, run.number, &entry.kind)?;
        let id = EventId { run: run.number, sequence };
        events::insert(transaction, id, transaction.now, entry, ledger)?;
        if let Kind::Action(action) = &entry.kind {
            actions::record(transaction, id, action, entry.digest.as_deref())?;
        }
        if let Some(new) = &entry.attachment {
            // No step makes more than one.
            let body = Body::insert(transaction, new.text.body(), new.text.sha256())?;
            let attachment =
                Attachment { n: run.attachments, title: new.title.clone(), body, create_time: transaction.now };
            attachment.insert(transaction, run.number, new.is_result)?;
        }
        listing::note(transaction, run, &entry.kind, entry.decision.as_deref())?;
        seals::note(transaction, run, sequence, entry)?;
    }
    Ok(())
}

/// Returns the number of the ledger's entry, if the event has one.
fn change_stock(transaction: &mut Transaction<'_>, run: i64, event: &Kind) -> Result<Option<i64>> {
    let (receipt, before, delta) = match event {
        Kind::Reserved(receipt) => {
            let available = i64::from(receipt.remaining) + i64::from(receipt.quantity);
            (receipt, Level { available, revision: receipt.revision as i64 - 1 }, -i64::from(receipt.quantity))
        }
        Kind::Released(receipt) => {
            (receipt, stock::level_of_receipt(transaction, &receipt.item_id)?, receipt.quantity.into())
        }
        _ => return Ok(None),
    };
    let (_, entry) =
        stock::change(transaction, &receipt.item_id, before, delta, Cause::Receipt { id: &receipt.id, run })?;
    Ok(Some(entry))
}
