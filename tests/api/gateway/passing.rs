//! What crosses the gateway unchanged, and what does not cross it.

use std::sync::mpsc;

use flate2::{Compression, write::GzEncoder};

use super::*;

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn other_paths_and_methods_pass_through() {
    let gateway = Gateway::start("--no-record");
    for (method, path, body) in [("GET", "/v1/models?limit=2", ""), ("POST", "/v1/files", "a"), ("GET", CHAT, "")] {
        gateway.upstream.will(says(FALSE));
        let response = gateway.http(method, path, &[("accept-encoding", "br")], body);
        assert_eq!((response.verdict(), &response.body), ("unchecked", &completion(FALSE)));
        let seen = gateway.upstream.last();
        assert_eq!((&seen.line, &seen.body[..]), (&format!("{method} {path} HTTP/1.1"), body.as_bytes()));
        assert_eq!(seen.header("accept-encoding"), Some("br"));
    }

    let (go_on, signal) = mpsc::channel();
    gateway.upstream.will(vec![stream_head(), chunk("first"), Step::WaitFor(signal), chunk("second"), chunk("")]);
    let mut stream = gateway.send_raw("GET /v1/events", 0, "");
    read_until(&mut stream, "first");
    go_on.send(()).unwrap();
    read_until(&mut stream, "second\r\n0\r\n\r\n");
}

#[test]
fn only_end_to_end_headers_cross() {
    let gateway = Gateway::start("--no-record");
    let theirs = "x-ratelimit-remaining-tokens: 7\r\nconnection: x-hop\r\nx-hop: 1\r\nevidenced-run: theirs\r\n";
    gateway.upstream.will(whole(200, theirs, completion(TRUE)));
    let stopped = [
        ("connection", "x-hop"),
        ("x-hop", "1"),
        ("proxy-authorization", "Basic eA=="),
        ("evidenced-key", KEY),
        ("evidenced-run", "run"),
        ("evidenced-labels", "a=b"),
    ];

    let response = gateway.http("POST", CHAT, &[&stopped[..], &[("x-api-key", "k")]].concat(), request(false));

    let seen = gateway.upstream.last();
    assert!(stopped.iter().all(|(name, _)| seen.header(name).is_none()), "{seen:?}");
    assert_eq!(
        (seen.header("x-api-key"), seen.header("host")),
        (Some("k"), gateway.upstream.url.strip_prefix("http://"))
    );
    assert_eq!(
        ["x-ratelimit-remaining-tokens", "x-hop", "evidenced-run"].map(|name| response.header(name)),
        ["7", "", ""]
    );
}

#[test]
fn the_upstreams_errors_pass_through_also_for_a_request_that_cannot_be_read() {
    let gateway = Gateway::start("--no-record");
    for (status, request) in [(429, request(false)), (529, request(true)), (400, "{".to_owned())] {
        gateway.upstream.will(whole(status, "retry-after: 3\r\n", "no, thanks"));
        let response = gateway.http("POST", CHAT, &[], request);
        assert_eq!((response.status, response.header("retry-after"), &*response.body), (status, "3", "no, thanks"));
        assert_eq!(gateway.metric(&format!(r#"upstream_errors_total{{status="{status}"}}"#)), 1);
    }
}

#[test]
fn compressed_bodies_are_checked_and_pass_as_they_came() {
    let gateway = Gateway::start("--no-record");
    let compressed = |text| whole(200, "content-encoding: gzip\r\n", gzip(completion(text)));
    let headers = [("accept-encoding", "zstd, gzip;q=0.8, br, *"), ("content-encoding", "gzip")];
    for text in [TRUE, FALSE, TRUE] {
        gateway.upstream.will(compressed(text));
    }

    let passed = gateway.http("POST", CHAT, &headers, gzip(request(false)));
    assert_eq!((passed.header("content-encoding"), &passed.bytes[..]), ("gzip", &gzip(completion(TRUE))[..]));
    assert_eq!(gateway.upstream.last().header("accept-encoding"), Some("gzip;q=0.8"));
    assert_eq!(gateway.upstream.last().body, gzip(request(false)));

    let corrected = gateway.http("POST", CHAT, &headers, gzip(request(false)));
    assert_eq!((corrected.verdict(), corrected.header("content-encoding")), ("corrected", ""));
    assert_eq!(corrected.json()["choices"][0]["message"]["content"], TRUE);
    assert_eq!(gateway.upstream.last().header("content-encoding"), None);
}
