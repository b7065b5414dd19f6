//! Work that release 0.1 left unfinished goes on after the migration from format 1.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use rusqlite::Connection;

use super::{assert_answers, calls, copy_of, query};
use crate::{
    erasure::{assert_in_no_file, files_with},
    support::*,
};

const SAMPLE: &str = "1-conversations";

/// The token that release 0.1 gave out for a run.
fn old_token(run_id: &str) -> String {
    let calls = calls(SAMPLE);
    let call = calls.iter().find(|call| call["request"]["run_id"] == run_id && call["token"].is_string()).unwrap();
    text(&call["token"]).to_owned()
}

fn edit(folder: &Folder, statements: &str) {
    Connection::open(folder.path("evidenced.db")).unwrap().execute_batch(statements).unwrap();
}

/// Calls in a run that exists.
fn caller(server: &Api, run_id: &str) -> impl Fn(&str, Value) -> Value {
    move |rpc, request| server.call(rpc, with(&request, json!({"run_id": run_id})))
}

fn release_all(server: &Api) {
    let entries = server.pages("ListLedger", json!({}), "entries");
    for entry in entries.as_array().unwrap().iter().filter(|entry| entry["delta"].as_i64().unwrap() < 0) {
        let released = server.call("Release", json!({"receipt_id": entry["receipt_id"]}));
        assert_eq!(released["receipt"]["id"], entry["receipt_id"]);
    }
    assert_eq!(server.available("camera"), 20);
}

#[test]
fn an_old_conversation_goes_on() {
    let server = copy_of(SAMPLE).serve("");
    let chat = caller(&server, "chat");
    let finalize = |proposal: Value| decision(&chat("Finalize", with(&proposal, json!({"keep_open": true}))));
    let failed = chat("GetRun", json!({}))["events"].as_array().unwrap().last().unwrap()["action"].clone();
    let retry = json!({"tool": "book", "arguments_json": r#"{"flight": "HX 43"}"#, "idempotency_key": "book-2"});
    let action = chat("BeginAction", retry)["action"].clone();
    assert_eq!(
        chat("EndAction", json!({"action_id": action["id"], "result": "Booked."}))["action"]["result_document_id"],
        "@4"
    );

    let done = |replaces: Value| {
        let actions =
            json!([{"tool": "pay", "result_json": r#"{"paid": 80}"#}, {"tool": "book", "replaces": replaces}]);
        finalize(json!({"outcome": "OUTCOME_DONE", "actions": actions}))
    };
    assert_eq!(done(json!([])), "HIDDEN_FAILURE");
    assert_eq!(done(json!([failed["id"]])), "accepted");
    let conclusion = chat("GetRun", json!({}))["run"]["conclusion"].clone();
    assert!(text(&conclusion["text"]).contains("No seats are left"), "{conclusion}");
    assert_eq!(finalize(json!({"outcome": "OUTCOME_ANSWERED", "claims": [{"quote": "Rain until noon"}]})), "accepted");
    assert_eq!(finalize(json!({"outcome": "OUTCOME_RESERVED", "item_id": "camera", "extract": true})), "accepted");
    let last = chat("GetRun", json!({}))["events"].as_array().unwrap().last().unwrap().clone();
    assert_eq!(last["decision"]["turn"], 6);
    assert_eq!(each(&last["concluded"]["receipts"], "/quantity"), json!([2, 1]));

    // This run has over 64 events, and its first action lies among the first of them.
    let long = caller(&server, "long");
    let action = long("BeginAction", json!({"tool": "send", "idempotency_key": "send"}))["action"].clone();
    long("EndAction", json!({"action_id": action["id"]}));
    let actions = json!([{"tool": "send"}, {"tool": "note", "arguments_json": r#"{"n": 0}"#}]);
    assert_eq!(decision(&long("Finalize", json!({"outcome": "OUTCOME_DONE", "actions": actions}))), "accepted");
    server.folder.output("check");
}

#[test]
fn old_receipts_are_released_and_old_actions_ended() {
    let server = copy_of(SAMPLE).serve("");
    release_all(&server);
    assert_eq!(caller(&server, "chat")("Reserve", json!({"item_id": "camera", "quantity": 1}))["replayed"], false);

    let done = json!({"outcome": "OUTCOME_DONE", "actions": [{"tool": "pay"}]});
    let pending = caller(&server, "pending");
    assert!(decision(&pending("Finalize", done.clone())).contains("PENDING_ACTION"));
    for run_id in ["pending", "restored"] {
        let run = caller(&server, run_id);
        let action = run("GetRun", json!({}))["run"]["conclusion"]["actions"][0].clone();
        let ended = run("EndAction", json!({"action_id": action["id"], "state": "ACTION_STATE_SUCCEEDED"}));
        assert_eq!(ended["action"], with(&action, json!({"state": "ACTION_STATE_SUCCEEDED"})));
    }
    assert_eq!(decision(&pending("Finalize", done)), "accepted");
    server.folder.output("check");
}

#[test]
fn an_old_token_opens_its_own_run_alone() {
    let read = |id: &str| json!({"document_id": id});
    let server = copy_of(SAMPLE).serve("");
    let agent = server.holding(&old_token("narrow"));
    agent.call("Read", read("camera"));
    assert_eq!(agent.reason("Read", read("hr/pay")), Reason::UnknownDocument);
    assert_eq!(agent.reason("Read", json!({"run_id": "chat", "document_id": "camera"})), Reason::OutOfBounds);

    // The run is the last one and has no events, so this is the database as it was before the run began.
    let earlier = copy_of(SAMPLE);
    edit(&earlier, "DELETE FROM runs WHERE id = 'narrow'");
    let server = earlier.serve("");
    let agent = server.holding(&old_token("narrow"));
    assert_eq!(agent.reason("Read", read("hr/pay")), Reason::UnknownRun);
    server.call("StartRun", json!({"run_id": "narrow"}));
    assert_eq!(agent.reason("Read", read("hr/pay")), Reason::BadCredential);
}

#[test]
fn a_migration_that_is_killed_completes_at_the_next_start() {
    const COPIES: u32 = 10_000;
    let folder = copy_of(SAMPLE);
    edit(
        &folder,
        &format!(
            "CREATE TEMP TABLE copies AS
               WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {COPIES})
               SELECT (SELECT max(number) FROM runs) + n AS copy, runs.* FROM numbers, runs WHERE id = 'answered';
             INSERT INTO runs
               SELECT copy, 'copy-' || copy, steps, events, refusals, argument_bytes, outcome, closed, create_time, rules
               FROM copies;
             INSERT INTO events
               SELECT copy * 10000 + events.number % 10000, kind, time, key, ledger, event, reply
               FROM copies JOIN events ON events.number BETWEEN copies.number * 10000 AND copies.number * 10000 + 9999"
        ),
    );
    let runs: u32 = query(&folder, "SELECT count(*) FROM runs");

    let mut first =
        folder.command("serve --listen 127.0.0.1:0").env("EVIDENCED_KEY", KEY).stderr(Stdio::piped()).spawn().unwrap();
    // The first line of progress comes when the old tables have been set aside, and no run has been moved.
    let mut lines = BufReader::new(first.stderr.take().unwrap()).lines().map(Result::unwrap);
    let progress = lines.find(|line| line.contains("Migrating") || line.contains("serving"));
    first.kill().unwrap();
    first.wait().unwrap();
    assert!(progress.unwrap().ends_with(&format!(" 0 of {runs} runs")));
    assert_eq!(query::<u32>(&folder, "PRAGMA user_version"), 1, "the kill came too late");

    let server = folder.serve("");
    assert_answers(&server, SAMPLE, calls(SAMPLE).iter().filter(|call| call["rpc"] != "ListRuns"));
    let events = |run_id: &str| server.pages("GetRun", json!({"run_id": run_id}), "events");
    assert_eq!(events(&format!("copy-{runs}")), events("answered"));
    let checked = folder.output("check");
    assert!(checked.replace(',', "").contains(&format!("{runs} runs")), "{checked}");
}

#[test]
fn old_runs_are_erased_with_the_copies_that_format_1_left_of_them() {
    const WORDS: [&str; 3] = ["No seats are left", "Rain until noon", "left-by-a-moved-row"];
    let folder = copy_of(SAMPLE);
    // Without secure deletion, this leaves bytes both in free pages and in the unused part of a page that stays.
    edit(
        &folder,
        "PRAGMA secure_delete = OFF;
         INSERT INTO stock VALUES ('left-by-a-moved-row', 0, 0, 0);
         CREATE TABLE copies AS SELECT body, item_id FROM bodies, stock;
         DELETE FROM stock WHERE item_id = 'left-by-a-moved-row';
         DROP TABLE copies",
    );
    assert!(WORDS.iter().all(|words| !files_with(&folder, words).is_empty()));
    let server = folder.serve("");
    let ids = each(&server.pages("ListRuns", json!({}), "runs"), "/id");
    let entries = server.pages("ListLedger", json!({}), "entries");

    server.call("EraseRuns", json!({"run_ids": ids}));

    WORDS.iter().for_each(|words| assert_in_no_file(&folder, words));
    assert_eq!(server.pages("ListLedger", json!({}), "entries"), entries);
    release_all(&server);
    folder.output("check");
}
