//! What runs in other processes: the command line, the client libraries, and the baseline in Python.

use std::{
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use evidenced::api::client::Client;

use crate::support::{KEY, Process, Served, binary, in_repository, on_server_core, output, python, timed_check};

const ROUNDS: usize = 200;

fn median(mut call: impl FnMut() -> Result<()>) -> Result<Duration> {
    let time = |_| {
        let start = Instant::now();
        call().map(|()| start.elapsed())
    };
    let mut times = (0..ROUNDS).map(time).collect::<Result<Vec<_>>>()?;
    Ok(*times.select_nth_unstable(ROUNDS / 2).1)
}

pub async fn plain_server(folder: &Path) -> Result<(Process, Client)> {
    let mut command = on_server_core(python());
    command
        .arg(in_repository("benches/baselines/plain_server.py"))
        .arg(folder.join("plain.db"))
        .arg(in_repository("data/docs/camera.md"));
    let mut process = Process(command.stdout(Stdio::piped()).spawn()?);
    let port = BufReader::new(process.0.stdout.take().context("no pipe")?)
        .lines()
        .next()
        .context("the baseline did not start")??;
    Ok((process, Client::connect(&format!("http://127.0.0.1:{port}")).await?))
}

/// Whole processes, from start to exit.
pub fn commands(database: &Path) -> Result<()> {
    let card = in_repository("data/docs/camera.md");
    let verify = median(|| {
        output(Command::new(binary()).args(["verify", "--quote", "up to three days", "--source"]).arg(&card)).map(drop)
    })?;
    let search =
        median(|| output(Command::new(binary()).args(["search", "mirrorless", "--db"]).arg(database)).map(drop))?;
    println!("evidenced verify: {verify:.1?}; evidenced search beside a server: {search:.1?}");
    println!("{}", timed_check(database)?);
    Ok(())
}

/// One caller's VerifyClaim in a run.
pub fn clients(server: &Served, database: &Path) -> Result<()> {
    for (language, program, script) in
        [("Python", python(), "latency.py"), ("TypeScript", "node".into(), "latency.mjs")]
    {
        let mut command = Command::new(program);
        command.arg(in_repository("benches/clients").join(script)).arg(&server.url).env("EVIDENCED_KEY", KEY);
        print!("{language}: {}", output(&mut command)?);
    }
    let mut mcp = Command::new(binary());
    let mut mcp =
        Process(mcp.args(["mcp", "--db"]).arg(database).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?);
    let (mut input, replies) = mcp.0.stdin.take().zip(mcp.0.stdout.take()).context("no pipes")?;
    let mut replies = BufReader::new(replies).lines();
    let mut call = |method: &str, params: &str| {
        input.write_all(
            format!("{{\"jsonrpc\": \"2.0\", \"id\": 1, \"method\": \"{method}\", \"params\": {params}}}\n").as_bytes(),
        )?;
        let reply = replies.next().context("evidenced mcp ended")??;
        ensure!(reply.contains("\"result\"") && !reply.contains("\"isError\":true"), "{reply}");
        Ok(())
    };
    call(
        "initialize",
        r#"{"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}"#,
    )?;
    call("tools/call", r#"{"name": "read", "arguments": {"document_id": "item-0"}}"#)?;
    let verify = r#"{"name": "verify_claim", "arguments": {"claim": {"quote": "up to three days"}}}"#;
    println!("MCP on stdio: verify {} µs", median(|| call("tools/call", verify))?.as_micros());
    Ok(())
}
