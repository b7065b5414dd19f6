//! Imports and searches 100,000 documents of about 1 KB, beside SQLite's FTS5 with the trigram tokenizer.
//!
//! `cargo bench -- search pages.jsonl`, where each line of the file is `{"text": "…"}`. The documents are
//! put together from its paragraphs, and the queries are drawn from its words.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use evidenced::{
    api::proto::{Draft, PublishDocumentsRequest, SearchMode, SearchRequest},
    checks::text::chars::is_cjk,
    engine::executor::{Caller, Executor, Options},
};
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::{self, Served, binary, scratch};

const DOCUMENTS: usize = 100_000;
const DOCUMENT_BYTES: usize = 950;
/// Of each kind. The first half only warms both engines up.
const QUERIES: usize = 1000;
const PAGE: usize = 10;

struct Document {
    id: String,
    text: String,
}

#[tokio::main]
pub async fn run() -> Result<()> {
    let path = support::arguments().pop().context("name a JSON Lines file")?;
    let documents = documents(&fs::read_to_string(path)?)?;
    let (small, folder) = (scratch()?, scratch()?);
    let tenth = import(small.path(), &documents[..DOCUMENTS / 10])?;
    let ours = import(folder.path(), &documents)?;
    let (fts5, theirs) = load_fts5(folder.path(), &documents)?;
    println!("import with index: {ours:.1?}, {:.1}× that of a tenth of the documents", ours.div_duration_f64(tenth));
    println!("loading FTS5: {theirs:.1?}; ours takes {:.2}× that", ours.div_duration_f64(theirs));

    let (database, queries) = (folder.path().join("bench.db"), queries(&documents));
    in_process(&database, &fts5, &queries).await?;
    served(&database, &queries).await
}

fn documents(lines: &str) -> Result<Vec<Document>> {
    let pages: Vec<Value> = lines.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    let paragraphs: Vec<_> =
        pages.iter().filter_map(|page| page["text"].as_str()).flat_map(|text| text.split("\n\n")).collect();
    let mut random = fastrand::Rng::with_seed(1);
    let document = |_| {
        let mut text = String::new();
        while text.len() < DOCUMENT_BYTES {
            let passage = paragraphs.iter().skip(random.usize(..paragraphs.len())).take(5);
            passage
                .for_each(|paragraph| text.extend((text.len() < DOCUMENT_BYTES).then(|| format!("{paragraph}\n\n"))));
        }
        Document { id: format!("{:016x}", random.u64(..)), text }
    };
    Ok((0..DOCUMENTS).map(document).collect())
}

/// The command returns when the index has caught up.
fn import(folder: &Path, documents: &[Document]) -> Result<Duration> {
    let lines: String =
        documents.iter().map(|Document { id, text }| format!("{}\n", json!({"id": id, "text": text}))).collect();
    fs::write(folder.join("documents.jsonl"), lines)?;
    let start = Instant::now();
    support::output(
        Command::new(binary()).args(["import", "documents.jsonl", "--db", "bench.db"]).current_dir(folder),
    )?;
    Ok(start.elapsed())
}

/// Rows go in by id, so that FTS5 gets id order for free from its row numbers.
fn load_fts5(folder: &Path, documents: &[Document]) -> Result<(Connection, Duration)> {
    let by_id: BTreeMap<_, _> = documents.iter().map(|document| (&document.id, &document.text)).collect();
    let start = Instant::now();
    let mut connection = Connection::open(folder.join("fts5.db"))?;
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; CREATE VIRTUAL TABLE pages USING fts5(id UNINDEXED, body, tokenize = trigram)",
    )?;
    let transaction = connection.transaction()?;
    for (id, text) in by_id {
        transaction.prepare_cached("INSERT INTO pages VALUES (?, ?)")?.execute([id, text])?;
    }
    transaction.commit()?;
    connection.execute_batch("PRAGMA cache_size = -262144")?;
    Ok((connection, start.elapsed()))
}

/// Each query is asked once, so none finds its own answer in a cache.
fn queries(documents: &[Document]) -> Vec<(&'static str, Vec<String>)> {
    let words = |document: &'_ Document| -> BTreeSet<String> {
        let words = document.text.split(|character: char| !character.is_ascii_alphabetic());
        words.filter(|word| word.len() >= 4).map(str::to_lowercase).collect()
    };
    let mut frequency = BTreeMap::<String, usize>::new();
    documents.iter().flat_map(words).for_each(|word| *frequency.entry(word).or_default() += 1);
    let mut random = fastrand::Rng::with_seed(2);
    let mut found_in = |range: std::ops::Range<usize>| {
        let words = frequency.iter().filter(|(_, count)| range.contains(count));
        random.choose_multiple(words.map(|(word, _)| word.clone()), QUERIES)
    };
    let (rare, common) = (found_in(1..50), found_in(DOCUMENTS / 20..usize::MAX));
    let two_terms =
        documents.iter().map(|document| random.choose_multiple(words(document), 2)).filter(|pair| pair.len() == 2);
    let two_terms = two_terms.map(|pair| pair.join(" ")).take(QUERIES).collect();
    let chinese = documents.iter().filter_map(|document| {
        let characters: Vec<_> = document.text.chars().collect();
        random
            .choose_multiple(characters.windows(2).filter(|pair| pair.iter().copied().all(is_cjk)), 1)
            .pop()
            .map(String::from_iter)
    });
    vec![
        ("rare", rare),
        ("two terms", two_terms),
        ("common", common),
        ("two Chinese characters", chinese.take(QUERIES).collect()),
    ]
}

/// The median and the 95th percentile of the later half.
fn median_micros(mut times: Vec<Duration>) -> (f64, f64) {
    times.drain(..times.len() / 2);
    times.sort_unstable();
    let micros = |share: f64| times[((times.len() - 1) as f64 * share) as usize].as_secs_f64() * 1e6;
    (micros(0.5), micros(0.95))
}

async fn in_process(database: &Path, fts5: &Connection, queries: &[(&str, Vec<String>)]) -> Result<()> {
    let executor = Executor::lock_and_open(database, Options::default())?;
    let search = async |query: &str, mode: SearchMode| {
        let (start, request) =
            (Instant::now(), SearchRequest { query: query.into(), mode: mode.into(), ..Default::default() });
        let hits = executor.search(&Caller::Operator, request).await?.hits;
        anyhow::Ok((
            start.elapsed(),
            hits.into_iter().filter_map(|hit| hit.document).map(|found| found.id).collect::<Vec<_>>(),
        ))
    };
    search("warm", SearchMode::Ranked).await?;
    // The same page: ten hits with an extract each, and whether there is another.
    let mut page = fts5.prepare(
        "SELECT id, snippet(pages, 1, '', '', '…', 64) FROM pages WHERE pages MATCH ? ORDER BY rowid LIMIT 11",
    )?;
    let mut ids_only = fts5.prepare("SELECT id FROM pages WHERE pages MATCH ? ORDER BY rowid LIMIT 11")?;
    for (kind, queries) in queries {
        let [mut ours, mut ranked, mut theirs, mut bare]: [Vec<Duration>; 4] = Default::default();
        let mut pages = Vec::new();
        for query in queries {
            let (time, found) = search(query, SearchMode::AllTerms).await?;
            ours.push(time);
            pages.push(found);
        }
        for query in queries {
            ranked.push(search(query, SearchMode::Ranked).await?.0);
        }
        for (statement, times) in [(&mut page, &mut theirs), (&mut ids_only, &mut bare)] {
            for (query, found) in queries.iter().zip(&pages) {
                let phrase = query.split(' ').map(|term| format!("\"{term}\"")).collect::<Vec<_>>().join(" ");
                let start = Instant::now();
                let ids = statement.query_map([&phrase], |row| row.get(0))?.collect::<Result<Vec<String>, _>>()?;
                times.push(start.elapsed());
                // Ids are hexadecimal and stand in for titles, which only our search looks at.
                let is_comparable =
                    query.is_ascii() && query.split(' ').all(|term| !term.bytes().all(|byte| byte.is_ascii_hexdigit()));
                ensure!(!is_comparable || found[..] == ids[..ids.len().min(PAGE)], "the pages for {query} differ");
            }
        }
        let [(ours, p95), (ranked, _), (theirs, _), (bare, _)] = [ours, ranked, theirs, bare].map(median_micros);
        print!("{kind}: median {ours:.0} µs, p95 {p95:.0} µs, ranked {ranked:.0} µs");
        match queries.iter().all(|query| query.is_ascii()) {
            true => println!(
                "; FTS5 {theirs:.0} µs ({:.1}×), without extracts {bare:.0} µs ({:.1}×)",
                theirs / ours,
                bare / ours
            ),
            false => println!("; FTS5 cannot find these"),
        }
    }
    executor.close().await;
    Ok(())
}

async fn served(database: &Path, queries: &[(&str, Vec<String>)]) -> Result<()> {
    let start = Instant::now();
    let server = Served::start(database).await?;
    let search = async |query: &str, mode: SearchMode| {
        server
            .client
            .evidence()
            .search(SearchRequest { query: query.into(), mode: mode.into(), page_size: 100, ..Default::default() })
            .await
    };
    search("start", SearchMode::AllTerms).await?;
    println!("start until the first search is answered: {:.0?}", start.elapsed());
    for query in queries.iter().flat_map(|(_, queries)| queries) {
        search(query, SearchMode::AllTerms).await?;
        search(query, SearchMode::Ranked).await?;
    }
    let mut times = Vec::new();
    for number in 0..100 {
        let (start, draft) =
            (Instant::now(), Draft { id: format!("{number}-new"), body: support::CARD.into(), ..Draft::default() });
        server
            .client
            .catalog()
            .publish_documents(PublishDocumentsRequest { drafts: vec![draft], supersede: false })
            .await?;
        times.push(start.elapsed());
    }
    println!("publishing one more: median {:.0} µs", median_micros(times).0);
    println!("peak memory while serving: {} MB", server.peak_megabytes()?);
    Ok(())
}
