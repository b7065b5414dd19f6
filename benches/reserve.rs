//! Loads Reserve, each call in a new run, beside one SQLite commit per reservation and beside PostgreSQL.
//!
//! `cargo bench -- reserve [ascending] [random] [single] [postgres] [cluster] [grown]`

use std::{
    cell::RefCell,
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use evidenced::api::proto::{ReserveRequest, reserve_response};
use rusqlite::Connection;
use uuid::Uuid;

use crate::support::{self, FIRST_STOCK, LOAD_CORE, Load, SERVER_CORE, Served, is_chosen, pin, scratch, seconds};

const IN_FLIGHT: usize = 256;
const GROWN_RUNS: usize = 5_000_000;

fn random_id() -> Uuid {
    uuid::Builder::from_random_bytes(fastrand::u128(..).to_le_bytes()).into_uuid()
}

#[tokio::main(flavor = "current_thread")]
pub async fn run() -> Result<()> {
    // First, while this thread and what it starts may still use both cores.
    if is_chosen("cluster") {
        for items in [1, 1000] {
            measure_cluster(items).await?;
        }
    }
    pin(SERVER_CORE)?;
    let bare = bare_commits().await?;
    pin(LOAD_CORE)?;
    println!("one SQLite commit each: {:.0}/s, median {:.0} µs", bare.per_second(), bare.micros(0.5));
    let beside_bare = |name: &str, load: &Load| {
        let (rate, p99) = (load.per_second(), load.micros(0.99) / 1000.0);
        println!("{name}: {rate:.0}/s, {:.1}× one commit each, p99 {p99:.1} ms", rate / bare.per_second());
    };
    if is_chosen("ascending") || is_chosen("grown") {
        let empty = measure(0, 1, IN_FLIGHT, Uuid::now_v7).await?;
        beside_bare("ascending ids", &empty);
        if is_chosen("grown") {
            let grown = measure(GROWN_RUNS, 1, IN_FLIGHT, Uuid::now_v7).await?.per_second();
            println!("after {GROWN_RUNS} runs: {grown:.0}/s, {:.0}% of that", 100.0 * grown / empty.per_second());
        }
    }
    if is_chosen("random") || is_chosen("postgres") {
        for items in [1, 1000].into_iter().filter(|&items| items == 1 || is_chosen("postgres")) {
            let ours = measure(0, items, IN_FLIGHT, random_id).await?;
            beside_bare(&format!("random ids, {items} items"), &ours);
            if is_chosen("postgres") {
                let Postgres { rate, clients, .. } = Postgres::measure(items, &SERVER_CORE.to_string())?;
                println!(
                    "PostgreSQL, {items} items: {rate:.0}/s with {clients} clients; ours is {:.1}×",
                    ours.per_second() / rate
                );
            }
        }
    }
    if is_chosen("single") {
        let median = measure(0, 1, 1, random_id).await?.micros(0.5);
        println!("one caller: median {median:.0} µs, {:.1}× one bare commit", median / bare.micros(0.5));
    }
    Ok(())
}

/// Loads a fresh server that has first taken `earlier_runs`, and checks every reply and then the stock.
async fn measure(earlier_runs: usize, items: usize, in_flight: usize, run_id: fn() -> Uuid) -> Result<Load> {
    let folder = scratch()?;
    let database = folder.path().join("bench.db");
    let server = Served::start(&database).await?;
    server.stock(items).await?;
    let reserve = async || reserve(&server, items, run_id()).await;
    let earlier = Load::until(in_flight, |_, calls| calls >= earlier_runs, reserve).await?;
    let load = Load::lasting(seconds(if in_flight == 1 { 10 } else { 30 }), in_flight, reserve).await?;
    let runs = earlier.calls() + load.calls();
    ensure!(server.reserved().await? == runs, "the stock does not add up");
    println!(
        "  ({runs} runs, {} bytes each, peak {} MB)",
        support::stored_bytes(&database)? / runs,
        server.peak_megabytes()?
    );
    if earlier_runs > 0 {
        println!("  {}", support::timed_check(&database)?);
    }
    Ok(load)
}

async fn reserve(server: &Served, items: usize, run_id: Uuid) -> Result<()> {
    let item_id = format!("item-{}", fastrand::usize(..items));
    let request = ReserveRequest { run_id: run_id.to_string(), item_id, quantity: 1, ..ReserveRequest::default() };
    let response = server.client.evidence().reserve(request).await?.into_inner();
    ensure!(
        !response.replayed && matches!(response.result, Some(reserve_response::Result::Receipt(_))),
        "{response:?}"
    );
    Ok(())
}

/// Two nodes on the PostgreSQL that has just done the same work itself. Each side's processes share both cores.
async fn measure_cluster(items: usize) -> Result<()> {
    let (postgres, folder) = (Postgres::measure(items, &format!("{SERVER_CORE},{LOAD_CORE}"))?, scratch()?);
    println!("PostgreSQL on two cores, {items} items: {:.0}/s with {} clients", postgres.rate, postgres.clients);
    let node = async |name| {
        let mut command = Command::new(support::binary());
        command.env("EVIDENCED_CLUSTER", &postgres.url).env("EVIDENCED_SIGNING_KEY", "0".repeat(64));
        Served::start_by(command, &folder.path().join(name)).await
    };
    let writer = node("writer.db").await?;
    writer.stock(items).await?;
    let (follower, mut runs) = (node("follower.db").await?, 0);
    for (name, server) in [("the writer", &writer), ("the other node", &follower)] {
        let load = Load::lasting(seconds(15), IN_FLIGHT, async || reserve(server, items, random_id()).await).await?;
        let (rate, p99) = (load.per_second(), load.micros(0.99) / 1000.0);
        println!("  cluster, calling {name}: {rate:.0}/s, {:.1}×, p99 {p99:.1} ms", rate / postgres.rate);
        runs += load.calls();
    }
    let alone = Load::lasting(seconds(10), 1, async || reserve(&writer, items, random_id()).await).await?;
    println!("  cluster, one caller: median {:.0} µs", alone.micros(0.5));
    ensure!(follower.reserved().await? == runs + alone.calls(), "the stock does not add up");
    Ok(())
}

/// The plain way, in process and with the same durability.
async fn bare_commits() -> Result<Load> {
    let folder = scratch()?;
    let connection = RefCell::new(Connection::open(folder.path().join("bare.db"))?);
    connection.borrow().execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")?;
    connection.borrow().execute_batch(include_str!("baselines/schema.sql"))?;
    connection.borrow().execute("INSERT INTO stock VALUES ('item-0', ?, 1)", [FIRST_STOCK])?;
    let reserve = async || {
        let (mut connection, run) = (connection.borrow_mut(), random_id().to_string());
        let transaction = connection.transaction()?;
        transaction.prepare_cached("INSERT INTO runs VALUES (?, 1)")?.execute([&run])?;
        transaction
            .prepare_cached("UPDATE stock SET available = available - 1, revision = revision + 1 WHERE available >= 1")?
            .execute([])?;
        transaction
            .prepare_cached("INSERT INTO ledger SELECT item_id, revision, -1, available, ? FROM stock")?
            .execute([&run])?;
        transaction.prepare_cached("INSERT INTO events VALUES (?, 1, 'reserved item-0')")?.execute([&run])?;
        Ok(transaction.commit()?)
    };
    Load::lasting(seconds(10), 1, reserve).await
}

/// It runs until this is dropped.
struct Postgres {
    /// Its best, and the number of clients that gave it.
    rate: f64,
    clients: u32,
    url: String,
    script: Child,
}

impl Postgres {
    fn measure(items: usize, cores: &str) -> Result<Self> {
        let mut command = Command::new(support::in_repository("benches/baselines/postgres.sh"));
        command.args([&items.to_string(), &seconds(10).as_secs().to_string(), cores]);
        let mut script = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (mut rate, mut clients) = (0.0, 0);
        for line in BufReader::new(script.stdout.take().context("it has no output")?).lines() {
            let line = line?;
            let Some((count, reached)) = line.split_once(' ') else {
                return Ok(Self { rate, clients, url: line, script });
            };
            if reached.parse::<f64>()? > rate {
                (rate, clients) = (reached.parse()?, count.parse()?);
            }
        }
        anyhow::bail!("{command:?} failed: {}", script.wait()?)
    }
}

impl Drop for Postgres {
    /// Waiting closes the script's input.
    fn drop(&mut self) {
        let _ = self.script.wait();
    }
}
