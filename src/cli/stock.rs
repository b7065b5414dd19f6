//! `evidenced stock`.

use super::{Answer, connect::Target, output::Format};
use crate::api::{
    client::Client,
    proto::{AdjustStockRequest, ListStockRequest, ListStockResponse, Stock},
};

/// List and adjust stock
#[derive(clap::Args)]
#[command(after_help = "Example:\n  evidenced stock list")]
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
    /// List items by id
    #[command(after_help = "Example:\n  evidenced stock list --json")]
    List,
    /// Add or remove units
    #[command(after_help = "Example:\n  evidenced stock adjust camera -1 --key broken-2027-01")]
    Adjust {
        item: String,
        #[arg(allow_negative_numbers = true)]
        delta: i32,
        /// With a key, running the command again changes nothing
        #[arg(long)]
        key: Option<String>,
    },
}

const HEADER: [&str; 3] = ["ITEM", "AVAILABLE", "REVISION"];

fn row(stock: &Stock) -> [String; 3] {
    [stock.item_id.clone(), stock.available.to_string(), stock.revision.to_string()]
}

impl Args {
    pub async fn run(self) -> anyhow::Result<Answer> {
        let Self { command, target, format } = self;
        let run = async |client: &Client| match command {
            Command::List => {
                let response = ListStockResponse {
                    stock: client.list(ListStockRequest::default(), usize::MAX).await?,
                    ..Default::default()
                };
                format.list(&response, HEADER, response.stock.iter().map(row))
            }
            Command::Adjust { item, delta, key } => {
                let idempotency_key = key.unwrap_or_else(|| uuid::Uuid::now_v7().to_string());
                let response = client
                    .catalog()
                    .adjust_stock(AdjustStockRequest { item_id: item, delta, idempotency_key })
                    .await?
                    .into_inner();
                if response.replayed {
                    super::output::note!(
                        "This key was used before, so nothing changed now. The stock after that adjustment:"
                    );
                }
                format.list(&response, HEADER, response.stock.iter().map(row))
            }
        };
        target.with(run).await
    }
}
