//! Accepting connections, and serving HTTP/1.1 or HTTP/2 on each.

use std::{convert::Infallible, pin::pin, sync::Arc, time::Duration};

use hyper::service::service_fn;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::conn::auto,
};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::router::Router;
use crate::limits::MIB;

const STREAMS_PER_CONNECTION: u32 = 1024;
const ACCEPT_BACKOFF: Duration = Duration::from_millis(50);

pub async fn accept(listener: TcpListener, router: Arc<Router>, stopping: CancellationToken, tasks: TaskTracker) {
    while let Some(accepted) = stopping.run_until_cancelled(listener.accept()).await {
        match accepted.and_then(|(stream, _)| stream.set_nodelay(true).map(|()| stream)) {
            Ok(stream) => drop(tasks.spawn(serve(stream, router.clone(), stopping.clone(), tasks.clone()))),
            Err(error) => {
                tracing::warn!(%error, "could not accept a connection");
                tokio::time::sleep(ACCEPT_BACKOFF).await;
            }
        }
    }
}

/// Each HTTP/2 call is a task that holds the database and can outlive its connection, so stopping waits for it.
#[derive(Clone)]
struct Tracked(TaskTracker);

impl<F: Future<Output: Send> + Send + 'static> hyper::rt::Executor<F> for Tracked {
    fn execute(&self, call: F) {
        self.0.spawn(call);
    }
}

async fn serve(stream: TcpStream, router: Arc<Router>, stopping: CancellationToken, tasks: TaskTracker) {
    let mut builder = auto::Builder::new(Tracked(tasks));
    builder.http1().timer(TokioTimer::new());
    builder.http2().max_concurrent_streams(STREAMS_PER_CONNECTION).initial_connection_window_size(4 * MIB as u32);
    let service = service_fn(|request| {
        let router = router.clone();
        async move { Ok::<_, Infallible>(router.route(request).await) }
    });
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
    if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        // How a client ends its connection is its own affair.
        let _ = connection.await;
    }
}
