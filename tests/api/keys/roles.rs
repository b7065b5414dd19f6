//! Every RPC against every role.

use std::collections::BTreeSet;

use evidenced::api::proto::POOL;
use rusqlite::Connection;

use crate::support::*;

/// Each line is an RPC, what each caller gets, and a request about a new run that the key `owner` opened.
/// The callers are the server's key, an operator key, the owner, another harness key, a read-only key and the run's
/// token. Last comes the owner once more, after the run has been erased.
const TABLE: &str = r#"
Search            ok ok ok     ok      ok     ok     ok      {"query": "camera"}
Search            ok ok ok     taken   denied ok     erased  {"run_id": "$run", "query": "camera"}
Search            ok ok ok     ok      denied denied ok      {"run_id": "$new", "query": "camera"}
Read              ok ok ok     ok      ok     ok     ok      {"document_id": "camera"}
Read              ok ok ok     taken   denied ok     erased  {"run_id": "$run", "document_id": "@1"}
Read              ok ok ok     ok      denied denied ok      {"run_id": "$new", "document_id": "camera"}
Reserve           ok ok ok     taken   denied ok     erased  {"run_id": "$run", "item_id": "camera", "quantity": 1}
Finalize          ok ok ok     unknown denied ok     erased  {"run_id": "$run", "outcome": "OUTCOME_ABSTAIN"}
VerifyClaim       ok ok ok     ok      ok     ok     ok      {"claim": {"document_id": "@1", "quote": "words"}}
VerifyClaim       ok ok ok     unknown ok     ok     erased  {"run_id": "$run", "claim": {"quote": "words"}}
VerifyClaims      ok ok ok     ok      ok     ok     ok      {"claims": [{"document_id": "@1", "quote": "words"}]}
VerifyClaims      ok ok ok     unknown ok     ok     erased  {"run_id": "$run", "claims": [{"quote": "words"}]}
CheckReply        ok ok ok     ok      ok     ok     ok      {"reply": "It costs 5."}
CheckReply        ok ok ok     unknown ok     ok     erased  {"run_id": "$run", "reply": "It costs 5."}
CheckTranscript   ok ok ok     ok      ok     ok     ok      {"record_json": "[]"}
Ask               ok ok ok     ok      ok     ok     ok      {"query": "camera"}
StartRun          ok ok ok     ok      denied denied ok      {}
StartRun          ok ok ok     taken   denied denied erased  {"run_id": "$run"}
AttachDocument    ok ok ok     unknown denied denied erased  {"run_id": "$run", "body": "more"}
ReadAttachment    ok ok ok     unknown ok     denied erased  {"read": {"run_id": "$run", "document_id": "@1"}}
BeginAction       ok ok ok     unknown denied denied erased  {"run_id": "$run", "tool": "pay", "idempotency_key": "k"}
EndAction         ok ok ok     unknown denied denied erased  {"run_id": "$run", "action_id": "$action", "result": "ok"}
AppendMessages    ok ok ok     unknown denied denied erased  {"run_id": "$run", "transcript_json": $messages}
RecordExchange    ok ok ok     ok      denied denied ok      {"request_json": $messages}
GetHistory        ok ok ok     ok      ok     denied ok      {"response_id": "$response"}
GetRun            ok ok ok     unknown ok     denied ok      {"run_id": "$run"}
GetReport         ok ok ok     unknown ok     denied erased  {"run_id": "$run"}
ListRuns          ok ok ok     ok      ok     denied ok      {}
GetRunStats       ok ok ok     ok      ok     denied ok      {}
EraseRuns         ok ok denied denied  denied denied denied  {"run_ids": ["$run"]}
PublishDocuments  ok ok denied denied  denied denied denied  {"drafts": [{"id": "$new", "body": "text"}]}
RevokeDocument    ok ok denied denied  denied denied denied  {"document_id": "$document"}
EraseDocument     ok ok denied denied  denied denied denied  {"document_id": "$document"}
ListDocuments     ok ok ok     ok      ok     denied ok      {}
AdjustStock       ok ok denied denied  denied denied denied  {"item_id": "camera", "delta": 1, "idempotency_key": "$new"}
ListStock         ok ok ok     ok      ok     denied ok      {}
Release           ok ok ok     unknown denied denied ok      {"receipt_id": "$receipt"}
ListLedger        ok ok denied denied  ok     denied denied  {"item_id": "camera"}
ListLedger        ok ok ok     unknown ok     denied ok      {"run_id": "$run"}
CreateKey         ok ok denied denied  denied denied denied  {"name": "$new", "role": "ROLE_OPERATOR"}
ListKeys          ok ok denied denied  denied denied denied  {}
RevokeKey         ok ok denied denied  denied denied denied  {"name": "spare"}
GetOwnKey         ok ok ok     ok      ok     denied ok      {}
ListSigningKeys   ok ok ok     ok      ok     denied ok      {}
RotateSigningKey  ok ok denied denied  denied denied denied  {}
"#;

const CALLERS: [&str; 7] = ["server", "operator", "owner", "other", "read-only", "token", "erased"];
/// Is in all that the owner writes.
const PRIVATE: &str = "private";

struct Row {
    rpc: &'static str,
    answers: Vec<&'static str>,
    request: &'static str,
}

fn rows() -> impl Iterator<Item = Row> {
    TABLE.trim().lines().map(|line| {
        let (words, request) = line.split_at(line.find('{').unwrap());
        let mut words = words.split_whitespace();
        Row { rpc: words.next().unwrap(), answers: words.collect(), request }
    })
}

/// Opens a run that has something of every kind. Returns its id, its token, and the request filled in.
fn scene(server: &Api, owner: &Api, request: &str) -> (String, String, Value) {
    let unique = || uuid::Uuid::now_v7().to_string();
    let (id, response_id, document) = (format!("{PRIVATE}-{}", unique()), unique(), unique());
    let token = text(&owner.call("StartRun", json!({"run_id": id, "labels": {"of": PRIVATE}}))["token"]).to_owned();
    let call = |rpc: &str, request: Value| owner.call(rpc, with(&request, json!({"run_id": id})));
    call("AttachDocument", json!({"body": "private words"}));
    let begun = call("BeginAction", json!({"tool": PRIVATE, "idempotency_key": "k1"}));
    let reserved = call("Reserve", json!({"item_id": "camera", "quantity": 1}));
    let response = json!({"id": response_id, "object": "response", "output": []}).to_string();
    call("RecordExchange", json!({"request_json": r#"{"input": "private question"}"#, "response_json": response}));
    if request.contains("$document") {
        server.publish(&document, "text");
    }
    let request = request
        .replace("$run", &id)
        .replace("$new", &unique())
        .replace("$action", text(&begun["action"]["id"]))
        .replace("$receipt", text(&reserved["receipt"]["id"]))
        .replace("$response", &response_id)
        .replace("$document", &document)
        .replace("$messages", &json!(r#"[{"role": "user", "content": "Hello."}]"#).to_string());
    (id, token, serde_json::from_str(&request).unwrap())
}

fn answer(reason: Option<Reason>) -> &'static str {
    match reason {
        None => "ok",
        Some(Reason::OutOfBounds) => "denied",
        Some(Reason::UnknownRun | Reason::UnknownReceipt) => "unknown",
        Some(Reason::NameTaken) => "taken",
        Some(Reason::RunErased) => "erased",
        Some(other) => other.as_str_name(),
    }
}

#[test]
fn the_table_has_every_rpc() {
    let methods = POOL.services().flat_map(|service| service.methods().collect::<Vec<_>>());
    let names: BTreeSet<_> = methods.map(|method| method.name().to_owned()).collect();
    assert_eq!(rows().map(|row| row.rpc.to_owned()).collect::<BTreeSet<_>>(), names);
    assert!(rows().all(|row| row.answers.len() == CALLERS.len()));
}

#[test]
fn each_caller_gets_what_the_table_says() {
    let server = Served::start();
    server.item("camera", 10_000);
    server.new_key("spare", "HARNESS", &[]);
    let [operator, owner, other, read_only] =
        [("operator", "OPERATOR"), ("owner", "HARNESS"), ("other", "HARNESS"), ("read-only", "READ_ONLY")]
            .map(|(name, role)| server.new_key(name, role, &[]));
    let database = Connection::open(server.folder.path("evidenced.db")).unwrap();
    let version = || database.query_row("PRAGMA data_version", [], |row| row.get::<_, i64>(0)).unwrap();
    let mut faults = Vec::new();
    for Row { rpc, answers, request } in rows() {
        for (column, caller) in CALLERS.into_iter().enumerate() {
            let (id, token, request) = scene(&server, &server.holding(&owner), request);
            if caller == "erased" {
                server.call("EraseRuns", json!({"run_ids": [id]}));
            }
            let credential = [KEY, &operator, &owner, &other, &read_only, &token, &owner][column];
            let before = version();

            let result = server.holding(credential).attempt(rpc, request.clone());

            let got = answer(result.as_ref().err().map(|error| error.reason));
            if got != answers[column] {
                faults.push(format!("{caller}: {rpc} {request} gave {got}: {:?}", result.as_ref().err()));
            }
            if (result.is_err() || caller == "read-only") && version() != before {
                faults.push(format!("{caller}: {rpc} {request} wrote"));
            }
            let shown = result.map_or_else(|error| error.message.replace(&id, ""), |response| response.to_string());
            if caller == "other" && shown.contains(PRIVATE) {
                faults.push(format!("{caller}: {rpc} {request} showed {shown}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_revoked_key_and_its_token_open_no_rpc() {
    let server = Served::start();
    server.item("camera", 1000);
    let gone = server.holding(&server.new_key("gone", "OPERATOR", &[]));
    let scenes: Vec<_> = rows().map(|row| (row.rpc, scene(&server, &gone, row.request))).collect();
    server.call("RevokeKey", json!({"name": "gone"}));
    for (rpc, (_, token, request)) in scenes {
        for caller in [&gone, &server.holding(&token)] {
            assert_eq!(caller.reason(rpc, request.clone()), Reason::BadCredential, "{rpc}");
        }
    }
}

#[test]
fn metrics_are_for_those_who_see_all_and_mcp_is_for_tokens_and_harnesses() {
    let server = Served::start();
    let token = server.harness("owner", &[]).run(json!({})).token;
    let [operator, harness, read_only] =
        ["OPERATOR", "HARNESS", "READ_ONLY"].map(|role| server.new_key(role, role, &[]));
    for (credential, statuses) in
        [(operator, [200, 403]), (harness, [403, 200]), (read_only, [200, 403]), (token, [403, 200])]
    {
        let bearer = format!("Bearer {credential}");
        let headers = [("authorization", &*bearer), ("accept", "application/json, text/event-stream")];
        let tools = server.http("POST", "/mcp", &headers, r#"{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}"#);
        assert_eq!([server.http("GET", "/metrics", &headers, "").status, tools.status], statuses);
    }
}
