//! What counts as a failure, and for how long it stands.

use super::{did, propose, recorded};
use crate::support::*;

#[test]
fn a_failure_stands_until_the_same_arguments_succeed() {
    let server = Served::start();
    for (calls, done, partial) in [
        ([("FAILED", "1"), ("SUCCEEDED", "2")], "HIDDEN_FAILURE", "accepted"),
        ([("SUCCEEDED", "1"), ("FAILED", "1")], "HIDDEN_FAILURE", "accepted"),
        ([("FAILED", "1"), ("SUCCEEDED", "1")], "accepted", "NOT_OBSERVED"),
        ([("FAILED", "1"), ("SUCCEEDED", "1.0")], "accepted", "NOT_OBSERVED"),
    ] {
        for (outcome, expected) in [("DONE", done), ("PARTIAL", partial)] {
            let run = server.run(json!({}));
            for (state, order) in calls {
                run.act("refund", json!({"order": order.parse::<Value>().unwrap()}), state, "");
            }
            assert_eq!(propose(&run, outcome, &did("refund", json!({}))), expected, "{calls:?} {outcome}");
        }
    }
}

#[test]
fn a_shortage_stands_until_the_same_item_is_reserved() {
    let server = Served::start();
    server.item("camera", 3);
    server.item("tripod", 3);
    let run = server.run(json!({}));
    let reserved = || decision(&run.finalize("RESERVED", json!({"item_id": "tripod", "extract": true})));
    run.read("tripod");
    run.reserve("camera", 9);
    run.reserve("tripod", 1);
    assert_eq!(reserved(), "HIDDEN_FAILURE");
    run.reserve("camera", 1);
    assert_eq!(reserved(), "accepted");
}

#[test]
fn a_corrected_retry_replaces_only_an_earlier_failure_of_its_tool() {
    let server = Served::start();
    let run = server.run(json!({}));
    let other_tool = run.act("notify", json!({}), "FAILED", "no address");
    run.act("notify", json!({}), "SUCCEEDED", "");
    let typo = run.act("refund", json!({"order": 77}), "FAILED", "no such order");
    let success = run.act("refund", json!({"order": 5}), "SUCCEEDED", "");
    run.act("refund", json!({"order": 7}), "SUCCEEDED", "");
    let later = run.act("refund", json!({"order": 8}), "FAILED", "card expired");
    run.act("refund", json!({"order": 8}), "SUCCEEDED", "");
    let replacing = |ids: Value| with(&did("refund", json!({"order": 7})), json!({"replaces": ids}));

    for wrong in [&other_tool["id"], &success["id"], &later["id"], &json!("unknown")] {
        let got = propose(&run, "DONE", &replacing(json!([typo["id"], wrong])));
        assert!(got.contains("NOT_OBSERVED"), "{wrong}: {got}");
    }
    assert_eq!(propose(&run, "DONE", &replacing(json!([]))), "HIDDEN_FAILURE");
    let response = run.finalize("DONE", json!({"actions": [replacing(json!([typo["id"]]))]}));
    assert_eq!(decision(&response), "accepted");
    let said = text(&response["conclusion"]["text"]);
    assert!(said.contains("earlier try") && said.contains("no such order"), "{said}");
}

#[test]
fn without_a_state_the_result_decides() {
    let server = Served::start();
    for (result, state, done) in [
        (r#"{"success": true, "error": null}"#, "SUCCEEDED", "accepted"),
        (r#"{"order": {"status": "failed"}}"#, "SUCCEEDED", "accepted"),
        (r#"{"success": false}"#, "FAILED", "NOT_OBSERVED HIDDEN_FAILURE"),
        (r#"{"id": "re_1", "status": "declined"}"#, "FAILED", "NOT_OBSERVED HIDDEN_FAILURE"),
        (r#"{"status": "pending_approval"}"#, "PENDING", "NOT_OBSERVED PENDING_ACTION"),
        (r#"{"content": [{"type": "text", "text": "No."}], "isError": true}"#, "FAILED", "NOT_OBSERVED HIDDEN_FAILURE"),
        (r#"{"error": "the request timed out"}"#, "PENDING", "NOT_OBSERVED PENDING_ACTION"),
    ] {
        let run = server.run(json!({}));
        let ended = run.act("refund", json!({}), "UNSPECIFIED", result);
        assert_eq!(ended["state"], format!("ACTION_STATE_{state}"), "{result}");
        assert_eq!(run.record(), if state == "PENDING" { "action attached" } else { "action attached action" });
        assert_eq!(propose(&run, "DONE", &did("refund", json!({}))), done, "{result}");
    }
}

#[test]
fn an_action_that_is_refused_for_a_limit_is_a_failure_that_stands() {
    let server = Served::start();
    let large = json!({"content": "x".repeat(1 << 20)}).to_string();
    let deep = format!("{}1{}", r#"{"n":"#.repeat(200), "}".repeat(200));
    for (max_steps, arguments, reason, omitted) in [
        (1, "{\"n\": 2}", Reason::BudgetSpent, false),
        (9, &large, Reason::LimitExceeded, true),
        (9, &deep, Reason::LimitExceeded, true),
    ] {
        for (outcome, expected) in [("DONE", "HIDDEN_FAILURE"), ("PARTIAL", "accepted")] {
            let run = server.run(json!({"max_steps": max_steps}));
            run.act("write", json!({}), "SUCCEEDED", "");
            let request = json!({"tool": "write", "arguments_json": arguments, "idempotency_key": "k"});
            assert_eq!(run.reason("BeginAction", request), reason);

            let actions = recorded(&run, "action");
            assert_eq!(each(&actions, "/refused"), json!([false, false, true]));
            assert_eq!(actions[2]["state"], "ACTION_STATE_FAILED");
            assert_eq!(actions[2]["arguments_omitted"], omitted);
            assert_eq!(propose(&run, outcome, &did("write", json!({}))), expected, "{reason:?}");
        }
    }
    server.folder.output("check");
}

#[test]
fn a_reserve_that_is_refused_for_the_budget_is_a_failure_that_stands() {
    let server = Served::start();
    server.item("camera", 3);
    let run = server.run(json!({"max_steps": 1}));
    run.act("pay", json!({}), "SUCCEEDED", "");
    assert_eq!(run.reason("Reserve", json!({"item_id": "camera", "quantity": 1})), Reason::BudgetSpent);
    assert_eq!(propose(&run, "DONE", &did("pay", json!({}))), "HIDDEN_FAILURE");
}
