//! gRPC: the API, health and reflection.

use std::{pin::pin, sync::Arc};

use bytes::Bytes;
use futures_util::stream;
use http::{HeaderMap, HeaderValue, Request, Response, header::CONTENT_TYPE};
use http_body::Frame;
use http_body_util::StreamBody;
use hyper::body::Incoming;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tonic::{Status, body::Body, metadata::GRPC_CONTENT_TYPE, service::Routes};
use tonic_health::{ServingStatus, server::HealthReporter};
use tower::ServiceExt;

use super::{
    deadline,
    gate::Gate,
    intake::{self, Framing},
};
use crate::api::{
    error::{Error, ErrorReason, Result},
    limits::KIB,
    proto::{DESCRIPTORS, POOL},
};

/// Health and reflection take no credential, so they take only small requests.
const OPEN_REQUEST_BYTES: usize = 16 * KIB;

/// An error is one that came before the call could be made.
///
/// The intake has the whole request by then, so its one message needs none of tonic's streaming.
pub async fn call(gate: &Arc<Gate>, request: Request<Incoming>) -> Result<Response<Body>> {
    let (method, caller) = gate.admit(request.uri().path(), request.headers())?;
    let timeout = deadline::of_grpc(request.headers())?;
    let (body, permit) = gate.intake.read(request.into_body(), Framing::Grpc).await?;
    let call = pin!(gate.call(method, &caller, message(body)?, &permit));
    let answered = deadline::within(timeout, call).await.and_then(|response| {
        let permit = gate.intake.room_for_reply(response.len())?;
        Ok(success(permit.hold([&[0][..], &(response.len() as u32).to_be_bytes(), &response].concat().into())))
    });
    Ok(answered.unwrap_or_else(|error| Status::from(error).into_http()))
}

fn message(mut body: Bytes) -> Result<Bytes> {
    if intake::grpc_length(&body) != Some(body.len()) {
        return Err(Error::invalid("the request must be exactly one gRPC message"));
    }
    if body[0] != 0 {
        return Err(Error::new(ErrorReason::UnknownMethod, "the request is compressed; send it without compression"));
    }
    Ok(body.split_off(intake::GRPC_PREFIX_BYTES))
}

fn success(framed: Bytes) -> Response<Body> {
    let trailers = HeaderMap::from_iter([(Status::GRPC_STATUS, HeaderValue::from_static("0"))]);
    let frames = [Frame::data(framed), Frame::trailers(trailers)].map(Ok::<_, Status>);
    let mut response = Response::new(Body::new(StreamBody::new(stream::iter(frames))));
    response.headers_mut().insert(CONTENT_TYPE, GRPC_CONTENT_TYPE);
    response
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
