//! Actions: finding them in the record, their arguments, and which of them are pending.

use std::ops::ControlFlow;

use rusqlite::{Connection, OptionalExtension};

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
    checks::run::{EventId, RecordedAction, State},
};

/// How `begun_calls` has an action that stands for no call of a transcript yet.
pub(super) fn request_key(tool: &str, digest: &str) -> String {
    format!("{tool} {digest}")
}

pub(super) fn first_id(action: &Action) -> Result<EventId> {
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
            let request = request_key(&action.tool, digest);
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
    Ok(begun_at(connection, run, event.sequence)?.filter(|found| found.action.id == id))
}

/// The action whose first event has this sequence.
pub(super) fn begun_at(connection: &Connection, run: &State, sequence: u32) -> Result<Option<RecordedAction>> {
    match events::get(connection, EventId { run: run.number, sequence })? {
        Some(Kind::Action(begun)) if first_id(&begun)?.sequence == sequence => latest(connection, run, begun).map(Some),
        _ => Ok(None),
    }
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
