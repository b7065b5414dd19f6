//! `evidenced check`, against one hand-made corruption for each thing that it checks.

use std::fs;

use rusqlite::Connection;

use crate::support::*;

#[test]
fn each_corruption_is_found_and_named() {
    let server = Served::start();
    server.item("camera", 3);
    server.call("StartRun", json!({"run_id": "loan"}));
    let call = |rpc: &str, request: Value| server.call(rpc, with(&request, json!({"run_id": "loan"})));
    call("Read", json!({"document_id": "camera"}));
    call("Reserve", json!({"item_id": "camera", "quantity": 1}));
    call("AttachDocument", json!({"body": "a note"}));
    call("Finalize", json!({"outcome": "OUTCOME_RESERVED", "item_id": "camera", "extract": true}));
    let folder = server.folder.clone();
    assert_eq!(folder.output("check"), "ok: 2 texts, 2 in the ledger, 1 run\n");
    server.terminate();

    let edit_event = |kind: &str, from: &str, to: &str| {
        format!(
            "UPDATE events SET event = CAST(replace(CAST(event AS TEXT), '{from}', '{to}') AS BLOB) WHERE kind = '{kind}'"
        )
    };
    for (corruption, named) in [
        (
            "PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = replace(sql, 'item_id, key', 'delta, key') WHERE name = 'adjustments'",
            "missing from index adjustments",
        ),
        ("DELETE FROM bodies WHERE number = 1", "versions, row 1"),
        ("UPDATE bodies SET body = replace(body, 'two', 'ten')", "document 'camera', version 1"),
        ("UPDATE bodies SET body = 'a nose' WHERE number = 2", "run 'loan', attachment @1"),
        ("UPDATE stock SET available = 3", "the stock is 3, the ledger's 2"),
        ("UPDATE stock SET reserved = 0", "0 units are counted as reserved"),
        ("UPDATE ledger SET revision = 3 WHERE revision = 2", r#"item "camera", revision 3: it follows revision 1"#),
        ("UPDATE ledger SET delta = 4 WHERE revision = 1", r#"item "camera", revision 1: it says that 3 remain"#),
        (
            "UPDATE ledger SET receipt_id = 'forged' WHERE revision = 2",
            r#"run "loan", event 2: no ledger entry agrees"#,
        ),
        ("UPDATE events SET ledger = NULL", "1 entries name a receipt, but the runs have 0"),
        (&edit_event("concluded", "two days", "ten days"), r#"run "loan", event 4: citation 3"#),
        ("DELETE FROM events WHERE kind = 'read'", r#"run "loan", event 4: citation 1"#),
        ("DELETE FROM events WHERE kind = 'reserved'", r#"run "loan", event 4: RESERVED"#),
        ("UPDATE events SET event = x'ff' WHERE kind = 'read'", r#"run "loan": the database is damaged"#),
        ("UPDATE runs SET outcome = 1", "or its outcome"),
    ] {
        fs::copy(folder.path("evidenced.db"), folder.path("copy.db")).unwrap();
        let copy = Connection::open(folder.path("copy.db")).unwrap();
        copy.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false).unwrap();
        copy.execute_batch(&format!("PRAGMA foreign_keys = OFF; {corruption}")).unwrap();
        drop(copy);
        let outcome = folder.run("check --db copy.db");
        assert!(outcome.code == 1 && outcome.stdout.contains(named), "{corruption}: {outcome:?}");
    }

    let whole = fs::read(folder.path("evidenced.db")).unwrap();
    assert_eq!(folder.write("cut.db", &whole[..whole.len() / 2]).run("check --db cut.db").code, 1);
    folder.write("notes.db", "words ".repeat(99)).refuses("check --db notes.db", 2, &["not a database"]);
}
