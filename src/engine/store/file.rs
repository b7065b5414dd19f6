//! Opening the database file: whose it is, which format it has, and whether it is whole.

use std::{fs, path::Path, time::Duration};

use anyhow::{Context, bail, ensure};
use rusqlite::{Connection, ErrorCode, OpenFlags, config::DbConfig};

pub use super::migration::FORMAT;
use super::{
    migration::{self, APPLICATION_ID},
    replace,
    sidecar::{Owner, beside, open_private},
};

/// A file up to this size is checked page by page at each start. A larger one would delay it.
const CHECKED_AT_START_BYTES: u64 = 64 << 20;

pub const REMEDY: &str = "restore a backup with `evidenced restore`";
pub(super) const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
#[error("it is damaged or truncated; {REMEDY}")]
pub struct Damaged;

pub fn connect_read_only(path: &Path) -> rusqlite::Result<Connection> {
    connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
}

fn connect(path: &Path, access: OpenFlags) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(path, access | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(128);
    // Else a statement with a parameter in its LIMIT, or beside a partial index, is planned anew for each value.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    Ok(connection)
}

/// Opens a database for its one writer, creating or migrating it as needed.
pub fn open(path: &Path) -> anyhow::Result<Connection> {
    let opened = || {
        if !fs::exists(path)?
            && let Some(aside) = replace::set_aside(path)?
        {
            tracing::warn!("what a deleted database left behind is now named after {}", aside.display());
        }
        let was_used = fs::exists(path)? && fs::exists(beside(path, ".index"))?;
        // SQLite gives the write-ahead log the same permissions.
        let size_bytes = open_private(path, Owner::of(path)?)?.metadata()?.len();
        ensure!(size_bytes > 0 || !was_used, "it has been truncated to nothing; delete it to start anew, or {REMEDY}");
        let mut connection = connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        let format = identify(&connection)?;
        if size_bytes <= CHECKED_AT_START_BYTES {
            let report: String =
                connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0)).map_err(explain)?;
            ensure!(report == "ok", "it is damaged ({}); {REMEDY}", report.replace('\n', " "));
        }
        configure(&connection)?;
        migration::bring_up_to_date(&mut connection, format)?;
        Ok(connection)
    };
    opened().with_context(|| format!("cannot open {}", path.display()))
}

/// The file's format, or 0 if nothing has been stored in it yet. Changes nothing.
pub fn identify(connection: &Connection) -> anyhow::Result<usize> {
    let (application_id, format, tables): (i32, u32, u32) = connection
        .query_row(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
             FROM pragma_application_id, pragma_user_version",
            [],
            |row| row.try_into(),
        )
        .map_err(explain)?;
    if (application_id, format, tables) == (0, 0, 0) {
        return Ok(0);
    }
    ensure!(application_id == APPLICATION_ID, "it is another program's SQLite database; choose another path with --db");
    if format as usize > FORMAT {
        bail!("it has format {format}, and this release reads up to format {FORMAT}; upgrade evidenced");
    }
    Ok(format as usize)
}

fn explain(error: rusqlite::Error) -> anyhow::Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase) => {
            anyhow::anyhow!("it is not a database, or its start is damaged; choose another path with --db, or {REMEDY}")
        }
        Some(ErrorCode::DatabaseCorrupt) => Damaged.into(),
        _ => error.into(),
    }
}

fn configure(connection: &Connection) -> anyhow::Result<()> {
    let journal: String = connection.query_row("PRAGMA journal_mode = WAL", [], |row| row.get(0))?;
    ensure!(journal == "wal", "its file system cannot hold a write-ahead log; put it on a local disk");
    // Without recursive triggers, INSERT OR REPLACE would pass the append-only triggers.
    // A commit that has split a page walks the whole cache, so a larger one costs more than it saves.
    // The writer checkpoints by itself, after its replies.
    // Splitting a page moves rows, so secure deletion must always be on, or copies would outlast their erasure.
    connection.execute_batch(
        "PRAGMA synchronous = FULL;
         PRAGMA fullfsync = ON;
         PRAGMA recursive_triggers = ON;
         PRAGMA secure_delete = ON;
         PRAGMA temp_store = MEMORY;
         PRAGMA cache_size = -16384;
         PRAGMA wal_autocheckpoint = 0;
         PRAGMA journal_size_limit = 134217728;",
    )?;

    Ok(())
}

pub fn token_salt(connection: &Connection) -> rusqlite::Result<Vec<u8>> {
    connection.query_row("SELECT token_salt FROM meta", [], |row| row.get(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn history_cannot_be_rewritten() {
        let folder = tempfile::tempdir().unwrap();
        let connection = open(&folder.path().join("test.db")).unwrap();
        connection.execute("INSERT INTO bodies VALUES (1, 'frozen')", []).unwrap();
        for rewrite in ["UPDATE bodies SET body = ''", "DELETE FROM bodies", "REPLACE INTO bodies VALUES (1, '')"] {
            assert_eq!(connection.execute(rewrite, []).unwrap_err().to_string(), "bodies is append-only");
        }
    }
}
