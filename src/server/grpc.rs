//! gRPC: the API, health and reflection.

use bytes::Bytes;
use http::{Request, Response};
use hyper::body::Incoming;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tonic::{Status, body::Body, service::Routes};
use tonic_health::{ServingStatus, server::HealthReporter};
use tower::ServiceExt;

use super::gate::Gate;
use crate::{
    codec::Encoded,
    error::Error,
    limits::{self, KIB},
    proto::{DESCRIPTORS, POOL},
};

/// Health and reflection take no credential, so they take only small requests.
const OPEN_REQUEST_BYTES: usize = 16 * KIB;

pub async fn call(gate: &Gate, request: Request<Incoming>) -> Response<Body> {
    let (method, caller) = match gate.admit(request.uri().path(), request.headers()) {
        Ok(admitted) => admitted,
        Err(error) => return Status::from(error).into_http(),
    };
    let caller = &caller;
    let service = tower::service_fn(|request: tonic::Request<Bytes>| async move {
        Ok(tonic::Response::new(gate.call(method, caller, request.into_inner()).await?))
    });
    tonic::server::Grpc::new(Encoded).max_decoding_message_size(limits::REQUEST_BYTES).unary(service, request).await
}

/// The standard services under `/grpc.`, which are open to all.
pub struct Standard {
    routes: Routes,
}

impl Standard {
    pub async fn new(healthy: watch::Receiver<bool>, stopping: CancellationToken) -> anyhow::Result<Self> {
        let (reporter, health) = tonic_health::server::health_reporter();
        report(&reporter, true).await;
        tokio::spawn(follow_health(reporter, healthy, stopping));
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
                .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
        };
        let routes = Routes::new(health.max_decoding_message_size(OPEN_REQUEST_BYTES))
            .add_service(reflection().build_v1()?.max_decoding_message_size(OPEN_REQUEST_BYTES))
            .add_service(reflection().build_v1alpha()?.max_decoding_message_size(OPEN_REQUEST_BYTES));
        Ok(Self { routes: routes.prepare() })
    }

    pub async fn call(&self, request: Request<Incoming>) -> Response<Body> {
        let response = self.routes.clone().oneshot(request).await;
        response.unwrap_or_else(|error| Status::from(Error::internal(error.to_string())).into_http())
    }
}

async fn follow_health(reporter: HealthReporter, mut healthy: watch::Receiver<bool>, stopping: CancellationToken) {
    while let Some(Ok(())) = stopping.run_until_cancelled(healthy.changed()).await {
        let is_healthy = *healthy.borrow();
        report(&reporter, is_healthy).await;
    }
    report(&reporter, false).await;
}

async fn report(reporter: &HealthReporter, is_healthy: bool) {
    let status = if is_healthy { ServingStatus::Serving } else { ServingStatus::NotServing };
    let services: Vec<_> = POOL.services().map(|service| service.full_name().to_owned()).collect();
    for service in services.iter().map(String::as_str).chain([""]) {
        reporter.set_service_status(service, status).await;
    }
}
