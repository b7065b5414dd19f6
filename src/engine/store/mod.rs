//! The SQLite database: one writer that commits in groups, and readers that never wait for it.

pub mod actions;
pub mod attachments;
mod batch;
pub mod calls;
pub mod conversations;
pub mod copy;
pub mod erasure;
pub mod events;
pub mod exchanges;
pub mod expiry;
pub mod file;
pub mod keys;
pub mod labels;
pub mod listing;
pub mod lock;
pub mod membership;
mod migration;
pub mod receipts;
pub mod record;
pub mod replace;
pub mod replication;
pub mod runs;
pub mod seals;
pub mod sidecar;
mod statements;
pub mod stock;
mod timeline;
pub mod turns;
mod values;
pub mod versions;
pub mod withdrawals;
mod writer;

use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode};

pub use self::{
    batch::{Change, Context, Transaction},
    statements::Writable,
    timeline::Timeline,
    writer::{Observer, Writer},
};
use crate::api::error::{Error, ErrorReason, Result};

/// Read-only connections. There are as many as threads have ever read at once.
pub struct Readers {
    path: PathBuf,
    idle: Mutex<Vec<Connection>>,
}

impl Readers {
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), idle: Mutex::default() }
    }

    /// Runs queries that see committed, and so durable, rows only.
    pub fn read<T>(&self, query: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let idle = self.idle.lock().pop();
        let connection = idle.map_or_else(|| file::connect_read_only(&self.path), Ok)?;
        let result = query(&connection);
        self.idle.lock().push(connection);
        result
    }

    /// The same, where all the queries see one state. Each would otherwise take the locks anew, and after any commit
    /// read its pages again.
    pub fn snapshot<T>(&self, queries: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.read(|connection| queries(&*connection.unchecked_transaction()?))
    }

    /// Lets the writer be the last connection, which folds the write-ahead log into the file.
    pub fn close_idle(&self) {
        self.idle.lock().clear();
    }
}

/// Something in the file is not what was written.
pub fn damaged(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorReason::DataDamaged, format!("the database is damaged ({what}); {}", file::REMEDY))
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::Error::{FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType, Utf8Error};

        if matches!(
            error,
            FromSqlConversionFailure(..) | IntegralValueOutOfRange(..) | InvalidColumnType(..) | Utf8Error(..)
        ) {
            return damaged(error);
        }
        match error.sqlite_error_code() {
            None | Some(ErrorCode::ConstraintViolation) => Self::internal(format!("a query failed: {error}")),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => damaged(error),
            Some(_) => Self::new(
                ErrorReason::StorageFailed,
                format!("storage failed ({error}), so the outcome is unknown; send the same request again"),
            ),
        }
    }
}

/// Decodes a message that a column holds.
fn decode<M: prost::Message + Default>(row: &rusqlite::Row<'_>, column: usize) -> Result<M> {
    let bytes = row.get_ref(column)?.as_blob_or_null().map_err(damaged)?;
    M::decode(bytes.unwrap_or_default()).map_err(damaged)
}
