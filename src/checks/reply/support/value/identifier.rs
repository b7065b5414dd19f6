//! Finds an identifier whole, or as a part of a longer one: a file in its path, a hash by its start, a card by its end.

use super::lookup::Lookup;
use crate::checks::{
    reply::{
        evidence::{Evidence, Location, Seen},
        statements::StatedValue,
        support::{Budget, Reason, Support, has_word, scope::Scope},
        values::{Form, Identifier, Value},
    },
    text::{slice, split},
};

/// So many digits of a hash name it.
const HASH_DIGITS: usize = 6;
/// A phone number without its country and area has no fewer.
const LOCAL_DIGITS: usize = 8;
/// So many places in one text are looked at.
const PLACES: usize = 256;

pub fn find<'a>(lookup: &Lookup<'a>, wanted: &Identifier) -> Option<&'a Seen> {
    let is_same = |seen: &&Seen| {
        let Value::Identifier(found) = &seen.value else { return false };
        found
            .key
            .strip_suffix(&wanted.key)
            .is_some_and(|start| start.is_empty() || (wanted.form == Form::Path && start.ends_with('/')))
    };
    // A phone number may be written with its country's code or without.
    let unprefixed = (1..=3).filter(|cut| wanted.form == Form::Phone && wanted.key.len() >= LOCAL_DIGITS + cut);
    let mut local = unprefixed.flat_map(|cut| lookup.evidence.values.identifiers(split(&wanted.key, cut).1));
    let whole = lookup.evidence.values.identifiers(&wanted.key).filter(is_same).find(|seen| lookup.admits(seen));
    whole.or_else(|| local.find(|seen| lookup.admits(seen)))
}

/// Searches the texts themselves. A long figure may be a part of an id too.
pub fn within_text(
    evidence: &mut Evidence,
    stated: &StatedValue,
    written: &str,
    scope: &Scope,
    budget: &Budget,
) -> Option<Support> {
    let mut readings = [&stated.value].into_iter().chain(&stated.others);
    let wanted =
        readings.find_map(|value| if let Value::Identifier(identifier) = value { Some(identifier) } else { None })?;
    let needle = match wanted.form {
        Form::Ending | Form::Spelled | Form::Phone => wanted.key.clone(),
        Form::Url => written
            .split_once("://")
            .map_or(written, |(_, rest)| rest)
            .trim_start_matches("www.")
            .trim_end_matches('/')
            .to_ascii_lowercase(),
        _ => written.trim_start_matches(['v', 'V']).to_ascii_lowercase(),
    };
    let candidates = evidence.candidates(&needle);
    let finder = memchr::memmem::Finder::new(&needle);
    for text in scope.texts(&candidates.texts) {
        if !budget.spare(2 * evidence.texts[text].body().len()) {
            return Some(Support::unknown("The reply has too many identifiers to search for them all."));
        }
        let lower = evidence.texts[text].reading().to_ascii_lowercase();
        let ranges = finder.find_iter(lower.as_bytes()).take(PLACES).map(|start| start..start + needle.len());
        let mut ranges = ranges.filter(|range| scope.admits(text, range));
        if let Some(range) =
            ranges.find(|range| is_part(wanted, slice(&lower, 0..range.start), split(&lower, range.end).1))
        {
            return Some(Support::Observed(Reason::new("The evidence has it.", [Location { text, range }])));
        }
    }
    by_key_end(evidence, wanted, scope, &candidates.texts).or_else(|| by_id(evidence, wanted, scope, &candidates.texts))
}

/// A model knows how the address is made from an id of a site that the evidence names, as in `arxiv.org/abs/2106.09685`.
fn by_id(evidence: &Evidence, wanted: &Identifier, scope: &Scope, texts: &[usize]) -> Option<Support> {
    let (path, id) = wanted.key.rsplit_once('/').filter(|_| wanted.form == Form::Url)?;
    let site = path.split('/').next()?.rsplit('.').nth(1)?;
    let mut seen = scope.texts(texts).flat_map(|text| evidence.values.of_text(text).iter().take(16 * PLACES));
    let found = seen.find(|seen| {
        let reading = evidence.texts[seen.text].reading();
        id.len() >= HASH_DIGITS
            && slice(reading, seen.range.clone()).eq_ignore_ascii_case(id)
            && has_word(reading, site)
    })?;
    Some(Support::Unknown(Reason::new("The evidence has only the id in this address.", [found.location()])))
}

/// Whether the words around a match leave it the same identifier.
fn is_part(wanted: &Identifier, before: &str, after: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphanumeric();
    let is_digit = |c: char| c.is_ascii_digit();
    let is_hash = wanted.key.len() >= HASH_DIGITS && wanted.key.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_number = wanted.key.bytes().all(|byte| byte.is_ascii_digit());
    let rest_of_name = after.split(|c| !is_in_name(c)).next().unwrap_or_default();
    let starts = !before.ends_with(is_in_name) || (wanted.key.starts_with(is_digit) && !before.ends_with(is_digit));
    match wanted.form {
        Form::Ending | Form::Spelled | Form::Phone => !after.starts_with(is_digit),
        Form::Email | Form::Url if after.strip_prefix(['.', '-']).is_some_and(|rest| rest.starts_with(is_in_name)) => {
            false
        }
        Form::Email => !before.trim_end_matches(['.', '_', '-']).ends_with(is_in_name) && rest_of_name.is_empty(),
        // The digits after a point are no number of their own.
        Form::Code if is_number && before.strip_suffix(['.', ',']).is_some_and(|whole| whole.ends_with(is_digit)) => {
            false
        }
        Form::Code if is_hash && !before.ends_with(is_in_name) && !rest_of_name.is_empty() => {
            rest_of_name.bytes().all(|byte| byte.is_ascii_hexdigit())
                && (!is_number || rest_of_name.contains(char::is_alphabetic))
        }
        _ => starts && rest_of_name.is_empty(),
    }
}

/// An identifier that ends in the wanted digits once its groups are joined, or the file at the end of a longer path.
fn by_key_end(evidence: &Evidence, wanted: &Identifier, scope: &Scope, texts: &[usize]) -> Option<Support> {
    let mut seen = scope.texts(texts).flat_map(|text| evidence.values.of_text(text).iter().take(16 * PLACES));
    let found = seen.find(|seen| match (&seen.value, wanted.form) {
        (Value::Identifier(found), Form::Ending | Form::Spelled | Form::Phone) => {
            found.key.ends_with(&wanted.key) && scope.admits(seen.text, &seen.range)
        }
        (Value::Identifier(found), Form::Path) => {
            wanted.key.strip_suffix(&found.key).is_some_and(|folder| folder.ends_with('/'))
        }
        _ => false,
    })?;
    Some(match wanted.form {
        Form::Path => {
            Support::Unknown(Reason::new("The evidence has this file without its folder.", [found.location()]))
        }
        _ => super::lookup::observed(found),
    })
}
