//! AppendMessages: a conversation's items become events, each of them once.
//!
//! An item is known by its content and by how many equal ones precede it in its request. So a request may hold the
//! whole conversation, only its end, or only what is new.

use std::{borrow::Cow, collections::HashMap};

use prost::Message;

use super::{CallRequest, Ending, arguments_digest, attach::next_attachment, hashed};
use crate::{
    api::{
        clock::Micros,
        error::{Error, ErrorReason, Result},
        limits,
        proto::{Action, ActionState, Prompt, PromptKind, ToolDescription, event::Kind},
        validate,
    },
    checks::{
        reply::{Effect, Settings},
        run::{Entry, NewAttachment, State, Step},
        text,
        transcript::{Call, Conversation, Item, Passage, Tool, Unreadable},
    },
};

/// More than any vendor allows. It keeps a conclusion that lists many appended actions within a response.
const TOOL_NAME_BYTES: usize = 128;

/// What a conversation adds to a run's record.
#[derive(Clone)]
pub enum NewItem {
    Prompt {
        key: String,
        prompt: Prompt,
    },
    /// A source, or the result of a tool that only reads.
    Text(NewAttachment),
    Call(NewCall),
}

/// A call that may have changed something.
#[derive(Clone)]
pub struct NewCall {
    identity: String,
    /// How many equal calls precede it in its request.
    occurrence: u32,
    /// Of the id that the transcript gives it.
    pub id_digest: String,
    tool: String,
    /// With their digest. `None` if they pass a limit.
    arguments: Option<(String, String)>,
    pub ending: Ending,
}

impl NewItem {
    /// A run that has as many pending actions as it can hold keeps only a further call's result.
    pub fn within_limits(&self, run: &State) -> Cow<'_, Self> {
        match self {
            Self::Call(call)
                if call.ending.state == ActionState::Pending && run.pending_actions + 1 >= limits::PENDING_ACTIONS =>
            {
                Cow::Owned(call.as_text())
            }
            _ => Cow::Borrowed(self),
        }
    }
}

impl NewCall {
    /// Some models repeat their ids, so an equal call that ended otherwise is another one, and is `skipped`.
    /// No caller's key has a tab.
    pub fn key(&self, skipped: u32) -> String {
        format!("\t{}-{}", self.identity, self.occurrence + skipped)
    }

    /// Makes it the call that an earlier request has appended under this key.
    pub fn continue_from(&mut self, key: &str) {
        if let Some((identity, Ok(occurrence))) =
            key.trim_start().split_once('-').map(|(identity, rest)| (identity, rest.parse()))
        {
            (self.identity, self.occurrence) = (identity.to_owned(), occurrence);
        }
    }

    pub fn request(&self) -> Option<CallRequest<'_>> {
        self.arguments.as_ref().map(|(arguments_json, digest)| CallRequest { tool: &self.tool, arguments_json, digest })
    }

    /// Whether it has ended otherwise than the action that it was taken for, and so is another call.
    pub fn contradicts(&self, action: &Action) -> bool {
        !self.ending.agrees_with(action) && action.state() != self.ending.state
    }

    /// Which of the actions that BeginAction recorded for the same request is this call.
    /// A harness may word a result otherwise for its model, so one that ended alike will do.
    pub fn position_among(&self, begun: &[Action]) -> Option<usize> {
        let agrees = |action: &Action| self.ending.agrees_with(action);
        (begun.iter().position(|action| action.state() != ActionState::Pending && agrees(action)))
            .or_else(|| begun.iter().position(|action| !self.contradicts(action)))
    }

    /// All that it adds to such an action. Only EndAction ends that, since the harness knows more than its model.
    pub fn result(&self) -> Option<NewItem> {
        (!self.ending.result.body().is_empty()).then(|| self.as_text())
    }

    /// Whether the model has only asked for it so far.
    pub fn is_announced(&self) -> bool {
        self.ending.state == ActionState::Pending && self.ending.result.body().is_empty()
    }

    fn as_text(&self) -> NewItem {
        NewItem::Text(NewAttachment { title: self.tool.clone(), text: self.ending.result.clone(), is_result: true })
    }
}

/// `recorded` came before the conversation's items, and are only counted.
pub fn new_items(
    conversation: Conversation,
    recorded: &[&Item],
    request_key: &str,
    settings: &Settings,
) -> Result<Vec<NewItem>> {
    let mut identities = Identities { request_key, counts: HashMap::new() };
    for item in recorded {
        match item {
            Item::User(passage) => drop(identities.prompt(prompt(PromptKind::User, passage.text.body()))),
            Item::Call(call) => drop(identities.of_call(call)),
            _ => {}
        }
    }
    let Conversation { tools, items, .. } = conversation;
    let mut new = Vec::new();
    if !tools.is_empty() {
        let describe = |tool: &Tool| ToolDescription {
            name: tool.name.clone(),
            description: tool.description.clone(),
            read_only: tool.read_only,
        };
        let tools = tools.iter().map(describe).collect();
        new.push(identities.prompt(Prompt { tools, ..prompt(PromptKind::Tools, "") }));
    }
    let tools: HashMap<_, _> = tools.iter().map(|tool| (&tool.name, tool)).collect();
    let effect = |call: &Call| match tools.get(&call.tool) {
        Some(tool) => settings.effect(tool),
        None => settings.effect(&Tool { name: call.tool.clone(), ..Tool::default() }),
    };
    for item in items {
        new.push(match item {
            Item::System(passage) => identities.prompt(prompt(PromptKind::System, passage.text.body())),
            Item::User(passage) => identities.prompt(prompt(PromptKind::User, passage.text.body())),
            Item::Unreadable(Unreadable::Content) => identities.prompt(prompt(PromptKind::Unreadable, "")),
            Item::Unreadable(Unreadable::History) => identities.prompt(prompt(PromptKind::MissingHistory, "")),
            Item::Source(passage) => attachment(&passage.title, &passage)?,
            Item::Call(call) => match (effect(&call), &call.result) {
                (Effect::Reads, Some(result)) => attachment(&call.tool, result)?,
                (Effect::Reads, None) => continue,
                (effect, _) => identities.call(settings.state(&call, effect), call)?,
            },
            Item::Reply(_) | Item::NewTurn => continue,
        });
    }
    Ok(new)
}

pub(super) fn prompt(kind: PromptKind, text: &str) -> Prompt {
    Prompt { kind: kind.into(), text: text.to_owned(), ..Prompt::default() }
}

fn attachment(title: &str, passage: &Passage) -> Result<NewItem> {
    validate::body(&passage.id, passage.text.body())?;
    // Taken now, so that the writer takes no pass over it.
    passage.text.sha256();
    let title = text::first_chars(title, limits::NAME_CHARS).to_owned();
    Ok(NewItem::Text(NewAttachment { title, text: passage.text.clone(), is_result: true }))
}

struct Identities<'a> {
    request_key: &'a str,
    counts: HashMap<String, u32>,
}

impl Identities<'_> {
    /// A hash of the content, and how often it has come before.
    fn next(&mut self, parts: &[&[u8]]) -> (String, u32) {
        let identity = text::sha256_hex(&[self.request_key.as_bytes(), &parts.join(&0xff)].join(&0xff));
        let count = self.counts.entry(identity.clone()).or_default();
        *count += 1;
        (identity, *count - 1)
    }

    fn prompt(&mut self, prompt: Prompt) -> NewItem {
        let encoded = prompt.encode_to_vec();
        // Instructions come with every request, and are kept once.
        if matches!(prompt.kind(), PromptKind::System | PromptKind::Tools) {
            return NewItem::Prompt { key: text::sha256_hex(&encoded), prompt };
        }
        let (identity, occurrence) = self.next(&[&encoded]);
        NewItem::Prompt { key: format!("{identity}-{occurrence}"), prompt }
    }

    fn of_call(&mut self, call: &Call) -> (String, u32) {
        self.next(&[&call.id, &call.tool, &call.arguments_json].map(|part| part.as_bytes()))
    }

    fn call(&mut self, state: ActionState, call: Call) -> Result<NewItem> {
        let (identity, occurrence) = self.of_call(&call);
        let result = match call.result {
            Some(result) => validate::body(&result.id, result.text.body()).map(|()| result.text)?,
            None => hashed(String::new()),
        };
        result.sha256();
        let tool = text::slice(&call.tool, 0..call.tool.floor_char_boundary(TOOL_NAME_BYTES)).to_owned();
        Ok(NewItem::Call(NewCall {
            identity,
            occurrence,
            id_digest: text::sha256_hex(call.id.as_bytes()),
            tool,
            arguments: as_object(call.arguments_json),
            ending: Ending::inferred(state, result),
        }))
    }
}

/// The arguments with their digest. Those that are no JSON object, such as a custom tool's, become the member `input`.
fn as_object(arguments: String) -> Option<(String, String)> {
    let arguments = if arguments.is_empty() { "{}".to_owned() } else { arguments };
    match arguments_digest(&arguments) {
        Ok(digest) => Some((arguments, digest)),
        Err(error) if error.reason == ErrorReason::LimitExceeded => None,
        Err(_) => as_object(serde_json::json!({"input": arguments}).to_string()),
    }
}

pub fn append_prompt(state: &State, key: &str, prompt: &Prompt) -> Step<()> {
    record_if_open(state, Entry { key: Some(key.to_owned()), ..Kind::Prompt(prompt.clone()).into() })
}

/// It counts against no limit, since the model has already seen it.
pub fn append_result(state: &State, new: &NewAttachment, now: Micros) -> Step<()> {
    record_if_open(state, next_attachment(state, new.clone(), now).0)
}

pub(super) fn record_if_open(state: &State, entry: Entry) -> Step<()> {
    match state.ensure_open() {
        Ok(()) => Step::recording(entry, Ok(())),
        Err(error) => error.into(),
    }
}

/// Begins the call's action, whatever the budget and the rule on tools, since the call has already been made.
pub fn append_call(state: &State, call: &NewCall, key: &str, now: Micros) -> Step<Action> {
    if let Err(error) = state.ensure_open() {
        return error.into();
    }
    if state.used.appended_actions >= limits::STEPS || state.pending_actions >= limits::PENDING_ACTIONS {
        return Error::too_large("transcript_json does not fit: a turn takes at most 1,000 calls that change something, and a run as many pending ones").into();
    }
    let (arguments_json, digest) = call.arguments.clone().unzip();
    let action = Action {
        id: state.next_event().format('a', now),
        tool: call.tool.clone(),
        arguments_omitted: arguments_json.is_none(),
        arguments_json: arguments_json.unwrap_or_default(),
        state: ActionState::Pending.into(),
        appended: true,
        ..Action::default()
    };
    Step::recording(Entry { key: Some(key.to_owned()), digest, ..Kind::Action(action.clone()).into() }, Ok(action))
}
