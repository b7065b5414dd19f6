//! Backup, restore and metrics.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::{check::tamper, support::*};

#[test]
fn a_backup_taken_under_load_restores_with_its_open_runs_unconfirmed() {
    let server = Served::start();
    let folder = server.folder.clone();
    server.item("camera", 100_000);
    let (open, closed) = (server.run(json!({})), server.run(json!({})));
    let receipt = open.reserve("camera", 1)["receipt"].clone();
    let conclusion = closed.finalize("ABSTAIN", json!({}))["conclusion"].clone();
    race(4, |racer| match racer {
        0 => drop(folder.output("backup copy.db")),
        _ => (0..50).for_each(|_| drop(server.run(json!({})).reserve("camera", 1))),
    });
    let lost = open.reserve("camera", 2)["receipt"].clone();
    server.publish("later", "a camera that the backup lacks");
    server.call("Search", json!({"query": "camera", "mode": "SEARCH_MODE_RANKED"}));
    folder.refuses("backup copy.db", 2, &["copy.db exists"]);
    folder.refuses("restore copy.db --force", 2, &["is in use"]);
    drop(server);
    folder.refuses("restore copy.db", 2, &["--force"]);

    let replaced = folder
        .output("restore copy.db --force")
        .lines()
        .find_map(|line| Some(line.split_once(" is now ")?.1.to_owned()))
        .unwrap();

    let server = folder.serve("");
    let record = server.call("GetRun", json!({"run_id": open.id}));
    assert_eq!((&record["events"][1]["restored"], &record["run"]["closed"]), (&json!(true), &json!(true)));
    assert_eq!(record["run"]["conclusion"]["outcome"], "OUTCOME_UNCONFIRMED");
    assert_eq!(record["run"]["conclusion"]["receipts"], json!([receipt]));
    assert_eq!(server.call("GetRun", json!({"run_id": closed.id}))["run"]["conclusion"], conclusion);
    assert_eq!(
        server.holding(&open.token).reason("Reserve", json!({"item_id": "camera", "quantity": 2})),
        Reason::RunClosed
    );
    assert_eq!(server.reason("Release", json!({"receipt_id": lost["id"]})), Reason::UnknownReceipt);
    assert_eq!(
        each(&server.call("Search", json!({"query": "camera", "mode": "SEARCH_MODE_RANKED"}))["hits"], "/document/id"),
        json!(["camera"])
    );
    folder.output("check");
    // What was replaced is whole, with the writes that were still in its log.
    assert!(folder.output(&format!("docs list --db {}", replaced.trim_end_matches('.'))).contains("later"));
}

#[test]
fn a_problem_costs_no_backup_and_only_an_unreadable_file_stops_a_restore() {
    let server = Served::start();
    let folder = server.folder.clone();
    server.item("camera", 3);
    let [damaged, whole] = [(); 2].map(|()| server.run(json!({})));
    damaged.read("camera");
    whole.reserve("camera", 1);
    server.terminate();
    tamper(&folder, "evidenced.db", "UPDATE events SET event = x'ff' WHERE kind = 'read'");

    for (command, done) in [("backup copy.db", "Wrote copy.db"), ("restore copy.db --force", "Restored")] {
        let outcome = folder.run(command);
        let says_both = outcome.stdout.contains(done) && outcome.stdout.contains(&damaged.id);
        assert!(outcome.code == 1 && says_both, "{outcome:?}");
    }
    let copy = fs::read(folder.path("copy.db")).unwrap();
    folder.write("cut.db", &copy[..copy.len() / 2]);
    folder.refuses("restore cut.db --force", 2, &["cut.db", "damaged or truncated"]);

    let server = folder.serve("");
    assert_eq!(
        server.reason("Reserve", json!({"run_id": damaged.id, "item_id": "camera", "quantity": 1})),
        Reason::RunClosed
    );
    let run = &server.call("GetRun", json!({"run_id": whole.id}))["run"];
    assert_eq!(run["conclusion"]["outcome"], "OUTCOME_UNCONFIRMED");
}

#[test]
fn every_file_is_for_its_owner_alone() {
    let folder = Folder::new();
    folder.write("camera.md", CARD).output("import camera.md");
    folder.output("backup copy.db");
    let made = walkdir::WalkDir::new(folder.path("")).min_depth(1).into_iter().map(|entry| entry.unwrap().into_path());
    let modes: Vec<_> = made
        .filter(|path| !path.ends_with("camera.md"))
        .map(|path| path.metadata().unwrap().permissions().mode())
        .collect();
    assert!(modes.len() > 8 && modes.iter().all(|mode| mode & 0o077 == 0), "{modes:?}");
}

#[test]
fn beyond_loopback_plain_text_must_be_asked_for() {
    let folder = Folder::new();
    folder.refuses("serve --listen 0.0.0.0:0", 2, &["--tls-cert", "--allow-plaintext"]);
    folder.write("junk.pem", "junk").refuses(
        "serve --tls-cert junk.pem --tls-key junk.pem",
        2,
        &["junk.pem holds no private key"],
    );
}

#[test]
fn metrics_count_what_happened_and_need_the_key() {
    let server = Served::start();
    server.item("camera", 3);
    let run = server.run(json!({}));
    run.finalize("ANSWERED", json!({"claims": [{"quote": "unread"}]}));
    run.reason("Read", json!({"document_id": "drone"}));
    assert_eq!(server.http("GET", "/metrics", &[("authorization", "")], "").status, 401);
    assert_eq!(server.http("GET", "/metrics", &[("authorization", &format!("Bearer {}", run.token))], "").status, 403);

    let page = server.http("GET", "/metrics", &[], "");
    assert!(page.headers["content-type"].to_str().unwrap().starts_with("application/openmetrics-text"));
    for line in [
        r#"evidenced_calls_total{method="Read",code="not_found"} 1"#,
        r#"evidenced_call_seconds_count{method="Finalize"} 1"#,
        r#"evidenced_verdicts_total{verdict="NOT_READ"} 1"#,
        r#"evidenced_refusals_total{reason="UNSUPPORTED_CLAIM"} 1"#,
        r#"evidenced_turned_away_total{code="unauthenticated"} 1"#,
        "evidenced_batch_size_count 5",
        "evidenced_queue_depth 0",
        "evidenced_storage_works 1",
    ] {
        assert!(page.body.lines().any(|found| found == line), "{line}: {}", page.body);
    }
}
