//! `evidenced cluster`.

mod serve;

use anyhow::Context;
use serde_json::json;

pub use self::serve::NodeFlags;
use super::{
    Answer,
    output::{self, Format, say},
};
use crate::cluster::{
    Address, Postgres,
    members::{self, Member},
};

/// List the nodes of a cluster, and remove one that is gone for good
///
/// Space: allow PostgreSQL about three times the database's size, plus what its vacuum has not freed. Each node needs
/// room for two more copies of its database.
///
/// Calls: a node checks a reply or a quote by itself if the request brings its own sources or transcript, and forwards
/// all else to the writer. A forwarded call counts in calls_total on both nodes. A node's health is NOT_SERVING while
/// it cannot reach PostgreSQL or the writer.
///
/// Backups: `evidenced backup FILE` on any node gives an ordinary database. A running follower's copy can be a moment
/// behind, and a stopped node's lacks all that came since. Only `check` and `backup` work on a stopped node.
///
/// Failures: a writer that gets SIGTERM hands over at once, or after 0.3 s if calls are under way. If a node is cut off
/// from the writer alone, the calls that it would forward get UNAVAILABLE. If the answer to a commit is lost, its
/// callers get UNAVAILABLE, and a retry takes effect once. While PostgreSQL is away, a named key and its tokens open
/// nothing, not even /metrics, since the key may have been revoked. If PostgreSQL has lost commits, nodes that never
/// saw them go on until a node that did reaches it.
///
/// Members: a node listens once it has caught up. One that has been away for long first loads a snapshot from
/// PostgreSQL, and one that missed an erasure first erases. A node that starts on an empty disk, or on a copy of
/// another node's file, is a new member, so remove the old one.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  evidenced cluster members --cluster postgres://evidenced@db.example.com/evidenced")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// The cluster's PostgreSQL database
    #[arg(long, value_name = "URL", env = "EVIDENCED_CLUSTER", hide_env_values = true, global = true)]
    cluster: Option<String>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the nodes that have a copy of the data
    #[command(after_help = "Example:\n  evidenced cluster members")]
    Members,
    /// Forget a stopped node, so that no erasure waits for it. Destroy its disk first
    #[command(after_help = "Example:\n  evidenced cluster remove https://node-3.example.com:8870")]
    Remove {
        /// Its id or URL
        node: String,
    },
}

/// Not clap's to parse, whose error would repeat the password.
fn address(url: &str) -> anyhow::Result<Address> {
    url.parse().context("cannot use the URL of --cluster")
}

fn role(member: &Member) -> &'static str {
    match member {
        Member { is_writer: true, .. } => "writer",
        Member { is_present: true, applied: None, .. } => "joining",
        Member { is_present: true, .. } => "follower",
        _ => "away",
    }
}

impl Args {
    pub async fn run(self) -> anyhow::Result<Answer> {
        let url = self.cluster.context("give the cluster's PostgreSQL URL, with --cluster or EVIDENCED_CLUSTER")?;
        let postgres = Postgres::new(address(&url)?);
        match self.command {
            Command::Members => print(&members::list(&postgres).await?, &self.format)?,
            Command::Remove { node } => say!("Removed {}.", members::remove(&postgres, &node).await?),
        }
        Ok(Answer::Yes)
    }
}

fn print(members: &[Member], format: &Format) -> anyhow::Result<()> {
    if format.json {
        let describe = |member: &Member| json!({"id": member.id(), "url": member.url, "role": role(member), "commit": member.applied, "erasure_pending": member.must_erase});
        return output::print_json(&json!({"members": members.iter().map(describe).collect::<Vec<_>>()}));
    }
    let row = |member: &Member| {
        let erasure = if member.must_erase { "pending" } else { "done" };
        [
            member.id(),
            member.url.clone(),
            role(member).into(),
            member.applied.map(|number| number.to_string()).unwrap_or_default(),
            erasure.into(),
        ]
    };
    output::print_table(["ID", "URL", "ROLE", "COMMIT", "ERASURE"], members.iter().map(row))
}
