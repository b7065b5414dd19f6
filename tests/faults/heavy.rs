//! Heavy calls: they hold up nobody, and stop when nobody waits for them.

use std::{io::Write, net::TcpStream};

use evidenced::api::proto::{Claim, VerifyClaimsRequest};
use prost::Message;
use tokio::task::JoinHandle;

use crate::{
    floods,
    support::{api::RUNTIME, *},
};

/// Requests above 64 KiB take another way through the server, and 1,000 quotes of this many words are above it.
const WORDS: [usize; 2] = [4, 20];

fn library() -> Served {
    let server = Served::start();
    // A title spares it the search for a heading.
    let body = "the loan lasts for three days and no more ".repeat(100_000);
    server.call("PublishDocuments", json!({"drafts": [{"id": "large", "title": "Large", "body": body}]}));
    server
}

/// The most that a request may search: each misquote takes several passes over the large document.
fn misquotes(words: usize) -> VerifyClaimsRequest {
    let quote = format!("the loan {}", "days ".repeat(words));
    let claim = Claim { document_id: "large".into(), quote, ..Claim::default() };
    VerifyClaimsRequest { claims: vec![claim; 1000], ..VerifyClaimsRequest::default() }
}

fn in_json(request: &VerifyClaimsRequest) -> String {
    let claims = request.claims.iter().map(|claim| json!({"document_id": claim.document_id, "quote": claim.quote}));
    json!({"claims": claims.collect::<Vec<_>>()}).to_string()
}

/// Aborting the task cancels the call.
fn begin(server: &Served, request: VerifyClaimsRequest) -> JoinHandle<bool> {
    let (client, request) = (server.0.clone(), request.encode_to_vec());
    RUNTIME.spawn(async move { client.call(&path("VerifyClaims"), request.into()).await.is_ok() })
}

/// A series that has not begun is 0.
fn metric(server: &Served, series: &str) -> usize {
    let page = server.http("GET", "/metrics", &[], "").body;
    let value = page.lines().find_map(|line| line.strip_prefix(&format!("evidenced_{series} ")));
    value.map_or(0, |value| value.parse().unwrap())
}

fn wait_for(server: &Served, series: &str, value: usize) {
    eventually(&format!("{series} to be {value}"), || (metric(server, series) == value).then_some(()));
}

fn ended(code: &str) -> String {
    format!("calls_total{{method=\"VerifyClaims\",code=\"{code}\"}}")
}

fn assert_cancelled(server: &Served, calls: usize) {
    wait_for(server, "heavy_calls", 0);
    assert_eq!(metric(server, &ended("ok")), 0);
    wait_for(server, &ended("canceled"), calls);
}

#[test]
fn ordinary_calls_overtake_heavy_ones_which_stop_when_their_callers_go() {
    let server = library();
    server.publish("middling", &format!("{}Bring it back.", "Keep it dry. ".repeat(10_000)));
    let calls: Vec<_> = (0..16).map(|call| begin(&server, misquotes(WORDS[call % 2]))).collect();
    wait_for(&server, "heavy_calls", calls.len());

    server.call("Read", json!({"document_id": "middling"}));
    let verified = server.call("VerifyClaim", json!({"claim": {"document_id": "middling", "quote": "Bring it back."}}));
    assert_eq!(verdict(&verified["check"]), "EXACT");
    assert_eq!(metric(&server, "heavy_calls"), calls.len());

    calls.iter().for_each(JoinHandle::abort);
    assert_cancelled(&server, calls.len());
}

#[test]
fn work_stops_when_its_http_connection_closes() {
    let server = library();
    for (earlier, words) in WORDS.into_iter().enumerate() {
        let (address, body) = (floods::address(&server), in_json(&misquotes(words)));
        let mut connection = TcpStream::connect(address).unwrap();
        let headers = format!("host: {address}\r\ncontent-type: application/json\r\nauthorization: Bearer {KEY}");
        let (path, length) = (path("VerifyClaims"), body.len());
        write!(connection, "POST {path} HTTP/1.1\r\n{headers}\r\ncontent-length: {length}\r\n\r\n{body}").unwrap();
        wait_for(&server, "heavy_calls", 1);

        drop(connection);

        assert_cancelled(&server, earlier + 1);
    }
}

#[test]
fn work_stops_at_its_deadline_though_its_caller_stays() {
    let server = library();
    for request in WORDS.map(misquotes) {
        let reply = server.http("POST", &path("VerifyClaims"), &[("connect-timeout-ms", "50")], in_json(&request));
        assert_eq!((reply.status, text(&reply.json()["code"])), (504, "deadline_exceeded"));
        assert_eq!(floods::status_with_timeout(&server, &request, "50m"), tonic::Code::DeadlineExceeded);
    }
    wait_for(&server, "heavy_calls", 0);
    assert_eq!(metric(&server, &ended("ok")), 0);

    let unreadable = server.http("POST", &path("ListStock"), &[("connect-timeout-ms", "soon")], "{}");
    assert!(unreadable.status == 400 && unreadable.body.contains("connect-timeout-ms"), "{unreadable:?}");
}
