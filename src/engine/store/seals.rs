//! Sealing each conclusion in the transaction that records it. `seal.proto` defines the hashes.
//!
//! A short turn is hashed when it ends. A long or large one is hashed as it grows, so that no conclusion
//! holds the writer up for all that came before it.

use prost::Message;
use rusqlite::{Connection, OptionalExtension};
use sha2::{Digest, Sha256};

use super::{Transaction, Writable, actions, events, labels, record, values::values};
use crate::{
    api::{
        clock,
        error::{ErrorReason, Result},
        limits::KIB,
        proto::{Conclusion, Event, Run, event::Kind},
        seal::Claims,
    },
    checks::run::{Entry, EventId, State},
};

/// A turn's hash catches up after this many events, and with each event of this size.
const UNHASHED_EVENTS: u32 = 64;
const LARGE_EVENT_BYTES: usize = 16 * KIB;

/// A hash of a list that can be stored and taken up again.
#[derive(Default)]
struct Chain([u8; 32]);

impl Chain {
    fn push(&mut self, item: impl AsRef<[u8]>) {
        self.0 = Sha256::new().chain_update(self.0).chain_update(item).finalize().into();
    }
}

struct Seal {
    sequence: u32,
    jws: String,
}

/// Call it after the entry has been inserted as the run's event `sequence`.
pub(super) fn note(transaction: &Transaction<'_>, run: &State, sequence: u32, entry: &Entry) -> Result<()> {
    match &entry.kind {
        Kind::Concluded(conclusion) => match seal(transaction, run, sequence, entry, conclusion) {
            // A damaged run has to be closed all the same, but the server does not vouch for it.
            Err(error) if error.reason == ErrorReason::DataDamaged && follows_restore(transaction, run, sequence)? => {
                Ok(())
            }
            sealed => sealed,
        },
        // The budget bounds how many reservations a turn has, and a conclusion follows a restore at once.
        Kind::Reserved(_) | Kind::Shortage(_) | Kind::Released(_) | Kind::Restored(_) | Kind::Expired(_) => Ok(()),
        _ if sequence.is_multiple_of(UNHASHED_EVENTS) || event_bytes(transaction, entry)? >= LARGE_EVENT_BYTES => {
            let sealed = latest(transaction, run)?.map_or(0, |seal| seal.sequence);
            let chain = take_turn_hash(transaction, run, sealed, sequence)?;
            transaction.write("INSERT INTO turn_hashes VALUES (?, ?, ?)", values![run.number, sequence, chain.0])?;
            Ok(())
        }
        _ => Ok(()),
    }
}

/// Seals go with their run's words, since the hash of a short reply can be guessed.
pub fn erase(connection: &Writable<'_>, run: &State) -> Result<()> {
    let all = values![events::number(run.number, 0), events::number(run.number, u32::MAX)];
    connection.write("DELETE FROM seals WHERE event BETWEEN ? AND ?", all)?;
    forget_turn_hash(connection, run.number)
}

fn seal(transaction: &Transaction<'_>, run: &State, sequence: u32, entry: &Entry, drawn: &Conclusion) -> Result<()> {
    let previous = if run.turns > 1 { latest(transaction, run)? } else { None };
    let sealed = previous.as_ref().map_or(0, |seal| seal.sequence);
    let time = clock::timestamp(transaction.now);
    let mut conclusion = drawn.clone();
    actions::fill_arguments(transaction, &mut conclusion.actions)?;
    let (kind, decision) = (Some(Kind::Concluded(conclusion)), entry.decision.as_deref().cloned());
    let mut chain = take_turn_hash(transaction, run, sealed, sequence - 1)?;
    chain.push(Event { sequence, time: Some(time), kind, decision, stock: None }.encode_to_vec());

    let jws = transaction.signer.sign(&Claims {
        run_id: run.id.clone(),
        turn: run.turns,
        outcome: drawn.outcome().as_str_name().to_owned(),
        iat: time.seconds,
        text_sha256: sha256(&drawn.text),
        reply_sha256: sha256(&drawn.reply),
        first_event: sealed + 1,
        last_event: sequence,
        events_sha256: const_hex::encode(chain.0),
        run_sha256: const_hex::encode(run_hash(transaction, run)?.0),
        previous_sha256: previous.map(|seal| sha256(&seal.jws)),
    })?;
    let values = values![events::number(run.number, sequence), jws];
    transaction.write("INSERT INTO seals VALUES (?, ?)", values)?;
    Ok(())
}

fn latest(connection: &Connection, run: &State) -> Result<Option<Seal>> {
    let mut select = connection
        .prepare_cached("SELECT event, jws FROM seals WHERE event BETWEEN ? AND ? ORDER BY event DESC LIMIT 1")?;
    let all = [events::number(run.number, 0), events::number(run.number, run.events)];
    let mut seals =
        select.query_and_then(all, |row| Ok(Seal { sequence: events::sequence(row)?, jws: row.get(1)? }))?;
    seals.next().transpose()
}

/// The hash of the events after `sealed`, up to `last`. It goes on from the stored one, which it removes.
fn take_turn_hash(connection: &Writable<'_>, run: &State, sealed: u32, last: u32) -> Result<Chain> {
    let mut select = connection.prepare_cached("SELECT sequence, hash FROM turn_hashes WHERE run = ?")?;
    let stored = select.query_row([run.number], |row| Ok((row.get(0)?, Chain(row.get(1)?)))).optional()?;
    if stored.is_some() {
        forget_turn_hash(connection, run.number)?;
    }
    let (hashed, mut chain) = stored.unwrap_or((sealed, Chain::default()));
    if hashed < last {
        record::scan(connection, run, hashed, |event| {
            chain.push(event.encode_to_vec());
            event.sequence < last
        })?;
    }
    Ok(chain)
}

fn forget_turn_hash(connection: &Writable<'_>, run: i64) -> Result<()> {
    connection.write("DELETE FROM turn_hashes WHERE run = ?", values![run])?;
    Ok(())
}

fn run_hash(connection: &Connection, run: &State) -> Result<Chain> {
    let (rules, create_time) = (Some(run.rules.clone()), Some(clock::timestamp(run.create_time)));
    let mut chain = Chain::default();
    chain.push(Run { id: run.id.clone(), rules, create_time, ..Run::default() }.encode_to_vec());
    let unsealed = labels::unsealed(connection, run.number)?;
    for (name, value) in
        labels::of_run(connection, run.number)?.into_iter().filter(|(name, _)| !unsealed.contains(name))
    {
        chain.push(name);
        chain.push(value);
    }
    Ok(chain)
}

/// About how much there is to hash of the entry's event.
fn event_bytes(connection: &Connection, entry: &Entry) -> Result<usize> {
    let stored_apart = match &entry.kind {
        Kind::Action(action) if action.arguments_json.is_empty() => {
            actions::describe(connection, action.clone())?.arguments_bytes
        }
        _ => 0,
    };
    Ok(entry.kind.encoded_len() + entry.decision.as_ref().map_or(0, Message::encoded_len) + stored_apart)
}

fn follows_restore(connection: &Connection, run: &State, sequence: u32) -> Result<bool> {
    let before = EventId { run: run.number, sequence: sequence - 1 };
    Ok(matches!(events::get(connection, before)?, Some(Kind::Restored(_))))
}

fn sha256(text: &str) -> String {
    const_hex::encode(Sha256::digest(text))
}
