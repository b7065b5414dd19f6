//! Which transport a request is for.

use http::{Request, Response};
use hyper::body::Incoming;
use tokio_util::sync::CancellationToken;
use tonic::body::Body;

use super::{gate::Gate, grpc};

pub struct Router {
    gate: Gate,
    standard: grpc::Standard,
}

impl Router {
    pub async fn new(gate: Gate, stopping: CancellationToken) -> anyhow::Result<Self> {
        Ok(Self { standard: grpc::Standard::new(gate.executor.healthy(), stopping).await?, gate })
    }

    pub async fn route(&self, request: Request<Incoming>) -> Response<Body> {
        if request.uri().path().starts_with("/grpc.") {
            return self.standard.call(request).await;
        }
        grpc::call(&self.gate, request).await
    }
}
