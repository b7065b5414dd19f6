//! BeginAction and EndAction: receipts for the application's own tools.

use super::{
    Executor,
    attach::Enclosure,
    step::{self, RunName},
};
use crate::{
    api::{
        error::{Error, ErrorReason, Result},
        json::Json,
        limits,
        proto::{
            Action, ActionClaim, ActionState, BeginActionRequest, BeginActionResponse, EndActionRequest,
            EndActionResponse, ShortName, event::Kind,
        },
        quoting, validate,
    },
    checks::run::{READ, RESERVE, SEARCH},
    engine::store::{
        Transaction,
        events::{self, Entry, EventNumber},
        runs::RunRow,
    },
};

impl Executor {
    pub async fn begin_action(&self, mut request: BeginActionRequest) -> Result<BeginActionResponse> {
        validate::name("run_id", &request.run_id)?;
        validate::name("tool", &request.tool)?;
        if [SEARCH, READ, RESERVE].contains(&request.tool.as_str()) {
            return Err(Error::invalid(format!(
                "tool must not be {}, which is the server's own",
                quoting::name(&request.tool)
            )));
        }
        validate::name("idempotency_key", &request.idempotency_key)?;
        if request.attempt_id.len() > limits::ATTEMPT_ID_BYTES {
            return Err(Error::too_large("attempt_id has more than 64 bytes"));
        }
        if request.arguments_json.is_empty() {
            request.arguments_json = "{}".to_owned();
        }
        let arguments = self.compute(request.arguments_json.len(), || canonical(&request.arguments_json)).await?;
        let sent = request.clone();
        let response = self.writer.write(move |transaction| begin(transaction, &sent)).await?;
        if let Some(first) = response.action.as_ref().filter(|_| response.replayed) {
            let first_arguments = self.compute(first.arguments_json.len(), || canonical(&first.arguments_json)).await?;
            validate::same_content([
                ("tool", first.tool == request.tool),
                ("arguments_json", first_arguments == arguments),
            ])?;
        }
        Ok(response)
    }

    pub async fn end_action(&self, request: EndActionRequest) -> Result<EndActionResponse> {
        let EndActionRequest { run_id, action_id, state, result } = request;
        validate::name("run_id", &run_id)?;
        validate::name("action_id", &action_id)?;
        validate::body("result", &result)?;
        let state @ (ActionState::Succeeded | ActionState::Failed) = validate::known("state", state)? else {
            return Err(Error::invalid(
                "state must be SUCCEEDED or FAILED; after a time-out, leave the action pending",
            ));
        };
        let result = self.compute(result.len(), || Enclosure::new(result, true)).await;
        let ended = self.writer.write(move |transaction| {
            let mut run = RunName::existing(&run_id).find(transaction)?;
            end(transaction, &mut run, &action_id, state, &result)
        });
        Ok(EndActionResponse { action: Some(ended.await?) })
    }
}

pub(super) fn validate_claim(claim: &ActionClaim) -> Result<()> {
    validate::name("tool", &claim.tool)?;
    canonical(&claim.arguments_json).map(drop)
}

fn canonical(arguments_json: &str) -> Result<Vec<String>> {
    ensure_arguments_fit(arguments_json.len())?;
    Ok(Json::canonical_members(&Json::arguments(arguments_json)?))
}

fn ensure_arguments_fit(bytes: usize) -> Result<()> {
    if bytes > limits::ARGUMENTS_BYTES {
        return Err(Error::too_large(
            "arguments_json does not fit: a run's actions have at most 1 MiB of arguments together",
        ));
    }
    Ok(())
}

fn begin(transaction: &mut Transaction<'_>, request: &BeginActionRequest) -> Result<BeginActionResponse> {
    let mut run = RunName::existing(&request.run_id).find(transaction)?;
    // The event that ends an action is found by the action's id, which a caller could also use as a key.
    let key = format!("\t{}", request.idempotency_key);
    if let Some(Kind::Action(first)) = events::find(transaction, &run, "action", &key)? {
        return Ok(BeginActionResponse { action: Some(latest(transaction, &run, first)?), replayed: true });
    }
    ensure_arguments_fit(run.argument_bytes as usize + request.arguments_json.len())?;
    step::admit(transaction, &mut run, &request.tool)?;
    run.argument_bytes += request.arguments_json.len() as u32;
    let event = run.next_event(transaction)?;
    let action = Action {
        id: event.id('a', transaction.now),
        tool: request.tool.clone(),
        arguments_json: request.arguments_json.clone(),
        state: ActionState::Pending.into(),
        attempt_id: request.attempt_id.clone(),
        ..Action::default()
    };
    events::insert(transaction, event, &Entry::new(&Kind::Action(action.clone())).keyed(&key))?;
    Ok(BeginActionResponse { action: Some(action), replayed: false })
}

/// The action as it ended, if it has.
fn latest(transaction: &Transaction<'_>, run: &RunRow, begun: Action) -> Result<Action> {
    match events::find(transaction, run, "action", &begun.id)? {
        Some(Kind::Action(ended)) => Ok(ended),
        _ => Ok(begun),
    }
}

fn end(
    transaction: &Transaction<'_>,
    run: &mut RunRow,
    id: &str,
    state: ActionState,
    result: &Enclosure,
) -> Result<Action> {
    let event = EventNumber::from_id(id).filter(|event| event.run() == run.number);
    let mut action = match event.map(|event| events::get(transaction, event)).transpose()?.flatten() {
        Some(Kind::Action(begun)) if begun.id == id => latest(transaction, run, begun)?,
        _ => {
            return Err(Error::new(ErrorReason::UnknownAction, format!("the run has no action {}", quoting::name(id))));
        }
    };
    if action.state() == ActionState::Pending {
        action.set_state(state);
        action.result = crate::checks::text::first_chars(&result.body, limits::RESULT_PREVIEW_CHARS).to_owned();
        if !result.body.is_empty() {
            action.result_document_id = result.attach(transaction, run, &action.tool)?.id;
        }
        run.record(transaction, &Entry::new(&Kind::Action(action.clone())).keyed(id))?;
    }
    if action.state() != state {
        let message =
            format!("the action has already ended as {}, and never changes again", action.state().short_name());
        return Err(Error::new(ErrorReason::ActionEnded, message));
    }
    Ok(action)
}
