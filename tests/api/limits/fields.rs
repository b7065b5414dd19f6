//! Limits on one field, or on what one run holds.

use evidenced::api::proto::Rules;
use prost::Message;

use super::*;

/// A method, the field that an error must name, its limit, and a request with that field at a given size.
type Row = (&'static str, &'static str, usize, fn(usize) -> Value);

/// Sends each request one past its limit and then at it. Unless it names another, each has a new run.
fn assert_limits(rows: &[Row]) {
    let server = capped();
    server.item("camera", 10);
    for &(name, field, limit, request) in rows {
        let takes_run = method(name).input().get_field_by_name("run_id").is_some();
        let needs_run = takes_run && name != "StartRun" && request(0).get("sources").is_none();
        let base = if needs_run { json!({"run_id": server.run(json!({})).id}) } else { json!({}) };
        assert_too_large(server.attempt(name, with(&base, request(limit + 1))), field);
        assert_eq!(server.attempt(name, with(&base, request(limit))).err(), None, "{name}: {field}");
    }
}

fn drafting(changes: Value) -> Value {
    json!({"drafts": [with(&json!({"id": "draft", "body": "Text."}), changes)], "supersede": true})
}

fn beginning(changes: Value) -> Value {
    with(&json!({"tool": "mail", "idempotency_key": "key"}), changes)
}

fn claiming(changes: Value) -> Value {
    json!({"claim": with(&json!({"document_id": "camera", "quote": "two days"}), changes)})
}

fn proposing(field: &str, count: usize, item: Value) -> Value {
    json!({"outcome": "OUTCOME_ANSWERED", field: vec![item; count]})
}

fn requiring(field: &str, count: usize, item: Value) -> Value {
    json!({"rules": {field: vec![item; count]}})
}

fn sources(count: usize) -> Value {
    list(count, |number| json!({"id": number.to_string(), "text": "tide"}))
}

/// A JSON object of this many bytes.
fn arguments(bytes: usize) -> String {
    format!(r#"{{"a":"{}"}}"#, "x".repeat(bytes.saturating_sub(8)))
}

#[test]
fn names_and_short_texts_count_code_points() {
    assert_limits(&[
        ("PublishDocuments", "id", 256, |n| drafting(json!({"id": wide(n)}))),
        ("PublishDocuments", "title", 256, |n| drafting(json!({"title": wide(n)}))),
        ("PublishDocuments", "origin", 256, |n| drafting(json!({"origin": wide(n)}))),
        ("Read", "document_id", 256, |n| json!({"document_id": wide(n)})),
        ("ListDocuments", "id_prefix", 256, |n| json!({"id_prefix": wide(n)})),
        ("StartRun", "run_id", 256, |n| json!({"run_id": wide(n)})),
        ("StartRun", "tools", 256, |n| json!({"rules": {"tools": {"only": [wide(n)]}}})),
        ("AttachDocument", "title", 256, |n| json!({"title": wide(n), "body": "Text."})),
        ("BeginAction", "tool", 256, |n| beginning(json!({"tool": wide(n)}))),
        ("BeginAction", "idempotency_key", 256, |n| beginning(json!({"idempotency_key": wide(n)}))),
        (
            "Reserve",
            "idempotency_key",
            256,
            |n| json!({"item_id": "camera", "quantity": 1, "idempotency_key": wide(n)}),
        ),
        (
            "AdjustStock",
            "idempotency_key",
            256,
            |n| json!({"item_id": "camera", "delta": 1, "idempotency_key": wide(n)}),
        ),
        ("VerifyClaim", "document_id", 256, |n| claiming(json!({"document_id": wide(n)}))),
        ("VerifyClaims", "id", 256, |n| json!({"sources": [{"id": wide(n)}]})),
        ("Search", "query", 500, |n| json!({"query": wide(n)})),
        ("Ask", "query", 500, |n| json!({"query": wide(n), "sources": sources(1)})),
        ("Ask", "id", 80, |n| json!({"query": "tide", "sources": [{"id": wide(n), "text": "tide"}]})),
        ("Ask", "text", 10_000, |n| json!({"query": wide(1), "sources": [{"id": "a", "text": wide(n)}]})),
        ("RevokeDocument", "reason", 4096, |n| json!({"document_id": "draft", "version": 1, "reason": wide(n)})),
    ]);
}

/// This many bytes, in fewer code points.
fn bytes(count: usize) -> String {
    format!("é{}", "x".repeat(count.saturating_sub(2)))
}

#[test]
fn bodies_and_quotes_count_bytes() {
    assert_limits(&[
        ("PublishDocuments", "body", 16 * MIB, |n| drafting(json!({"title": "Long", "body": bytes(n)}))),
        ("VerifyClaims", "text", 16 * MIB, |n| json!({"sources": [{"id": "a", "text": bytes(n)}]})),
        ("AttachDocument", "body", 16 * MIB, |n| json!({"title": "Long", "body": bytes(n)})),
        ("VerifyClaim", "quote", 64 * KIB, |n| claiming(json!({"quote": bytes(n)}))),
        ("VerifyClaim", "text", 64 * KIB, |n| claiming(json!({"text": bytes(n)}))),
        ("VerifyClaim", "prefix", KIB, |n| claiming(json!({"prefix": bytes(n)}))),
        ("VerifyClaim", "suffix", KIB, |n| claiming(json!({"suffix": bytes(n)}))),
        ("BeginAction", "attempt_id", 64, |n| beginning(json!({"attempt_id": bytes(n)}))),
        ("BeginAction", "arguments_json", MIB, |n| beginning(json!({"arguments_json": arguments(n)}))),
        ("StartRun", "rules", 256 * KIB, |n| {
            let framing = Rules { questions: vec![bytes(256 * KIB)], ..Rules::default() }.encoded_len() - 256 * KIB;
            requiring("questions", 1, bytes(n - framing).into())
        }),
    ]);
}

#[test]
fn lists_count_items() {
    assert_limits(&[
        ("VerifyClaims", "claims", 1000, |n| json!({"claims": vec![json!({"quote": "tide"}); n]})),
        ("VerifyClaims", "sources", 1000, |n| json!({"sources": sources(n)})),
        ("VerifyClaims", "answer", 1000, |n| json!({"answer": "“tide” ".repeat(n), "sources": sources(1)})),
        ("Ask", "sources", 100, |n| json!({"query": "tide", "sources": sources(n)})),
        ("Finalize", "claims", 1000, |n| proposing("claims", n, json!({"quote": "tide"}))),
        ("Finalize", "findings", 1000, |n| proposing("findings", n, json!({}))),
        ("Finalize", "answers", 1000, |n| proposing("answers", n, json!({}))),
        ("Finalize", "actions", 1000, |n| proposing("actions", n, json!({"tool": "mail"}))),
        ("StartRun", "required_claims", 1000, |n| {
            requiring("required_claims", n, json!({"document_id": "camera", "quote": "two days"}))
        }),
        ("StartRun", "required_actions", 1000, |n| requiring("required_actions", n, json!({"tool": "mail"}))),
        ("StartRun", "questions", 1000, |n| requiring("questions", n, json!("When?"))),
        ("StartRun", "max_steps", 1000, |n| json!({"rules": {"max_steps": n}})),
        ("PublishDocuments", "drafts", 10_000, |n| json!({"drafts": list(n, |id| json!({"id": id.to_string()}))})),
    ]);
}

#[test]
fn a_runs_attachments_are_counted_and_results_are_not() {
    let server = capped();
    for (count, size) in [(1000, 2), (4, 16 * MIB)] {
        let run = server.run(json!({}));
        for number in 0..count {
            run.call("AttachDocument", json!({"title": number.to_string(), "body": bytes(size)}));
        }
        assert_too_large(run.attempt("AttachDocument", json!({"body": "x"})), "attachments");

        let action = run.begin("fetch", json!({}));
        let ending =
            |size| json!({"action_id": action["id"], "state": "ACTION_STATE_SUCCEEDED", "result": bytes(size)});
        assert_too_large(run.attempt("EndAction", ending(16 * MIB + 1)), "result");
        assert_ne!(run.call("EndAction", ending(size))["action"]["result_document_id"], "");
    }
}

#[test]
fn an_actions_arguments_have_a_limit_of_their_own() {
    let server = capped();
    let run = server.run(json!({}));
    let begin = |key: &str, size| {
        run.attempt("BeginAction", beginning(json!({"idempotency_key": key, "arguments_json": arguments(size)})))
    };
    begin("first", MIB).unwrap();
    assert_too_large(begin("second", MIB + 1), "arguments_json");
    begin("second", MIB).unwrap();
}

#[test]
fn searched_text_is_added_up_over_claims() {
    let server = capped();
    // With `start`, each claim is checked in one place, but still counts for all of its text.
    let claim = |id| json!({"document_id": id, "quote": "tide", "start": 0, "unit": "OFFSET_UNIT_UTF8"});
    let sources = json!([{"id": "long", "text": format!("tide {}", bytes(8 * MIB - 5))}, {"id": "short", "text": "x"}]);
    let mut claims = vec![claim("long"); 512];
    assert_eq!(server.call("VerifyClaims", json!({"sources": sources, "claims": claims}))["support"]["met"], 512);
    claims.push(claim("short"));
    assert_too_large(server.attempt("VerifyClaims", json!({"sources": sources, "claims": claims})), "4 GiB");
}
