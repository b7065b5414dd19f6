//! Tries formulas for one number, and refuses a match that so many tries would have found by chance.

use std::ops::RangeInclusive;

use crate::checks::reply::{
    evidence::Location,
    lexicon::Dimension,
    support::Reason,
    values::{Number, around},
};

/// A derivation cites no more places.
const MOST_PLACES: usize = 8;

/// A number that a formula may use.
#[derive(Clone, Debug)]
pub struct Operand {
    pub amount: f64,
    pub dimension: Dimension,
    pub places: Vec<Location>,
}

impl Operand {
    /// Cents count as parts of their currency.
    pub fn of(number: &Number, places: Vec<Location>) -> Self {
        let amount = if number.dimension().is_money() { number.base() } else { number.amount() };
        Self { amount, dimension: number.dimension(), places }
    }
}

pub struct Formulas {
    /// The amounts that would round to the number, also where its operands leave out its magnitude.
    targets: Vec<RangeInclusive<f64>>,
    /// How likely it is that one of the formulas so far would have matched a wrong number.
    chance: f64,
    /// The same for those whose result needs no rounding.
    exact_chance: f64,
    /// What the number's last digit counts.
    step: f64,
    /// How much farther a quotient may lie, since a model's long division is often off in its last digit.
    slack: f64,
    /// With whether it needs no rounding.
    found: Option<(Reason, bool)>,
}

impl Formulas {
    pub fn new(number: &Number, is_hedged: bool) -> Self {
        let scales = [1.0, 1e3, 1e6, 1e9].into_iter().filter(|&scale| scale <= number.magnitude);
        let margin = number.margin(is_hedged) * number.magnitude;
        let is_ratio = number.step < 1.0 && !number.dimension().is_money() && number.significant_digits() >= 3;
        let slack = if is_ratio { number.step } else { 0.0 };
        let targets = scales.map(|scale| around(number.amount() / scale, margin / scale)).collect();
        Self { targets, chance: 0.0, exact_chance: 0.0, slack, step: number.step * number.magnitude, found: None }
    }

    /// `pattern` has a `#` for each operand.
    pub fn formula(&mut self, result: f64, pattern: &str, operands: &[&Operand]) {
        let slack = if pattern.contains("÷ #") { self.slack } else { 0.0 };
        self.tried(result, slack, || {
            let mut amounts = operands.iter().map(|operand| show(operand.amount));
            let parts = pattern.split('#').map(|part| format!("{part}{}", amounts.next().unwrap_or_default()));
            (parts.collect(), operands.iter().flat_map(|operand| operand.places.clone()).collect())
        });
    }

    pub fn described(&mut self, result: f64, describe: impl FnOnce() -> (String, Vec<Location>)) {
        self.tried(result, 0.0, describe);
    }

    fn tried(&mut self, result: f64, slack: f64, describe: impl FnOnce() -> (String, Vec<Location>)) {
        let result = result.abs();
        // A result within a factor of three could as well have fallen on any number there.
        let mut near = self.targets.iter().filter(|target| (result / 3.0..result * 3.0).contains(target.end()));
        let Some(target) = near.next() else { return };
        let target = target.start() - slack..=target.end() + slack;
        let chance = (target.end() - target.start()) / (target.end() * 2.0);
        let is_exact = (result / self.step - (result / self.step).round()).abs() < 1e-6;
        self.chance += chance;
        self.exact_chance += if is_exact { chance } else { 0.0 };
        if self.found.is_none() && target.contains(&result) {
            let (formula, mut places) = describe();
            places.truncate(MOST_PLACES);
            self.found = Some((Reason::new(format!("It follows: {formula} = {}.", show(result)), places), is_exact));
        }
    }

    pub fn found(&self) -> Option<(&Reason, f64)> {
        self.found.as_ref().map(|(reason, is_exact)| (reason, if *is_exact { self.exact_chance } else { self.chance }))
    }
}

/// Without the noise of binary fractions.
pub fn show(amount: f64) -> String {
    let shown = format!("{amount:.4}");
    shown.trim_end_matches('0').trim_end_matches('.').to_owned()
}
