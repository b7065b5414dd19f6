//! Accepting connections, and serving HTTP/1.1 or HTTP/2 on each.

use std::{
    convert::Infallible,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use http::{Request, Response};
use hyper::{body::Incoming, service::service_fn};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::conn::auto,
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    sync::{Notify, OwnedSemaphorePermit, Semaphore},
    time::{sleep, timeout},
};
use tokio_rustls::TlsAcceptor;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::body::Body;

use super::cork::Corked;
use crate::api::limits::{KIB, MIB};

const CONNECTIONS: u64 = 4096;
/// Files that connections must leave to the database and the index.
const SPARE_FILES: u64 = 128;
const STREAMS_PER_CONNECTION: u32 = 1024;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const LINGER_PATIENCE: Duration = Duration::from_secs(5);
const PING_INTERVAL: Duration = Duration::from_secs(60);
/// When the server is crowded, a connection that makes no call for this long is closed.
const IDLE_PATIENCE: Duration = Duration::from_millis(250);

/// What answers the requests on a port.
pub trait Handler: Send + Sync + 'static {
    /// At a stop, how long a connection may take to finish its calls and read its replies.
    const CLOSE_PATIENCE: Duration = Duration::from_secs(10);
    /// How long a connection that is closed to make room may take to read its replies.
    const CROWDED_PATIENCE: Duration = Duration::from_secs(1);
    const FILES_PER_CONNECTION: u64 = 1;

    fn handle(&self, request: Request<Incoming>) -> impl Future<Output = Response<Body>> + Send;

    /// Asks connections that make no calls to close.
    fn crowded(&self) -> &Notify;
}

pub struct Connections<H> {
    handler: H,
    slots: Arc<Semaphore>,
    stopping: CancellationToken,
    tasks: TaskTracker,
}

/// Each HTTP/2 call is a task that holds the database and can outlive its connection, so stopping waits for it.
#[derive(Clone)]
struct Tracked(TaskTracker);

impl<F: Future<Output: Send> + Send + 'static> hyper::rt::Executor<F> for Tracked {
    fn execute(&self, call: F) {
        self.0.spawn(call);
    }
}

impl<H: Handler> Connections<H> {
    pub fn new(handler: H, stopping: CancellationToken, tasks: TaskTracker) -> std::io::Result<Arc<Self>> {
        let files = rlimit::increase_nofile_limit(CONNECTIONS * H::FILES_PER_CONNECTION + SPARE_FILES)?;
        let slots = (files.saturating_sub(SPARE_FILES) / H::FILES_PER_CONNECTION).clamp(1, CONNECTIONS);
        Ok(Arc::new(Self { handler, slots: Semaphore::new(slots as usize).into(), stopping, tasks }))
    }

    /// Runs `task` until it ends or the server stops.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(task));
    }

    /// Takes no more calls, and waits for those under way and for the other tasks.
    pub async fn close(&self) {
        self.stopping.cancel();
        self.tasks.close();
        if timeout(H::CLOSE_PATIENCE, self.tasks.wait()).await.is_err() {
            tracing::warn!(connections = self.tasks.len(), "stopping without waiting longer");
        }
    }

    pub fn listen(self: &Arc<Self>, listener: TcpListener, tls: Option<TlsAcceptor>) {
        let this = self.clone();
        self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(async move {
            loop {
                match listener.accept().await {
                    Ok((stream, _)) => {
                        this.tasks.spawn(this.clone().greet(stream, tls.clone(), this.slot().await));
                    }
                    Err(error) => {
                        tracing::warn!(%error, "could not accept a connection");
                        sleep(IDLE_PATIENCE).await;
                    }
                }
            }
        }));
    }

    async fn slot(&self) -> OwnedSemaphorePermit {
        loop {
            if self.slots.available_permits() == 0 {
                self.handler.crowded().notify_waiters();
            }
            if let Ok(Ok(slot)) = timeout(IDLE_PATIENCE, self.slots.clone().acquire_owned()).await {
                return slot;
            }
        }
    }

    /// How a client fails to connect, or ends its connection, is its own affair.
    async fn greet(
        self: Arc<Self>,
        stream: TcpStream,
        tls: Option<TlsAcceptor>,
        _slot: OwnedSemaphorePermit,
    ) -> Option<()> {
        stream.set_nodelay(true).ok()?;
        let Some(tls) = tls else { return self.serve(stream).await };
        let handshake = self.stopping.run_until_cancelled(timeout(HANDSHAKE_TIMEOUT, tls.accept(stream)));
        self.serve(handshake.await?.ok()?.ok()?).await
    }

    async fn serve(self: &Arc<Self>, stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) -> Option<()> {
        let mut builder = auto::Builder::new(Tracked(self.tasks.clone()));
        builder.http1().timer(TokioTimer::new()).max_buf_size(64 * KIB);
        let mut http2 = builder.http2();
        http2.auto_date_header(false).timer(TokioTimer::new()).keep_alive_interval(PING_INTERVAL);
        http2.max_concurrent_streams(STREAMS_PER_CONNECTION).initial_connection_window_size(2 * MIB as u32);

        // Each call under way holds a clone.
        let activity = Arc::new((self.clone(), AtomicBool::new(false)));
        let service = service_fn(|request| {
            let call = activity.clone();
            call.1.store(true, Ordering::Relaxed);
            async move { Ok::<_, Infallible>(call.0.handler.handle(request).await) }
        });
        let has_calls = || Arc::strong_count(&activity) > 1;
        let is_in_the_way = async {
            loop {
                self.handler.crowded().notified().await;
                activity.1.store(false, Ordering::Relaxed);
                sleep(IDLE_PATIENCE).await;
                if !activity.1.load(Ordering::Relaxed) && !has_calls() {
                    return;
                }
            }
        };
        let (stream, cork) = Corked::pair(stream);
        let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
        let patience = tokio::select! {
            biased;
            ended = cork.flushing(connection.as_mut(), has_calls) => {
                // Even after a protocol error, the caller may have a reply to read.
                let _outcome = ended?;
                return self.linger(cork).await;
            }
            () = self.stopping.cancelled() => H::CLOSE_PATIENCE,
            () = is_in_the_way => H::CROWDED_PATIENCE,
        };
        connection.as_mut().graceful_shutdown();
        timeout(patience, cork.flushing(connection, has_calls)).await.ok()??.ok()
    }

    /// Discards the rest of a request that was refused early. Closing on it would reset the connection, and a caller
    /// that is still sending would never see why.
    async fn linger(&self, mut stream: impl AsyncRead + Unpin) -> Option<()> {
        let mut nowhere = tokio::io::sink();
        let discarding = timeout(LINGER_PATIENCE, tokio::io::copy(&mut stream, &mut nowhere));
        self.stopping.run_until_cancelled(discarding).await.map(drop)
    }
}
