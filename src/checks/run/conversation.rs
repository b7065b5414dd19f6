//! A run's record as a conversation, so that a reply in a run is judged by the same code as one in a transcript.

use std::{collections::HashSet, sync::Arc};

use serde_json::{Value, json};

use super::RESERVE;
use crate::{
    api::{
        error::Result,
        proto::{Action, ActionState, Document, Event, Prompt, PromptKind, Receipt, ToolDescription, event::Kind},
    },
    checks::{
        text::Text,
        transcript::{Call, Conversation, Item, Passage, Reply, State, Tool, Unreadable},
    },
};

/// How far back a pending call is looked for.
const LATEST_ITEMS: usize = 64;

/// The texts that events refer to.
pub trait StoredTexts {
    /// An attachment, or a version that was read. `None` if that is no longer current.
    fn text(&mut self, id: &str, sha256: &str) -> Result<Option<Arc<Text>>>;
    fn arguments(&mut self, action: &Action) -> Result<String>;
}

/// `events` are in order, and need not be all.
pub fn conversation(events: Vec<Event>, texts: &mut impl StoredTexts) -> Result<Conversation> {
    let mut builder = Builder {
        texts,
        conversation: Conversation { has_tools: true, ..Conversation::default() },
        ended: HashSet::new(),
        shown: HashSet::new(),
    };
    for event in &events {
        match &event.kind {
            Some(Kind::Released(receipt)) => {
                builder.ended.insert(receipt.id.clone());
            }
            Some(Kind::Action(action)) if action.state() != ActionState::Pending => {
                builder.ended.insert(action.id.clone());
            }
            _ => {}
        }
    }
    // A result is attached directly before its action ends, and is shown with that.
    let mut events = events.into_iter().peekable();
    while let Some(event) = events.next() {
        let next = events.peek().and_then(|next| next.kind.as_ref());
        if !matches!((&event.kind, next), (Some(Kind::Attached(text)), Some(Kind::Action(action))) if action.result_document_id == text.id)
        {
            builder.add(event)?;
        }
    }
    Ok(builder.conversation)
}

struct Builder<'a, T> {
    texts: &'a mut T,
    conversation: Conversation,
    /// The ids of the receipts that were released, and of the actions that ended.
    ended: HashSet<String>,
    /// The id and hash of each source so far.
    shown: HashSet<(String, String)>,
}

impl<T: StoredTexts> Builder<'_, T> {
    fn add(&mut self, Event { sequence, kind, stock, .. }: Event) -> Result<()> {
        use ActionState::{Failed, Succeeded};
        let id = format!("event {sequence}");
        let own_call = |tool: &str, arguments: Value, state, result: Value| {
            let (result, state) = (Some(Passage::new(&id, result.to_string())), State::Known(state));
            let (id, tool, arguments_json) = (id.clone(), tool.to_owned(), arguments.to_string());
            Item::Call(Call { id, tool, arguments_json, result, state, ..Call::default() })
        };
        let requested = |receipt: &Receipt| json!({"item_id": receipt.item_id, "quantity": receipt.quantity});
        let item = match kind {
            Some(Kind::Read(document) | Kind::Attached(document)) => {
                self.add_source(document)?;
                let Some(stock) = stock else { return Ok(()) };
                let result = json!({"item_id": stock.item_id, "in_stock": stock.available});
                own_call("read_stock", json!({}), Succeeded, result)
            }
            Some(Kind::Reserved(receipt)) if self.ended.contains(&receipt.id) => {
                let result = json!({"error": "the reservation has since been released", "receipt_id": receipt.id});
                own_call(RESERVE, requested(&receipt), Failed, result)
            }
            Some(Kind::Reserved(receipt)) => {
                let result = json!({"receipt_id": receipt.id, "item_id": receipt.item_id, "quantity": receipt.quantity, "remaining": receipt.remaining});
                own_call(RESERVE, requested(&receipt), Succeeded, result)
            }
            Some(Kind::Released(receipt)) => {
                own_call("release_reservation", requested(&receipt), Succeeded, json!({"receipt_id": receipt.id}))
            }
            Some(Kind::Shortage(shortage)) => {
                let result = json!({"error": "not enough in stock", "item_id": shortage.item_id, "requested": shortage.requested, "available": shortage.available});
                own_call(RESERVE, json!({"item_id": shortage.item_id, "quantity": shortage.requested}), Failed, result)
            }
            Some(Kind::Denied(tool)) => {
                own_call(&tool, json!({}), Failed, json!({"error": "the run's rules do not allow this tool"}))
            }
            Some(Kind::Searched(searched)) => {
                own_call("search", json!({}), Succeeded, json!({"document_ids": searched.document_ids}))
            }
            Some(Kind::Missed(_)) => own_call("read", json!({}), Failed, json!({"error": "not found"})),
            Some(Kind::Action(action)) if action.state() == ActionState::Pending && self.ended.contains(&action.id) => {
                return Ok(());
            }
            Some(Kind::Action(action)) => Item::Call(self.call(action)?),
            Some(Kind::Prompt(prompt)) => {
                self.add_prompt(id, prompt);
                return Ok(());
            }
            Some(Kind::Concluded(_)) => Item::NewTurn,
            Some(Kind::Restored(_)) => Item::Unreadable(Unreadable::History),
            Some(Kind::Refused(_) | Kind::Expired(_) | Kind::Adopted(_) | Kind::Delivery(_)) | None => return Ok(()),
        };
        self.conversation.items.push(item);
        Ok(())
    }

    fn add_source(&mut self, Document { id, sha256, title, .. }: Document) -> Result<()> {
        if self.shown.insert((id.clone(), sha256.clone()))
            && let Some(text) = self.texts.text(&id, &sha256)?
        {
            // What a call that is still pending has returned so far is attached under its tool's name.
            let mut latest = self.conversation.items.iter_mut().rev().take(LATEST_ITEMS);
            let pending = latest.find_map(|item| match item {
                Item::Call(Call { tool, state: State::PENDING, result: result @ None, .. }) if *tool == title => {
                    Some(result)
                }
                _ => None,
            });
            match (pending, Passage { id, title, text }) {
                (Some(result), passage) => *result = Some(passage),
                (None, passage) => self.conversation.items.push(Item::Source(passage)),
            }
        }
        Ok(())
    }

    fn call(&mut self, action: Action) -> Result<Call> {
        let arguments_json = if action.arguments_omitted { String::new() } else { self.texts.arguments(&action)? };
        let (state, Action { id, tool, result_document_id, error, .. }) = (action.state(), action);
        let result = if state == ActionState::Pending {
            None
        } else if result_document_id.is_empty() {
            Some(Passage::new(&id, error))
        } else {
            self.texts.text(&result_document_id, "")?.map(|text| Passage {
                id: result_document_id,
                title: tool.clone(),
                text,
            })
        };
        Ok(Call { id, tool, arguments_json, result, state: State::Known(state), ..Call::default() })
    }

    fn add_prompt(&mut self, id: String, prompt: Prompt) {
        let Conversation { tools, items, .. } = &mut self.conversation;
        match prompt.kind() {
            PromptKind::System => items.push(Item::System(Passage::new(id, prompt.text))),
            PromptKind::User => items.push(Item::User(Passage::new(id, prompt.text))),
            PromptKind::Tools => {
                let described: HashSet<_> = prompt.tools.iter().map(|tool| &tool.name).collect();
                tools.retain(|earlier| !described.contains(&earlier.name));
                let tool = |ToolDescription { name, description, read_only }| Tool {
                    name,
                    description,
                    read_only,
                    ..Tool::default()
                };
                tools.extend(prompt.tools.into_iter().map(tool));
            }
            PromptKind::Unreadable | PromptKind::Unspecified => items.push(Item::Unreadable(Unreadable::Content)),
            PromptKind::Assistant => items.push(Item::Reply(Reply::new(prompt.text))),
            PromptKind::MissingHistory => items.push(Item::Unreadable(Unreadable::History)),
        }
    }
}
