//! The other subcommands.

use crate::support::*;

#[test]
fn the_demo_accepts_one_agent_and_refuses_three() {
    let play = Folder::new().output("demo --exit");
    let verdicts: Vec<_> =
        play.lines().filter(|line| line.contains("Finalize")).filter_map(|line| line.rsplit(' ').next()).collect();
    assert_eq!(verdicts, ["accepted", "refused", "refused", "refused"]);
    assert!(["NOT_OBSERVED", "UNSUPPORTED_CLAIM", "MISSING_FACT"].iter().all(|reason| play.contains(reason)));
}

#[test]
fn verify_reads_like_a_compiler() {
    let folder = Folder::new();
    folder.write(
        "terms.md",
        "# Terms\n\nThe borrower’s deposit is 150 euros.\nGuests may not borrow drones at any time.\n",
    );
    folder.write("answer.md", r#"It says "deposit is 150", "borrower's deposit", "deposit is 15" and "Guests may borrow drones at any time"."#);
    let outcome = folder.run("verify --source terms.md --answer answer.md");
    assert_eq!(outcome.code, 1);
    insta::assert_snapshot!(outcome.stdout);
}

#[test]
fn verify_tells_no_from_broken() {
    let folder = Folder::new();
    folder
        .write("a.md", "Once is\nenough. Once more.")
        .write("b.md", "Other \x1b[2J words.")
        .write("plain.md", "I quote nothing.");
    folder.write("c.md", "- At -5 degrees");
    for (arguments, code) in [
        ("--source a.md b.md --quote Once --quote 'Other'", 0),
        ("--quote '- At -5 degrees' -5 Once --source c.md a.md", 0),
        ("--source a.md --quote 'is enough'", 1),
        ("--source a.md --quote 'is enough' --repair", 0),
        ("--source a.md --answer plain.md", 1),
        ("--source gone.md --quote Once", 2),
    ] {
        let outcome = folder.run(&format!("verify {arguments}"));
        assert!(outcome.code == code && !outcome.stdout.contains('\x1b'), "{arguments}: {outcome:?}");
    }
    assert!(folder.run("verify --source a.md --answer plain.md").stdout.starts_with("no quotes"));
    assert_eq!(folder.json("verify --source a.md --quote enough")["checks"][0]["citation"]["line"], 2);
    assert!(!folder.path("evidenced.db").exists());
}

#[test]
fn verify_checks_a_whole_answer() {
    let folder = Folder::new();
    folder.write("hotels.md", "A guest’s hotel is covered up to $220 a night.").write("meals.md", "Meals: $65 a day.");
    for (answer, flags, code, shown) in [
        ("You get $220 a night [1] and $65 for meals [2].", "", 0, "observed[NUMBER]: \"$65\""),
        ("Hello.\nYou get $250 a night.", "", 1, "unsupported[value-not-found]: \"$250\"\n --> answer.md:2\n"),
        ("You get $220 a night [2].", "", 1, "unsupported[citation-wrong-source]"),
        ("Taxis are covered [3].", "", 1, "unsupported[citation-not-found]"),
        ("I've booked your hotel for $220.", "", 1, "evidenced scan"),
        ("It says \"A guest's hotel is covered\".", "", 1, "--repair accepts"),
        ("It says \"A guest's hotel is covered\".", "--repair", 0, "supported[REPAIRED]"),
        ("", "", 1, "nothing was checked"),
    ] {
        let arguments = format!("verify --source hotels.md meals.md --answer answer.md {flags}");
        let outcome = folder.write("answer.md", answer).run(&arguments);
        assert!(outcome.code == code && outcome.stdout.contains(shown), "{answer}: {outcome:?}");
    }
    let json = folder
        .write("answer.md", "It says \"hotel is covered\". Meals get $65.")
        .json("verify --source hotels.md meals.md --answer answer.md");
    assert!(json["passed"] == true && json["support"]["met"] == 1 && json["claims"][0]["quote"] == "hotel is covered");
    assert_eq!(json["mentions"][1]["evidence"][0]["document_id"], "meals.md");
}

#[test]
fn ask_answers_from_a_current_document_or_declines() {
    let folder = Folder::new();
    let question = |current: &str| {
        format!(r#"{{"query": "退款", "documents": [{{"id": "old", "text": "可以退款。", "current": {current}}}]}}"#)
    };
    let ask = |json: &str| folder.write("q.json", json).run("ask q.json --language zh");
    assert_eq!(
        ask(&question("false")).stdout,
        "{\"status\":\"insufficient\",\"answer\":\"资料不足，无法回答\",\"citations\":[]}\n"
    );
    assert_eq!(
        ask(&question("true")).stdout,
        "{\"status\":\"answered\",\"answer\":\"可以退款。\",\"citations\":[{\"id\":\"old\",\"quote\":\"可以退款。\"}]}\n"
    );
    for (json, field) in [
        (question("\"false\""), "documents[0].current"),
        (question("true, \"current\": true"), "duplicate field `current`"),
        (question("true, \"extra\": 1"), "unknown field `extra`"),
        (question("true") + "{}", "trailing characters"),
        (question("true").replace("old", " "), "documents[0].id"),
        (r#"{"query": "a", "documents": [["id", "a", true]]}"#.to_owned(), "documents[0]"),
    ] {
        let outcome = ask(&json);
        assert!(outcome.code == 2 && outcome.stderr.contains(field), "{json}: {outcome:?}");
    }
}

#[test]
fn an_operator_manages_the_catalog() {
    let server = Served::start();
    let folder = &server.folder;
    server.item("camera", 3);
    server.publish("camera2", "unrelated");
    server.publish("camera", "# Camera \x1b[31m\r\nsold out");
    let receipt = server.run(json!({})).reserve("camera", 2)["receipt"].clone();

    assert_eq!(folder.output("docs show camera --version 1"), CARD);
    assert!(folder.output("search SOLD").contains("Camera \\u{1b}[31m"));
    assert!(folder.output(&format!("release {}", text(&receipt["id"]))).contains("now"));
    assert_eq!(each(&folder.json("ledger camera")["entries"], "/remaining"), json!([3, 1, 3]));
    assert_eq!(folder.json("docs revoke camera --reason gone")["document"]["revoke_reason"], "gone");
    assert_eq!(folder.json("search --ranked sold")["hits"], json!([]));
    folder.refuses("stock adjust camera -4", 2, &["has 3 available"]);
    folder.refuses("docs show drone", 2, &["no document \"drone\""]);
    folder.refuses("docs list --db typo.db", 2, &["there is no database typo.db"]);
}
