//! AppendMessages.

use std::collections::HashMap;

use rusqlite::Connection;

use super::{Caller, Executor, actions::end};
use crate::{
    api::{
        error::Result,
        limits,
        proto::{Action, ActionState, AppendMessagesRequest, AppendMessagesResponse},
        validate,
    },
    checks::{
        run::{
            State, Step,
            decide::{self, NewCall, NewItem},
        },
        text,
        transcript::{self, Item, Unreadable},
    },
    engine::store::{Transaction, actions, attachments::Attachment, calls, conversations, runs},
};

impl Executor {
    pub async fn append_messages(
        &self,
        caller: &Caller,
        request: AppendMessagesRequest,
    ) -> Result<AppendMessagesResponse> {
        let AppendMessagesRequest { run_id, transcript_json, idempotency_key, omitted_arguments } = request;
        let name = caller.existing_run(&run_id)?;
        validate::required("transcript_json", &transcript_json)?;
        validate::optional_name("idempotency_key", &idempotency_key)?;
        validate::each("omitted_arguments", &omitted_arguments, limits::LIST_ITEMS, |name| {
            validate::name("name", name)
        })?;
        let run = self.find_run(&name)?;
        // Most of a growing conversation is recorded already, and the writer is spared finding that out.
        let find_new = || -> Result<_> {
            let mut conversation = transcript::read(&transcript_json)?;
            transcript::omit_arguments(&mut conversation.items, &omitted_arguments);
            let keys = self.readers.read(|connection| complete_calls(connection, &run, &mut conversation.items))?;
            let mut items = decide::new_items(conversation, &[], &idempotency_key, &self.reply_settings)?;
            for item in &mut items {
                if let NewItem::Call(call) = item
                    && let Some(key) = keys.get(&call.id_digest)
                {
                    call.continue_from(key);
                }
            }
            self.readers.snapshot(|connection| unrecorded(connection, &run, &items))
        };
        let items = self.compute(transcript_json.len(), find_new).await?;
        if items.is_empty() {
            return Ok(AppendMessagesResponse { appended: 0 });
        }
        let appended = self.writer.write(move |transaction| {
            let mut run = name.find(transaction)?;
            let events_before = run.events;
            items.iter().try_for_each(|item| append(transaction, &mut run, item))?;
            runs::update(transaction, &run)?;
            Ok(run.events - events_before)
        });
        Ok(AppendMessagesResponse { appended: appended.await? })
    }
}

/// Gives each result that comes without its call the one that an earlier request has announced, or else makes it a mere
/// text. Returns the keys of those calls, by the digests of their ids.
fn complete_calls(connection: &Connection, run: &State, items: &mut Vec<Item>) -> Result<HashMap<String, String>> {
    let mut keys = HashMap::new();
    for mut item in std::mem::take(items) {
        if let Item::Call(call) = &mut item
            && call.tool.is_empty()
            && let Some(result) = call.result.clone()
        {
            let id_digest = text::sha256_hex(call.id.as_bytes());
            if let Some((key, action)) = calls::with_id(connection, run, &id_digest)? {
                (call.tool, call.arguments_json) = (action.tool, action.arguments_json);
                keys.insert(id_digest, key);
                // The reader took it for a sign that the history was cut.
                items.pop_if(|last| matches!(last, Item::Unreadable(Unreadable::History)));
            } else {
                item = Item::Source(result);
            }
        }
        items.push(item);
    }
    Ok(keys)
}

pub(super) fn unrecorded(connection: &Connection, run: &State, items: &[NewItem]) -> Result<Vec<NewItem>> {
    let mut new = Vec::new();
    for item in items {
        if !is_recorded(connection, run, item)? {
            new.push(item.clone());
        }
    }
    validate::each("the list of new messages", &new, limits::APPENDED_ITEMS, |_| Ok(()))?;
    Ok(new)
}

fn is_recorded(connection: &Connection, run: &State, item: &NewItem) -> Result<bool> {
    if run.events == 0 {
        return Ok(false);
    }
    Ok(match item {
        NewItem::Prompt { key, .. } => conversations::has_prompt(connection, run, key)?,
        NewItem::Text(new) => Attachment::by_content(connection, run.number, &new.title, new.text.sha256())?.is_some(),
        NewItem::Call(call) => match find_call(connection, run, call)? {
            (_, Found::Appended(action)) => action.state() != ActionState::Pending,
            (_, Found::Paired) => call.result().map_or(Ok(true), |result| is_recorded(connection, run, &result))?,
            (_, Found::Nothing) => false,
        },
    })
}

/// What a run has for a transcript's call.
enum Found {
    /// An action of BeginAction.
    Paired,
    Appended(Box<Action>),
    Nothing,
}

/// With the call's key.
fn find_call(connection: &Connection, run: &State, call: &NewCall) -> Result<(String, Found)> {
    let mut skipped = 0;
    loop {
        let key = call.key(skipped);
        if let Some(begun) = calls::paired(connection, run, &key)? {
            // It may have been paired before it had a result. One that is on record has been weighed already.
            match call.result().filter(|_| call.contradicts(&begun)) {
                Some(result) if !is_recorded(connection, run, &result)? => skipped += 1,
                _ => return Ok((key, Found::Paired)),
            }
            continue;
        }
        match actions::with_key(connection, run, &key)? {
            Some(other) if !call.ending.agrees_with(&other.action) => skipped += 1,
            found => return Ok((key, found.map_or(Found::Nothing, |found| Found::Appended(found.action.into())))),
        }
    }
}

/// The caller saves the run's row.
pub(super) fn append(transaction: &mut Transaction<'_>, run: &mut State, item: &NewItem) -> Result<()> {
    let now = transaction.now;
    match item {
        NewItem::Prompt { .. } | NewItem::Text(_) if is_recorded(transaction, run, item)? => Ok(()),
        NewItem::Prompt { key, prompt } => take(transaction, decide::append_prompt(run, key, prompt), run),
        NewItem::Text(new) => take(transaction, decide::append_result(run, new, now), run),
        NewItem::Call(call) => {
            let (key, found) = find_call(transaction, run, call)?;
            let is_new = matches!(found, Found::Nothing);
            let action = match found {
                Found::Appended(ended) if ended.state() != ActionState::Pending => return Ok(()),
                Found::Appended(pending) => *pending,
                Found::Nothing if !calls::pair(transaction, run, call, &key)? => {
                    take(transaction, decide::append_call(run, call, &key, now), run)?
                }
                _ => return call.result().map_or(Ok(()), |result| append(transaction, run, &result)),
            };
            if call.is_announced() || !is_new {
                calls::set_announced(transaction, call, &action)?;
            }
            let ending = end(transaction, run, action, &call.ending)?;
            take(transaction, ending, run).map(drop)
        }
    }
}

/// An error undoes the whole request.
pub(super) fn take<R>(transaction: &mut Transaction<'_>, step: Step<R>, run: &mut State) -> Result<R> {
    runs::append(transaction, run, runs::Save::Later, &step.entries)?;
    step.reply
}
