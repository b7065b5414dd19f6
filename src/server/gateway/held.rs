//! A response that is held until it has been checked, and corrected if need be.

use bytes::Bytes;
use http::{HeaderMap, Response, header::CONTENT_TYPE, request};
use http_body_util::Full;
use hyper::body::Incoming;
use tonic::body::Body;

use super::{
    call::{self, Call, RESPONSE_BYTES},
    encoding::Encoding,
    fault::Fault,
    headers,
    proxy::Proxy,
};
use crate::{
    api::error::ErrorReason,
    checks::exchange::{Mode, Step},
};

/// A whole response as it came, and its body unpacked.
struct Received {
    response: Response<Bytes>,
    unpacked: Bytes,
}

pub async fn deliver(
    mut call: Call,
    mut request: request::Parts,
    first: Response<Incoming>,
) -> Result<Response<Body>, Fault> {
    let proxy = call.proxy.clone();
    let Received { response: first, unpacked } = receive(&proxy, first).await?;
    let mut step = call.receive(unpacked).await;
    // The last try has the latest rate limits.
    let mut latest_headers = None;
    let (verdict, mut response) = loop {
        match step {
            Step::Untouched(verdict) => break (verdict, first.map(whole)),
            Step::Rewritten(verdict, body) => {
                let mut charged = proxy.memory.buffer(2 * RESPONSE_BYTES)?;
                charged.push(&body)?;
                let mut response = first.map(|_| whole(charged.freeze()));
                let headers = latest_headers.unwrap_or_else(|| response.headers().clone());
                adopt_headers(&mut response, headers);
                break (verdict, response);
            }
            Step::Fail(failure) => {
                let (verdict, mut response) = (failure.verdict, proxy.fail(failure));
                adopt_headers(&mut response, latest_headers.unwrap_or(first.into_parts().0.headers));
                break (verdict, response);
            }
            Step::AskAgain(body) => {
                headers::forget_body(&mut request.headers);
                step = match ask_again(&proxy, request.clone(), body).await {
                    Ok(Received { response, unpacked }) => {
                        latest_headers = Some(response.into_parts().0.headers);
                        call.receive(unpacked).await
                    }
                    Err(fault) => {
                        tracing::warn!("a correction failed: {}", fault.message);
                        call.give_up().await
                    }
                };
            }
        }
    };
    let run_id = call.finish(verdict).await;
    headers::set_outcome(response.headers_mut(), verdict, run_id.as_deref());
    Ok(response)
}

async fn ask_again(proxy: &Proxy, head: request::Parts, body: Bytes) -> Result<Received, Fault> {
    proxy.metrics.corrections.inc();
    let response = proxy.upstream.send(call::upstream_request(head, body)).await?;
    if !response.status().is_success() {
        proxy.metrics.count_upstream_error(response.status());
        return Err(Fault::bad_gateway(format!("the upstream answered with {}", response.status())));
    }
    receive(proxy, response).await
}

async fn receive(proxy: &Proxy, response: Response<Incoming>) -> Result<Received, Fault> {
    let (head, mut body) = response.into_parts();
    let mut buffer = proxy.memory.buffer(RESPONSE_BYTES)?;
    while let Some(chunk) = proxy.upstream.next_chunk(&mut body).await? {
        buffer.push(&chunk).map_err(Fault::of_response)?;
    }
    let body = buffer.freeze();
    let unpacked = match call::unpack(proxy, Encoding::of(&head.headers), &body, RESPONSE_BYTES).await {
        Err(error) if proxy.policy.mode == Mode::Observe && error.reason == ErrorReason::InvalidField => body.clone(),
        unpacked => unpacked.map_err(Fault::of_response)?,
    };
    Ok(Received { response: Response::from_parts(head, body), unpacked })
}

fn whole(body: Bytes) -> Body {
    Body::new(Full::new(body))
}

/// Gives a body that the gateway wrote those of the upstream's headers that still hold.
fn adopt_headers(response: &mut Response<Body>, upstreams: HeaderMap) {
    let own = std::mem::replace(response.headers_mut(), upstreams);
    headers::forget_body(response.headers_mut());
    for name in [CONTENT_TYPE, headers::SHOULD_RETRY] {
        if let Some(value) = own.get(&name) {
            response.headers_mut().insert(name, value.clone());
        }
    }
}
