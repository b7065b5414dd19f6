//! CheckReply, and the check of a proposal's reply.

use std::sync::Arc;

use prost::Message;

use super::{Caller, Executor, reads::Basis, step};
use crate::{
    api::{
        error::{Error, Result},
        limits,
        proto::{Action, CheckReplyRequest, CheckReplyResponse, Mention, MentionKind, MentionStatus, Source},
        validate,
    },
    checks::{
        reply::{self, IsCancelled, Settings},
        run::{self, State, StoredTexts},
        text::Text,
        transcript::{self, Conversation, Item, Passage, Reply},
    },
    engine::store::{
        actions,
        conversations::{self, Excerpt},
    },
};

/// How many events from before its turn a reply is first checked against.
const RECENT_EVENTS: u32 = 128;

impl Executor {
    pub async fn check_reply(&self, caller: &Caller, request: CheckReplyRequest) -> Result<CheckReplyResponse> {
        match caller.run(&request.run_id)?.filter(|_| is_reply_of_run(caller, &request)) {
            Some(name) => {
                validate::required("reply", &request.reply)?;
                let response =
                    self.check_reply_in(&self.find_run(&name)?, &request.reply, &mut Basis::default()).await?;
                Ok(with_notice(&request.reply, response))
            }
            None => {
                let (bytes, settings) = (request.encoded_len(), self.reply_settings.clone());
                self.compute_cancellable(bytes, move |is_cancelled| check_sent_reply(&settings, request, is_cancelled))
                    .await
            }
        }
    }

    /// The recent events come first, so that a turn costs the same however long the conversation is.
    /// The whole record is read only for a reply that they do not bear out.
    pub(super) async fn check_reply_in(
        &self,
        run: &State,
        text: &str,
        basis: &mut Basis,
    ) -> Result<CheckReplyResponse> {
        reply::validate(text)?;
        let (reply, after) = (Reply::new(text.to_owned()), run.last_conclusion.saturating_sub(RECENT_EVENTS));
        let response = self.check_against_events(run, after, &reply, basis).await?;
        // A marker counts sources from the run's start.
        let is_settled = |mention: &Mention| {
            matches!(mention.status(), MentionStatus::Observed | MentionStatus::Derived)
                && mention.kind() != MentionKind::Citation
        };
        if after == 0 || response.mentions.iter().all(is_settled) {
            return Ok(response);
        }
        self.check_against_events(run, 0, &reply, basis).await
    }

    async fn check_against_events(
        &self,
        run: &State,
        after: u32,
        reply: &Reply,
        basis: &mut Basis,
    ) -> Result<CheckReplyResponse> {
        let load = || self.readers.snapshot(|connection| conversations::excerpt(connection, run, after));
        let excerpt = self.compute(step::work_bytes(run.events - after), load).await?;
        let bytes = excerpt.bytes + reply.text.len();
        let conversation = self.compute_whole(bytes, || self.conversation(run, excerpt, basis)).await?;
        let (settings, reply) = (self.reply_settings.clone(), reply.clone());
        self.compute_cancellable(bytes, move |is_cancelled| {
            Ok(reply::check(&settings, &conversation, &reply, is_cancelled))
        })
        .await
    }

    pub(super) fn conversation(&self, run: &State, excerpt: Excerpt, basis: &mut Basis) -> Result<Conversation> {
        run::conversation(excerpt.events, &mut RunTexts { executor: self, run, basis })
    }
}

/// Whether the reply is checked against a run's record, and not against what the request brings along.
pub fn is_reply_of_run(caller: &Caller, request: &CheckReplyRequest) -> bool {
    let names_run = !request.run_id.is_empty() || !caller.holds_key();
    names_run && request.sources.is_empty() && request.transcript_json.is_empty()
}

fn with_notice(reply: &str, mut response: CheckReplyResponse) -> CheckReplyResponse {
    if !response.passed {
        response.notice = transcript::notice::write(reply, &transcript::notice::faults(&response));
    }
    response
}

/// CheckReply against the request's `sources` and transcript, which needs no database.
pub fn check_sent_reply(
    settings: &Settings,
    request: CheckReplyRequest,
    is_cancelled: IsCancelled,
) -> Result<CheckReplyResponse> {
    let CheckReplyRequest { run_id, reply: text, sources, transcript_json } = request;
    if !run_id.is_empty() {
        return Err(Error::invalid("run_id cannot be given together with sources or transcript_json"));
    }
    validate::sources(&sources)?;
    let mut conversation =
        if transcript_json.is_empty() { Conversation::default() } else { transcript::read(&transcript_json)? };
    conversation.has_tools = transcript_json.is_empty();
    // An outdated source keeps its number, and supports nothing.
    let source = |source: Source| {
        Item::Source(Passage::new(source.id, if source.outdated { String::new() } else { source.text }))
    };
    let source_count = sources.len();
    conversation.items.splice(..0, sources.into_iter().map(source));

    let is_from_transcript = text.is_empty();
    let reply = if is_from_transcript { conversation.take_reply() } else { Some(Reply::new(text)) };
    let mut reply = reply
        .ok_or_else(|| Error::invalid("reply is required, unless transcript_json ends with the assistant's message"))?;
    for index in reply.citations.iter_mut().filter_map(|citation| citation.document_index.as_mut()) {
        *index = index.saturating_add(source_count);
    }
    reply::validate(&reply.text)?;
    let mut response = with_notice(&reply.text, reply::check(settings, &conversation, &reply, is_cancelled));
    if is_from_transcript && response.encoded_len() + reply.text.len() < limits::RESPONSE_BYTES - 8 {
        response.reply = reply.text;
    }
    Ok(response)
}

struct RunTexts<'a> {
    executor: &'a Executor,
    run: &'a State,
    basis: &'a mut Basis,
}

impl StoredTexts for RunTexts<'_> {
    fn text(&mut self, id: &str, sha256: &str) -> Result<Option<Arc<Text>>> {
        let (body, is_current) = self.executor.read_text(self.run, id, sha256, self.basis)?;
        if is_current { self.executor.catalog.texts.get(&body).map(Some) } else { Ok(None) }
    }

    fn arguments(&mut self, action: &Action) -> Result<String> {
        self.executor.readers.read(|connection| actions::arguments(connection, action))
    }
}
