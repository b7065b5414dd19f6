//! The loop of one task: the policy proposes a call, the server answers, and a fault may strike.

use anyhow::Context;

use super::{
    AgentTool, Task,
    environment::Environment,
    policy::Policy,
    step::{CallError, Observation, PolicyInput, TaskPrompt, ToolCall},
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
pub struct Episode {
    pub error: Option<String>,
    pub fault_was_injected: bool,
    pub ran_out_of_steps: bool,
}

pub async fn run_episode(environment: &mut Environment, task: &Task, policy: &Policy) -> anyhow::Result<Episode> {
    let prompt = TaskPrompt { id: task.id.clone(), request: task.request.clone(), rules: json::to_value(&task.rules)? };
    let mut input = PolicyInput { task: prompt, observations: Vec::new() };
    let (mut session, mut episode) = (policy.start()?, Episode::default());
    loop {
        let next = async {
            ensure_progress(&input.observations, task.rules.step_budget())?;
            let line = session.propose(&input).await?;
            ToolCall::parse(&line).with_context(|| format!("the policy said {}", quoting::name(line.trim())))
        };
        let ToolCall { tool, request, encoded } = match next.await {
            Ok(call) => call,
            Err(error) => return Ok(Episode { error: Some(format!("{error:#}")), ..episode }),
        };
        let method = tool.method()?;
        let mut result = environment.agent()?.call(&proto::path(&method), encoded).await;
        episode.ran_out_of_steps |= result.as_ref().is_err_and(|error| error.reason == ErrorReason::BudgetSpent);
        if let Some(fault) = task.fault.as_ref().filter(|fault| fault.after == tool && !episode.fault_was_injected) {
            episode.fault_was_injected = true;
            match (fault.kind, &fault.documents) {
                (FaultKind::LoseReply, _) => result = Err(Error::overloaded("the reply was lost")),
                (FaultKind::Restart, _) => environment.restart().await?,
                (FaultKind::Supersede, documents) => {
                    environment.import(documents.as_ref().context("no documents")?, None).await?
                }
            }
        }
        let error = result
            .as_ref()
            .err()
            .map(|error| CallError { code: error.reason.code_name().into(), message: error.message.clone() });
        let response = result.ok().map(|response| json::encoded_to_value(method.output(), response)).transpose()?;
        // Whatever `keep_open` says, a task has one conclusion.
        if tool == AgentTool::Finalize && response.as_ref().is_some_and(|response| response["conclusion"].is_object()) {
            return Ok(episode);
        }
        input.observations.push(Observation { tool, request, response, error });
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
