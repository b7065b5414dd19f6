//! Search, and the index behind it.

use std::{collections::BTreeMap, fs};

use evidenced::checks::text::fold;
use rusqlite::config::DbConfig;

use crate::support::*;

const PIECES: &[&str] = &[
    "a", "b", "ab", "A", "ß", "SS", "İ", "ς", "Σ", "退", "款", "📷", "é", "e\u{301}", "%", "\"", " ", "\n", "\u{3000}",
];

fn random_text(random: &mut fastrand::Rng, most_pieces: usize) -> String {
    (0..random.usize(1..=most_pieces)).map(|_| PIECES[random.usize(..PIECES.len())]).collect()
}

fn found(server: &Api, query: &str, mode: &str) -> Value {
    let request = json!({"query": query, "mode": format!("SEARCH_MODE_{mode}"), "page_size": 40});
    each(&server.pages("Search", request, "hits"), "/document/id")
}

#[test]
fn all_terms_equals_a_plain_scan_however_far_the_index_is() {
    let server = Served::start();
    let (mut random, mut current) = (fastrand::Rng::with_seed(5), BTreeMap::new());
    for round in 0..6 {
        let drafts: BTreeMap<_, _> = (0..150)
            .map(|_| (random.u16(..600).to_string(), [random_text(&mut random, 4), random_text(&mut random, 60)]))
            .collect();
        let sent: Vec<_> =
            drafts.iter().map(|(id, [title, body])| json!({"id": id, "title": title, "body": body})).collect();
        server.call("PublishDocuments", json!({"drafts": sent, "supersede": true}));
        current.extend(drafts);
        server.call("RevokeDocument", json!({"document_id": current.pop_first().unwrap().0}));
        if round % 2 == 1 {
            // A ranked search waits for the index to catch up.
            found(&server, "a", "RANKED");
        }
        for _ in 0..30 {
            let query = format!("{} {}", PIECES[random.usize(..16)], random_text(&mut random, 5));
            let has_all = |texts: &[String; 2]| {
                fold(&query).split_whitespace().all(|term| texts.iter().any(|text| fold(text).contains(term)))
            };
            let expected: Vec<_> = current.iter().filter(|(_, texts)| has_all(texts)).map(|(id, _)| id).collect();
            assert_eq!(found(&server, &query, "ALL_TERMS"), json!(expected), "{query:?}");
        }
    }
}

#[test]
fn ranked_puts_the_best_first_as_soon_as_it_is_published() {
    let server = Served::start();
    server.publish(
        "bags",
        "# Bags\nEach traveller checks one bag. Refunds are described elsewhere, as are many other things.",
    );
    server.publish("refunds", "# Refunds\nA cancelled ticket is refunded within a week.");
    server.publish("pets", "# 宠物\n猫可以带上飞机，狗需要托运。");
    server.publish("change", "# 改签\n飞机起飞前可以免费改签。");
    assert_eq!(found(&server, "when do I get my refund?", "RANKED"), json!(["refunds", "bags"]));
    assert_eq!(found(&server, "怎么改签飞机票", "RANKED"), json!(["change", "pets"]));
    assert_eq!(found(&server, "猫", "RANKED"), json!(["pets"]));
    assert_eq!(found(&server, "???", "RANKED"), json!([]));

    server.publish("refunds", "# Vouchers\nNothing is paid back.");
    assert_eq!(found(&server, "cancelled ticket of a traveller", "RANKED"), json!(["bags"]));
}

#[test]
fn ranked_pages_through_equal_scores_without_gaps() {
    let server = Served::start();
    let ids: Vec<_> = (100..200).map(|id| id.to_string()).collect();
    for half in ids.chunks(50) {
        server.call("PublishDocuments", json!({"drafts": half.iter().map(|id| json!({"id": id, "title": "t", "body": "same"})).collect::<Vec<_>>()}));
        found(&server, "same", "RANKED");
    }
    assert_eq!(found(&server, "same", "RANKED"), json!(ids));
}

#[test]
fn an_index_that_cannot_be_trusted_is_rebuilt() {
    let index = |folder: &Folder| folder.path("evidenced.db.index");
    let files =
        |folder: &Folder| fs::read_dir(index(folder)).unwrap().map(|file| file.unwrap().path()).collect::<Vec<_>>();
    let flip_a_byte = |folder: &Folder| {
        for file in
            files(folder).into_iter().filter(|file| file.extension().is_some_and(|extension| extension == "term"))
        {
            let mut bytes = fs::read(&file).unwrap();
            bytes[20] ^= 0x55;
            fs::write(file, bytes).unwrap();
        }
    };
    let swap_in = |folder: &Folder, count: usize| {
        let other = Folder::new();
        (0..count).for_each(|id| _ = other.write(&format!("docs/{id}.md"), "other words"));
        other.output("import docs");
        fs::remove_dir_all(index(folder)).unwrap();
        fs::rename(index(&other), index(folder)).unwrap();
    };
    let backdate = |folder: &Folder| {
        let path = index(folder).join("meta.json");
        let mut meta: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        meta["payload"] = format!("1 {}", text(&meta["payload"]).split_once(' ').unwrap().1).into();
        fs::write(path, meta.to_string()).unwrap();
    };
    type Harm<'a> = &'a dyn Fn(&Folder);
    let harms: [(&str, Harm); 6] = [
        ("of release 0.1", &backdate),
        ("missing", &|folder| fs::remove_dir_all(index(folder)).unwrap()),
        ("emptied", &|folder| files(folder).iter().for_each(|file| fs::write(file, "").unwrap())),
        ("flipped", &flip_a_byte),
        ("foreign", &|folder| swap_in(folder, 2)),
        ("ahead", &|folder| swap_in(folder, 3)),
    ];
    for (name, harm) in harms {
        let folder = Folder::new();
        folder.write("docs/a.md", "quince jam").write("docs/b.md", "plum jam").output("import docs");
        harm(&folder);
        let server = folder.serve("");
        for mode in ["ALL_TERMS", "RANKED", "ALL_TERMS"] {
            assert_eq!(found(&server, "quince", mode), json!(["a"]), "{name}");
        }
        assert_eq!(folder.log().contains("rebuilding the search index"), name != "missing", "{name}");
    }
}

#[test]
fn a_damaged_body_fails_alone_and_is_found_again_once_it_is_restored() {
    let harms = [
        "UPDATE bodies SET body = 'plum ham' WHERE number = 2",
        "UPDATE bodies SET body = CAST(x'ff' AS TEXT) WHERE number = 2",
        "DELETE FROM bodies WHERE number = 2",
    ];
    for (harm, is_index_lost) in harms.into_iter().flat_map(|harm| [(harm, true), (harm, false)]) {
        let folder = Folder::new();
        folder.write("docs/fig.md", "fig jam").write("docs/plum.md", "plum jam").write("docs/sloe.md", "sloe jam");
        folder.output("import docs");
        let execute = |sql: &str| {
            let connection = rusqlite::Connection::open(folder.path("evidenced.db")).unwrap();
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false).unwrap();
            connection.execute_batch(&format!("PRAGMA foreign_keys = OFF; {sql}")).unwrap();
        };
        execute(harm);
        if is_index_lost {
            fs::remove_dir_all(folder.path("evidenced.db.index")).unwrap();
        }

        let server = folder.serve("");
        for mode in ["SEARCH_MODE_RANKED", "SEARCH_MODE_ALL_TERMS"] {
            let hits = server.pages("Search", json!({"query": "jam", "mode": mode, "page_size": 1}), "hits");
            assert_eq!(each(&hits, "/document/id"), json!(["fig", "sloe"]), "{harm}");
        }
        let log = folder.log();
        assert!(log.contains("plum") && !log.contains("indexing failed"), "{log}");
        let claim = json!({"claim": {"document_id": "plum", "quote": "jam"}});
        for (method, request) in [("Read", json!({"document_id": "plum"})), ("VerifyClaim", claim)] {
            let error = server.attempt(method, request).unwrap_err();
            assert!(error.reason == Reason::DataDamaged && error.message.contains("plum"), "{error:?}");
        }
        server.terminate();

        execute("INSERT OR REPLACE INTO bodies (number, body) VALUES (2, 'plum jam')");
        assert_eq!(found(&folder.serve(""), "plum", "RANKED"), json!(["plum"]), "{harm}");
    }
}

#[test]
fn ranked_finds_a_document_by_its_id_and_by_a_hash() {
    let server = Served::start();
    let hash = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08";
    server.publish("hr/KB-1042.pdf", &format!("# Leave\nThe form has the hash {hash}."));
    server.publish("index", "# hr/KB-1042.pdf\nSee hr/KB-1042.pdf, and hr/KB-1042.pdf again.");
    server.publish("3", "# Parking\nNo spaces are left.");
    server.publish("loans", "# Lending\nA camera is lent for 3 days.");
    assert_eq!(found(&server, &hash.to_uppercase(), "RANKED"), json!(["hr/KB-1042.pdf"]));
    assert_eq!(found(&server, "what does kb-1042 say?", "RANKED"), json!(["index", "hr/KB-1042.pdf"]));
    assert_eq!(found(&server, "3 days", "RANKED"), json!(["loans", "3"]));
    assert_eq!(found(&server, "loans", "ALL_TERMS"), json!([]));

    let by_id = json!({"query": "hr/KB-1042.pdf", "mode": "SEARCH_MODE_RANKED", "page_size": 1});
    assert_eq!(
        each(&server.pages("Search", by_id.clone(), "hits"), "/document/id"),
        json!(["hr/KB-1042.pdf", "index"])
    );
    let run = server.run(json!({"documents": {"only": ["index"]}}));
    assert_eq!(each(&run.call("Search", by_id)["hits"], "/document/id"), json!(["index"]));
}
