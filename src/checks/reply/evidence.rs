//! What the agent has observed so far: the texts that support values and quotes, and the calls that it made.
//!
//! The assistant's own words are never among the texts, and a call's arguments only once they have taken effect.

use std::{borrow::Cow, cell::OnceCell, collections::HashMap, ops::Range, sync::Arc};

use super::{
    actions,
    finding::Location,
    settings::{Settings, ToolEffect},
    values,
};
use crate::{
    api::proto::ActionState,
    checks::{
        text::Text,
        transcript::{Call, Item, Passage, Tool, Unreadable},
    },
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    System,
    User,
    ToolDescription,
    Source,
    /// Of the call with this index.
    Result(usize),
    Arguments(usize),
}

impl Role {
    /// Whether it comes from the world, and not from a party to the conversation.
    pub fn is_observation(self) -> bool {
        matches!(self, Self::Source | Self::Result(_))
    }
}

pub struct EvidenceText<'a> {
    pub role: Role,
    /// What a citation calls it.
    pub id: Cow<'a, str>,
    pub title: &'a str,
    /// What `text` is made of on first use, unless it was given.
    body: &'a str,
    text: OnceCell<Arc<Text>>,
}

impl<'a> EvidenceText<'a> {
    fn new(role: Role, id: impl Into<Cow<'a, str>>, body: &'a str) -> Self {
        Self { role, id: id.into(), title: "", body, text: OnceCell::new() }
    }

    fn of(role: Role, passage: &'a Passage) -> Self {
        Self { title: &passage.title, text: Arc::clone(&passage.text).into(), ..Self::new(role, &passage.id, "") }
    }

    pub fn text(&self) -> &Arc<Text> {
        self.text.get_or_init(|| Arc::new(Text::new(self.body.to_owned())))
    }

    /// The text as it was written.
    pub fn body(&self) -> &str {
        self.text.get().map_or(self.body, |text| text.body())
    }

    pub fn reading(&self) -> &str {
        self.text().reading().as_str()
    }
}

pub struct CallRecord<'a> {
    pub call: &'a Call,
    pub turn: usize,
    /// An index of the tools.
    pub tool: usize,
    /// An index of the texts.
    pub result: Option<usize>,
}

/// It only grows, so an index of it stays valid.
pub struct Evidence<'a> {
    pub settings: &'a Settings,
    pub values: values::Index,
    pub actions: actions::Index,
    texts: Vec<EvidenceText<'a>>,
    sources: Vec<usize>,
    calls: Vec<CallRecord<'a>>,
    replies: Vec<&'a str>,
    tools: Vec<Cow<'a, Tool>>,
    effects: Vec<OnceCell<ToolEffect>>,
    tools_by_name: HashMap<&'a str, usize>,
    turn: usize,
    has_observations: bool,
    has_unreadable: bool,
    is_history_incomplete: bool,
}

impl<'a> Evidence<'a> {
    pub fn new(settings: &'a Settings, tools: &'a [Tool]) -> Self {
        let described = tools.iter().filter(|tool| !tool.description.is_empty());
        Self {
            settings,
            values: values::Index::default(),
            actions: actions::Index::default(),
            texts: described
                .map(|tool| EvidenceText::new(Role::ToolDescription, &tool.name, &tool.description))
                .collect(),
            sources: Vec::new(),
            calls: Vec::new(),
            replies: Vec::new(),
            tools: tools.iter().map(Cow::Borrowed).collect(),
            effects: tools.iter().map(|_| OnceCell::new()).collect(),
            tools_by_name: tools.iter().enumerate().map(|(index, tool)| (tool.name.as_str(), index)).collect(),
            turn: 0,
            has_observations: false,
            has_unreadable: false,
            is_history_incomplete: false,
        }
    }

    pub fn push(&mut self, item: &'a Item) {
        match item {
            Item::System(passage) => self.texts.push(EvidenceText::of(Role::System, passage)),
            Item::User(passage) => self.texts.push(EvidenceText::of(Role::User, passage)),
            Item::Source(passage) => self.push_source(passage),
            Item::Call(call) if is_proposal(call) => {}
            Item::Call(call) => self.push_call(call),
            Item::Reply(reply) => self.replies.push(&reply.text),
            Item::Unreadable(what) => {
                self.has_unreadable = true;
                self.is_history_incomplete |= matches!(what, Unreadable::History);
            }
            Item::NewTurn => self.turn += 1,
        }
    }

    /// Adds what a vendor has copied from a source that we cannot read, and returns its index.
    pub fn push_excerpt(&mut self, id: &str, excerpt: &str) -> usize {
        let text = Arc::new(Text::new(excerpt.to_owned())).into();
        self.add(EvidenceText { text, ..EvidenceText::new(Role::Source, id.to_owned(), "") })
    }

    pub fn texts(&self) -> &[EvidenceText<'a>] {
        &self.texts
    }

    /// The indexes of the texts that were given as sources, in order.
    pub fn sources(&self) -> &[usize] {
        &self.sources
    }

    pub fn calls(&self) -> &[CallRecord<'a>] {
        &self.calls
    }

    /// The assistant's earlier words. They support nothing, but what they worked out can be worked out again.
    pub fn replies(&self) -> &[&'a str] {
        &self.replies
    }

    /// Those that were declared, and then those that were only called.
    pub fn tools(&self) -> &[Cow<'a, Tool>] {
        &self.tools
    }

    pub fn effect(&self, tool: usize) -> &ToolEffect {
        self.effects[tool].get_or_init(|| self.settings.effect(&self.tools[tool]))
    }

    pub fn turn(&self) -> usize {
        self.turn
    }

    /// Whether there is any tool result or source.
    pub fn has_observations(&self) -> bool {
        self.has_observations
    }

    /// Whether the model was shown something that we cannot read.
    pub fn has_unreadable(&self) -> bool {
        self.has_unreadable
    }

    pub fn is_history_incomplete(&self) -> bool {
        self.is_history_incomplete
    }

    /// The first `limit_bytes` of a place, as a range of its text's reading that can be sliced.
    pub fn clamp(&self, place: &Location, limit_bytes: usize) -> Range<usize> {
        let reading = self.texts[place.text].reading();
        let start = reading.floor_char_boundary(place.range.start);
        start..reading.floor_char_boundary(place.range.end.clamp(start, start + limit_bytes))
    }

    fn push_source(&mut self, passage: &'a Passage) {
        let index = self.add(EvidenceText::of(Role::Source, passage));
        self.sources.push(index);
        // An id such as `lease.md` is a name that the model saw, and one such as `document 3` is only ours.
        let is_name = passage.id.contains(char::is_alphabetic) && !passage.id.contains(' ');
        if is_name {
            self.add(EvidenceText::new(Role::Source, format!("{}#id", passage.id), &passage.id));
        }
        if !passage.title.is_empty() {
            self.add(EvidenceText::new(Role::Source, format!("{}#title", passage.id), &passage.title));
        }
    }

    fn push_call(&mut self, call: &'a Call) {
        let index = self.calls.len();
        let tool = *self.tools_by_name.entry(&call.tool).or_insert_with(|| {
            let (name, description) = (call.tool.clone(), String::new());
            self.tools.push(Cow::Owned(Tool { name, description, read_only: None, is_vendors: call.is_vendors }));
            self.effects.push(OnceCell::new());
            self.tools.len() - 1
        });
        if call.state == ActionState::Succeeded && !matches!(self.effect(tool), ToolEffect::Reads) {
            let id = format!("{}#arguments", call.id);
            self.add(EvidenceText::new(Role::Arguments(index), id, &call.arguments_json));
        }
        let result = call.result.as_ref().map(|result| self.add(EvidenceText::of(Role::Result(index), result)));
        self.calls.push(CallRecord { call, turn: self.turn, tool, result });
    }

    fn add(&mut self, text: EvidenceText<'a>) -> usize {
        self.has_observations |= text.role.is_observation();
        self.texts.push(text);
        self.texts.len() - 1
    }
}

/// Whether it calls our own `finalize`, under whatever prefix a harness gave it. Its arguments are the assistant's
/// words, its result may repeat them, and it changes nothing that a reply could claim.
fn is_proposal(call: &Call) -> bool {
    call.tool.ends_with("finalize")
        && serde_json::from_str::<serde_json::Value>(&call.arguments_json)
            .is_ok_and(|arguments| arguments.get("outcome").is_some())
}
