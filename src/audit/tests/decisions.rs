//! Records of version 2: a decision is verified, never trusted.

use super::{
    failed,
    fixture::{CARD, FACTS, action, card, cite},
};
use crate::{
    api::{
        clock::timestamp,
        proto::{ActionState::*, event::Kind, *},
    },
    audit::{ArchivedVersion, Check, MemoryArchive, audit_run, text::sha256},
};

const RESULT: &str = r#"{"refunded":80}"#;

/// An open run, recorded as an honest server would. Event `n` happens at the time `10 * n`.
#[derive(Default)]
pub struct Conversation {
    pub rules: Rules,
    pub steps: u32,
    turns: u32,
    pub events: Vec<Event>,
    /// This turn's.
    pub actions: Vec<Action>,
    versions: Vec<ArchivedVersion>,
    pub closed: bool,
}

impl Conversation {
    pub fn record(&mut self, kind: Kind, decision: Option<Decision>) {
        let sequence = self.events.len() as u32 + 1;
        self.events.push(Event {
            stock: None,
            sequence,
            time: Some(timestamp(i64::from(sequence) * 10)),
            kind: Some(kind),
            decision,
        });
    }

    pub fn act(&mut self, id: &str, arguments: &str, state: ActionState) {
        self.steps += 1;
        self.record(Kind::Action(action(id, arguments, Pending)), None);
        let ended = Action { result: RESULT.into(), result_document_id: "@1".into(), ..action(id, arguments, state) };
        if self.events.len() == 1 {
            self.record(Kind::Attached(Document { id: "@1".into(), sha256: sha256(RESULT), ..card() }), None);
        }
        self.record(Kind::Action(ended.clone()), None);
        self.actions.push(ended);
    }

    pub fn conclude(&mut self, outcome: Outcome, named: &[&str]) -> (&mut Conclusion, &mut Decision) {
        (self.steps, self.turns) = (self.steps + 1, self.turns + 1);
        let actions = named.iter().map(|_| ActionClaim { tool: "refund".into(), ..Default::default() }).collect();
        let proposal = FinalizeRequest { outcome: outcome.into(), actions, keep_open: true, ..Default::default() };
        let decision = Decision {
            rules_version: 3,
            turn: self.turns,
            required_actions_met: outcome == Outcome::Done,
            required_claims_met: matches!(outcome, Outcome::Done | Outcome::Info),
            questions_answered: self.rules.questions.is_empty(),
            proposal: Some(proposal),
            action_ids: named.iter().map(|id| id.to_string()).collect(),
            ..Default::default()
        };
        let actions = std::mem::take(&mut self.actions);
        self.record(
            Kind::Concluded(Conclusion { outcome: outcome.into(), actions, ..Default::default() }),
            Some(decision),
        );
        let Some(Event { kind: Some(Kind::Concluded(conclusion)), decision: Some(decision), .. }) =
            self.events.last_mut()
        else {
            panic!()
        };
        (conclusion, decision)
    }

    /// Reads the card, and concludes INFO at the time 20.
    pub fn inform(&mut self) -> &mut Decision {
        self.steps += 1;
        self.record(Kind::Read(card()), None);
        let (conclusion, decision) = self.conclude(Outcome::Info, &[]);
        conclusion.citations = FACTS.map(cite).into();
        decision.card = Some(card());
        let proposal = decision.proposal.as_mut().unwrap();
        (proposal.item_id, proposal.extract) = ("camera".into(), true);
        decision
    }
}

fn claim(decision: &mut Decision) -> &mut ActionClaim {
    &mut decision.proposal.as_mut().unwrap().actions[0]
}

#[track_caller]
pub fn check(expected: &[Check], script: impl FnOnce(&mut Conversation)) {
    let versions = vec![ArchivedVersion { document: card(), revoke_time: None }];
    let mut conversation = Conversation { versions, ..Default::default() };
    script(&mut conversation);
    let Conversation { rules, steps, events, versions, closed, .. } = conversation;
    let conclusion = events.iter().rev().find_map(|event| match &event.kind {
        Some(Kind::Concluded(conclusion)) => Some(conclusion.clone()),
        _ => None,
    });
    let mut archive = MemoryArchive::default();
    archive.add_text(CARD);
    archive.add_text(RESULT);
    versions.into_iter().for_each(|version| archive.add_version(version));
    let run = Run { id: "run".into(), rules: Some(rules), steps, closed, conclusion, ..Default::default() };
    let audit = audit_run(&super::fixture::summed_up(run, &events), &events, &[], &archive);
    assert_eq!(failed(&audit), expected, "{:#?}", audit.violations);
}

#[test]
fn a_failure_stands_until_equal_arguments_succeed_or_it_is_replaced() {
    for (retry, outcome, replaces, expected) in [
        (r#"{"n":1.0}"#, Outcome::Done, None, &[][..]),
        (r#"{"n":1.0}"#, Outcome::Partial, None, &[Check::Outcome]),
        (r#"{"n":2}"#, Outcome::Done, None, &[Check::Outcome]),
        (r#"{"n":2}"#, Outcome::Partial, None, &[]),
        (r#"{"n":2}"#, Outcome::Done, Some("a"), &[]),
        (r#"{"n":2}"#, Outcome::Done, Some("b"), &[Check::Outcome, Check::Decision]),
    ] {
        check(expected, |run| {
            run.act("a", r#"{"n":1}"#, Failed);
            run.act("b", retry, Succeeded);
            claim(run.conclude(outcome, &["b"]).1).replaces.extend(replaces.map(String::from));
        });
    }
}

#[test]
fn each_part_of_a_decision_is_verified() {
    let check_done = |expected: &[Check], doctor: fn(&mut Decision)| {
        check(expected, |run| {
            run.act("a", r#"{"n":1}"#, Succeeded);
            doctor(run.conclude(Outcome::Done, &["a"]).1);
        });
    };
    check_done(&[], |decision| claim(decision).result_json = r#"{"refunded":8e1}"#.into());
    check_done(&[Check::Outcome, Check::Decision], |decision| decision.action_ids[0] = "b".into());
    check_done(&[Check::Closing], |decision| decision.closed = true);
    check_done(&[], |decision| decision.rules_version = 2);
    let doctors: [fn(&mut Decision); 8] = [
        |decision| claim(decision).result_json = r#"{"refunded":120}"#.into(),
        |decision| claim(decision).arguments_json = r#"{"n":2}"#.into(),
        |decision| claim(decision).tool = "email".into(),
        |decision| decision.turn = 2,
        |decision| decision.rules_version = 1,
        |decision| decision.rules_version = 4,
        |decision| decision.coverage = Some(Ratio::of(0, 1)),
        |decision| decision.proposal.as_mut().unwrap().set_outcome(Outcome::Partial),
    ];
    doctors.into_iter().for_each(|doctor| check_done(&[Check::Decision], doctor));
    check(&[Check::Outcome, Check::Decision], |run| run.inform().card.as_mut().unwrap().sha256.clear());
    check(&[Check::Decision], |run| {
        run.inform();
        run.events[1].decision = None;
    });
}

#[test]
fn done_needs_an_action_of_its_turn_and_lists_the_earlier_ones_that_it_names() {
    for (named, lists_earlier, expected) in [
        (&["a", "b"][..], true, &[][..]),
        (&["b"], false, &[]),
        (&["a"], true, &[Check::Outcome]),
        (&["a", "b"], false, &[Check::Effects]),
        (&["b"], true, &[Check::Effects]),
    ] {
        check(expected, |run| {
            run.act("a", "{}", Succeeded);
            let earlier = run.conclude(Outcome::Done, &["a"]).0.actions.clone();
            if lists_earlier {
                run.actions = earlier;
            }
            run.act("b", "{}", Succeeded);
            run.conclude(Outcome::Done, named);
        });
    }
}

#[test]
fn only_a_renewal_gives_new_steps() {
    for (renewed, expected) in [(true, &[][..]), (false, &[Check::Steps, Check::Closing])] {
        check(expected, |run| {
            run.rules.max_steps = 2;
            run.inform().renewed = renewed;
            run.inform();
        });
    }
}

#[test]
fn a_refused_action_is_a_failure_that_stands() {
    for (outcome, expected) in [(Outcome::Partial, &[][..]), (Outcome::Done, &[Check::Outcome])] {
        check(expected, |run| {
            run.act("a", "{}", Succeeded);
            let refused = Action { refused: true, arguments_omitted: true, ..action("b", "", Failed) };
            run.record(Kind::Action(refused.clone()), None);
            run.actions.push(refused);
            run.steps += 1;
            run.conclude(outcome, &["a"]);
        });
    }
}

#[test]
fn time_orders_events_versions_and_revocations() {
    let successor = |from| {
        let document = Document { sha256: "other".into(), valid_from: Some(timestamp(from)), ..card() };
        ArchivedVersion { document, revoke_time: None }
    };
    let informed = |expected: &[Check], doctor: &dyn Fn(&mut Conversation)| {
        check(expected, |run| {
            run.inform();
            doctor(run);
        });
    };
    let stale = [Check::Support, Check::Coverage];
    informed(&stale, &|run| run.versions[0].revoke_time = Some(15));
    informed(&stale, &|run| run.versions.push(successor(20)));
    informed(&[], &|run| run.versions.push(successor(21)));
    informed(&[Check::Sequence], &|run| run.events[1].time = Some(timestamp(5)));
}
