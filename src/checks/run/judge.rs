//! The decision on a proposal: a function of its arguments, which returns every reason at once.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{
    actions,
    coverage::{Coverage, Passage, Requirements},
    outcome::{Claims, Demands, Effects, Facts, Pending},
    record::{Attempt, Record},
    report,
};
use crate::api::{
    error::Result,
    proto::{
        ActionClaim, AnswerStatus, Claim, ClaimCheck, FinalizeRequest, FinalizeResponse, Ratio, Refusal, RefusalReason,
        Rules, ShortName,
    },
    quoting,
};

/// How many faults of one reason a refusal spells out.
const FAULTS_SHOWN: usize = 8;

/// All that a decision rests on.
pub struct Case<'a> {
    pub rules: &'a Rules,
    pub record: &'a Record,
    pub proposal: &'a FinalizeRequest,
    pub demands: &'a Demands,
    pub requirements: &'a Requirements,
    /// The proposal's, or those that were extracted for it.
    pub claims: &'a [Claim],
    /// One for each claim.
    pub checks: &'a [ClaimCheck],
}

/// The response, without its checks and its conclusion.
pub fn judge(case: &Case<'_>) -> Result<FinalizeResponse> {
    let cited: Vec<_> = case.checks.iter().filter_map(|check| check.citation.as_ref()).map(Passage::cited).collect();
    let coverage = case.requirements.coverage(&cited)?;
    let mut faults = Faults::default();
    case.check_record(&mut faults);
    case.check_actions(&mut faults)?;
    case.check_claims(&mut faults);
    case.check_coverage(&coverage, &mut faults);
    let malformed = report::faults(&case.demands.report, case.proposal, case.claims.len(), case.rules.questions.len());
    faults.add(RefusalReason::MalformedReport, malformed);

    let refusals = faults.into_refusals();
    Ok(FinalizeResponse {
        accepted: refusals.is_empty(),
        refusals,
        support: Some(Ratio::of(cited.len(), case.claims.len())),
        coverage: Some(coverage.ratio),
        missing: coverage.missing,
        ..FinalizeResponse::default()
    })
}

impl Case<'_> {
    fn outcome(&self) -> &'static str {
        self.proposal.outcome().short_name()
    }

    fn check_record(&self, faults: &mut Faults) {
        let Self { record, proposal, demands, .. } = self;
        let outcome = self.outcome();
        let unmet = demands.needs.iter().filter(|need| !need.is_met(record, proposal));
        faults.add(RefusalReason::NotObserved, unmet.map(|need| need.lack(&quoting::name(&proposal.item_id))));

        if demands.effects == Effects::Zero {
            let hidden = record.effects().into_iter().map(|effect| {
                let effect = self.describe(effect);
                format!("{outcome} says that nothing changed, but {effect}: propose RESERVED, DONE or PARTIAL.")
            });
            faults.add(RefusalReason::HiddenEffect, hidden);
        }
        if demands.effects == Effects::AllWell {
            let truthful = if record.effects().is_empty() { "FAILED, INSUFFICIENT or DENIED" } else { "PARTIAL" };
            let hidden = record.standing_failures().into_iter().map(|failure| {
                let failure = self.describe(failure);
                format!(
                    "{outcome} says that all went well, but {failure}: succeed with that tool, or propose {truthful}."
                )
            });
            faults.add(RefusalReason::HiddenFailure, hidden);
        }
        if demands.pending == Pending::Blocks {
            let pending = record.pending().map(|action| {
                let tool = quoting::name(&action.tool);
                format!("The action {tool} ({}) has not ended: wait for it, or propose UNCONFIRMED.", action.id)
            });
            faults.add(RefusalReason::PendingAction, pending);
        }
    }

    fn describe(&self, attempt: &Attempt) -> String {
        match attempt {
            Attempt::Reserved(index) => {
                let receipt = &self.record.receipts[*index];
                format!("receipt {} reserved {} of {}", receipt.id, receipt.quantity, quoting::name(&receipt.item_id))
            }
            Attempt::Short(shortage) => format!("reserving {} met a shortage", quoting::name(&shortage.item_id)),
            Attempt::Denied(tool) => format!("the tool {} was refused", quoting::name(tool)),
            Attempt::Acted(index) => {
                let action = &self.record.actions[*index];
                let state = action.state().short_name().to_lowercase();
                format!("the action {} ({}) {state}", quoting::name(&action.tool), action.id)
            }
        }
    }

    fn check_actions(&self, faults: &mut Faults) -> Result<()> {
        let unmatched = |claims: &[ActionClaim]| -> Result<Vec<(usize, String)>> {
            let assigned = actions::assign(claims, &self.record.actions)?;
            let unmatched = claims.iter().zip(assigned).zip(1..).filter(|((_, action), _)| action.is_none());
            Ok(unmatched.map(|((claim, _), number)| (number, quoting::name(&claim.tool))).collect())
        };
        let unseen = unmatched(&self.proposal.actions)?.into_iter().map(|(number, tool)| {
            format!("Entry {number} of `actions` has no succeeded {tool} with those arguments: correct or remove it.")
        });
        faults.add(RefusalReason::NotObserved, unseen);
        if self.demands.effects == Effects::AllWell {
            let missing = unmatched(&self.rules.required_actions)?.into_iter().map(|(_, tool)| {
                format!("The run requires a succeeded {tool}, with the arguments that its rules give: do that first.")
            });
            faults.add(RefusalReason::MissingAction, missing);
        }
        Ok(())
    }

    fn check_claims(&self, faults: &mut Faults) {
        let outcome = self.outcome();
        if self.demands.claims == Claims::Barred && !self.claims.is_empty() {
            faults.add(RefusalReason::UnexpectedClaim, [format!("{outcome} takes no claims: send none.")]);
        }
        let named: HashSet<_> = self.rules.required_claims.iter().map(|claim| &claim.document_id).collect();
        let mut first_at = HashMap::new();
        for ((claim, check), number) in self.claims.iter().zip(self.checks).zip(1..) {
            match &check.citation {
                Some(citation) => {
                    let first = *first_at.entry(Passage::cited(citation)).or_insert(number);
                    let again = (first != number).then(|| format!("Claim {number} repeats claim {first}: remove it."));
                    faults.add(RefusalReason::DuplicateClaim, again);
                }
                None => {
                    let fault = format!("Claim {number} is {}: {}", check.verdict().short_name(), check.message);
                    faults.add(RefusalReason::UnsupportedClaim, [fault]);
                }
            }
            let source = check.citation.as_ref().map_or(&claim.document_id, |citation| &citation.document_id);
            let expected = source.is_empty() || *source == self.proposal.item_id || named.contains(source);
            if self.demands.facts == Facts::CardsAndRuns && !expected {
                let (source, card) = (quoting::name(source), quoting::name(&self.proposal.item_id));
                let fault = format!("Claim {number} is from {source}, but {outcome} is about {card}: remove it.");
                faults.add(RefusalReason::UnexpectedClaim, [fault]);
            }
        }
    }

    fn check_coverage(&self, coverage: &Coverage, faults: &mut Faults) {
        let answers = &self.proposal.answers;
        let found_nothing =
            !answers.is_empty() && answers.iter().all(|answer| answer.status() == AnswerStatus::NotFound);
        let needs_claim = match self.demands.claims {
            Claims::Needed => true,
            Claims::NeededIfFound => !found_nothing,
            Claims::Barred | Claims::Optional => false,
        };
        let Ratio { met, total } = coverage.ratio;
        let listed = coverage.missing.len() as u32;
        let bare = (needs_claim && self.claims.is_empty() && listed == 0)
            .then(|| format!("{} needs at least one claim: quote a document that this run has read.", self.outcome()));
        let uncited = (listed > 0).then(|| {
            format!("{met} of {total} required facts are cited: add those in `missing` to `claims`, or set `extract`.")
        });
        let unread = (met + listed < total).then(|| {
            let mut ids: Vec<_> =
                self.rules.required_claims.iter().map(|claim| quoting::name(&claim.document_id)).collect();
            ids.sort_unstable();
            ids.dedup();
            ids.truncate(FAULTS_SHOWN);
            format!(
                "{} of the facts that the run requires are in no current version that it has read: read {}. \
                 If a fact is no longer there, propose ABSTAIN.",
                total - met - listed,
                ids.join(", ")
            )
        });
        faults.add(RefusalReason::MissingFact, [bare, uncited, unread].into_iter().flatten());
    }
}

#[derive(Default)]
struct Faults(BTreeMap<RefusalReason, Vec<String>>);

impl Faults {
    fn add(&mut self, reason: RefusalReason, faults: impl IntoIterator<Item = String>) {
        for fault in faults {
            self.0.entry(reason).or_default().push(fault);
        }
    }

    fn into_refusals(self) -> Vec<Refusal> {
        let refusal = |(reason, mut faults): (RefusalReason, Vec<String>)| {
            if faults.len() > FAULTS_SHOWN {
                let rest = faults.split_off(FAULTS_SHOWN).len();
                faults.push(format!("There are {rest} more like these."));
            }
            Refusal { reason: reason.into(), message: faults.join(" ") }
        };
        self.0.into_iter().map(refusal).collect()
    }
}
