//! Policies, which only propose: the built-in one, a command, or a URL.

mod builtin;
mod command;
mod url;

use std::time::Duration;

use anyhow::Context;

use self::command::Running;
pub use self::url::Endpoint;
use super::step::Situation;
use crate::api::json;

pub enum Policy {
    Builtin,
    /// `patience` is for each step.
    Command {
        line: String,
        patience: Duration,
    },
    Url {
        endpoint: Box<Endpoint>,
        patience: Duration,
    },
}

/// A policy at work on one task.
pub(super) enum Player<'a> {
    Builtin,
    Command(Box<Running>, Duration),
    Url(&'a Endpoint, Duration),
}

/// The built-in policy's line for a line that the evaluator wrote.
pub fn builtin_reply(situation: &str) -> anyhow::Result<String> {
    Ok(builtin::decide(&json::parse(situation)?).to_string())
}

impl Policy {
    pub(super) fn start(&self) -> anyhow::Result<Player<'_>> {
        Ok(match self {
            Self::Builtin => Player::Builtin,
            Self::Command { line, patience } => Player::Command(Running::start(line)?.into(), *patience),
            Self::Url { endpoint, patience } => Player::Url(endpoint, *patience),
        })
    }
}

impl Player<'_> {
    pub async fn propose(&mut self, situation: &Situation) -> anyhow::Result<String> {
        let line = serde_json::to_string(situation)?;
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
