//! Callers with named keys.

use super::*;

fn chat(gateway: &Gateway, key: &str, run_id: &str) -> Http {
    gateway.http("POST", CHAT, &[("evidenced-key", key), ("evidenced-run", run_id)], request(false))
}

fn runs_are_the_callers_own(gateway: &Gateway, server: &Api) {
    let [billing, support] = ["billing", "support"].map(|name| server.new_key(name, "HARNESS", &[]));
    let (read_only, record) = (server.new_key("audit", "READ_ONLY", &[]), json!({"run_id": "ticket"}));
    gateway.upstream.will(says(TRUE));
    assert_eq!(chat(gateway, &billing, "ticket").header("evidenced-run"), "ticket");
    let recorded = server.holding(&billing).call("GetRun", record.clone());
    assert_eq!(recorded["run"]["key_name"], "billing");

    // Neither another key nor a caller without one gets into it.
    for key in [&*support, ""] {
        gateway.upstream.will(says(TRUE));
        assert!(chat(gateway, key, "ticket").header("evidenced-run").starts_with("ticket~"));
    }
    assert_eq!(server.call("GetRun", record), recorded);

    let metrics = |key: &str| gateway.http("GET", "/metrics", &[("evidenced-key", key)], "").status;
    assert_eq!([metrics(&billing), metrics(&read_only)], [403, 200]);
    chat(gateway, &read_only, "").assert_error(403, "read-only");
    chat(gateway, &server.run(json!({})).token, "").assert_error(401, "evidenced-key");
    chat(gateway, &format!("evk_{}", "0".repeat(64)), "").assert_error(401, "unknown or revoked");
    server.call("RevokeKey", json!({"name": "billing"}));
    chat(gateway, &billing, "").assert_error(401, "unknown or revoked");
    assert!(!gateway.log().contains(&billing));
}

#[test]
fn a_harness_key_records_its_own_runs_wherever_the_record_is() {
    let gateway = Gateway::start("");
    runs_are_the_callers_own(
        &gateway,
        &Api::connect(&gateway.logged_after("the console is at ").unwrap()).holding(KEY),
    );
    let server = Served::start();
    runs_are_the_callers_own(&Gateway::start_in(&server.folder, ""), &server);
    let server = Served::start();
    runs_are_the_callers_own(&Gateway::start(&format!("--server {}", server.url)), &server);
}

#[test]
fn a_key_that_cannot_be_checked_does_not_reach_the_model() {
    let server = Served::start();
    let (key, gateway) =
        (server.new_key("billing", "HARNESS", &[]), Gateway::start(&format!("--server {}", server.url)));
    drop(server);
    chat(&gateway, &key, "").assert_error(503, "did not answer");
    assert_eq!(gateway.upstream.state().connections, 0);
}

#[test]
fn a_reply_for_an_erased_run_is_recorded_in_another() {
    let server = Served::start();
    let (run, gateway) = (server.run(json!({})), Gateway::start_in(&server.folder, ""));
    server.call("EraseRuns", json!({"run_ids": [run.id]}));
    let stub = run.call("GetRun", json!({}));
    gateway.upstream.will(says(TRUE));

    let response = chat(&gateway, "", &run.id);

    assert!(response.header("evidenced-run").starts_with(&format!("{}~", run.id)));
    assert_eq!(run.call("GetRun", json!({})), stub);
    assert!(!gateway.log().contains("ERROR"));
}
