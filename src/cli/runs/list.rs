//! `evidenced runs list`.

use std::collections::BTreeMap;

use super::filter::Filter;
use crate::{
    api::{
        client::Client,
        proto::{ListRunsRequest, ListRunsResponse, Outcome, RunSummary, ShortName},
    },
    cli::output::{self, Format},
};

const HEADER: [&str; 9] = ["ID", "STATE", "OUTCOME", "STEPS", "REFUSALS", "STARTED", "KEY", "ATTENTION", "LABELS"];

/// List runs, newest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  evidenced runs list --label customer=c-17 --needs-attention --since 7d")]
pub struct Args {
    /// The most runs to show
    #[arg(long, default_value_t = 50)]
    limit: usize,
    #[command(flatten)]
    filter: Filter,
}

impl Args {
    pub async fn run(self, client: &Client, format: &Format) -> anyhow::Result<()> {
        let request = ListRunsRequest { filter: Some(self.filter.into_message()?), ..ListRunsRequest::default() };
        let response = ListRunsResponse { runs: client.list(request, self.limit).await?, ..Default::default() };
        format.list(&response, HEADER, response.runs.iter().map(row))
    }
}

fn row(run: &RunSummary) -> [String; 9] {
    let outcome = if run.outcome() == Outcome::Unspecified { "" } else { run.outcome().short_name() };
    let reasons: Vec<&str> = run.attention_reasons().map(|reason| reason.short_name()).collect();
    let replies: Vec<_> =
        run.deliveries.iter().map(|count| format!("{}:{}", count.delivery().short_name(), count.replies)).collect();
    let cells = [
        run.id.clone(),
        state(run.closed, run.expired, run.erase_time.is_some()).into(),
        // A turn whose reply went out with a fault concludes as ABSTAIN, which would mislead here.
        if replies.is_empty() { outcome.into() } else { replies.join(",") },
        run.steps.to_string(),
        run.refusals.to_string(),
        output::time(run.create_time),
        run.key_name.clone(),
        reasons.join(","),
        labels(&run.labels),
    ];
    cells.map(|cell| if cell.is_empty() { "-".to_owned() } else { cell })
}

pub(super) fn state(is_closed: bool, has_expired: bool, is_erased: bool) -> &'static str {
    if is_erased {
        "erased"
    } else if has_expired {
        "expired"
    } else if is_closed {
        "closed"
    } else {
        "open"
    }
}

pub(super) fn labels(labels: &BTreeMap<String, String>) -> String {
    labels.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(", ")
}
