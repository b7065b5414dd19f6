//! Times `evidenced scan`, as a whole process, beside Python's `json.loads` on the same lines.
//!
//! `cargo bench -- scan transcripts.jsonl`

use std::{
    fs,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};

use crate::support;

/// Each side reports its fastest round, as the one least disturbed.
const ROUNDS: usize = 10;

pub fn run() -> Result<()> {
    let path = support::arguments().pop().context("name a JSONL file of transcripts")?;
    let megabytes = fs::metadata(&path).with_context(|| format!("cannot read {path}"))?.len() as f64 / 1e6;
    let script = support::in_repository("benches/baselines/json_loads.py");
    let printed =
        support::output(support::on_server_core(support::python()).arg(script).arg(&path).arg(ROUNDS.to_string()))?;
    let python = Duration::from_secs_f64(printed.trim().parse()?);
    for (name, time) in [
        ("json.loads, one core", python),
        ("scan, one core", fastest_scan(support::on_server_core(support::binary()), &path)?),
        ("scan, all cores", fastest_scan(Command::new(support::binary()), &path)?),
    ] {
        let (rate, ratio) = (megabytes / time.as_secs_f64(), time.div_duration_f64(python));
        println!("{name:20} {time:9.1?} {rate:6.1} MB/s {ratio:5.2} times json.loads");
    }
    Ok(())
}

fn fastest_scan(mut evidenced: Command, path: &str) -> Result<Duration> {
    evidenced.args(["scan", path]).stdout(Stdio::null());
    let mut fastest = Duration::MAX;
    for _ in 0..ROUNDS {
        let start = Instant::now();
        ensure!(matches!(evidenced.status()?.code(), Some(0 | 1)), "the scan failed");
        fastest = fastest.min(start.elapsed());
    }
    Ok(fastest)
}
