//! Which requests are retries, and which are new.

use super::did;
use crate::support::*;

#[test]
fn a_new_turn_needs_a_new_action() {
    let server = Served::start();
    let run = server.run(json!({}));
    let done = |key: &str| {
        run.finalize("DONE", json!({"actions": [did("refund", json!({}))], "keep_open": true, "idempotency_key": key}))
    };
    run.act("refund", json!({"order": 1}), "SUCCEEDED", "");
    let first = done("turn-1");
    assert_eq!(json!([first["accepted"], first["replayed"], first["closed"]]), json!([true, false, false]));
    assert_eq!(decision(&done("turn-2")), "NOT_OBSERVED");
    assert_eq!(done("turn-1"), with(&first, json!({"replayed": true})));

    // The refusal did not use its key up.
    run.act("refund", json!({"order": 2}), "SUCCEEDED", "");
    let second = done("turn-2");
    assert_eq!(json!([second["accepted"], second["replayed"]]), json!([true, false]));

    let other = json!({"outcome": "OUTCOME_ABSTAIN", "idempotency_key": "turn-1"});
    assert_eq!(run.reason("Finalize", other), Reason::KeyReused);
    run.finalize("ABSTAIN", json!({}));
    assert_eq!(done("turn-1"), with(&first, json!({"replayed": true, "closed": true})));
}

#[test]
fn a_retry_is_a_replay_after_a_release_and_a_restart() {
    let server = Served::start();
    server.item("camera", 3);
    let run = server.run(json!({}));
    run.read("camera");
    let receipt = run.reserve("camera", 1)["receipt"].clone();
    let proposal = json!({
        "run_id": run.id, "outcome": "OUTCOME_RESERVED", "item_id": "camera", "extract": true,
        "keep_open": true, "idempotency_key": "turn-1",
    });
    let first = server.call("Finalize", proposal.clone());
    assert_eq!(decision(&first), "accepted");
    server.call("Release", json!({"receipt_id": receipt["id"]}));
    assert_eq!(server.kill_and_restart().call("Finalize", proposal), with(&first, json!({"replayed": true})));
}

#[test]
fn without_a_key_a_retry_is_a_replay_until_something_is_recorded() {
    let server = Served::start();
    let run = server.run(json!({}));
    let replayed = || run.finalize("ABSTAIN", json!({"keep_open": true}))["replayed"].clone();
    assert_eq!([replayed(), replayed()], [false, true]);
    run.call("Search", json!({"query": "camera"}));
    assert_eq!(replayed(), false);
    assert_eq!(run.record(), "concluded searched concluded");
}

#[test]
fn a_released_reservation_is_made_anew_unless_its_key_is_given() {
    let server = Served::start();
    for (item, key, replayed, left) in [("camera", "", false, 2), ("tripod", "loan", true, 3)] {
        server.item(item, 3);
        let run = server.run(json!({}));
        let reserve = || run.call("Reserve", json!({"item_id": item, "quantity": 1, "idempotency_key": key}));
        server.call("Release", json!({"receipt_id": reserve()["receipt"]["id"]}));
        let second = reserve();
        assert_eq!([&second["replayed"], &second["receipt"]["released"]], [replayed, replayed], "{item}");
        assert_eq!(reserve(), with(&second, json!({"replayed": true})));
        assert_eq!(server.available(item), left);
    }
}
