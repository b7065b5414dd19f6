//! A response that is passed on as it comes.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream;
use http::{Response, header::CONTENT_LENGTH};
use http_body::{Body as _, Frame};
use http_body_util::StreamBody;
use hyper::body::Incoming;
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tonic::body::Body;

use super::{
    call::{self, Call, RESPONSE_BYTES},
    encoding::Encoding,
    fault::Fault,
    headers,
    memory::Buffer,
    proxy::Proxy,
};
use crate::checks::exchange::{Step, Verdict};

/// Passes a response on without reading it.
pub fn pass(proxy: &Arc<Proxy>, mut response: Response<Incoming>, room: OwnedSemaphorePermit) -> Response<Body> {
    if response.status().as_u16() >= 400 {
        proxy.metrics.count_upstream_error(response.status());
    }
    headers::set_outcome(response.headers_mut(), Verdict::Unchecked, None);
    response.map(|body| if body.is_end_stream() { Body::empty() } else { relay(proxy.clone(), body, None, room) })
}

/// Passes an event stream on, and checks a copy of it when it ends.
pub async fn observe(call: Call, mut response: Response<Incoming>) -> Result<Response<Body>, Fault> {
    let proxy = call.proxy.clone();
    let (room, copy) = (proxy.memory.room_for_stream()?, proxy.memory.buffer(RESPONSE_BYTES)?);
    let run_id = call.open_run().await;
    headers::set_outcome(response.headers_mut(), Verdict::Unchecked, run_id.as_deref());
    // An error event may be added, and the caller must not see the end before the record is written.
    response.headers_mut().remove(CONTENT_LENGTH);
    let observer = Observer { call, encoding: Encoding::of(response.headers()), copy };
    Ok(response.map(|body| relay(proxy, body, Some(observer), room)))
}

/// The work is a task's, so that a stream is recorded even if its caller leaves.
fn relay(proxy: Arc<Proxy>, mut body: Incoming, mut observer: Option<Observer>, room: OwnedSemaphorePermit) -> Body {
    let (sender, mut receiver) = mpsc::channel::<Result<Frame<Bytes>, Fault>>(1);
    proxy.tasks.clone().spawn(async move {
        let _room = room;
        loop {
            let next = tokio::select! {
                next = proxy.upstream.next_chunk(&mut body) => next,
                () = sender.closed() => break,
            };
            let is_broken = next.is_err();
            let chunk = match next {
                Ok(None) => break,
                Ok(Some(chunk)) => {
                    if let Some(observing) = observer.take() {
                        observer = observing.see(&chunk).await;
                    }
                    Ok(chunk)
                }
                Err(fault) => {
                    proxy.report(&fault);
                    observer.as_ref().and_then(|observer| observer.error_event(&fault)).ok_or(fault)
                }
            };
            if sender.send(chunk.map(Frame::data)).await.is_err() || is_broken {
                break;
            }
        }
        // Closes the upstream's connection now, if its response has not ended.
        drop(body);
        if let Some(observer) = observer {
            observer.finish().await;
        }
    });
    Body::new(StreamBody::new(stream::poll_fn(move |context| receiver.poll_recv(context))))
}

struct Observer {
    call: Call,
    encoding: Encoding,
    copy: Buffer,
}

impl Observer {
    /// Returns itself until it is done. An agent makes its next call as soon as it has the last event, and that
    /// call finds its run by this record, so the record comes first.
    async fn see(mut self, chunk: &[u8]) -> Option<Self> {
        if let Err(error) = self.copy.push(chunk) {
            tracing::warn!("a stream is unchecked, since {error}");
            self.call.finish(Verdict::Unchecked).await;
            return None;
        }
        if self.encoding == Encoding::Identity && self.call.api.ends_stream(self.copy.as_ref()) {
            self.finish().await;
            return None;
        }
        Some(self)
    }

    fn is_between_events(&self) -> bool {
        let copy = self.copy.as_ref();
        self.encoding == Encoding::Identity && (copy.is_empty() || copy.ends_with(b"\n\n") || copy.ends_with(b"\n\r\n"))
    }

    /// `None` where an event cannot be added, and only cutting the connection can tell the caller.
    fn error_event(&self, fault: &Fault) -> Option<Bytes> {
        if self.is_between_events() { Some(self.call.api.error_event(&fault.to_string())) } else { None }
    }

    async fn finish(self) {
        let Self { mut call, encoding, copy } = self;
        let mut verdict = Verdict::Unchecked;
        if let Ok(events) = call::unpack(&call.proxy, encoding, &copy.freeze(), RESPONSE_BYTES).await
            && let Step::Untouched(checked) = call.receive(events).await
        {
            verdict = checked;
        }
        call.finish(verdict).await;
    }
}
