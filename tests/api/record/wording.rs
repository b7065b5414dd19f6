//! What a conclusion's text shows, and what the record keeps of a proposal.

use super::{did, propose};
use crate::support::*;

fn said(response: &Value) -> &str {
    assert_eq!(decision(response), "accepted");
    text(&response["conclusion"]["text"])
}

#[test]
fn the_text_shows_only_the_members_that_are_claimed() {
    let server = Served::start();
    // The claimed member lies beyond the start of the result that an action carries.
    let result = json!({"email": "ada@example.org", "log": "x".repeat(500), "refunded": 80}).to_string();
    for (arguments, claimed, shown, hidden) in [
        (json!({}), "", &[][..], &["120", "80"][..]),
        (json!({"amount": 120}), "", &["Requested", "120"], &["80"]),
        (json!({}), r#"{"refunded": 80}"#, &["Result", "80"], &["120"]),
    ] {
        let run = server.run(json!({}));
        run.act("refund", json!({"amount": 120, "born": "1990-04-05"}), "SUCCEEDED", &result);
        let claim = did("refund", arguments);
        assert_eq!(
            propose(&run, "DONE", &with(&claim, json!({"result_json": r#"{"refunded": 120}"#}))),
            "NOT_OBSERVED"
        );

        let response = run.finalize("DONE", json!({"actions": [with(&claim, json!({"result_json": claimed}))]}));
        let said = said(&response);
        assert!(shown.iter().all(|words| said.contains(words)), "{said}");
        assert!(!hidden.iter().chain(&["1990", "ada@"]).any(|words| said.contains(words)), "{said}");
    }
}

#[test]
fn a_failure_shows_its_error_and_no_other_member() {
    let server = Served::start();
    let run = server.run(json!({}));
    run.act(
        "refund",
        json!({"born": "1990-04-05"}),
        "FAILED",
        r#"{"email": "ada@example.org", "error": "card expired"}"#,
    );
    let response = run.finalize("FAILED", json!({}));
    let said = said(&response);
    assert!(said.contains("card expired") && !said.contains("1990") && !said.contains("ada@"), "{said}");
}

#[test]
fn abstaining_speaks_only_of_what_was_recorded() {
    let server = Served::start();
    let response = server.run(json!({})).finalize("ABSTAIN", json!({}));
    let said = said(&response);
    assert!(said.contains("No change was recorded.") && !said.contains("Nothing was changed"), "{said}");
}

#[test]
fn a_refused_proposal_is_kept_and_shown() {
    let server = Served::start();
    server.item("camera", 3);
    let run = server.run(json!({}));
    run.read("camera");
    let response = run.finalize("ANSWERED", json!({"claims": [{"quote": "a fortnight for free"}]}));
    let event = &run.events()[1];
    assert_eq!(event["refused"]["refusals"], response["refusals"]);
    assert_eq!(event["decision"]["proposal"]["claims"][0]["quote"], "a fortnight for free");
    assert_eq!(event["decision"]["checks"], response["checks"]);
    let report = server.folder.output(&format!("runs show {}", run.id));
    assert!(report.contains("a fortnight for free"), "{report}");
}
