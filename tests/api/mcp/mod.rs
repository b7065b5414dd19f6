//! MCP on both of its transports.

mod arguments;
mod client;
mod handles;
mod stalls;

use self::client::*;
use crate::support::*;

#[test]
fn one_scenario_gives_the_same_verdicts_over_every_interface() {
    let reserved = json!({"outcome": "OUTCOME_RESERVED", "item_id": "camera", "extract": true});
    let scenario = [
        ("Search", json!({"query": "compact", "mode": "SEARCH_MODE_RANKED"}), "compact camera"),
        ("VerifyClaim", json!({"claim": {"quote": "two days"}}), "NOT_READ"),
        ("Read", json!({"document_id": "drone"}), "no current document"),
        ("Read", json!({"document_id": "camera"}), "field trips"),
        ("VerifyClaim", json!({"claim": {"quote": "ten days"}}), "NOT_IN_SOURCE"),
        ("Finalize", reserved.clone(), "NOT_OBSERVED"),
        ("Reserve", json!({"item_id": "camera", "quantity": 99}), "shortage"),
        ("Reserve", json!({"item_id": "camera", "quantity": 1}), "receipt"),
        ("Finalize", reserved, "is confirmed"),
    ];
    let server = Served::start();
    server.item("camera", 9);
    for interface in ["gRPC", "JSON", "MCP over HTTP", "MCP on stdio"] {
        let run = server.run(json!({}));
        let mut stdio = Stdin::start(&server.folder, &format!("--token {}", run.token));
        for (rpc, request, expected) in &scenario {
            let (tool, arguments) = (rpc.replace("Claim", "_claim").to_lowercase(), request.to_string());
            let words =
                arguments.replace("OUTCOME_RESERVED", "reserved").replace(r#","mode":"SEARCH_MODE_RANKED""#, "");
            let answer = match interface {
                "gRPC" => server
                    .holding(&run.token)
                    .attempt(rpc, request.clone())
                    .map_or_else(|error| error.message, |ok| ok.to_string()),
                "JSON" => {
                    server
                        .http("POST", &path(rpc), &[("authorization", &format!("Bearer {}", run.token))], arguments)
                        .body
                }
                "MCP over HTTP" => tool_text(&post_mcp(&server, &run.token, tool_call(&tool, &words)).json()),
                _ => stdio.call(&tool, &words),
            };
            assert!(answer.contains(expected), "{interface} {rpc}: {answer}");
        }
        assert_eq!(run.record(), "searched missed read refused shortage reserved concluded", "{interface}");
    }
}

#[test]
fn a_model_can_neither_name_a_run_nor_write_ambiguous_json() {
    let server = Served::start();
    server.item("camera", 3);
    let (run, mut stdio) = (server.run(json!({})), Stdin::start(&server.folder, ""));
    for (arguments, cause) in [
        (r#"{"item_id": "camera", "quantity": 1, "run_id": "other"}"#, r#"refused: the request has no field "run_id""#),
        (
            r#"{"item_id": "camera", "quantity": 9, "quantity": 1}"#,
            r#"refused: the request: the key "quantity" is repeated"#,
        ),
        (r#"{"item_id": "camera", "quantity": 1.5}"#, "refused: quantity must be a whole number"),
    ] {
        assert!(tool_text(&post_mcp(&server, &run.token, tool_call("reserve", arguments)).json()).starts_with(cause));
        assert!(stdio.call("reserve", arguments).starts_with(cause));
    }
    assert_eq!(post_mcp(&server, KEY, message("tools/list", "{}")).status, 403);
    assert_eq!(server.available("camera"), 3);
}

#[test]
fn the_tools_as_a_model_sees_them() {
    let tools = Stdin::start(&Folder::new(), "").send(&message("tools/list", "{}"))["result"]["tools"].clone();
    assert_eq!(each(&tools, "/name"), json!(["search", "read", "reserve", "finalize", "verify_claim"]));
    assert_eq!(each(&tools, "/annotations/readOnlyHint"), json!([true, true, false, false, true]));
    assert!(
        !["$ref", "$defs", "anyOf", "oneOf", "format", "run_id", "exhausted"]
            .iter()
            .any(|word| tools.to_string().contains(word)),
        "{tools}"
    );
    assert_eq!(tools[3]["inputSchema"]["properties"]["claims"]["items"]["required"], json!(["quote"]));
    let action = tools[3]["inputSchema"]["properties"]["actions"]["items"]["properties"].as_object().unwrap();
    assert_eq!(action.keys().collect::<Vec<_>>(), ["tool", "arguments_json", "result_json", "replaces"]);
    assert!(!tools[3].to_string().contains("idempotency_key"));
}

#[test]
fn on_stdio_each_closed_run_is_followed_by_a_new_one_even_if_the_holder_leaves() {
    let folder = Folder::new();
    folder.write("camera.md", CARD).output("import camera.md");
    let (holder, mut guest) = (Stdin::start(&folder, ""), Stdin::start(&folder, ""));
    let quoting = r#"{"outcome": "answered", "claims": [{"quote": "two days"}], "keep_open": OPEN}"#;
    guest.call("read", r#"{"document_id": "camera"}"#);
    drop(holder);

    assert!(guest.call("finalize", &quoting.replace("OPEN", "true")).contains("two days, not more"));
    assert!(guest.call("finalize", &quoting.replace("OPEN", "false")).contains("two days, not more"));
    assert!(
        guest.call("finalize", &quoting.replace("OPEN", "false")).starts_with("refused: [evidenced] UNSUPPORTED_CLAIM")
    );
    assert_eq!(each(&folder.json("runs list")["runs"], "/closed"), json!([false, true]));
}

#[test]
fn a_model_corrects_a_failed_try_by_the_id_in_the_refusal_and_is_told_of_a_replay() {
    let server = Served::start();
    let run = server.run(json!({}));
    let failed = run.act("refund", json!({"order": 1}), "FAILED", "card expired");
    run.act("refund", json!({"order": 2}), "SUCCEEDED", r#"{"refunded": 80}"#);
    let finalize = |action: Value| {
        let arguments = json!({"outcome": "done", "actions": [action]}).to_string();
        tool_text(&post_mcp(&server, &run.token, tool_call("finalize", &arguments)).json())
    };

    let refusal = finalize(json!({"tool": "refund"}));
    assert!(
        refusal.starts_with("refused: [evidenced] HIDDEN_FAILURE") && refusal.contains(text(&failed["id"])),
        "{refusal}"
    );
    let corrected = json!({"tool": "refund", "result_json": r#"{"refunded": 80}"#, "replaces": [failed["id"]]});
    let (first, again) = (finalize(corrected.clone()), finalize(corrected));
    assert_eq!(first, text(&run.state()["conclusion"]["text"]));
    assert!(again.starts_with("Replay: ") && again.ends_with(&first), "{again}");
}

#[test]
fn a_refused_reply_comes_back_as_feedback_which_is_no_evidence() {
    let server = Served::start();
    let run = server.run(json!({}));
    run.act("refund", json!({"amount": 120}), "SUCCEEDED", r#"{"refunded": 80}"#);
    let finalize = |reply: &str| {
        let arguments = json!({"outcome": "replied", "reply": reply}).to_string();
        post_mcp(&server, &run.token, tool_call("finalize", &arguments)).json()
    };

    let lie = "Your reference is RF-77031.";
    let refusal = finalize(lie);
    let said = tool_text(&refusal);
    assert!(said.starts_with("refused: [evidenced] UNSUPPORTED_REPLY: ") && said.contains("RF-77031"), "{said}");
    assert!(tool_text(&finalize(lie)).starts_with("refused: [evidenced] Replay: "));
    let result = &refusal["result"];
    for content in [text(&result["content"][0]["text"]).to_owned(), result["content"].to_string(), result.to_string()] {
        let call = json!({"id": "1", "type": "function", "function": {"name": "finalize", "arguments": "{}"}});
        let messages = json!([
            {"role": "assistant", "tool_calls": [{"id": "0", "function": {"name": "refund", "arguments": "{}"}}, call]},
            {"role": "tool", "tool_call_id": "0", "content": "ok"},
            {"role": "tool", "tool_call_id": "1", "content": content},
        ]);
        let checked = server.call("CheckReply", json!({"reply": lie, "transcript_json": messages.to_string()}));
        assert_eq!(checked["passed"], false, "{content}");
    }

    assert!(tool_text(&finalize("I've refunded you $80.")).starts_with("Send the user your reply unchanged"));
    assert_eq!(run.state()["conclusion"]["reply"], "I've refunded you $80.");
}

#[test]
fn ending_a_turn_on_stdio_does_not_renew_the_budget_although_the_process_has_the_key() {
    let folder = Folder::new();
    let mut stdio = Stdin::start(&folder, "");
    let search = r#"{"query": "camera"}"#;
    for _ in 0..98 {
        stdio.call("search", search);
    }
    assert!(!stdio.call("finalize", r#"{"outcome": "abstain", "keep_open": true}"#).starts_with("refused"));
    assert!(!stdio.call("search", search).starts_with("refused"));
    assert!(stdio.call("search", search).starts_with("refused"));
}
