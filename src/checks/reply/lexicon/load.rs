//! Enters word lists into the lexicon. A language's file and a user's settings have the same tables.

use std::sync::OnceLock;

use super::{Class, Classes, Dimension, DoneBy, Families, Group, Job, Lexicon, Mark, Meaning, Unit};
use crate::{
    api::{
        error::{Error, Result},
        quoting,
    },
    checks::language,
};

/// Those that define families come first, for the others refer to them.
pub const TABLES: [&str; 26] = [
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
    "report_words",
    "jobs",
    "success_marks",
    "failure_marks",
    "statuses",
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

/// Whether the words count only in a text of their own language. "He" is an auxiliary in Spanish, and "once" a number.
fn is_apart(list: &language::List) -> bool {
    ["grammar", "numerals", "quote_words", "report_words"].contains(&list.table)
        && !["common", "en", "zh"].contains(&list.language)
}

/// An error for a name that is not among the `known` ones, which names the nearest of them.
pub fn unknown<S: AsRef<str>>(what: &str, name: &str, known: impl IntoIterator<Item = S>) -> Error {
    let likeness = |candidate: &S| (strsim::jaro_winkler(&name.to_lowercase(), candidate.as_ref()) * 1000.0) as u32;
    let nearest = known.into_iter().max_by_key(likeness);
    let hint = nearest.map(|nearest| format!("; the nearest is {}", quoting::name(nearest.as_ref())));
    Error::invalid(format!("there is no {what} {}{}", quoting::name(name), hint.unwrap_or_default()))
}

impl Lexicon {
    pub fn built_in() -> Result<Self> {
        let mut lexicon = Self::default();
        for table in TABLES {
            for list in language::LISTS.iter().filter(|list| list.table == table && !is_apart(list)) {
                lexicon.add(table, list.key, list.words)?;
            }
        }
        let mut languages: Vec<_> =
            language::LISTS.iter().filter(|list| is_apart(list)).map(|list| list.language).collect();
        languages.dedup();
        lexicon.variants = languages.into_iter().map(|language| (language, OnceLock::new())).collect();
        Ok(lexicon)
    }

    /// The lexicon that also has the grammar of the text's language.
    pub fn for_text(&self, text: &str) -> &Self {
        let language = language::of(text);
        let Some((_, variant)) = self.variants.iter().find(|(known, _)| *known == language) else { return self };
        variant.get_or_init(|| {
            let mut variant = Self { variants: Vec::new(), ..self.clone() };
            for list in language::LISTS.iter().filter(|list| list.language == language && is_apart(list)) {
                let added = variant.add(list.table, list.key, list.words);
                debug_assert!(added.is_ok(), "{language}: {added:?}");
            }
            variant
        })
    }

    /// Adds the words under one key of one of the [`TABLES`].
    pub fn add(&mut self, table: &str, key: &str, words: &[impl AsRef<str>]) -> Result<()> {
        let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
        self.variants.iter_mut().for_each(|(_, variant)| drop(variant.take()));
        let added = self.try_add(table, key, &words);
        added.map_err(|error| Error { message: format!("[{table}]: {}", error.message), ..error })
    }

    fn try_add(&mut self, table: &str, key: &str, words: &[&str]) -> Result<()> {
        match table {
            "verbs" => self.add_verbs(key, words),
            "objects" => self.define(key).and_then(|family| self.mark(words, |word| word.object |= family)),
            "action_nouns" => self.family(key).and_then(|family| self.mark(words, |word| word.action |= family)),
            "done_by" | "related_objects" | "groups" => words.iter().try_for_each(|to| self.relate(table, key, to)),
            "jobs" => Job::named(key).and_then(|job| self.mark(words, |word| word.jobs |= job.into())),
            "success_marks" | "failure_marks" => self.add_marks(Job::named(key)?, table == "success_marks", words),
            "statuses" => self.add_status(key, words),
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
            let word = self.phrases.entry(phrase).ok_or_else(|| Error::invalid("a word is empty"))?;
            change(word);
            word.is_for_reports = word.has_only_reports();
        }
        Ok(())
    }

    fn add_class(&mut self, class: Class, words: &[&str]) -> Result<()> {
        if class == Class::NegatingPrefix {
            self.prefixes.extend(words.iter().map(|prefix| prefix.to_lowercase()));
            return Ok(());
        }
        if class == Class::FalseFriend {
            return self.mark(words, |word| word.classes = Classes::default());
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

    /// From a key such as `delivery 2 shipped`: what it is a status of, and which.
    fn add_status(&mut self, key: &str, words: &[&str]) -> Result<()> {
        let index = index_of(&mut self.statuses, key);
        if index >= Families::LIMIT {
            return Err(Error::too_large(format!("there is room for {} statuses", Families::LIMIT)));
        }
        self.add_class(Class::Status, words)?;
        self.mark(words, |word| word.statuses |= Families::single(index))
    }

    fn add_marks(&mut self, job: Job, is_success: bool, marks: &[&str]) -> Result<()> {
        if marks.iter().any(|mark| mark.trim_start_matches('^').trim().is_empty()) {
            return Err(Error::invalid("a mark is empty"));
        }
        self.marks.extend(marks.iter().map(|&text| Mark { job, is_success, text: text.to_owned() }));
        Ok(())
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
