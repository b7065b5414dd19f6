//! The step that fixes a proposal whose outcome the record does not bear out.

use super::{Call, judge::Case, outcome::Need};
use crate::api::{proto::ActionState, quoting};

impl Case<'_> {
    /// What is lacking, and what would fix it.
    pub(super) fn lack(&self, need: Need) -> String {
        let (item, fitting) = (quoting::name(&self.request.item_id), self.fitting_outcome());
        match need {
            Need::CardRead => format!("This run has not read the card {item}: read it first."),
            Need::Receipt => format!("This run holds no receipt for {item}: reserve it first, or propose {fitting}."),
            Need::Shortage if self.inputs.turn.calls.iter().any(|call| call.holds(&self.request.item_id)) => {
                format!("This turn's last try to reserve {item} succeeded: propose {fitting}.")
            }
            Need::Shortage => format!(
                "Only a reserve can show a shortage, and reading the stock cannot: reserve {item} in the quantity that \
                 was asked for, and propose INSUFFICIENT again if that meets one."
            ),
            Need::NamedAction => format!(
                "DONE must name, in `actions`, at least one action that succeeded in this turn: name one, or propose {fitting}."
            ),
            Need::Effect => format!("Nothing took effect in this turn, so it was not done in part: propose {fitting}."),
            Need::StandingFailure => {
                format!("No failure stands in this turn, so it did not fail in part: propose {fitting}.")
            }
            Need::Miss => "NOT_FOUND needs this turn's last search, read or reserve to have found nothing: search for \
                the name of what was asked for with the mode ALL_TERMS, and propose NOT_FOUND again if that has no hit. \
                If no hit is relevant, propose ABSTAIN."
                .to_owned(),
            Need::Denial => format!("No tool was refused in this turn: call the tool first, or propose {fitting}."),
            Need::FailedAction => format!("No action failed in this turn: call the tool first, or propose {fitting}."),
            Need::Doubt => format!("No action is pending, so the result is known: propose {fitting}."),
        }
    }

    /// The outcome that the turn's effects and failures call for.
    pub(super) fn fitting_outcome(&self) -> &'static str {
        let turn = self.inputs.turn;
        if turn.pending().next().is_some() {
            return "UNCONFIRMED";
        }
        let has_effect = turn.effects().next().is_some();
        match self.standing_failures.last() {
            Some(_) if has_effect => "PARTIAL",
            Some(Call::Short(_)) => "INSUFFICIENT",
            Some(Call::Denied(_)) => "DENIED",
            Some(_) => "FAILED",
            None if turn.calls.iter().any(|call| call.is_action_in(ActionState::Succeeded)) => "DONE",
            None if has_effect => "RESERVED",
            None if turn.miss.is_some() => "NOT_FOUND",
            None => "INFO or ANSWERED with quotes, or else ABSTAIN",
        }
    }
}
