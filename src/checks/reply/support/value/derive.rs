//! What a number follows from: the arithmetic that the reply writes out, the values beside it, or a record's columns.

use super::{
    calendar,
    lookup::Lookup,
    nearest::{self, Rival},
    number,
    search::{Formulas, Operand, show},
};
use crate::{
    api::quoting,
    checks::reply::{
        evidence::{Column, Location, Origin, Seen},
        lexicon::{Class, Dimension, Lexicon},
        statements::{Calculation, StatedValue},
        support::{Reason, Support},
        values::{Number, Value, around},
    },
};

/// A match is a derivation if a wrong number would have matched less often than this. A value in its place in the
/// evidence tells against it.
const CHANCE: f64 = 0.05;
const CHANCE_BESIDE_RIVAL: f64 = 0.02;
const CHANCE_BESIDE_SLIP: f64 = 0.002;
/// Up to this, a match is still a sign that the number was worked out.
const CHANCE_OF_HINT: f64 = 0.6;
/// So many of the steps of the search hold for any number.
const PLAIN_STEPS: usize = 3;
/// The later ones mind no units, so they give only a sign that a number was worked out.
const SOUND_STEPS: usize = 8;
/// So many of the values before and after a number are drawn on.
const NEIGHBOURS: usize = 40;
/// So many of the nearest amounts are paired, and so many are added up in any way.
const PAIRED: usize = 8;
const COMBINED: usize = 6;
/// So many of the latest texts, and of their numbers, are drawn on.
const RECENT_TEXTS: usize = 16;
const RECENT_NUMBERS: usize = 120;
/// Among no more, any two may have been combined.
const FEW_NUMBERS: usize = 32;
/// What arithmetic needs no source for.
const CONSTANTS: [f64; 12] = [12.0, 24.0, 30.0, 52.0, 60.0, 100.0, 360.0, 365.0, 1000.0, 1024.0, 1e6, 1e9];

/// One value of a reply, among the others and what has been found for them.
#[derive(Clone, Copy)]
pub struct Known<'a> {
    pub lookup: Lookup<'a>,
    pub values: &'a [StatedValue],
    pub found: &'a [Option<Support>],
    pub index: usize,
}

impl<'a> Known<'a> {
    pub fn derive(&self) -> Option<Support> {
        let stated = self.lookup.stated;
        // Of the other readings, only a number's is worth a search: `1.460` may be 1,460.
        let others =
            stated.others.iter().filter(|other| matches!((&stated.value, other), (Value::Number(_), Value::Number(_))));
        [&stated.value].into_iter().chain(others).find_map(|value| self.derive_reading(value))
    }

    fn derive_reading(&self, value: &Value) -> Option<Support> {
        match value {
            Value::Number(number) => {
                self.constant(number).or_else(|| self.written(number)).or_else(|| self.restated(number)).or_else(|| {
                    calendar::duration(self, number).map(Support::Derived).or_else(|| self.unwritten(number))
                })
            }
            Value::Date(date) => calendar::date(self, *date).map(Support::Derived),
            Value::Time(time) => calendar::time(self, *time).map(Support::Derived),
            Value::Identifier(_) => None,
        }
    }

    /// The reply's other values that hold or are too small to judge, those before it first and the nearest first.
    pub fn shown(&self) -> impl Iterator<Item = (&'a StatedValue, Vec<Location>)> {
        let (before, after) = ((0..self.index).rev(), self.index + 1..self.values.len());
        before
            .take(NEIGHBOURS)
            .chain(after.take(NEIGHBOURS))
            .filter_map(|index| Some((&self.values[index], self.places(index)?)))
    }

    fn places(&self, index: usize) -> Option<Vec<Location>> {
        match self.found[index].as_ref()? {
            Support::Observed(reason) | Support::Derived(reason) | Support::Unknown(reason) => {
                Some(reason.evidence.clone())
            }
            Support::PassedOver(_) => {
                self.values[index].number().filter(|number| number.figure <= 10.0).map(|_| Vec::new())
            }
            _ => None,
        }
    }

    /// The latest texts that are about this case, unlike a policy in the system's message.
    pub fn recent_texts(&self) -> Vec<usize> {
        let evidence = self.lookup.evidence;
        let latest = (0..evidence.texts.len()).rev().take(RECENT_TEXTS);
        let is_of_case = |&text: &usize| match evidence.texts[text].origin {
            Origin::System => !evidence.has_observations,
            origin => origin != Origin::ToolDescription,
        };
        self.lookup.scope.texts(&latest.filter(is_of_case).collect::<Vec<_>>()).collect()
    }

    pub fn recent_values(&self) -> impl Iterator<Item = &'a Seen> {
        let Self { lookup, .. } = *self;
        let seen = self.recent_texts().into_iter().flat_map(move |text| lookup.evidence.values.of_text(text));
        seen.take(64 * RECENT_NUMBERS).filter(move |seen| !seen.is_other_reading && lookup.admits(seen))
    }

    fn constant(&self, number: &Number) -> Option<Support> {
        let is_operand = self.lookup.stated.is_operand(self.lookup.view);
        // "100% sure" and "a 365-day year" need none either.
        (CONSTANTS.contains(&number.amount())
            && (is_operand || (number.figure == 100.0 && number.dimension() == Dimension::Percent)))
            .then_some(Support::PassedOver("It is a constant of arithmetic."))
    }

    /// Another of the reply's values once more, or rounded, or converted as in "68°F (20°C)".
    fn restated(&self, number: &Number) -> Option<Support> {
        let is_same = |other: &Number| {
            let (own, others) = (number.dimension(), other.dimension());
            let (amount, margin) = match (own, others) {
                (Dimension::Percent, Dimension::None) if other.step < 1.0 => {
                    (other.amount() * 100.0, number.margin(false))
                }
                _ if own == others && other.unit != number.unit => {
                    (other.base() / number.unit.size + number.unit.zero, number.margin(true))
                }
                _ if own == others && number.significant_digits() > 1 && other.sign == number.sign => {
                    (other.amount(), number.margin(false))
                }
                _ => return false,
            };
            around(number.amount(), margin * number.magnitude).contains(&amount)
        };
        let start = self.lookup.stated.range.start;
        let mut others = self.shown().filter(|(stated, _)| stated.passed_over.is_none() && stated.range.start < start);
        let (_, places) = others.find(|(stated, _)| stated.number().is_some_and(is_same))?;
        Some(Support::Derived(Reason::new("It is another of the reply's values, given anew.", places)))
    }

    pub fn written(&self, number: &Number) -> Option<Support> {
        let calculation = Calculation::before(self.lookup.view, self.values, self.index)?;
        let results = calculation.results();
        // Each operand of a product may have been rounded, and a model's long division is seldom exact.
        let slack = if calculation.only_adds() { 0.0 } else { 0.005 };
        let is_exact = calculation.only_adds()
            && !self.lookup.stated.is_hedged()
            && (number.step == 1.0 || number.dimension().is_money())
            && number.magnitude == 1.0;
        let margin =
            if is_exact { number.margin(false) } else { number.step + number.margin(true) + number.figure * slack };
        let margin = |scale: f64| margin * scale;
        let scales = [1.0, number.magnitude, number.magnitude / 1e3, number.magnitude / 1e6, number.unit.size, 0.01];
        let is_stated = |result: &&f64| {
            scales.iter().any(|&scale| around(number.figure * scale, margin(scale)).contains(&result.abs()))
        };
        let places = calculation.operands.clone().flat_map(|operand| self.places(operand).unwrap_or_default());
        // A number that is one digit away from the result was meant to be it, whatever stands between the two.
        let is_slip = |result: &f64| {
            let [own, right] = [number.figure, result.abs()].map(|figure| format!("{:.0}", figure / number.step));
            own.len() > 3 && own.len() == right.len() && strsim::osa_distance(&own, &right) == 1
        };
        match results.iter().find(is_stated) {
            Some(result) => {
                Some(Support::Derived(Reason::new(format!("Its arithmetic comes to {}.", show(*result)), places)))
            }
            None if calculation.is_whole || (calculation.only_adds() && results.iter().any(is_slip)) => {
                Some(Support::Miscalculated(Reason::new(
                    format!(
                        "Its arithmetic comes to {}.",
                        show(*results.get(usize::from(number.dimension() == Dimension::Percent))?)
                    ),
                    places,
                )))
            }
            None => None,
        }
    }

    fn unwritten(&self, number: &Number) -> Option<Support> {
        // A house number or a year is no sum, although some sum may come to it.
        let may_be_computed =
            self.lookup.is_announced() || number.dimension().is_money() || number.dimension() == Dimension::Percent;
        let (reason, chance) = self.search(number, if may_be_computed { SOUND_STEPS } else { PLAIN_STEPS })?;
        let greatest = match nearest::find(self).rival {
            Some(Rival { is_slip: true, is_taken: false, .. }) => CHANCE_BESIDE_SLIP,
            Some(Rival { is_sure: true, .. } | Rival { is_slip: true, .. }) => CHANCE_BESIDE_RIVAL,
            _ => CHANCE,
        };
        (chance <= greatest).then_some(Support::Derived(reason))
    }

    /// Whether some formula gives the number, although that may be chance.
    pub fn may_follow(&self, number: &Number) -> bool {
        self.search(number, usize::MAX).is_some_and(|(_, chance)| chance < CHANCE_OF_HINT)
    }

    /// The first formula that gives the number, with the chance of a match up to there. The likelier formulas come
    /// first, so that the others do not count against them.
    fn search(&self, number: &Number, most_steps: usize) -> Option<(Reason, f64)> {
        let mut search = Formulas::new(number, self.lookup.stated.is_hedged());
        let operands = Operands::of(self, number);
        let nearest = |count: usize| &operands.shown[..operands.shown.len().min(count)];
        let steps: [&dyn Fn(&mut Formulas); 10] = [
            &|search| self.counts(search, number),
            &|search| operands.runs(search),
            &|search| operands.pairs(search, nearest(3), &[]),
            &|search| operands.pairs(search, nearest(PAIRED), &[]),
            &|search| self.columns().for_each(|column| operands.column(search, column)),
            &|search| operands.price_differences(search),
            &|search| operands.combinations(search),
            &|search| operands.pairs(search, &operands.recent, nearest(3)),
            &|search| operands.with_constants(search),
            &|search| operands.any_pair(search),
        ];
        steps.into_iter().take(most_steps).find_map(|step| {
            step(&mut search);
            search.found().map(|(reason, chance)| (reason.clone(), chance))
        })
    }

    fn columns(&self) -> impl Iterator<Item = &'a Column> {
        let evidence = self.lookup.evidence;
        let columns = self.recent_texts().into_iter().flat_map(|text| &evidence.records(text).columns);
        let is_of_amounts =
            |column: &&Column| !evidence.lexicon().classes(&Lexicon::name_words(&column.name)).has(Class::IdKey);
        columns.filter(|column| column.numbers.len() > 1).filter(is_of_amounts).take(RECENT_NUMBERS)
    }

    /// The length of a list, or how many of its items have a value that the sentence names.
    fn counts(&self, search: &mut Formulas, number: &Number) {
        let (view, Some(count)) = (self.lookup.view, number.count()) else { return };
        let sentence = view.sentences().get(view.sentence_index(self.lookup.stated.range.start));
        let words = sentence
            .filter(|sentence| sentence.range.len() < 1024)
            .map_or("", |sentence| view.prose_of(sentence.range.clone()))
            .to_lowercase();
        for text in
            self.recent_texts().into_iter().filter(|&text| self.lookup.evidence.texts[text].origin.is_observation())
        {
            let (records, place) = (self.lookup.evidence.records(text), || vec![Location::whole(text)]);
            if let Some(label) =
                records.repeats.get(&count).into_iter().flatten().take(64).find(|label| words.contains(label.as_str()))
            {
                search.described(number.figure, || (format!("the count of {}", quoting::name(label)), place()));
            } else if records.lengths.binary_search(&count).is_ok()
                || records.columns.iter().any(|column| column.numbers.len() == count)
            {
                search.described(number.figure, || ("the length of a list".to_owned(), place()));
            }
        }
    }
}

/// What the formulas for one number draw on.
struct Operands {
    dimension: Dimension,
    /// Whether the sentence speaks of an average.
    may_be_mean: bool,
    /// The reply's amounts, the nearest first.
    shown: Vec<Operand>,
    /// How many of those stand before the number.
    before: usize,
    /// Small whole numbers to multiply and divide by.
    counts: Vec<Operand>,
    /// The numbers of the latest texts.
    recent: Vec<Operand>,
    /// All their numbers, if they are few.
    few: Vec<Operand>,
}

impl Operands {
    fn of(known: &Known, wanted: &Number) -> Self {
        let view = known.lookup.view;
        let mut operands = Self {
            dimension: wanted.dimension(),
            may_be_mean: view.classes(view.sentence_index(known.lookup.stated.range.start)).has(Class::Average),
            shown: Vec::new(),
            before: 0,
            counts: Vec::new(),
            recent: Vec::new(),
            few: Vec::new(),
        };
        let is_count = |number: &Number| {
            (2.0..=31.0).contains(&number.figure)
                && number.step == 1.0
                && matches!(number.dimension(), Dimension::None | Dimension::Time)
        };
        let is_year = |number: &Number| number::year(number).is_some();
        for (stated, places) in known.shown() {
            let Some(number) = stated.number().filter(|number| !is_year(number)) else { continue };
            if is_count(number) {
                operands.counts.push(Operand::of(number, places.clone()));
            }
            let is_counted_along = wanted.count().is_some()
                && view.sentence_index(stated.range.start) == view.sentence_index(known.lookup.stated.range.start);
            if stated.passed_over.is_none() || is_counted_along {
                operands.shown.push(Operand::of(number, places));
                operands.before += usize::from(stated.range.start < known.lookup.stated.range.start);
            }
        }
        operands.counts.extend(calendar::nights(known));
        for seen in known.recent_values() {
            let Value::Number(number) = &seen.value else { continue };
            let is_users = known.lookup.evidence.texts[seen.text].origin == Origin::User;
            if (is_count(number) && number.figure <= 10.0)
                || (is_users && number.step == 1.0 && !is_year(number) && !number.dimension().is_money())
            {
                operands.counts.push(Operand::of(number, vec![seen.location()]));
            }
            // With a small number, any slip of a last digit would follow.
            let is_small = number.amount() <= 10.0 && number.step == 1.0;
            if operands.few.len() <= FEW_NUMBERS
                && !is_small
                && operands.few.iter().all(|other| other.amount != number.amount())
            {
                operands.few.push(Operand::of(number, vec![seen.location()]));
            }
            let is_new = |recent: &[Operand]| {
                recent.len() < RECENT_NUMBERS && recent.iter().all(|other| other.amount != number.amount())
            };
            let is_money = number::key_classes(known.lookup.evidence, seen).has(Class::MoneyKey);
            let dimension =
                if is_money && !number.dimension().is_known() { Dimension::Money(0) } else { number.dimension() };
            let is_amount = dimension.is_known() || (number.significant_digits() > 2 && !is_year(number));
            if is_amount && number.amount() > 0.0 && is_new(&operands.recent) {
                operands.recent.push(Operand { dimension, ..Operand::of(number, vec![seen.location()]) });
            }
        }
        if operands.few.len() > FEW_NUMBERS {
            operands.few.clear();
        }
        let mut seen = Vec::new();
        operands.counts.retain(|count| {
            seen.len() < 4 && !seen.contains(&count.amount) && {
                seen.push(count.amount);
                true
            }
        });
        operands
    }

    /// Whether it can be added to get the number.
    fn is_term(&self, operand: &Operand) -> bool {
        operand.dimension.is_like(self.dimension)
            || (self.dimension != Dimension::Percent
                && operand.dimension != Dimension::Percent
                && !(operand.dimension.is_known() && self.dimension.is_known()))
    }

    /// Each of `operands` with a count, with each other, and with each of the `others`.
    fn pairs(&self, search: &mut Formulas, operands: &[Operand], others: &[Operand]) {
        for (index, a) in operands.iter().enumerate() {
            for count in self.counts.iter().filter(|_| self.is_term(a)) {
                search.formula(a.amount * count.amount, "# × #", &[a, count]);
                search.formula(a.amount / count.amount, "# ÷ #", &[a, count]);
            }
            if self.dimension == Dimension::Percent && a.dimension == Dimension::None && a.amount < 10.0 {
                search.formula(a.amount * 100.0, "100 × #", &[a]);
            }
            for b in operands[..index].iter().chain(others) {
                let (large, small) = if a.amount > b.amount { (a, b) } else { (b, a) };
                self.pair(search, large, small);
            }
        }
    }

    /// Between a month and a year, and from an index to its growth.
    fn with_constants(&self, search: &mut Formulas) {
        for a in self.shown.iter().take(PAIRED).chain(&self.few) {
            search.formula(a.amount * 12.0, "12 × #", &[a]);
            search.formula(a.amount / 12.0, "# ÷ 12", &[a]);
            if self.dimension == Dimension::Percent {
                search.formula(a.amount - 100.0, "# − 100", &[a]);
            }
        }
    }

    /// Data seldom says what its numbers measure, so the units are not asked.
    fn any_pair(&self, search: &mut Formulas) {
        for (index, a) in self.few.iter().enumerate() {
            for b in self.few[..index].iter().chain(self.shown.iter().take(PAIRED)) {
                search.formula(a.amount + b.amount, "# + #", &[a, b]);
                search.formula(a.amount - b.amount, "# − #", &[a, b]);
                search.formula(a.amount * b.amount, "# × #", &[a, b]);
                for (a, b) in [(a, b), (b, a)] {
                    match self.dimension {
                        Dimension::Percent => search.formula(100.0 * a.amount / b.amount, "100 × # ÷ #", &[a, b]),
                        _ => search.formula(a.amount / b.amount, "# ÷ #", &[a, b]),
                    }
                }
            }
        }
    }

    /// As for an exchange, whose two prices the reply need not show.
    fn price_differences(&self, search: &mut Formulas) {
        let prices: Vec<&Operand> = self
            .shown
            .iter()
            .chain(&self.recent)
            .filter(|operand| operand.dimension.is_money() && self.is_term(operand))
            .collect();
        for (index, a) in prices.iter().enumerate() {
            for b in prices[..index].iter().filter(|b| (0.5..2.0).contains(&(a.amount / b.amount))) {
                search.formula(a.amount - b.amount, "# − #", &[a, b]);
            }
        }
    }

    fn pair(&self, search: &mut Formulas, large: &Operand, small: &Operand) {
        let are_shown = [large, small]
            .iter()
            .all(|operand| self.shown.iter().take(PAIRED).any(|shown| shown.amount == operand.amount));
        if self.is_term(large) && self.is_term(small) && (are_shown || small.amount * 100.0 > large.amount) {
            search.formula(large.amount + small.amount, "# + #", &[large, small]);
            search.formula(large.amount - small.amount, "# − #", &[large, small]);
            if self.may_be_mean {
                search.formula((large.amount + small.amount) / 2.0, "(# + #) ÷ 2", &[large, small]);
            }
        }
        for (a, b) in [(large, small), (small, large)] {
            match (self.dimension, a.dimension, b.dimension) {
                (_, Dimension::Percent, _) => {}
                (Dimension::Percent, _, Dimension::Percent) => {}
                (_, _, Dimension::Percent) => {
                    search.formula(a.amount * b.amount / 100.0, "# × #%", &[a, b]);
                    search.formula(a.amount * (1.0 + b.amount / 100.0), "# + #%", &[a, b]);
                    search.formula(a.amount * (1.0 - b.amount / 100.0), "# − #%", &[a, b]);
                }
                (Dimension::Percent, ..) => {
                    search.formula(100.0 * a.amount / b.amount, "100 × # ÷ #", &[a, b]);
                    search.formula(100.0 * (a.amount - b.amount) / b.amount, "100 × (# − #) ÷ #", &[a, b, b]);
                }
                _ if !are_shown || (self.dimension.is_money() && b.dimension.is_money()) => {}
                _ => search.formula(a.amount / b.amount, "# ÷ #", &[a, b]),
            }
        }
        if are_shown
            && ![large, small].iter().all(|factor| factor.dimension.is_known())
            && self.dimension != Dimension::Percent
        {
            search.formula(large.amount * small.amount, "# × #", &[large, small]);
        }
    }

    /// The sum and the mean of the amounts that lead up to it, or that follow it.
    fn runs(&self, search: &mut Formulas) {
        let (before, after) = self.shown.split_at(self.before);
        for side in [before, after] {
            let terms: Vec<&Operand> =
                side.iter().filter(|operand| operand.dimension.is_like(self.dimension)).collect();
            for length in 3..=terms.len() {
                self.sum(search, &terms[..length], 0);
            }
        }
    }

    /// `subtracted` has a bit for each term that is.
    fn sum(&self, search: &mut Formulas, terms: &[&Operand], subtracted: u64) {
        let is_subtracted = |index: usize| subtracted >> index & 1 == 1;
        let total: f64 = terms
            .iter()
            .enumerate()
            .map(|(index, term)| if is_subtracted(index) { -term.amount } else { term.amount })
            .sum();
        let describe = |tail: String| {
            let parts = terms.iter().enumerate().map(|(index, term)| {
                format!("{} {}", if is_subtracted(index) { " −" } else { " +" }, show(term.amount))
            });
            let sum = parts.collect::<String>().trim_start_matches([' ', '+']).to_owned();
            (
                if tail.is_empty() { sum } else { format!("({sum}){tail}") },
                terms.iter().flat_map(|term| term.places.clone()).collect(),
            )
        };
        search.described(total, || describe(String::new()));
        if self.may_be_mean && subtracted == 0 && terms.len() > 2 {
            search.described(total / terms.len() as f64, || describe(format!(" ÷ {}", terms.len())));
        }
        for count in self.counts.iter().take(2) {
            search.described(total * count.amount, || describe(format!(" × {}", count.amount)));
        }
    }

    /// Some of the nearest amounts, each added or subtracted.
    fn combinations(&self, search: &mut Formulas) {
        let terms: Vec<&Operand> = self.shown.iter().filter(|operand| self.is_term(operand)).take(COMBINED).collect();
        for chosen in subsets(&terms) {
            // The last is always added, for a sum and its negative are the same here.
            (0..1 << (chosen.len() - 1)).for_each(|subtracted| self.sum(search, &chosen, subtracted));
        }
    }

    /// A column's sum and mean, and those of a part of a short one.
    fn column(&self, search: &mut Formulas, column: &Column) {
        let operand = |(number, place): &(Number, Location)| Operand::of(number, vec![place.clone()]);
        let (length, sum) =
            (column.numbers.len(), column.numbers.iter().map(|(number, _)| number.amount()).sum::<f64>());
        let describe = |what: &str| {
            let places = column.numbers.iter().take(PAIRED).map(|(_, place)| place.clone());
            let of =
                if column.name.is_empty() { String::new() } else { format!(" of {}", quoting::name(&column.name)) };
            (format!("the {what} of {length} values{of}"), places.collect())
        };
        if self.dimension != Dimension::Percent {
            search.described(sum, || describe("sum"));
        }
        if self.may_be_mean {
            search.described(sum / length as f64, || describe("mean"));
        }
        if length <= COMBINED && !column.name.is_empty() {
            let values: Vec<Operand> = column.numbers.iter().map(operand).collect();
            let terms: Vec<&Operand> = values.iter().filter(|value| self.is_term(value)).collect();
            subsets(&terms).for_each(|chosen| self.sum(search, &chosen, 0));
        }
    }
}

/// Those with two members or more.
fn subsets<'a, T>(all: &[&'a T]) -> impl Iterator<Item = Vec<&'a T>> {
    let members =
        |bits: u32| all.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1).map(|(_, member)| *member).collect();
    (0..1 << all.len()).filter(|bits: &u32| bits.count_ones() > 1).map(members)
}
