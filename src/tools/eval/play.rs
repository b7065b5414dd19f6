//! The loop of one task: the policy proposes a call, the server answers, and a fault may strike.

use anyhow::Context;

use super::{
    Task, Tool,
    policy::Policy,
    stage::Stage,
    step::{Brief, Call, Failure, Observation, Situation},
    suite::FaultKind,
};
use crate::api::{
    error::{Error, ErrorReason},
    json, proto, quoting,
};

/// Replays and malformed calls cost no step, so the budget alone would not end a task.
const SPARE_CALLS: usize = 20;
/// The same call with the same answer this often in a row is a loop.
const REPEATS: usize = 4;

#[derive(Default)]
pub struct Played {
    pub error: Option<String>,
    pub fault_was_injected: bool,
    pub ran_out_of_steps: bool,
}

pub async fn play(stage: &mut Stage, task: &Task, policy: &Policy) -> anyhow::Result<Played> {
    let brief = Brief { id: task.id.clone(), request: task.request.clone(), rules: json::to_value(&task.rules)? };
    let mut situation = Situation { task: brief, observations: Vec::new() };
    let (mut player, mut played) = (policy.start()?, Played::default());
    loop {
        let next = async {
            ensure_progress(&situation.observations, task.rules.step_budget())?;
            let line = player.propose(&situation).await?;
            Call::parse(&line).with_context(|| format!("the policy said {}", quoting::name(line.trim())))
        };
        let Call { tool, request, encoded } = match next.await {
            Ok(call) => call,
            Err(error) => return Ok(Played { error: Some(format!("{error:#}")), ..played }),
        };
        let method = tool.method()?;
        let mut result = stage.agent()?.call(&proto::path(&method), encoded).await;
        played.ran_out_of_steps |= result.as_ref().is_err_and(|error| error.reason == ErrorReason::BudgetSpent);
        if let Some(fault) = task.fault.as_ref().filter(|fault| fault.after == tool && !played.fault_was_injected) {
            played.fault_was_injected = true;
            match (fault.kind, &fault.documents) {
                (FaultKind::LoseReply, _) => result = Err(Error::overloaded("the reply was lost")),
                (FaultKind::Restart, _) => stage.restart().await?,
                (FaultKind::Supersede, documents) => {
                    stage.import(documents.as_ref().context("no documents")?, None).await?
                }
            }
        }
        let error = result
            .as_ref()
            .err()
            .map(|error| Failure { code: error.reason.code_name().into(), message: error.message.clone() });
        let response = result.ok().map(|response| json::encoded_to_value(method.output(), response)).transpose()?;
        // Whatever `keep_open` says, a task has one conclusion.
        if tool == Tool::Finalize && response.as_ref().is_some_and(|response| response["conclusion"].is_object()) {
            return Ok(played);
        }
        situation.observations.push(Observation { tool, request, response, error });
    }
}

fn ensure_progress(observations: &[Observation], steps: u32) -> anyhow::Result<()> {
    let is_stuck = observations.last_chunk::<REPEATS>().is_some_and(|last| last.iter().all(|seen| *seen == last[0]));
    anyhow::ensure!(!is_stuck, "the policy made the same call {REPEATS} times in a row, and got the same answer");
    anyhow::ensure!(
        observations.len() < steps as usize + SPARE_CALLS,
        "the policy made {} calls without concluding",
        observations.len()
    );
    Ok(())
}
