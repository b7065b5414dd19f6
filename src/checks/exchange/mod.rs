//! What the gateway decides about one request to a model: whether its response goes out, or the model is asked again.
//!
//! A response that passes is only read. One that fails is taken apart, and put together again from its tries.

mod api;
mod body;
mod calls;
mod correction;
mod json;
mod parts;
mod policy;
mod response;
mod retry;
pub mod stream;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use bytes::Bytes;

pub use self::{
    api::{Api, Failure},
    policy::{Mode, Policy, Verdict},
};
use self::{
    correction::Correction,
    response::{Checked, ModelResponse},
    stream::Flaw,
};
use crate::{
    api::{
        error::{Error, ErrorReason},
        proto::{Delivery, GetHistoryRequest, MentionStatus, Outline, RecordExchangeRequest, ReplyTry},
    },
    checks::{
        run::{start_of_last, with_own_labels},
        transcript::{Conversation, Item, Request, Unreadable},
    },
};

const MAX_RETRIES: usize = 2;
/// No vendor's SDK sends a request again after this status.
const REFUSED: u16 = 422;

#[derive(Debug)]
pub enum Step {
    /// Deliver the first response as it came.
    Untouched(Verdict),
    /// Deliver this, which is a stream if the first response was one.
    Rewritten(Verdict, Bytes),
    /// Send this request to the model.
    AskAgain(Bytes),
    Fail(Failure),
}

pub struct Exchange {
    api: Api,
    policy: Policy,
    request: Request,
    record: RecordExchangeRequest,
    /// Present from a failed response until the last step.
    correction: Option<Box<Correction>>,
    retries: usize,
    has_streamed: bool,
    is_request_changed: bool,
}

impl Exchange {
    /// `None` for a request that cannot be read, and goes through unchecked. `block` refuses it.
    pub fn begin(api: Api, body: Bytes, policy: &Policy) -> Result<Option<Self>, Failure> {
        let (request_json, request) = match read_request(body, policy.mode) {
            Ok(read) => read,
            Err(error) if policy.mode == Mode::Block => {
                let status = if error.reason == ErrorReason::LimitExceeded { 413 } else { 400 };
                let message = format!("evidenced cannot check the reply to this request: {error}.");
                return Err(api.failure(status, "unreadable_request", &message));
            }
            Err(_) => return Ok(None),
        };
        let previous_response_id = request.previous_response_id.clone();
        let record = RecordExchangeRequest { request_json, previous_response_id, ..RecordExchangeRequest::default() };
        Ok(Some(Self {
            api,
            policy: policy.clone(),
            request,
            record,
            correction: None,
            retries: 0,
            has_streamed: false,
            is_request_changed: false,
        }))
    }

    pub fn is_stream(&self) -> bool {
        self.request.is_stream
    }

    /// The start of its record, from before there is a response.
    pub fn opening_record(&self) -> RecordExchangeRequest {
        let RecordExchangeRequest { request_json, previous_response_id, .. } = self.record.clone();
        RecordExchangeRequest { request_json, previous_response_id, ..RecordExchangeRequest::default() }
    }

    /// What to ask the record for, unless the request can only be the first of its conversation.
    pub fn history_request(&self, run_id: &str, labels: &BTreeMap<String, String>) -> Option<GetHistoryRequest> {
        let (outline, response_id) =
            (Outline::of(&self.request.conversation.items), self.request.previous_response_id.clone());
        (!run_id.is_empty() || !response_id.is_empty() || outline.ends().next().is_some()).then(|| GetHistoryRequest {
            response_id,
            run_id: run_id.to_owned(),
            labels: with_own_labels(labels, &self.request),
            outline: Some(outline),
            ..GetHistoryRequest::default()
        })
    }

    /// Puts the record's history in place of all but the request's `new_steps`, its instructions and its sources.
    pub fn add_history(&mut self, history: Conversation, new_steps: usize) {
        let is_kept_by_vendor = !self.request.previous_response_id.is_empty();
        let own = self.conversation_mut();
        if is_kept_by_vendor {
            return own.continue_from(history);
        }
        let new = own.items.split_off(start_of_last(&own.items, new_steps));
        own.items.retain(|item| matches!(item, Item::System(_) | Item::Source(_)));
        own.items.extend(history.items.into_iter().chain(new));
        own.has_tools |= history.has_tools;
    }

    /// The record cannot be asked, so the request may lack a part of its history.
    pub fn lack_history(&mut self) {
        self.conversation_mut().items.insert(0, Item::Unreadable(Unreadable::History));
    }

    fn conversation_mut(&mut self) -> &mut Conversation {
        self.is_request_changed = true;
        &mut self.request.conversation
    }

    /// Takes the whole body of a successful response: first to the caller's request, then to each [`Step::AskAgain`].
    pub fn receive(&mut self, body: Bytes) -> Step {
        let response = ModelResponse::read(self.api, &self.request, &body);
        let Some(correction) = &mut self.correction else {
            return match response {
                Ok(response) => self.judge_first(response),
                Err(Flaw::BrokeOff | Flaw::Reported(_)) if self.policy.mode == Mode::Observe => {
                    self.judge_broken(&body)
                }
                Err(flaw) => self.without_check(flaw),
            };
        };
        let Some(checks) = response.ok().and_then(|response| correction.take(&self.policy, response).ok()) else {
            return self.give_up();
        };
        self.note(&checks);
        self.ask_again()
    }

    /// Ends with what there is, as when a correction gets no response.
    pub fn give_up(&mut self) -> Step {
        let Some(correction) = self.correction.take() else { return self.without_check(Flaw::BrokeOff) };
        let verdict = if correction.is_corrected() { Verdict::Corrected } else { Verdict::Failed };
        let faults = correction.faults();
        if verdict == Verdict::Failed && self.policy.mode == Mode::Block {
            return self.refuse(&faults);
        }
        let Some(response) = correction.finish() else { return self.refuse(&faults) };
        self.record.response_json = response.to_string();
        if self.has_streamed {
            return Step::Rewritten(verdict, stream::write(self.api, &response));
        }
        Step::Rewritten(verdict, self.record.response_json.clone().into())
    }

    /// The request, every reply that was checked, and what was delivered.
    /// It comes with the request as it was read, unless a history or a correction has changed that.
    pub fn into_record(mut self, verdict: Verdict) -> (RecordExchangeRequest, Option<Request>) {
        self.record.set_delivery(match verdict {
            Verdict::Passed => Delivery::Passed,
            Verdict::Corrected => Delivery::Corrected,
            Verdict::Failed if self.record.response_json.is_empty() => Delivery::Blocked,
            Verdict::Failed => Delivery::Faulty,
            Verdict::Unchecked => Delivery::Unchecked,
        });
        (self.record, Some(self.request).filter(|_| !self.is_request_changed))
    }

    fn judge_first(&mut self, response: ModelResponse) -> Step {
        let seen = &self.request.conversation;
        let checks: Vec<Checked> =
            response.choices.iter().map(|choice| Checked::of(&self.policy.settings, seen, choice)).collect();
        let verdict = self.verdict(&response, &checks);
        self.note(&checks);
        if verdict != Verdict::Failed || self.policy.mode == Mode::Observe {
            self.record.response_json = response.json;
            return Step::Untouched(verdict);
        }
        self.has_streamed = response.is_stream;
        let seen = std::mem::take(self.conversation_mut());
        match Correction::new(self.api, &self.policy, &self.record.request_json, seen, response, checks) {
            Ok(correction) => self.correction = Some(Box::new(correction)),
            Err(error) => return self.refuse(&format!("a reply that cannot be corrected ({error})")),
        }
        self.ask_again()
    }

    /// The user has read the words of a stream up to where it broke off.
    fn judge_broken(&mut self, body: &[u8]) -> Step {
        let words = stream::words_so_far(&String::from_utf8_lossy(body));
        let message = serde_json::json!({"role": "assistant", "content": words}).to_string();
        let response =
            ModelResponse::read(self.api, &self.request, message.as_bytes()).ok().filter(|_| !words.is_empty());
        match response.map(|response| self.judge_first(response)) {
            Some(Step::Untouched(Verdict::Failed)) => Step::Untouched(Verdict::Failed),
            _ => Step::Untouched(Verdict::Unchecked),
        }
    }

    fn verdict(&self, response: &ModelResponse, checks: &[Checked]) -> Verdict {
        if !checks.iter().all(Checked::passed) {
            return Verdict::Failed;
        }
        let mut items = response.choices.iter().chain([&self.request.conversation]).flat_map(|each| &each.items);
        let is_unsettled = checks.iter().any(|checked| checked.mentions(MentionStatus::Unchecked).next().is_some())
            && items.any(|item| matches!(item, Item::Unreadable(_)));
        if is_unsettled || self.request.is_answered_later { Verdict::Unchecked } else { Verdict::Passed }
    }

    fn ask_again(&mut self) -> Step {
        if let Some(correction) = self.correction.as_ref().filter(|correction| !correction.is_corrected())
            && self.retries < MAX_RETRIES
            && let Ok(request) = correction.next_request()
        {
            self.retries += 1;
            self.record
                .tries
                .iter_mut()
                .for_each(|tried| tried.sent_back = tried.check.as_ref().is_some_and(|check| !check.passed));
            return Step::AskAgain(request.into());
        }
        self.give_up()
    }

    /// No text of a stream that failed goes out, since nothing has checked it.
    fn without_check(&self, flaw: Flaw) -> Step {
        match (self.policy.mode, flaw) {
            (Mode::Observe, _) | (Mode::Correct, Flaw::Unreadable(_)) => Step::Untouched(Verdict::Unchecked),
            (_, Flaw::Reported(error)) => Step::Fail(self.api.reported(&error)),
            (_, Flaw::BrokeOff) => Step::Fail(self.api.failure(
                502,
                "upstream_failed",
                "The upstream's response broke off before its end.",
            )),
            (_, Flaw::Unreadable(cause)) => {
                let message = format!("evidenced withheld a response that it cannot check: {cause}.");
                Step::Fail(self.api.failure(REFUSED, "unreadable_response", &message))
            }
        }
    }

    fn refuse(&self, faults: &str) -> Step {
        let message = format!("evidenced withheld the model's reply, because this could not be confirmed: {faults}.");
        Step::Fail(Failure { verdict: Verdict::Failed, ..self.api.failure(REFUSED, "unsupported_reply", &message) })
    }

    fn note(&mut self, checks: &[Checked]) {
        for (reply, check) in checks.iter().flat_map(|checked| &checked.replies) {
            self.record.tries.push(ReplyTry {
                reply: reply.text.clone(),
                check: Some(check.clone()),
                sent_back: false,
            });
        }
    }
}

fn read_request(body: Bytes, mode: Mode) -> Result<(String, Request), Error> {
    let json = String::from_utf8(body.into()).map_err(|_| Error::invalid("its body is not UTF-8"))?;
    let request = Request::read(&json)?;
    if request.is_answered_later && mode == Mode::Block {
        return Err(Error::invalid("with background and without stream, the reply is fetched later"));
    }
    Ok((json, request))
}
