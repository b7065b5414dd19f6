//! `evidenced erase`.

use std::{
    io::{BufRead, BufReader, Write},
    process::Stdio,
};

use super::*;

/// Runs the command on a terminal, and answers its question after `meanwhile`. Gives its exit code and what it showed.
fn answering(folder: &Folder, arguments: &str, meanwhile: impl FnOnce(), answer: &str) -> (i32, String) {
    let on_terminal = r#"sh -c 'exec script --quiet --return --command "$*" /dev/null' sh"#;
    let mut command = folder.launched(on_terminal, arguments);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut shown: Vec<_> = lines.by_ref().take_while(|line| !line.contains("[y/N]")).collect();
    meanwhile();
    writeln!(child.stdin.as_ref().unwrap(), "{answer}").unwrap();
    shown.extend(lines);
    (child.wait().unwrap().code().unwrap(), shown.join("\n"))
}

#[test]
fn it_asks_first_and_erases_all_that_has_the_label_by_then() {
    let server = Served::start();
    start(&server, "listed", GONE);
    let (folder, arguments) = (&server.folder, format!("erase --label customer={GONE}"));
    folder.refuses(&arguments, 2, &["no terminal", "--yes", "1 run"]);
    assert!(folder.output(&format!("{arguments} --dry-run")).contains("listed"));
    assert_eq!(answering(folder, &arguments, || (), "").0, 1);
    assert!(!is_erased(&server, "listed"));

    let (code, shown) = answering(folder, &arguments, || start(&server, "later", GONE), "y");

    assert!(code == 0 && shown.contains("listed") && shown.contains("Erased 1 run."), "{shown}");
    assert_eq!(["listed", "later"].map(|id| is_erased(&server, id)), [true, true]);
}

#[test]
fn a_document_stays_if_a_run_that_was_not_listed_has_read_it() {
    let server = Served::start();
    server.publish("notes", GONE);
    let read = |id| {
        server.call("Read", json!({"run_id": id, "document_id": "notes"}));
    };
    read("listed");

    let (code, shown) = answering(&server.folder, "erase --document notes", || read("later"), "yes");

    assert!(code == 2 && shown.contains("listed") && shown.contains("revoked but not erased"), "{shown}");
    assert!(!is_erased(&server, "later"));
    let shown = server.folder.output("erase --document notes --yes");
    assert!(shown.contains("later") && shown.contains("Erased 1 version"), "{shown}");
    assert_in_no_file(&server.folder, GONE);
}

#[test]
fn more_runs_than_a_page_are_erased_and_erased_again_after_a_restore() {
    let server = Served::start();
    let folder = server.folder.clone();
    race(30, |thread| (0..34).for_each(|index| start(&server, &format!("{thread}-{index}"), GONE)));
    folder.output("backup old.db");
    start(&server, "after-the-backup", GONE);
    let erased = folder.json(&format!("erase --label customer={GONE} --yes"));
    let ids: Vec<_> = erased["runs"].as_array().unwrap().iter().map(|run| text(&run["id"])).collect();
    assert_eq!((ids.len(), files_with(&folder, GONE)), (1021, vec!["old.db".to_owned()]));
    folder.write("erased.txt", ids.join("\r\n"));
    drop(server);

    folder.output("restore old.db --db restored.db");
    folder.refuses("erase --ids-from erased.txt --yes --db restored.db", 2, &["after-the-backup"]);
    folder.output("erase --ids-from erased.txt --allow-missing --yes --db restored.db");

    assert_eq!(files_with(&folder, GONE), ["old.db"]);
    assert!(folder.output("restore old.db --force").contains("Left out 1020 runs"));
    assert_eq!(files_with(&folder, GONE), ["old.db"]);
    folder.output("restore old.db --force --undo-erasures");
    assert_eq!(folder.serve("").call("EraseRuns", json!({"labels": {"customer": GONE}}))["erased"], 1020);
}

#[test]
fn a_selection_or_a_period_that_is_unclear_is_refused() {
    let server = Served::start();
    for (arguments, cause) in [
        ("erase --yes", "required"),
        ("erase a --label customer=c --yes", "cannot be used with"),
        ("erase --label customer --yes", "NAME=VALUE"),
        ("erase --label customer=a --label customer=b --yes", "two values"),
        ("erase --label customer=nobody --yes", "no run has these labels"),
        ("erase --document nothing --yes", "no document"),
        ("serve --retain 6m", "units"),
        ("serve --retain 90", "units"),
        ("serve --retain 0d", "from 1"),
    ] {
        server.folder.refuses(arguments, 2, &[cause]);
    }
}
