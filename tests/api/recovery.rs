//! Replacing a database that others have used, and taking one over from a command.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    process::{Child, Stdio},
};

use crate::support::*;

fn backed_up() -> Folder {
    let folder = Folder::new();
    folder.write("camera.md", CARD).output("import camera.md");
    folder.output("stock adjust camera 5");
    folder.output("backup copy.db");
    folder
}

fn available(folder: &Folder) -> Value {
    folder.json("stock list")["stock"][0]["available"].clone()
}

fn start(folder: &Folder, command: &str) -> Child {
    folder.command(command).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
}

#[test]
fn a_database_that_another_process_has_open_is_not_replaced() {
    let folder = backed_up();
    let process = format!("process {}", std::process::id());
    let unlocked = fs::File::open(folder.path("evidenced.db")).unwrap();
    folder.refuses("restore copy.db --force", 2, &["has it open", &process]);
    drop(unlocked);

    // Under another name, only its lock gives it away.
    fs::hard_link(folder.path("evidenced.db"), folder.path("alias.db")).unwrap();
    for name in ["alias.db", "evidenced.db"] {
        let connection = rusqlite::Connection::open(folder.path(name)).unwrap();
        connection.query_row("SELECT count(*) FROM ledger", [], |_| Ok(())).unwrap();
        folder.refuses("restore copy.db --force", 2, &["has it open", &process]);
        if name == "evidenced.db" {
            fs::remove_file(folder.path(name)).unwrap();
            folder.refuses("restore copy.db", 2, &["has it open", &process]);
            folder.refuses("import camera.md", 2, &["has it open", &process]);
        }
    }
    folder.output("restore copy.db");
    assert_eq!(available(&folder), 5);
}

#[test]
fn what_an_earlier_database_left_is_set_aside() {
    for (is_deleted, command) in
        [(false, "restore copy.db --force"), (true, "restore copy.db"), (true, "import camera.md")]
    {
        let folder = backed_up();
        let server = folder.serve("");
        folder.output("stock adjust camera 100");
        drop(server);
        folder.write(".evidenced.db-litestream/position", "7");
        if is_deleted {
            fs::remove_file(folder.path("evidenced.db")).unwrap();
        }

        folder.output(command);

        assert_eq!(available(&folder), if command.starts_with("restore") { json!(5) } else { Value::Null });
        folder.output("check");
        assert!(!folder.path(".evidenced.db-litestream").exists());
        let names = fs::read_dir(folder.path("")).unwrap().map(|entry| entry.unwrap().file_name());
        let kept = names.filter(|name| name.to_str().unwrap().contains(".replaced-")).count();
        assert_eq!(kept, if is_deleted { 3 } else { 4 }, "{command}");
    }
}

#[test]
fn mcp_gives_way_to_serve_and_goes_on_through_it() {
    let folder = backed_up();
    let mut mcp = start(&folder, "mcp");
    let mut replies = BufReader::new(mcp.stdout.take().unwrap()).lines();
    let mut send = |method: &str, params: Value| {
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        writeln!(mcp.stdin.as_ref().unwrap(), "{message}").unwrap();
        replies.next().unwrap().unwrap()
    };
    let client = json!({"name": "test", "version": "1"});
    send("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}));
    let mut read = || {
        let reply = send("tools/call", json!({"name": "read", "arguments": {"document_id": "camera"}}));
        assert!(reply.contains("field trips"), "{reply}");
    };

    for _ in 0..2 {
        read();
        // No server runs, so `mcp` holds the database, and serves other commands.
        folder.refuses("restore copy.db --force", 2, &["already serves it"]);
        assert_eq!(available(&folder), 5);
        let server = folder.serve("");
        read();
        assert_eq!(server.call("ListRuns", json!({}))["runs"].as_array().unwrap().len(), 1);
    }

    drop(mcp.stdin.take());
    assert!(mcp.wait().unwrap().success());
    assert!(!folder.path("evidenced.db.wanted").exists());
}

#[test]
fn a_command_whose_output_nobody_reads_gives_way_and_then_finishes() {
    let server = Served::start();
    let folder = server.folder.clone();
    let run = server.run(json!({}));
    server.call("AttachDocument", json!({"run_id": run.id, "body": "word ".repeat(250_000)}));
    run.read("@1");
    let command = format!("runs export {}", run.id);
    server.terminate();
    let whole = folder.output(&command);
    assert!(whole.len() > 1 << 20, "{}", whole.len());

    let mut export = start(&folder, &command);
    let (mut output, mut first) = (export.stdout.take().unwrap(), [0]);
    output.read_exact(&mut first).unwrap();
    let _server = folder.serve("");

    assert_eq!(std::io::read_to_string(first.chain(output)).unwrap(), whole);
    assert!(export.wait().unwrap().success());
}

#[test]
fn an_import_that_gives_way_publishes_each_document_once() {
    let folder = Folder::new();
    for number in 0..1000 {
        folder.write(&format!("docs/{number}.md"), format!("{CARD}{number}"));
    }
    let mut import = start(&folder, "import docs");
    eventually("the import to hold the database", || folder.path("evidenced.db.index").exists().then_some(()));
    let _server = folder.serve("");

    assert!(import.wait().unwrap().success());
    assert!(folder.output("check").contains("1000 texts"));
}

#[test]
fn a_restore_keeps_keys_revoked_and_data_erased() {
    let server = Served::start();
    server.folder.output("backup older.db");
    let create = |name| server.call("CreateKey", json!({"name": name, "role": "ROLE_HARNESS"}))["secret"].clone();
    let (leaked, sound) = (create("leaked"), create("sound"));
    let (run, folder) = (server.run(json!({})), server.folder.clone());
    server.publish("terms", "Refunds take a week.");
    server.publish("prices", "A day costs ten.");
    folder.output("backup copy.db");
    server.call("RevokeKey", json!({"name": "leaked"}));
    server.call("RevokeDocument", json!({"document_id": "prices", "version": 1}));
    server.call("EraseRuns", json!({"run_ids": [run.id]}));
    server.call("EraseDocument", json!({"document_id": "terms"}));
    drop(server);

    let said = folder.output("restore copy.db --force");

    assert!(said.contains("Left out 1 run and 1 document") && said.contains("Kept 1 document revoked"), "{said}");
    let has_text =
        || std::fs::read(folder.path("evidenced.db")).unwrap().windows(12).any(|bytes| bytes == b"Refunds take");
    assert!(!has_text());
    folder.output("check");
    folder.output("restore older.db --force");
    assert!(folder.output("restore copy.db --force").contains("Left out 1 run and 1 document"));
    assert!(!has_text());
    assert!(folder.output("restore copy.db --force --undo-erasures").contains("Brought back 1 run and 1 document"));
    assert!(has_text());
    std::fs::write(folder.path("evidenced.db"), "damaged beyond reading").unwrap();
    assert!(
        folder.output("restore copy.db --force").contains("evidenced.db erased or revoked after this backup is back")
    );
    let server = folder.serve("");
    assert_eq!(server.holding(text(&leaked)).reason("ListRuns", json!({})), Reason::BadCredential);
    server.holding(text(&sound)).call("ListRuns", json!({}));
}
