//! Which transport a request is for.

use std::sync::Arc;

use http::{Method, Request, Response, Version};
use hyper::body::Incoming;
use tokio_util::sync::CancellationToken;
use tonic::body::Body;

use super::{connect, console, gate::Gate, grpc, intake, mcp, origin};

pub struct Router {
    gate: Arc<Gate>,
    standard: grpc::Standard,
    mcp: mcp::Endpoint,
}

impl Router {
    pub async fn new(gate: Gate, stopping: CancellationToken) -> anyhow::Result<Self> {
        let standard = grpc::Standard::new(gate.executor.healthy(), stopping).await?;
        let gate = Arc::new(gate);
        Ok(Self { standard, mcp: mcp::Endpoint::new(gate.clone()), gate })
    }

    /// The rarer transports are boxed, so that a gRPC call's task stays small.
    pub async fn route(&self, request: Request<Incoming>) -> Response<Body> {
        // A browser speaks HTTP/2 only to a server whose certificate has the page's host name.
        if request.version() == Version::HTTP_2 && intake::has_media_type(request.headers(), "application/grpc") {
            return match request.uri().path().starts_with("/grpc.") {
                true => self.standard.call(request).await,
                false => grpc::call(&self.gate, request).await,
            };
        }
        if let Err(error) = origin::ensure_own(&request, self.gate.no_auth) {
            return connect::failure(&error);
        }
        match request.uri().path() {
            "/mcp" => Box::pin(self.mcp.call(request)).await.unwrap_or_else(|error| connect::failure(&error)),
            path if matches!(*request.method(), Method::GET | Method::HEAD)
                && let Some(file) = console::file(path) =>
            {
                file
            }
            _ => Box::pin(connect::call(&self.gate, request)).await,
        }
    }
}
