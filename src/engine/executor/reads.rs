//! The texts that a run has read, as evidence for its claims.

use super::{Executor, evidence::Evidence};
use crate::{
    api::{clock::Micros, error::Result, proto::Document},
    checks::run::Record,
    engine::{
        catalog::VersionTable,
        store::{attachments, damaged, runs::RunRow},
    },
};

impl Executor {
    /// What the run has read and attached, in id order.
    pub(super) fn evidence_of_run(
        &self,
        run: &RunRow,
        record: &Record,
        table: &VersionTable,
        now: Micros,
    ) -> Result<Evidence<'_>> {
        let attached = self.readers.read(|connection| attachments::bodies(connection, run.number))?;
        let find = |Document { id, sha256, .. }: &Document| {
            let (body, is_current) = match attachments::Attachment::n_of(id) {
                Some(n) => (attached.get(n as usize - 1)?.clone(), true),
                None => table.hashed(id, sha256, now).map(|found| (found.version.body.clone(), found.is_current()))?,
            };
            Some((id.as_str().into(), body, is_current))
        };
        let texts: Option<Vec<_>> = record.all_read().map(find).collect();
        Ok(Evidence::of_run(&self.catalog, texts.ok_or_else(|| damaged("a run read a text that is gone"))?))
    }
}
