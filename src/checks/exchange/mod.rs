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
        proto::{MentionStatus, RecordExchangeRequest, ReplyTry},
    },
    checks::transcript::{Conversation, Item, Request},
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

    /// Empty if there is none.
    pub fn previous_response_id(&self) -> &str {
        &self.record.previous_response_id
    }

    pub fn request_json(&self) -> &str {
        &self.record.request_json
    }

    /// For adding a history that the vendor keeps.
    pub fn conversation_mut(&mut self) -> &mut Conversation {
        self.is_request_changed = true;
        &mut self.request.conversation
    }

    /// Takes the whole body of a successful response: first to the caller's request, then to each [`Step::AskAgain`].
    pub fn receive(&mut self, body: Bytes) -> Step {
        let response = ModelResponse::read(self.api, &self.request, &body);
        let Some(correction) = &mut self.correction else {
            return match response {
                Ok(response) => self.judge_first(response),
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
    pub fn into_record(self) -> (RecordExchangeRequest, Option<Request>) {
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
            self.record.tries.push(ReplyTry { reply: reply.text.clone(), check: Some(check.clone()) });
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
