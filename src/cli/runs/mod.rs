//! `evidenced runs`.

mod report;

use self::report::Report;
use super::{
    Answer,
    connect::Target,
    output::{self, BOLD, DIM, Format, say},
};
use crate::api::{
    client::Client,
    json,
    proto::{GetRunRequest, ListRunsRequest, ListRunsResponse, Outcome, RunSummary, ShortName},
    quoting::visible,
};

/// List runs, and report on one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  evidenced runs list")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List runs, newest first
    #[command(after_help = "Example:\n  evidenced runs list --limit 100")]
    List {
        /// The most runs to show
        #[arg(long, default_value_t = 50)]
        limit: usize,
    },
    /// Report what a run cited, what code checked, what the agent judged, what took effect, and what is unknown
    #[command(after_help = "Example:\n  evidenced runs show ticket-42 --json")]
    Show { id: String },
}

fn row(run: &RunSummary) -> [String; 6] {
    let outcome = if run.outcome() == Outcome::Unspecified { "-" } else { run.outcome().short_name() };
    let state = if run.closed { "closed" } else { "open" };
    [
        run.id.clone(),
        state.into(),
        outcome.into(),
        run.steps.to_string(),
        run.refusals.to_string(),
        output::time(run.create_time),
    ]
}

impl Args {
    pub async fn run(self) -> anyhow::Result<Answer> {
        let run = async |client: &Client| match self.command {
            Command::List { limit } => {
                let response = ListRunsResponse {
                    runs: client.list(ListRunsRequest::default(), limit).await?,
                    ..Default::default()
                };
                self.format.list(
                    &response,
                    ["ID", "STATE", "OUTCOME", "STEPS", "REFUSALS", "STARTED"],
                    response.runs.iter().map(row),
                )
            }
            Command::Show { id } => show(client, id, self.format.json).await,
        };
        self.target.with(run).await
    }
}

async fn show(client: &Client, run_id: String, as_json: bool) -> anyhow::Result<()> {
    let request = GetRunRequest { run_id, page_size: 1, ..GetRunRequest::default() };
    let mut record = client.runs().get_run(request.clone()).await?.into_inner();
    (record.events, record.next_page_token) = (client.list(request, usize::MAX).await?, String::new());
    let run = record.run.clone().unwrap_or_default();
    let report = Report::new(&run, &record.events);
    if as_json {
        let mut value = json::to_value(&record)?;
        value["report"] = serde_json::to_value(&report)?;
        return output::print_json(&value);
    }
    let (state, budget) = (if run.closed { "closed" } else { "open" }, run.rules.unwrap_or_default().step_budget());
    say!(
        "{BOLD}Run {}{BOLD:#}: {state}, {} of {budget} steps, started {}",
        visible(&run.id),
        run.steps,
        output::time(run.create_time)
    );
    if let Some(conclusion) = &run.conclusion {
        say!(
            "\n{BOLD}Conclusion: {}{BOLD:#}\n  {}",
            conclusion.outcome().short_name(),
            conclusion.text.replace('\n', "\n  ")
        );
    }
    for (heading, lines) in report.sections() {
        say!("\n{BOLD}{heading}{BOLD:#}");
        if lines.is_empty() {
            say!("  {DIM}Nothing.{DIM:#}");
        }
        for line in lines {
            say!("  {line}");
        }
    }
    Ok(())
}
