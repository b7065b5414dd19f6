//! Whether a run's seals were signed by a trusted key, form a chain, and fit the record.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use prost::Message;
use ring::signature::{ED25519, UnparsedPublicKey};
use serde::{Deserialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};

use super::{Check, text::sha256, violations::Violations};
use crate::api::{
    proto::{Conclusion, Event, Run, event::Kind},
    seal::{Claims, KeySet},
};

/// The keys to verify with, and what to let pass. Whatever passes unproven is listed in [`SealFindings`].
#[derive(Clone, Copy)]
pub struct Trust<'a> {
    pub keys: &'a KeySet,
    /// A seal that names none of `keys` is still compared with the record.
    pub allow_unknown_keys: bool,
    /// Release 0.1 sealed nothing, but a forger can make any conclusion look like one of those.
    pub allow_unsealed: bool,
}

/// How much of a run its seals prove.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SealFindings {
    pub verified: usize,
    /// The id of the key of each seal whose signature could not be verified.
    pub unknown_keys: Vec<String>,
    /// The turns whose conclusion has no seal.
    pub unsealed_turns: Vec<u32>,
    /// The sequence of the last event that a seal covers, or 0.
    pub sealed_events: u32,
    /// The last seal is of a conclusion that closed the run, so no turn can be missing after it.
    pub is_final: bool,
}

#[derive(Deserialize)]
struct Header {
    alg: String,
    kid: String,
}

/// Each item is hashed together with the hash of those before it.
#[derive(Default)]
struct HashChain([u8; 32]);

impl HashChain {
    fn add(&mut self, item: impl AsRef<[u8]>) {
        self.0 = Sha256::new().chain_update(self.0).chain_update(item).finalize().into();
    }

    fn hex(&self) -> String {
        const_hex::encode(self.0)
    }
}

pub(super) struct SealAudit<'a> {
    trust: Trust<'a>,
    run: &'a Run,
    run_sha256: String,
    /// Those since the last seal.
    events: HashChain,
    previous_sha256: Option<String>,
    turn: u32,
    pub findings: SealFindings,
}

impl<'a> SealAudit<'a> {
    pub fn new(trust: Trust<'a>, run: &'a Run) -> Self {
        Self {
            trust,
            run,
            run_sha256: run_sha256(run),
            events: HashChain::default(),
            previous_sha256: None,
            turn: 0,
            findings: SealFindings::default(),
        }
    }

    pub fn observe(&mut self, event: &Event, is_migrated: bool, violations: &mut Violations<'_>) {
        let Some(Kind::Concluded(conclusion)) = &event.kind else { return self.events.add(event.encode_to_vec()) };
        self.turn += 1;
        self.events.add(without_seal(event).encode_to_vec());
        let turn = self.turn;
        if conclusion.seal.is_empty() {
            self.findings.unsealed_turns.push(turn);
            if !is_migrated {
                violations.add(Check::Seal, format_args!("the seal of turn {turn} is missing"));
            } else if !self.trust.allow_unsealed {
                let cause = format_args!("turn {turn} has no seal: release 0.1 recorded it, or its seal was removed");
                violations.add(Check::Seal, cause);
            }
            return;
        }
        let faults = match self.open(&conclusion.seal) {
            Ok(claims) => self.differences(&claims, event, conclusion),
            Err(fault) => vec![fault],
        };
        for fault in faults {
            violations.add(Check::Seal, format_args!("the seal of turn {turn} {fault}"));
        }
        self.events = HashChain::default();
        self.previous_sha256 = Some(sha256(&conclusion.seal));
        self.findings.sealed_events = event.sequence;
        self.findings.is_final = event.decision.as_ref().is_some_and(|decision| decision.closed);
    }

    /// The seal's claims, unless its signature is at fault.
    fn open(&mut self, seal: &str) -> Result<Claims, String> {
        let malformed = || "is not a well-formed JWS of a conclusion".to_owned();
        let (signed, signature) = seal.rsplit_once('.').ok_or_else(malformed)?;
        let (header, claims) = signed.split_once('.').ok_or_else(malformed)?;
        let signature = BASE64_URL_SAFE_NO_PAD.decode(signature).map_err(|_| malformed())?;
        let Header { alg, kid } = decode(header).ok_or_else(malformed)?;
        if alg != "EdDSA" {
            return Err("is not signed with Ed25519".to_owned());
        }
        match self.trust.keys.find(&kid) {
            Some(key) => {
                let verified = UnparsedPublicKey::new(&ED25519, key.bytes()).verify(signed.as_bytes(), &signature);
                verified.map_err(|_| format!("has a signature that the key {kid} did not make"))?;
                self.findings.verified += 1;
            }
            None if self.trust.allow_unknown_keys => self.findings.unknown_keys.push(format!("{kid:.43}")),
            None => return Err(format!("names the key {kid:.43}, which is not among the public keys")),
        }
        decode(claims).ok_or_else(malformed)
    }

    fn differences(&self, claims: &Claims, event: &Event, conclusion: &Conclusion) -> Vec<String> {
        if claims.run_id != self.run.id {
            return vec![format!("was made for the run {:?}", claims.run_id)];
        }
        if claims.turn != self.turn {
            return vec![format!("was made for turn {}: a turn was removed, added or moved", claims.turn)];
        }
        let (first, last) = (self.findings.sealed_events.saturating_add(1), event.sequence);
        let mut faults = Vec::new();
        let mut compare = |agrees: bool, part: &str| {
            if !agrees {
                faults.push(format!("does not match {part}"));
            }
        };
        compare(claims.text_sha256 == sha256(&conclusion.text), "the conclusion's text");
        compare(claims.reply_sha256 == sha256(&conclusion.reply), "the conclusion's reply");
        compare(claims.outcome == conclusion.outcome().as_str_name(), "the conclusion's outcome");
        compare(event.time.is_some_and(|time| time.seconds == claims.iat), "the conclusion's time");
        compare(
            (claims.first_event, claims.last_event) == (first, last) && claims.events_sha256 == self.events.hex(),
            &format!("events {first} to {last}"),
        );
        compare(claims.run_sha256 == self.run_sha256, "the run's rules, labels or start time");
        compare(claims.previous_sha256 == self.previous_sha256, "the seal before it");
        faults
    }
}

fn decode<T: DeserializeOwned>(part: &str) -> Option<T> {
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(part).ok()?).ok()
}

fn without_seal(event: &Event) -> Event {
    let mut event = event.clone();
    if let Some(Kind::Concluded(conclusion)) = &mut event.kind {
        conclusion.seal.clear();
    }
    event
}

fn run_sha256(run: &Run) -> String {
    let fixed = Run { id: run.id.clone(), rules: run.rules.clone(), create_time: run.create_time, ..Run::default() };
    let mut chain = HashChain::default();
    chain.add(fixed.encode_to_vec());
    for (name, value) in run.labels.iter().filter(|(name, _)| !run.unsealed_labels.contains(name)) {
        chain.add(name);
        chain.add(value);
    }
    chain.hex()
}
