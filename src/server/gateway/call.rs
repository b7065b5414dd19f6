//! A call of one of the three APIs: its request is read, the upstream is asked, and the outcome is recorded.

use std::{sync::Arc, time::Instant};

use bytes::Bytes;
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
};
use crate::{
    api::{
        error::{ErrorReason, Result},
        limits::{self, MIB},
        proto::RecordExchangeRequest,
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
    /// Of the request and its history, which each check works through.
    evidence_bytes: usize,
    /// Keeps the request's room charged for as long as the exchange holds what was read from it.
    _request: Bytes,
}

/// Takes a request whose URL and headers are the upstream's already.
pub async fn answer(
    proxy: &Arc<Proxy>,
    api: Api,
    run: RunHeaders,
    request: Request<Incoming>,
) -> Result<Response<Body>, Fault> {
    let (mut head, body) = request.into_parts();
    encoding::accept_only_readable(&mut head.headers);
    let sent = read_request(proxy, body).await.map_err(Fault::of_request)?;
    let json = match unpack(proxy, Encoding::of(&head.headers), &sent, limits::REQUEST_BYTES).await {
        // The policy says what becomes of a request that cannot be read.
        Err(error) if error.reason == ErrorReason::InvalidField => sent.clone(),
        unpacked => unpacked.map_err(Fault::of_request)?,
    };
    let evidence_bytes = json.len();
    let begun =
        match proxy.workers.compute_whole(evidence_bytes, || Exchange::begin(api, json.clone(), &proxy.policy)).await {
            Ok(begun) => begun,
            Err(failure) => {
                let mut response = proxy.fail(failure);
                headers::set_outcome(response.headers_mut(), Verdict::Unchecked, None);
                return Ok(response);
            }
        };
    let is_live = proxy.policy.mode == Mode::Observe && begun.as_ref().is_some_and(Exchange::is_stream);
    if is_live {
        // The stream's last event must be seen as it passes, so that the record is there before the next request.
        encoding::accept_only_identity(&mut head.headers);
    }
    let response = proxy.upstream.send(upstream_request(head.clone(), sent)).await?;
    let is_success = response.status().is_success();
    let Some(exchange) = begun.filter(|_| is_success) else {
        if is_success {
            tracing::warn!(api = api.name(), "could not read a request, so its reply is unchecked");
            proxy.metrics.count_reply(Verdict::Unchecked);
        }
        return Ok(live::pass(proxy, response, proxy.memory.room_for_stream()?));
    };
    let mut call = Call { proxy: proxy.clone(), api, exchange, run, evidence_bytes, _request: json };
    call.load_history().await;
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
        let (Some(records), id) = (&self.proxy.records, self.exchange.previous_response_id()) else { return };
        if id.is_empty() {
            return;
        }
        let history = records.history(self.run.key.clone(), id).await;
        if !history.is_empty()
            && let Ok(conversation) =
                self.proxy.workers.compute_whole(history.len(), || transcript::read(&history)).await
        {
            self.evidence_bytes += history.len();
            self.exchange.conversation_mut().continue_from(conversation);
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
    pub async fn open_run(&mut self) -> Option<String> {
        let records = self.proxy.records.as_ref()?;
        let record = RecordExchangeRequest {
            run_id: self.run.run_id.clone(),
            labels: self.run.labels.clone(),
            request_json: self.exchange.request_json().to_owned(),
            previous_response_id: self.exchange.previous_response_id().to_owned(),
            ..RecordExchangeRequest::default()
        };
        self.run.run_id = records.write(self.run.key.clone(), record, None).await?;
        Some(self.run.run_id.clone())
    }

    /// Counts and records the exchange. Returns its run's id, if that is known.
    pub async fn finish(self, verdict: Verdict) -> Option<String> {
        let Self { proxy, api, exchange, run: RunHeaders { run_id, labels, key }, evidence_bytes, .. } = self;
        let (record, read) = proxy.workers.compute(evidence_bytes, || exchange.into_record()).await;
        proxy.metrics.count_reply(verdict);
        for check in record.tries.iter().flat_map(|tried| &tried.check) {
            count_mentions(&proxy.metrics.mentions, &check.mentions);
        }
        tracing::debug!(api = api.name(), verdict = verdict.as_str(), tries = record.tries.len(), "answered");
        proxy.records.as_ref()?.write(key, RecordExchangeRequest { run_id, labels, ..record }, read).await
    }
}
