//! What a database withdrew after its backup was taken, and a restore would bring back.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use rusqlite::{Connection, OptionalExtension};

use super::{file, replace};
use crate::api::{clock::Micros, error::Result, proto::RevokeDocumentRequest};

#[derive(Default)]
pub struct Withdrawals {
    /// The names of keys that work in the backup.
    pub revoked_keys: BTreeSet<String>,
    /// By id, each for the newest version that the backup has.
    pub revoked_documents: BTreeMap<String, RevokeDocumentRequest>,
    /// The ids of what is whole in the backup.
    pub erased_runs: BTreeSet<String>,
    pub erased_documents: BTreeSet<String>,
    /// The databases that are gone or damaged, and may have withdrawn more.
    pub unread: Vec<PathBuf>,
}

impl Withdrawals {
    /// The databases that `database` has replaced count too, since it may have been restored from an older backup.
    pub fn since(backup: &Connection, database: &Path) -> Self {
        let mut withdrawals = Self::default();
        for path in replace::predecessors(database).into_iter().chain([database.to_owned()]) {
            if withdrawals.add(backup, &path).is_err() {
                withdrawals.unread.push(path);
            }
        }
        withdrawals
    }

    /// `replaced` may be an unrelated database, so rows are matched by content.
    fn add(&mut self, backup: &Connection, replaced: &Path) -> anyhow::Result<()> {
        let replaced = &file::connect_read_only(replaced)?;
        // Format 1 had neither keys nor erasure.
        if file::identify(replaced)? < 2 {
            return Ok(());
        }
        let mut revoked = replaced.prepare("SELECT sha256 FROM keys WHERE revoke_time IS NOT NULL")?;
        let mut working = backup.prepare("SELECT name FROM keys WHERE sha256 = ? AND revoke_time IS NULL")?;
        for sha256 in revoked.query_map([], |row| row.get::<_, [u8; 32]>(0))? {
            self.revoked_keys.extend(working.query_row([sha256?], |row| row.get::<_, String>(0)).optional()?);
        }
        self.revoked_documents.extend(revoked_documents(backup, replaced)?);
        self.erased_runs.extend(whole(backup, replaced, "runs", "id", "erase_time IS NOT NULL")?);
        self.erased_documents.extend(whole(backup, replaced, "versions", "document_id", "document_id = ''")?);
        Ok(())
    }
}

fn revoked_documents(backup: &Connection, replaced: &Connection) -> Result<BTreeMap<String, RevokeDocumentRequest>> {
    let mut revoked = replaced.prepare(
        "SELECT document_id, version, versions.create_time, reason FROM revocations JOIN versions USING (document_id)
         WHERE version <= through_version",
    )?;
    let mut standing = backup.prepare(
        "SELECT 1 FROM versions WHERE document_id = ?1 AND version = ?2 AND create_time = ?3
         AND NOT EXISTS (SELECT 1 FROM versions WHERE document_id = ?1 AND version > ?2)
         AND NOT EXISTS (SELECT 1 FROM revocations WHERE document_id = ?1 AND through_version >= ?2)",
    )?;
    let mut requests = BTreeMap::new();
    for row in revoked.query_map([], |row| <(String, u32, Micros, String)>::try_from(row))? {
        let (document_id, version, create_time, reason) = row?;
        if standing.exists((&document_id, version, create_time))? {
            requests.insert(document_id.clone(), RevokeDocumentRequest { document_id, version, reason });
        }
    }
    Ok(requests)
}

/// The `id` of each row that is a stub in `replaced` and whole in `backup`. A stub keeps its number and its time.
fn whole(backup: &Connection, replaced: &Connection, table: &str, id: &str, is_stub: &str) -> Result<BTreeSet<String>> {
    let mut stubs = replaced.prepare(&format!("SELECT number, create_time FROM {table} WHERE {is_stub}"))?;
    let mut whole =
        backup.prepare(&format!("SELECT {id} FROM {table} WHERE number = ? AND create_time = ? AND NOT {is_stub}"))?;
    let mut ids = BTreeSet::new();
    for stub in stubs.query_map([], |row| <(i64, Micros)>::try_from(row))? {
        ids.extend(whole.query_row(stub?, |row| row.get::<_, String>(0)).optional()?);
    }
    Ok(ids)
}
