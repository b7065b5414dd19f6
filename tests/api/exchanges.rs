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
        ["prompt", "action", "attached", "refused", "concluded"]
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
    assert_eq!(kinds(&server, &third[0]), "prompt action attached action concluded prompt concluded");
    assert_eq!(kinds(&server, &third[1]), "prompt action attached action refused prompt concluded prompt concluded");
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
