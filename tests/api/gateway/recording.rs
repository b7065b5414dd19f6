//! The record, in the gateway's own database or on a server.

use super::*;

/// The run that a reply that passes is recorded in, or an empty text.
fn run_of_a_reply(gateway: &Gateway) -> String {
    gateway.upstream.will(says(TRUE));
    let response = gateway.chat(false);
    assert_eq!((response.verdict(), &response.body), ("passed", &completion(TRUE)));
    response.header("evidenced-run").to_owned()
}

#[test]
fn commands_and_the_console_show_what_was_caught_while_it_runs() {
    let gateway = Gateway::start("");
    gateway.upstream.will(says(FALSE));
    gateway.upstream.will(says(TRUE));
    let headers = [("evidenced-run", "ticket-7"), ("evidenced-labels", "customer=c-17, agent=billing")];

    assert_eq!(gateway.http("POST", CHAT, &headers, request(false)).header("evidenced-run"), "ticket-7");

    let shown = gateway.folder.output("runs show ticket-7");
    assert!(shown.contains("refunded") && shown.contains(TRUE), "{shown}");
    let console = gateway.logged_after("the console is at ").unwrap();
    assert!(Http::call("GET", &console, &[], "").body.contains("<html"));
    let run = Api::connect(&console).holding(KEY).call("GetRun", json!({"run_id": "ticket-7"}));
    assert_eq!(run["run"]["labels"], json!({"customer": "c-17", "agent": "billing", "model": "m"}));
}

#[test]
fn a_server_that_hangs_or_is_gone_costs_no_reply() {
    let server = Served::start();
    let gateway = Gateway::start(&format!("--server {}", server.url));
    server.call("GetRun", json!({"run_id": run_of_a_reply(&gateway)}));

    server.freeze();
    assert_eq!(run_of_a_reply(&gateway), "");
    assert_eq!(gateway.metric("slow_records_total"), 1);

    drop(server);
    assert_eq!(run_of_a_reply(&gateway), "");
    assert_eq!(gateway.metric("record_failures_total"), 0);
    gateway.terminate();
    eventually("both to be given up", || (gateway.log().matches("could not record").count() == 2).then_some(()));
}

#[test]
fn it_records_through_the_server_of_its_database_also_after_that_restarts() {
    let server = Served::start();
    let gateway = Gateway::start_in(&server.folder, "");
    server.call("GetRun", json!({"run_id": run_of_a_reply(&gateway)}));
    let server = server.kill_and_restart();
    server.call("GetRun", json!({"run_id": run_of_a_reply(&gateway)}));
}

#[test]
fn a_history_that_the_vendor_keeps_comes_from_the_record_or_is_unchecked() {
    let response = |id: &str, text: &str| {
        let message =
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]});
        whole(
            200,
            JSON,
            json!({"id": id, "object": "response", "status": "completed", "output": [message]}).to_string(),
        )
    };
    let first = json!({"input": [
        {"role": "user", "content": "What does my order cost?"},
        {"type": "function_call", "call_id": "c", "name": "get_order", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c", "output": r#"{"total": 80}"#},
    ]});
    let second = json!({"previous_response_id": "resp_1", "input": "And the total?"});
    for (flags, total, fails) in [("", 80, false), ("", 95, true), ("--no-record", 95, false)] {
        let gateway = Gateway::start(&format!("--on-failure observe {flags}"));
        gateway.upstream.will(response("resp_1", "I found it."));
        gateway.upstream.will(response("resp_2", &format!("The total is ${total}.")));
        let [first, second] = [&first, &second].map(|body| gateway.http("POST", "/responses", &[], body.to_string()));
        assert_eq!(second.verdict() == "failed", fails, "{flags} {total}");
        assert_eq!(first.header("evidenced-run"), second.header("evidenced-run"));
    }
}
