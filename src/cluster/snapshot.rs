//! A copy of the database in PostgreSQL, which lets the log be cut and a node start from an empty disk.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use rusqlite::Connection;
use tempfile::TempDir;
use tokio::task::{block_in_place, spawn_blocking};

use super::{
    Interruption, Postgres, Refusal,
    log::{Log, Term},
    postgres::LONG,
    random_id,
};
use crate::{
    api::limits::MIB,
    engine::store::{
        copy,
        membership::Membership,
        sidecar::{Owner, beside, open_private},
    },
};

const PIECE_BYTES: u64 = MIB as u64;

/// A snapshot on this node's disk, on its way to or from PostgreSQL. It is deleted when this is dropped.
pub(super) struct LocalSnapshot {
    folder: TempDir,
}

/// A snapshot whose pieces are all in PostgreSQL.
pub(super) struct Uploaded {
    pub id: i64,
    pub bytes: i64,
}

fn scratch_folder(database: &Path) -> PathBuf {
    beside(database, ".snapshots")
}

/// Deletes what a killed node has left, which may hold text that has been erased since.
pub(super) fn delete_leftovers(database: &Path) -> io::Result<()> {
    let folder = scratch_folder(database);
    if fs::exists(&folder)? { fs::remove_dir_all(folder) } else { Ok(()) }
}

impl LocalSnapshot {
    fn empty(database: &Path) -> io::Result<Self> {
        let parent = scratch_folder(database);
        fs::create_dir_all(&parent)?;
        Owner::of(database)?.give_folder(&parent)?;
        Ok(Self { folder: tempfile::tempdir_in(parent)? })
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("snapshot.db")
    }

    /// Copies the database, and gives a connection to the copy.
    pub async fn of(database: &Path) -> anyhow::Result<(Self, Connection)> {
        let (snapshot, database) = (Self::empty(database)?, database.to_owned());
        let copy = move || copy::copy_to_new_file(&database, &snapshot.path()).map(|connection| (snapshot, connection));
        spawn_blocking(copy).await?.context("cannot copy the database for a snapshot")
    }

    /// `term` is `None` for a cluster's first. No piece is stored once another term, or another cluster, has begun.
    pub async fn upload(&self, postgres: &Postgres, term: Option<i64>) -> anyhow::Result<Option<Uploaded>> {
        let insert = "INSERT INTO evidenced_snapshots SELECT $1, $2, $3
            WHERE (SELECT term FROM evidenced_head) IS NOT DISTINCT FROM $4 RETURNING start";
        let (file, mut uploaded) = (File::open(self.path())?, Uploaded { id: random_id()?, bytes: 0 });
        loop {
            let mut piece = Vec::new();
            if block_in_place(|| (&file).take(PIECE_BYTES).read_to_end(&mut piece))? == 0 {
                return Ok(Some(uploaded));
            }
            if postgres.query_within(LONG, insert, &[&uploaded.id, &uploaded.bytes, &piece, &term]).await?.is_empty() {
                return Ok(None);
            }
            uploaded.bytes += piece.len() as i64;
        }
    }

    async fn download(postgres: &Postgres, database: &Path) -> anyhow::Result<Self> {
        let current = postgres.query("SELECT snapshot, snapshot_bytes FROM evidenced_head", &[]).await?.pop();
        let current = current.ok_or_else(Refusal::cluster_is_gone)?;
        let (id, bytes): (i64, i64) = (current.try_get(0)?, current.try_get(1)?);
        tracing::info!(bytes, "loading the cluster's snapshot");
        let snapshot = Self::empty(database)?;
        let mut file = open_private(&snapshot.path(), Owner::ThisUser)?;
        let select = "SELECT bytes FROM evidenced_snapshots WHERE snapshot = $1 AND start = $2";
        for start in (0..bytes).step_by(PIECE_BYTES as usize) {
            // A newer snapshot may have replaced it.
            let piece = postgres.query_within(LONG, select, &[&id, &start]).await?.pop().ok_or(Interruption::Behind)?;
            file.write_all(piece.try_get(0)?)?;
        }
        Ok(snapshot)
    }
}

/// Replaces all that the node's database holds with the cluster's snapshot, in one transaction.
pub(super) async fn install(
    postgres: &Postgres,
    database: &Path,
    connection: &mut Connection,
    seed: i64,
) -> anyhow::Result<Membership> {
    let snapshot = LocalSnapshot::download(postgres, database).await?;
    let mut loaded = Connection::open(snapshot.path())?;
    let membership = Membership { seed, ..Membership::of(&loaded)?.context("the cluster's snapshot is damaged")? };
    membership.save(&mut loaded)?;
    copy::overwrite(&loaded, connection).context("cannot put the cluster's snapshot in place")?;
    Ok(membership)
}

/// Makes the writer's copy, as it is now, the cluster's snapshot.
pub(super) async fn take(log: &Log, term: &Term) -> anyhow::Result<()> {
    // What an earlier attempt has left goes first, so that failed ones cannot pile up.
    delete_others(&log.postgres, term.id).await?;
    let (snapshot, connection) = LocalSnapshot::of(&log.database).await?;
    let number = Membership::of(&connection)?.context("the database is no member's")?.position.number;
    let uploaded = snapshot.upload(&log.postgres, Some(term.id)).await?.context("the writer has changed")?;
    let publish = "UPDATE evidenced_head SET snapshot = $2, snapshot_bytes = $3, snapshot_number = $4, log_bytes = 0
        WHERE term = $1 AND snapshot_number <= $4 AND EXISTS (SELECT FROM evidenced_snapshots WHERE snapshot = $2) RETURNING term";
    let published = log.postgres.query(publish, &[&term.id, &uploaded.id, &uploaded.bytes, &number]).await?;
    ensure!(!published.is_empty(), "the writer has changed");
    tracing::debug!(number, bytes = uploaded.bytes, "took a snapshot");
    Ok(())
}

/// Deletes what the snapshot has made needless.
pub(super) async fn cut_log(log: &Log, term: &Term) -> anyhow::Result<()> {
    let delete = "DELETE FROM evidenced_log WHERE number <= (SELECT snapshot_number FROM evidenced_head)";
    log.postgres.query_within(LONG, delete, &[]).await?;
    delete_others(&log.postgres, term.id).await
}

/// Only in its own term, since the next writer's snapshot may be on its way.
async fn delete_others(postgres: &Postgres, term: i64) -> anyhow::Result<()> {
    let delete =
        "DELETE FROM evidenced_snapshots WHERE snapshot <> (SELECT snapshot FROM evidenced_head WHERE term = $1)";
    postgres.query_within(LONG, delete, &[&term]).await.map(drop)
}
