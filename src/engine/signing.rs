//! The key that signs seals, and the files beside a database that hold it and its public halves.
//!
//! No key is in the database, not even a public one: whoever can edit that must not be able to add their own.

use std::{
    fs,
    os::unix::fs::symlink,
    path::{self, Path, PathBuf},
    str::FromStr,
};

use anyhow::{Context, anyhow};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use parking_lot::{Mutex, RwLock};
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::json;

use super::store::sidecar::{Owner, beside, write_private};
use crate::api::{
    error::{Error, Result},
    files,
    limits::MIB,
    seal::{Claims, KeySet, PublicKey},
};

const PRIVATE_SUFFIX: &str = ".signing-key";
const PUBLIC_SUFFIX: &str = ".jwks.json";

type Seed = [u8; 32];

struct SigningKey {
    pair: Ed25519KeyPair,
    public: PublicKey,
    /// The first part of each of its seals.
    header: String,
}

impl SigningKey {
    fn new(seed: &Seed) -> anyhow::Result<Self> {
        let pair = Ed25519KeyPair::from_seed_unchecked(seed).map_err(|error| anyhow!("not a key: {error}"))?;
        let public = PublicKey::new(pair.public_key().as_ref().try_into()?);
        let header = json!({"alg": "EdDSA", "typ": "JWT", "kid": public.id()});
        Ok(Self { pair, public, header: BASE64_URL_SAFE_NO_PAD.encode(header.to_string()) })
    }

    /// Makes the database's new key. Its public half is stored first, so no crash leaves a seal without one.
    fn create(database: &Path, public: &mut KeySet) -> anyhow::Result<Self> {
        let mut seed = Seed::default();
        getrandom::fill(&mut seed).map_err(|error| anyhow!("the system gives no randomness: {error}"))?;
        let key = Self::new(&seed)?;
        add_public_keys(database, public, std::slice::from_ref(&key.public))?;
        replace(database, &private_key_path(database), &const_hex::encode(seed))?;
        Ok(key)
    }
}

pub struct Signer {
    database: PathBuf,
    key: RwLock<SigningKey>,
    /// Held throughout a rotation, for whose disk writes no seal and no reader of `jwks` has to wait.
    public: Mutex<KeySet>,
    jwks: RwLock<String>,
}

impl Signer {
    /// Makes a key if the database has none. The caller holds the database's lock.
    pub fn open(database: &Path) -> anyhow::Result<Self> {
        let (path, mut public) = (private_key_path(database), public_keys(database)?);
        let key = if fs::exists(&path)? {
            let key = SigningKey::new(&read_seed(&path)?)?;
            add_public_keys(database, &mut public, std::slice::from_ref(&key.public))?;
            key
        } else {
            if !public.keys.is_empty() {
                tracing::warn!(file = %path.display(), "there is no signing key, so a new one seals from now on");
            }
            SigningKey::create(database, &mut public)?
        };
        let jwks = RwLock::new(public.to_json());
        Ok(Self { database: database.to_owned(), key: key.into(), public: public.into(), jwks })
    }

    /// The compact JWS of the claims.
    pub fn sign(&self, claims: &Claims) -> Result<String> {
        let payload = serde_json::to_vec(claims).map_err(|error| Error::internal(error.to_string()))?;
        let key = self.key.read();
        let signed = format!("{}.{}", key.header, BASE64_URL_SAFE_NO_PAD.encode(payload));
        let signature = BASE64_URL_SAFE_NO_PAD.encode(key.pair.sign(signed.as_bytes()));
        Ok(format!("{signed}.{signature}"))
    }

    /// Replaces the private key for good, and keeps the public ones. Returns the new key's id.
    pub fn rotate(&self) -> anyhow::Result<String> {
        let mut public = self.public.lock();
        let key = SigningKey::create(&self.database, &mut public)?;
        let id = key.public.id();
        *self.jwks.write() = public.to_json();
        *self.key.write() = key;
        Ok(id)
    }

    /// The JWK Set that verifies its seals, old and new.
    pub fn jwks(&self) -> String {
        self.jwks.read().clone()
    }
}

pub fn private_key_path(database: &Path) -> PathBuf {
    beside(database, PRIVATE_SUFFIX)
}

/// The signing key that the nodes of a cluster share.
#[derive(Clone, PartialEq)]
pub struct SharedKey(Seed);

impl FromStr for SharedKey {
    type Err = anyhow::Error;

    fn from_str(digits: &str) -> anyhow::Result<Self> {
        let seed = const_hex::decode_to_array(digits.trim());
        seed.map(Self).map_err(|_| anyhow!("it must be 64 hex digits; `openssl rand -hex 32` makes them"))
    }
}

impl SharedKey {
    /// The one beside the database, if there is one. Changes nothing.
    pub fn kept_beside(database: &Path) -> anyhow::Result<Option<Self>> {
        let path = private_key_path(database);
        fs::exists(&path)?.then(|| read_seed(&path).map(Self)).transpose()
    }

    /// Makes it the database's key, which must have no other.
    pub fn keep_beside(&self, database: &Path) -> anyhow::Result<()> {
        let path = private_key_path(database);
        match Self::kept_beside(database)? {
            None => replace(database, &path, &const_hex::encode(self.0)),
            Some(kept) if kept == *self => Ok(()),
            Some(_) => {
                Err(anyhow!("{} holds another key than EVIDENCED_SIGNING_KEY; remove one of them", path.display()))
            }
        }
    }

    /// Its signature over a JWK Set. Equal keys give equal signatures.
    pub fn vouch_for(&self, jwks: &str) -> anyhow::Result<String> {
        // A seal's signed part has no space.
        Ok(const_hex::encode(SigningKey::new(&self.0)?.pair.sign(format!("public keys {jwks}").as_bytes())))
    }
}

fn read_seed(path: &Path) -> anyhow::Result<Seed> {
    const_hex::decode_to_array(files::read_text(path, MIB as u64)?.trim()).map_err(|_| {
        anyhow!("{} does not hold 64 hex digits; put the key back, or delete the file for a new one", path.display())
    })
}

/// A database's files lie beside the database itself, and not beside a link to it.
pub fn public_keys_path(database: &Path) -> PathBuf {
    let target = if database.is_symlink() { database.canonicalize().ok() } else { None };
    beside(target.as_deref().unwrap_or(database), PUBLIC_SUFFIX)
}

/// The public keys beside a database or a backup: none, if it has no such file. Changes nothing.
pub fn public_keys(database: &Path) -> anyhow::Result<KeySet> {
    let path = public_keys_path(database);
    if fs::exists(&path)? { KeySet::read(&path) } else { Ok(KeySet::default()) }
}

/// Adds to the database's `known` keys, and to their file, those that they lack. Returns how many those were.
pub fn add_public_keys(database: &Path, known: &mut KeySet, keys: &[PublicKey]) -> anyhow::Result<usize> {
    let mut all = known.clone();
    for key in keys {
        if !all.keys.contains(key) {
            all.keys.push(key.clone());
        }
    }
    let added = all.keys.len() - known.keys.len();
    if added > 0 {
        replace(database, &public_keys_path(database), &all.to_json())?;
        *known = all;
    }
    Ok(added)
}

/// Gives the database or backup `to` the public keys of `from`, if that has any, in place of its own.
pub fn copy_public_keys(from: &Path, to: &Path) -> anyhow::Result<()> {
    add_public_keys(to, &mut KeySet::default(), &public_keys(from)?.keys)?;
    Ok(())
}

/// Lets a copy that is to become `database` seal with that database's key, which is made if need be.
pub fn lend_keys(database: &Path, copy: &Path) -> anyhow::Result<()> {
    Signer::open(database)?;
    for suffix in [PRIVATE_SUFFIX, PUBLIC_SUFFIX] {
        symlink(path::absolute(beside(database, suffix))?, beside(copy, suffix))?;
    }
    Ok(())
}

fn replace(database: &Path, path: &Path, line: &str) -> anyhow::Result<()> {
    let written = Owner::of(database).and_then(|owner| write_private(path, line, owner));
    written.with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::limits;

    #[test]
    fn the_longest_seal_fits_the_room_that_responses_leave() {
        let (folder, hash) = (tempfile::tempdir().unwrap(), "0".repeat(64));
        let claims = Claims {
            run_id: "\u{1}".repeat(limits::NAME_CHARS),
            turn: u32::MAX,
            outcome: "OUTCOME_INSUFFICIENT".into(),
            iat: i64::MIN,
            text_sha256: hash.clone(),
            reply_sha256: hash.clone(),
            first_event: u32::MAX,
            last_event: u32::MAX,
            events_sha256: hash.clone(),
            run_sha256: hash.clone(),
            previous_sha256: Some(hash),
        };
        let seal = Signer::open(&folder.path().join("test.db")).unwrap().sign(&claims).unwrap();
        assert!(seal.len() <= limits::SEAL_BYTES, "{}", seal.len());
    }
}
