//! Finds one value among those of the evidence that have been read.

use super::{identifier, number};
use crate::checks::reply::{
    evidence::{Evidence, Seen},
    lexicon::Class,
    statements::{StatedValue, View},
    support::{Reason, Support, scope::Scope},
    values::{Date, Time, Value},
};

const LEAD_BYTES: usize = 32;

#[derive(Clone, Copy)]
pub struct Lookup<'a> {
    pub view: &'a View<'a>,
    pub stated: &'a StatedValue,
    pub evidence: &'a Evidence,
    pub scope: &'a Scope,
}

pub fn observed(seen: &Seen) -> Support {
    Support::Observed(Reason::new("The evidence has it.", [seen.location()]))
}

impl<'a> Lookup<'a> {
    /// The best that any of its readings finds.
    pub fn find(&self) -> Option<Support> {
        let mut best = None;
        for value in [&self.stated.value].into_iter().chain(&self.stated.others) {
            let found = match value {
                Value::Number(wanted) => number::find(self, wanted),
                Value::Date(wanted) => self.date_support(*wanted),
                Value::Time(wanted) => self.time(*wanted).map(observed),
                Value::Identifier(wanted) => identifier::find(self, wanted).map(observed),
            };
            match found {
                Some(Support::Observed(_)) => return found,
                _ => best = best.or(found),
            }
        }
        best
    }

    pub fn admits(&self, seen: &Seen) -> bool {
        self.scope.admits(seen.text, &seen.range) && self.evidence.counts(seen.text) != (*self.scope == Scope::OwnCalls)
    }

    /// Whether the words before it, also those of a key such as `price_difference`, have one of this class.
    pub fn is_near(&self, class: Class) -> bool {
        let (prose, start) = (self.view.prose(), self.stated.range.start);
        let sentence = self.view.sentence_at(start).map_or(start, |sentence| sentence.range.start);
        let before =
            self.view.prose_of(prose.ceil_char_boundary(start.saturating_sub(LEAD_BYTES)).max(sentence)..start);
        self.view.lexicon.classes(&before.replace('_', " ")).has(class)
    }

    /// Whether its sentence says that something was worked out.
    pub fn is_announced(&self) -> bool {
        self.view.prose_of(self.stated.range.clone()).ends_with(['x', '×'])
            || self.view.classes(self.view.sentence_index(self.stated.range.start)).has(Class::Arithmetic)
            || self.is_near(Class::Arithmetic)
    }

    fn date_support(&self, wanted: Date) -> Option<Support> {
        if let Some(seen) = self.date(wanted) {
            return Some(observed(seen));
        }
        if self
            .date(Date { year: 0, ..wanted })
            .is_some_and(|seen| matches!(seen.value, Value::Date(Date { year: 1.., .. })))
            && !self.has_year(wanted.year)
        {
            return None;
        }
        let has_no_year = |seen: &&Seen| matches!(seen.value, Value::Date(Date { year: 0, .. })) && self.admits(seen);
        let day = wanted.readings().find_map(|date| self.evidence.values.dates(date).find(has_no_year))?;
        let is_year = |seen: &Seen| match seen.value {
            Value::Date(date) => date.year > 0,
            Value::Number(number) => number::year(&number).is_some(),
            _ => false,
        };
        Some(match self.has_year(wanted.year) {
            false if self.evidence.values.of_text(day.text).iter().take(1024).any(is_year) => return None,
            true => {
                Support::Derived(Reason::new("The evidence has this day, and the year elsewhere.", [day.location()]))
            }
            false => Support::Unknown(Reason::new("The evidence has this day without a year.", [day.location()])),
        })
    }

    /// A date with each part that `wanted` has.
    pub fn date(&self, wanted: Date) -> Option<&'a Seen> {
        let months = if wanted.month == 0 { 0..=12 } else { 0..=0 };
        let dates =
            months.flat_map(|month| wanted.readings().map(move |date| Date { month: date.month.max(month), ..date }));
        let has_year =
            |seen: &&Seen| matches!(seen.value, Value::Date(date) if wanted.year == 0 || date.year == wanted.year);
        dates.flat_map(|date| self.evidence.values.dates(date)).filter(has_year).find(|seen| self.admits(seen))
    }

    pub fn has_year(&self, year: i16) -> bool {
        let (values, figure) = (&self.evidence.values, f64::from(year));
        values.dates_in(year).chain(values.numbers(&(figure..=figure))).next().is_some()
    }

    /// Without seconds of its own, it is any time within its minute.
    pub fn time(&self, wanted: Time) -> Option<&'a Seen> {
        let length = if wanted.has_seconds { 0 } else { 59 };
        wanted
            .readings()
            .flat_map(|start| self.evidence.values.times(start..=start + length))
            .find(|seen| self.admits(seen))
    }
}
