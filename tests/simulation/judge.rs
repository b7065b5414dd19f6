//! Holds what the server kept against the audit, and against what its callers were told.

use std::collections::{BTreeMap, BTreeSet};

use evidenced::{
    api::{
        error::ErrorReason,
        proto::{event::Kind, *},
    },
    audit::{self, Ledger, MemoryArchive, Version},
};

use crate::{
    call::{Call, Reply, Request},
    world::{Exchange, World},
};

const ALL: usize = usize::MAX;

struct Record {
    run: Run,
    kinds: Vec<Kind>,
}

/// All that the server kept.
struct Kept {
    records: BTreeMap<String, Record>,
    ledger: Vec<LedgerEntry>,
    documents: Vec<Document>,
}

/// Returns the outcomes and refusal reasons in the records.
pub async fn judge(world: &World) -> BTreeSet<&'static str> {
    let kept = audited(world).await;
    let mut effects = Effects::default();
    for exchange in &world.log {
        check_reply(&kept, exchange, &mut effects);
    }
    effects.check_none_is_unasked(&kept);
    check_retries_are_answered(&world.log);
    check_closing_replays(world, &kept).await;

    let mut reached = BTreeSet::new();
    for Record { run, kinds } in kept.records.values() {
        assert!(run.closed, "no outcome closed {}", run.id);
        for kind in kinds {
            match kind {
                Kind::Concluded(conclusion) => reached.extend([conclusion.outcome().as_str_name()]),
                Kind::Refused(refused) => reached.extend(refused.refusals.iter().map(|why| why.reason().as_str_name())),
                _ => {}
            }
        }
    }
    reached
}

/// The texts are the callers' own, and a revocation counts from when its caller heard of it.
fn archive(world: &World, documents: &[Document]) -> MemoryArchive {
    let mut archive = MemoryArchive::default();
    world.workload.texts.iter().for_each(|text| archive.add_text(text));
    for document in documents {
        let revokes = |exchange: &&Exchange| {
            let Ok(Reply::Revoke(reply)) = &exchange.reply else { return false };
            reply.document.as_ref().is_some_and(|last| last.id == document.id && last.version >= document.version)
        };
        let revoke_time = world.log.iter().find(revokes).map(|exchange| exchange.time);
        archive.add_version(Version { document: document.clone(), revoke_time });
    }
    archive
}

async fn audited(world: &World) -> Kept {
    let client = &world.client;
    let documents = client.list(ListDocumentsRequest { all_versions: true, ..Default::default() }, ALL).await.unwrap();
    let ledger = client.list(ListLedgerRequest::default(), ALL).await.unwrap();
    let archive = archive(world, &documents);
    let (mut records, mut findings, mut entries_audited) = (BTreeMap::new(), Vec::new(), 0);
    for RunSummary { id, .. } in client.list(ListRunsRequest::default(), ALL).await.unwrap() {
        let run = world.run(&id).await.unwrap();
        let events = client.list(GetRunRequest { run_id: id.clone(), ..Default::default() }, ALL).await.unwrap();
        let entries: Vec<_> = ledger.iter().filter(|entry| entry.run_id == id).cloned().collect();
        entries_audited += entries.len() as u64;
        findings.extend(audit::audit_run(&run, &events, &entries, &archive).findings);
        records.insert(id, Record { run, kinds: events.into_iter().filter_map(|event| event.kind).collect() });
    }
    let mut sums = Ledger::default();
    findings.extend(ledger.iter().filter_map(|entry| sums.observe(entry)));
    findings.extend(sums.finish(client.list(ListStockRequest::default(), ALL).await.unwrap(), entries_audited));
    assert!(
        findings.is_empty(),
        "the audit found:{}",
        findings.iter().map(|found| format!("\n{found}")).collect::<String>()
    );
    Kept { records, ledger, documents }
}

/// The effect that each key was answered with.
#[derive(Default)]
struct Effects {
    by_key: BTreeMap<String, String>,
    /// Keys that were answered as new.
    fresh: BTreeSet<String>,
}

impl Effects {
    fn note(&mut self, key: String, effect: String, replayed: bool) {
        assert!(replayed || self.fresh.insert(key.clone()), "{key} took effect twice");
        assert_eq!(*self.by_key.entry(key.clone()).or_insert(effect.clone()), effect, "{key} has two effects");
    }

    /// Every call was sent until it was answered, so an effect that no caller heard of is one too many.
    fn check_none_is_unasked(&self, kept: &Kept) {
        let in_records = kept.records.values().flat_map(|record| &record.kinds).filter(|kind| match kind {
            Kind::Action(action) => action.state() == ActionState::Pending,
            _ => matches!(kind, Kind::Reserved(_) | Kind::Released(_)),
        });
        let adjustments = kept.ledger.iter().filter(|entry| entry.receipt_id.is_empty());
        assert_eq!(in_records.count() + adjustments.count(), self.by_key.len(), "effects kept, and keys answered");
        assert_eq!(self.by_key.values().collect::<BTreeSet<_>>().len(), self.by_key.len(), "two keys share an effect");
    }
}

fn check_reply(kept: &Kept, exchange: &Exchange, effects: &mut Effects) {
    let Call { run_id, request, trespasses, .. } = &exchange.call;
    let ensure = |holds: bool, what: &str| assert!(holds, "{what}: {exchange:#?}");
    let kinds = |run_id: &str| kept.records[run_id].kinds.iter();
    let recorded = |kind: Kind| ensure(kinds(run_id).any(|kept| *kept == kind), "the reply is not in the record");
    let reason = exchange.reply.as_ref().err().map(|error| error.reason);
    ensure(*trespasses == (reason == Some(ErrorReason::OutOfBounds)), "a token opens its own run and no other");
    let Ok(reply) = &exchange.reply else {
        use ErrorReason::*;
        let expected = match reason.unwrap() {
            ToolDenied => kinds(run_id).any(|kind| matches!(kind, Kind::Denied(_))),
            UnknownDocument | UnknownItem => kinds(run_id).any(|kind| matches!(kind, Kind::Missed(_))),
            BudgetSpent => kept.records[run_id].run.steps >= kept.records[run_id].run.rules.as_ref().unwrap().max_steps,
            // A required claim may be out of scope, or no longer hold.
            InvalidField => matches!(request, Request::Start(_)),
            other => matches!(other, OutOfBounds | KeyReused | RunClosed | ActionEnded | StockOutOfRange),
        };
        return ensure(expected, "the error has no grounds");
    };
    match (request, reply) {
        (Request::Start(_), Reply::Start(_)) => ensure(kept.records.contains_key(run_id), "the run is lost"),
        (_, Reply::Attach(attached)) => recorded(Kind::Attached(attached.document.clone().unwrap())),
        (_, Reply::Read(page)) => recorded(Kind::Read(page.document.clone().unwrap())),
        (Request::Search(sent), Reply::Search(found)) => {
            let document_ids = found.hits.iter().map(|hit| hit.document.clone().unwrap().id).collect();
            recorded(Kind::Searched(event::Searched { query: sent.query.clone(), document_ids }));
        }
        (Request::Reserve(sent), Reply::Reserve(reply)) => match reply.result.clone().unwrap() {
            reserve_response::Result::Shortage(shortage) => recorded(Kind::Shortage(shortage)),
            reserve_response::Result::Receipt(receipt) => {
                ensure((&receipt.item_id, receipt.quantity) == (&sent.item_id, sent.quantity), "another's receipt");
                let key = match sent.idempotency_key.as_str() {
                    "" => format!("{} of {}", sent.quantity, sent.item_id),
                    key => key.to_owned(),
                };
                effects.note(format!("Reserve {key} in {run_id}"), receipt.id.clone(), reply.replayed);
                recorded(Kind::Reserved(Receipt { released: false, ..receipt }));
            }
        },
        (Request::Begin(sent), Reply::Begin(reply)) => {
            let action = reply.action.clone().unwrap();
            ensure((&action.tool, &action.arguments_json) == (&sent.tool, &sent.arguments_json), "another's action");
            effects.note(format!("Begin {} in {run_id}", sent.idempotency_key), action.id.clone(), reply.replayed);
            recorded(Kind::Action(action));
        }
        (Request::End(sent), Reply::End(reply)) => {
            ensure(reply.action.as_ref().unwrap().state == sent.state, "it ended in the other state");
            recorded(Kind::Action(reply.action.clone().unwrap()));
        }
        (Request::Release(sent), Reply::Release(reply)) => {
            let receipt = reply.receipt.clone().unwrap();
            effects.note(format!("Release {}", sent.receipt_id), format!("release of {}", receipt.id), reply.replayed);
            ensure(kinds(&receipt.run_id).any(|kind| *kind == Kind::Released(receipt.clone())), "the release is lost");
        }
        (Request::Adjust(sent), Reply::Adjust(reply)) => {
            let Stock { item_id, available, revision } = reply.stock.as_ref().unwrap();
            let key = format!("Adjust {} of {item_id}", sent.idempotency_key);
            effects.note(key, format!("revision {revision} of {item_id}"), reply.replayed);
            let entry = kept.ledger.iter().find(|entry| (&entry.item_id, entry.revision) == (&sent.item_id, *revision));
            let amounts = entry.map(|entry| (entry.delta, entry.remaining));
            ensure(amounts == Some((sent.delta.into(), *available)), "the adjustment is lost");
        }
        (_, Reply::Publish(reply)) => {
            let identity = |document: &Document| (document.id.clone(), document.version, document.sha256.clone());
            ensure(
                kept.documents.iter().any(|kept| identity(kept) == identity(&reply.documents[0])),
                "a version is lost",
            );
        }
        (Request::Verify(sent), Reply::Verify(reply)) => {
            for (claim, check) in sent.claims.iter().zip(&reply.checks) {
                let is_exact = check.citation.as_ref().is_some_and(|citation| is_as_claimed(citation, claim));
                ensure(is_exact || check.verdict() == Verdict::NotCurrent, "a fact that was read does not verify");
            }
        }
        (Request::Finalize(sent), Reply::Finalize(reply)) => {
            reply.conclusion.iter().for_each(|conclusion| recorded(Kind::Concluded(conclusion.clone())));
            if reply.accepted {
                check_acceptance(sent, reply.conclusion.as_ref().unwrap(), &kept.records[run_id].run, ensure);
            } else {
                recorded(Kind::Refused(event::Refused { outcome: sent.outcome, refusals: reply.refusals.clone() }));
                let is_bare = sent.claims.is_empty() && sent.actions.is_empty() && sent.findings.is_empty();
                ensure(!is_bare || sent.outcome() != Outcome::Abstain, "ABSTAIN was refused");
            }
        }
        _ => {}
    }
}

fn is_as_claimed(citation: &Citation, claim: &Claim) -> bool {
    (&citation.document_id, &citation.quote) == (&claim.document_id, &claim.quote)
        && (claim.sha256.is_empty() || claim.sha256 == citation.sha256)
}

/// What the audit cannot see, since the record does not hold the proposal.
fn check_acceptance(sent: &FinalizeRequest, conclusion: &Conclusion, run: &Run, ensure: impl Fn(bool, &str)) {
    let citations = &conclusion.citations;
    ensure(conclusion.outcome == sent.outcome, "another outcome was concluded");
    ensure(sent.keep_open || run.conclusion.as_ref() == Some(conclusion), "the run went on");
    let as_claimed = citations.iter().zip(&sent.claims).all(|(citation, claim)| is_as_claimed(citation, claim));
    ensure(sent.extract || (as_claimed && citations.len() == sent.claims.len()), "the citations are not the claims");
    if matches!(sent.outcome(), Outcome::Info | Outcome::Reserved | Outcome::Insufficient) {
        ensure(citations.iter().any(|citation| citation.document_id == sent.item_id), "another card was cited");
    }
    ensure(sent.outcome() != Outcome::Done || !sent.actions.is_empty(), "DONE names no action");
    for claim in &sent.actions {
        let succeeded = conclusion.actions.iter().filter(|action| {
            action.state() == ActionState::Succeeded
                && (&action.tool, &action.arguments_json) == (&claim.tool, &claim.arguments_json)
        });
        let claimed = sent.actions.iter().filter(|other| *other == claim);
        ensure(claimed.count() <= succeeded.count(), "a claimed action did not succeed");
    }
}

/// A call that took effect is replayed, even with the budget spent or the run closed.
fn check_retries_are_answered(log: &[Exchange]) {
    use ErrorReason::*;
    let took_effect = |exchange: &&Exchange| match &exchange.reply {
        Ok(Reply::Reserve(reply)) => matches!(reply.result, Some(reserve_response::Result::Receipt(_))),
        reply => matches!(reply, Ok(Reply::Begin(_) | Reply::End(_) | Reply::Adjust(_))),
    };
    let effective: Vec<&Call> = log.iter().filter(took_effect).map(|exchange| &exchange.call).collect();
    // These errors last, so the order in which a burst landed does not matter.
    for Exchange { call, reply, .. } in log {
        if reply.as_ref().is_err_and(|error| matches!(error.reason, RunClosed | BudgetSpent | KeyReused | ActionEnded))
        {
            assert!(!effective.contains(&call), "a retry was turned away: {call:?} got {reply:?}");
        }
    }
}

/// The request that closed a run gets its first answer, whatever has happened since.
async fn check_closing_replays(world: &World, kept: &Kept) {
    for Exchange { call, reply, .. } in &world.log {
        if let (Request::Finalize(sent), Ok(Reply::Finalize(first))) = (&call.request, reply)
            && first.conclusion.is_some()
            && !(first.accepted && sent.keep_open)
        {
            assert_eq!(call.send(&world.client).await, *reply, "a replay got another answer: {call:?}");
            assert_eq!(world.run(&call.run_id).await.unwrap(), kept.records[&call.run_id].run);
        }
    }
}
