//! The secret of a key.

use std::{fs, path::Path, str::FromStr};

use anyhow::{Context, ensure};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::engine::store::sidecar::{Owner, beside, write_private};

const SHORTEST_KEY_CHARS: usize = 16;
const RANDOM_BYTES: usize = 32;
const NAMED_PREFIX: &str = "evk_";

/// A secret that is long enough, and can travel in a header.
#[derive(Clone)]
pub struct Key(String);

impl FromStr for Key {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let text = text.trim();
        ensure!(text.bytes().all(|byte| byte.is_ascii_graphic()), "the key must be ASCII, without spaces");
        ensure!(
            text.len() >= SHORTEST_KEY_CHARS,
            "the key must have at least {SHORTEST_KEY_CHARS} characters; `openssl rand -hex 32` makes one"
        );
        Ok(Self(text.to_owned()))
    }
}

impl Key {
    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Takes the same time however much of a guess is right.
    pub fn matches(&self, guess: &[u8]) -> bool {
        Sha256::digest(&self.0).ct_eq(&Sha256::digest(guess)).into()
    }

    /// Whether it has the form that CreateKey gives.
    pub fn is_named(&self) -> bool {
        self.0.strip_prefix(NAMED_PREFIX).is_some_and(|digits| digits.len() == 2 * RANDOM_BYTES)
    }

    pub(crate) fn sha256(&self) -> [u8; 32] {
        Sha256::digest(&self.0).into()
    }

    pub(super) fn random() -> anyhow::Result<Self> {
        let mut bytes = [0; RANDOM_BYTES];
        getrandom::fill(&mut bytes).map_err(|error| anyhow::anyhow!("the system gives no randomness: {error}"))?;
        Ok(Self(const_hex::encode(bytes)))
    }

    pub(crate) fn random_named() -> anyhow::Result<Self> {
        Ok(Self(format!("{NAMED_PREFIX}{}", Self::random()?.0)))
    }

    pub fn kept_beside(database: &Path) -> anyhow::Result<Self> {
        let path = beside(database, ".key");
        let kept = || {
            if !fs::exists(&path)? {
                write_private(&path, &Self::random()?.0, Owner::of(database)?)?;
            }
            fs::read_to_string(&path)?.parse()
        };
        kept().with_context(|| format!("cannot use {}", path.display()))
    }
}
