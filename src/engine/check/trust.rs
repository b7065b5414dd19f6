//! The keys that a check verifies seals with, and its account of what the seals prove.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Serialize;

use crate::{
    api::seal::KeySet,
    audit::{SealFindings, Trust},
    engine::{signing, store::sidecar::beside},
};

/// So many runs with unsealed conclusions, and so many unknown keys, are named.
const NAMED: usize = 20;

pub struct PublicKeys {
    keys: KeySet,
    file: PathBuf,
    is_brought: bool,
    allow_unsealed: bool,
}

impl PublicKeys {
    /// The auditor's own. Every conclusion must then have a seal that one of them verifies.
    pub fn brought(file: &Path, allow_unsealed: bool) -> anyhow::Result<Self> {
        Ok(Self { keys: KeySet::read(file)?, file: file.to_owned(), is_brought: true, allow_unsealed })
    }

    /// A database may have been copied without these, and that is no damage.
    pub fn beside(database: &Path) -> anyhow::Result<Self> {
        let (keys, file) = (signing::public_keys(database)?, beside(database, ".jwks.json"));
        Ok(Self { keys, file, is_brought: false, allow_unsealed: true })
    }

    pub(super) fn trust(&self) -> Trust<'_> {
        Trust { keys: &self.keys, allow_unknown_keys: !self.is_brought, allow_unsealed: self.allow_unsealed }
    }
}

#[derive(Default, Serialize)]
pub struct SealSummary {
    /// The file that the public keys came from.
    pub keys: String,
    /// If not, they are those beside the database.
    pub keys_were_brought: bool,
    /// The seals whose signature is good.
    pub verified: usize,
    /// The seals whose key is not in that file.
    pub unverified: usize,
    /// The first of those keys, each with its number of seals.
    pub unknown_keys: BTreeMap<String, usize>,
    pub unsealed_conclusions: usize,
    /// The first runs that have one.
    pub unsealed_runs: Vec<String>,
    /// Those that follow their run's last seal.
    pub unsealed_events: usize,
    /// Runs whose last seal did not close them, so that later turns could have been cut off.
    pub unfinished_runs: usize,
}

impl SealSummary {
    pub(super) fn new(keys: &PublicKeys) -> Self {
        Self { keys: keys.file.display().to_string(), keys_were_brought: keys.is_brought, ..Self::default() }
    }

    pub(super) fn add(&mut self, run_id: &str, events: u32, findings: SealFindings) {
        self.verified += findings.verified;
        self.unverified += findings.unknown_keys.len();
        for key in findings.unknown_keys {
            if self.unknown_keys.len() < NAMED || self.unknown_keys.contains_key(&key) {
                *self.unknown_keys.entry(key).or_default() += 1;
            }
        }
        self.unsealed_conclusions += findings.unsealed_turns.len();
        if !findings.unsealed_turns.is_empty() && self.unsealed_runs.len() < NAMED {
            self.unsealed_runs.push(run_id.to_owned());
        }
        self.unsealed_events += events.saturating_sub(findings.sealed_events) as usize;
        self.unfinished_runs += usize::from(findings.sealed_events > 0 && !findings.is_final);
    }
}
