//! BeginAction and EndAction: receipts for the application's own tools.

use std::sync::Arc;

use rusqlite::Connection;

use super::{Caller, Executor};
use crate::{
    api::{
        error::{Error, ErrorReason, Result},
        proto::{Action, BeginActionRequest, BeginActionResponse, EndActionRequest, EndActionResponse},
        quoting, validate,
    },
    checks::run::{
        State, Step,
        decide::{self, BeginAction, Ending},
    },
    checks::text::Text,
    engine::store::{Transaction, actions, attachments::Attachment, calls},
};

impl Executor {
    pub async fn begin_action(&self, caller: &Caller, request: BeginActionRequest) -> Result<BeginActionResponse> {
        let command = self.compute(request.arguments_json.len(), || BeginAction::parse(request)).await?;
        let name = caller.existing_run(&command.request.run_id)?;
        let begun = self.writer.write(move |transaction| {
            name.step(transaction, |transaction, run| {
                let mut earlier = actions::with_key(transaction, run, &command.request.idempotency_key)?;
                actions::fill_arguments(transaction, earlier.iter_mut().map(|earlier| &mut earlier.action))?;
                let call = command.call().filter(|_| earlier.is_none() && run.pending_actions > 0 && !run.closed);
                let mut announced = call.map(|call| calls::announced(transaction, run, &call)).transpose()?.flatten();
                actions::fill_arguments(transaction, &mut announced)?;
                announced.iter().try_for_each(|action| calls::adopt(transaction, action))?;
                Ok(decide::begin_action(run, &command, earlier, announced, transaction.now))
            })
        });
        begun.await
    }

    pub async fn end_action(&self, caller: &Caller, request: EndActionRequest) -> Result<EndActionResponse> {
        let EndActionRequest { run_id, action_id, state, result } = request;
        let name = caller.existing_run(&run_id)?;
        validate::name("action_id", &action_id)?;
        let infer = |result: &Arc<Text>| {
            let run = self.find_run(&name)?;
            let Action { tool, arguments_json, .. } =
                self.readers.read(|connection| find(connection, &run, &action_id))?;
            Ok(self.reply_settings.state_by_name(tool, arguments_json, result))
        };
        let ending = self.compute(result.len(), || Ending::parse(state, result, infer)).await?;
        let ended = self.writer.write(move |transaction| {
            name.step(transaction, |transaction, run| {
                let action = find(transaction, run, &action_id)?;
                end(transaction, run, action, &ending)
            })
        });
        Ok(EndActionResponse { action: Some(ended.await?) })
    }
}

fn find(connection: &Connection, run: &State, id: &str) -> Result<Action> {
    let unknown = || Error::new(ErrorReason::UnknownAction, format!("the run has no action {}", quoting::name(id)));
    let mut action = actions::with_id(connection, run, id)?.ok_or_else(unknown)?.action;
    actions::fill_arguments(connection, [&mut action])?;
    Ok(action)
}

pub(super) fn end(transaction: &Transaction<'_>, run: &State, action: Action, ending: &Ending) -> Result<Step<Action>> {
    let known = Attachment::by_content(transaction, run.number, &action.tool, ending.result.sha256())?;
    let known = known.filter(|known| known.body.size_bytes > 0).map(|known| known.document());
    Ok(decide::end_action(run, ending, action, known, transaction.now))
}
