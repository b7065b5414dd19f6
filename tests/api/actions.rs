//! Runs, attachments and the application's own tools.

use crate::support::*;

#[test]
fn a_run_resumes_under_rules_that_mean_the_same() {
    let server = Served::start();
    let start = |rules: Value| server.attempt("StartRun", json!({"run_id": "task", "rules": rules}));
    let first = start(json!({"tools": {"only": ["read", "pay"]}})).unwrap();
    assert_eq!(start(json!({"tools": {"only": ["pay", "read"]}, "max_steps": 100})).unwrap(), first);
    assert_eq!(start(json!({})).unwrap_err().reason, Reason::RulesChanged);
}

#[test]
fn required_claims_must_hold_in_the_runs_scope() {
    let server = Served::start();
    server.publish("hr/pay", "Pay is 9.");
    for (quote, only, cause) in
        [("Pay is 8", "hr/", "NOT_IN_SOURCE"), ("Pay is 9", "it/", "outside the run's documents")]
    {
        let rules =
            json!({"required_claims": [{"document_id": "hr/pay", "quote": quote}], "documents": {"only": [only]}});
        assert!(server.attempt("StartRun", json!({"rules": rules})).unwrap_err().message.contains(cause));
    }
}

#[test]
fn an_action_begins_once_and_ends_once_even_after_the_run() {
    let server = Served::start();
    let run = server.run(json!({}));
    let begin = |tool: &str, arguments: &str| {
        run.attempt("BeginAction", json!({"tool": tool, "arguments_json": arguments, "idempotency_key": "k"}))
    };
    let action = begin("pay", r#"{"cents": 100, "to": "x"}"#).unwrap()["action"].clone();
    let doubtful = run.finalize("UNCONFIRMED", json!({}))["conclusion"].clone();
    let ended = run.end(&action, "SUCCEEDED", &"é".repeat(300));

    assert_eq!((text(&ended["result"]).chars().count(), &ended["result_document_id"]), (200, &json!("@1")));
    assert_eq!(run.end(&action, "SUCCEEDED", "another result"), ended);
    assert_eq!(
        run.reason("EndAction", json!({"action_id": action["id"], "state": "ACTION_STATE_FAILED"})),
        Reason::ActionEnded
    );
    assert_eq!(begin("pay", r#"{"to": "x", "cents": 1e2}"#).unwrap(), json!({"action": ended, "replayed": true}));
    assert!(begin("pay", r#"{"cents": 101, "to": "x"}"#).unwrap_err().message.starts_with("arguments_json differs"));
    assert!(begin("reserve", "").unwrap_err().message.starts_with("tool must not be"));
    assert_eq!(run.state()["conclusion"], doubtful);
    assert_eq!(run.record(), "action concluded attached action");

    let stranger = server.run(json!({}));
    assert_eq!(
        stranger.reason("EndAction", json!({"action_id": action["id"], "state": "ACTION_STATE_FAILED"})),
        Reason::UnknownAction
    );
}

#[test]
fn required_actions_are_matched_apart_from_the_claimed_ones() {
    let server = Served::start();
    let run = server
        .run(json!({"required_actions": [{"tool": "send", "arguments_json": r#"{"to": "a"}"#}, {"tool": "send"}]}));
    let done = json!({"actions": [{"tool": "send"}]});
    run.act("send", json!({"to": "a"}), "SUCCEEDED", "");
    assert_eq!(decision(&run.finalize("DONE", done.clone())), "MISSING_ACTION");
    run.act("send", json!({"to": "b"}), "SUCCEEDED", "");
    assert_eq!(decision(&run.finalize("DONE", done)), "accepted");
}

#[test]
fn attachments_belong_to_their_run() {
    let server = Served::start();
    let run = server.run(json!({"documents": {"only": []}}));
    let attach = |title: &str| {
        run.call("AttachDocument", json!({"title": title, "body": "- a private fact"}))["document"]["id"].clone()
    };
    assert_eq!([attach("page"), attach("other"), attach("page")], ["@1", "@2", "@1"]);
    assert_eq!(run.read("@2")[0]["text"], "a private fact");
    assert_eq!(decision(&run.finalize("INFO", json!({"item_id": "@2", "extract": true}))), "NOT_OBSERVED MISSING_FACT");

    assert_eq!(server.call("Search", json!({"query": "private"}))["hits"], json!([]));
    assert_eq!(server.run(json!({})).reason("Read", json!({"document_id": "@1"})), Reason::UnknownDocument);
    run.finalize("ABSTAIN", json!({}));
    assert_eq!(run.reason("AttachDocument", json!({"body": "late"})), Reason::RunClosed);
}

#[test]
fn a_conversations_storage_does_not_grow_with_its_square() {
    let server = Served::start();
    let run = server.run(json!({"max_steps": 1000}));
    for turn in 0..100 {
        run.act("note", json!({"turn": turn, "text": "x".repeat(2000)}), "SUCCEEDED", "");
        run.finalize("DONE", json!({"actions": [{"tool": "note"}], "keep_open": true}));
    }
    assert_eq!(run.events()[149]["concluded"]["actions"].as_array().unwrap().len(), 1);
    let folder = server.folder.clone();
    server.terminate();
    // Every action in every later conclusion would be 10 MB.
    assert!(folder.path("evidenced.db").metadata().unwrap().len() < 1_500_000);
}
