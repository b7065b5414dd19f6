//! Actions: finding them in the record, their arguments, and which of them are pending.

use std::ops::ControlFlow;

use rusqlite::{Connection, OptionalExtension, params};

use super::{
    Writable, damaged,
    events::{self, BEGUN, By, ENDED},
    values::values,
};
use crate::{
    api::{
        error::Result,
        proto::{Action, ActionState, event::Kind},
    },
    checks::run::{EventId, RecordedAction, State, decide::NewCall},
};

/// So many equal actions are compared with a transcript's call, which bounds the writer's work.
const COMPARED: usize = 32;

fn first_id(action: &Action) -> Result<EventId> {
    EventId::parse(&action.id).ok_or_else(|| damaged("an action has a malformed id"))
}

/// The key of the row of the action's first event.
fn first_event(action: &Action) -> Result<i64> {
    first_id(action).map(|id| events::number(id.run, id.sequence))
}

/// Stores what goes beside an action's event. `digest` is that of new arguments.
pub(super) fn record(connection: &Writable<'_>, id: EventId, action: &Action, digest: Option<&str>) -> Result<()> {
    let event = events::number(id.run, id.sequence);
    if let Some(digest) = digest {
        let values = values![event, digest, action.arguments_json];
        connection.write("INSERT INTO arguments VALUES (?, ?, ?)", values)?;
        if !action.appended {
            let request = unpaired_key(&action.tool, digest);
            connection.write("INSERT INTO begun_calls VALUES (?, ?, ?)", values![id.run, request, id.sequence])?;
        }
    }
    if action.state() == ActionState::Pending {
        connection.write("INSERT INTO pending_actions VALUES (?)", values![event])?;
    } else {
        connection.write("DELETE FROM pending_actions WHERE event = ?", values![first_event(action)?])?;
    }
    Ok(())
}

pub fn arguments(connection: &Connection, action: &Action) -> Result<String> {
    let mut select = connection.prepare_cached("SELECT json FROM arguments WHERE event = ?")?;
    let json = select.query_row([first_event(action)?], |row| row.get(0)).optional()?;
    json.ok_or_else(|| damaged(format_args!("the arguments of action {} are gone", action.id)))
}

/// Gives stored actions their arguments, unless they say that those are omitted.
pub fn fill_arguments<'a>(connection: &Connection, actions: impl IntoIterator<Item = &'a mut Action>) -> Result<()> {
    for action in actions.into_iter().filter(|action| !action.arguments_omitted) {
        action.arguments_json = arguments(connection, action)?;
    }
    Ok(())
}

pub(super) fn describe(connection: &Connection, action: Action) -> Result<RecordedAction> {
    let mut select = connection.prepare_cached("SELECT digest, octet_length(json) FROM arguments WHERE event = ?")?;
    let found: Option<(String, u32)> = select.query_row([first_event(&action)?], |row| row.try_into()).optional()?;
    let (arguments_digest, bytes) = found.unwrap_or_default();
    Ok(RecordedAction { action, arguments_digest, arguments_bytes: bytes as usize })
}

/// The action as it ended, if it has.
fn latest(connection: &Connection, run: &State, begun: Action) -> Result<RecordedAction> {
    match events::latest(connection, run, ENDED, By::Key(&begun.id))? {
        Some((_, Kind::Action(ended))) => describe(connection, ended),
        _ => describe(connection, begun),
    }
}

pub fn with_key(connection: &Connection, run: &State, key: &str) -> Result<Option<RecordedAction>> {
    match events::latest(connection, run, BEGUN, By::Key(key))? {
        Some((_, Kind::Action(begun) | Kind::Adopted(begun))) => latest(connection, run, begun).map(Some),
        _ => Ok(None),
    }
}

pub fn with_id(connection: &Connection, run: &State, id: &str) -> Result<Option<RecordedAction>> {
    let Some(event) = EventId::parse(id).filter(|event| event.run == run.number) else { return Ok(None) };
    match events::get(connection, event)? {
        Some(Kind::Action(begun)) if begun.id == id => latest(connection, run, begun).map(Some),
        _ => Ok(None),
    }
}

fn unpaired_key(tool: &str, digest: &str) -> String {
    format!("{tool} {digest}")
}

fn announced_key((tool, digest): (&str, &str)) -> String {
    format!("\n{}", unpaired_key(tool, digest))
}

/// Notes whether a transcript's call, which has this action, is still to be made. BeginAction can then adopt it.
pub fn set_announced(connection: &Writable<'_>, call: &NewCall, action: &Action) -> Result<()> {
    let Some(key) = call.request().map(announced_key) else { return Ok(()) };
    let id = first_id(action)?;
    let change = match call.is_announced() {
        true => "INSERT OR IGNORE INTO begun_calls VALUES (?, ?, ?)",
        false => "DELETE FROM begun_calls WHERE run = ? AND key = ? AND sequence = ?",
    };
    connection.write(change, values![id.run, key, id.sequence]).map(drop)
}

/// The oldest call, of the current turn if it has one, with this tool and digest that a transcript has announced, and that is still pending.
pub fn announced(connection: &Connection, run: &State, request: (&str, &str)) -> Result<Option<Action>> {
    let mut select = connection.prepare_cached(
        "SELECT events.event FROM begun_calls JOIN events ON number = run << 32 | sequence
         JOIN pending_actions ON pending_actions.event = number
         WHERE run = ? AND begun_calls.key = ? ORDER BY sequence <= ?, sequence",
    )?;
    let mut found = select
        .query_and_then(params![run.number, announced_key(request), run.last_conclusion], |row| events::kind(row, 0))?;
    Ok(if let Some(Kind::Action(action)) = found.next().transpose()? { Some(action) } else { None })
}

/// From now on, an announced action is paired with its transcript's call as if BeginAction had begun it.
pub(super) fn adopt(connection: &Writable<'_>, action: &Action) -> Result<()> {
    let (id, event) = (first_id(action)?, first_event(action)?);
    let update =
        "UPDATE begun_calls SET key = (SELECT key FROM events WHERE number = ?) WHERE run = ? AND sequence = ?";
    connection.write(update, values![event, id.run, id.sequence]).map(drop)
}

/// Whether an action of BeginAction stands for the transcript's call with this key.
pub fn is_paired(connection: &Connection, run: &State, key: &str) -> Result<bool> {
    let mut select = connection.prepare_cached("SELECT 1 FROM begun_calls WHERE run = ? AND key = ?")?;
    Ok(select.exists(params![run.number, key])?)
}

/// Lets an action of BeginAction stand for the call from now on. Returns false if none fits.
pub fn pair(connection: &Writable<'_>, run: &State, call: &NewCall, key: &str) -> Result<bool> {
    let Some(request) = call.request().map(|(tool, digest)| unpaired_key(tool, digest)) else { return Ok(false) };
    let mut select =
        connection.prepare_cached("SELECT sequence FROM begun_calls WHERE run = ? AND key = ? ORDER BY sequence")?;
    let (mut sequences, mut begun) = (Vec::new(), Vec::new());
    for sequence in select.query_map(params![run.number, request], |row| row.get(0))?.take(COMPARED) {
        let sequence: u32 = sequence?;
        if let Some(Kind::Action(action)) = events::get(connection, EventId { run: run.number, sequence })? {
            sequences.push(sequence);
            begun.push(latest(connection, run, action)?.action);
        }
    }
    let Some(index) = call.position_among(&begun) else { return Ok(false) };
    let update = "UPDATE begun_calls SET key = ? WHERE run = ? AND key = ? AND sequence = ?";
    connection.write(update, values![key, run.number, request, sequences[index]])?;
    Ok(true)
}

/// The actions that began before the current turn and have not ended, oldest first.
pub(super) fn pending_from_earlier(connection: &Connection, run: &State) -> Result<Vec<RecordedAction>> {
    let mut select = connection.prepare_cached(
        "SELECT events.event FROM pending_actions JOIN events ON number = pending_actions.event
         WHERE pending_actions.event BETWEEN ? AND ? ORDER BY pending_actions.event",
    )?;
    let earlier = [events::number(run.number, 1), events::number(run.number, run.last_conclusion)];
    let pending = select.query_and_then(earlier, |row| match events::kind(row, 0)? {
        Kind::Action(action) => describe(connection, action),
        _ => Err(damaged("a pending action has no event")),
    })?;
    pending.collect()
}

/// Visits the actions of a tool that succeeded before the current turn, newest first, while `visit` returns true.
pub fn succeeded_earlier(
    connection: &Connection,
    run: &State,
    tool: &str,
    mut visit: impl FnMut(&Action) -> Result<bool>,
) -> Result<()> {
    events::search(connection, run.number, run.last_conclusion, (ENDED, By::Subject(tool)), |_, kind| match kind {
        Kind::Action(action) if visit(&action)? => Ok(ControlFlow::Continue(())),
        _ => Ok(ControlFlow::Break(())),
    })?;
    Ok(())
}
