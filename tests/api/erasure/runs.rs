//! EraseRuns and retention.

use super::*;

/// Around the sizes at which a row fills a page or spills to others.
const SIZES: [usize; 9] = [8, 60, 250, 900, 1100, 2000, 4000, 4200, 20_000];

/// Writes `word` to one of the places that a run has for words.
fn write(server: &Api, id: &str, word: &str, random: &mut fastrand::Rng) {
    let (long, short) = (words(word, random.choice(SIZES).unwrap()), words(word, random.usize(8..200)));
    let key = format!("{} {short}", random.u32(..));
    let call = |rpc, request| server.call(rpc, with(&request, json!({"run_id": id})));
    match random.u8(..8) {
        0 => call("AttachDocument", json!({"title": key, "body": long})),
        1 => call("Search", json!({"query": short})),
        2 => call("Reserve", json!({"item_id": "camera", "quantity": 1, "idempotency_key": key})),
        3 | 4 => {
            let arguments = json!({"to": long}).to_string();
            let begun =
                call("BeginAction", json!({"tool": short, "arguments_json": arguments, "idempotency_key": key}));
            call("EndAction", json!({"action_id": begun["action"]["id"], "result": long}))
        }
        5 => {
            let transcript = json!([{"role": "user", "content": long}]).to_string();
            call("AppendMessages", json!({"transcript_json": transcript, "idempotency_key": key}))
        }
        6 => call("Finalize", json!({"outcome": "OUTCOME_ANSWERED", "claims": [{"quote": long}], "keep_open": true})),
        _ => {
            let reply = json!({"outcome": "OUTCOME_ABSTAIN", "reply": long, "keep_open": true, "idempotency_key": key});
            call("Finalize", reply)
        }
    };
}

#[test]
fn no_byte_is_left_in_a_busy_database() {
    const CUSTOMERS: [&str; 4] = [GONE, "zqnextxv", "zqlastxv", KEPT];
    let server = Served::start();
    server.item("camera", 100_000);
    let id = |index: usize| format!("run-{}", index * 7 % 16);
    for index in 0..16 {
        start(&server, &id(index), CUSTOMERS[index % 4]);
    }
    // The runs grow in turns, so their rows move between pages, and each erasure merges those of the others.
    for (round, customer) in CUSTOMERS[..3].iter().enumerate() {
        race(16, |index| {
            let mut random = fastrand::Rng::with_seed((round * 16 + index) as u64);
            for _ in (0..40).filter(|_| index % 4 >= round) {
                write(&server, &id(index), CUSTOMERS[index % 4], &mut random);
            }
        });
        let kept = server.pages("GetRun", json!({"run_id": id(3)}), "events");
        assert!(!files_with(&server.folder, customer).is_empty());

        assert_eq!(server.call("EraseRuns", json!({"labels": {"customer": customer}}))["erased"], 4);

        assert_in_no_file(&server.folder, customer);
        assert_eq!(server.pages("GetRun", json!({"run_id": id(3)}), "events"), kept);
    }
    server.folder.output("check");
}

#[test]
fn a_stub_keeps_its_outcome_and_its_receipts_and_never_acts_again() {
    let server = Served::start();
    server.item("camera", 10);
    let run = server.run(json!({}));
    let (held, returned) = (run.reserve("camera", 3)["receipt"].clone(), run.reserve("camera", 2)["receipt"].clone());
    server.call("Release", json!({"receipt_id": returned["id"]}));
    let proposal = json!({"outcome": "OUTCOME_ABSTAIN", "keep_open": true, "idempotency_key": "turn"});
    run.call("Finalize", proposal.clone());
    let payment = json!({"tool": "pay", "idempotency_key": "pay"});
    let action = run.call("BeginAction", payment.clone())["action"].clone();
    let (before, ledger) = (run.state(), || server.pages("ListLedger", json!({"run_id": run.id}), "entries"));
    let entries = ledger();

    for erased in [1, 0] {
        assert_eq!(server.call("EraseRuns", json!({"run_ids": [run.id]}))["erased"], erased);
    }

    let stub = run.state();
    for field in ["id", "create_time", "update_time", "steps", "outcome"] {
        assert_eq!(stub[field], before[field], "{field}");
    }
    assert_eq!((&stub["closed"], run.events(), ledger()), (&json!(true), json!([]), entries));
    let reservation = json!({"item_id": "camera", "quantity": 3});
    assert_eq!(server.holding(&run.token).reason("Reserve", reservation.clone()), Reason::RunErased);
    for (rpc, request) in [
        ("StartRun", json!({})),
        ("Reserve", reservation),
        ("Finalize", proposal),
        ("BeginAction", payment),
        ("EndAction", json!({"action_id": action["id"], "result": "Paid."})),
        ("AttachDocument", json!({"body": "text"})),
        ("AppendMessages", json!({"transcript_json": r#"[{"role": "user", "content": "Hello"}]"#})),
        ("Read", json!({"document_id": "camera"})),
    ] {
        assert_eq!(run.reason(rpc, request), Reason::RunErased, "{rpc}");
    }
    assert_eq!(server.available("camera"), 7);
    for (receipt, replayed) in [(&returned, true), (&held, false), (&held, true)] {
        let expected = json!({"receipt": with(receipt, json!({"released": true})), "replayed": replayed});
        assert_eq!(server.call("Release", json!({"receipt_id": receipt["id"]})), expected);
    }
    assert_eq!((server.available("camera"), each(&ledger(), "/delta")), (json!(10), json!([-3, -2, 2, 3])));
    server.folder.output("check");
}

#[test]
fn what_an_expiry_would_have_released_is_released() {
    let server = Served::start();
    server.item("camera", 10);
    let run = server.run(json!({"expire_after": "9000s"}));
    run.reserve("camera", 1);
    run.finalize("ABSTAIN", json!({"keep_open": true}));
    run.reserve("camera", 2);

    server.call("EraseRuns", json!({"run_ids": [run.id]}));

    assert_eq!((server.available("camera"), &run.state()["expired"]), (json!(9), &json!(false)));
    server.folder.output("check");
}

#[test]
fn a_request_erases_just_what_it_selects_and_never_all() {
    let server = Served::start();
    start(&server, "a", GONE);
    start(&server, "b", GONE);
    for (request, reason) in [
        (json!({}), Reason::InvalidField),
        (json!({"run_ids": [""]}), Reason::InvalidField),
        (json!({"labels": {"customer": ""}}), Reason::InvalidField),
        (json!({"run_ids": ["a"], "labels": {"customer": GONE}}), Reason::InvalidField),
        (json!({"run_ids": vec!["a"; 1001]}), Reason::LimitExceeded),
        (json!({"run_ids": ["a", "typo"]}), Reason::UnknownRun),
        (json!({"run_ids": ["typo"], "allow_missing": true}), Reason::UnknownRun),
        (json!({"labels": {"customer": GONE, "other": "x"}}), Reason::UnknownRun),
    ] {
        assert_eq!(server.reason("EraseRuns", request.clone()), reason, "{request}");
    }
    let listed = server.call("EraseRuns", json!({"labels": {"customer": GONE}, "dry_run": true}));
    assert_eq!(each(&listed["runs"], "/id"), json!(["a", "b"]));

    server.call("EraseRuns", json!({"labels": {"customer": GONE, GONE: "b"}}));

    assert_eq!(["a", "b"].map(|id| is_erased(&server, id)), [false, true]);
}

#[test]
fn a_later_run_is_never_given_an_erased_text_from_memory() {
    let server = Served::start();
    let read = |id| server.attempt("ReadAttachment", json!({"read": {"run_id": id, "document_id": "@1"}}));
    start(&server, "a", GONE);
    assert_eq!(read("a").unwrap()["page"]["body"], GONE);
    server.call("EraseRuns", json!({"run_ids": ["a"]}));
    start(&server, "b", KEPT);

    assert_eq!(read("a").unwrap_err().reason, Reason::RunErased);
    assert_eq!(read("b").unwrap()["page"]["body"], KEPT);
}

#[test]
fn a_conversation_of_the_gateway_goes_on_in_a_new_run() {
    let server = Served::start();
    let record = |word: &str, rest: Value| {
        let call = json!({"type": "function_call", "call_id": "c", "name": "mail", "arguments": json!({"to": word}).to_string()});
        let response = json!({"id": format!("resp_{word}"), "output": [call]}).to_string();
        let request = json!({"input": word, "instructions": word}).to_string();
        let exchange = json!({"request_json": request, "response_json": response, "labels": {"customer": word}});
        server.attempt("RecordExchange", with(&exchange, rest)).map(|response| response["run_id"].clone())
    };
    let (run, previous) = (record(GONE, json!({})).unwrap(), format!("resp_{GONE}"));

    server.call("EraseRuns", json!({"run_ids": [run]}));

    assert_in_no_file(&server.folder, GONE);
    assert_eq!(server.call("GetHistory", json!({"response_id": previous}))["transcript_json"], "");
    assert_eq!(record(KEPT, json!({"run_id": run, "age": "60s"})).unwrap_err().reason, Reason::RunErased);
    assert_ne!(record(KEPT, json!({"run_id": run})).unwrap(), run);
    assert_ne!(record(KEPT, json!({"previous_response_id": previous})).unwrap(), run);
    server.folder.output("check");
}

#[test]
fn old_runs_are_erased_in_the_background_and_their_space_is_used_again() {
    const RUNS: i64 = 300;
    let fill = |server: &Api, prefix: &str| {
        race(10, |thread| {
            for id in (0..RUNS / 10).map(|index| format!("{prefix}-{thread}-{index}")) {
                start(server, &id, GONE);
                server.call("AttachDocument", json!({"run_id": id, "body": words(GONE, 3000)}));
            }
        })
    };
    let folder = Folder::new();
    let pages = |select| number(&database(&folder), select);
    let used_pages = || pages("SELECT page_count - freelist_count FROM pragma_page_count, pragma_freelist_count");
    let server = folder.serve("--retain 90d");
    let empty = used_pages();
    fill(&server, "old");
    let full = used_pages();
    assert!(!is_erased(&server, "old-0-0"));
    drop(server);

    let server = folder.serve("--retain 1s");
    eventually("every run to go", || files_with(&folder, GONE).is_empty().then_some(()));
    drop(server);

    assert!((used_pages() - empty) * 4096 / RUNS < 400, "{empty} {full} {}", used_pages());
    fill(&folder.serve(""), "new");
    assert!(pages("PRAGMA page_count") < full + full / 5);
    folder.output("check");
}
