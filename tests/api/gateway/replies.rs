//! What becomes of a reply in each mode.

use std::sync::mpsc;

use super::*;

#[test]
fn a_reply_that_passes_goes_out_byte_for_byte_over_one_upstream_connection() {
    let gateway = Gateway::start("--no-record");
    for (stream, steps, expected) in [(false, says(TRUE), completion(TRUE)), (true, streams(TRUE), event(TRUE) + DONE)]
    {
        gateway.upstream.will(steps);
        let response = gateway.chat(stream);
        assert_eq!((response.verdict(), response.header("evidenced-run"), &response.body), ("passed", "", &expected));
        assert_eq!(gateway.upstream.last().body, request(stream).as_bytes());
    }
    assert_eq!(gateway.upstream.state().connections, 1);
    assert_eq!(gateway.metric(r#"replies_total{verdict="passed"}"#), 2);
    assert!(!gateway.folder.path("evidenced.db").exists());
}

#[test]
fn a_false_reply_is_corrected_with_tools_switched_off() {
    let gateway = Gateway::start("--no-record");
    for (stream, answer) in [(false, says as fn(&str) -> _), (true, streams)] {
        gateway.upstream.will(answer(FALSE));
        gateway.upstream.will(answer(TRUE));

        let response = gateway.http("POST", CHAT, &[("idempotency-key", "once")], request(stream));

        assert!(response.verdict() == "corrected" && response.body.contains(TRUE) && !response.body.contains(FALSE));
        assert!(stream || response.json()["usage"]["total_tokens"] == 30);
        let correction = gateway.upstream.last();
        assert_eq!(serde_json::from_slice::<Value>(&correction.body).unwrap()["tool_choice"], "none");
        assert_eq!(correction.header("idempotency-key"), None);
        assert_eq!(correction.header("authorization"), Some(&*format!("Bearer {PROVIDER_KEY}")));
    }
    assert_eq!(gateway.metric("corrections_total"), 2);
}

#[test]
fn a_reply_that_keeps_failing_ends_as_the_mode_says() {
    for (mode, tries) in [("correct", 3), ("block", 3), ("observe", 1)] {
        let gateway = Gateway::start(&format!("--no-record --on-failure {mode}"));
        (0..3).for_each(|_| gateway.upstream.will(says(FALSE)));

        let response = gateway.chat(false);

        assert_eq!((response.verdict(), gateway.upstream.state().requests.len()), ("failed", tries), "{mode}");
        match mode {
            "block" => assert!(response.status == 422 && response.header("x-should-retry") == "false", "{response:?}"),
            "observe" => assert_eq!(response.body, completion(FALSE)),
            _ => {
                let body = response.json();
                let content = text(&body["choices"][0]["message"]["content"]);
                assert!(content.contains(FALSE) && content.len() > FALSE.len(), "{content}");
            }
        }
    }
}

#[test]
fn a_correction_that_the_upstream_refuses_lets_no_false_reply_out_as_it_is() {
    for mode in ["correct", "block"] {
        let gateway = Gateway::start(&format!("--no-record --on-failure {mode}"));
        gateway.upstream.will(says(FALSE));
        gateway.upstream.will(whole(429, JSON, "{}"));
        let response = gateway.chat(false);
        assert_eq!((response.verdict(), response.status == 200), ("failed", mode == "correct"));
        assert_ne!(response.body, completion(FALSE));
    }
}

#[test]
fn observe_passes_a_stream_on_live_and_has_recorded_it_by_its_last_event() {
    let gateway = Gateway::start("--on-failure observe");
    let (go_on, signal) = mpsc::channel();
    gateway.upstream.will(vec![stream_head(), chunk(&event(FALSE)), Step::WaitFor(signal), chunk(DONE), Step::Stall]);

    let mut stream = gateway.begin_chat(true);
    let start = read_until(&mut stream, FALSE);
    go_on.send(()).unwrap();
    read_until(&mut stream, DONE);

    assert!(start.contains("evidenced-verdict: unchecked"));
    assert_eq!(gateway.metric(r#"replies_total{verdict="failed"}"#), 1);
    let run = start.lines().find_map(|line| line.strip_prefix("evidenced-run: ")).unwrap();
    assert!(gateway.folder.output(&format!("runs show {run}")).contains("refunded"));
}

#[test]
fn anthropics_api_is_checked_and_gets_errors_in_its_own_shape() {
    let gateway = Gateway::start("--no-record --on-failure block");
    let message =
        json!({"id": "m", "type": "message", "role": "assistant", "content": [{"type": "text", "text": FALSE}]});
    (0..3).for_each(|_| gateway.upstream.will(whole(200, JSON, message.to_string())));
    let tools = json!([{"name": "refund", "input_schema": {"type": "object"}}]);
    let request =
        json!({"max_tokens": 9, "tools": tools, "messages": [{"role": "user", "content": "Refund my order."}]});

    let response = gateway.http("POST", "/v1/messages?beta=true", &[], request.to_string());

    assert_eq!((response.verdict(), text(&response.json()["type"])), ("failed", "error"));
    assert_eq!(gateway.upstream.last().line, "POST /v1/messages?beta=true HTTP/1.1");
}

#[test]
fn the_gateway_and_the_server_count_a_mention_under_the_same_labels() {
    let (server, gateway) = (Served::start(), Gateway::start("--no-record --on-failure observe"));
    let check = server.call("CheckReply", json!({"transcript_json": request(false), "reply": FALSE}));
    let rule = check["mentions"][0]["rule"].as_str().unwrap();
    assert!(rule.starts_with("action-"), "{rule}");
    let name = format!(r#"mentions_total{{kind="ACTION",status="UNSUPPORTED",rule="{rule}"}}"#);
    assert!(server.http("GET", "/metrics", &[], "").body.contains(&format!("evidenced_{name} 1\n")));
    gateway.upstream.will(says(FALSE));
    gateway.chat(false);
    assert_eq!(gateway.metric(&name), 1);
}
