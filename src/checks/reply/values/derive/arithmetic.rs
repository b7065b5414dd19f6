//! Sums, differences, products and shares of the values that a reply shows.

use std::ops::RangeInclusive;

use super::{
    Derivation, Shown, Surroundings, bills, calendar, records,
    search::{self, Flow, Operand, Search, percent},
};
use crate::checks::reply::values::{
    decimal::Decimal,
    value::{Number, Unit},
};

/// How many of the nearest operands go into the plainest formulas, into those of three, and into any pair.
const NEAREST: usize = 4;
const NEAR: usize = 7;
const FAR: usize = 14;
const MOST_COUNTS: usize = 5;

/// What a number may be worked out from, each list with the nearest first.
pub struct Operands {
    /// In the number's own unit.
    pub amounts: Vec<Operand>,
    /// What an amount may be multiplied or divided by: people, nights, a rate.
    pub counts: Vec<Operand>,
    percentages: Vec<Operand>,
}

pub fn derive(around: &Surroundings, target: &Number, matching: RangeInclusive<Decimal>) -> Option<Derivation> {
    let mut search = Search::new(*target, matching, around.context.has_arithmetic_cue(&around.mention.range));
    let flow = if target.unit == Unit::Percent { shares(around, &mut search) } else { amounts(around, &mut search) };
    flow.break_value().flatten()
}

fn amounts(around: &Surroundings, search: &mut Search) -> Flow {
    let operands = Operands::of(around, &search.target);
    records::counts(around, search)?;
    bills::saving(search, &around.before)?;
    pairs(search, &operands, 2)?;
    runs(around, search, &operands)?;
    pairs(search, &operands, NEAREST)?;
    records::totals(around, search, &operands)?;
    if search.has_cue {
        triples(search, &operands, NEAREST)?;
        pairs(search, &operands, FAR)?;
    }
    records::partial_totals(around, search)?;
    if search.has_cue {
        bills::two_products(search, &operands)?;
        records::with_fields(around, search, &operands)?;
        triples(search, &operands, NEAR)?;
    }
    Flow::Continue(())
}

impl Operands {
    fn of(around: &Surroundings, target: &Number) -> Self {
        let mut operands = Self { amounts: Vec::new(), counts: Vec::new(), percentages: Vec::new() };
        let small = around.context.small(around.mention.range.start);
        for number in small.iter().filter(|number| number.amount > Decimal::ONE) {
            push_new(&mut operands.counts, Operand { amount: number.amount, places: Vec::new() });
        }
        operands.counts.truncate(MOST_COUNTS - 2);
        let shown = around.shown();
        for (shown, number) in shown.iter().filter_map(|shown| Some((shown, shown.number()?))) {
            let operand = Operand { amount: number.amount, places: shown.places() };
            if number.unit == Unit::Percent {
                push_new(&mut operands.percentages, operand);
                continue;
            }
            if number.unit != Unit::Money && operands.counts.len() < MOST_COUNTS {
                push_new(&mut operands.counts, operand);
            }
            if let Some(amount) = in_unit(shown, target.unit) {
                push_new(&mut operands.amounts, amount);
            }
        }
        for count in calendar::nights(around).into_iter().chain(records::multipliers(around)).take(MOST_COUNTS) {
            push_new(&mut operands.counts, count);
        }
        // A count is more often small.
        operands.counts.sort_by_key(|count| count.amount > Decimal::HUNDRED / 2);
        if target.unit != Unit::Money && target.step == Decimal::ONE {
            for number in small.iter().filter(|number| number.unit == target.unit).take(2) {
                push_new(&mut operands.amounts, Operand { amount: number.amount, places: Vec::new() });
            }
        }
        operands
    }
}

fn push_new(operands: &mut Vec<Operand>, operand: Operand) {
    if operands.len() < FAR
        && operand.amount > Decimal::ZERO
        && operands.iter().all(|known| known.amount != operand.amount)
    {
        operands.push(operand);
    }
}

/// The shown value in `unit`, if it can be added to amounts in that unit.
pub fn in_unit(shown: &Shown, unit: Unit) -> Option<Operand> {
    let number = shown.number()?;
    let amount = match unit {
        Unit::Measure(dimension, size) if number.unit != Unit::None => {
            number.measure(dimension)?.checked_div(size.into())?
        }
        _ => Some(number.amount).filter(|_| search::is_alike(number.unit, unit))?,
    };
    Some(Operand { amount, places: shown.places() })
}

/// The sum of the amounts that directly precede or follow, as in a bill; with its subtotals, without them, or of them.
fn runs(around: &Surroundings, search: &mut Search, operands: &Operands) -> Flow {
    let unit = search.target.unit;
    for side in [around.before.as_slice(), &around.after, around.earlier] {
        let has_unit = side.iter().filter_map(Shown::number).any(|number| number.unit == unit);
        for is_subtotal in [Some(false), None, Some(true)] {
            let run = side.iter().filter(|shown| is_subtotal.is_none_or(|wanted| shown.derivation.is_some() == wanted));
            let run = run.filter(|shown| !has_unit || shown.number().is_some_and(|number| number.unit == unit));
            let run: Vec<Operand> = run.filter_map(|shown| in_unit(shown, unit)).collect();
            let run: Vec<&Operand> = run.iter().collect();
            for length in 2..=run.len() {
                if search.has_cue || length == run.len() || length <= 3 {
                    search.sum(&run[..length])?;
                }
            }
            if search.has_cue && is_subtotal == Some(false) && run.len() > 1 {
                scaled_sums(search, &run, &operands.counts)?;
                bills::balance(search, &run)?;
            }
        }
    }
    Flow::Continue(())
}

/// The mean of `terms`, and their sum for several people.
fn scaled_sums(search: &mut Search, terms: &[&Operand], counts: &[Operand]) -> Flow {
    let sum = search::total(terms);
    let describe = |tail: String| {
        let (sum, places) = search::describe_sum(terms);
        (format!("({sum}) {tail}"), places)
    };
    search.described(sum.map(|sum| sum / terms.len()), || describe(format!("÷ {}", terms.len())))?;
    for count in counts.iter().take(2) {
        search
            .described(sum.and_then(|sum| sum.checked_mul(count.amount)), || describe(format!("× {}", count.amount)))?;
    }
    Flow::Continue(())
}

fn pairs(search: &mut Search, operands: &Operands, most: usize) -> Flow {
    for (index, a) in operands.amounts.iter().enumerate().take(most) {
        for b in &operands.amounts[..index] {
            sum_and_difference(search, a, b)?;
        }
        for count in operands.counts.iter().take(most) {
            search.formula(a.amount.checked_mul(count.amount), "# × #", &[a, count])?;
            if search.has_cue || search.target.amount.places() > 0 {
                search.formula(a.amount.checked_div(count.amount), "# ÷ #", &[a, count])?;
            }
        }
        for percentage in operands.percentages.iter().take(2) {
            let share = a.amount.checked_mul(percentage.amount / 100);
            search.formula(share, "# × #%", &[a, percentage])?;
            search.formula(share.and_then(|share| a.amount.checked_add(share)), "# + #%", &[a, percentage])?;
            search.formula(share.map(|share| a.amount - share), "# − #%", &[a, percentage])?;
        }
    }
    Flow::Continue(())
}

pub fn sum_and_difference(search: &mut Search, a: &Operand, b: &Operand) -> Flow {
    let (high, low) = if a.amount > b.amount { (a, b) } else { (b, a) };
    search.sum(&[high, low])?;
    search.formula(Some(high.amount - low.amount), "# − #", &[high, low])
}

fn triples(search: &mut Search, operands: &Operands, most: usize) -> Flow {
    let amounts = &operands.amounts[..most.min(operands.amounts.len())];
    let counts = &operands.counts[..(most / 2).min(operands.counts.len())];
    for (index, a) in amounts.iter().enumerate() {
        for (second, b) in amounts[..index].iter().enumerate() {
            let (a, b) = if a.amount > b.amount { (a, b) } else { (b, a) };
            let Some(sum) = a.amount.checked_add(b.amount) else { continue };
            for count in counts {
                let times = |amount: Decimal| amount.checked_mul(count.amount);
                search.formula(times(sum), "(# + #) × #", &[a, b, count])?;
                search.formula(times(a.amount - b.amount), "(# − #) × #", &[a, b, count])?;
                for (many, one) in [(a, b), (b, a)] {
                    let total = times(many.amount).and_then(|product| product.checked_add(one.amount));
                    search.formula(total, "# × # + #", &[many, count, one])?;
                }
            }
            for c in &amounts[..second] {
                search.sum(&[a, b, c])?;
            }
            for c in amounts.iter().filter(|c| c.amount != a.amount && c.amount != b.amount) {
                if sum > c.amount {
                    search.formula(Some(sum - c.amount), "# + # − #", &[a, b, c])?;
                } else {
                    search.formula(Some(c.amount - sum), "# − # − #", &[c, a, b])?;
                }
            }
        }
    }
    Flow::Continue(())
}

/// A percentage: one amount's share of another, the change between two, or what other percentages leave.
fn shares(around: &Surroundings, search: &mut Search) -> Flow {
    let operands = Operands::of(around, &Number::new(search.target.amount, Unit::None));
    let amounts = &operands.amounts[..NEAREST.min(operands.amounts.len())];
    // In a table, the whole stands far from its parts, and is the largest.
    if let Some(whole) = operands.amounts.iter().max_by_key(|operand| operand.amount) {
        for part in amounts {
            search.formula(percent(part.amount, whole.amount), "100 × # ÷ #", &[part, whole])?;
        }
    }
    ratios(search, amounts)?;
    for (index, a) in operands.percentages.iter().enumerate().take(NEAREST) {
        search.formula(Some(Decimal::HUNDRED - a.amount), "100 − #", &[a])?;
        for b in &operands.percentages[..index] {
            sum_and_difference(search, a, b)?;
        }
    }
    records::shares(around, search)?;
    ratios(search, &operands.amounts)?;
    for fields in records::fields(around, Unit::None) {
        ratios(search, &fields)?;
    }
    Flow::Continue(())
}

fn ratios(search: &mut Search, amounts: &[Operand]) -> Flow {
    for (index, a) in amounts.iter().enumerate() {
        for b in &amounts[..index] {
            let (high, low) = if a.amount > b.amount { (a, b) } else { (b, a) };
            let change = high.amount - low.amount;
            search.formula(percent(low.amount, high.amount), "100 × # ÷ #", &[low, high])?;
            search.formula(percent(change, high.amount), "100 × (# − #) ÷ #", &[high, low, high])?;
            search.formula(percent(change, low.amount), "100 × (# − #) ÷ #", &[high, low, low])?;
        }
    }
    Flow::Continue(())
}
