//! Policies, which only propose: the built-in one, a command, or a URL.

mod builtin;
mod command;
mod url;

use std::time::Duration;

use anyhow::Context;

use self::command::PolicyProcess;
pub use self::url::PolicyEndpoint;
use super::step::PolicyInput;
use crate::api::json;

pub enum Policy {
    Builtin,
    /// `patience` is for each step.
    Command {
        line: String,
        patience: Duration,
    },
    Url {
        endpoint: Box<PolicyEndpoint>,
        patience: Duration,
    },
}

/// A policy at work on one task.
pub(super) enum PolicySession<'a> {
    Builtin,
    Command(Box<PolicyProcess>, Duration),
    Url(&'a PolicyEndpoint, Duration),
}

/// The built-in policy's line for a line that the evaluator wrote.
pub fn builtin_reply(input: &str) -> anyhow::Result<String> {
    Ok(builtin::decide(&json::parse(input)?).to_string())
}

impl Policy {
    pub(super) fn start(&self) -> anyhow::Result<PolicySession<'_>> {
        Ok(match self {
            Self::Builtin => PolicySession::Builtin,
            Self::Command { line, patience } => PolicySession::Command(PolicyProcess::start(line)?.into(), *patience),
            Self::Url { endpoint, patience } => PolicySession::Url(endpoint, *patience),
        })
    }
}

impl PolicySession<'_> {
    pub async fn propose(&mut self, input: &PolicyInput) -> anyhow::Result<String> {
        let line = serde_json::to_string(input)?;
        let reply = match self {
            Self::Builtin => return builtin_reply(&line),
            Self::Command(running, patience) => within(*patience, running.exchange(line)).await?,
            Self::Url(endpoint, patience) => within(*patience, endpoint.post(line)).await?,
        };
        Ok(crate::api::files::decode(&reply).context("the policy's reply")?.into_owned())
    }
}

async fn within<T>(patience: Duration, step: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let answered = tokio::time::timeout(patience, step).await.ok();
    answered
        .with_context(|| format!("the policy timed out: no answer within {patience:?}; does it flush its output?"))?
}
