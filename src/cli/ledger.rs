//! `evidenced ledger`.

use super::{
    Answer,
    connect::Target,
    output::{self, Format},
};
use crate::api::{
    client::Client,
    proto::{LedgerEntry, ListLedgerRequest, ListLedgerResponse},
};

/// List every change of stock, oldest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  evidenced ledger camera")]
pub struct Args {
    /// Only this item's
    item: Option<String>,
    /// Only this run's
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// The most entries to show
    #[arg(long)]
    limit: Option<usize>,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    format: Format,
}

fn row(entry: &LedgerEntry) -> [String; 7] {
    let LedgerEntry { item_id, revision, delta, remaining, receipt_id, run_id, create_time } = entry.clone();
    [
        output::time(create_time),
        item_id,
        revision.to_string(),
        format!("{delta:+}"),
        remaining.to_string(),
        receipt_id,
        run_id,
    ]
}

impl Args {
    pub async fn run(self) -> anyhow::Result<Answer> {
        let (item_id, run_id) = (self.item.unwrap_or_default(), self.run.unwrap_or_default());
        let list = async |client: &Client| {
            let entries = client
                .list(ListLedgerRequest { item_id, run_id, ..Default::default() }, self.limit.unwrap_or(usize::MAX));
            let response = ListLedgerResponse { entries: entries.await?, ..ListLedgerResponse::default() };
            let header = ["TIME", "ITEM", "REVISION", "CHANGE", "REMAINING", "RECEIPT", "RUN"];
            self.format.list(&response, header, response.entries.iter().map(row))
        };
        self.target.with(list).await
    }
}
