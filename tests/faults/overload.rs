//! Under each flood, memory stays bounded and ordinary callers are still served.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpStream,
    time::{Duration, Instant},
};

use evidenced::api::limits::{KIB, MIB, REQUEST_BYTES};
use parking_lot::Mutex;

use crate::{
    errand::ITEM,
    floods::{self, insist},
    load::{Load, repeating},
    probes::memory_mib,
    support::*,
};

/// The bound that `docs/operations.md` states.
const RESIDENT_MIB: u64 = 1024;

#[test]
#[ignore = "is heavy, and needs /proc"]
fn ten_times_the_writes_that_may_wait() {
    withstands(floods::writes);
}

#[test]
#[ignore = "is heavy, and needs /proc"]
fn many_of_the_largest_requests() {
    withstands(floods::large_requests);
}

#[test]
#[ignore = "is heavy, and needs /proc"]
fn thousands_of_idle_connections() {
    withstands(floods::idle_connections);
}

#[test]
#[ignore = "is heavy, and needs /proc"]
fn large_replies_that_nobody_reads() {
    withstands(|server| floods::unread_replies(server, MIB));
}

#[test]
#[ignore = "is heavy, and needs /proc"]
fn middling_replies_that_nobody_reads() {
    withstands(|server| floods::unread_replies(server, 60 * KIB));
}

#[test]
#[ignore = "is heavy, and needs /proc"]
fn small_replies_that_nobody_reads() {
    withstands(|server| floods::unread_replies(server, 15 * KIB));
}

#[test]
#[ignore = "is heavy, and needs /proc"]
fn all_floods_at_once() {
    withstands(|server| {
        let held = (floods::idle_connections(server), floods::unread_replies(server, MIB));
        race(2, |flood| [floods::writes, floods::large_requests][flood](server));
        held
    });
}

#[test]
fn a_stranger_is_turned_away_before_sending_a_body() {
    let server = Served::start();
    for credential in ["", "a-key-of-another-server"] {
        assert_eq!(floods::status_without_a_body(&server, credential, REQUEST_BYTES), tonic::Code::Unauthenticated);
    }
    let address = floods::address(&server);
    for path in [&path("PublishDocuments"), "/mcp"] {
        let mut connection = TcpStream::connect(address).unwrap();
        connection.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        let headers = format!("host: {address}\r\ncontent-type: application/json\r\ncontent-length: {REQUEST_BYTES}");
        write!(connection, "POST {path} HTTP/1.1\r\n{headers}\r\n\r\n").unwrap();
        assert_eq!(BufReader::new(connection).lines().next().unwrap().unwrap(), "HTTP/1.1 401 Unauthorized");
    }
}

/// What `flood` returns keeps the pressure up until it is dropped.
fn withstands<T>(flood: impl FnOnce(&Served) -> T) {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let server = Served::start();
    let mut load = Load::on(&server);
    load.pause = Duration::from_millis(50);
    let (bystander, calls) = (Api::connect(&server.url).holding(KEY), Mutex::new(Vec::new()));
    let small_call = || {
        let start = Instant::now();
        let outcome = bystander.attempt("Read", json!({"document_id": ITEM}));
        calls.lock().push((start.elapsed(), outcome.as_ref().err().map(|error| error.reason)));
        outcome
    };

    let peak = load.during(&server, || {
        let _pressure = repeating(1, Duration::from_millis(5), || drop(small_call()), || flood(&server));
        insist(small_call);
        memory_mib(&server, "VmHWM")
    });

    let mut calls = calls.into_inner();
    calls.sort();
    let [median, p99, longest] = [50, 99, 100].map(|percent| calls[(calls.len() - 1) * percent / 100].0);
    let failures: Vec<_> = calls.iter().filter_map(|&(_, failure)| failure).collect();
    println!(
        "{} small calls: {} refused; median {median:.1?}, p99 {p99:.1?}, longest {longest:.1?}",
        calls.len(),
        failures.len()
    );
    println!("at most {peak} MiB resident");
    assert!(failures.iter().all(|&reason| reason == Reason::Overloaded), "{failures:?}");
    assert!(peak < RESIDENT_MIB);
    // The flood of writes holds the database's lock, which on a slow machine outlasts the writer's patience.
    load.settle(&server, &[Reason::Overloaded, Reason::StorageFailed]);
    server.folder.output("check");
}
