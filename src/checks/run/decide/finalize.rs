//! Finalize: a proposal becomes a refusal or a conclusion, which is stored with all that it rested on.

use crate::{
    api::{
        error::Result,
        proto::{
            CheckReplyResponse, Claim, ClaimCheck, Conclusion, Decision, FinalizeRequest, FinalizeResponse, Outcome,
            Refusal,
            event::{Kind, Refused},
        },
        validate,
    },
    checks::run::{
        Entry, Language, NamedAction, Proposal, RULES_VERSION, Reads, RequiredFacts, Requirements, State, Step, Turn,
        conclusion::{self, Grounds},
        judge::judge,
    },
};

/// All that a proposal is judged by, beside the run's state.
pub struct FinalizeInputs<'a> {
    pub turn: &'a Turn,
    /// At least the card and what the claims cite.
    pub reads: &'a Reads,
    pub requirements: &'a Requirements,
    /// The proposal's, or those that were extracted for it.
    pub claims: &'a [Claim],
    /// One for each claim.
    pub checks: &'a [ClaimCheck],
    /// For each of the proposal's actions, the one that bears it out.
    pub named: &'a [Option<NamedAction>],
    /// The tools of the required actions that the outcome needs and the run lacks.
    pub missing_actions: &'a [String],
    /// The decision that the run's last event holds, if it was on this same request.
    pub previous: Option<&'a StoredDecision>,
    /// The check of the proposal's reply, if it has one.
    pub reply: Option<&'a CheckReplyResponse>,
}

/// A decision as it was stored. When a run is exhausted, it has both refusals and a conclusion.
pub struct StoredDecision {
    pub digest: Option<String>,
    pub decision: Decision,
    pub refusals: Vec<Refusal>,
    pub conclusion: Option<Conclusion>,
}

/// A stored decision that a request may be a retry of.
pub enum Earlier {
    /// It has the request's key, or closed the run on the same request.
    Final(StoredDecision),
    /// The run's last event, if that decided the same request.
    Previous(Option<StoredDecision>),
}

/// `with_key` finds the decision that accepted a key, and `at` the one that an event holds.
pub fn earlier_decision(
    state: &State,
    proposal: &Proposal,
    with_key: impl FnOnce(&str) -> Result<Option<StoredDecision>>,
    at: impl FnOnce(u32) -> Result<Option<StoredDecision>>,
) -> Result<Earlier> {
    if state.turns == 0 && state.refusals == 0 {
        return Ok(Earlier::Previous(None));
    }
    let key = &proposal.request.idempotency_key;
    if !key.is_empty()
        && let Some(stored) = with_key(key)?
    {
        return Ok(Earlier::Final(stored));
    }
    let last = at(if state.closed { state.last_conclusion } else { state.events })?;
    Ok(match last.filter(|last| last.digest.as_ref() == Some(&proposal.digest)) {
        Some(closing) if state.closed => Earlier::Final(closing),
        same => Earlier::Previous(same),
    })
}

/// The response to a proposal that `stored` has concluded, which nothing since can change.
pub fn replay(state: &State, proposal: &Proposal, stored: &StoredDecision) -> Result<FinalizeResponse> {
    validate::same_content([("the proposal", stored.digest.as_ref() == Some(&proposal.digest))])?;
    let Decision { mut checks, support, coverage, missing, mentions, .. } = stored.decision.clone();
    let accepted = stored.refusals.is_empty();
    if accepted {
        for (check, citation) in checks.iter_mut().zip(stored.conclusion.iter().flat_map(|drawn| &drawn.citations)) {
            check.citation = Some(citation.clone());
        }
    }
    let (refusals, conclusion) = (stored.refusals.clone(), stored.conclusion.clone());
    Ok(FinalizeResponse {
        accepted,
        refusals,
        conclusion,
        checks,
        support,
        coverage,
        missing,
        mentions,
        replayed: true,
        closed: state.closed,
    })
}

/// The conclusion's actions come without their arguments, which are stored apart.
pub fn finalize(state: &State, proposal: &Proposal, inputs: &FinalizeInputs<'_>) -> Step<FinalizeResponse> {
    try_finalize(state, proposal, inputs).unwrap_or_else(Step::from)
}

fn try_finalize(state: &State, proposal: &Proposal, inputs: &FinalizeInputs<'_>) -> Result<Step<FinalizeResponse>> {
    state.ensure_open()?;
    let verdicts = |checks: &[ClaimCheck]| checks.iter().map(|check| check.verdict).collect::<Vec<_>>();
    // A request without a known key is a retry only while its quotes and its reply stand as they did.
    let previous = inputs.previous.filter(|previous| verdicts(&previous.decision.checks) == verdicts(inputs.checks));
    if let Some(concluded) =
        previous.filter(|previous| previous.conclusion.is_some() && inputs.reply.is_none_or(|reply| reply.passed))
    {
        return Ok(Step::unrecorded(replay(state, proposal, concluded)));
    }
    let mut response = judge(state, proposal, inputs)?;
    if previous.is_some_and(|previous| previous.refusals == response.refusals) {
        response.replayed = true;
        return Ok(Step::unrecorded(conclusion::fit(response, inputs.turn)));
    }

    let (request, is_last_chance) = (&proposal.request, !state.has_steps_left());
    response.closed = if response.accepted { proposal.ends(state) } else { is_last_chance };
    let (turn, reads, language) = (inputs.turn, inputs.reads, proposal.language);
    if response.accepted {
        let citations = inputs.checks.iter().filter_map(|check| check.citation.clone()).collect();
        response.conclusion = Some(conclusion::draw(
            &Grounds { state, turn, reads, request, named: inputs.named, mentions: &response.mentions },
            citations,
            language,
        ));
    } else if is_last_chance {
        response.conclusion = Some(conclude_alone(state, turn, Outcome::Exhausted, language));
    }
    let response = conclusion::fit(response, turn)?;
    let has_required_claims = proposal.required_facts(state) != RequiredFacts::Nothing
        || (proposal.weighs_required_claims(state) && inputs.requirements.are_met_by(inputs.checks));
    let decision = Decision {
        // A conclusion has the citations.
        checks: if response.accepted {
            response.checks.iter().map(without_citation).collect()
        } else {
            response.checks.clone()
        },
        support: response.support,
        coverage: response.coverage,
        missing: response.missing.clone(),
        card: reads.card(&request.item_id).cloned(),
        action_ids: inputs
            .named
            .iter()
            .map(|named| named.as_ref().map(|named| named.id.clone()).unwrap_or_default())
            .collect(),
        required_actions_met: proposal.needs_required_actions(state) && inputs.missing_actions.is_empty(),
        required_claims_met: response.accepted && has_required_claims,
        questions_answered: response.accepted && request.answers.len() == state.rules.questions.len(),
        mentions: response.mentions.clone(),
        settings: inputs.reply.and_then(|reply| reply.settings.clone()),
        renewed: response.accepted && proposal.holds_key && !response.closed,
        ..blank_decision(state)
    };
    Ok(Step { entries: entries(state, proposal, &response, decision), reply: Ok(response) })
}

fn without_citation(check: &ClaimCheck) -> ClaimCheck {
    ClaimCheck { citation: None, message: check.message.clone(), candidates: check.candidates.clone(), ..*check }
}

fn entries(state: &State, proposal: &Proposal, response: &FinalizeResponse, decision: Decision) -> Vec<Entry> {
    let entry = |kind: Kind, decision| Entry {
        digest: Some(proposal.digest.clone()),
        decision: Some(Box::new(decision)),
        ..kind.into()
    };
    let request = &proposal.request;
    let concluded = response.conclusion.clone().map(Kind::Concluded);
    match concluded {
        Some(concluded) if response.accepted => {
            let decision = Decision { proposal: Some(request.clone()), closed: response.closed, ..decision };
            let key = Some(request.idempotency_key.clone()).filter(|key| !key.is_empty());
            vec![Entry { key, ..entry(concluded, decision) }]
        }
        exhausted => {
            let (kept, abridged) = proposal.abridged();
            let refused = Kind::Refused(Refused { outcome: request.outcome, refusals: response.refusals.clone() });
            let mut entries = vec![entry(refused, Decision { proposal: Some(kept), abridged, ..decision })];
            if let Some(exhausted) = exhausted {
                entries.push(entry(exhausted, Decision { closed: true, ..blank_decision(state) }));
            }
            entries
        }
    }
}

/// Closes a run that was open in a backup. The copy may lack its later effects, so all that can be said is UNCONFIRMED.
pub fn close_restored(state: &State, mut turn: Turn) -> Step<()> {
    turn.restored = true;
    let conclusion = Some(conclude_alone(state, &turn, Outcome::Unconfirmed, Language::English));
    let response = match conclusion::fit(FinalizeResponse { conclusion, ..FinalizeResponse::default() }, &turn) {
        Ok(response) => response,
        Err(error) => return error.into(),
    };
    let decision = Some(Box::new(Decision { closed: true, ..blank_decision(state) }));
    let concluded = Entry { decision, ..Kind::Concluded(response.conclusion.unwrap_or_default()).into() };
    Step { entries: vec![Kind::Restored(true).into(), concluded], reply: Ok(()) }
}

/// A conclusion that nobody proposed.
fn conclude_alone(state: &State, turn: &Turn, outcome: Outcome, language: Language) -> Conclusion {
    let request = &FinalizeRequest { outcome: outcome.into(), ..FinalizeRequest::default() };
    conclusion::draw(
        &Grounds { state, turn, reads: &Reads::default(), request, named: &[], mentions: &[] },
        Vec::new(),
        language,
    )
}

fn blank_decision(state: &State) -> Decision {
    Decision { rules_version: RULES_VERSION, turn: state.turns + 1, ..Decision::default() }
}
