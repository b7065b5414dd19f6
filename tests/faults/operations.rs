//! kill -9 while runs are erased, sealed and left to expire, and while keys are revoked and rotated.

use std::{
    collections::HashMap,
    fs,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
    time::Duration,
};

use evidenced::api::error::Error;
use parking_lot::Mutex;
use walkdir::WalkDir;

use crate::{errand::ITEM, kill::rounds, load::repeating, support::*};

const STOCK: i32 = 100_000;
const DUTIES: [Duty; 5] = [Duty::EraseRun, Duty::Expire, Duty::Revoke, Duty::Rotate, Duty::EraseDocument];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Duty {
    EraseRun,
    EraseDocument,
    Expire,
    Revoke,
    Rotate,
}

#[derive(Debug)]
struct Attempt {
    duty: Duty,
    name: String,
    /// The reply to each method that was answered.
    replies: HashMap<&'static str, Value>,
    is_complete: bool,
}

impl Attempt {
    fn make(api: &Api, number: usize) -> Self {
        let (duty, name) = (DUTIES[number % DUTIES.len()], format!("duty-{number:06}"));
        let mut attempt = Self { duty, name, replies: HashMap::new(), is_complete: false };
        attempt.is_complete = attempt.send(api).is_ok();
        attempt
    }

    fn words(&self) -> String {
        self.name.replace("duty-", "confidential")
    }

    fn erasure(&self) -> (&'static str, Value) {
        match self.duty {
            Duty::EraseDocument => ("EraseDocument", json!({"document_id": self.name})),
            _ => ("EraseRuns", json!({"run_ids": [self.name]})),
        }
    }

    fn send(&mut self, api: &Api) -> Result<(), Error> {
        let (name, words, erasure) = (self.name.clone(), self.words(), self.erasure());
        let in_run = |request| with(&request, json!({"run_id": name}));
        let reserve = ("Reserve", in_run(json!({"item_id": ITEM, "quantity": 1})));
        let abstain = ("Finalize", in_run(json!({"outcome": "OUTCOME_ABSTAIN"})));
        let calls = match self.duty {
            Duty::EraseRun => vec![
                ("StartRun", in_run(json!({"labels": {"customer": words}}))),
                ("AttachDocument", in_run(json!({"body": words}))),
                reserve,
                abstain,
                erasure,
            ],
            Duty::EraseDocument => vec![
                ("PublishDocuments", json!({"drafts": [{"id": name, "body": words}]})),
                ("Read", in_run(json!({"document_id": name}))),
                ("Finalize", in_run(json!({"outcome": "OUTCOME_ANSWERED", "claims": [{"quote": words}]}))),
                erasure,
            ],
            Duty::Expire => vec![("StartRun", in_run(json!({"rules": {"expire_after": "1s"}}))), reserve],
            Duty::Revoke => {
                vec![("CreateKey", json!({"name": name, "role": "ROLE_HARNESS"})), ("RevokeKey", json!({"name": name}))]
            }
            Duty::Rotate => vec![("StartRun", in_run(json!({}))), ("RotateSigningKey", json!({})), abstain],
        };
        for (method, request) in calls {
            self.replies.insert(method, api.attempt(method, request)?);
        }
        Ok(())
    }

    fn record(&self, api: &Api) -> Option<Value> {
        let record = api.attempt("GetRun", json!({"run_id": self.name}));
        record.inspect_err(|error| assert_eq!(error.reason, Reason::UnknownRun, "{self:?}")).ok()
    }

    /// What was acknowledged stands, and what was cut short can be completed.
    fn settle(&self, api: &Api) {
        match self.duty {
            Duty::EraseRun | Duty::EraseDocument => self.settle_erasure(api),
            Duty::Expire => {
                let has_expired = |record: &Value| record["run"]["expired"] == true;
                if self.replies.contains_key("StartRun") || self.record(api).is_some() {
                    eventually("the run to expire", || self.record(api).filter(has_expired));
                }
            }
            Duty::Revoke => {
                let Some(created) = self.replies.get("CreateKey") else { return };
                if !self.is_complete {
                    api.call("RevokeKey", json!({"name": self.name}));
                }
                let holder = api.holding(text(&created["secret"]));
                assert_eq!(holder.reason("GetOwnKey", json!({})), Reason::BadCredential, "{self:?}");
            }
            Duty::Rotate => {
                if let Some(judged) = self.replies.get("Finalize") {
                    assert_eq!(self.record(api).unwrap()["run"]["conclusion"], judged["conclusion"]);
                }
            }
        }
    }

    fn settle_erasure(&self, api: &Api) {
        let (method, request) = self.erasure();
        if !self.is_complete
            && let Err(error) = api.attempt(method, request)
        {
            assert!(matches!(error.reason, Reason::UnknownRun | Reason::UnknownDocument), "{error}: {self:?}");
        }
        let Some(record) = self.record(api) else {
            return assert!(self.replies.keys().all(|method| *method == "PublishDocuments"), "{self:?} is lost");
        };
        assert!(!record["run"]["erase_time"].is_null() && record["events"] == json!([]), "{self:?} left {record}");
        let retry = json!({"run_id": self.name, "item_id": ITEM, "quantity": 1});
        assert_eq!(api.reason("Reserve", retry), Reason::RunErased);
        for entry in api.pages("ListLedger", json!({"run_id": self.name}), "entries").as_array().unwrap() {
            api.call("Release", json!({"receipt_id": entry["receipt_id"]}));
        }
    }
}

#[track_caller]
fn assert_no_trace<'a>(folder: &Folder, attempts: impl Iterator<Item = &'a Attempt>) {
    let files = WalkDir::new(folder.path("")).into_iter().flatten();
    let contents: Vec<_> = files.filter_map(|file| Some((fs::read(file.path()).ok()?, file.into_path()))).collect();
    for attempt in attempts.filter(|attempt| matches!(attempt.duty, Duty::EraseRun | Duty::EraseDocument)) {
        for (bytes, path) in &contents {
            assert!(memchr::memmem::find(bytes, attempt.words().as_bytes()).is_none(), "{path:?} has {attempt:?}");
        }
    }
}

#[test]
fn a_kill_undoes_no_erasure_revocation_seal_or_expiry() {
    let mut random = fastrand::Rng::with_seed(9);
    let (started, mut kills, mut completed) = (AtomicUsize::new(0), 0, 0);
    for editions in rounds() {
        let folder = Folder::new();
        let mut server = folder.serve("");
        server.item(ITEM, STOCK);
        for _ in editions {
            let (api, attempts) = (Api::clone(&server), Mutex::new(Vec::new()));
            let work = || {
                let attempt = Attempt::make(&api, started.fetch_add(1, Relaxed));
                attempts.lock().push(attempt);
            };
            repeating(3, Duration::from_millis(2), work, || {
                let is_done = |duty| attempts.lock().iter().any(|attempt| attempt.duty == duty && attempt.is_complete);
                eventually("each duty to be done", || DUTIES.into_iter().all(is_done).then_some(()));
                thread::sleep(Duration::from_micros(random.u64(..60_000)));
                drop(server);
            });
            let attempts = attempts.into_inner();
            let complete = || attempts.iter().filter(|attempt| attempt.is_complete);
            (kills, completed) = (kills + 1, completed + complete().count());
            // As the kill left the files, before a start can repair anything.
            assert_no_trace(&folder, complete());
            folder.output("check --public-key evidenced.db.jwks.json");

            server = folder.serve("");
            attempts.iter().for_each(|attempt| attempt.settle(&server));
            assert_no_trace(&folder, attempts.iter());
            assert_eq!(server.available(ITEM), STOCK);
            folder.output("check --public-key evidenced.db.jwks.json");
        }
    }
    println!("{kills} kills undid none of {completed} duties");
}
