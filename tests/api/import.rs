//! `evidenced import`.

use std::fs;

use crate::support::*;

fn library() -> Folder {
    let folder = Folder::new();
    folder
        .write("docs/camera.md", CARD)
        .write("docs/hr/leave.v2.TXT", "Leave is 25 days.")
        .write("stock.csv", "item_id,quantity\ncamera,3\n");
    folder
}

fn listed(folder: &Folder) -> String {
    let describe = |document: &Value| {
        format!("{} {}", text(&document["id"]), text(&document["state"]).replace("DOCUMENT_STATE_", ""))
    };
    folder.json("docs list")["documents"].as_array().unwrap().iter().map(describe).collect::<Vec<_>>().join(", ")
}

#[test]
fn it_works_the_same_with_and_without_a_server() {
    for way in ["alone", "beside a server", "remote"] {
        let folder = library();
        folder.write("docs/.git/x.md", "hidden").write("docs/logo.png", [0xff]).write("secret.md", "outside");
        folder.write("docs/..md", "The dot command.").write("docs/.draft.md", "hidden");
        folder.write("docs/faq.jsonl", "{\"id\": \"faq/1\", \"text\": \"Yes.\", \"title\": \"Open?\"}\r\n\r\n");
        std::os::unix::fs::symlink("../secret.md", folder.path("docs/link.md")).unwrap();
        let server = (way != "alone").then(|| folder.serve(""));
        let import = || {
            let mut command = folder.command("import docs --stock stock.csv");
            if let Some(server) = server.as_ref().filter(|_| way == "remote") {
                command.args(["--server", &server.url, "--db", "unused.db"]).env("EVIDENCED_KEY", KEY);
            }
            String::from_utf8(command.output().unwrap().stdout).unwrap()
        };
        assert!(import().contains("4 new, 0 unchanged, 0 changed, 3 skipped.\nFirst stock set for 1 item"), "{way}");
        folder.output("stock adjust camera -1");
        assert!(import().contains("0 new, 4 unchanged, 0 changed, 3 skipped.\nFirst stock set for 0 items"), "{way}");
        assert_eq!(listed(&folder), ". CURRENT, camera CURRENT, faq/1 CURRENT, hr/leave.v2 CURRENT");
        assert_eq!(folder.json("stock list")["stock"][0]["available"], 2);
    }
}

#[test]
fn changed_files_are_all_named_and_nothing_is_written() {
    let folder = library();
    assert!(folder.output("import docs --dry-run").contains("2 new") && !folder.path("evidenced.db").exists());
    folder.output("import docs");
    folder
        .write("docs/camera.md", "sold")
        .write("docs/hr/leave.v2.TXT", "Leave is 30 days.")
        .write("docs/new.md", "new");

    folder.refuses("import docs", 1, &["docs/camera.md", "docs/hr/leave.v2.TXT", "--supersede"]);
    assert!(folder.output("import docs --supersede --dry-run").contains("1 new, 0 unchanged, 2 changed"));
    assert_eq!(each(&folder.json("docs list")["documents"], "/version"), json!([1, 1]));

    folder.output("import docs --supersede");
    assert_eq!(each(&folder.json("docs list")["documents"], "/version"), json!([2, 2, 1]));
}

#[test]
fn pruning_keeps_to_its_folder_and_only_reinstating_undoes_it() {
    let folder = library();
    folder.write("other/menu.md", "Soup.").output("import docs other");
    fs::rename(folder.path("docs"), folder.path("moved")).unwrap();
    fs::remove_file(folder.path("moved/camera.md")).unwrap();

    folder.refuses("import moved/hr/leave.v2.TXT --prune", 2, &["--prune takes only folders"]);
    let unflagged = folder.run("import moved --prune");
    assert!(!unflagged.stdout.contains("pruned") && unflagged.stderr.contains("add --moved-from"));
    folder.refuses("import moved --prune --moved-from dosc", 2, &["no document was imported from dosc"]);
    assert!(folder.output("import moved --prune --moved-from ./docs/").contains("pruned: camera"));
    assert!(folder.write("moved/camera.md", CARD).output("import moved --supersede").contains("without --reinstate"));
    assert_eq!(listed(&folder), "camera REVOKED, hr/leave.v2 CURRENT, menu CURRENT");

    folder.output("import moved --reinstate");
    assert_eq!(listed(&folder), "camera CURRENT, hr/leave.v2 CURRENT, menu CURRENT");
}

#[test]
fn a_file_that_two_folders_share_does_not_make_them_one() {
    let folder = Folder::new();
    folder.write("a/LICENSE.txt", "MIT").write("a/leave.md", "25 days").output("import a");
    folder.write("b/LICENSE.txt", "MIT").write("b/menu.md", "Soup.").output("import b");
    fs::remove_file(folder.path("b/menu.md")).unwrap();

    folder.output("import b --prune");

    assert_eq!(listed(&folder), "LICENSE CURRENT, leave CURRENT, menu REVOKED");
}

#[test]
fn a_byte_order_mark_or_utf16_gives_the_clean_files_result() {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    let folder = library();
    folder.output("import docs");
    for saved in [format!("\u{feff}{CARD}").into_bytes(), utf16(CARD, u16::to_le_bytes), utf16(CARD, u16::to_be_bytes)]
    {
        assert!(folder.write("docs/camera.md", saved).output("import docs").contains("2 unchanged"));
    }
    folder
        .write("stock.csv", utf16("Item ID\tQuantity\r\nCamera\t7\r\n", u16::to_le_bytes))
        .output("import --stock stock.csv");
    assert_eq!(folder.json("stock list")["stock"], json!([{"item_id": "camera", "available": 7, "revision": 1}]));
}

#[test]
fn every_bad_file_is_named_before_the_first_write() {
    let folder = library();
    folder
        .write("docs/camera.txt", "twin")
        .write("docs/latin.md", b"caf\xe9")
        .write("docs/bare16.md", b"a\0b\0")
        .write("docs/@at.md", "x");
    folder.write(
        "docs/rows.jsonl",
        "{\"id\": \"r\", \"text\": \"x\"}\n{\"id\": 7.5, \"text\": \"x\"}\n{\"id\": \"s\", \"body\": \"x\"}",
    );
    let causes = [
        "6 problems",
        "docs/camera.md and docs/camera.txt",
        "latin.md",
        "bare16.md",
        "@at.md",
        "rows.jsonl:2: id",
        "rows.jsonl:3: text is missing",
    ];
    folder.refuses("import docs", 2, &causes);

    folder.write("stock.csv", "item_id,quantity\ndrone,1\ncamera,1\ncamera,2\n");
    folder.refuses(
        "import docs/camera.md --stock stock.csv",
        2,
        &["stock.csv", "line 2: no document", "lines 3 and 4"],
    );
    assert_eq!(listed(&folder), "");
}
