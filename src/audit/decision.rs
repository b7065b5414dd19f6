//! Verifies what a decision says that it rested on.

use std::{collections::BTreeSet, ops::RangeInclusive};

use super::{
    Check,
    actions::ActionFacts,
    context::AuditContext,
    history::ActionSummary,
    outcome::{self, VersionedFacts},
    violations::Violations,
};
use crate::api::proto::{ActionClaim, ActionState, Conclusion, Decision, FinalizeRequest, Outcome, Ratio, event::Kind};

const RULES_VERSION: u32 = 3;
/// Version 1 stored no decisions. Version 3 changed how a reply and a tool's result are judged, and the audit takes
/// both of those from the record, so it verifies 2 and 3 alike.
const STORED_VERSIONS: RangeInclusive<u32> = 2..=RULES_VERSION;

/// What a conclusion with a decision rests on, as far as the record bears that out.
#[derive(Default)]
pub struct VerifiedDecision<'a> {
    /// Its id and hash.
    pub card: Option<(&'a str, &'a str)>,
    pub named: BTreeSet<usize>,
    pub replaced: BTreeSet<usize>,
}

/// That the event has a decision if it should, of known rules and for this turn.
pub fn check_heading(
    context: &AuditContext<'_>,
    kind: &Kind,
    decision: Option<&Decision>,
    violations: &mut Violations<'_>,
) {
    let mut require = |holds: bool, cause: &str| violations.require(holds, Check::Decision, cause);
    let proposed = match kind {
        _ if context.is_migrated() => None,
        Kind::Refused(refused) => Some(refused.outcome()),
        Kind::Concluded(conclusion) => Some(conclusion.outcome()),
        _ => None,
    };
    let (Some(outcome), Some(decision)) = (proposed, decision) else {
        require(proposed.is_none(), "it lacks its decision");
        return require(decision.is_none(), "it has a decision that it cannot have");
    };
    require(STORED_VERSIONS.contains(&decision.rules_version), "its decision names unknown rules");
    require(decision.turn == context.history.conclusions + 1, "its decision is of another turn");
    let agrees = match &decision.proposal {
        Some(proposal) => proposal.outcome() == outcome && outcome != Outcome::Exhausted,
        None => (context.history.restored && outcome == Outcome::Unconfirmed) || outcome == Outcome::Exhausted,
    };
    require(agrees, "its outcome is not the one that was proposed");
    if matches!(kind, Kind::Refused(_)) {
        require(!decision.required_claims_met && !decision.questions_answered, "a refusal delivered claims or answers");
    }
}

pub fn verify<'a>(
    context: &AuditContext<'_>,
    conclusion: &Conclusion,
    decision: &'a Decision,
    violations: &mut Violations<'_>,
) -> VerifiedDecision<'a> {
    let mut verified = VerifiedDecision::default();
    let Some(proposal) = &decision.proposal else { return verified };
    check_summary(conclusion, decision, proposal, violations);
    if outcome::is_about_a_card(conclusion.outcome()) {
        let last_read = context.history.reads.get(&proposal.item_id).map(|reads| &reads.last_sha256);
        let card = decision.card.as_ref().filter(|card| card.id == proposal.item_id && Some(&card.sha256) == last_read);
        violations.require(card.is_some(), Check::Decision, "its card is not the proposed item's, as last read");
        verified.card = card.map(|card| (card.id.as_str(), card.sha256.as_str()));
    }
    for ((claim, id), number) in proposal.actions.iter().zip(&decision.action_ids).zip(1..) {
        if let Err(cause) = verified.add_action(context, id, claim) {
            violations.add(Check::Decision, format_args!("claimed action {number}: {cause}"));
        }
    }
    verified
}

fn check_summary(
    conclusion: &Conclusion,
    decision: &Decision,
    proposal: &FinalizeRequest,
    violations: &mut Violations<'_>,
) {
    let mut require = |holds: bool, cause: &str| violations.require(holds, Check::Decision, cause);
    let is_whole = |ratio: Option<Ratio>| ratio.is_none_or(|ratio| ratio.met == ratio.total);
    let lacks_nothing = is_whole(decision.support) && is_whole(decision.coverage) && decision.missing.is_empty();
    require(lacks_nothing, "it was accepted with a claim unsupported or a fact missing");
    require(
        proposal.actions.len() == decision.action_ids.len(),
        "it does not name one action for each that was claimed",
    );
    let cites_each = proposal.extract || proposal.claims.len() == conclusion.citations.len();
    require(cites_each, "it does not have one citation for each claim");
    let says_the_same = proposal.findings == conclusion.findings && proposal.answers == conclusion.answers;
    require(says_the_same, "its findings or answers are not the proposal's");
}

impl VerifiedDecision<'_> {
    fn add_action(&mut self, context: &AuditContext<'_>, id: &str, claim: &ActionClaim) -> Result<(), &'static str> {
        let history = &context.history;
        let (index, summary) = history.action(id).ok_or("the run has no such action")?;
        if !self.named.insert(index) {
            return Err("its action bears out another claim too");
        }
        if summary.action.state() != ActionState::Succeeded {
            return Err("its action had not succeeded");
        }
        let Some(Kind::Action(action)) = (context.input.event_at)(summary.sequence).and_then(|event| event.kind) else {
            return Err("its action's event is missing");
        };
        if !context.facts_of(&action, !claim.result_json.is_empty()).bear_out(&ActionFacts::claimed(claim)) {
            return Err("its action has another tool, other arguments or another result");
        }
        for id in &claim.replaces {
            let (earlier, ActionSummary { action: first, .. }) = history.action(id).ok_or("it replaces no action")?;
            if earlier >= index || first.state() != ActionState::Failed || first.tool != action.tool {
                return Err("what it replaces is no earlier failure of the same tool");
            }
            self.replaced.insert(earlier);
        }
        Ok(())
    }

    pub fn facts(&self, context: &AuditContext<'_>) -> VersionedFacts {
        let turn = &context.history.turn;
        VersionedFacts {
            has_action_for_done: !self.named.is_disjoint(&turn.actions),
            failure_stands: turn.failures.has_denial()
                || !turn.short_items.is_empty()
                || turn.failures.standing_actions().any(|failed| !self.replaced.contains(&failed)),
        }
    }
}
