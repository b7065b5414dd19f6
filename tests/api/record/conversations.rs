//! Long runs.

use super::{did, propose, recorded};
use crate::support::*;

fn write_file(run: &Run, number: usize, bytes: usize) {
    run.act("write_file", json!({"n": number, "content": "x".repeat(bytes)}), "SUCCEEDED", "");
}

#[test]
fn a_conversation_goes_on_and_its_record_grows_in_step() {
    let server = Served::start();
    let run = server.run(json!({}));
    let mut sizes = Vec::new();
    for turn in 1..=120 {
        write_file(&run, turn, 20_000);
        let done = json!({"actions": [did("write_file", json!({"n": turn}))], "keep_open": true});
        let response = run.finalize("DONE", done);
        assert_eq!(decision(&response), "accepted", "turn {turn}");
        assert_eq!(response["conclusion"]["actions"].as_array().unwrap().len(), 1);
        if turn % 60 == 0 {
            sizes.push(run.events().to_string().len());
        }
    }
    assert_eq!(run.state()["steps"], 240);
    assert!(sizes[1] < sizes[0] * 21 / 10, "{sizes:?}");
    server.folder.output("check");
}

#[test]
fn a_conclusion_lists_earlier_actions_only_if_named_or_pending() {
    let server = Served::start();
    let run = server.run(json!({}));
    let tools = |outcome: &str, actions: Value| {
        let response = run.finalize(outcome, json!({"actions": actions, "keep_open": true}));
        each(&response["conclusion"]["actions"], "/tool")
    };
    run.act("named", json!({}), "SUCCEEDED", "");
    run.act("unnamed", json!({}), "SUCCEEDED", "");
    let slow = run.begin("slow", json!({}));
    assert_eq!(tools("UNCONFIRMED", json!([])), json!(["named", "unnamed", "slow"]));
    assert_eq!(tools("ABSTAIN", json!([])), json!(["slow"]));
    run.end(&slow, "SUCCEEDED", "");
    assert_eq!(tools("DONE", json!([{"tool": "slow"}, {"tool": "named"}])), json!(["named", "slow"]));
}

#[test]
fn one_turn_takes_more_arguments_than_a_response_holds() {
    let server = Served::start();
    let run = server.run(json!({}));
    for number in 0..12 {
        write_file(&run, number, 400_000);
    }
    let response = run.finalize("DONE", json!({"actions": [did("write_file", json!({"n": 11}))]}));
    assert_eq!(decision(&response), "accepted");
    let omitted: Value = (0..12).map(|number| number >= 2).collect();
    assert_eq!(each(&response["conclusion"]["actions"], "/arguments_omitted"), omitted);
    let actions = recorded(&run, "action");
    assert!(actions.as_array().unwrap().iter().all(|action| text(&action["arguments_json"]).len() > 400_000));
    server.folder.output("check");
}

#[test]
fn arguments_cannot_be_cited() {
    let server = Served::start();
    let run = server.run(json!({}));
    let content = format!("The refund is approved. {}", "x".repeat(100_000));
    run.act("write_file", json!({"content": content}), "SUCCEEDED", "");
    assert_eq!(run.record(), "action action");
    assert_eq!(run.reason("Read", json!({"document_id": "@1"})), Reason::UnknownDocument);
    let check = &run.call("VerifyClaim", json!({"claim": {"quote": "The refund is approved."}}))["check"];
    assert_eq!(check["supported"], false);
    assert_eq!(run.call("AttachDocument", json!({"body": "a page"}))["document"]["id"], "@1");
    assert_eq!(propose(&run, "DONE", &did("write_file", json!({"content": content}))), "accepted");
}

#[test]
fn abstain_fits_whatever_the_record() {
    let server = Served::start();
    let run = server.run(json!({"max_steps": 1000}));
    // The longest names and errors, in characters of four bytes or with long escapes.
    let tool = "📷".repeat(256);
    let (arguments, error) = (json!({"content": "x".repeat(2000)}), "\u{e0001}".repeat(300));
    race(8, |_| {
        for _ in 0..125 {
            run.begin(&tool, arguments.clone());
        }
    });
    assert_eq!(decision(&run.finalize("ABSTAIN", json!({"keep_open": true}))), "accepted");
    let pending = recorded(&run, "action");
    race(8, |racer| {
        for action in pending.as_array().unwrap().iter().skip(racer).step_by(8) {
            run.end(action, "FAILED", &error);
            run.act(&tool, arguments.clone(), "FAILED", &error);
        }
    });
    let response = run.finalize("ABSTAIN", json!({}));
    assert_eq!(decision(&response), "accepted");
    assert_eq!(run.state()["conclusion"], response["conclusion"]);
    assert_eq!(recorded(&run, "concluded")[1], response["conclusion"]);
}
