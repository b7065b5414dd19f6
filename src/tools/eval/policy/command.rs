//! A policy behind a shell command: one line in and one line out for each step.

use std::process::Stdio;

use anyhow::{Context, bail, ensure};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    process::{Child, ChildStdin, ChildStdout, Command},
};

use crate::api::limits;

/// Dropping it ends the command, with all that it started.
pub struct PolicyProcess {
    child: Child,
    group: Option<Pid>,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl PolicyProcess {
    pub fn start(line: &str) -> anyhow::Result<Self> {
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0);
        let mut child = shell.spawn().context("cannot run sh")?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).context("the command has no pipes")?;
        let group = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        Ok(Self { child, group, input, output: BufReader::new(output) })
    }

    pub async fn exchange(&mut self, line: String) -> anyhow::Result<Vec<u8>> {
        // A command that has gone cannot be written to. Reading then finds its last words, or that it has ended.
        let _ = self.input.write_all((line + "\n").as_bytes()).await;
        let mut reply = Vec::new();
        (&mut self.output).take(limits::REQUEST_BYTES as u64 + 1).read_until(b'\n', &mut reply).await?;
        ensure!(reply.len() <= limits::REQUEST_BYTES, "the policy wrote a line of more than 32 MiB");
        if reply.is_empty() {
            bail!("the policy ended without an answer ({})", self.child.wait().await?);
        }
        Ok(reply)
    }
}

impl Drop for PolicyProcess {
    fn drop(&mut self) {
        // It fails only if the group has ended already.
        let _ = self.group.map(|group| kill_process_group(group, Signal::KILL));
    }
}
