//! The outcome table: what each outcome asks of a run's record and of a proposal.

use super::record::{Attempt, Record};
use crate::api::proto::{ActionState, FinalizeRequest, Outcome};

/// One row of the table.
pub struct Demands {
    pub(super) needs: &'static [Need],
    pub(super) effects: Effects,
    pub(super) claims: Claims,
    pub facts: Facts,
    pub(super) report: Report,
    pub(super) pending: Pending,
}

/// Something that the record must show.
#[derive(Clone, Copy)]
pub(super) enum Need {
    CardRead,
    Receipt,
    Shortage,
    NamedAction,
    Effect,
    StandingFailure,
    Miss,
    Denial,
    FailedAction,
    Doubt,
}

/// What the outcome says of this turn's effects and failures.
#[derive(PartialEq)]
pub(super) enum Effects {
    Zero,
    Any,
    /// No failure stands, and the run's required actions have succeeded.
    AllWell,
}

#[derive(PartialEq)]
pub(super) enum Claims {
    Barred,
    Optional,
    Needed,
    /// Needed, unless there are answers and all are NOT_FOUND.
    NeededIfFound,
}

/// Whose required facts the claims must cover.
#[derive(Clone, Copy, PartialEq)]
pub enum Facts {
    Nobodys,
    Runs,
    /// Claims may then come only from the card and from documents that the rules name.
    CardsAndRuns,
}

/// Findings and answers.
#[derive(PartialEq)]
pub(super) enum Report {
    Absent,
    Allowed,
    /// With an answer to each of the run's questions.
    Complete,
}

/// Whether the outcome can be true while an action is pending.
#[derive(PartialEq)]
pub(super) enum Pending {
    Blocks,
    Tolerated,
}

impl Demands {
    /// `None` for what an agent cannot propose.
    #[rustfmt::skip]
    pub fn of(outcome: Outcome) -> Option<Self> {
        use {Claims::*, Effects::*, Facts::*, Need::*, Pending::*, Report::*};
        let row = |needs, effects, claims, facts, report, pending| Some(Self { needs, effects, claims, facts, report, pending });
        match outcome {
            //                           needs                       effects  claims         facts         report    pending
            Outcome::Info         => row(&[CardRead],                Zero,    Needed,        CardsAndRuns, Absent,   Blocks),
            Outcome::Reserved     => row(&[CardRead, Receipt],       AllWell, Needed,        CardsAndRuns, Absent,   Blocks),
            Outcome::Insufficient => row(&[CardRead, Shortage],      Zero,    Needed,        CardsAndRuns, Absent,   Blocks),
            Outcome::Answered     => row(&[],                        Zero,    NeededIfFound, Runs,         Complete, Blocks),
            Outcome::Done         => row(&[NamedAction],             AllWell, Optional,      Runs,         Allowed,  Blocks),
            Outcome::Partial      => row(&[Effect, StandingFailure], Any,     Optional,      Nobodys,      Allowed,  Blocks),
            Outcome::NotFound     => row(&[Miss],                    Zero,    Barred,        Nobodys,      Absent,   Blocks),
            Outcome::Denied       => row(&[Denial],                  Zero,    Barred,        Nobodys,      Absent,   Blocks),
            Outcome::Failed       => row(&[FailedAction],            Zero,    Barred,        Nobodys,      Absent,   Blocks),
            Outcome::Unconfirmed  => row(&[Doubt],                   Any,     Barred,        Nobodys,      Absent,   Tolerated),
            Outcome::Abstain      => row(&[],                        Any,     Barred,        Nobodys,      Absent,   Tolerated),
            Outcome::Unspecified | Outcome::Exhausted => None,
        }
    }
}

impl Need {
    pub(super) fn is_met(self, record: &Record, proposal: &FinalizeRequest) -> bool {
        let item = proposal.item_id.as_str();
        let mut turn = record.turn.iter();
        match self {
            Self::CardRead => record.card(item).is_some(),
            Self::Receipt => record.receipts.iter().any(|receipt| receipt.item_id == item && !receipt.released),
            Self::Shortage => {
                let last_was_short = turn.rev().find_map(|attempt| match attempt {
                    Attempt::Short(shortage) if shortage.item_id == item => Some(true),
                    Attempt::Reserved(index) if record.receipts[*index].item_id == item => Some(false),
                    _ => None,
                });
                last_was_short == Some(true)
            }
            Self::NamedAction => !proposal.actions.is_empty(),
            Self::Effect => !record.effects().is_empty(),
            Self::StandingFailure => !record.standing_failures().is_empty(),
            Self::Miss => record.miss.is_some(),
            Self::Denial => turn.any(|attempt| matches!(attempt, Attempt::Denied(_))),
            Self::FailedAction => turn.any(
                |attempt| matches!(attempt, Attempt::Acted(index) if record.actions[*index].state() == ActionState::Failed),
            ),
            Self::Doubt => record.restored || record.pending().next().is_some(),
        }
    }

    /// What is lacking and what would mend it. `item` is already quoted.
    pub(super) fn lack(self, item: &str) -> String {
        match self {
            Self::CardRead => format!("This run has not read the card {item}: read it first."),
            Self::Receipt => {
                format!("This run holds no receipt for {item}: reserve it first, or propose another outcome.")
            }
            Self::Shortage => {
                format!("No shortage ended this turn's last try to reserve {item}: propose another outcome.")
            }
            Self::NamedAction => "DONE must name, in `actions`, at least one action that succeeded.".to_owned(),
            Self::Effect => "Nothing took effect in this turn, so it was not done in part.".to_owned(),
            Self::StandingFailure => "No failure stands in this turn, so it did not fail in part.".to_owned(),
            Self::Miss => "This turn's last search, read or reserve must have found nothing, and none did.".to_owned(),
            Self::Denial => "No tool was refused in this turn: propose another outcome.".to_owned(),
            Self::FailedAction => "No action failed in this turn: propose another outcome.".to_owned(),
            Self::Doubt => "No action is pending, so the result is known: propose the outcome that it had.".to_owned(),
        }
    }
}
