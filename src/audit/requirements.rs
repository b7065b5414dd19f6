//! Which of the rules' requirements a conclusion has to meet, and whether its decision says so.

use super::{Check, context::AuditContext, outcome, violations::Violations};
use crate::api::proto::{Conclusion, Decision, Outcome};

/// The run's required claims, its required actions, and an answer to each of its questions.
#[derive(Clone, Copy, Default)]
pub struct Requirements {
    pub claims: bool,
    pub actions: bool,
    pub answers: bool,
}

impl Requirements {
    /// What the conclusion is held to: what its outcome needs, and what its decision says that it met.
    pub fn of(context: &AuditContext<'_>, conclusion: &Conclusion, decision: Option<&Decision>) -> Self {
        use Outcome::*;
        let outcome = conclusion.outcome();
        // A reply that closes the run has to make up what no turn has delivered.
        let is_last_reply = outcome == Replied && decision.is_some_and(|decision| decision.closed);
        Self {
            claims: outcome::is_about_a_card(outcome)
                || matches!(outcome, Answered | Done)
                || (is_last_reply && !context.delivered.claims)
                || decision.is_some_and(|decision| decision.required_claims_met),
            actions: matches!(outcome, Reserved | Done) || is_last_reply,
            answers: outcome == Answered || (is_last_reply && !context.delivered.answers),
        }
    }

    /// What a conclusion that was held to these has delivered.
    pub fn met_by(self, context: &AuditContext<'_>, conclusion: &Conclusion) -> Self {
        Self { answers: answers_each_question(context, conclusion), ..self }
    }

    pub fn add(&mut self, other: Self) {
        self.claims |= other.claims;
        self.actions |= other.actions;
        self.answers |= other.answers;
    }

    /// That the decision records exactly these as met.
    pub fn check_recorded(self, decision: &Decision, violations: &mut Violations<'_>) {
        for (name, agrees) in [
            ("required claims", self.claims == decision.required_claims_met),
            ("required actions", self.actions == decision.required_actions_met),
            ("questions", self.answers == decision.questions_answered),
        ] {
            violations.require(agrees, Check::Decision, format_args!("it is wrong about the {name}"));
        }
    }
}

pub fn answers_each_question(context: &AuditContext<'_>, conclusion: &Conclusion) -> bool {
    let mut answered: Vec<usize> = conclusion.answers.iter().map(|answer| answer.question as usize).collect();
    answered.sort_unstable();
    answered.into_iter().eq(1..=context.rules.questions.len())
}
