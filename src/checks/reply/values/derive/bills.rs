//! Formulas of shopping: a saving, the balance of an exchange, and a total of two things at their own counts.

use super::{
    Shown,
    arithmetic::{Operands, in_unit},
    search::{self, Flow, Operand, Search},
};

const MOST_ITEMS: usize = 5;
const NEAREST: usize = 3;

/// The difference of two prices that stand side by side, however far off. It must be right to the cent, which makes
/// a match by chance so rare that the others are not counted against the search.
pub fn saving(search: &mut Search, shown: &[Shown]) -> Flow {
    for pair in shown.windows(2) {
        let [Some(a), Some(b)] = [&pair[0], &pair[1]].map(|price| in_unit(price, search.target.unit)) else { continue };
        let (high, low) = if a.amount > b.amount { (&a, &b) } else { (&b, &a) };
        let has_cents = high.amount.places() > 0 && low.amount.places() > 0;
        if search.has_cue && has_cents && high.amount - low.amount == search.target.amount {
            search.formula(Some(search.target.amount), "# − #", &[high, low])?;
        }
    }
    Flow::Continue(())
}

/// What old prices and new ones differ by in all, whether `run` has them in turns or one kind after the other.
pub fn balance(search: &mut Search, run: &[&Operand]) -> Flow {
    for items in 2..=MOST_ITEMS.min(run.len() / 2) {
        let prices = &run[..2 * items];
        let in_turns = |first: usize| prices.iter().skip(first).step_by(2).copied().collect::<Vec<_>>();
        for (a, b) in [(in_turns(0), in_turns(1)), (prices[..items].to_vec(), prices[items..].to_vec())] {
            let (high, low) = if search::total(&a) > search::total(&b) { (a, b) } else { (b, a) };
            let difference = search::total(&high).zip(search::total(&low)).map(|(high, low)| high - low);
            search.described(difference, || {
                let ((high, here), (low, there)) = (search::describe_sum(&high), search::describe_sum(&low));
                (format!("({high}) − ({low})"), [here, there].concat())
            })?;
        }
    }
    Flow::Continue(())
}

/// As for three nights in a hotel and six meals.
pub fn two_products(search: &mut Search, operands: &Operands) -> Flow {
    let amounts = &operands.amounts[..NEAREST.min(operands.amounts.len())];
    let counts = &operands.counts[..NEAREST.min(operands.counts.len())];
    let times = |a: &Operand, b: &Operand| a.amount.checked_mul(b.amount);
    for (a, b) in amounts.iter().flat_map(|a| amounts.iter().map(move |b| (a, b))).filter(|(a, b)| a.amount != b.amount)
    {
        for (m, n) in counts.iter().flat_map(|m| counts.iter().map(move |n| (m, n))) {
            let Some(product) = times(b, n) else { continue };
            search.formula(times(a, m).and_then(|first| first.checked_add(product)), "# × # + # × #", &[a, m, b, n])?;
            let each_time = a.amount.checked_add(product);
            search.formula(each_time.and_then(|each| each.checked_mul(m.amount)), "(# + # × #) × #", &[a, b, n, m])?;
        }
    }
    Flow::Continue(())
}
