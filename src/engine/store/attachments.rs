//! Rows of the texts that belong to one run.

use rusqlite::{Connection, OptionalExtension, Row, params};

use super::{Transaction, versions::Body};
use crate::api::{
    clock::{self, Micros},
    error::Result,
    proto::{Document, DocumentState},
};

pub struct Attachment {
    pub n: u32,
    pub title: String,
    pub body: Body,
    pub create_time: Micros,
}

/// What a run has attached so far.
pub struct Usage {
    pub last_n: u32,
    /// Action results aside.
    pub count: u32,
    pub bytes: u32,
}

impl Attachment {
    pub fn document(&self) -> Document {
        let id = format!("{}{}", Document::ATTACHMENT_PREFIX, self.n);
        Document {
            title: if self.title.is_empty() { id.clone() } else { self.title.clone() },
            id,
            sha256: self.body.sha256.clone(),
            version: 1,
            state: DocumentState::Current.into(),
            size_bytes: self.body.size_bytes,
            create_time: Some(clock::timestamp(self.create_time)),
            ..Document::default()
        }
    }

    pub fn insert(&self, transaction: &Transaction<'_>, run: i64, is_result: bool) -> Result<()> {
        let Self { n, title, body, create_time } = self;
        let values = params![run, n, title, body.sha256, body.size_bytes, is_result, create_time, body.number];
        transaction.prepare_cached("INSERT INTO attachments VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?.execute(values)?;
        Ok(())
    }

    fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self { body: Body::from_row(row)?, n: row.get(3)?, title: row.get(4)?, create_time: row.get(5)? })
    }

    /// The `n` of the id `@n`.
    pub fn n_of(id: &str) -> Option<u32> {
        id.strip_prefix(Document::ATTACHMENT_PREFIX).filter(|digits| !digits.starts_with(['0', '+']))?.parse().ok()
    }

    pub fn by_id(connection: &Connection, run: i64, id: &str) -> Result<Option<Self>> {
        let Some(n) = Self::n_of(id) else { return Ok(None) };
        let mut select = connection.prepare_cached(
            "SELECT body, sha256, size_bytes, n, title, create_time FROM attachments WHERE run = ? AND n = ?",
        )?;
        Ok(select.query_row(params![run, n], Self::from_row).optional()?)
    }

    pub fn by_content(connection: &Connection, run: i64, title: &str, sha256: &str) -> Result<Option<Self>> {
        let mut select = connection.prepare_cached(
            "SELECT body, sha256, size_bytes, n, title, create_time FROM attachments
             WHERE run = ? AND sha256 = ? AND title = ?",
        )?;
        Ok(select.query_row(params![run, sha256, title], Self::from_row).optional()?)
    }
}

pub fn usage(connection: &Connection, run: i64) -> Result<Usage> {
    let mut select = connection.prepare_cached(
        "SELECT count(*), count(*) FILTER (WHERE NOT is_result), coalesce(sum(size_bytes) FILTER (WHERE NOT is_result), 0)
         FROM attachments WHERE run = ?",
    )?;
    Ok(select.query_row([run], |row| Ok(Usage { last_n: row.get(0)?, count: row.get(1)?, bytes: row.get(2)? }))?)
}

/// The bodies of `@1`, `@2` and so on.
pub fn bodies(connection: &Connection, run: i64) -> Result<Vec<Body>> {
    let mut select =
        connection.prepare_cached("SELECT body, sha256, size_bytes FROM attachments WHERE run = ? ORDER BY n")?;
    Ok(select.query_map([run], Body::from_row)?.collect::<Result<_, _>>()?)
}
