//! A call of one of the three APIs: its request is read, the upstream is asked, and the outcome is recorded.

use std::{sync::Arc, time::Instant};

use bytes::Bytes;
use futures_util::future::OptionFuture;
use http::{Request, Response, request::Parts};
use http_body::Body as _;
use http_body_util::Full;
use hyper::body::Incoming;
use tonic::body::Body;

use super::{
    encoding::{self, Encoding},
    fault::Fault,
    headers::{self, RunHeaders},
    held, live,
    proxy::Proxy,
    records::Pending,
};
use crate::{
    api::{
        error::{ErrorReason, Result},
        limits::{self, MIB},
        proto::{GetHistoryRequest, GetHistoryResponse},
    },
    checks::{
        exchange::{Api, Exchange, Mode, Step, Verdict},
        transcript,
    },
    server::{compression, intake, metrics::count_mentions},
};

/// A stream takes some 300 bytes for each token.
pub const RESPONSE_BYTES: usize = 64 * MIB;

pub struct Call {
    pub proxy: Arc<Proxy>,
    pub api: Api,
    pub exchange: Exchange,
    run: RunHeaders,
    id: String,
    begun: Instant,
    /// Of the request and its history, which each check works through.
    evidence_bytes: usize,
    /// Keeps the request's room charged for as long as the exchange holds what was read from it.
    request: Bytes,
}

/// Takes a request whose URL and headers are the upstream's already.
pub async fn answer(
    proxy: &Arc<Proxy>,
    api: Api,
    run: RunHeaders,
    request: Request<Incoming>,
) -> Result<Response<Body>, Fault> {
    let ((mut head, body), begun) = (request.into_parts(), Instant::now());
    let _turn = proxy.memory.wait_for_turn(body.size_hint().lower()).await;
    encoding::accept_only_readable(&mut head.headers);
    let sent = read_request(proxy, body).await.map_err(Fault::of_request)?;
    let json = match unpack(proxy, Encoding::of(&head.headers), &sent, limits::REQUEST_BYTES).await {
        // The policy says what becomes of a request that cannot be read.
        Err(error) if error.reason == ErrorReason::InvalidField => sent.clone(),
        unpacked => unpacked.map_err(Fault::of_request)?,
    };
    let evidence_bytes = json.len();
    let exchange =
        match proxy.workers.compute_whole(evidence_bytes, || Exchange::begin(api, json.clone(), &proxy.policy)).await {
            Ok(exchange) => exchange,
            Err(failure) => {
                let mut response = proxy.fail(failure);
                headers::set_outcome(response.headers_mut(), Verdict::Unchecked, None);
                return Ok(response);
            }
        };
    let is_live = proxy.policy.mode == Mode::Observe && exchange.as_ref().is_some_and(Exchange::is_stream);
    if is_live {
        // The stream's last event must be seen as it passes, so that the record is there before the next request.
        encoding::accept_only_identity(&mut head.headers);
    }
    let id = uuid::Uuid::now_v7().to_string();
    let mut call = exchange.map(|exchange| Call {
        proxy: proxy.clone(),
        api,
        exchange,
        run,
        id,
        begun,
        evidence_bytes,
        request: json,
    });
    let history = OptionFuture::from(call.as_mut().map(Call::load_history));
    let (response, _) = tokio::join!(proxy.upstream.send(upstream_request(head.clone(), sent)), history);
    let response = response?;
    let is_success = response.status().is_success();
    let Some(call) = call.filter(|_| is_success) else {
        if is_success {
            tracing::warn!(api = api.name(), "could not read a request, so its reply is unchecked");
            proxy.metrics.count_reply(Verdict::Unchecked);
        }
        return Ok(live::pass(proxy, response, proxy.memory.room_for_stream()?));
    };
    if is_live { live::observe(call, response).await } else { held::deliver(call, head, response).await }
}

async fn read_request(proxy: &Proxy, mut body: Incoming) -> Result<Bytes> {
    let (mut buffer, mut deadline) = (proxy.memory.buffer(limits::REQUEST_BYTES)?, None);
    buffer.ensure_fits(body.size_hint().lower().try_into().unwrap_or(usize::MAX))?;
    while let Some(frame) = intake::next_frame(&mut body, &mut deadline).await? {
        if let Some(chunk) = frame.data_ref() {
            buffer.push(chunk)?;
        }
    }
    Ok(buffer.freeze())
}

pub async fn unpack(proxy: &Proxy, encoding: Encoding, body: &Bytes, limit: usize) -> Result<Bytes> {
    if encoding == Encoding::Identity {
        return Ok(body.clone());
    }
    let buffer = proxy.memory.buffer(limit)?;
    let most_bytes = body.len().saturating_mul(compression::GREATEST_RATIO);
    proxy.workers.compute(most_bytes, || encoding.unpack(body, buffer)).await
}

pub fn upstream_request(head: Parts, body: Bytes) -> Request<Body> {
    Request::from_parts(head, Body::new(Full::new(body)))
}

impl Call {
    async fn load_history(&mut self) {
        let Self { proxy, exchange, run, .. } = self;
        let Some(records) = &proxy.records else { return };
        let ask = || exchange.history_request(&run.run_id, &run.labels);
        let Some(request) = proxy.workers.compute(self.evidence_bytes / 16, ask).await else { return };
        let found = records.history(run.key.clone(), GetHistoryRequest { caller: run.caller.clone(), ..request }).await;
        let Some(GetHistoryResponse { transcript_json, new_steps }) = found else { return exchange.lack_history() };
        if !transcript_json.is_empty()
            && let Ok(history) =
                proxy.workers.compute_whole(transcript_json.len(), || transcript::read(&transcript_json)).await
        {
            self.evidence_bytes += transcript_json.len();
            exchange.add_history(history, new_steps as usize);
        }
    }

    /// Checks a whole response that has been unpacked.
    pub async fn receive(&mut self, response: Bytes) -> Step {
        let (bytes, start) = (self.evidence_bytes + response.len(), Instant::now());
        let step = self.proxy.workers.compute_whole(bytes, || self.exchange.receive(response)).await;
        self.proxy.metrics.check_seconds.observe(start.elapsed().as_secs_f64());
        step
    }

    /// Ends an exchange whose correction got no response.
    pub async fn give_up(&mut self) -> Step {
        self.proxy.workers.compute_whole(self.evidence_bytes, || self.exchange.give_up()).await
    }

    /// Records the request alone, for a run's id to be known before there is a reply.
    pub async fn open_run(&self) -> Option<String> {
        let (records, key) = (self.proxy.records.as_ref()?, self.run.key.clone());
        let exchange = self.run.address(self.id.clone(), self.exchange.opening_record());
        records.write(Pending { key, exchange, read: None, begun: self.begun, request: self.request.clone() }).await
    }

    /// Counts and records the exchange. Returns its run's id, if that is known.
    pub async fn finish(self, verdict: Verdict) -> Option<String> {
        let Self { proxy, api, exchange, run, id, begun, evidence_bytes, request } = self;
        let (record, read) = proxy.workers.compute(evidence_bytes, || exchange.into_record(verdict)).await;
        proxy.metrics.count_reply(verdict);
        for check in record.tries.iter().flat_map(|tried| &tried.check) {
            count_mentions(&proxy.metrics.mentions, &check.mentions);
        }
        tracing::debug!(api = api.name(), verdict = verdict.as_str(), tries = record.tries.len(), "answered");
        let exchange = run.address(id, record);
        proxy.records.as_ref()?.write(Pending { key: run.key, exchange, read, begun, request }).await
    }
}
