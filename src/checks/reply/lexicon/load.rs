//! Enters word lists into the lexicon. A language's file and a user's settings have the same tables.

use super::{Class, Dimension, DoneBy, Families, Group, Lexicon, Meaning, Unit};
use crate::{
    api::{
        error::{Error, Result},
        quoting,
    },
    checks::language,
};

/// Those that define families come first, for the others refer to them.
pub const TABLES: [&str; 21] = [
    "verbs",
    "objects",
    "action_nouns",
    "done_by",
    "related_objects",
    "groups",
    "grammar",
    "tool_words",
    "result_words",
    "value_words",
    "quote_words",
    "numerals",
    "magnitudes",
    "units",
    "currencies",
    "month_names",
    "weekdays",
    "relative_days",
    "relative_months",
    "hours",
    "zones",
];

/// An error for a name that is not among the `known` ones, which names the nearest of them.
pub fn unknown<S: AsRef<str>>(what: &str, name: &str, known: impl IntoIterator<Item = S>) -> Error {
    let likeness = |candidate: &S| (strsim::jaro_winkler(name, candidate.as_ref()) * 1000.0) as u32;
    let nearest = known.into_iter().max_by_key(likeness);
    let hint = nearest.map(|nearest| format!("; the nearest is {}", quoting::name(nearest.as_ref())));
    Error::invalid(format!("there is no {what} {}{}", quoting::name(name), hint.unwrap_or_default()))
}

impl Lexicon {
    pub fn built_in() -> Result<Self> {
        let mut lexicon = Self::default();
        for table in TABLES {
            for list in language::LISTS.iter().filter(|list| list.table == table) {
                lexicon.add(table, list.key, list.words)?;
            }
        }
        Ok(lexicon)
    }

    /// Adds the words under one key of one of the [`TABLES`].
    pub fn add(&mut self, table: &str, key: &str, words: &[impl AsRef<str>]) -> Result<()> {
        let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
        let added = self.try_add(table, key, &words);
        added.map_err(|error| Error { message: format!("[{table}]: {}", error.message), ..error })
    }

    fn try_add(&mut self, table: &str, key: &str, words: &[&str]) -> Result<()> {
        match table {
            "verbs" => self.add_verbs(key, words),
            "objects" => self.define(key).and_then(|family| self.mark(words, |word| word.object |= family)),
            "action_nouns" => self.family(key).and_then(|family| self.mark(words, |word| word.action |= family)),
            "done_by" | "related_objects" | "groups" => words.iter().try_for_each(|to| self.relate(table, key, to)),
            "numerals" => number(key).and_then(|n| self.mark(words, |word| word.numeral = Some(n))),
            "magnitudes" => number(key).and_then(|n| self.mark(words, |word| word.magnitude = Some(n))),
            "month_names" => number(key).and_then(|n| self.mark(words, |word| word.month = Some(n))),
            "weekdays" => number(key).and_then(|n| self.mark(words, |word| word.weekday = Some(n))),
            "relative_days" => number(key).and_then(|n| self.mark(words, |word| word.days = Some(n))),
            "relative_months" => number(key).and_then(|n| self.mark(words, |word| word.months = Some(n))),
            "hours" => number(key).and_then(|n| self.mark(words, |word| word.hour = Some(n))),
            "zones" => number(key).and_then(|n| self.mark(words, |word| word.zone = Some(n))),
            "units" => self.unit(key).and_then(|unit| self.mark(words, |word| word.unit = Some(unit))),
            "currencies" => self.add_currency(key, words),
            _ => self.add_class(Class::named(key)?, words),
        }
    }

    fn mark(&mut self, phrases: &[&str], change: impl Fn(&mut Meaning)) -> Result<()> {
        for phrase in phrases {
            change(self.phrases.entry(phrase).ok_or_else(|| Error::invalid("a word is empty"))?);
        }
        Ok(())
    }

    fn add_class(&mut self, class: Class, words: &[&str]) -> Result<()> {
        if class == Class::NegatingPrefix {
            self.prefixes.extend(words.iter().map(|prefix| prefix.to_lowercase()));
            return Ok(());
        }
        if Class::SUFFIXES.contains(&class) {
            self.suffixes.extend(words.iter().map(|suffix| (suffix.to_lowercase(), class)));
            return Ok(());
        }
        self.mark(words, |word| word.classes.add(class))
    }

    fn add_verbs(&mut self, name: &str, verbs: &[&str]) -> Result<()> {
        let family = self.define(name)?;
        for verb in verbs {
            let (present, past) = verb.split_once('/').unwrap_or((verb, verb));
            self.mark(&[present], |word| word.present |= family)?;
            self.mark(&past.split('/').collect::<Vec<_>>(), |word| word.past |= family)?;
        }
        Ok(())
    }

    /// A symbol that several currencies list may be any of them.
    fn add_currency(&mut self, code: &str, words: &[&str]) -> Result<()> {
        let index = index_of(&mut self.currencies, code);
        let bit = 1_u64.checked_shl(index as u32).ok_or_else(|| Error::too_large("there is room for 64 currencies"))?;
        self.mark(words, |word| {
            let others = if let Some(Unit { dimension: Dimension::Money(bits), .. }) = word.unit { bits } else { 0 };
            word.unit = Some(Unit::base(Dimension::Money(others | bit)));
        })
    }

    /// From a key such as `mass 0.001`: the dimension, the size, and what it reads at zero if that is not 0.
    fn unit(&mut self, key: &str) -> Result<Unit> {
        let mut parts = key.split(' ');
        let dimension = match parts.next().unwrap_or_default() {
            "money" => Dimension::Money(0),
            "percent" => Dimension::Percent,
            "time" => Dimension::Time,
            "data" => Dimension::Data,
            "temperature" => Dimension::Temperature,
            other => Dimension::Other(index_of(&mut self.dimensions, other)),
        };
        let (size, zero): (f64, f64) = (number(parts.next().unwrap_or("1"))?, number(parts.next().unwrap_or("0"))?);
        if !(size.is_normal() && size > 0.0 && zero.is_finite()) {
            return Err(Error::invalid(format!("the size in {} must be above 0", quoting::name(key))));
        }
        Ok(Unit { dimension, size, zero })
    }

    fn relate(&mut self, table: &str, key: &str, to: &str) -> Result<()> {
        match table {
            "done_by" => {
                let (by, on) = to.split_once(' ').map_or((to, None), |(by, on)| (by, Some(on)));
                let on = on.map(|on| self.family(on)).transpose()?.unwrap_or_default();
                self.done_by.push(DoneBy { verb: self.family(key)?, by: self.family(by)?, on });
            }
            "related_objects" => self.related_objects.push((self.family(key)?, self.family(to)?)),
            _ => {
                let family = self.family(to)?;
                self.groups[Group::named(key)? as usize] |= family;
            }
        }
        Ok(())
    }

    fn define(&mut self, name: &str) -> Result<Families> {
        let index = index_of(&mut self.families, name);
        if index >= Families::LIMIT {
            let (name, limit) = (quoting::name(name), Families::LIMIT);
            return Err(Error::too_large(format!(
                "{name} is one family too many: there is room for {limit}, the built-in ones included; add its words \
                 to another"
            )));
        }
        Ok(Families::single(index))
    }

    fn family(&self, name: &str) -> Result<Families> {
        let index = self.families.iter().position(|known| known == name);
        index.map(Families::single).ok_or_else(|| unknown("family", name, &self.families))
    }
}

/// The name's place among `names`, to which it is added if it is new.
fn index_of(names: &mut Vec<String>, name: &str) -> usize {
    names.iter().position(|known| known == name).unwrap_or_else(|| {
        names.push(name.to_owned());
        names.len() - 1
    })
}

fn number<T: std::str::FromStr>(key: &str) -> Result<T> {
    key.parse().map_err(|_| Error::invalid(format!("{} is no number that fits here", quoting::name(key))))
}
