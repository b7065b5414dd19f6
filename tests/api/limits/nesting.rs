//! Depth, which must cost neither stack nor more than linear time.

use super::*;

const DEPTH: usize = 100_000;

#[test]
fn deep_markdown_is_read_and_quoted() {
    let server = capped();
    let staircase: String = (0..500).map(|depth| format!("{}-\n", "  ".repeat(depth))).collect();
    let inline = |open: &str, close: &str| format!("{}ebb{}", open.repeat(DEPTH), close.repeat(DEPTH));
    for nest in
        [staircase, inline("- ", ""), inline("> ", ""), inline("> 1. ", ""), inline("[", "]"), inline("*a ", " a*")]
    {
        let body = format!("{nest}\n\n# Tides\n- Low tide.\n");
        assert_eq!(server.publish("deep", &body)["title"], "Tides");
        let facts = &server.call("Read", json!({"document_id": "deep", "page_size": MIB}))["facts"];
        assert_eq!(each(facts, "/text"), json!(["Low tide."]));
        let claim = json!({"document_id": "deep", "quote": "low  tide"});
        assert_eq!(verdict(&server.call("VerifyClaim", json!({"claim": claim, "repair": true}))["check"]), "REPAIRED");
    }
}

#[test]
fn lines_that_continue_a_deep_paragraph_do_not_each_pay_for_its_depth() {
    let server = capped();
    for marker in ["- ", ">", "1) >\t"] {
        let body = format!("{}ebb{}\n\n# Tides\n", marker.repeat(3 * DEPTH), "\no".repeat(3 * DEPTH));
        assert_eq!(server.publish("deep", &body)["title"], "Tides");
    }
}

#[test]
fn a_deep_block_quote_is_one_passage() {
    let request =
        json!({"answer": format!("{}low tide", "> ".repeat(DEPTH)), "sources": [{"id": "a", "text": "low tide"}]});
    assert_eq!(capped().call("VerifyClaims", request)["support"], json!({"met": 1, "total": 1}));
}

#[test]
fn arguments_nest_128_deep() {
    let server = capped();
    for (open, close) in [("[", "]"), (r#"{"a":"#, "}")] {
        let nested = |depth: usize| format!(r#"{{"a":{}{}{}}}"#, open.repeat(depth - 2), "{}", close.repeat(depth - 2));
        let begin = |run: &Run, depth| {
            run.attempt(
                "BeginAction",
                json!({"tool": "mail", "idempotency_key": "key", "arguments_json": nested(depth)}),
            )
        };
        for depth in [129, 10_000] {
            assert!(begin(&server.run(json!({})), depth).unwrap_err().message.contains("nested more than 128 deep"));
        }
        let run = server.run(json!({}));
        run.end(&begin(&run, 128).unwrap()["action"], "SUCCEEDED", "Sent.");
        let done = run.finalize("DONE", json!({"actions": [{"tool": "mail", "arguments_json": nested(128)}]}));
        assert_eq!(decision(&done), "accepted");
    }
}

#[test]
fn a_deep_json_request_is_refused_with_its_place() {
    let body = format!(r#"{{"claims": {}{}}}"#, "[".repeat(DEPTH), "]".repeat(DEPTH));
    let refused = capped().http("POST", &path("VerifyClaims"), &[], body);
    assert_eq!((refused.status, text(&refused.json()["message"])), (400, "claims[0] must be an object"));
}
