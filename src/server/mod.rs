//! The network side: transports, credentials and limits on load. No rule of the API lives here.

mod connect;
mod connections;
mod console;
mod gate;
mod grpc;
mod intake;
mod mcp;
mod methods;
mod origin;
mod router;

use std::{
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use anyhow::Context;
use bytes::Bytes;
use http::{HeaderValue, Response, header::CONTENT_TYPE};
use http_body_util::Full;
use tokio::net::TcpListener;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::body::Body;

use self::{gate::Gate, router::Router};
use crate::{client::Client, executor::Executor, store::lock::Holder};

/// How long calls under way may take to finish when the server stops.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Settings {
    pub listen: SocketAddr,
    pub no_auth: bool,
}

impl Default for Settings {
    /// A free port on loopback.
    fn default() -> Self {
        Self { listen: (Ipv4Addr::LOCALHOST, 0).into(), no_auth: false }
    }
}

impl Settings {
    /// Refuses what would expose the data.
    pub fn check(&self) -> anyhow::Result<()> {
        let is_local = self.listen.ip().to_canonical().is_loopback();
        anyhow::ensure!(
            is_local || !self.no_auth,
            "--no-auth only listens on loopback, and {} is beyond it",
            self.listen
        );
        Ok(())
    }
}

/// A running server.
pub struct Server {
    executor: Arc<Executor>,
    address: SocketAddr,
    stopping: CancellationToken,
    tasks: TaskTracker,
}

impl Server {
    pub async fn start(executor: Executor, settings: Settings) -> anyhow::Result<Self> {
        settings.check()?;
        let listener = TcpListener::bind(settings.listen).await;
        let listener = listener
            .with_context(|| format!("cannot listen on {}; choose another address with --listen", settings.listen))?;
        let (executor, stopping, tasks) = (Arc::new(executor), CancellationToken::new(), TaskTracker::new());
        let router =
            Router::new(Gate { executor: executor.clone(), no_auth: settings.no_auth }, stopping.clone()).await?;
        let address = listener.local_addr()?;
        tasks.spawn(connections::accept(listener, Arc::new(router), stopping.clone(), tasks.clone()));
        Ok(Self { executor, address, stopping, tasks })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self) -> String {
        let mut address = self.address;
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() {
                Ipv4Addr::LOCALHOST.into()
            } else {
                std::net::Ipv6Addr::LOCALHOST.into()
            });
        }
        format!("http://{address}")
    }

    pub fn executor(&self) -> &Executor {
        &self.executor
    }

    /// A client that holds the key.
    pub async fn client(&self) -> anyhow::Result<Client> {
        Ok(Client::connect(&self.url()).await?.holding(self.executor.local_key().expose())?)
    }

    /// Tells commands that name the same database to come here.
    pub fn announce(&self) -> anyhow::Result<()> {
        let key = self.executor.local_key().expose().to_owned();
        Ok(self.executor.lock().announce(&Holder { process_id: std::process::id(), url: self.url(), key })?)
    }

    /// Takes no more calls, finishes those under way, and lets go of the database.
    pub async fn stop(self) {
        if let Err(error) = self.executor.lock().withdraw() {
            tracing::warn!(%error, "could not clear the lock file");
        }
        self.stopping.cancel();
        self.tasks.close();
        if tokio::time::timeout(DRAIN_TIMEOUT, self.tasks.wait()).await.is_err() {
            tracing::warn!(connections = self.tasks.len(), "stopping without waiting longer");
        }
        self.executor.close().await;
    }
}

fn reply(media_type: &'static str, body: impl Into<Bytes>) -> Response<Body> {
    let mut response = Response::new(Body::new(Full::new(body.into())));
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}
