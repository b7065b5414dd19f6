//! `evidenced runs stats`.

use super::filter::Filter;
use crate::{
    api::{
        client::Client,
        json,
        proto::{Delivery, GetRunStatsRequest, GetRunStatsResponse, LabelCounts, RunCounts, ShortName},
        quoting::visible,
    },
    cli::output::{self, DIM, Format, note, say},
};

/// Of each label. The JSON has more.
const SHOWN_VALUES: usize = 10;

/// Count runs, replies and findings by day, label and kind
#[derive(clap::Args)]
#[command(after_help = "Example:\n  evidenced runs stats --since 30d --by agent")]
pub struct Args {
    /// Count for each value of this label; repeat it for several, or give * for all
    #[arg(long, value_name = "NAME", default_value = "*")]
    by: Vec<String>,
    #[command(flatten)]
    filter: Filter,
}

impl Args {
    pub async fn run(self, client: &Client, format: &Format) -> anyhow::Result<()> {
        let request = GetRunStatsRequest { filter: Some(self.filter.into_message()?), by_labels: self.by };
        let stats = client.runs().get_run_stats(request).await?.into_inner();
        if format.json {
            return output::print_json(&json::to_value(&stats)?);
        }
        if stats.days.is_empty() {
            note!("Nothing found.");
            return Ok(());
        }
        let days = stats.days.iter().map(|day| row(day.day.clone(), &day.counts));
        format.list(&stats, header("DAY (UTC)"), days.chain([row("Total".into(), &stats.total)]))?;
        print_findings(&stats, format)?;
        stats.labels.iter().try_for_each(|label| print_label(label, format))
    }
}

fn header(group: &str) -> [&str; 7] {
    [group, "RUNS", "NEED ATTENTION", "REFUSALS", "REPLIES CHECKED", "FLAGGED", "FAULTY"]
}

fn row(group: String, counts: &Option<RunCounts>) -> [String; 7] {
    let RunCounts { runs, runs_needing_attention, refusals, replies_checked, replies_flagged, deliveries, .. } =
        counts.clone().unwrap_or_default();
    [
        group,
        runs.to_string(),
        runs_needing_attention.to_string(),
        refusals.to_string(),
        replies_checked.to_string(),
        replies_flagged.to_string(),
        deliveries
            .iter()
            .find(|count| count.delivery() == Delivery::Faulty)
            .map_or(0, |count| count.replies)
            .to_string(),
    ]
}

fn print_findings(stats: &GetRunStatsResponse, format: &Format) -> anyhow::Result<()> {
    let RunCounts { attention, flagged, deliveries, rules, tools, models, .. } =
        stats.total.clone().unwrap_or_default();
    if !attention.is_empty() {
        say!("");
        let rows = attention.iter().map(|count| [count.reason().short_name().into(), count.runs.to_string()]);
        format.list(stats, ["ATTENTION", "RUNS"], rows)?;
    }
    if !flagged.is_empty() {
        say!("");
        let rows = flagged.iter().map(|count| [count.kind().short_name().into(), count.replies.to_string()]);
        format.list(stats, ["UNSUPPORTED", "REPLIES"], rows)?;
    }
    if !deliveries.is_empty() {
        say!("");
        let rows = deliveries.iter().map(|count| [count.delivery().short_name().into(), count.replies.to_string()]);
        format.list(stats, ["DELIVERY", "REPLIES"], rows)?;
    }
    for (title, counts) in
        [("RULE", rules), ("TOOL", tools), ("MODEL", models)].into_iter().filter(|(_, counts)| !counts.is_empty())
    {
        say!("");
        let rows = counts
            .into_iter()
            .map(|count| [count.name, count.replies.to_string(), count.flagged.to_string(), count.faulty.to_string()]);
        format.list(stats, [title, "REPLIES", "FLAGGED", "FAULTY"], rows)?;
    }
    Ok(())
}

fn print_label(label: &LabelCounts, format: &Format) -> anyhow::Result<()> {
    say!("");
    if label.too_many_values {
        say!("{DIM}The label {} has too many values to count; select fewer runs.{DIM:#}", visible(&label.name));
        return Ok(());
    }
    let shown = label.values.iter().take(SHOWN_VALUES);
    format.list(label, header("LABEL"), shown.map(|of| row(format!("{}={}", label.name, of.value), &of.counts)))?;
    let others = label.values.len().saturating_sub(SHOWN_VALUES) + label.other_values as usize;
    if others > 0 {
        say!("{DIM}and {}{DIM:#}", output::count(others, "other value"));
    }
    Ok(())
}
