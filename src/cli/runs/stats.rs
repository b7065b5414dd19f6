//! `evidenced runs stats`.

use super::filter::Filter;
use crate::{
    api::{
        client::Client,
        json,
        proto::{Delivery, GetRunStatsRequest, LabelCounts, RunCounts, ShortName},
        quoting::visible,
    },
    cli::output::{self, DIM, Format, note, say},
};

/// Of each label. The JSON has more.
const SHOWN_VALUES: usize = 10;

/// Count runs, replies and findings by day, label and kind
///
/// A run counts on the day, in UTC, on which it started. CheckReply records nothing, and so is not counted.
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
        output::print_table(header("DAY (UTC)"), days.chain([row("Total".into(), &stats.total)]))?;
        print_findings(stats.total.unwrap_or_default())?;
        stats.labels.iter().try_for_each(print_label)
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

fn print_findings(total: RunCounts) -> anyhow::Result<()> {
    let rows = total.attention.iter().map(|count| [count.reason().short_name().into(), count.runs.to_string()]);
    print_any(["ATTENTION", "RUNS"], rows)?;
    let rows = total.flagged.iter().map(|count| [count.kind().short_name().into(), count.replies.to_string()]);
    print_any(["UNSUPPORTED", "REPLIES"], rows)?;
    let rows = total.deliveries.iter().map(|count| [count.delivery().short_name().into(), count.replies.to_string()]);
    print_any(["DELIVERY", "REPLIES"], rows)?;
    for (title, counts) in [("RULE", total.rules), ("TOOL", total.tools), ("MODEL", total.models)] {
        let rows = counts
            .into_iter()
            .map(|count| [count.name, count.replies.to_string(), count.flagged.to_string(), count.faulty.to_string()]);
        print_any([title, "REPLIES", "FLAGGED", "FAULTY"], rows)?;
    }
    Ok(())
}

/// A table without rows is left out.
fn print_any<const N: usize>(
    header: [&str; N],
    rows: impl ExactSizeIterator<Item = [String; N]>,
) -> anyhow::Result<()> {
    if rows.len() == 0 {
        return Ok(());
    }
    say!("");
    output::print_table(header, rows)
}

fn print_label(label: &LabelCounts) -> anyhow::Result<()> {
    say!("");
    if label.too_many_values {
        say!("{DIM}The label {} has too many values to count; select fewer runs.{DIM:#}", visible(&label.name));
        return Ok(());
    }
    let shown = label.values.iter().take(SHOWN_VALUES);
    output::print_table(header("LABEL"), shown.map(|of| row(format!("{}={}", label.name, of.value), &of.counts)))?;
    let others = label.values.len().saturating_sub(SHOWN_VALUES) + label.other_values as usize;
    if others > 0 {
        say!("{DIM}and {}{DIM:#}", output::count(others, "other value"));
    }
    Ok(())
}
