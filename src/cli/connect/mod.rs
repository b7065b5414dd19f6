//! The one way from a command to the data: a gRPC client. With no server on the database, one runs in process.

mod relay;

use std::{
    env,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, ensure};

use self::relay::Relay;
use super::{Answer, output::note};
use crate::{
    api::{client::Client, error},
    checks::reply,
    engine::{
        executor::{Executor, Key, Options},
        store::lock::{Claim, Holder, Lock, LockAttempt},
    },
    server::{Server, Settings},
};

const POLL_INTERVAL: Duration = Duration::from_millis(20);
const POLLS_BEFORE_NOTE: u32 = 50;

#[derive(clap::Args, Clone)]
pub struct Database {
    /// The database
    #[arg(long = "db", value_name = "FILE", env = "EVIDENCED_DB", default_value = "evidenced.db", global = true)]
    pub path: PathBuf,
}

#[derive(clap::Args, Clone)]
pub struct Target {
    #[command(flatten)]
    pub database: Database,
    /// Use the server at this address instead of a database, with the key in EVIDENCED_KEY
    #[arg(long, value_name = "URL", global = true)]
    pub server: Option<String>,
    /// For an https server, trust the certificates in this PEM file instead of the system's
    #[arg(long, value_name = "FILE", env = "EVIDENCED_TLS_CA", global = true)]
    pub tls_ca: Option<PathBuf>,
}

pub struct Session {
    pub client: Client,
    /// Set if the database was free, so that this process took it.
    relay: Option<Arc<Relay>>,
}

/// The key is no flag, since other users of a machine can see flags.
pub fn key_from_environment() -> anyhow::Result<Option<Key>> {
    let key = env::var_os("EVIDENCED_KEY").map(|key| key.to_string_lossy().parse());
    key.transpose().context("cannot use EVIDENCED_KEY")
}

/// The key that a server takes for its own, which opens everything.
pub fn servers_key() -> anyhow::Result<Option<Key>> {
    let key = key_from_environment()?;
    ensure!(
        !key.as_ref().is_some_and(Key::is_named),
        "EVIDENCED_KEY holds a key from `evidenced keys create`, which cannot be a server's own; unset it, or set the server's"
    );
    Ok(key)
}

fn with_scheme(url: &str) -> String {
    if url.contains("://") { url.to_owned() } else { format!("http://{url}") }
}

pub async fn start_server(lock: Lock, settings: Settings, reply_settings: reply::Settings) -> anyhow::Result<Server> {
    let options = Options { key: servers_key()?, reply_settings, ..Options::default() };
    Server::start(Executor::open(lock, options)?, settings).await
}

/// The same connection with another key, if there is one.
pub fn holding(client: Client, key: Option<Key>) -> error::Result<Client> {
    match key {
        Some(key) => client.holding(key.expose()),
        None => Ok(client),
    }
}

impl Database {
    pub fn ensure_exists(&self) -> anyhow::Result<&Path> {
        ensure!(
            self.path.exists(),
            "there is no database {}; `evidenced import` makes one, and --db names another",
            self.path.display()
        );
        Ok(&self.path)
    }

    /// The lock, or the server that holds it. Waits while another command holds it, or a server is about to.
    pub async fn lock(&self) -> anyhow::Result<Result<Lock, Holder>> {
        self.wait_for_lock(|| {
            if Claim::exists(&self.path) { Ok(LockAttempt::Busy(None)) } else { Lock::try_acquire(&self.path) }
        })
        .await
    }

    /// The lock, for a command that cannot share the database with a server.
    pub async fn lock_alone(&self, remedy: &str) -> anyhow::Result<Lock> {
        self.lock().await?.map_err(|holder| self.in_use(&holder, remedy))
    }

    /// The lock, which a command that holds it in passing is asked to give up.
    pub async fn lock_to_serve(&self) -> anyhow::Result<Lock> {
        let mut claim = None;
        let attempt = || match Lock::try_acquire(&self.path)? {
            LockAttempt::Busy(None | Some(Holder { in_passing: true, .. })) => {
                if claim.is_none() {
                    claim = Claim::try_make(&self.path)?;
                }
                Ok(LockAttempt::Busy(None))
            }
            settled => Ok(settled),
        };
        self.wait_for_lock(attempt).await?.map_err(|holder| self.in_use(&holder, "stop it, or choose another --db"))
    }

    async fn wait_for_lock(
        &self,
        mut attempt: impl FnMut() -> std::io::Result<LockAttempt>,
    ) -> anyhow::Result<Result<Lock, Holder>> {
        for polls in 1.. {
            match attempt().with_context(|| format!("cannot open {}", self.path.display()))? {
                LockAttempt::Acquired(lock) => return Ok(Ok(lock)),
                LockAttempt::Busy(Some(holder)) => return Ok(Err(holder)),
                LockAttempt::Busy(None) if polls == POLLS_BEFORE_NOTE => {
                    note!("Waiting for another command that is using {}.", self.path.display())
                }
                LockAttempt::Busy(None) => {}
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        anyhow::bail!("{} stays locked", self.path.display())
    }

    fn in_use(&self, Holder { process_id, url, .. }: &Holder, remedy: &str) -> anyhow::Error {
        anyhow::anyhow!("{} is in use: process {process_id} already serves it at {url}; {remedy}", self.path.display())
    }
}

impl Target {
    /// Creates the database if there is none.
    pub async fn open(&self) -> anyhow::Result<Session> {
        let key = key_from_environment();
        if let Some(url) = &self.server {
            let client = Client::connect_trusting(&with_scheme(url), self.tls_ca.as_deref()).await?;
            return Ok(Session { client: holding(client, key?)?, relay: None });
        }
        // A command that is given a named key keeps to its role, though it could open the file.
        let named = key.ok().flatten().filter(Key::is_named);
        let (holder, relay) = match self.database.lock().await? {
            Ok(lock) => {
                let relay = Relay::start(lock).await?;
                (relay.holder().clone(), Some(relay))
            }
            Err(holder) => (holder, None),
        };
        Ok(Session { client: holding(Client::of(&holder).await?, named)?, relay })
    }

    /// A client of `--server` that connects when it is first used.
    pub fn client_for_later(&self) -> anyhow::Result<Client> {
        let url = with_scheme(self.server.as_deref().unwrap_or_default());
        Ok(holding(Client::connect_later(&url, self.tls_ca.as_deref())?, key_from_environment()?)?)
    }

    /// Runs a command against a database that exists.
    pub async fn with(&self, command: impl AsyncFnOnce(&Client) -> anyhow::Result<()>) -> anyhow::Result<Answer> {
        if self.server.is_none() {
            self.database.ensure_exists()?;
        }
        let session = self.open().await?;
        let result = command(&session.client).await;
        session.close().await;
        result.map(|()| Answer::Yes)
    }
}

impl Session {
    /// Whether its client finds the database's next holder by itself. Such a session must be closed, not dropped.
    pub fn follows_database(&self) -> bool {
        self.relay.is_some()
    }

    /// Serves other commands too, whenever this process holds the database.
    pub async fn announce(&self) -> anyhow::Result<()> {
        match &self.relay {
            Some(relay) => relay.announce().await,
            None => Ok(()),
        }
    }

    /// The executor in this process, while it holds the database.
    pub async fn own_executor(&self) -> Option<Arc<Executor>> {
        self.relay.as_ref()?.executor().await
    }

    pub async fn close(self) {
        drop(self.client);
        if let Some(relay) = self.relay {
            relay.close().await;
        }
    }
}
