//! Compares what the server stored with what its callers were told.

use std::collections::{BTreeMap, BTreeSet};

use evidenced::api::{
    error::ErrorReason,
    proto::{event::Kind, *},
};

use crate::{
    call::{Call, Reply, Request},
    chat,
    dump::{Dump, RunRecord},
    operations,
    samples::DECLINED,
    world::{Exchange, World},
};

pub async fn check(world: &World, dump: &Dump) {
    let mut effects = Effects::default();
    for exchange in &world.log {
        if !is_too_large_for_closed_run(&world.log, exchange) && !operations::judges(&world.log, dump, exchange) {
            check_reply(dump, exchange, &mut effects);
        }
    }
    for Receipt { id, .. } in dump.records.values().flat_map(operations::released_by_expiry) {
        effects.note(format!("Release {id}"), format!("release of {id}"), true);
    }
    effects.check_none_is_unasked(dump);
    check_retries_are_answered(&world.log);
    check_closing_replays(world, dump).await;
    for record in dump.records.values() {
        assert!(record.run.closed, "no outcome closed {}", record.run.id);
        if record.run.erase_time.is_none() {
            chat::check_appended_once(&world.log, record);
        }
    }
}

/// Such a request gets its error, and leaves nothing on the record.
fn is_too_large_for_closed_run(log: &[Exchange], exchange: &Exchange) -> bool {
    let has_closed = |other: &Exchange| {
        other.round <= exchange.round
            && other.call.run_id == exchange.call.run_id
            && matches!(&other.reply, Ok(Reply::Finalize(reply)) if reply.closed)
    };
    exchange.reply.as_ref().is_err_and(|error| error.reason == ErrorReason::LimitExceeded) && log.iter().any(has_closed)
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
    fn check_none_is_unasked(&self, dump: &Dump) {
        let in_records = dump.records.values().flat_map(|record| &record.events).filter(|event| match &event.kind {
            Some(Kind::Action(action)) => action.state() == ActionState::Pending && !action.appended,
            Some(Kind::Concluded(conclusion)) => {
                conclusion.outcome() != Outcome::Exhausted && !key_of(event).is_empty()
            }
            kind => matches!(kind, Some(Kind::Reserved(_) | Kind::Released(_) | Kind::Adopted(_))),
        });
        let adjustments = dump.ledger.iter().filter(|entry| entry.receipt_id.is_empty());
        assert_eq!(in_records.count() + adjustments.count(), self.by_key.len(), "effects kept, and keys answered");
        assert_eq!(self.by_key.values().collect::<BTreeSet<_>>().len(), self.by_key.len(), "two keys share an effect");
    }
}

fn check_reply(dump: &Dump, exchange: &Exchange, effects: &mut Effects) {
    let Call { run_id, request, .. } = &exchange.call;
    let ensure = |holds: bool, what: &str| assert!(holds, "{what}: {exchange:#?}");
    let kinds = |run_id: &str| {
        let events = dump.records.get(run_id).into_iter().flat_map(|record| &record.events);
        events.filter_map(|event| event.kind.as_ref())
    };
    let recorded = |kind: Kind| ensure(kinds(run_id).any(|stored| *stored == kind), "the reply is not in the record");
    let reason = exchange.reply.as_ref().err().map(|error| error.reason);
    let Ok(reply) = &exchange.reply else {
        use ErrorReason::*;
        let has_refused_action = |tool: &str| {
            let is_refused = |action: &Action| action.refused || (action.appended && action.error.contains("budget"));
            kinds(run_id).any(|kind| matches!(kind, Kind::Action(action) if is_refused(action) && action.tool == tool))
        };
        let expected = match reason.unwrap() {
            ToolDenied => kinds(run_id).any(|kind| matches!(kind, Kind::Denied(_))),
            UnknownDocument | UnknownItem => kinds(run_id).any(|kind| matches!(kind, Kind::Missed(_))),
            BudgetSpent | LimitExceeded => match request {
                Request::Begin(sent) => has_refused_action(&sent.tool),
                Request::Reserve(_) => has_refused_action("reserve"),
                _ => dump.records[run_id].run.steps >= dump.records[run_id].run.rules.as_ref().unwrap().max_steps,
            },
            // A required claim may be out of scope, or no longer hold.
            InvalidField => matches!(request, Request::Start(_)),
            other => matches!(other, KeyReused | RunClosed | ActionEnded | StockOutOfRange),
        };
        return ensure(expected, "the error has no grounds");
    };
    match (request, reply) {
        (Request::Start(_), Reply::Start(_)) => ensure(dump.records.contains_key(run_id), "the run is lost"),
        (_, Reply::Attach(attached)) => recorded(Kind::Attached(attached.document.clone().unwrap())),
        (_, Reply::Read(page)) => {
            let read = page.document.clone().map(Kind::Read);
            let is_recorded =
                dump.records[run_id].events.iter().any(|event| event.kind == read && event.stock == page.stock);
            ensure(is_recorded, "the document and its stock are not in the record");
        }
        (Request::Search(sent), Reply::Search(found)) => {
            let document_ids = found.hits.iter().map(|hit| hit.document.clone().unwrap().id).collect();
            recorded(Kind::Searched(event::Searched { query: sent.query.clone(), document_ids }));
        }
        (Request::Reserve(sent), Reply::Reserve(reply)) => match reply.result.clone().unwrap() {
            reserve_response::Result::Shortage(shortage) => recorded(Kind::Shortage(shortage)),
            reserve_response::Result::Receipt(receipt) => {
                ensure((&receipt.item_id, receipt.quantity) == (&sent.item_id, sent.quantity), "another's receipt");
                let key = match sent.idempotency_key.as_str() {
                    "" => {
                        ensure(!receipt.released, "a released receipt was replayed without a key");
                        &receipt.id
                    }
                    key => key,
                };
                effects.note(format!("Reserve {key} in {run_id}"), receipt.id.clone(), reply.replayed);
                recorded(Kind::Reserved(Receipt { released: false, ..receipt }));
            }
        },
        (Request::Begin(sent), Reply::Begin(reply)) => {
            let action = reply.action.clone().unwrap();
            let [stored, asked] = [&action.arguments_json, &sent.arguments_json].map(|json| json.replace("1.0", "1"));
            ensure(action.tool == sent.tool && stored == asked, "another's action");
            effects.note(format!("Begin {} in {run_id}", sent.idempotency_key), action.id.clone(), reply.replayed);
            recorded(match action.appended && action.state() == ActionState::Pending {
                true => Kind::Adopted(Action { arguments_json: String::new(), ..action }),
                false => Kind::Action(action),
            });
        }
        (Request::End(sent), Reply::End(reply)) => {
            let expected = match sent.state() {
                ActionState::Unspecified if sent.result == DECLINED => ActionState::Failed,
                ActionState::Unspecified => ActionState::Succeeded,
                state => state,
            };
            // Without a state, a later EndAction may just be told how the action ended.
            let action = reply.action.as_ref().unwrap();
            let ended_before = sent.state() == ActionState::Unspecified && action.result != sent.result;
            ensure(ended_before || action.state() == expected, "it ended in the other state");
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
            let entry = dump.ledger.iter().find(|entry| (&entry.item_id, entry.revision) == (&sent.item_id, *revision));
            let amounts = entry.map(|entry| (entry.delta, entry.remaining));
            ensure(amounts == Some((sent.delta.into(), *available)), "the adjustment is lost");
        }
        (_, Reply::Publish(reply)) => {
            let identity = |document: &Document| (document.id.clone(), document.version, document.sha256.clone());
            ensure(
                dump.documents.iter().any(|stored| identity(stored) == identity(&reply.documents[0])),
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
            ensure(chat::is_judged_rightly(sent, reply, &dump.records[run_id]), "the reply was misjudged");
            if reply.accepted {
                check_acceptance(exchange, sent, reply, &dump.records[run_id], effects);
            } else {
                recorded(Kind::Refused(event::Refused { outcome: sent.outcome, refusals: reply.refusals.clone() }));
                let is_bare = sent.claims.is_empty()
                    && sent.actions.is_empty()
                    && sent.findings.is_empty()
                    && sent.reply.is_empty();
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

fn key_of(event: &Event) -> &str {
    event.decision.as_ref().and_then(|decision| decision.proposal.as_ref()).map_or("", |sent| &sent.idempotency_key)
}

/// What the audit cannot see: what was really sent, and by whom.
fn check_acceptance(
    exchange: &Exchange,
    sent: &FinalizeRequest,
    reply: &FinalizeResponse,
    record: &RunRecord,
    effects: &mut Effects,
) {
    let ensure = |holds: bool, what: &str| assert!(holds, "{what}: {exchange:#?}");
    let conclusion = reply.conclusion.as_ref().unwrap();
    // The server clears an item that the outcome ignores.
    let normalized = |request: &FinalizeRequest| FinalizeRequest {
        run_id: String::new(),
        item_id: String::new(),
        ..request.clone()
    };
    let proposal = Some(normalized(sent));
    let decisions: Vec<&Decision> = (record.events.iter())
        .filter(|event| matches!(&event.kind, Some(Kind::Concluded(stored)) if stored == conclusion))
        .filter_map(|event| {
            event.decision.as_ref().filter(|decision| decision.proposal.as_ref().map(normalized) == proposal)
        })
        .collect();
    ensure(!decisions.is_empty(), "no decision holds the proposal");
    if !sent.idempotency_key.is_empty() {
        let key = format!("Finalize {} in {}", sent.idempotency_key, record.run.id);
        effects.note(key, format!("turn {} of {}", decisions[0].turn, record.run.id), reply.replayed);
    }
    if !reply.replayed {
        let renews = sent.keep_open && exchange.call.token.is_none();
        let agrees = decisions.iter().any(|decision| (decision.renewed, decision.closed) == (renews, reply.closed));
        ensure(agrees, "keep_open with the key renews the budget, and nothing else does");
    }
    ensure(sent.keep_open || (reply.closed && record.run.conclusion.as_ref() == Some(conclusion)), "the run went on");
    let as_claimed = conclusion.citations.iter().zip(&sent.claims).all(|(cited, claim)| is_as_claimed(cited, claim));
    ensure(as_claimed, "the citations are not the claims");
}

/// A call with a key that took effect is replayed from then on, even with the budget spent or the run closed.
fn check_retries_are_answered(log: &[Exchange]) {
    use ErrorReason::*;
    let took_effect = |exchange: &&Exchange| match (&exchange.call.request, &exchange.reply) {
        (Request::Reserve(sent), Ok(Reply::Reserve(reply))) => {
            !sent.idempotency_key.is_empty() && matches!(reply.result, Some(reserve_response::Result::Receipt(_)))
        }
        (Request::Finalize(sent), Ok(Reply::Finalize(reply))) => reply.accepted && !sent.idempotency_key.is_empty(),
        (_, reply) => matches!(reply, Ok(Reply::Begin(_) | Reply::End(_) | Reply::Adjust(_))),
    };
    let effective: Vec<&Exchange> = log.iter().filter(took_effect).collect();
    for Exchange { call, reply, round } in log {
        if reply.as_ref().is_err_and(|error| matches!(error.reason, RunClosed | BudgetSpent | KeyReused | ActionEnded))
        {
            let was_answered = effective.iter().any(|first| first.round < *round && first.call == *call);
            assert!(!was_answered, "a retry was turned away: {call:?} got {reply:?}");
        }
    }
}

/// The request that closed a run gets its first answer, whatever has happened since.
async fn check_closing_replays(world: &World, dump: &Dump) {
    for Exchange { call, reply, .. } in &world.log {
        if let Ok(Reply::Finalize(first)) = reply
            && first.closed
        {
            let expected = match operations::barrier(&world.log, dump, call) {
                Some(reason) => Err(reason),
                None => Ok(Reply::Finalize(FinalizeResponse { replayed: true, ..*first.clone() }.into())),
            };
            let replay = call.send(&world.executor).await.map_err(|error| error.reason);
            assert_eq!(replay, expected, "a replay got another answer: {call:?}");
            assert_eq!(world.run(&call.run_id).await.unwrap(), dump.records[&call.run_id].run);
        }
    }
}
