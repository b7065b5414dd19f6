//! `evidenced demo`.

mod play;
mod refund;

use std::net::{SocketAddr, TcpListener};

use indicatif::ProgressBar;

use super::{
    Answer,
    connect::{self, Database},
    output::{BOLD, say},
    serve,
};
use crate::{
    api::client::Client,
    server::{Server, Settings},
    tools::{
        import::{Import, Plan},
        samples,
    },
};

const USUAL_ADDRESS: &str = "127.0.0.1:8870";

/// Watch dishonest agents get caught and an honest one pass, then try the server yourself
///
/// It serves a fictional equipment library from a temporary database, on loopback and without auth.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  evidenced demo --exit")]
pub struct Args {
    /// Stop after the play
    #[arg(long)]
    exit: bool,
    /// The address to listen on [default: 127.0.0.1:8870, or a free port if that is taken]
    #[arg(long, value_name = "ADDR", value_parser = serve::address)]
    listen: Option<SocketAddr>,
}

impl Args {
    pub async fn run(self) -> anyhow::Result<Answer> {
        let stopped = serve::stop_signal()?;
        let folder = samples::extract()?;
        let usual = || TcpListener::bind(USUAL_ADDRESS).and_then(|free| free.local_addr()).ok().filter(|_| !self.exit);
        let mut settings = Settings { no_auth: true, ..Settings::default() };
        settings.listen = self.listen.or_else(usual).unwrap_or(settings.listen);
        let lock = Database { path: folder.path().join("demo.db") }.lock_alone("run the demo again").await?;
        let server = connect::start_server(lock, settings, Default::default()).await?;

        let client = Client::of(&server.holder()).await?;
        let import = Import {
            paths: vec![folder.path().join("docs")],
            stock: Some(folder.path().join("stock.csv")),
            ..Import::default()
        };
        Plan::new(&import, &client, &ProgressBar::hidden()).await?.apply(&client, &ProgressBar::hidden()).await?;
        refund::perform(&client).await?;
        play::perform(&client).await?;
        drop(client);
        if !self.exit {
            invite(&server)?;
            stopped.await;
        }
        server.stop().await;
        Ok(Answer::Yes)
    }
}

fn invite(server: &Server) -> anyhow::Result<()> {
    let address = server.address();
    say!("\n{BOLD}Your turn.{BOLD:#} The server keeps running until Ctrl-C.\n");
    say!("See these runs in the console at {BOLD}{}/{BOLD:#} or be the agent yourself:\n", server.url());
    for (method, request) in [
        ("Search", r#"{"query": "camera"}"#),
        ("Read", r#"{"run_id": "mine", "document_id": "camera"}"#),
        ("Finalize", r#"{"run_id": "mine", "outcome": "OUTCOME_RESERVED", "item_id": "camera", "extract": true}"#),
    ] {
        say!("  grpcurl -plaintext -d '{request}' {address} evidence.v1.EvidenceService/{method}");
    }
    Ok(())
}
