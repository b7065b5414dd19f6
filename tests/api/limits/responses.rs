//! What gives way so that a response stays within 4 MiB.

use super::*;

/// The items of every page, of which the first must end before the size that was asked for.
#[track_caller]
fn pages_cut_short(server: &Served, name: &str, request: Value, field: &str) -> Value {
    let request = with(&request, json!({"page_size": 1000}));
    let first = server.call(name, request.clone());
    assert!(length(&first[field]) < 1000 && first["next_page_token"] != "", "{name} fits on one page");
    server.pages(name, request, field)
}

#[test]
fn candidates_are_left_out_but_citations_never() {
    let server = capped();
    let quote = "x".repeat(64 * KIB);
    let verify = |places: usize, claims: usize| {
        let sources = json!([{"id": "a", "text": format!("{quote}\n\n").repeat(places)}]);
        server.attempt("VerifyClaims", json!({"sources": sources, "claims": vec![json!({"quote": quote}); claims]}))
    };
    let candidates = |claims: usize| {
        let checks = verify(5, claims).unwrap()["checks"].take();
        assert_eq!(each(&checks, "/verdict"), json!(vec!["VERDICT_AMBIGUOUS"; claims]));
        each(&checks, "/candidates").as_array().unwrap().iter().map(length).sum::<usize>()
    };
    assert_eq!(candidates(12), 60);
    assert!((1..64).contains(&candidates(20)));

    assert_eq!(verify(1, 63).unwrap()["support"]["met"], 63);
    assert_too_large(verify(1, 64), "4 MiB");
}

#[test]
fn a_page_of_many_facts_ends_early() {
    let server = capped();
    let (id, body) = (longest_name(0), "- a\n".repeat(5000));
    server.publish(&id, &body);
    let first = server.call("Read", json!({"document_id": id}));
    let second = server.call("Read", json!({"document_id": id, "page_token": first["next_page_token"]}));
    assert_eq!([text(&first["body"]), text(&second["body"])].concat(), body);
    for page in [first, second] {
        assert_eq!(length(&page["facts"]), text(&page["body"]).lines().count());
    }
}

#[test]
fn a_page_of_large_documents_ends_early() {
    let server = capped();
    let drafts = list(250, |number| json!({"id": longest_name(number), "title": wide(256), "origin": wide(256)}));
    server.call("PublishDocuments", json!({"drafts": drafts}));
    for number in 0..250 {
        server.call("RevokeDocument", json!({"document_id": longest_name(number), "version": 1, "reason": wide(4096)}));
    }
    assert!(each(&pages_cut_short(&server, "ListDocuments", json!({}), "documents"), "/id") == each(&drafts, "/id"));
}

#[test]
fn the_widest_ledger_fills_its_pages() {
    let server = capped();
    let name = longest_name(0);
    server.item(&name, 1000);
    server.call("StartRun", json!({"run_id": name, "rules": {"max_steps": 1000}}));
    for key in 0..1000 {
        server.call(
            "Reserve",
            json!({"run_id": name, "item_id": name, "quantity": 1, "idempotency_key": key.to_string()}),
        );
    }
    let request = json!({"page_size": 1001});
    assert_eq!(length(&server.call("ListLedger", request.clone())["entries"]), 1000);
    assert_eq!(
        each(&server.pages("ListLedger", request, "entries"), "/revision"),
        list(1001, |index| json!(index + 1))
    );

    let abstained = server.call("Finalize", json!({"run_id": name, "outcome": "OUTCOME_ABSTAIN"}));
    assert_eq!(length(&abstained["conclusion"]["receipts"]), 1000);
}

#[test]
fn abstain_fits_after_the_worst_record() {
    let server = capped();
    let run = json!({"run_id": longest_name(0)});
    let call = |name, request| server.call(name, with(&run, request));
    call("StartRun", json!({"rules": {"max_steps": 1000, "questions": ["?".repeat(256 * KIB - 7)]}}));
    // The text of a conclusion escapes these marks, so they take more room there than here.
    let arguments = json!({"a": "*".repeat(MIB / 1000 - 8)}).to_string();
    for number in 0..1000 {
        let name = longest_name(number);
        let begin = json!({"tool": name, "idempotency_key": name, "arguments_json": arguments, "attempt_id": wide(16)});
        let id = call("BeginAction", begin)["action"]["id"].take();
        call("EndAction", json!({"action_id": id, "state": "ACTION_STATE_FAILED", "result": wide(201)}));
    }
    let one_more = with(&run, json!({"tool": "mail", "idempotency_key": "last"}));
    assert_eq!(server.reason("BeginAction", one_more), Reason::BudgetSpent);

    let abstained = call("Finalize", json!({"outcome": "OUTCOME_ABSTAIN", "language": "zh"}));
    assert_eq!((decision(&abstained).as_str(), length(&abstained["conclusion"]["actions"])), ("accepted", 1001));
    assert!(call("GetRun", json!({}))["run"]["conclusion"] == abstained["conclusion"]);

    // Each action begins, attaches its result and ends. One more was refused.
    let events = pages_cut_short(&server, "GetRun", run.clone(), "events");
    assert_eq!(each(&events, "/sequence"), list(3002, |index| json!(index + 1)));
    assert!(events[3001]["concluded"] == abstained["conclusion"]);
}
