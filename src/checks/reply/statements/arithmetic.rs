//! Arithmetic that a reply writes out: `(1,250 + 14.50) × 2 = 2,529`, and the same in LaTeX.

use std::ops::Range;

use super::{value::StatedValue, view::View};
use crate::checks::reply::{
    lexicon::{Class, Dimension},
    values::{Number, Sign},
};

const MOST_OPERANDS: usize = 40;
/// No more stands between two operands.
const GAP_BYTES: usize = 60;
/// No more stands between the last operand and the result.
const RESULT_GAP_BYTES: usize = 160;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Symbol {
    Operand(Number),
    Operator(char),
    Open,
    Close,
}

impl Symbol {
    fn joins(&self) -> bool {
        matches!(self, Self::Operator(_))
    }
}

/// The expression that leads to a number.
pub struct Calculation {
    /// The indexes of its values.
    pub operands: Range<usize>,
    /// Whether nothing before it, and nothing after its result, is a part of it.
    pub is_whole: bool,
    /// Whether an operator follows its result.
    goes_on: bool,
    symbols: Vec<Symbol>,
}

impl Calculation {
    /// The one whose result is the value with this index.
    pub fn before(view: &View, values: &[StatedValue], result: usize) -> Option<Self> {
        let gap = |index: usize| {
            let start = index.checked_sub(1).map_or(0, |previous| values[previous].range.end);
            let end = values.get(index).map_or(view.prose().len(), |value| value.range.start);
            start..end.max(start)
        };
        let (mut symbols, is_plain) = symbols_in(view, gap(result));
        let equals = symbols.iter().position(|symbol| *symbol == Symbol::Operator('=')).filter(|_| is_plain);
        // The result may come after its name on the next line, or after "which gives". It may then be another's.
        if equals.is_none() && (gap(result).len() > RESULT_GAP_BYTES || (is_plain && symbols.iter().any(Symbol::joins)))
        {
            return None;
        }
        symbols.truncate(equals.unwrap_or(0));
        let (mut first, mut is_whole) = (result, equals.is_some());
        while let Some(number) = first.checked_sub(1).and_then(|previous| values[previous].number()) {
            first -= 1;
            let (mut before, is_plain) = symbols_in(view, gap(first));
            let equals = before.iter().rposition(|symbol| *symbol == Symbol::Operator('='));
            let goes_on =
                is_plain && equals.is_none() && before.iter().any(Symbol::joins) && result - first < MOST_OPERANDS;
            if !goes_on {
                before.drain(..equals.map_or(0, |equals| equals + 1));
                is_whole &= !before.iter().any(Symbol::joins) || (number.sign == Sign::Minus && equals.is_some());
                before.retain(|symbol| *symbol == Symbol::Open);
                before.extend((number.sign == Sign::Minus).then_some(Symbol::Operator('-')));
            }
            symbols.splice(..0, before.into_iter().chain([Symbol::Operand(*number)]));
            if !goes_on {
                break;
            }
        }
        let (after, is_plain) = symbols_in(view, gap(result + 1));
        let goes_on =
            is_plain && after.iter().any(|symbol| matches!(symbol, Symbol::Operator('+' | '-' | '*' | '/' | '^')));
        let is_range = result - first == 2
            && equals.is_none()
            && view.prose_of(gap(first + 1)).chars().count() == 1
            && symbols.contains(&Symbol::Operator('-'));
        (result - first > 1 && !is_range).then_some(Self {
            operands: first..result,
            is_whole: is_whole && !goes_on,
            goes_on,
            symbols,
        })
    }

    pub fn only_adds(&self) -> bool {
        !self.symbols.iter().any(|symbol| matches!(symbol, Symbol::Operator('*' | '/' | '^')))
    }

    /// What it may come to: with and without the operands' magnitudes and units, and with `5%` as 5 and as 0.05.
    /// Where the expression goes on, the number may be what one of its brackets comes to: `(3 + 5) / 2 = 8 / 2`.
    pub fn results(&self) -> Vec<f64> {
        let as_share =
            |number: &Number| number.amount() / if number.dimension() == Dimension::Percent { 100.0 } else { 1.0 };
        let readings: [&dyn Fn(&Number) -> f64; 4] =
            [&as_share, &Number::amount, &|number| number.figure, &Number::base];
        let results = readings.into_iter().filter_map(|read| {
            let mut rest = self.symbols.as_slice();
            sum(&mut rest, read).filter(|result| result.is_finite() && rest.is_empty())
        });
        let brackets = (0..self.symbols.len()).filter(|&at| self.goes_on && self.symbols[at] == Symbol::Open);
        let parts =
            brackets.flat_map(|at| readings.into_iter().filter_map(move |read| factor(&mut &self.symbols[at..], read)));
        results.chain(parts).collect()
    }
}

/// The operators and brackets at the end of a gap between two values, and whether it holds nothing else.
fn symbols_in(view: &View, gap: Range<usize>) -> (Vec<Symbol>, bool) {
    let start = view.prose().ceil_char_boundary(gap.end.saturating_sub(GAP_BYTES)).max(gap.start);
    let mut text = view.prose_of(start..gap.end).to_owned();
    let latex = [("}{", ")/("), ("\\frac{", "("), ("\\times", "×"), ("\\cdot", "×"), ("\\div", "/"), ("\\approx", "=")];
    if text.contains(['\\', '{']) {
        for (written, plain) in latex.into_iter().chain([("\\left", ""), ("\\right", ""), ("\\[", " "), ("\\(", " ")]) {
            text = text.replace(written, plain);
        }
    }
    let (mut symbols, mut is_plain) = (Vec::new(), start == gap.start);

    let mut end = 0;
    for word in view.lexicon.tokens(&text).map(Some).chain([None]) {
        // The tokens leave out stars, which mark emphasis elsewhere.
        let skipped = text.get(end..word.map_or(text.len(), |word| word.start)).unwrap_or_default();
        symbols.extend(skipped.contains('*').then_some(Symbol::Operator('*')));
        let Some(word) = word else { break };
        end = word.end();
        let symbol = match word.mark() {
            Some(mark @ ('+' | '-' | '^')) if !skipped.contains('\n') => Symbol::Operator(mark),
            Some('(' | '[') => Symbol::Open,
            Some(')' | ']' | '}') => Symbol::Close,
            Some('\\' | '$' | '%') => continue,
            _ if word.is(Class::Plus) => Symbol::Operator('+'),
            _ if word.is(Class::Minus) => Symbol::Operator('-'),
            _ if word.is(Class::Times) => Symbol::Operator('*'),
            _ if word.is(Class::DividedBy) => Symbol::Operator('/'),
            _ if word.is(Class::Equals) => Symbol::Operator('='),
            _ if word.is(Class::Hedge) => continue,
            _ => {
                (symbols, is_plain) = (Vec::new(), false);
                continue;
            }
        };
        symbols.push(symbol);
    }
    (symbols, is_plain)
}

fn take(rest: &mut &[Symbol], wanted: Symbol) -> bool {
    rest.strip_prefix(&[wanted]).map(|after| *rest = after).is_some()
}

fn sum(rest: &mut &[Symbol], read: &dyn Fn(&Number) -> f64) -> Option<f64> {
    let mut total = product(rest, read)?;
    loop {
        if take(rest, Symbol::Operator('+')) {
            total += product(rest, read)?;
        } else if take(rest, Symbol::Operator('-')) {
            total -= product(rest, read)?;
        } else {
            return Some(total);
        }
    }
}

fn product(rest: &mut &[Symbol], read: &dyn Fn(&Number) -> f64) -> Option<f64> {
    let mut total = factor(rest, read)?;
    loop {
        if take(rest, Symbol::Operator('*')) {
            total *= factor(rest, read)?;
        } else if take(rest, Symbol::Operator('/')) {
            total /= factor(rest, read)?;
        } else {
            return Some(total);
        }
    }
}

/// A bracket that is never closed was opened around the result too.
fn factor(rest: &mut &[Symbol], read: &dyn Fn(&Number) -> f64) -> Option<f64> {
    let base = match rest.split_off_first()? {
        Symbol::Operand(number) => Some(read(number)),
        Symbol::Operator('-') => Some(-factor(rest, read)?),
        Symbol::Open => sum(rest, read).filter(|_| take(rest, Symbol::Close) || rest.is_empty()),
        _ => None,
    }?;
    Some(if take(rest, Symbol::Operator('^')) { base.powf(factor(rest, read)?) } else { base })
}
