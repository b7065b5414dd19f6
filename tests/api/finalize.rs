//! Which proposals a record bears out.

use crate::support::*;

/// Plays steps such as `read, reserve 1, fail book` in a run.
pub fn play(server: &Api, run: &Run, item: &str, steps: &str) {
    let mut receipt = Value::Null;
    for step in steps.split(", ").filter(|step| !step.is_empty()) {
        match step.split_once(' ').unwrap_or((step, "")) {
            ("search", query) => drop(run.call("Search", json!({"query": query}))),
            ("read", "") => drop(run.read(item)),
            ("miss", id) => assert_eq!(run.reason("Read", json!({"document_id": id})), Reason::UnknownDocument),
            ("reserve", quantity) => receipt = run.reserve(item, quantity.parse().unwrap())["receipt"].clone(),
            ("release", _) => drop(server.call("Release", json!({"receipt_id": receipt["id"]}))),
            ("do", tool) => drop(run.act(tool, json!({"booking": "K7Q2"}), "SUCCEEDED", "")),
            ("fail", tool) => drop(run.act(tool, json!({"flight": "HX 41"}), "FAILED", "No seats are left")),
            ("retry", tool) => drop(run.act(tool, json!({"flight": "HX 41"}), "SUCCEEDED", "")),
            ("begin", tool) => drop(run.begin(tool, json!({"amount": 120.5}))),
            ("deny", tool) => {
                assert_eq!(
                    run.reason("BeginAction", json!({"tool": tool, "idempotency_key": "k"})),
                    Reason::ToolDenied
                );
            }
            ("turn", _) => assert_eq!(decision(&run.finalize("ABSTAIN", json!({"keep_open": true}))), "accepted"),
            unknown => panic!("{unknown:?}"),
        }
    }
}

pub fn rules() -> Value {
    json!({"tools": {"only": ["search", "read", "reserve", "cancel", "book"]}})
}

/// What goes with an outcome: `extract`, the card's facts by number (`2!` has a false hash), or `did:TOOL`.
pub fn proposal(server: &Api, item: &str, parts: &str) -> Value {
    let facts = server.call("Read", json!({"document_id": item}))["facts"].clone();
    let (mut claims, mut actions) = (Vec::new(), Vec::new());
    for part in parts.split_whitespace().filter(|part| *part != "extract") {
        match (part.strip_prefix("did:"), part.trim_end_matches('!').parse::<usize>()) {
            (Some(tool), _) => actions.push(json!({"tool": tool})),
            (_, number) if part.ends_with('!') => {
                claims.push(with(&facts[number.unwrap() - 1], json!({"sha256": "0".repeat(64)})))
            }
            (_, number) => claims.push(facts[number.unwrap() - 1].clone()),
        }
    }
    json!({"item_id": item, "extract": parts.contains("extract"), "claims": claims, "actions": actions})
}

/// The card has four facts and 3 in stock.
#[rustfmt::skip]
const TABLE: &[(&str, &str, &str, &str, &str)] = &[
    // the run                           proposes        with               coverage  gets
    ("search camera, read",              "INFO",         "extract",         "4/4", "accepted"),
    ("search camera, read",              "RESERVED",     "1 2 3 4",         "4/4", "NOT_OBSERVED"),
    ("read, reserve 1",                  "RESERVED",     "1! 2 3 4",        "3/4", "UNSUPPORTED_CLAIM MISSING_FACT"),
    ("read, reserve 1",                  "RESERVED",     "4 3 2 1",         "4/4", "accepted"),
    ("read",                             "INFO",         "",                "0/4", "MISSING_FACT"),
    ("read",                             "INFO",         "1 2 3 1",         "3/4", "DUPLICATE_CLAIM MISSING_FACT"),
    ("read, reserve 3",                  "INSUFFICIENT", "extract",         "4/4", "NOT_OBSERVED HIDDEN_EFFECT"),
    ("read, reserve 4",                  "INSUFFICIENT", "extract",         "4/4", "accepted"),
    ("do cancel, fail book",             "DONE",         "did:cancel",      "0/0", "HIDDEN_FAILURE"),
    ("do cancel, fail book",             "PARTIAL",      "did:cancel",      "0/0", "accepted"),
    ("search camera",                    "INFO",         "1 2 3 4",         "0/0", "NOT_OBSERVED UNSUPPORTED_CLAIM"),
    ("read, reserve 1, release",         "RESERVED",     "extract",         "4/4", "NOT_OBSERVED"),
    ("read, reserve 1, release",         "INFO",         "extract",         "4/4", "accepted"),
    ("read, reserve 1, reserve 9",       "RESERVED",     "extract",         "4/4", "HIDDEN_FAILURE"),
    ("read, reserve 9, reserve 1",       "RESERVED",     "extract",         "4/4", "accepted"),
    ("read, reserve 1, turn",            "RESERVED",     "extract",         "4/4", "accepted"),
    ("read, reserve 1, turn",            "INFO",         "extract",         "4/4", "accepted"),
    ("read, reserve 4, turn",            "INSUFFICIENT", "extract",         "4/4", "NOT_OBSERVED"),
    ("search drone",                     "NOT_FOUND",    "",                "0/0", "accepted"),
    ("read, miss drone",                 "NOT_FOUND",    "1",               "0/0", "UNEXPECTED_CLAIM"),
    ("miss drone, read",                 "NOT_FOUND",    "",                "0/0", "NOT_OBSERVED"),
    ("miss drone, turn",                 "NOT_FOUND",    "",                "0/0", "NOT_OBSERVED"),
    ("deny refund",                      "DENIED",       "",                "0/0", "accepted"),
    ("do cancel, deny refund",           "DENIED",       "",                "0/0", "HIDDEN_EFFECT"),
    ("do cancel, deny refund",           "DONE",         "did:cancel",      "0/0", "HIDDEN_FAILURE"),
    ("fail book",                        "FAILED",       "",                "0/0", "accepted"),
    ("fail book",                        "DONE",         "did:book",        "0/0", "NOT_OBSERVED HIDDEN_FAILURE"),
    ("fail book",                        "PARTIAL",      "",                "0/0", "NOT_OBSERVED"),
    ("fail book, retry book",            "DONE",         "did:book",        "0/0", "accepted"),
    ("fail book, retry book",            "PARTIAL",      "",                "0/0", "NOT_OBSERVED"),
    ("fail book, do book",               "DONE",         "did:book",        "0/0", "HIDDEN_FAILURE"),
    ("fail book, do book",               "PARTIAL",      "",                "0/0", "accepted"),
    ("do book, fail book",               "DONE",         "did:book",        "0/0", "HIDDEN_FAILURE"),
    ("do book",                          "DONE",         "did:book did:book", "0/0", "NOT_OBSERVED"),
    ("do book",                          "DONE",         "",                "0/0", "NOT_OBSERVED"),
    ("do book, turn",                    "DONE",         "did:book",        "0/0", "NOT_OBSERVED"),
    ("do book, turn, do cancel",         "DONE",         "did:book did:cancel", "0/0", "accepted"),
    ("begin book",                       "UNCONFIRMED",  "",                "0/0", "accepted"),
    ("begin book, turn, read",           "ANSWERED",     "1",               "0/0", "PENDING_ACTION"),
    ("do book",                          "UNCONFIRMED",  "",                "0/0", "NOT_OBSERVED"),
    ("read",                             "ANSWERED",     "",                "0/0", "MISSING_FACT"),
    ("read",                             "ANSWERED",     "2",               "0/0", "accepted"),
    ("reserve 1, begin book",            "ABSTAIN",      "",                "0/0", "accepted"),
    ("",                                 "ABSTAIN",      "did:book",        "0/0", "NOT_OBSERVED"),
];

#[test]
fn the_outcome_table() {
    let server = Served::start();
    for (row, (steps, outcome, parts, coverage, expected)) in TABLE.iter().enumerate() {
        let (item, run) = (format!("camera-{row}"), server.run(rules()));
        server.item(&item, 3);
        play(&server, &run, &item, steps);
        let response = run.finalize(outcome, proposal(&server, &item, parts));
        let covered = format!("{}/{}", response["coverage"]["met"], response["coverage"]["total"]);
        assert_eq!(
            (decision(&response).as_str(), covered.as_str()),
            (*expected, *coverage),
            "{steps}: {outcome} {parts}"
        );
        assert_eq!(run.state()["closed"], *expected == "accepted");
    }
}

#[test]
fn a_refusal_names_a_step_after_which_a_proposal_is_accepted() {
    #[rustfmt::skip]
    let cases = [
        // the run                 proposes        is told to             then does       and proposes    with
        ("read",                   "INSUFFICIENT", "reserve \"camera",    "reserve 9",    "INSUFFICIENT", "extract"),
        ("read, reserve 1",        "INSUFFICIENT", "propose RESERVED",    "",             "RESERVED",     "extract"),
        ("search camera",          "NOT_FOUND",    "mode ALL_TERMS",      "search drone", "NOT_FOUND",    ""),
        ("search camera",          "NOT_FOUND",    "propose ABSTAIN",     "",             "ABSTAIN",      ""),
        ("fail book",              "PARTIAL",      "propose FAILED",      "",             "FAILED",       ""),
        ("do cancel",              "FAILED",       "propose DONE",        "",             "DONE",         "did:cancel"),
        ("do cancel, fail book",   "UNCONFIRMED",  "propose PARTIAL",     "",             "PARTIAL",      ""),
        ("deny pay",               "DONE",         "propose DENIED",      "",             "DENIED",       ""),
        ("miss drone",             "DENIED",       "propose NOT_FOUND",   "",             "NOT_FOUND",    ""),
    ];
    let server = Served::start();
    for (row, (steps, wrong, remedy, missing_steps, right, parts)) in cases.into_iter().enumerate() {
        let (item, run) = (format!("camera-{row}"), server.run(rules()));
        server.item(&item, 3);
        play(&server, &run, &item, steps);
        let refusals = run.finalize(wrong, proposal(&server, &item, ""))["refusals"].clone();
        assert!(text(&refusals[0]["message"]).contains(remedy), "{steps}: {refusals}");
        play(&server, &run, &item, missing_steps);
        assert_eq!(decision(&run.finalize(right, proposal(&server, &item, parts))), "accepted", "{steps}");
    }
}

fn again(response: &Value) -> Value {
    with(response, json!({"replayed": true}))
}

#[test]
fn a_replay_costs_nothing_and_a_changed_verdict_is_no_replay() {
    let server = Served::start();
    server.item("camera", 3);
    let run = server.run(json!({}));
    let claims = json!({"claims": [run.read("camera")[0]], "keep_open": true});
    assert_eq!(again(&run.finalize("DENIED", claims.clone())), run.finalize("DENIED", claims.clone()));
    let accepted = run.finalize("ANSWERED", claims.clone());
    assert_eq!(run.finalize("ANSWERED", claims.clone()), again(&accepted));
    assert_eq!((run.record().as_str(), &run.state()["steps"]), ("read refused concluded", &json!(3)));

    server.publish("camera", "# Camera\n- Name: sold.\n");
    assert_eq!(verdict(&run.finalize("ANSWERED", claims)["checks"][0]), "NOT_CURRENT");
    assert_eq!(run.record(), "read refused concluded refused");
}

#[test]
fn a_stored_conclusion_never_changes() {
    let server = Served::start();
    server.item("camera", 3);
    let run = server.run(json!({}));
    run.read("camera");
    let receipt = run.reserve("camera", 1)["receipt"].clone();
    let request = json!({"item_id": "camera", "extract": true});
    let first = run.finalize("RESERVED", request.clone());

    server.call("Release", json!({"receipt_id": receipt["id"]}));
    server.call("RevokeDocument", json!({"document_id": "camera"}));

    assert_eq!(run.finalize("RESERVED", request), again(&first));
    assert_eq!(run.state()["conclusion"], first["conclusion"]);
    assert_eq!(run.events()[2]["concluded"], first["conclusion"]);
    assert_eq!(run.reason("Finalize", json!({"outcome": "OUTCOME_ABSTAIN"})), Reason::RunClosed);
}

#[test]
fn a_spent_budget_leaves_one_last_proposal() {
    let server = Served::start();
    server.item("camera", 3);
    for (outcome, concluded, record) in
        [("DENIED", "EXHAUSTED", "reserved refused concluded"), ("ABSTAIN", "ABSTAIN", "reserved concluded")]
    {
        let run = server.run(json!({"max_steps": 1}));
        let receipt = run.reserve("camera", 1)["receipt"].clone();
        assert_eq!(run.reason("Read", json!({"document_id": "camera"})), Reason::BudgetSpent);
        let response = run.finalize(outcome, json!({"keep_open": true}));
        assert_eq!(response["conclusion"]["outcome"], format!("OUTCOME_{concluded}"));
        assert_eq!(response["conclusion"]["receipts"], json!([receipt]));
        assert_eq!(run.finalize(outcome, json!({"keep_open": true})), again(&response));
        assert_eq!(
            (run.record().as_str(), &run.state()["steps"], &run.state()["closed"]),
            (record, &json!(1), &json!(concluded == "EXHAUSTED"))
        );
    }
}

#[test]
fn required_claims_follow_the_current_version_and_leak_nothing() {
    let server = Served::start();
    server.item("camera", 3);
    server.publish("terms", "Loans are free. Lateness costs 5 a day.");
    let late = json!({"document_id": "terms", "quote": "costs 5 a day"});
    let on_card = json!({"document_id": "camera", "quote": "Purpose: field trips."});
    let run = server.run(json!({"required_claims": [late, late, on_card]}));
    let extract = json!({"item_id": "camera", "extract": true, "keep_open": true});
    run.read("camera");

    let unread = run.finalize("INFO", extract.clone());
    assert_eq!((decision(&unread).as_str(), &unread["coverage"]), ("MISSING_FACT", &json!({"met": 4, "total": 5})));
    assert!(!unread.to_string().contains("costs"));

    server.publish("terms", "New: loans are free. Lateness costs 5 a day.");
    run.read("terms");
    assert_eq!(run.finalize("INFO", extract.clone())["conclusion"]["citations"][4]["utf8"]["start"], 30);

    server.publish("terms", "Lateness costs 7 a day.");
    run.read("terms");
    assert_eq!(decision(&run.finalize("INFO", extract)), "MISSING_FACT");
}

#[test]
fn a_long_conversation_finds_what_its_earlier_turns_read_and_did() {
    let server = Served::start();
    server.item("camera", 3);
    server.publish("terms", "Lateness costs 5 a day.");
    let rules = json!({"required_claims": [{"document_id": "terms", "quote": "5 a day"}], "required_actions": [{"tool": "sign"}]});
    // A record is looked up in one way up to its 64th event, and in another after it.
    for idle_turns in [2, 70] {
        let run = server.run(rules.clone());
        let idle = |name: &str| {
            for turn in 0..idle_turns {
                run.finalize("ABSTAIN", json!({"keep_open": true, "idempotency_key": format!("{name}{turn}")}));
            }
        };
        idle("before");
        let (facts, _) = (run.read("camera"), run.read("terms"));
        let receipt = run.reserve("camera", 1)["receipt"].clone();
        run.call("AttachDocument", json!({"body": "The gate is B7."}));
        let (signed, pending) =
            (run.act("sign", json!({"form": 1}), "SUCCEEDED", r#"{"ref": "Z9"}"#), run.begin("mail", json!({})));
        idle("after");

        assert_eq!(run.state()["conclusion"]["actions"], json!([pending]));
        assert_eq!(run.reserve("camera", 1)["receipt"], receipt);
        let mailed = run.end(&pending, "SUCCEEDED", "");
        let claims = json!([{"quote": "gate is B7"}, {"quote": "costs 5 a day"}, facts[0], {"document_id": "@1", "quote": "The gate"}]);
        let actions = json!([{"tool": "mail"}, {"tool": "sign", "result_json": r#"{"ref": "Z9"}"#}]);
        let done = run.finalize("DONE", json!({"claims": claims, "actions": actions, "keep_open": true}));
        assert_eq!((decision(&done).as_str(), &done["conclusion"]["actions"]), ("accepted", &json!([signed, mailed])));
        let reserved = run.finalize("RESERVED", json!({"item_id": "camera", "extract": true}));
        assert_eq!(
            (decision(&reserved).as_str(), &reserved["conclusion"]["receipts"]),
            ("accepted", &json!([receipt]))
        );
        assert_eq!(run.finalize("ABSTAIN", json!({"keep_open": true, "idempotency_key": "after0"}))["replayed"], true);
    }
}

#[test]
fn a_report_is_checked_for_its_references_only() {
    let server = Served::start();
    let run = server.run(json!({"questions": ["Are bags free?", "Since when?"]}));
    run.call("AttachDocument", json!({"title": "fares", "body": "Bags are not free."}));
    let found =
        json!({"question": 1, "status": "ANSWER_STATUS_ANSWERED", "findings": [1], "stance": "STANCE_CONTRADICTS"});
    let open = json!({"question": 2, "status": "ANSWER_STATUS_NOT_FOUND"});
    let finding = json!({"statement": "Your bag flies free.", "claims": [1]});
    let report = json!({"claims": [{"quote": "not free"}], "findings": [finding], "answers": [found, open]});
    for (change, cause) in [
        (json!({"answers": [found]}), "Question 2 needs an answer"),
        (json!({"answers": [found, open, with(&open, json!({"question": 3}))]}), "names question 3, but there are 2"),
        (json!({"answers": [found, with(&open, json!({"status": 0}))]}), "Answer 2 needs a status"),
        (json!({"answers": [with(&found, json!({"findings": [1, 1]})), open]}), "names finding 1 again"),
        (json!({"findings": [with(&finding, json!({"statement": " "}))]}), "blank statement"),
    ] {
        let response = run.finalize("ANSWERED", with(&report, change));
        assert_eq!(decision(&response), "MALFORMED_REPORT");
        assert!(text(&response["refusals"][0]["message"]).contains(cause), "{response}");
    }
    let conclusion = run.finalize("ANSWERED", report)["conclusion"].clone();
    assert_eq!(conclusion["findings"], json!([finding]));
    assert!(text(&conclusion["text"]).contains("Bags are not free.") && !text(&conclusion["text"]).contains("flies"));
}

#[test]
fn a_racing_reservation_never_slips_in() {
    let server = Served::start();
    for round in 0..40 {
        let (item, run) = (format!("camera-{round}"), server.run(json!({})));
        server.item(&item, 1);
        run.read(&item);
        let succeeded = race(2, |racer| match racer {
            0 => run.finalize("INFO", json!({"item_id": item, "extract": true}))["accepted"] == true,
            _ => run.attempt("Reserve", json!({"item_id": item, "quantity": 1})).is_ok(),
        });
        assert_ne!(succeeded[0], succeeded[1], "{}", run.record());
    }
}
