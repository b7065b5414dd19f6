//! Ways to ask too much of a server. Each asserts that the excess is refused, and that retries then succeed.

use std::{
    convert::Infallible,
    io::{ErrorKind, Read, Write},
    net::TcpStream,
    time::Duration,
};

use bytes::Bytes;
use evidenced::api::{
    error::Error,
    limits::{BODY_BYTES, KIB},
    proto::{AdjustStockRequest, Draft, PublishDocumentsRequest, ReadRequest, Source, VerifyClaimsRequest},
};
use futures_util::{StreamExt, future::join_all, stream};
use http::{Request, Response};
use http_body::Frame;
use http_body_util::{BodyExt, Full, StreamBody, combinators::BoxBody};
use hyper::{body::Incoming, client::conn::http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use prost::Message;
use tokio_util::sync::CancellationToken;

use crate::support::{api::RUNTIME, *};

/// How many writes may wait, and how many connections may be open.
const CAPACITY: usize = 4096;
const CALLS_PER_CONNECTION: usize = 1024;

pub fn address(server: &Served) -> &str {
    server.url.trim_start_matches("http://")
}

fn connect(server: &Served) -> Api {
    Api::connect(&server.url).holding(KEY)
}

/// The server's own refusal, as against a broken connection.
fn is_refusal(error: &Error) -> bool {
    error.reason == Reason::Overloaded && error.message.ends_with("send the same request again")
}

/// Retries for as long as the server is overloaded.
pub fn insist<T>(mut call: impl FnMut() -> Result<T, Error>) -> T {
    let is_final = |outcome: &Result<T, Error>| !matches!(outcome, Err(error) if error.reason == Reason::Overloaded);
    eventually("room for a retry", || Some(call()).filter(is_final)).unwrap()
}

/// Ten times as many writes as may wait, of which every eighth is cancelled.
pub fn writes(server: &Served) {
    const WRITES: usize = 10 * CAPACITY;
    insist(|| server.attempt("PublishDocuments", json!({"drafts": [{"id": "tripod", "body": CARD}]})));
    let adjust = async |api: &Api, number: usize| {
        let request = AdjustStockRequest { item_id: "tripod".into(), delta: 1, idempotency_key: number.to_string() };
        api.0.catalog().adjust_stock(request).await.map(tonic::Response::into_inner).map_err(Error::from)
    };
    let callers: Vec<_> = (0..WRITES / CALLS_PER_CONNECTION).map(|_| connect(server)).collect();

    // The test cannot outrun the writer, so it holds the database's lock until the queue has overflowed.
    let lock = rusqlite::Connection::open(server.folder.path("evidenced.db")).unwrap();
    eventually("the database's lock", || lock.execute_batch("BEGIN IMMEDIATE").ok());
    let overflowed = CancellationToken::new();
    let outcomes = RUNTIME.block_on(async {
        let calls: Vec<_> = (0..WRITES)
            .map(|number| {
                let (api, overflowed) = (callers[number % callers.len()].clone(), overflowed.clone());
                let patience = Duration::from_millis(if number % 8 == 0 { number as u64 % 1000 } else { 120_000 });
                tokio::spawn(async move {
                    let outcome = tokio::time::timeout(patience, adjust(&api, number)).await.ok();
                    if matches!(&outcome, Some(Err(error)) if is_refusal(error)) {
                        overflowed.cancel();
                    }
                    outcome
                })
            })
            .collect();
        tokio::time::timeout(Duration::from_secs(120), overflowed.cancelled()).await.expect("nothing was refused");
        drop(lock);
        join_all(calls).await.into_iter().map(Result::unwrap).collect::<Vec<_>>()
    });

    let errors: Vec<_> = outcomes.iter().flatten().filter_map(|outcome| outcome.as_ref().err()).collect();
    assert_eq!(errors.iter().find(|error| error.reason.code() != tonic::Code::Unavailable), None);
    let refused = errors.iter().filter(|error| is_refusal(error)).count();
    let cancelled = outcomes.iter().filter(|outcome| outcome.is_none()).count();
    println!("{WRITES} writes: {refused} refused, {cancelled} cancelled, {} failed", errors.len() - refused);

    race(64, |thread| {
        for (number, first) in outcomes.iter().enumerate().skip(thread).step_by(64) {
            let retried = insist(|| RUNTIME.block_on(adjust(server, number)));
            match first {
                Some(Ok(first)) => assert!(retried.replayed && retried.stock == first.stock, "{number} is lost"),
                Some(Err(error)) if is_refusal(error) => assert!(!retried.replayed, "{number} was refused and done"),
                _ => {}
            }
        }
    });
    assert_eq!(insist(|| server.attempt("Read", json!({"document_id": "tripod"})))["stock"]["available"], WRITES);
}

/// 32 requests of nearly 32 MiB. Half publish, and half have their texts searched.
pub fn large_requests(server: &Served) {
    let texts = ["first", "other"].map(|id| {
        let line = format!("The {id} manual says it again.\n");
        (id.to_owned(), line.repeat((BODY_BYTES - KIB) / line.len()))
    });
    let drafts = texts.clone().map(|(id, body)| Draft { id, body, ..Draft::default() }).into();
    let sources = texts.map(|(id, text)| Source { id, text, outdated: false }).into();
    let claims =
        vec![evidenced::api::proto::Claim { document_id: "first".into(), quote: "No.".into(), ..<_>::default() }];
    let requests: [(_, Bytes); 2] = [
        ("PublishDocuments", PublishDocumentsRequest { drafts, supersede: true }.encode_to_vec().into()),
        ("VerifyClaims", VerifyClaimsRequest { sources, claims, ..<_>::default() }.encode_to_vec().into()),
    ];
    let send =
        |api: &Api, (method, request): &(&str, Bytes)| RUNTIME.block_on(api.0.call(&path(method), request.clone()));

    let errors: Vec<_> = race(32, |caller| send(&connect(server), &requests[caller % 2]).err());
    let errors: Vec<_> = errors.into_iter().flatten().collect();
    println!("32 large requests: {} refused", errors.len());
    assert!(!errors.is_empty() && errors.iter().all(is_refusal), "{errors:?}");

    requests.iter().for_each(|request| drop(insist(|| send(server, request))));
    assert_eq!(insist(|| server.attempt("Read", json!({"document_id": "first"})))["document"]["version"], 1);
}

/// Half again as many connections as may be open, which stay open while the result is held.
pub fn idle_connections(server: &Served) -> Vec<TcpStream> {
    const HTTP2_GREETING: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0";
    let open = |number: usize| {
        let mut connection = TcpStream::connect(address(server)).unwrap();
        connection.write_all([b"", HTTP2_GREETING][number % 2]).unwrap();
        connection.set_nonblocking(true).unwrap();
        connection
    };
    let connections: Vec<_> = (0..CAPACITY * 3 / 2).map(open).collect();
    let is_open = |mut connection: &TcpStream| {
        connection.read_to_end(&mut Vec::new()).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    };
    let still_open = eventually("the excess to be closed", || {
        Some(connections.iter().filter(|connection| is_open(connection)).count()).filter(|&open| open <= CAPACITY)
    });
    println!("{} idle connections: {still_open} left open", connections.len());
    insist(|| connect(server).attempt("ListStock", json!({})));
    connections
}

/// Asks for 2 GiB in replies of `reply_bytes`, which stay unread while the result is held.
pub fn unread_replies(server: &Served, reply_bytes: usize) -> Vec<Response<Incoming>> {
    let document_id = format!("prose-{reply_bytes}");
    let draft = json!({"id": document_id, "body": "Some more prose\n".repeat(reply_bytes / 16)});
    insist(|| server.attempt("PublishDocuments", json!({"drafts": [draft]})));
    let read = ReadRequest { document_id, page_size: u32::MAX, ..ReadRequest::default() }.encode_to_vec();
    assert!(insist(|| RUNTIME.block_on(server.0.call(&path("Read"), read.clone().into()))).len() > reply_bytes);

    let message = Bytes::from([prefix(read.len()), read].concat());
    let connections = (2_usize << 30).div_ceil(reply_bytes * CALLS_PER_CONNECTION);
    let replies: Vec<_> = RUNTIME.block_on(async {
        let mut replies = Vec::new();
        for _ in 0..connections {
            let mut caller = deaf_caller(server).await;
            let request = || grpc(server, "Read", KEY, Full::new(message.clone()).boxed());
            replies.extend(join_all((0..CALLS_PER_CONNECTION).map(|_| caller.send_request(request()))).await);
        }
        replies.into_iter().map(Result::unwrap).collect()
    });
    let refusals: Vec<_> = replies.iter().filter_map(|reply| reply.headers().get("grpc-status")).collect();
    println!("{} unread replies of {} KiB: {} refused", replies.len(), reply_bytes / KIB, refusals.len());
    assert!(!refusals.is_empty() && refusals.iter().all(|status| *status == "14"), "{:?}", refusals.first());
    replies
}

/// Announces a message of `bytes`, never sends it, and returns the status of the reply.
pub fn status_without_a_body(server: &Served, credential: &str, bytes: usize) -> tonic::Code {
    let start = stream::iter([Ok(Frame::data(prefix(bytes).into()))]).chain(stream::pending());
    refusal(server, grpc(server, "PublishDocuments", credential, BodyExt::boxed(StreamBody::new(start))))
}

/// Sends a `grpc-timeout` that the caller itself does not keep to, and returns the status of the reply.
pub fn status_with_timeout(server: &Served, message: &VerifyClaimsRequest, timeout: &str) -> tonic::Code {
    let body = Bytes::from([prefix(message.encoded_len()), message.encode_to_vec()].concat());
    let mut request = grpc(server, "VerifyClaims", KEY, Full::new(body).boxed());
    request.headers_mut().insert("grpc-timeout", timeout.parse().unwrap());
    refusal(server, request)
}

fn refusal(server: &Served, request: Request<Body>) -> tonic::Code {
    let reply = RUNTIME.block_on(async {
        tokio::time::timeout(Duration::from_secs(120), deaf_caller(server).await.send_request(request)).await
    });
    tonic::Status::from_header_map(reply.unwrap().unwrap().headers()).unwrap().code()
}

type Body = BoxBody<Bytes, Infallible>;

/// A connection that takes one byte of each reply's body.
async fn deaf_caller(server: &Served) -> http2::SendRequest<Body> {
    let stream = TokioIo::new(tokio::net::TcpStream::connect(address(server)).await.unwrap());
    let (caller, connection) =
        http2::Builder::new(TokioExecutor::new()).initial_stream_window_size(1).handshake(stream).await.unwrap();
    tokio::spawn(connection);
    caller
}

/// An empty credential is left out.
fn grpc(server: &Served, method: &str, credential: &str, body: Body) -> Request<Body> {
    let mut request =
        Request::post(format!("{}{}", server.url, path(method))).header("content-type", "application/grpc");
    if !credential.is_empty() {
        request = request.header("authorization", format!("Bearer {credential}"));
    }
    request.body(body).unwrap()
}

/// What gRPC puts before a message of this length.
fn prefix(bytes: usize) -> Vec<u8> {
    [[0].as_slice(), &(bytes as u32).to_be_bytes()].concat()
}
