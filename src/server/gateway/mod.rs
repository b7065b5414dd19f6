//! A proxy for model APIs that checks each reply. What it does with a reply is decided in `checks::exchange`.

mod access;
mod call;
mod encoding;
mod fault;
mod headers;
mod held;
mod live;
mod memory;
mod metrics;
mod proxy;
mod recorder;
mod records;
mod target;
mod upstream;

use std::{sync::Arc, time::Duration};

use tokio_util::{sync::CancellationToken, task::TaskTracker};

use self::{access::Access, memory::Memory, metrics::Metrics, proxy::Proxy, records::Records, upstream::Upstream};
pub use self::{recorder::Recorder, target::BaseUrl};
use super::{Settings, connections::Connections};
use crate::{
    api::tls::Identity,
    checks::exchange::Policy,
    engine::executor::{Key, Workers},
};

pub struct Options {
    pub upstream: BaseUrl,
    /// How long the upstream may be silent.
    pub timeout: Duration,
    pub policy: Policy,
    /// Required beyond loopback.
    pub key: Option<Key>,
    pub recorder: Option<Arc<dyn Recorder>>,
}

/// A running gateway.
pub struct Gateway {
    url: String,
    connections: Arc<Connections<Arc<Proxy>>>,
    records: Option<Arc<Records>>,
}

impl Gateway {
    pub async fn start(options: Options, settings: &Settings) -> anyhow::Result<Self> {
        let Options { upstream, timeout, policy, key, recorder } = options;
        anyhow::ensure!(
            settings.is_local() || key.is_some(),
            "{} is beyond loopback, where callers need a key; set EVIDENCED_KEY, which `openssl rand -hex 32` can make",
            settings.listen
        );
        let (metrics, tasks) = (Arc::new(Metrics::new()), TaskTracker::new());
        let proxy = Proxy {
            access: Access { key, is_local: settings.is_local() },
            upstream: Upstream::new(upstream, timeout)?,
            policy,
            memory: Memory::new(),
            workers: Workers::new(),
            records: recorder.map(|recorder| Records::new(recorder, metrics.clone(), tasks.clone())),
            metrics,
            tasks: tasks.clone(),
        };
        let records = proxy.records.clone();
        let listener = settings.bind().await?;
        let url = super::url(listener.local_addr()?, settings.tls.is_some());
        let connections = Connections::new(Arc::new(proxy), CancellationToken::new(), tasks)?;
        connections.listen(listener, settings.tls.as_ref().map(Identity::acceptor).transpose()?);
        Ok(Self { url, connections, records })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Takes no more calls, and finishes those under way with their records.
    pub async fn stop(self) {
        self.records.iter().for_each(|records| records.stopping.cancel());
        self.connections.close().await;
    }
}
