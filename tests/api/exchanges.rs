//! How the gateway's exchanges become runs.

use crate::support::*;

fn message(role: &str, text: &str) -> Value {
    json!({"role": role, "content": text})
}

fn calling(tool: &str) -> Value {
    json!({"role": "assistant", "tool_calls": [{"id": "c", "type": "function", "function": {"name": tool, "arguments": "{}"}}]})
}

fn result(text: &str) -> Value {
    json!({"role": "tool", "tool_call_id": "c", "content": text})
}

/// Records that `messages` were answered with `answer`, checked as the gateway would. Returns the run's id.
fn exchange(server: &Api, messages: &[&Value], answer: &Value) -> String {
    let request = json!({"messages": messages}).to_string();
    let reply = answer["content"].as_str();
    let tries: Vec<_> = reply.iter().map(|reply| json!({"reply": reply, "check": server.call("CheckReply", json!({"transcript_json": request, "reply": reply}))})).collect();
    let response = json!({"choices": [{"message": answer}]}).to_string();
    text(&server.call("RecordExchange", json!({"request_json": request, "tries": tries, "response_json": response}))["run_id"]).to_owned()
}

fn kinds(server: &Api, run_id: &str) -> String {
    let events = server.pages("GetRun", json!({"run_id": run_id}), "events");
    let kind = |event: &Value| {
        ["prompt", "action", "attached", "delivery", "refused", "concluded"]
            .into_iter()
            .find(|kind| event.get(kind).is_some())
            .unwrap()
    };
    events.as_array().unwrap().iter().map(kind).collect::<Vec<_>>().join(" ")
}

#[test]
fn conversations_that_begin_alike_stay_apart_and_store_each_message_once() {
    let server = Served::start();
    let (ask, call, thanks) = (message("user", "Refund me."), calling("refund"), message("user", "Thanks."));
    let (done, bye) = (message("assistant", "I have refunded you."), message("assistant", "Goodbye."));
    let (paid, declined) = (result("ok"), result("Error: declined"));
    let first = [(); 2].map(|()| exchange(&server, &[&ask], &call));
    let second = [&paid, &declined].map(|result| exchange(&server, &[&ask, &call, result], &done));
    let third = [&paid, &declined].map(|result| exchange(&server, &[&ask, &call, result, &done, &thanks], &bye));

    assert!(second[0] != second[1] && second.iter().all(|run| first.contains(run)));
    assert_eq!(second, third);
    assert_eq!(kinds(&server, &third[0]), "prompt action attached action delivery concluded prompt delivery concluded");
    assert_eq!(
        kinds(&server, &third[1]),
        "prompt action attached action delivery refused prompt concluded prompt delivery concluded"
    );
    server.folder.output("check");
}

#[test]
fn the_history_that_a_vendor_keeps_comes_from_the_record() {
    let server = Served::start();
    let record = |previous: &str, input: Value, id: &str, output: Value| {
        let request =
            json!({"input": input, "previous_response_id": previous, "instructions": "Be brief."}).to_string();
        let response = json!({"id": id, "output": output}).to_string();
        let labels = json!({"customer": "c-17"});
        server.call("RecordExchange", json!({"request_json": request, "previous_response_id": previous, "response_json": response, "labels": labels}))["run_id"].clone()
    };
    let call = json!([{"type": "function_call", "call_id": "c", "name": "refund", "arguments": "{}"}]);
    let run = record("", json!("Refund order W4471."), "resp_1", call);
    let output = json!([{"type": "function_call_output", "call_id": "c", "output": r#"{"amount": 80}"#}]);
    assert_eq!(record("resp_1", output, "resp_2", json!([])), run);

    let history = |id: &str| server.call("GetHistory", json!({"response_id": id}))["transcript_json"].clone();
    let passes = |id, reply: &str| {
        server.call("CheckReply", json!({"transcript_json": history(id), "reply": reply}))["passed"] == true
    };
    assert!(passes("resp_2", "I have refunded $80 for W4471.") && !passes("resp_2", "I have refunded $90."));
    assert!(!passes("resp_1", "I have refunded it."));
    assert_eq!(history("resp_3"), "");
    assert_eq!(kinds(&server, text(&run)), "prompt prompt action attached action");
    assert_eq!(server.call("GetRun", json!({"run_id": run}))["run"]["labels"], json!({"customer": "c-17"}));
}

#[test]
fn a_warning_fails_nothing_and_is_recorded_with_its_rule_and_the_settings() {
    let server = Served::start();
    let reply = "It costs $80.";
    let span = json!({"start": 9, "end": 12});
    let mention = json!({"kind": "MENTION_KIND_NUMBER", "rule": "value-not-found", "text": "$80", "utf8": span, "utf16": span, "code_points": span});
    for (level, status, ending, reported) in [
        ("warn", "DOUBTFUL", "quotes, and leaves 1 in doubt.", r#"had the doubtful number "$80" (value-not-found)."#),
        ("off", "UNCHECKED", "quotes.", r#"Whether the number "$80" (value-not-found) in the reply"#),
    ] {
        let settings = json!({"sha256": "ab".repeat(32), "rules": {"value-not-found": level}});
        let mention = with(&mention, json!({"status": format!("MENTION_STATUS_{status}")}));
        let exchange = json!({
            "run_id": level,
            "request_json": json!([message("user", "How much is it?")]).to_string(),
            "tries": [{"reply": reply, "check": {"passed": true, "mentions": [mention], "settings": settings}}],
            "response_json": json!({"choices": [{"message": message("assistant", reply)}]}).to_string(),
        });
        server.call("RecordExchange", exchange);

        assert_eq!(kinds(&server, level), "prompt delivery concluded");
        let event = &server.call("GetRun", json!({"run_id": level}))["events"][2];
        assert_eq!(event["decision"]["settings"], settings);
        let conclusion = format!("The record bears out 0 of the reply's 1 actions, values and {ending}");
        assert_eq!(text(&event["concluded"]["text"]).lines().next(), Some(&*conclusion));
        let report = server.folder.output(&format!("runs show {level}"));
        let under = format!("SHA-256 {} (value-not-found = {level}).", text(&settings["sha256"]));
        for part in [reported, &under, &format!("1 mention (1 {})", status.to_lowercase())] {
            assert!(report.contains(part), "{part} in {report}");
        }
    }
    let runs = server.call("ListRuns", json!({}));
    assert_eq!(each(&runs["runs"], "/attention_reasons"), json!([[], []]));
    server.folder.output("check");
}
