//! Tries formulas for one number, the plainest first, and stops before a match could well be chance.
//!
//! Each formula whose result lands near the number without being it is a ticket in a lottery. A number with many
//! digits can afford many tickets, and `$50` only a few.

use std::ops::{ControlFlow, RangeInclusive};

use super::Derivation;
use crate::checks::reply::{
    finding::Location,
    values::{
        decimal::Decimal,
        value::{Number, Unit},
    },
};

/// The chance, in percent, that a wrong number is matched, with and without a word such as `total` near it.
const CHANCE_WITH_CUE: usize = 15;
const CHANCE_WITHOUT_CUE: usize = 2;
/// Bounds the work for one number.
const MOST_FORMULAS: usize = 3000;
const MOST_NEAR_RESULTS: usize = 256;

/// A search goes on, or ends with or without a derivation.
pub type Flow = ControlFlow<Option<Derivation>>;

#[derive(Clone, Debug)]
pub struct Operand {
    pub amount: Decimal,
    pub places: Vec<Location>,
}

pub struct Search {
    pub target: Number,
    pub has_cue: bool,
    matching: RangeInclusive<Decimal>,
    near: RangeInclusive<Decimal>,
    near_results: Vec<Decimal>,
    allowance: usize,
    formulas: usize,
}

impl Search {
    pub fn new(target: Number, matching: RangeInclusive<Decimal>, has_cue: bool) -> Self {
        let half = target.amount / 2;
        let width = Decimal::step(target.amount.places()).max(*matching.end() - *matching.start());
        let chance = if has_cue { CHANCE_WITH_CUE } else { CHANCE_WITHOUT_CUE };
        let allowance = target
            .amount
            .checked_div(width)
            .and_then(Decimal::truncated)
            .map(|steps: usize| steps.saturating_mul(chance) / 100);
        Self {
            target,
            has_cue,
            matching,
            near: half..=target.amount.saturating_add(half),
            near_results: Vec::new(),
            allowance: allowance.unwrap_or(usize::MAX).clamp(if has_cue { 4 } else { 1 }, MOST_NEAR_RESULTS),
            formulas: 0,
        }
    }

    /// Tries one result. In `formula`, each `#` stands for the next of the operands.
    pub fn formula(&mut self, result: Option<Decimal>, formula: &str, operands: &[&Operand]) -> Flow {
        self.described(result, || {
            let mut amounts = operands.iter().map(|operand| operand.amount.to_string());
            let words = formula.split('#').map(|part| format!("{part}{}", amounts.next().unwrap_or_default()));
            (words.collect(), operands.iter().flat_map(|operand| operand.places.clone()).collect())
        })
    }

    /// Tries one result, of which `describe` says how it came about and from where.
    pub fn described(&mut self, result: Option<Decimal>, describe: impl FnOnce() -> (String, Vec<Location>)) -> Flow {
        self.formulas += 1;
        if let Some(result) = result.filter(|result| self.near.contains(result)) {
            if self.matching.contains(&result) {
                let (formula, places) = describe();
                let shown = result.rounded(self.target.amount.places() + 2);
                let sign = if shown == result { '=' } else { '≈' };
                return Flow::Break(Some(Derivation::new(format!("It follows: {formula} {sign} {shown}."), places)));
            }
            if !self.near_results.contains(&result) {
                self.near_results.push(result);
            }
        }
        if self.near_results.len() > self.allowance || self.formulas > MOST_FORMULAS {
            return Flow::Break(None);
        }
        Flow::Continue(())
    }

    pub fn sum(&mut self, operands: &[&Operand]) -> Flow {
        self.described(total(operands), || describe_sum(operands))
    }
}

pub fn percent(part: Decimal, whole: Decimal) -> Option<Decimal> {
    part.checked_div(whole)?.checked_mul(Decimal::HUNDRED)
}

pub fn total(operands: &[&Operand]) -> Option<Decimal> {
    operands.iter().try_fold(Decimal::ZERO, |sum, operand| sum.checked_add(operand.amount))
}

pub fn describe_sum(operands: &[&Operand]) -> (String, Vec<Location>) {
    let terms: Vec<String> = operands.iter().map(|operand| operand.amount.to_string()).collect();
    (terms.join(" + "), operands.iter().flat_map(|operand| operand.places.clone()).collect())
}

/// Whether amounts in these units can be added. A number without a unit may be in any.
pub fn is_alike(a: Unit, b: Unit) -> bool {
    a == b || (a == Unit::None && b != Unit::Percent) || (b == Unit::None && a != Unit::Percent)
}
