//! The key, run tokens and scopes.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::support::*;

#[test]
fn the_first_start_makes_a_private_key_that_later_starts_keep() {
    let folder = Folder::new();
    let serve = || folder.serve_by(&mut folder.command("serve --listen 127.0.0.1:0"));
    let server = serve();
    let key = fs::read_to_string(folder.path("evidenced.db.key")).unwrap();
    server.holding(key.trim()).publish("a", "text");
    assert_eq!(Api::connect(&server.url).reason("Search", json!({"query": "a"})), Reason::BadCredential);
    assert_eq!(server.reason("Search", json!({"query": "a"})), Reason::BadCredential);
    for file in ["", ".key", ".lock", "-wal"] {
        assert_eq!(
            folder.path(&format!("evidenced.db{file}")).metadata().unwrap().permissions().mode() & 0o777,
            0o600,
            "{file}"
        );
    }
    drop(server);
    assert_eq!(serve().holding(key.trim()).call("Read", json!({"document_id": "a"}))["body"], "text");
}

#[test]
fn another_key_keeps_the_data_and_ends_the_tokens() {
    const OTHER: &str = "another-key-0123456789";
    let server = Served::start();
    let (run, folder) = (server.run(json!({})), server.folder.clone());
    let server = server.kill_and_restart();
    server.holding(&run.token).call("Search", json!({"query": "a"}));
    drop(server);

    let server = folder.serve_by(folder.command("serve --listen 127.0.0.1:0").env("EVIDENCED_KEY", OTHER));
    assert_eq!(server.holding(&run.token).reason("Search", json!({"query": "a"})), Reason::BadCredential);
    assert_eq!(server.holding(OTHER).call("StartRun", json!({"run_id": run.id}))["run"]["steps"], 1);
}

#[test]
fn a_token_restricts_a_call_even_without_auth() {
    let server = Folder::new().serve("--no-auth");
    let stranger = Api::connect(&server.url);
    let (run, other) = (stranger.run(json!({})), stranger.run(json!({})));
    let agent = server.holding(&run.token);
    agent.call("Search", json!({"query": "a"}));
    assert_eq!(run.record(), "searched");
    assert_eq!(agent.reason("Search", json!({"run_id": other.id, "query": "a"})), Reason::OutOfBounds);
    assert_eq!(agent.reason("AttachDocument", json!({"run_id": run.id, "body": "forged"})), Reason::OutOfBounds);
    assert_eq!(server.holding("wrong").reason("Search", json!({"query": "a"})), Reason::BadCredential);
}

#[test]
fn a_document_out_of_scope_looks_like_one_that_does_not_exist() {
    let server = Served::start();
    server.item("mine/camera", 3);
    server.item("theirs/camera", 3);
    let run = server.run(json!({"documents": {"only": ["mine/"]}}));
    for mode in ["SEARCH_MODE_ALL_TERMS", "SEARCH_MODE_RANKED"] {
        assert_eq!(
            each(&run.call("Search", json!({"query": "camera", "mode": mode}))["hits"], "/document/id"),
            json!(["mine/camera"])
        );
    }
    let answers = |id: &str| {
        let read = run.attempt("Read", json!({"document_id": id, "sha256": "0", "start_line": 99}));
        let reserved = run.attempt("Reserve", json!({"item_id": id, "quantity": 1}));
        let verified = run.attempt("VerifyClaim", json!({"claim": {"document_id": id, "quote": "compact"}}));
        format!("{read:?} {reserved:?} {verified:?}").replace(id, "ID")
    };
    assert_eq!(answers("theirs/camera"), answers("nobodys/camera"));
}

#[test]
fn unsafe_settings_are_refused_before_anything_is_made() {
    let folder = Folder::new();
    folder.refuses("serve --no-auth --listen 0.0.0.0:0", 2, &["only listens on loopback"]);
    let short = folder.command("serve").env("EVIDENCED_KEY", "hunter2").output().unwrap();
    assert!(String::from_utf8_lossy(&short.stderr).contains("at least 16 characters"));
    assert!(!folder.path("evidenced.db").exists());
}

#[test]
fn the_log_holds_no_credential_and_no_text() {
    let server = Folder::new().serve("--log trace");
    server.publish("secret-id", "secret words");
    let run = server.run(json!({}));
    server.holding(&run.token).reason("Read", json!({"document_id": "secret-miss"}));
    let log = server.folder.log();
    assert!(log.contains("PublishDocuments") && log.contains("UNKNOWN_DOCUMENT"), "{log}");
    assert!(![KEY, &run.token, "secret"].iter().any(|private| log.contains(private)), "{log}");
}
