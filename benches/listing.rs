//! What a page of runs, and their statistics, cost among a million.
//!
//! `cargo bench -- listing`

use std::{
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use evidenced::api::{
    client::Client,
    clock,
    proto::{
        AttentionReason, BeginActionRequest, FinalizeRequest, GetRunStatsRequest, ListRunsRequest, Outcome, RunFilter,
        StartRunRequest,
    },
};
use rusqlite::Connection;

use crate::support::{LOAD_CORE, Served, pin, scratch};

/// The server adds runs to its totals when their number is a multiple of 128, as this is.
const RUNS: i64 = 1_000_064;
const DAY: i64 = 86_400_000_000;
const DAYS: i64 = 100;
const TRIES: usize = 3;

#[tokio::main(flavor = "current_thread")]
pub async fn run() -> Result<()> {
    pin(LOAD_CORE)?;
    let folder = scratch()?;
    let database = folder.path().join("bench.db");
    record_models(&Served::start(&database).await?.client).await?;
    let (start, now) = (Instant::now(), clock::system()());
    copy_models(&database, now - DAYS * DAY)?;
    let server = Served::start(&database).await?;
    server.client.runs().start_run(StartRunRequest::default()).await?;
    println!("{RUNS} runs in {:.1?}", start.elapsed());

    println!("{:38}{:>9}{:>12}{:>7}{:>12}{:>12}", "filter", "runs", "first page", "pages", "slowest", "stats");
    for (name, filter) in filters(now) {
        let stats = GetRunStatsRequest { filter: Some(filter.clone()), by_labels: Vec::new() };
        let (stats_time, runs) = count(&server.client, &stats).await?;
        let pages = find_hundred(&server.client, filter, runs).await?;
        let (first, slowest) = (pages[0], pages.iter().max().copied().unwrap_or_default());
        println!("{name:38}{runs:9}{first:>12.1?}{:7}{slowest:>12.1?}{stats_time:>12.1?}", pages.len());
    }
    for label in ["agent", "customer"] {
        let (time, _) =
            count(&server.client, &GetRunStatsRequest { filter: None, by_labels: vec![label.into()] }).await?;
        println!("stats of all runs by {label}: {time:.1?}");
    }
    Ok(())
}

/// Runs 1 to 3: one that replied, one whose reply was flagged, and one with a pending action.
async fn record_models(client: &Client) -> Result<()> {
    for (id, reply) in [("replied", "Hello."), ("flagged", "I have refunded you."), ("pending", "")] {
        client.runs().start_run(StartRunRequest { run_id: id.into(), ..Default::default() }).await?;
        if reply.is_empty() {
            let (tool, idempotency_key) = ("refund".into(), "first".into());
            let action = BeginActionRequest { run_id: id.into(), tool, idempotency_key, ..Default::default() };
            client.runs().begin_action(action).await?;
        } else {
            let (run_id, outcome) = (id.into(), Outcome::Replied.into());
            let proposal = FinalizeRequest { run_id, outcome, reply: reply.into(), ..Default::default() };
            client.evidence().finalize(proposal).await?;
        }
    }
    Ok(())
}

/// Copies their rows, without the events, which no listing reads. One run in 20 is flagged, and one in 100,000 pending.
/// Odd and even runs differ in two labels, and only the oldest tenth have ids that start with `old`.
fn copy_models(database: &Path, first_time: i64) -> Result<()> {
    let connection = Connection::open(database)?;
    let others = "SELECT group_concat(name) FROM pragma_table_info('runs') WHERE cid > 2";
    let others: String = connection.query_row(others, [], |row| row.get(0))?;
    let interval = DAYS * DAY / RUNS;
    Ok(connection.execute_batch(&format!(
        "PRAGMA cache_size = -500000; PRAGMA foreign_keys = OFF; BEGIN;
         UPDATE runs SET create_time = {first_time};
         CREATE TEMP TABLE copies AS
           WITH RECURSIVE numbers(n) AS (SELECT 4 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {RUNS})
           SELECT n, CASE WHEN n % 100000 = 1 THEN 3 WHEN n % 20 = 0 THEN 2 ELSE 1 END model FROM numbers;
         INSERT INTO runs SELECT n, iif(n < 100000, 'old-', 'new-') || n, {first_time} + n * {interval}, {others}
           FROM copies CROSS JOIN runs ON number = model;
         INSERT INTO findings SELECT n, attention, counts FROM copies CROSS JOIN findings ON run = model;
         INSERT INTO labels (run, name, value) SELECT n, 'agent', iif(n % 2, 'sales', 'support') FROM copies;
         INSERT INTO labels (run, name, value) SELECT n, 'customer', 'c-' || (n % 9973) FROM copies;
         INSERT INTO labels (run, name, value) SELECT n, 'region', iif(n % 2, 'east', 'west') FROM copies;
         COMMIT; PRAGMA wal_checkpoint(TRUNCATE);"
    ))?)
}

fn filters(now: i64) -> Vec<(&'static str, RunFilter)> {
    let all = RunFilter::default;
    let labelled = |labels: &[(&str, &str)]| RunFilter {
        labels: labels.iter().map(|&(name, value)| (name.into(), value.into())).collect(),
        ..all()
    };
    let ago = |days: i64| Some(clock::timestamp(now - days * DAY));
    let (support, replied) = (("agent", "support"), vec![Outcome::Replied.into()]);
    vec![
        ("none", all()),
        ("the last 30 days", RunFilter { since: ago(30), ..all() }),
        ("one day long ago", RunFilter { since: ago(90), until: ago(89), ..all() }),
        ("a common label", labelled(&[support])),
        ("a rare label", labelled(&[("customer", "c-17")])),
        ("a common outcome", RunFilter { outcomes: replied.clone(), ..all() }),
        ("an outcome that none has", RunFilter { outcomes: vec![Outcome::Failed.into()], ..all() }),
        ("needs attention", RunFilter { needs_attention: true, ..all() }),
        ("a rare reason", RunFilter { attention_reasons: vec![AttentionReason::PendingAction.into()], ..all() }),
        ("a rare prefix", RunFilter { id_prefix: "old-1234".into(), ..all() }),
        ("a common prefix", RunFilter { id_prefix: "new-".into(), ..all() }),
        ("a common prefix of old runs only", RunFilter { id_prefix: "old-".into(), ..all() }),
        ("two labels and an outcome", RunFilter { outcomes: replied, ..labelled(&[support, ("customer", "c-17")]) }),
        ("two common labels", labelled(&[support, ("region", "west")])),
        ("two common labels that never meet", labelled(&[support, ("region", "east")])),
    ]
}

/// The shortest time that the statistics take, and how many runs they count.
async fn count(client: &Client, request: &GetRunStatsRequest) -> Result<(Duration, u32)> {
    let (time, stats) = best_of(async || Ok(client.runs().get_run_stats(request.clone()).await?.into_inner())).await?;
    Ok((time, stats.total.unwrap_or_default().runs))
}

/// The time of each page until 100 runs are found or none is left.
async fn find_hundred(client: &Client, filter: RunFilter, counted: u32) -> Result<Vec<Duration>> {
    let mut request = ListRunsRequest { filter: Some(filter), ..ListRunsRequest::default() };
    let (mut times, mut found) = (Vec::new(), 0);
    loop {
        let (time, page) = best_of(async || Ok(client.runs().list_runs(request.clone()).await?.into_inner())).await?;
        times.push(time);
        found += page.runs.len() as u32;
        if found >= 100 || page.next_page_token.is_empty() {
            ensure!(found.min(100) == counted.min(100), "{found} runs were listed, and {counted} counted");
            return Ok(times);
        }
        request.page_token = page.next_page_token;
    }
}

async fn best_of<T: Default>(call: impl AsyncFn() -> Result<T>) -> Result<(Duration, T)> {
    let (mut best, mut response) = (Duration::MAX, T::default());
    for _ in 0..TRIES {
        let start = Instant::now();
        response = call().await?;
        best = best.min(start.elapsed());
    }
    Ok((best, response))
}
