//! gRPC: the API, health and reflection.

use std::sync::Arc;

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::Full;
use hyper::body::Incoming;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tonic::{Status, body::Body, service::Routes};
use tonic_health::{ServingStatus, server::HealthReporter};
use tower::ServiceExt;

use super::{gate::Gate, intake::Framing};
use crate::{
    codec::Encoded,
    error::{Error, Result},
    limits::{self, KIB},
    proto::{DESCRIPTORS, POOL},
};

/// Health and reflection take no credential, so they take only small requests.
const OPEN_REQUEST_BYTES: usize = 16 * KIB;

/// An error is one that came before the call could be made.
pub async fn call(gate: &Arc<Gate>, request: Request<Incoming>) -> Result<Response<Body>> {
    let (method, caller) = gate.admit(request.uri().path(), request.headers())?;
    let ((head, body), owned) = (request.into_parts(), gate.clone());
    let answer = async move |body| {
        let (gate, caller, room) = (&owned, &caller, &Mutex::new(None));
        let service = tower::service_fn(|request: tonic::Request<Bytes>| async move {
            let response = gate.call(method, caller, request.into_inner()).await?;
            *room.lock() = Some(gate.intake.room_for_reply(response.len())?);
            Ok(tonic::Response::new(response))
        });
        let mut grpc = tonic::server::Grpc::new(Encoded).max_decoding_message_size(limits::REQUEST_BYTES);
        let response = grpc.unary(service, Request::from_parts(head, Full::new(body))).await;
        let room = room.lock().take();
        Ok(room.into_iter().fold(response, |response, room| room.hold(response)))
    };
    gate.intake.with_body(body, Framing::Grpc, answer).await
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

async fn follow_health(mut reporter: HealthReporter, mut healthy: watch::Receiver<bool>, stopping: CancellationToken) {
    while let Some(Ok(())) = stopping.run_until_cancelled(healthy.changed()).await {
        let is_healthy = *healthy.borrow();
        report(&reporter, is_healthy).await;
    }
    report(&reporter, false).await;
    // This ends the streams of those who watch, which would otherwise hold up the stop.
    for service in services() {
        reporter.clear_service_status(&service).await;
    }
}

async fn report(reporter: &HealthReporter, is_healthy: bool) {
    let status = if is_healthy { ServingStatus::Serving } else { ServingStatus::NotServing };
    for service in services() {
        reporter.set_service_status(service, status).await;
    }
}

/// The empty name stands for the whole server.
fn services() -> Vec<String> {
    POOL.services().map(|service| service.full_name().to_owned()).chain([String::new()]).collect()
}
