//! BeginAction and EndAction. An action leaves PENDING once, and never changes again.

use std::{collections::BTreeSet, sync::Arc};

use super::{
    attach::{attach, hashed, next_attachment},
    denial,
};
use crate::{
    api::{
        clock::Micros,
        error::{Error, ErrorReason, Result},
        json::Json,
        limits,
        proto::{Action, ActionState, BeginActionRequest, BeginActionResponse, Document, ShortName, event::Kind},
        quoting, validate,
    },
    checks::{
        reply,
        run::{Entry, NewAttachment, READ, RESERVE, RecordedAction, SEARCH, State, Step},
        text::{self, Text},
    },
};

/// After that many, one more would only say again that a failure stands.
const RECORDED_CALLS_OVER_BUDGET: u32 = 100;

/// A request that is well formed, though it may pass a limit.
pub struct BeginAction {
    pub request: BeginActionRequest,
    /// The digest of its arguments, or the limit that it passes.
    admitted: Result<String>,
}

impl BeginAction {
    pub fn parse(mut request: BeginActionRequest) -> Result<Self> {
        validate::name("run_id", &request.run_id)?;
        if request.arguments_json.is_empty() {
            request.arguments_json = "{}".to_owned();
        }
        match Self::validate(&request) {
            Err(error) if error.reason != ErrorReason::LimitExceeded => Err(error),
            admitted => Ok(Self { request, admitted }),
        }
    }

    pub fn call(&self) -> Option<CallRequest<'_>> {
        let BeginActionRequest { tool, arguments_json, .. } = &self.request;
        Some(CallRequest { tool, arguments_json, digest: self.admitted.as_ref().ok()? })
    }

    fn validate(request: &BeginActionRequest) -> Result<String> {
        validate::name("tool", &request.tool)?;
        if [SEARCH, READ, RESERVE].contains(&request.tool.as_str()) {
            let tool = quoting::name(&request.tool);
            return Err(Error::invalid(format!("tool must not be {tool}, which is the server's own")));
        }
        validate::name("idempotency_key", &request.idempotency_key)?;
        if request.attempt_id.len() > limits::ATTEMPT_ID_BYTES {
            return Err(Error::too_large("attempt_id has more than 64 bytes"));
        }
        arguments_digest(&request.arguments_json)
    }
}

/// What a call asks for.
pub struct CallRequest<'a> {
    pub tool: &'a str,
    pub arguments_json: &'a str,
    pub digest: &'a str,
}

impl CallRequest<'_> {
    /// Whether one has all the arguments of the other. A harness adds defaults to the model's, or leaves secrets out.
    pub fn is_like(&self, arguments_json: &str) -> bool {
        // It may also turn the model's "2" into 2.
        let coerced = |(key, value)| match value {
            Json::String(text) if text.parse::<serde_json::Number>().is_ok() => (key, Json::Number(text)),
            other => (key, other),
        };
        let members = |json| -> BTreeSet<_> {
            Json::object(json).into_iter().flatten().map(|member| Json::canonical_member(&coerced(member))).collect()
        };
        let (own, other) = (members(self.arguments_json), members(arguments_json));
        own.is_subset(&other) || other.is_subset(&own)
    }
}

/// A hash that two sets of arguments share exactly if they are equal as JSON values.
pub fn arguments_digest(arguments_json: &str) -> Result<String> {
    let canonical = Json::Object(Json::field("arguments_json", arguments_json)?).canonical();
    Ok(text::sha256_hex(canonical.as_bytes()))
}

/// `earlier` is the run's action with the request's key, as it is now. `announced` is an equal call that a transcript
/// has shown without a result, which the step either adopts or ends.
pub fn begin_action(
    state: &State,
    command: &BeginAction,
    earlier: Option<RecordedAction>,
    announced: Option<Action>,
    now: Micros,
) -> Step<BeginActionResponse> {
    let BeginActionRequest { tool, arguments_json, idempotency_key, attempt_id, .. } = &command.request;
    let digest = match &command.admitted {
        Ok(digest) => digest,
        Err(error) => return refuse(state, text::first_chars(tool, limits::NAME_CHARS), None, error.clone(), now),
    };
    if let Some(RecordedAction { action, arguments_digest, .. }) = earlier {
        let is_adopted = action.appended && command.call().is_some_and(|call| call.is_like(&action.arguments_json));
        let same = validate::same_content([
            ("tool", action.tool == *tool),
            ("arguments_json", is_adopted || arguments_digest == *digest),
        ]);
        return Step::unrecorded(same.map(|()| BeginActionResponse { action: Some(action), replayed: true }));
    }
    let refuse = |error| refuse(state, tool, Some((arguments_json.clone(), digest.clone())), error, now);
    if let Err(error) = state.ensure_steps_left() {
        return match announced {
            Some(announced) => never_made(announced, error.into()),
            None => refuse(error),
        };
    }
    if let Some(denied) = denial(state, tool) {
        return match announced {
            Some(announced) => never_made(announced, denied),
            None => denied,
        };
    }
    if let Some(announced) = announced {
        let action = Action { attempt_id: attempt_id.clone(), ..announced };
        let adopted = Action { arguments_json: String::new(), ..action.clone() };
        let entry = Entry { key: Some(idempotency_key.clone()), ..Kind::Adopted(adopted).into() };
        return Step::recording(entry, Ok(BeginActionResponse { action: Some(action), replayed: false }));
    }
    if state.pending_actions >= limits::PENDING_ACTIONS {
        return refuse(Error::too_large("the run has 1,000 pending actions; end some with EndAction first"));
    }
    let action = Action {
        id: state.next_event().format('a', now),
        tool: tool.clone(),
        arguments_json: arguments_json.clone(),
        state: ActionState::Pending.into(),
        attempt_id: attempt_id.clone(),
        ..Action::default()
    };
    let entry = Entry {
        key: Some(idempotency_key.clone()),
        digest: Some(digest.clone()),
        ..Kind::Action(action.clone()).into()
    };
    Step::recording(entry, Ok(BeginActionResponse { action: Some(action), replayed: false }))
}

/// Ends an announced action as failed, since the step `refused` it.
fn never_made<R>(mut announced: Action, mut refused: Step<R>) -> Step<R> {
    announced.set_state(ActionState::Failed);
    announced.error = refused.reply.as_ref().err().map(|error| preview(&error.message)).unwrap_or_default();
    refused.entries.push(Kind::Action(announced).into());
    refused
}

/// Gives the error, and records the call as a failed action: the agent meant to do something that was not done.
/// `arguments` come with their digest.
pub(super) fn refuse<R>(
    state: &State,
    tool: &str,
    arguments: Option<(String, String)>,
    error: Error,
    now: Micros,
) -> Step<R> {
    if state.closed || state.used.calls_over_budget >= RECORDED_CALLS_OVER_BUDGET {
        return error.into();
    }
    let (arguments_json, digest) = arguments.unzip();
    let action = Action {
        id: state.next_event().format('a', now),
        tool: tool.to_owned(),
        arguments_omitted: arguments_json.is_none(),
        arguments_json: arguments_json.unwrap_or_default(),
        state: ActionState::Failed.into(),
        error: preview(&error.message),
        refused: true,
        ..Action::default()
    };
    Step::recording(Entry { digest, ..Kind::Action(action).into() }, Err(error))
}

/// How an action ended, with all that takes a pass over its result done.
#[derive(Clone)]
pub struct Ending {
    pub result: Arc<Text>,
    /// PENDING if the result leaves it open.
    pub(super) state: ActionState,
    /// Whether the caller gave the state.
    is_explicit: bool,
    error: String,
}

impl Ending {
    /// Unless the request has a state, `infer` tells it from the result.
    pub fn parse(state: i32, result: String, infer: impl FnOnce(&Arc<Text>) -> Result<ActionState>) -> Result<Self> {
        validate::body("result", &result)?;
        let result = hashed(result);
        match validate::known("state", state)? {
            ActionState::Unspecified => Ok(Self::inferred(infer(&result)?, result)),
            ActionState::Pending => Err(Error::invalid(
                "state must be SUCCEEDED, FAILED or unset; after a time-out, leave the action pending",
            )),
            given => Ok(Self { is_explicit: true, ..Self::inferred(given, result) }),
        }
    }

    pub(super) fn inferred(state: ActionState, result: Arc<Text>) -> Self {
        let error = if state == ActionState::Failed { preview(&reply::error_of(result.body())) } else { String::new() };
        Self { result, state, is_explicit: false, error }
    }

    /// Whether this could be another report of how the action is now. Other settings may read its result otherwise.
    pub fn agrees_with(&self, action: &Action) -> bool {
        [self.state, action.state()].contains(&ActionState::Pending) || preview(self.result.body()) == action.result
    }
}

/// `action` is as it is now, and `known` the run's attachment with its tool for a title and this result for a text.
/// Ending costs no step, and a closed run takes it too.
pub fn end_action(
    state: &State,
    ending: &Ending,
    mut action: Action,
    known: Option<Document>,
    now: Micros,
) -> Step<Action> {
    let result = NewAttachment { title: action.tool.clone(), text: ending.result.clone(), is_result: true };
    let is_open = action.state() == ActionState::Pending;
    // A result that leaves the action pending is kept as evidence, if there is room for it.
    if is_open && ending.state == ActionState::Pending && !ending.result.body().is_empty() {
        return Step { entries: attach(state, result, known, now).entries, reply: Ok(action) };
    }
    if ending.state == action.state() || (!is_open && !ending.is_explicit && ending.agrees_with(&action)) {
        return Step::unrecorded(Ok(action));
    }
    if !is_open {
        let message =
            format!("the action has already ended as {}, and never changes again", action.state().short_name());
        return Error::new(ErrorReason::ActionEnded, message).into();
    }
    let mut entries = Vec::new();
    if let Some(known) = known {
        action.result_document_id = known.id;
    } else if !ending.result.body().is_empty() {
        let (entry, document) = next_attachment(state, result, now);
        entries.push(entry);
        action.result_document_id = document.id;
    }
    action.set_state(ending.state);
    action.result = preview(ending.result.body());
    action.error.clone_from(&ending.error);
    entries.push(Kind::Action(action.clone()).into());
    Step { entries, reply: Ok(action) }
}

fn preview(text: &str) -> String {
    text::first_chars(text, limits::RESULT_PREVIEW_CHARS).to_owned()
}
