//! Finds one value among those of the evidence that have been read.

use super::{identifier, number};
use crate::checks::reply::{
    evidence::{Evidence, Seen},
    statements::{StatedValue, View},
    support::{Reason, Support, scope::Scope},
    values::{Date, Time, Value},
};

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
        self.scope.admits(seen.text, &seen.range)
    }

    fn date_support(&self, wanted: Date) -> Option<Support> {
        if let Some(seen) = self.date(wanted) {
            return Some(observed(seen));
        }
        let has_no_year = |seen: &&Seen| matches!(seen.value, Value::Date(Date { year: 0, .. })) && self.admits(seen);
        let day = wanted.readings().find_map(|date| self.evidence.values.dates(date).find(has_no_year))?;
        Some(match self.has_year(wanted.year) {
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
