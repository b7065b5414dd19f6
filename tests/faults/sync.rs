//! A kill spares the kernel's cache, so only the system calls show that a reply waits for the disk.

use std::{collections::HashSet, fs};

use memchr::memmem::Finder;

use crate::{load::Load, support::*};

const STRACE: &str = "strace -f -y -s 100000 -o trace --trace=pwrite64,fsync,fdatasync,write,writev,sendto,sendmsg";

#[test]
#[ignore = "needs strace"]
fn no_reply_precedes_the_sync_of_its_commit() {
    let folder = Folder::new();
    let server = folder.serve_by(folder.launched(STRACE, "serve --listen 127.0.0.1:0").env("EVIDENCED_KEY", KEY));
    let mut load = Load::on(&server);
    load.during(&server, || load.wait_for(150, None));
    let acknowledged = load.acknowledged();
    load.settle(&server, &[]);
    assert!(server.terminate().success());
    folder.output("check");

    let output = fs::read_to_string(folder.path("trace")).unwrap();
    let trace = Trace::parse(&output);
    let marks: Vec<_> =
        acknowledged.iter().filter_map(|(method, reply)| Some((method, mark(method, reply)?))).collect();
    for (method, mark) in &marks {
        let written = first_with(&trace.log_writes, mark).unwrap_or_else(|| panic!("{method} never logged {mark}"));
        let sent = first_with(&trace.sends, mark).unwrap_or_else(|| panic!("{method} never sent {mark}"));
        let is_synced = trace.log_syncs.iter().any(|synced| (written..sent).contains(synced));
        assert!(is_synced, "{method} logged {mark} at line {written} and sent it at line {sent}, with no sync between");
    }
    println!("{} replies each followed their sync, of which there were {}", marks.len(), trace.log_syncs.len());
    assert!(marks.len() >= 150);
}

/// A text that this write is the first to store and to send. Not every write has one.
fn mark<'a>(method: &str, reply: &'a Value) -> Option<&'a str> {
    match method {
        "StartRun" => reply["run"]["id"].as_str(),
        "Reserve" => reply["receipt"]["id"].as_str(),
        "BeginAction" => reply["action"]["id"].as_str(),
        "EndAction" => reply["action"]["result"].as_str(),
        "PublishDocuments" => reply["documents"][0]["id"].as_str(),
        _ => None,
    }
}

/// Calls by their line in strace's output: where a write began, and where a sync ended well.
#[derive(Default)]
struct Trace<'a> {
    log_writes: Vec<(usize, &'a str)>,
    log_syncs: Vec<usize>,
    sends: Vec<(usize, &'a str)>,
}

impl<'a> Trace<'a> {
    fn parse(output: &'a str) -> Self {
        let (mut trace, mut syncing_threads) = (Self::default(), HashSet::new());
        for (number, line) in (1..).zip(output.lines()) {
            let (thread, call) = line.split_once(' ').unwrap();
            let name_and_file = call.split('>').next().unwrap();
            let is_on_log = name_and_file.ends_with(".db-wal");
            // strace gives a call two lines if another thread's comes between its start and its end.
            if syncing_threads.remove(thread) || (is_on_log && name_and_file.contains("sync(")) {
                if call.ends_with("<unfinished ...>") {
                    syncing_threads.insert(thread);
                } else if call.ends_with("= 0") {
                    trace.log_syncs.push(number);
                }
            } else if is_on_log {
                trace.log_writes.push((number, call));
            } else if name_and_file.contains("<socket:") {
                trace.sends.push((number, call));
            }
        }
        trace
    }
}

fn first_with(calls: &[(usize, &str)], mark: &str) -> Option<usize> {
    let finder = Finder::new(mark);
    calls.iter().find(|(_, call)| finder.find(call.as_bytes()).is_some()).map(|&(number, _)| number)
}
