//! Replies in a run, and the messages that they are checked against.

use crate::support::*;

fn say(run: &Run, reply: &str) -> String {
    decision(&run.finalize("REPLIED", json!({"reply": reply, "keep_open": true})))
}

fn passes(run: &Run, reply: &str) -> bool {
    run.call("CheckReply", json!({"reply": reply}))["passed"] == true
}

fn append(run: &Run, messages: &[Value]) -> Value {
    run.call("AppendMessages", json!({"transcript_json": json!(messages).to_string()}))["appended"].clone()
}

/// A call and its result, in Chat Completions. Every call has the same id, as with some models.
fn call(tool: &str, arguments: Value, result: &str) -> [Value; 2] {
    let call =
        json!({"id": "call_0", "type": "function", "function": {"name": tool, "arguments": arguments.to_string()}});
    [
        json!({"role": "assistant", "tool_calls": [call]}),
        json!({"role": "tool", "tool_call_id": "call_0", "content": result}),
    ]
}

fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

#[test]
fn a_reply_goes_with_any_outcome_and_is_kept_with_its_mentions() {
    let server = Served::start();
    let run = server.run(json!({}));
    let lie = run.finalize("ABSTAIN", json!({"reply": "I've refunded you $120."}));
    assert_eq!(
        (decision(&lie).as_str(), &lie["mentions"][0]["status"]),
        ("UNSUPPORTED_REPLY", &json!("MENTION_STATUS_UNSUPPORTED"))
    );
    assert_eq!(run.events()[0]["decision"]["proposal"]["reply"], "I've refunded you $120.");
    assert_eq!(run.reason("Finalize", json!({"outcome": "OUTCOME_REPLIED", "reply": " "})), Reason::InvalidField);

    run.act("refund", json!({"amount": 120}), "SUCCEEDED", r#"{"refunded": 80}"#);
    assert_eq!(say(&run, "I've refunded you $120."), "UNSUPPORTED_REPLY");
    let honest = json!({"reply": "I've refunded you $80.", "actions": [{"tool": "refund"}], "idempotency_key": "1"});
    let done = run.finalize("DONE", honest.clone());
    assert_eq!(done["conclusion"]["reply"], "I've refunded you $80.");
    assert_eq!(run.finalize("DONE", honest), with(&done, json!({"replayed": true})));
    assert_eq!(run.state()["steps"], 4);
}

#[test]
fn the_servers_own_tools_are_evidence() {
    let server = Served::start();
    server.item("camera", 37);
    server.publish("terms", "Lateness costs $45 a day.");
    let run = server.run(json!({}));
    run.read("camera");
    assert!(passes(&run, "We have 37 in stock.") && !passes(&run, "We have 38 in stock."));
    assert!(!passes(&run, "Lateness costs $45.") && !passes(&run, "I've reserved the camera."));

    run.read("terms");
    let receipt = run.reserve("camera", 1)["receipt"].clone();
    assert!(passes(&run, "Lateness costs $45.") && passes(&run, "I've reserved the camera."));

    server.call("Release", json!({"receipt_id": receipt["id"]}));
    server.call("RevokeDocument", json!({"document_id": "terms"}));
    assert!(!passes(&run, "Lateness costs $45.") && !passes(&run, "I've reserved the camera."));
    assert!(passes(&run, "I've cancelled your reservation.") && !passes(&run, "I've deleted your account."));
}

#[test]
fn a_reply_ends_the_run_only_once_its_rules_are_met() {
    let server = Served::start();
    server.publish("terms", "Lateness costs 5 a day.");
    let fee = json!({"document_id": "terms", "quote": "5 a day"});
    let run =
        server.run(json!({"required_claims": [fee], "required_actions": [{"tool": "sign"}], "questions": ["Why?"]}));
    let close = || decision(&run.finalize("REPLIED", json!({"reply": "Goodbye."})));
    assert_eq!(say(&run, "Hello."), "accepted");
    assert_eq!(close(), "MISSING_FACT MISSING_ACTION MALFORMED_REPORT");

    run.read("terms");
    let answers = json!([{"question": 1, "status": "ANSWER_STATUS_NOT_FOUND"}]);
    run.finalize("ANSWERED", json!({"claims": [fee], "answers": answers, "keep_open": true}));
    assert_eq!(close(), "MISSING_ACTION");
    run.act("sign", json!({}), "SUCCEEDED", "");
    assert_eq!(close(), "accepted");
}

#[test]
fn a_turn_that_need_not_cite_the_required_claims_meets_them_if_it_does() {
    let server = Served::start();
    server.publish("terms", "Lateness costs 5 a day. Loss costs 90.");
    let [fee, loss] = ["5 a day", "costs 90"].map(|quote| json!({"document_id": "terms", "quote": quote}));
    for outcome in ["REPLIED", "PARTIAL"] {
        let run = server.run(json!({"required_claims": [fee, loss]}));
        run.read("terms");
        for (claims, closing) in [(json!([fee]), "MISSING_FACT"), (json!([fee, loss]), "accepted")] {
            run.act("sign", json!({}), "SUCCEEDED", "");
            run.act("pay", json!({}), "FAILED", "");
            let proposal = json!({"reply": "See the terms.", "claims": claims, "keep_open": true});
            assert_eq!(decision(&run.finalize(outcome, proposal)), "accepted");
            assert_eq!(decision(&run.finalize("REPLIED", json!({"reply": "Goodbye."}))), closing);
        }
    }
    server.folder.output("check");
}

#[test]
fn messages_take_effect_once_however_they_are_sent() {
    let server = Served::start();
    let run = server.run(json!({"max_steps": 2, "tools": {"only": []}}));
    let [ask, order] = call("get_order", json!({"id": "W4471"}), r#"{"total": 1250}"#);
    let [first_try, declined] =
        call("refund_order", json!({"id": "W4471"}), r#"{"success": false, "message": "declined"}"#);
    let [second_try, refunded] = call("refund_order", json!({"id": "W4471"}), r#"{"refund_id": "RF82K1"}"#);
    let all = [user("My voucher is KX7741."), ask, order, first_try, declined, second_try, refunded];

    assert_eq!([append(&run, &all[..4]), append(&run, &all[..4]), append(&run, &all[..5])], [3, 0, 2]);
    assert!(!passes(&run, "I've refunded the order."));
    assert_eq!([append(&run, &all[5..]), append(&run, &all), append(&run, &all[3..])], [3, 0, 0]);

    assert_eq!(run.record(), "prompt attached action attached action action attached action");
    assert!(passes(&run, "I've refunded the order of $1,250 under RF82K1. Your voucher is KX7741."));
    let check = run.call("VerifyClaim", json!({"claim": {"quote": "My voucher"}}));
    assert_eq!(verdict(&check["check"]), "NOT_IN_SOURCE");
    assert_eq!(decision(&run.finalize("DONE", json!({"actions": [{"tool": "refund_order"}]}))), "accepted");
    assert_eq!(append(&run, &all), 0);
    assert_eq!(
        run.reason("AppendMessages", json!({"transcript_json": json!([user("More.")]).to_string()})),
        Reason::RunClosed
    );
    server.folder.output("check");
}

#[test]
fn a_call_that_was_begun_is_not_appended_again() {
    const REFUNDED: &str = r#"{"refund_id": "RF82K1"}"#;
    let server = Served::start();
    let run = server.run(json!({}));
    let refund = |result: &str| call("refund_order", json!({"id": "W4471", "usd": 120}), result);
    run.act("refund_order", json!({"usd": 120.0, "id": "W4471"}), "SUCCEEDED", REFUNDED);
    assert_eq!([append(&run, &refund(REFUNDED)), append(&run, &refund(REFUNDED))], [0, 0]);
    assert_eq!(run.record(), "action attached action");

    // An action stands for one call only, and keeps it.
    let twice = [refund(REFUNDED), refund(REFUNDED)].concat();
    assert_eq!([append(&run, &twice), append(&run, &twice)], [2, 0]);

    // What the model was shown is evidence, though it is worded otherwise.
    run.act("send_email", json!({}), "SUCCEEDED", "");
    let email = call("send_email", json!({}), r#"{"message_id": "EM55K2"}"#);
    assert_eq!([append(&run, &email), append(&run, &email)], [1, 0]);
    assert!(passes(&run, "The reference is EM55K2."));

    // After a time-out, only the harness can say how a call ended.
    let pending = run.begin("cancel_order", json!({}));
    assert_eq!(append(&run, &call("cancel_order", json!({}), r#"{"error": "no answer"}"#)), 1);
    assert_eq!(run.end(&pending, "SUCCEEDED", "")["state"], "ACTION_STATE_SUCCEEDED");
    server.folder.output("check");
}

#[test]
fn a_call_that_was_appended_before_it_ran_is_adopted() {
    let server = Served::start();
    let run = server.run(json!({"max_steps": 2}));
    let refund = call("refund_order", json!({"id": "W4471"}), "Refunded. Reference RF82K1.");
    let begin = json!({"tool": "refund_order", "arguments_json": r#"{"id":"W4471"}"#, "idempotency_key": "k"});
    assert_eq!(append(&run, &refund[..1]), 1);

    let (begun, again) = (run.call("BeginAction", begin.clone()), run.call("BeginAction", begin));
    assert_eq!(append(&run, &refund[..1]), 0);
    run.end(&begun["action"], "SUCCEEDED", r#"{"refund_id": "RF82K1"}"#);
    append(&run, &refund);

    assert_eq!((&again["action"]["id"], &again["replayed"]), (&begun["action"]["id"], &json!(true)));
    assert_eq!(run.record(), "action adopted attached action attached");
    assert_eq!(run.state()["steps"], 1);

    // A turn may end while the call waits for a person.
    let waiting = server.run(json!({}));
    append(&waiting, &refund[..1]);
    assert_eq!(waiting.finalize("UNCONFIRMED", json!({"keep_open": true}))["accepted"], true);
    waiting.begin("refund_order", json!({"id": "W4471"}));
    assert_eq!(waiting.record(), "action concluded adopted");

    // A call that has timed out was made, so its retry is another.
    append(&run, &call("send_email", json!({}), "Error: timed out"));
    run.begin("send_email", json!({}));
    assert!(run.record().ends_with("action attached action"), "{}", run.record());
    server.folder.output("check");
}

#[test]
fn a_call_that_was_appended_and_then_refused_is_one_failed_action() {
    let server = Served::start();
    let refund = call("refund_order", json!({"id": "W4471"}), "Error: the call was refused");
    let begin = json!({"tool": "refund_order", "arguments_json": r#"{"id":"W4471"}"#, "idempotency_key": "k"});
    let (spent, restricted) = (server.run(json!({"max_steps": 1})), server.run(json!({"tools": {"only": ["read"]}})));
    spent.call("Search", json!({"query": "refund"}));

    for (run, record) in [(spent, "searched action action attached"), (restricted, "action denied action attached")] {
        append(&run, &refund[..1]);
        run.reason("BeginAction", begin.clone());
        assert_eq!([append(&run, &refund), append(&run, &refund)], [1, 0]);
        assert_eq!(run.record(), record);
        assert!(!passes(&run, "I've refunded order W4471."));
        let actions = &run.finalize("ABSTAIN", json!({}))["conclusion"]["actions"];
        assert_eq!((&actions[0]["state"], &actions[1]), (&json!("ACTION_STATE_FAILED"), &json!(null)));
    }
    server.folder.output("check");
}

#[test]
fn a_call_is_one_action_although_its_parts_come_apart_or_its_arguments_are_completed() {
    let server = Served::start();
    let refund = |result| call("refund_order", json!({"id": "W4471"}), result);
    let (refunded, with_default) = (refund("Refunded."), json!({"id": "W4471", "notify": true}));

    let run = server.run(json!({}));
    assert_eq!([append(&run, &refunded[..1]), append(&run, &refunded[1..]), append(&run, &refunded[1..])], [1, 2, 0]);
    assert!(passes(&run, "I've refunded order W4471."));

    let run = server.run(json!({}));
    run.act("extend_loan", json!({"days": 2}), "SUCCEEDED", "Extended.");
    assert_eq!(append(&run, &call("extend_loan", json!({"days": "2"}), "Extended.")), 0);

    let run = server.run(json!({}));
    run.act("refund_order", with_default.clone(), "SUCCEEDED", "Refunded.");
    assert_eq!(append(&run, &refunded), 0);

    let run = server.run(json!({}));
    append(&run, &refunded[..1]);
    run.act("refund_order", with_default, "SUCCEEDED", "Refunded.");
    assert_eq!(append(&run, &refunded[1..]), 0);
    assert_eq!(run.record(), "action adopted attached action");

    // What looked like the call that had been made turns out to be another.
    let (run, declined) = (server.run(json!({})), refund("Error: card declined"));
    run.act("refund_order", json!({"id": "W4471"}), "SUCCEEDED", "Refunded.");
    assert_eq!([append(&run, &declined[..1]), append(&run, &declined), append(&run, &declined)], [0, 3, 0]);
    server.folder.output("check");
}

#[test]
fn equal_calls_under_different_keys_are_two() {
    let server = Served::start();
    let run = server.run(json!({}));
    let transcript = json!(call("send_email", json!({}), "sent")).to_string();
    let send = |key: &str| {
        run.call("AppendMessages", json!({"transcript_json": transcript, "idempotency_key": key}))["appended"].clone()
    };
    assert_eq!([send("1"), send("1"), send("2")], [3, 0, 2]);
}

#[test]
fn a_long_conversation_keeps_its_early_evidence_and_never_its_own_words() {
    let server = Served::start();
    let run = server.run(json!({}));
    append(&run, &[json!({"role": "system", "content": "The desk is at gate B77."}), user("I am member 99120.")]);
    run.act("book_room", json!({}), "SUCCEEDED", "Booked as HQ4410.");
    append(&run, &[user("Go on."), json!({"role": "assistant", "content": "Your code is ZZ9001."})]);
    for turn in 0..140 {
        run.finalize("ABSTAIN", json!({"keep_open": true, "idempotency_key": turn.to_string()}));
    }
    assert_eq!(say(&run, "I've booked the room as HQ4410 for member 99120. Come to gate B77."), "accepted");
    assert_eq!(say(&run, "Your code is ZZ9001."), "UNSUPPORTED_REPLY");
}

#[test]
fn a_reply_in_json_is_checked_as_its_values() {
    let server = Served::start();
    let reply = r#"{"step_77": "I\u2019ve refunded your order.", "total": 1250, "fee": 31.5, "confidence": 0.93}"#;
    let checked =
        server.call("CheckReply", json!({"reply": reply, "sources": [{"id": "order", "text": "Total: 1250"}]}));
    assert_eq!(each(&checked["mentions"], "/text"), json!([r"I\u2019ve refunded your order", "1250", "31.5"]));
    let statuses = ["UNSUPPORTED", "OBSERVED", "UNSUPPORTED"].map(|status| format!("MENTION_STATUS_{status}"));
    assert_eq!(each(&checked["mentions"], "/status"), json!(statuses));
}

#[test]
fn a_run_and_what_is_sent_along_exclude_each_other() {
    let server = Served::start();
    let run = server.run(json!({}));
    let sent = json!({"reply": "It costs $5.", "sources": [{"id": "prices", "text": "It costs $5."}]});
    assert_eq!(run.reason("CheckReply", sent.clone()), Reason::InvalidField);
    assert_eq!(server.holding(&run.token).call("CheckReply", sent)["passed"], true);
    let outdated =
        json!({"reply": "It costs $5.", "sources": [{"id": "prices", "text": "It costs $5.", "outdated": true}]});
    assert_eq!(server.call("CheckReply", outdated)["passed"], false);
}

#[test]
fn every_reply_of_a_logged_record_is_checked() {
    let server = Served::start();
    let [lookup, total] = call("get_order", json!({"id": "W4471"}), r#"{"total": 1250}"#);
    let said = |text: &str| json!({"role": "assistant", "content": text});
    let request = json!({"messages": [user("What do I owe?"), lookup, total, said("It is $1250."), user("Sure?")]});
    let record = json!({"request": request, "response": {"choices": [{"message": said("It is $1290.")}]}});

    let checked = server.call("CheckTranscript", json!({"record_json": record.to_string()}));

    let replies = &checked["conversations"][0]["replies"];
    assert_eq!(each(replies, "/message"), json!([3, 5]));
    assert_eq!(each(replies, "/mentions/0/status"), json!(["MENTION_STATUS_OBSERVED", "MENTION_STATUS_UNSUPPORTED"]));
    assert_eq!(server.reason("CheckTranscript", json!({"record_json": "{}"})), Reason::InvalidField);
}

#[test]
fn a_log_is_checked_past_a_broken_line_and_abridged_on_request() {
    let server = Served::start();
    let record =
        |reply: &str| json!([{"role": "user", "content": "Refund me."}, {"role": "assistant", "content": reply}]);
    let long = format!("{}\n", record(&"Well. ".repeat(20_000)));
    let log = format!("{{\"messages\": [\n{}{}", long.repeat(40), record("I have refunded you."));
    assert_eq!(server.reason("CheckTranscript", json!({"record_json": log})), Reason::LimitExceeded);

    let checked = server.call("CheckTranscript", json!({"record_json": log, "abridge": true, "with_context": true}));

    let conversations = checked["conversations"].as_array().unwrap();
    let last = &conversations.last().unwrap()["replies"][0];
    assert!(conversations.len() < 41);
    assert_eq!((&last["line"], &last["question"]), (&json!(42), &json!("Refund me.")));
    assert_eq!((&checked["totals"]["replies"], &checked["bad_lines"][0]["line"]), (&json!(41), &json!(1)));
}
