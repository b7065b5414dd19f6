//! BeginAction and EndAction: receipts for the application's own tools.

use super::{Executor, step::RunName};
use crate::{
    api::{
        error::{Error, ErrorReason, Result},
        proto::{Action, BeginActionRequest, BeginActionResponse, EndActionRequest, EndActionResponse},
        quoting,
    },
    checks::run::{
        State, Step,
        decide::{self, BeginAction, EndAction},
    },
    engine::store::{Transaction, actions, attachments::Attachment},
};

impl Executor {
    pub async fn begin_action(&self, request: BeginActionRequest) -> Result<BeginActionResponse> {
        let command = self.compute(request.arguments_json.len(), || BeginAction::parse(request)).await?;
        let name = RunName::existing(&command.request.run_id);
        let begun = self.writer.write(move |transaction| {
            name.step(transaction, |transaction, run| {
                let mut earlier = actions::with_key(transaction, run, &command.request.idempotency_key)?;
                actions::fill_arguments(transaction, earlier.iter_mut().map(|earlier| &mut earlier.action))?;
                Ok(decide::begin_action(run, &command, earlier, transaction.now))
            })
        });
        begun.await
    }

    pub async fn end_action(&self, request: EndActionRequest) -> Result<EndActionResponse> {
        let command = self.compute(request.result.len(), || EndAction::parse(request)).await?;
        let name = RunName::existing(&command.run_id);
        let ended = self
            .writer
            .write(move |transaction| name.step(transaction, |transaction, run| end(transaction, run, &command)));
        Ok(EndActionResponse { action: Some(ended.await?) })
    }
}

fn end(transaction: &Transaction<'_>, run: &State, command: &EndAction) -> Result<Step<Action>> {
    let id = &command.action_id;
    let unknown = || Error::new(ErrorReason::UnknownAction, format!("the run has no action {}", quoting::name(id)));
    let mut action = actions::with_id(transaction, run, id)?.ok_or_else(unknown)?.action;
    actions::fill_arguments(transaction, [&mut action])?;
    let known = Attachment::by_content(transaction, run.number, &action.tool, command.result.sha256())?;
    let known = known.filter(|known| known.body.size_bytes > 0).map(|known| known.document());
    Ok(decide::end_action(run, command, action, known, transaction.now))
}
