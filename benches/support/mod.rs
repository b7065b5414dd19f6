//! What the benchmarks share: a server on one core, and load from the other.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use evidenced::{
    api::{
        client::Client,
        proto::{AdjustStockRequest, Draft, ListStockRequest, PublishDocumentsRequest},
    },
    checks::{claim::Quotable, text::Text},
    engine::store::{lock::Holder, sidecar::beside},
};
use futures_util::future::try_join_all;
use rustix::thread::{CpuSet, sched_setaffinity};
use tempfile::TempDir;

/// The allocator that the server runs with.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pub const KEY: &str = "key-for-benchmarks-0123456789";
pub const CARD: &str = include_str!("../../data/docs/camera.md");
pub const FIRST_STOCK: i32 = 1_000_000_000;
pub const SERVER_CORE: usize = 0;
pub const LOAD_CORE: usize = 1;

/// The program to measure: this build, or the one that `EVIDENCED` names.
pub fn binary() -> PathBuf {
    env::var_os("EVIDENCED").unwrap_or_else(|| env!("CARGO_BIN_EXE_evidenced").into()).into()
}

/// The arguments after the benchmark's name.
pub fn arguments() -> Vec<String> {
    env::args().skip(2).filter(|argument| argument != "--bench").collect()
}

/// Whether a part of a benchmark was asked for. With no arguments, all are.
pub fn is_chosen(part: &str) -> bool {
    arguments().is_empty() || arguments().iter().any(|argument| argument == part)
}

/// How long a measurement lasts. `BENCH_SECONDS` overrides it for a quick look.
pub fn seconds(usual: u64) -> Duration {
    Duration::from_secs(env::var("BENCH_SECONDS").ok().and_then(|seconds| seconds.parse().ok()).unwrap_or(usual))
}

/// A folder on the disk that holds the build, since the system's temporary one may be in memory.
pub fn scratch() -> Result<TempDir> {
    Ok(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?)
}

/// Keeps this thread, and what it starts, on one core.
pub fn pin(core: usize) -> Result<()> {
    let mut cores = CpuSet::new();
    cores.set(core);
    sched_setaffinity(None, &cores).context("the benchmarks need two cores")
}

pub fn on_server_core(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new("taskset");
    command.args(["-c", &SERVER_CORE.to_string()]).arg(program);
    command
}

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn stored_bytes(database: &Path) -> Result<usize> {
    let size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
    Ok(rusqlite::Connection::open(database)?.query_row(size, [], |row| row.get::<_, i64>(0))? as usize)
}

/// The interpreter that has the baselines' packages.
pub fn python() -> String {
    env::var("PYTHON").unwrap_or_else(|_| "python3".into())
}

/// What a command that must succeed prints.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

pub fn timed_check(database: &Path) -> Result<String> {
    let start = Instant::now();
    let checked = output(Command::new(binary()).args(["check", "--db"]).arg(database))?;
    Ok(format!("evidenced check: {:.1?} for {}", start.elapsed(), checked.trim()))
}

/// A text to quote from, in process.
pub struct Source {
    id: String,
    pub text: Arc<Text>,
}

impl Source {
    pub fn new(id: usize, body: &str) -> Self {
        Self { id: id.to_string(), text: Arc::new(Text::new(body.to_owned())) }
    }
}

impl Quotable for Source {
    fn id(&self) -> &str {
        &self.id
    }

    fn text(&self) -> evidenced::api::error::Result<Arc<Text>> {
        Ok(Arc::clone(&self.text))
    }
}

/// Ends its process when dropped.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// `evidenced serve`, with auth, on the server's core.
pub struct Served {
    process: Process,
    pub url: String,
    pub client: Client,
}

impl Served {
    pub async fn start(database: &Path) -> Result<Self> {
        Self::start_by(on_server_core(binary()), database).await
    }

    pub async fn start_by(mut command: Command, database: &Path) -> Result<Self> {
        let lock = beside(database, ".lock");
        let _ = fs::remove_file(&lock);
        command.args(["serve", "--listen", "127.0.0.1:0", "--db"]).arg(database).env("EVIDENCED_KEY", KEY);
        let mut process = Process(command.stderr(Stdio::null()).spawn()?);
        loop {
            if let Ok(Holder { url, .. }) = serde_json::from_slice(&fs::read(&lock).unwrap_or_default()) {
                return Ok(Self { process, client: Client::connect(&url).await?.holding(KEY)?, url });
            }
            ensure!(process.0.try_wait()?.is_none(), "the server did not start");
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    }

    /// Publishes the cards `item-0`, `item-1` and so on, each with plenty in stock.
    pub async fn stock(&self, items: usize) -> Result<()> {
        let drafts: Vec<_> = (0..items)
            .map(|item| Draft { id: format!("item-{item}"), body: CARD.into(), ..Draft::default() })
            .collect();
        self.client
            .catalog()
            .publish_documents(PublishDocumentsRequest { drafts: drafts.clone(), supersede: false })
            .await?;
        for Draft { id, .. } in drafts {
            let request = AdjustStockRequest { item_id: id, delta: FIRST_STOCK, idempotency_key: "first".into() };
            self.client.catalog().adjust_stock(request).await?;
        }
        Ok(())
    }

    /// How many units have left the stock.
    pub async fn reserved(&self) -> Result<usize> {
        let stock = self.client.list(ListStockRequest::default(), usize::MAX).await?;
        Ok(stock.iter().map(|stock| FIRST_STOCK as usize - stock.available as usize).sum())
    }

    /// The most memory that it has had resident, mapped files included.
    pub fn peak_megabytes(&self) -> Result<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.0.id()))?;
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no VmHWM")?;
        Ok(line.trim_end_matches("kB").trim().parse::<u64>()? * 1024 / 1_000_000)
    }
}

/// The latencies of the calls of one measurement.
pub struct Load {
    sorted: Vec<Duration>,
    elapsed: Duration,
}

impl Load {
    /// Keeps `in_flight` calls under way until `is_over`, which is told the time and the number of calls so far.
    pub async fn until(
        in_flight: usize,
        is_over: impl Fn(Duration, usize) -> bool,
        call: impl AsyncFn() -> Result<()>,
    ) -> Result<Self> {
        let (start, begun) = (Instant::now(), std::cell::Cell::new(0));
        let caller = async |_| {
            let mut latencies = Vec::new();
            while !is_over(start.elapsed(), begun.replace(begun.get() + 1)) {
                let sent = Instant::now();
                call().await?;
                latencies.push(sent.elapsed());
            }
            anyhow::Ok(latencies)
        };
        let mut sorted = try_join_all((0..in_flight).map(caller)).await?.concat();
        let elapsed = start.elapsed();
        sorted.sort_unstable();
        Ok(Self { sorted, elapsed })
    }

    pub async fn lasting(duration: Duration, in_flight: usize, call: impl AsyncFn() -> Result<()>) -> Result<Self> {
        Self::until(in_flight, |elapsed, _| elapsed >= duration, call).await
    }

    pub fn calls(&self) -> usize {
        self.sorted.len()
    }

    pub fn per_second(&self) -> f64 {
        self.calls() as f64 / self.elapsed.as_secs_f64()
    }

    /// The latency in microseconds that this share of the calls stayed within.
    pub fn micros(&self, share: f64) -> f64 {
        self.sorted[((self.calls() - 1) as f64 * share) as usize].as_secs_f64() * 1e6
    }
}
