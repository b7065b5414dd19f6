//! A database that a release stored opens whole in every later one.
//!
//! Each `.db` is such a database, and its `.json` holds calls with the answers that its release gave. Neither ever
//! changes. `1` has one of each kind of row. `1-conversations` has runs in each state that release 0.1 could leave
//! them in, among them conclusions that today's rules would refuse. `2` adds sealed replies, judged by version 2 of the
//! rules, and has its public keys beside it.
//!
//! To add a sample when a format is released, run `cargo test --test api formats -- --ignored` with the release's
//! binary in `EVIDENCED`, and extend `RELEASED`.

mod migration;

use std::{fs, path::PathBuf};

use rusqlite::Connection;

use crate::support::*;

const RELEASED: [&str; 3] = ["1", "1-conversations", "2"];

fn stored(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/api/formats", name].iter().collect()
}

fn copy_of(sample: &str) -> Folder {
    let folder = Folder::new();
    copy(sample, &folder, "evidenced.db");
    folder
}

fn copy(sample: &str, folder: &Folder, database: &str) {
    fs::copy(stored(&format!("{sample}.db")), folder.path(database)).unwrap();
    if !is_of_first_release(sample) {
        fs::copy(stored(&format!("{sample}.db.jwks.json")), folder.path(&format!("{database}.jwks.json"))).unwrap();
    }
}

fn is_of_first_release(sample: &str) -> bool {
    sample.split('-').next() == Some("1")
}

fn calls(sample: &str) -> Vec<Value> {
    serde_json::from_slice(&fs::read(stored(&format!("{sample}.json"))).unwrap()).unwrap()
}

fn query<T: rusqlite::types::FromSql>(folder: &Folder, select: &str) -> T {
    Connection::open(folder.path("evidenced.db")).unwrap().query_row(select, [], |row| row.get(0)).unwrap()
}

fn send(server: &Served, call: &Value) -> Http {
    let bearer = format!("Bearer {}", call["token"].as_str().unwrap_or(KEY));
    server.http("POST", &path(text(&call["rpc"])), &[("authorization", &bearer)], call["request"].to_string())
}

/// Protobuf's JSON leaves out fields that are not set, so one that is added later changes no answer unless it is set.
fn answer(server: &Served, call: &Value) -> Value {
    let response = send(server, call);
    assert_eq!(response.status, 200, "{call}: {response:?}");
    response.json()
}

/// Each call gets its stored answer, but for what has changed on purpose since release 0.1.
fn assert_answers<'a>(server: &Served, sample: &str, calls: impl Iterator<Item = &'a Value>) {
    for call in calls {
        let (rpc, request, mut expected) = (&call["rpc"], &call["request"], call["answer"].clone());
        if !is_of_first_release(sample) {
            assert_eq!(answer(server, call), expected, "{rpc} {request}");
            continue;
        }
        if rpc == "Reserve" && request["idempotency_key"].is_null() && expected["receipt"]["released"] == true {
            // This is now a new reservation, which a closed run cannot make.
            assert!(send(server, call).body.contains("ERROR_REASON_RUN_CLOSED"), "{request}");
            continue;
        }
        if rpc == "Finalize" {
            expected["replayed"] = true.into();
            if expected["conclusion"].is_object() && request["keep_open"] != true {
                expected["closed"] = true.into();
            }
        }
        let mut answer = answer(server, call);
        remove_new_fields(&mut answer);
        assert_eq!(answer, expected, "{rpc} {request}");
    }
}

/// Removes the fields that release 0.1 lacked and that its runs now have too.
fn remove_new_fields(answer: &mut Value) {
    if let Some(Value::Object(run)) = answer.get_mut("run") {
        assert_eq!(run.remove("outcome").as_ref(), run.get("conclusion").map(|latest| &latest["outcome"]));
        run.remove("updateTime").unwrap();
    }
    answer.as_object_mut().unwrap().remove("eventCount");
    for summary in answer.get_mut("runs").and_then(Value::as_array_mut).into_iter().flatten() {
        summary.as_object_mut().unwrap().retain(|field, _| field != "updateTime" && field != "attentionReasons");
    }
}

#[test]
fn every_released_format_opens_with_all_its_data() {
    const SCHEMA: &str = "SELECT group_concat(sql, ';' ORDER BY name) FROM sqlite_schema";
    let fresh = Served::start();
    for sample in RELEASED {
        let folder = copy_of(sample);
        let server = folder.serve("");
        assert_answers(&server, sample, calls(sample).iter());
        server.run(json!({})).reserve("camera", 1);
        folder.output("check");
        assert_eq!(query::<String>(&folder, SCHEMA), query::<String>(&fresh.folder, SCHEMA));
    }
}

#[test]
fn a_backup_of_every_released_format_is_checked_and_restored() {
    for sample in RELEASED {
        let folder = Folder::new();
        copy(sample, &folder, "old.db");
        folder.output("check --db old.db");
        folder.output("restore old.db");
        let server = folder.serve("");
        let calls = calls(sample);
        let of_closed_runs = calls.iter().filter(|call| call["answer"]["run"]["closed"] == true);
        assert_answers(&server, sample, of_closed_runs);
        folder.output("check");
    }
}

#[test]
fn the_history_behind_a_response_of_format_2_is_still_found() {
    let folder = copy_of("2-gateway");
    let server = folder.serve("");
    let history = server.call("GetHistory", json!({"response_id": "resp_1"}));
    assert!(["Refund my order.", "refund_order"].iter().all(|part| text(&history["transcript_json"]).contains(part)));
    let input = json!([{"type": "function_call_output", "call_id": "c", "output": "ok"}]);
    let request = json!({"previous_response_id": "resp_1", "input": input}).to_string();
    server.call("RecordExchange", json!({"request_json": request, "previous_response_id": "resp_1"}));
    assert_eq!(server.call("GetRun", json!({"run_id": "old"}))["run"]["labels"], json!({"customer": "c-17"}));
    folder.output("check");
}

#[test]
fn a_conclusion_keeps_its_verdict_and_its_seal_under_later_rules() {
    let folder = copy_of("2");
    let server = folder.serve("");
    let record = server.call("GetRun", json!({"run_id": "refund"}));
    let done = record["events"].as_array().unwrap().last().unwrap();
    assert_eq!(done["concluded"]["outcome"], "OUTCOME_DONE");
    assert_eq!(done["concluded"]["actions"][0]["state"], "ACTION_STATE_SUCCEEDED");
    assert_eq!(done["decision"]["rules_version"], 2);
    assert_eq!(done["decision"]["mentions"][0]["status"], "MENTION_STATUS_OBSERVED");

    // An open run goes on under today's rules, with seals that chain to its old ones.
    let goodbye = json!({"run_id": "chat", "outcome": "OUTCOME_REPLIED", "reply": "Goodbye."});
    assert_eq!(decision(&server.call("Finalize", goodbye)), "accepted");
    folder.output("check --public-key evidenced.db.jwks.json");
    folder.write("refund.json", folder.output("runs export refund"));
    folder.output("check refund.json --public-key evidenced.db.jwks.json");
}

/// Records the runs "chat", which stays open, and "refund", whose DONE only version 2 of the rules accepts.
/// Returns that proposal.
fn record_replies(server: &Served) -> Value {
    let call = |rpc, id: &str, request: Value| server.call(rpc, with(&request, json!({"run_id": id})));
    call("StartRun", "chat", json!({}));
    call("AttachDocument", "chat", json!({"title": "fees", "body": "The deposit is $120."}));
    for reply in ["The deposit is $150.", "The deposit is $120."] {
        call("Finalize", "chat", json!({"outcome": "OUTCOME_REPLIED", "reply": reply, "keep_open": true}));
    }

    call("StartRun", "refund", json!({}));
    let refund = json!({"tool": "refund_deposit", "arguments_json": r#"{"amount": 120}"#, "idempotency_key": "k"});
    let id = &call("BeginAction", "refund", refund)["action"]["id"];
    call("EndAction", "refund", json!({"action_id": id, "result": r#"{"status": "declined"}"#}));
    let (actions, reply) = (json!([{"tool": "refund_deposit"}]), "I've refunded your $120 deposit.");
    let done = json!({"run_id": "refund", "outcome": "OUTCOME_DONE", "actions": actions, "reply": reply, "idempotency_key": "k"});
    server.call("Finalize", done.clone());
    done
}

#[test]
#[ignore = "writes the files of a new format"]
fn store_the_current_format() {
    let server = Served::start();
    let format: u32 = query(&server.folder, "PRAGMA user_version");
    let old = server.publish("camera", "# Old camera\n- Name: box camera.\n");
    server.item("camera", 9);
    server.call("RevokeDocument", json!({"document_id": "camera", "version": 1, "reason": "sold"}));
    let validity = json!({"id": "望远镜", "body": "- 名称：望远镜\r\n", "valid_from": "9000-01-01T00:00:00Z", "valid_until": "9999-01-01T00:00:00Z"});
    server.call("PublishDocuments", json!({"drafts": [validity]}));

    let run = server.run(json!({"tools": {"only": ["search", "read", "reserve", "pay"]}, "questions": ["Why?"]}));
    crate::finalize::play(
        &server,
        &run,
        "camera",
        "search camera, miss drone, deny refund, reserve 99, reserve 1, release, turn, read, reserve 2",
    );
    let payment = json!({"run_id": run.id, "tool": "pay", "arguments_json": r#"{"cents": 9007199254740993}"#, "idempotency_key": "k"});
    run.end(&server.call("BeginAction", payment.clone())["action"], "SUCCEEDED", "Paid.");
    run.finalize("DENIED", json!({}));
    let closing = json!({"outcome": "OUTCOME_RESERVED", "item_id": "camera", "extract": true});
    run.call("Finalize", closing.clone());
    let open = server.run(json!({"required_claims": [{"document_id": "camera", "quote": "two days"}]}));
    open.begin("pay", json!({}));
    let done = record_replies(&server);

    let mut calls = json!([
        {"rpc": "ListDocuments", "request": {"all_versions": true}},
        {"rpc": "Read", "request": {"document_id": "camera", "sha256": old["sha256"]}},
        {"rpc": "Search", "request": {"query": "compact"}},
        {"rpc": "ListStock", "request": {}},
        {"rpc": "ListLedger", "request": {}},
        {"rpc": "ListRuns", "request": {}},
        {"rpc": "GetRun", "request": {"run_id": run.id}},
        {"rpc": "GetRun", "request": {"run_id": open.id}},
        {"rpc": "ReadAttachment", "request": {"read": {"run_id": run.id, "document_id": "@1"}}},
        {"rpc": "AdjustStock", "request": {"item_id": "camera", "delta": 9, "idempotency_key": "first"}},
        {"rpc": "BeginAction", "request": payment},
        {"rpc": "Reserve", "request": {"item_id": "camera", "quantity": 2}, "token": run.token},
        {"rpc": "Finalize", "request": closing, "token": run.token},
        {"rpc": "GetRun", "request": {"run_id": "chat"}},
        {"rpc": "GetRun", "request": {"run_id": "refund"}},
        {"rpc": "Finalize", "request": done},
    ]);
    for call in calls.as_array_mut().unwrap() {
        call["answer"] = answer(&server, call);
    }
    server.folder.output(&format!("backup '{}'", stored(&format!("{format}.db")).display()));
    let lines: Vec<_> = calls.as_array().unwrap().iter().map(Value::to_string).collect();
    fs::write(stored(&format!("{format}.json")), format!("[\n{}\n]\n", lines.join(",\n"))).unwrap();
}
