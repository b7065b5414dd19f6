//! Room for requests and replies. What does not fit is refused at once, so memory stays bounded under any load.

use std::{sync::Arc, time::Duration};

use bytes::{Bytes, BytesMut};
use http::{HeaderMap, Response, header::CONTENT_TYPE};
use http_body::Body as _;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio_util::task::TaskTracker;
use tonic::body::Body;

use crate::{
    error::{Error, Result},
    limits::{self, KIB, MIB},
};

/// Large requests have a pool of their own, so that they cannot crowd small ones out.
pub const SMALL_REQUEST_BYTES: usize = 64 * KIB;
const SMALL_POOL_BYTES: usize = 64 * MIB;
const LARGE_POOL_BYTES: usize = 3 * (limits::REQUEST_BYTES + CALL_BYTES + GRPC_PREFIX_BYTES);
const REPLY_POOL_BYTES: usize = 64 * MIB;
/// What a call takes beside its request: its task, and a reply of up to about this size.
const CALL_BYTES: usize = 16 * KIB;
/// A flag, and the message's length.
const GRPC_PREFIX_BYTES: usize = 5;
const BODY_TIMEOUT: Duration = Duration::from_secs(60);

pub fn has_media_type(headers: &HeaderMap, media_type: &str) -> bool {
    let given = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split([';', '+']).next());
    given.is_some_and(|given| given.trim().eq_ignore_ascii_case(media_type))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    Grpc,
    Plain,
}

pub struct Intake {
    small: Arc<Semaphore>,
    large: Arc<Semaphore>,
    replies: Arc<Semaphore>,
    tasks: TaskTracker,
    /// Asks connections that make no calls to close, and so to give back what they hold.
    pub crowded: Notify,
}

/// Held for as long as a reply is in memory.
pub struct ReplyRoom(Option<OwnedSemaphorePermit>);

fn take(pool: &Arc<Semaphore>, bytes: usize) -> Result<OwnedSemaphorePermit> {
    pool.clone().try_acquire_many_owned(bytes as u32).map_err(|_| Error::overloaded("the server is at capacity"))
}

impl Intake {
    pub fn new(tasks: TaskTracker) -> Self {
        let [small, large, replies] =
            [SMALL_POOL_BYTES, LARGE_POOL_BYTES, REPLY_POOL_BYTES].map(|bytes| Arc::new(Semaphore::new(bytes)));
        Self { small, large, replies, tasks, crowded: Notify::new() }
    }

    /// Reads a body if there is room for it, and keeps that room until `answer` is done with it.
    pub async fn with_body<T, F>(&self, body: Incoming, framing: Framing, answer: impl FnOnce(Bytes) -> F) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let read = tokio::time::timeout(BODY_TIMEOUT, self.read(body, framing)).await;
        let (body, room) = read.map_err(|_| Error::overloaded("the request took more than a minute to arrive"))??;
        if body.len() <= SMALL_REQUEST_BYTES {
            return answer(body).await;
        }
        // A cancelled call's write stays queued. In a task of its own, it keeps its room until it is through.
        let answering = answer(body);
        self.tasks.spawn(async move { (answering.await, room).0 }).await.unwrap_or_else(|_| Err(Error::panicked()))
    }

    async fn read(&self, mut body: Incoming, framing: Framing) -> Result<(Bytes, OwnedSemaphorePermit)> {
        let limit = limits::REQUEST_BYTES + if framing == Framing::Grpc { GRPC_PREFIX_BYTES } else { 0 };
        let stated = body.size_hint().exact().map(|bytes| bytes as usize);
        let (mut room, mut room_bytes) = (take(&self.small, CALL_BYTES + KIB)?, KIB);
        let mut received = BytesMut::new();
        while let Some(frame) = body.frame().await {
            let frame = frame.map_err(|error| Error::overloaded(&format!("the request broke off ({error})")))?;
            let Ok(chunk) = frame.into_data() else { continue };
            let start = if received.is_empty() { &chunk[..] } else { &received[..] };
            let declared = stated.or_else(|| grpc_length(start).filter(|_| framing == Framing::Grpc));
            let bytes = declared.unwrap_or(0).max(received.len() + chunk.len());
            if bytes > limit {
                return Err(Error::too_large("the request is larger than 32 MiB"));
            }
            if bytes > room_bytes {
                // A large body of unknown length may turn out the largest.
                let is_small = bytes <= SMALL_REQUEST_BYTES;
                room_bytes = if is_small || declared >= Some(bytes) { bytes } else { limit };
                room = take(if is_small { &self.small } else { &self.large }, CALL_BYTES + room_bytes)?;
            }
            received.reserve(bytes - received.len());
            received.extend_from_slice(&chunk);
        }
        Ok((received.freeze(), room))
    }

    pub fn room_for_reply(&self, bytes: usize) -> Result<ReplyRoom> {
        let room = (bytes > CALL_BYTES).then(|| take(&self.replies, bytes)).transpose();
        room.map(ReplyRoom).inspect_err(|_| self.crowded.notify_waiters())
    }
}

fn grpc_length(start: &[u8]) -> Option<usize> {
    let [_compressed, length @ ..] = start.first_chunk::<GRPC_PREFIX_BYTES>()?;
    Some(GRPC_PREFIX_BYTES + u32::from_be_bytes(*length) as usize)
}

impl ReplyRoom {
    /// Gives the room back when the response's bytes have been written, however slowly the caller reads.
    pub fn hold(self, response: Response<Body>) -> Response<Body> {
        struct Held(Bytes, #[expect(dead_code, reason = "it is only dropped")] Option<OwnedSemaphorePermit>);
        impl AsRef<[u8]> for Held {
            fn as_ref(&self) -> &[u8] {
                &self.0
            }
        }
        let Self(mut room @ Some(_)) = self else { return response };
        response.map(|body| {
            Body::new(body.map_frame(move |frame| frame.map_data(|data| Bytes::from_owner(Held(data, room.take())))))
        })
    }
}
