//! `evidenced search`.

use super::{Answer, connect::Target, output::Format};
use crate::api::proto::{Hit, SearchMode, SearchRequest, SearchResponse};

/// Find current documents that have every term
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  evidenced search camera battery\n  evidenced search --ranked how long can I keep a camera"
)]
pub struct Args {
    #[arg(required = true, value_name = "TERM")]
    terms: Vec<String>,
    /// Take the terms as a question in plain language, and order by relevance
    #[arg(long)]
    ranked: bool,
    /// The most documents to show
    #[arg(long, default_value_t = 10)]
    limit: usize,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub async fn run(self) -> anyhow::Result<Answer> {
        let mode = if self.ranked { SearchMode::Ranked } else { SearchMode::AllTerms };
        let request = SearchRequest { query: self.terms.join(" "), mode: mode.into(), ..SearchRequest::default() };
        let search = async |client: &crate::api::client::Client| {
            let response =
                SearchResponse { hits: client.list(request, self.limit).await?, ..SearchResponse::default() };
            let row = |Hit { document, snippet }: &Hit| {
                let document = document.clone().unwrap_or_default();
                [document.id, document.title, snippet.clone()]
            };
            self.format.list(&response, ["ID", "TITLE", "EXTRACT"], response.hits.iter().map(row))
        };
        self.target.with(search).await
    }
}
