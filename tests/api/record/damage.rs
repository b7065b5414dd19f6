//! Damage in the database stays with the requests that need the damaged row.

use rusqlite::{Connection, config::DbConfig};

use crate::support::*;

#[test]
fn a_damaged_row_fails_its_own_request_and_not_its_batch() {
    let reserve = |run_id: &str, key: usize| json!({"run_id": run_id, "item_id": "camera", "quantity": 1, "idempotency_key": key.to_string()});
    for damage in ["UPDATE runs SET rules = x'ff'", "UPDATE events SET event = x'ff'"] {
        let server = Served::start();
        server.item("camera", 1000);
        server.call("Reserve", reserve("damaged", 0));
        let folder = server.folder.clone();
        server.terminate();
        let database = Connection::open(folder.path("evidenced.db")).unwrap();
        database.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false).unwrap();
        assert_eq!(database.execute(damage, []).unwrap(), 1);
        drop(database);

        // Sixteen callers at once share their commits.
        let server = folder.serve("");
        race(16, |racer| {
            for key in 0..20 {
                if racer % 2 == 0 {
                    assert_eq!(server.reason("Reserve", reserve("damaged", 0)), Reason::DataDamaged, "{damage}");
                } else {
                    server.call("Reserve", reserve(&format!("whole-{racer}"), key));
                }
            }
        });
        assert_eq!(server.available("camera"), 1000 - 1 - 8 * 20);
    }
}
