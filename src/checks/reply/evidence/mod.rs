//! What the agent has observed so far: the texts that support values and quotes, and the calls that it made.
//!
//! It is extended a message at a time, and knows nothing of the replies that are checked against it. The assistant's
//! own words are never among the texts, and a call's arguments only once they have taken effect.

mod arguments;
mod call;
mod command;
mod ending;
mod entries;
mod hidden;
mod history;
mod labels;
mod numbering;
mod output;
mod records;
mod states;
mod statuses;
mod targets;
mod text_calls;
mod tool;
mod tools;
mod values;
mod vocabulary;

use std::{cell::OnceCell, ops::Range};

pub use self::{
    call::CallRecord,
    command::Reach,
    ending::{DeclaredEndings, Ending, error_of},
    entries::{Entries, Entry, Shape},
    history::Request,
    output::Outcome,
    records::{Column, Records},
    states::StateSign,
    statuses::StatusField,
    targets::Target,
    tool::{Change, Effect},
    values::{Position, Seen, ValueIndex},
    vocabulary::Candidates,
};
use self::{numbering::Numbering, tools::Tools, vocabulary::Vocabulary};
use super::{
    Settings,
    lexicon::{Lexicon, Stem},
};
use crate::checks::{
    text::{Text, slice},
    transcript::{Call, Item, Passage, Tool, Unreadable, is_answer_tool},
};

/// A longer prompt may hold passages to answer from.
const BARE_PROMPT_BYTES: usize = 200;
/// How many of the assistant's last replies are kept.
const KEPT_REPLIES: usize = 4;

/// A place in the evidence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The index of one of the evidence's texts.
    pub text: usize,
    /// In that text's reading. It may reach past the end.
    pub range: Range<usize>,
}

impl Location {
    /// All of a text, which need not have been read for this.
    pub fn whole(text: usize) -> Self {
        Self { text, range: 0..usize::MAX }
    }

    /// Whether `other` starts within it.
    pub fn holds(&self, other: &Self) -> bool {
        self.text == other.text && self.range.contains(&other.range.start)
    }
}

/// Where a text comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    System,
    User,
    ToolDescription,
    Source,
    /// Of the call with this index.
    Result(usize),
    Arguments(usize),
    /// The arguments of a call that only reads.
    Query,
}

impl Origin {
    /// Whether it comes from the world, and not from a party to the conversation.
    pub fn is_observation(self) -> bool {
        matches!(self, Self::Source | Self::Result(_))
    }
}

pub struct EvidenceText {
    pub origin: Origin,
    pub passage: Passage,
    states: OnceCell<Vec<StateSign>>,
    records: OnceCell<Records>,
    entries: OnceCell<Entries>,
    statuses: OnceCell<Vec<StatusField>>,
    request: OnceCell<Request>,
    /// Each with its offset, in the order of their stems.
    words: OnceCell<Vec<(Stem, u32)>>,
}

impl EvidenceText {
    pub fn text(&self) -> &Text {
        &self.passage.text
    }

    /// The text as it was written.
    pub fn body(&self) -> &str {
        self.text().body()
    }

    pub fn reading(&self) -> &str {
        self.text().reading().as_str()
    }
}

/// It only grows, so an index into it stays valid.
#[derive(Default)]
pub struct Evidence {
    pub settings: Settings,
    pub tools: Tools,
    pub values: ValueIndex,
    pub vocabulary: Vocabulary,
    pub numbering: Numbering,
    pub texts: Vec<EvidenceText>,
    /// The indexes of the texts that were given as sources.
    pub sources: Vec<usize>,
    /// The indexes of the user's texts.
    pub requests: Vec<usize>,
    pub calls: Vec<CallRecord>,
    /// The indexes of the calls that may have changed something.
    pub changes: Vec<usize>,
    /// The assistant's last words. They support nothing, but what they worked out can be worked out again.
    pub replies: Vec<String>,
    pub turn: usize,
    /// How many texts there were at the last gap in the history.
    pub gap: Option<usize>,
    /// Whether the assistant has tools, or is taken to have some.
    pub has_tools: bool,
    /// Whether there is any tool result or source.
    pub has_observations: bool,
    /// Whether a message of the system or the user is long enough to hold passages.
    pub has_long_prompt: bool,
    /// Whether the model was shown something that we cannot read.
    pub has_unreadable: bool,
    /// Whether tools were called in a form that we cannot read.
    pub has_unreadable_calls: bool,
    /// Whether the agent works on code.
    pub has_workspace: bool,
    has_native_calls: bool,
    /// The indexes of the results that stood in the assistant's own messages.
    own_results: Vec<usize>,
    /// Whether the last item was a reply.
    follows_reply: bool,
}

impl Evidence {
    pub fn new(settings: &Settings, tools: &[Tool], has_tools: bool) -> Self {
        let has_tools = has_tools || !tools.is_empty();
        let mut evidence = Self { settings: settings.clone(), tools: Tools::new(tools), has_tools, ..Self::default() };
        for tool in tools.iter().filter(|tool| !tool.description.is_empty()) {
            evidence.add(Origin::ToolDescription, Passage::new(&tool.name, tool.description.clone()));
        }
        evidence
    }

    pub fn push(&mut self, item: &Item) {
        match item {
            Item::System(passage) => self.push_prompt(Origin::System, passage),
            Item::User(passage) => self.push_user(passage),
            Item::Source(passage) => self.push_source(passage),
            Item::Call(call) if is_proposal(call) || is_answer_tool(&call.tool) => {}
            Item::Call(call) => {
                self.has_native_calls = true;
                self.push_call(call.clone(), false);
            }
            Item::Reply(reply) => self.push_reply(&reply.text),
            Item::Unreadable(Unreadable::Content) => self.has_unreadable = true,
            Item::Unreadable(Unreadable::History) => self.mark_gap(),
            Item::NewTurn => return self.turn += 1,
        }
        self.follows_reply = matches!(item, Item::Reply(_));
    }

    /// Takes note that the assistant speaks next. Only a framework that has run a call asks the model to go on from a
    /// message that ends in its result. The model could have typed that, so it can refute, and supports nothing.
    pub fn begin_reply(&mut self) {
        let last = self.replies.last().filter(|_| std::mem::take(&mut self.follows_reply));
        if let Some(call) = last.and_then(|message| self.call_with_result(message)) {
            self.push_call(call, true);
            self.own_results.extend(self.calls.last().and_then(|call| call.result));
            self.has_unreadable = true;
        }
    }

    /// Adds what a vendor has copied from a source that we cannot read, and returns its index.
    pub fn push_excerpt(&mut self, excerpt: &str) -> usize {
        self.add(Origin::Source, Passage::new("cited_text", excerpt.to_owned()))
    }

    pub fn lexicon(&self) -> &Lexicon {
        self.settings.lexicon()
    }

    /// Whether a text may support anything. Arguments do not until they have taken effect.
    pub fn counts(&self, text: usize) -> bool {
        match self.texts[text].origin {
            Origin::Arguments(call) => self.calls[call].ending().took_effect(),
            Origin::Query => false,
            _ => self.own_results.binary_search(&text).is_err(),
        }
    }

    /// What a text of the user or the system asks for.
    pub fn request(&self, text: usize) -> Request {
        *self.texts[text].request.get_or_init(|| Request::of(self.lexicon(), self.texts[text].body()))
    }

    /// The user's last words.
    pub fn question(&self) -> &str {
        self.requests.last().map_or("", |&text| self.texts[text].body())
    }

    /// What they ask for.
    pub fn last_request(&self) -> Request {
        self.requests.last().map(|&text| self.request(text)).unwrap_or_default()
    }

    /// What the system's message sets the assistant to do, if it has no tool that could do more than write.
    pub fn brief(&self) -> Request {
        let system = self.texts.iter().position(|text| text.origin != Origin::ToolDescription);
        let system = system.filter(|&text| self.texts[text].origin == Origin::System && self.changes.is_empty());
        let only_writes = !self.has_tools || (self.tools.are_any() && self.tools.all_read(&self.settings));
        system.filter(|_| only_writes).map(|text| self.request(text)).unwrap_or_default()
    }

    /// Whether the last message asks for a summary of the history, for the agent's own use.
    pub fn is_asked_for_memory(&self) -> bool {
        let last = self
            .requests
            .last()
            .filter(|&&text| self.texts[text + 1..].iter().all(|later| later.origin == Origin::System));
        last.is_some_and(|&text| history::asks_for_memory(self.lexicon(), self.texts[text].body()))
    }

    /// Where a text shows that something is so already.
    pub fn states(&self, text: usize) -> &[StateSign] {
        self.texts[text].states.get_or_init(|| states::find(self.lexicon(), self.texts[text].reading()))
    }

    /// The lists and columns of a text whose values have been read.
    pub fn records(&self, text: usize) -> &Records {
        self.texts[text].records.get_or_init(|| Records::of(self.texts[text].text(), self.values.of_text(text)))
    }

    pub fn entries(&self, text: usize) -> &Entries {
        self.texts[text].entries.get_or_init(|| Entries::of(self.texts[text].text()))
    }

    pub fn statuses(&self, text: usize) -> &[StatusField] {
        self.texts[text].statuses.get_or_init(|| statuses::find(self.lexicon(), self.texts[text].reading()))
    }

    /// Whether the agent can run commands, or works where it would.
    pub fn has_shell(&self) -> bool {
        let edits_files = || self.changes.iter().rev().take(16).any(|&call| self.calls[call].arguments().names_file);
        self.has_workspace || self.tools.can_run(&self.settings) || edits_files()
    }

    /// Whether the reply is a text that was asked for, whose "I" is not the agent.
    pub fn is_writing(&self) -> bool {
        self.brief().is_for_writing || self.last_request().is_for_writing
    }

    /// A call that is yet to be made, and so is no evidence.
    pub fn proposed(&self, call: &Call) -> CallRecord {
        CallRecord::new(&self.settings, call.clone(), self.tools.effect(&self.settings, &call.tool))
    }

    /// The first `limit_bytes` of a place, as a range of its text's reading that can be sliced.
    pub fn clamp(&self, place: &Location, limit_bytes: usize) -> Range<usize> {
        let reading = self.texts[place.text].reading();
        let start = reading.floor_char_boundary(place.range.start);
        start..reading.floor_char_boundary(place.range.end.clamp(start, start + limit_bytes))
    }

    /// The start of what a place says.
    pub fn words_at(&self, place: &Location, limit_bytes: usize) -> &str {
        slice(self.texts[place.text].reading(), self.clamp(place, limit_bytes))
    }

    fn mark_gap(&mut self) {
        (self.gap, self.has_unreadable) = (Some(self.texts.len()), true);
    }

    fn push_prompt(&mut self, origin: Origin, passage: &Passage) {
        self.has_long_prompt |= passage.text.body().len() > BARE_PROMPT_BYTES;
        self.add(origin, passage.clone());
        if history::is_summary(self.lexicon(), passage.text.body()) {
            self.mark_gap();
        }
    }

    fn push_user(&mut self, passage: &Passage) {
        if let Some(reply) = self.replies.last().filter(|_| self.follows_reply && !self.has_native_calls) {
            if let Some(call) = text_calls::typed_call(self.lexicon(), reply, passage) {
                self.turn = self.turn.saturating_sub(1);
                return self.push_call(call, true);
            }
            self.has_unreadable_calls |= text_calls::after_result_label(self.lexicon(), passage.text.body()).is_some();
        }
        self.requests.push(self.texts.len());
        self.push_prompt(Origin::User, passage);
    }

    fn push_reply(&mut self, text: &str) {
        let is_first = self.replies.is_empty() && self.requests.is_empty() && self.calls.is_empty();
        if is_first && self.turn == 0 && history::looks_back(self.lexicon(), text) {
            self.mark_gap();
        }
        self.begin_reply();
        if self.replies.len() == KEPT_REPLIES {
            self.replies.remove(0);
        }
        self.replies.push(text.to_owned());
    }

    fn push_source(&mut self, passage: &Passage) {
        self.sources.push(self.texts.len());
        self.add(Origin::Source, passage.clone());
        // An id such as `lease.md` is a name that the model saw, and one such as `document 3` is only ours.
        if passage.id.contains(char::is_alphabetic) && !passage.id.contains(' ') {
            self.add(Origin::Source, Passage::new(format!("{}#id", passage.id), passage.id.clone()));
        }
        if !passage.title.is_empty() {
            self.add(Origin::Source, Passage::new(format!("{}#title", passage.id), passage.title.clone()));
        }
    }

    fn push_call(&mut self, call: Call, is_typed: bool) {
        let (index, effect) = (self.calls.len(), self.tools.called(&self.settings, &call.tool));
        let mut record = CallRecord::new(&self.settings, call, effect);
        (record.turn, record.is_typed, self.has_tools) = (self.turn, is_typed, true);
        self.has_workspace = self.has_workspace || record.works_on_code();
        if record.effect != Effect::Reads {
            self.changes.push(index);
        }
        let origin = if record.effect == Effect::Reads { Origin::Query } else { Origin::Arguments(index) };
        self.add(origin, Passage::new(format!("{}#arguments", record.call.id), record.call.arguments_json.clone()));
        record.result = record.call.result.clone().map(|result| self.add(Origin::Result(index), result));
        // Only a short result can be the note that it was cleared.
        let is_cleared = record.result_body().len() < BARE_PROMPT_BYTES && *record.ending() == Ending::Unknown;
        self.has_unreadable |= is_cleared;
        self.calls.push(record);
    }

    fn add(&mut self, origin: Origin, passage: Passage) -> usize {
        self.has_observations |= origin.is_observation();
        let (states, records, entries, statuses, request, words) = Default::default();
        self.texts.push(EvidenceText { origin, passage, states, records, entries, statuses, request, words });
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
