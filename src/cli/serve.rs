//! `evidenced serve`.

use std::{
    io::IsTerminal,
    net::{SocketAddr, ToSocketAddrs},
    path::{Path, PathBuf},
};

use clap::builder::BoolishValueParser;
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::{
    filter::{LevelFilter, Targets},
    prelude::*,
};

use super::{
    Answer,
    cluster::NodeFlags,
    config::Config,
    connect::{self, Database},
    erase::Retention,
};
use crate::{
    api::tls::Identity,
    engine::store::sidecar::beside,
    server::{Server, Settings},
};

/// Serve the API on a database
///
/// Callers send `authorization: Bearer KEY`. The key is EVIDENCED_KEY, or else the one in <database>.key, which
/// the first start makes.
///
/// EVIDENCED_KEY needs at least 16 characters, and cannot be a named key. On SIGTERM, the server takes no more calls,
/// and gives those under way ten seconds.
///
/// If a command such as `import` or `mcp` holds the database, it finishes its calls, hands the database over, and goes
/// on through the server. The server waits for a `restore` or a suspended command, and refuses to start if another
/// server or a gateway holds the database.
///
/// Only their owner can read the files beside the database. These need no backup: <database>.index/ is the search
/// index, which is rebuilt. <database>.lock has the address at which local commands reach the server, which with TLS is
/// a second port on loopback. <database>.wanted exists while the server waits for a handover. <database>.snapshots/
/// holds a cluster's snapshot on its way to or from PostgreSQL.
///
/// The search index is checked at each start, and rebuilt if it is missing, is damaged or does not match the database.
/// Do not write to its files while a server runs.
///
/// A command that runs as root gives its files to the database's owner. If there is no database yet, they go to the
/// owner of a signing key that was left there, or else of the folder.
///
/// A database of a format before 3 is migrated in one transaction, so a migration that is killed begins again at the
/// next start. One of release 0.1 is also rewritten, since that release left copies of moved rows.
///
/// From release 0.1, a million runs of one Reserve each take 8 s to migrate, and the file grows by four fifths, which
/// later writes reuse.
///
/// If the clock steps back, recorded time advances by a microsecond for each write until the clock catches up, even
/// across restarts. Parsing 16 MiB of pure markup takes up to 360 MB, so texts above 1 MiB are parsed one at a time.
///
/// Metrics: each name at /metrics starts with evidenced_. calls_total and call_seconds count and time calls, by method
/// and code. turned_away_total counts requests that were refused for their credential, origin or size, or for load.
/// verdicts_total counts checked claims, and refusals_total counts refused proposals by reason. mentions_total counts
/// the checked parts of replies, without replays, by kind, status and rule. batch_size is how many requests shared each
/// commit, and queue_depth how many writes are waiting. heavy_calls is the number of long calls that are computing or
/// waiting for a core. storage_works is 0 while commits fail, and is_writer is 0 on a cluster's node that forwards its
/// calls. A metric with labels appears once it has counted something.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  evidenced serve --db library.db --listen 127.0.0.1:8870")]
pub struct Args {
    #[command(flatten)]
    database: Database,
    /// The address to listen on
    #[arg(long, value_name = "ADDR", env = "EVIDENCED_LISTEN", default_value = "127.0.0.1:8870", value_parser = address)]
    listen: SocketAddr,
    /// Treat a call without a credential as holding the key. Only on loopback
    ///
    /// A call with a run token is still limited to what that token allows.
    #[arg(long, env = "EVIDENCED_NO_AUTH", value_parser = BoolishValueParser::new())]
    no_auth: bool,
    #[command(flatten)]
    tls: Tls,
    #[command(flatten)]
    node: NodeFlags,
    #[command(flatten)]
    config: Config,
    #[command(flatten)]
    retention: Retention,
    #[command(flatten)]
    log: Log,
}

#[derive(clap::Args)]
pub struct Tls {
    /// Serve TLS with the certificate chain in this PEM file
    ///
    /// It and its key are read once, at the start.
    #[arg(long, value_name = "FILE", env = "EVIDENCED_TLS_CERT", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", env = "EVIDENCED_TLS_KEY", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Listen beyond loopback without TLS, as behind a proxy that does it
    #[arg(long, env = "EVIDENCED_ALLOW_PLAINTEXT", value_parser = BoolishValueParser::new())]
    allow_plaintext: bool,
}

impl Tls {
    pub fn settings(self, listen: SocketAddr) -> Settings {
        let tls = self.tls_cert.zip(self.tls_key).map(|(certificate, key)| Identity { certificate, key });
        Settings { listen, no_auth: false, tls, allow_plaintext: self.allow_plaintext }
    }
}

#[derive(clap::Args)]
pub struct Log {
    /// How much to log: error, warn, info, or debug for a line on each call
    ///
    /// No level logs keys, tokens or text.
    #[arg(long, value_name = "LEVEL", env = "EVIDENCED_LOG", default_value = "info")]
    log: LevelFilter,
}

impl Log {
    /// Libraries' own logs stay off: at their finer levels they hold headers and text.
    pub fn start(&self) {
        let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
        let lines = lines.with_ansi(std::io::stderr().is_terminal()).log_internal_errors(false);
        tracing_subscriber::registry().with(lines).with(Targets::new().with_target("evidenced", self.log)).init();
    }
}

pub fn address(text: &str) -> Result<SocketAddr, String> {
    let addresses = text.to_socket_addrs().map_err(|error| format!("{error}; write it as 127.0.0.1:8870"))?;
    addresses.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "it names no address".to_owned())
}

/// Resolves on SIGTERM or Ctrl-C. From this call on, neither ends the process by itself.
pub fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// Tells other commands, and the reader of the log, how to reach a server.
pub fn announce(server: &Server, database: &Path, no_auth: bool) -> anyhow::Result<()> {
    server.announce()?;
    tracing::info!("serving {} at {}", database.display(), server.url());
    tracing::info!("the console is at {}/", server.url());
    if no_auth {
        tracing::warn!("calls need no credential");
    } else if connect::key_from_environment()?.is_some() {
        tracing::info!("the key is EVIDENCED_KEY");
    } else {
        tracing::info!("the key is in {}", beside(server.executor().lock().database(), ".key").display());
    }
    Ok(())
}

impl Args {
    pub async fn run(self) -> anyhow::Result<Answer> {
        self.log.start();
        let settings = Settings { no_auth: self.no_auth, ..self.tls.settings(self.listen) };
        settings.check()?;
        let reply_settings = self.config.load()?;
        let node = self.node.settings(&settings, self.retention.retain).await?;
        let lock = self.database.lock_to_serve().await?;
        let stopped = stop_signal()?;
        if let Some(node) = node {
            return node.serve(lock, &self.database.path, reply_settings, stopped).await.map(|()| Answer::Yes);
        }
        let server = connect::start_server(lock, settings, reply_settings).await?;
        announce(&server, &self.database.path, self.no_auth)?;
        self.retention.start(&server);
        stopped.await;
        tracing::info!("finishing the calls under way");
        server.stop().await;
        Ok(Answer::Yes)
    }
}
