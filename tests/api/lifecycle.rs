//! Starting, stopping and being killed.

use std::{
    collections::HashMap,
    fs,
    sync::atomic::{AtomicUsize, Ordering},
};

use crate::support::*;

fn order(run: &str) -> Value {
    json!({"run_id": run, "item_id": "camera", "quantity": 1})
}

/// Reserves from eight threads, and sends a signal under that load. Returns each run's receipt, if one came.
fn reserve_until(server: &Served, signal: &str) -> HashMap<String, Option<Value>> {
    let answered = AtomicUsize::new(0);
    let reserve = |_| {
        let mut sent = Vec::new();
        loop {
            let run = uuid::Uuid::now_v7().to_string();
            let receipt = server.attempt("Reserve", order(&run)).ok().map(|response| response["receipt"].clone());
            let is_gone = receipt.is_none();
            sent.push((run, receipt));
            if is_gone {
                return sent;
            }
            if answered.fetch_add(1, Ordering::SeqCst) == 100 {
                server.signal(signal);
            }
        }
    };
    race(8, reserve).into_iter().flatten().collect()
}

#[test]
fn a_kill_loses_nothing_acknowledged_and_retries_double_nothing() {
    let (mut server, mut sent) = (Served::start(), HashMap::new());
    server.item("camera", 1_000_000);
    for _ in 0..3 {
        sent.extend(reserve_until(&server, "KILL"));
        server = server.kill_and_restart();
    }
    for (run, receipt) in &sent {
        let again = server.call("Reserve", order(run));
        assert!(receipt.as_ref().is_none_or(|receipt| again == json!({"receipt": receipt, "replayed": true})));
    }
    assert_eq!(server.available("camera"), 1_000_000 - sent.len());
}

#[test]
fn sigterm_answers_every_call_that_it_commits() {
    let server = Served::start();
    server.item("camera", 1_000_000);
    let (folder, answered) = (server.folder.clone(), reserve_until(&server, "TERM").into_values().flatten().count());
    assert!(server.terminate().success());
    assert!(!folder.path("evidenced.db-wal").exists());
    assert_eq!(folder.json("stock list")["stock"][0]["available"], 1_000_000 - answered);
}

#[test]
fn a_second_server_is_refused_under_any_name_of_the_file() {
    let server = Served::start();
    std::os::unix::fs::symlink("evidenced.db", server.folder.path("alias.db")).unwrap();
    for name in ["evidenced.db", "alias.db"] {
        server.folder.refuses(&format!("serve --db {name} --listen 127.0.0.1:0"), 2, &["is in use", &server.url]);
    }
}

#[test]
fn a_file_that_is_not_ours_or_not_whole_is_refused_and_left_alone() {
    let folder = Folder::new();
    folder.write("docs/a.md", "word ".repeat(50_000)).output("import docs");
    let whole = fs::read(folder.path("evidenced.db")).unwrap();
    let sql = |name: &str, statement: &str| {
        rusqlite::Connection::open(folder.path(name)).unwrap().execute_batch(statement).unwrap()
    };
    sql("foreign.db", "CREATE TABLE theirs (x)");
    folder
        .write("newer.db", &whole)
        .write("notes.db", "Dear diary, ".repeat(20))
        .write("cut.db", &whole[..whole.len() / 2]);
    sql("newer.db", "PRAGMA user_version = 99");
    folder.write("holed.db", [&whole[..40_960], &[0xff; 8192], &whole[49_152..]].concat()).write("evidenced.db", "");
    for (name, cause) in [
        ("foreign.db", "another program's"),
        ("newer.db", "format 99"),
        ("notes.db", "not a database"),
        ("cut.db", "evidenced restore"),
        ("holed.db", "evidenced restore"),
        ("evidenced.db", "truncated"),
    ] {
        let before = fs::read(folder.path(name)).unwrap();
        folder.refuses(&format!("serve --db {name} --listen 127.0.0.1:0"), 2, &[name, cause]);
        assert!(fs::read(folder.path(name)).unwrap() == before, "{name}");
    }
}

#[test]
fn each_flag_can_come_from_the_environment() {
    let folder = Folder::new();
    let environment =
        [("EVIDENCED_LISTEN", "localhost:0"), ("EVIDENCED_NO_AUTH", "1"), ("EVIDENCED_DB", "./evidenced.db")];
    let server = folder.serve_by(folder.command("serve").envs(environment));
    assert_eq!(Api::connect(&server.url).call("ListRuns", json!({}))["runs"], json!([]));
    assert!(
        eventually("the log", || Some(folder.log()).filter(|log| log.contains("serving"))).contains("./evidenced.db")
    );
}
