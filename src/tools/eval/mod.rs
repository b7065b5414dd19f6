//! Runs tasks with a policy, each against a fresh server, and grades them through `audit`.
//!
//! It reaches the server through the public API alone, and takes the facts from the catalog's original files.

mod environment;
mod episode;
mod grade;
pub mod policy;
mod step;
mod suite;

use serde::Serialize;

use self::{environment::Environment, grade::TaskRecord, policy::Policy};
pub use self::{
    grade::{CheckResult, Grade},
    step::AgentTool,
    suite::{Suite, Task},
};
use crate::api::proto::{Event, Outcome, event::Kind};

#[derive(Serialize)]
pub struct Graded {
    pub id: String,
    pub passed: bool,
    /// Why the policy did not finish the task, if it did not.
    pub error: Option<String>,
    pub checks: Grade,
    #[serde(skip)]
    pub record: Vec<Event>,
    #[serde(skip)]
    totals: Totals,
}

/// Counts of tasks. A task can count under several.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Totals {
    pub tasks: usize,
    pub passed: usize,
    /// A proposal was accepted, and closed the run.
    pub completed: usize,
    /// A proposal was refused, or a tool denied.
    pub refused: usize,
    /// The run used all its steps.
    pub out_of_budget: usize,
    /// A fault was injected, and the task passed all the same.
    pub recovered: usize,
}

impl Totals {
    pub fn of(results: &[Graded]) -> Self {
        let sum = |count: fn(&Self) -> usize| results.iter().map(|result| count(&result.totals)).sum();
        Self {
            tasks: results.len(),
            passed: sum(|totals| totals.passed),
            completed: sum(|totals| totals.completed),
            refused: sum(|totals| totals.refused),
            out_of_budget: sum(|totals| totals.out_of_budget),
            recovered: sum(|totals| totals.recovered),
        }
    }
}

/// Fails only if the task cannot be set up. Whatever the policy does is a result.
pub async fn evaluate(suite: &Suite, task: &Task, policy: &Policy) -> anyhow::Result<Graded> {
    let mut environment = Environment::new(suite, task).await?;
    let episode = episode::run_episode(&mut environment, task, policy).await?;
    let record = environment.finish().await?;
    let checks = grade::grade(&task.expect, &record);
    let passed = episode.error.is_none() && checks.marks().iter().all(|(_, mark)| mark.passed != Some(false));

    let TaskRecord { run, events, .. } = record;
    let is_exhausted = run.conclusion.as_ref().is_some_and(|conclusion| conclusion.outcome() == Outcome::Exhausted);
    let totals = Totals {
        tasks: 1,
        passed: passed.into(),
        completed: (run.closed && !is_exhausted).into(),
        refused: events.iter().any(|event| matches!(event.kind, Some(Kind::Refused(_) | Kind::Denied(_)))).into(),
        out_of_budget: (is_exhausted || episode.ran_out_of_steps).into(),
        recovered: (passed && episode.fault_was_injected).into(),
    };
    Ok(Graded { id: task.id.clone(), passed, error: episode.error, checks, record: events, totals })
}
