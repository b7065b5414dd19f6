//! What a run's token cannot do.

use crate::support::*;

#[test]
fn a_token_opens_no_later_run_with_its_id() {
    let narrow = json!({"documents": {"only": ["public/"]}});
    for (rpc, reopening) in [
        ("Search", json!({"run_id": "task", "query": "pay"})),
        ("StartRun", json!({"run_id": "task"})),
        ("StartRun", json!({"run_id": "task", "rules": narrow})),
    ] {
        let server = Served::start();
        let folder = server.folder.clone();
        server.publish("hr/pay", "Pay is private.");
        folder.output("backup copy.db");
        let started = server.call("StartRun", json!({"run_id": "task", "rules": narrow}));
        drop(server);
        folder.output("restore copy.db --force");

        let server = folder.serve("");
        let agent = server.holding(text(&started["token"]));
        let calls = [
            ("Read", json!({"document_id": "hr/pay"})),
            ("Search", json!({"query": "pay"})),
            ("Reserve", json!({"item_id": "hr/pay", "quantity": 1})),
            ("VerifyClaim", json!({"claim": {"quote": "Pay"}})),
            ("Finalize", json!({"outcome": "OUTCOME_ABSTAIN"})),
        ];
        let reasons = || calls.clone().map(|(rpc, request)| agent.reason(rpc, request));
        assert_eq!(reasons(), [Reason::UnknownRun; 5]);
        server.call(rpc, reopening);
        assert_eq!(reasons(), [Reason::BadCredential; 5], "{rpc}");
    }
}

#[test]
fn only_the_key_renews_the_budget() {
    let server = Served::start();
    for renews in [true, false] {
        let run = server.run(json!({"max_steps": 3}));
        let agent = server.holding(&run.token);
        let search = || agent.attempt("Search", json!({"query": "camera"})).map_err(|error| error.reason);
        let end_turn = || {
            let caller = if renews { &*server } else { &agent };
            caller.call("Finalize", json!({"run_id": run.id, "outcome": "OUTCOME_ABSTAIN", "keep_open": true}))
        };
        search().unwrap();
        end_turn();
        for _ in 0..if renews { 3 } else { 1 } {
            search().unwrap();
        }
        assert_eq!(search(), Err(Reason::BudgetSpent));
        assert_eq!(end_turn()["closed"], !renews);
        assert_eq!(search().err(), if renews { None } else { Some(Reason::RunClosed) });
    }
}
