//! The report on a run, from the server and in `runs show`.

use crate::support::*;

/// A run with something to say under every heading.
fn eventful_run(server: &Served) -> Run {
    server.item("camera", 1);
    let run = server.run(json!({"tools": {"only": ["reserve", "cancel", "refund", "notify"]}}));
    run.call("AttachDocument", json!({"title": "fares", "body": "Changes are not free."}));
    run.act("cancel", json!({}), "SUCCEEDED", "");
    let claimed = json!({
        "claims": [{"quote": "not free"}, {"quote": "always \u{1b}[2J free"}],
        "actions": [{"tool": "cancel"}, {"tool": "refund", "arguments_json": r#"{"order":7}"#}],
    });
    run.finalize("DONE", claimed);
    let finding = json!({"statement": "Changes cost money.", "claims": [1]});
    let proposal = json!({"actions": [{"tool": "cancel"}], "claims": [{"quote": "not free"}], "findings": [finding], "keep_open": true});
    assert_eq!(decision(&run.finalize("DONE", proposal)), "accepted");
    run.begin("refund", json!({}));
    run.act("notify", json!({}), "FAILED", r#"{"error": "no address"}"#);
    run.reserve("camera", 2);
    run.reason("Search", json!({"query": "fares"}));
    run
}

fn report(server: &Served, run: &Run, page_size: u32) -> Value {
    server.pages("GetReport", json!({"run_id": run.id, "page_size": page_size}), "lines")
}

#[test]
fn a_runs_report_answers_five_questions() {
    let server = Served::start();
    let run = eventful_run(&server);
    let report = server.folder.json(&format!("runs show {}", run.id))["report"].clone();
    let shown = server.folder.output(&format!("runs show {}", run.id));
    for (question, answer) in [
        ("cited", r#"Turn 1, claim 1: "Changes are not free." ("@1", line 1"#),
        ("checked", "Turn 1: refused DONE as NOT_OBSERVED"),
        ("checked", r#"the refused DONE quoted "not free" ("@1", line 1"#),
        ("checked", r#"quoted "always \u{1b}[2J free" as claim 2: NOT_IN_SOURCE."#),
        ("checked", r#"said that "cancel" succeeded: action "#),
        ("checked", r#"said that "refund" succeeded with {"order":7}: no action bears that out."#),
        ("checked", r#"failed: "no address"."#),
        ("checked", r#"Turn 2: turned down 2 of "camera", with 1 in stock."#),
        ("checked", r#"Turn 2: denied the tool "search"."#),
        ("judged", r#""Changes cost money.""#),
        ("effects", r#""cancel" with {}"#),
        ("unknown", r#"Whether "refund" with {}"#),
        ("unknown", "it is still open"),
    ] {
        let is_listed = report[question].as_array().unwrap().iter().any(|line| text(line).contains(answer));
        assert!(is_listed && shown.contains(answer), "{question}: {answer}\n{shown}");
    }
    assert!(!shown.contains(r#"Whether "notify""#), "{shown}");
    assert!(server.folder.output("runs list").lines().nth(1).unwrap().contains("DONE"));
}

#[test]
fn the_report_tells_what_was_caught_in_a_reply() {
    let server = Served::start();
    let run = server.run(json!({}));
    run.act("refund", json!({}), "SUCCEEDED", r#"{"refunded": 80}"#);
    run.finalize("REPLIED", json!({"reply": "The refund is $80.\u{1b} Your reference is RF-77031."}));
    let image = json!([{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,"}}]}]);
    run.call("AppendMessages", json!({"transcript_json": image.to_string()}));
    run.finalize("REPLIED", json!({"reply": "Your ticket is TK-55102."}));
    let shown = server.folder.output(&format!("runs show {}", run.id));
    for line in [
        "Turn 1: refused REPLIED as UNSUPPORTED_REPLY.",
        r#"replied "The refund is $80.\u{1b} Your reference is RF-77031.": 2 mentions (1 observed, 1 unsupported)."#,
        r#"Turn 1: the refused REPLIED had the unsupported identifier "RF-77031" (value-not-found). "#,
        r#"Turn 1: the accepted REPLIED replied "Your ticket is TK-55102.": 1 mention (1 unchecked)."#,
        r#"Whether the identifier "TK-55102" in the reply of turn 1 is right."#,
        "What else the model saw in turn 1: something that cannot be read",
        "What the replies mean",
    ] {
        assert!(shown.contains(line), "{line}\n{shown}");
    }
}

#[test]
fn pages_of_any_size_give_the_run_as_the_first_page_found_it() {
    let server = Served::start();
    let run = eventful_run(&server);
    let whole = report(&server, &run, 1000);
    for size in [1, 2, 3, 7] {
        assert_eq!(report(&server, &run, size), whole);
    }

    let first = run.call("GetReport", json!({"page_size": 1}));
    run.finalize("ABSTAIN", json!({}));
    let rest = run.call("GetReport", json!({"page_token": first["next_page_token"]}));
    assert_eq!(rest["lines"].as_array().unwrap(), &whole.as_array().unwrap()[1..]);

    let other = server.run(json!({}));
    assert_eq!(other.reason("GetReport", json!({"page_token": first["next_page_token"]})), Reason::InvalidField);
    assert_eq!(server.reason("GetReport", json!({"run_id": "nobody"})), Reason::UnknownRun);
}

#[test]
fn large_arguments_give_short_lines_and_a_page_reads_only_part_of_them() {
    let server = Served::start();
    let run = server.run(json!({}));
    for number in 0..12 {
        run.act("write", json!({"number": number, "content": "x".repeat(1_000_000)}), "SUCCEEDED", "");
    }
    assert_ne!(run.call("GetReport", json!({}))["next_page_token"], "");
    let lines = report(&server, &run, 1000);
    let writes = lines.as_array().unwrap().iter().filter(|line| text(&line["text"]).contains("x… (action"));
    assert_eq!(writes.count(), 12);
    assert!(lines.to_string().len() < 100_000);
}

#[test]
fn one_event_can_take_several_pages() {
    let server = Served::start();
    let run = server.run(json!({}));
    // Each of these characters is shown as a six-byte escape.
    let action = json!({"tool": "write", "arguments_json": json!({"content": "\u{7f}".repeat(900)}).to_string()});
    run.finalize("DONE", json!({"actions": vec![action; 1000]}));
    let lines = report(&server, &run, 1000);
    let claims = lines.as_array().unwrap().iter().filter(|line| text(&line["text"]).contains("the refused DONE said"));
    assert_eq!(claims.count(), 1000);
    assert!(lines.to_string().len() > 4 << 20);
}
