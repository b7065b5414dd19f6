//! Which action stands for a call that reaches a run more than once: through BeginAction, and in transcripts.

use rusqlite::{Connection, OptionalExtension, params};

use super::{Writable, actions, events, values::values};
use crate::{
    api::{
        error::Result,
        limits::KIB,
        proto::{Action, ActionState},
    },
    checks::run::{
        State,
        decide::{CallRequest, NewCall},
    },
};

/// So many actions are compared with a call, which bounds the writer's work. Larger arguments must be equal.
const COMPARED: u32 = 32;
const COMPARED_BYTES: usize = 64 * KIB;
/// What starts the two keys of a call that a transcript has shown without a result.
const BY_REQUEST: &str = "\n";
const BY_ID: &str = "\r";

/// The actions under keys that start with `prefix` which may be this call, each with its key.
fn alike(
    connection: &Connection,
    run: &State,
    prefix: &str,
    request: &CallRequest<'_>,
) -> Result<Vec<(String, Action)>> {
    let key = |digest| format!("{prefix}{}", actions::request_key(request.tool, digest));
    let mut select = connection
        .prepare_cached("SELECT key, sequence FROM begun_calls WHERE run = ? AND key BETWEEN ? AND ? LIMIT ?")?;
    let mut found = Vec::new();
    for (first, last) in [(key(request.digest), key(request.digest)), (key(""), key("~"))] {
        for row in select.query_map(params![run.number, first, last, COMPARED], |row| <(String, u32)>::try_from(row))? {
            let (key, sequence) = row?;
            let Some(recorded) = actions::begun_at(connection, run, sequence)? else { continue };
            let is_comparable = recorded.action.tool == request.tool
                && recorded.arguments_bytes.max(request.arguments_json.len()) <= COMPARED_BYTES;
            if first == last || (is_comparable && request.is_like(&actions::arguments(connection, &recorded.action)?)) {
                found.push((key, recorded.action));
            }
        }
        if !found.is_empty() {
            break;
        }
    }
    Ok(found)
}

/// Notes whether a transcript's call, which has this action, is still to be made. BeginAction can then adopt it.
pub fn set_announced(connection: &Writable<'_>, call: &NewCall, action: &Action) -> Result<()> {
    let (Some(request), id) = (call.request(), actions::first_id(action)?) else { return Ok(()) };
    let key = format!("{BY_REQUEST}{}", actions::request_key(request.tool, request.digest));
    if !call.is_announced() {
        let delete = "DELETE FROM begun_calls WHERE run = ? AND key = ? AND sequence = ?";
        return connection.write(delete, values![id.run, key, id.sequence]).map(drop);
    }
    for key in [key, format!("{BY_ID}{}", call.id_digest)] {
        connection.write("INSERT OR IGNORE INTO begun_calls VALUES (?, ?, ?)", values![id.run, key, id.sequence])?;
    }
    Ok(())
}

/// The oldest such call that is still to be made, of the current turn if that has one.
pub fn announced(connection: &Connection, run: &State, request: &CallRequest<'_>) -> Result<Option<Action>> {
    let mut waiting = alike(connection, run, BY_REQUEST, request)?;
    waiting.retain(|(_, action)| action.state() == ActionState::Pending);
    let is_earlier = |action: &Action| actions::first_id(action).is_ok_and(|id| id.sequence <= run.last_conclusion);
    Ok(waiting.into_iter().map(|(_, action)| action).min_by_key(is_earlier))
}

/// The latest announced call with this id, with its arguments, and the key that it was appended under.
pub fn with_id(connection: &Connection, run: &State, id_digest: &str) -> Result<Option<(String, Action)>> {
    let mut select = connection.prepare_cached(
        "SELECT events.key, sequence FROM begun_calls JOIN events ON number = run << 32 | sequence
         WHERE run = ? AND begun_calls.key = ? ORDER BY sequence DESC",
    )?;
    let found =
        select.query_row(params![run.number, format!("{BY_ID}{id_digest}")], |row| <(String, u32)>::try_from(row));
    let Some((key, sequence)) = found.optional()? else { return Ok(None) };
    let mut action = actions::begun_at(connection, run, sequence)?.map(|recorded| recorded.action);
    actions::fill_arguments(connection, &mut action)?;
    Ok(action.map(|action| (key, action)))
}

/// From now on, an announced action is paired with its transcript's call as if BeginAction had begun it.
pub fn adopt(connection: &Writable<'_>, action: &Action) -> Result<()> {
    let id = actions::first_id(action)?;
    let update = "UPDATE begun_calls SET key = (SELECT key FROM events WHERE number = ?)
                  WHERE run = ? AND key BETWEEN ? AND ? AND sequence = ?";
    let (event, last) = (events::number(id.run, id.sequence), format!("{BY_REQUEST}{}", char::MAX));
    connection.write(update, values![event, id.run, BY_REQUEST, last, id.sequence]).map(drop)
}

/// The action of BeginAction that stands for the transcript's call with this key.
pub fn paired(connection: &Connection, run: &State, key: &str) -> Result<Option<Action>> {
    let mut select = connection.prepare_cached("SELECT sequence FROM begun_calls WHERE run = ? AND key = ?")?;
    let Some(sequence) = select.query_row(params![run.number, key], |row| row.get(0)).optional()? else {
        return Ok(None);
    };
    Ok(actions::begun_at(connection, run, sequence)?.map(|recorded| recorded.action))
}

/// Lets an action of BeginAction stand for the call from now on. Returns false if none fits.
pub fn pair(connection: &Writable<'_>, run: &State, call: &NewCall, key: &str) -> Result<bool> {
    let Some(request) = call.request() else { return Ok(false) };
    let (keys, begun): (Vec<_>, Vec<_>) = alike(connection, run, "", &request)?.into_iter().unzip();
    let Some(index) = call.position_among(&begun) else { return Ok(false) };
    let update = "UPDATE begun_calls SET key = ? WHERE run = ? AND key = ? AND sequence = ?";
    connection.write(update, values![key, run.number, keys[index], actions::first_id(&begun[index])?.sequence])?;
    Ok(true)
}
