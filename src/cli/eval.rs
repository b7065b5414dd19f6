//! `evidenced eval`.

use std::{path::PathBuf, time::Duration};

use anyhow::Context;
use serde_json::json;

use super::{
    Answer,
    output::{self, BAD, DIM, Format, GOOD, say},
    serve,
};
use crate::{
    api::{
        json,
        quoting::{self, visible},
    },
    tools::{
        eval::{
            self, Graded, Suite, Totals,
            policy::{Policy, PolicyEndpoint},
        },
        samples,
    },
};

/// Run tasks with an agent's policy, and check each result independently of the server
///
/// The exit code is 0 if all tasks pass, 1 if not, and 2 on error.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  evidenced eval\n  evidenced eval tasks.json --policy-command 'python policy.py' --explain"
)]
pub struct Args {
    /// A file of tasks, or a folder with a tasks.json [default: the sample tasks]
    tasks: Option<PathBuf>,
    /// A shell command that is run for each task, and answers each JSON line with one of its own
    #[arg(long, value_name = "CMD", conflicts_with = "policy_url")]
    policy_command: Option<String>,
    /// A URL that each step is posted to
    #[arg(long, value_name = "URL")]
    policy_url: Option<http::Uri>,
    /// How long the policy may take for one step
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Add the record of each task that fails
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub async fn run(self) -> anyhow::Result<Answer> {
        let stopped = serve::stop_signal()?;
        tokio::select! {
            answer = self.evaluate() => answer,
            // Dropping the task ends its policy and removes its database.
            () = stopped => anyhow::bail!("interrupted"),
        }
    }

    async fn evaluate(&self) -> anyhow::Result<Answer> {
        let samples = samples::extract()?;
        let suite = Suite::load(self.tasks.as_deref().unwrap_or(samples.path()))?;
        let patience = Duration::from_secs(self.timeout.into());
        let policy = match (self.policy_command.clone(), self.policy_url.clone()) {
            (Some(line), _) => Policy::Command { line, patience },
            (_, Some(url)) => Policy::Url { endpoint: PolicyEndpoint::new(url)?.into(), patience },
            _ => Policy::Builtin,
        };
        let mut results = Vec::new();
        for task in &suite.tasks {
            let graded = eval::evaluate(&suite, task, &policy)
                .await
                .with_context(|| format!("task {}", quoting::name(&task.id)))?;
            if !self.format.json {
                self.print(&graded)?;
            }
            results.push(graded);
        }
        let totals = Totals::of(&results);
        if self.format.json {
            let tasks = results.iter().map(|graded| self.to_json(graded)).collect::<anyhow::Result<Vec<_>>>()?;
            output::print_json(&json!({"tasks": tasks, "totals": totals}))?;
        } else {
            let Totals { tasks, passed, completed, refused, out_of_budget, recovered } = totals;
            say!("\n{passed} of {} passed.", output::count(tasks, "task"));
            say!("{completed} completed, {refused} refused, {out_of_budget} out of budget, {recovered} recovered.");
        }
        Ok(Answer::from(totals.passed == totals.tasks))
    }

    fn print(&self, graded: &Graded) -> anyhow::Result<()> {
        let marks = graded.checks.marks();
        if graded.passed {
            let [outcome, support, coverage, ..] = marks.map(|(_, mark)| &mark.detail);
            say!(
                "{GOOD}pass{GOOD:#}  {:<26} {DIM}{outcome}, support {support}, coverage {coverage}{DIM:#}",
                visible(&graded.id)
            );
            return Ok(());
        }
        say!("{BAD}FAIL{BAD:#}  {}", visible(&graded.id));
        let failed =
            marks.into_iter().filter(|(_, mark)| mark.passed == Some(false)).map(|(name, mark)| (name, &mark.detail));
        for (name, detail) in graded.error.iter().map(|error| ("error", error)).chain(failed) {
            say!("      {name}: {}", visible(detail));
        }
        for event in graded.record.iter().filter(|_| self.explain) {
            say!("      {DIM}{}{DIM:#}", visible(&json::to_value(event)?.to_string()));
        }
        Ok(())
    }

    fn to_json(&self, graded: &Graded) -> anyhow::Result<serde_json::Value> {
        let mut value = serde_json::to_value(graded)?;
        if self.explain && !graded.passed {
            value["record"] = graded.record.iter().map(json::to_value).collect::<Result<_, _>>()?;
        }
        Ok(value)
    }
}
