//! Looks for a result that says otherwise than a status or a count of the reply.

use std::ops::Range;

use super::{Budget, Reason, has_word};
use crate::{
    api::{proto::MentionKind, quoting},
    checks::{
        reply::{
            evidence::{CallRecord, Effect, Evidence, Location, StatusField},
            lexicon::{Class, Group, Lexicon, Token, objects},
            statements::{Count, Statements, Status},
        },
        text::slice,
    },
};

/// How many of the latest calls are weighed.
const LATEST: usize = 64;

pub fn against_status(
    status: &Status,
    statements: &Statements,
    evidence: &Evidence,
    budget: &Budget,
) -> Option<Reason> {
    let (view, lexicon) = (statements.view, evidence.lexicon());
    let (subject, word) = (view.prose_of(status.range.clone()), view.prose_of(status.word.clone()).to_lowercase());
    let values = statements.values_in(&status.range).iter().filter(|value| value.kind() == MentionKind::Identifier);
    let ids: Vec<String> =
        values.map(|id| view.prose_of(id.range.clone()).trim_start_matches('#').to_lowercase()).collect();
    let mut against = None;
    for call in evidence.calls.iter().rev().take(LATEST).take_while(|call| call.turn == evidence.turn) {
        let Some(text) = call.result else { continue };
        budget.spare(4 * evidence.texts[text].body().len()).then_some(())?;
        let (reading, fields) = (evidence.texts[text].reading(), evidence.statuses(text));
        let is_other = ids.iter().any(|id| !has_word(reading, id) && !has_word(&call.call.arguments_json, id));
        // A change may have overtaken what was read before it, also under another id.
        if call.effect != Effect::Reads
            && against.is_none()
            && (fields.is_empty() || is_other)
            && call.ending().took_effect()
        {
            return None;
        }
        if is_other {
            continue;
        }
        let part = named_part(evidence, text, subject).unwrap_or(0..reading.len());
        let fields: Vec<_> =
            fields.iter().filter(|field| part.contains(&field.range.start)).take(16 * LATEST).collect();
        let is_in_prose = !status.is_denied && fields.iter().all(|field| field.flag.is_none());
        if is_in_prose && has_word(slice(reading, part), &word) {
            return None;
        }
        let named = |name: &str| objects(lexicon.tokens(&Lexicon::name_words(name))) - lexicon.group(Group::Texts);
        let of_tool = named(call.tool());
        // Only a record with this very status speaks against "none".
        for field in fields
            .into_iter()
            .filter(|field| !status.is_of_all || slice(reading, field.range.clone()).eq_ignore_ascii_case(&word))
        {
            let things = of_tool | named(slice(reading, field.key.clone()));
            let is_untrue = match field.flag {
                Some(flag) => (field.statuses == status.statuses).then_some(!flag),
                None => lexicon.contradicts(status.statuses, field.statuses, things),
            };
            let is_about = status.objects.is_empty() || things.is_empty() || things.meets(status.objects);
            match is_untrue.map(|is_untrue| is_untrue != status.is_denied) {
                Some(false) => return None,
                Some(true) if is_about => against = against.or(Some((text, field))),
                _ => {}
            }
        }
    }
    let (text, StatusField { key, range, .. }) = against?;
    let [name, value] = [key, range].map(|range| quoting::name(slice(evidence.texts[text].reading(), range.clone())));
    Some(Reason::new(format!("The evidence has {value} for {name}."), [Location { text, range: key.start..range.end }]))
}

/// The one record of a list that the statement names.
fn named_part(evidence: &Evidence, text: usize, subject: &str) -> Option<Range<usize>> {
    let (reading, fields) = (evidence.texts[text].reading(), evidence.statuses(text).iter().take(4 * LATEST));
    let records = fields.filter_map(|field| evidence.entries(text).listed_at(field.range.start));
    let is_said = |name: &Range<usize>| has_word(subject, &slice(reading, name.clone()).to_lowercase());
    let mut named = records.filter(|record| record.names(evidence.lexicon(), reading).iter().any(is_said));
    let (record, None) = (named.next()?, named.next()) else { return None };
    Some(record.range.clone())
}

/// Only a count of just what this turn's one search was for can be compared with its result.
pub fn against_count(count: &Count, evidence: &Evidence) -> Option<Reason> {
    let mut calls = evidence.calls.iter().rev().take_while(|call| call.turn == evidence.turn);
    let (call, None) = (calls.next()?, calls.next()) else { return None };
    let text = call.result.filter(|_| call.effect == Effect::Reads && call.ending().took_effect())?;
    let (reading, entries) = (evidence.texts[text].reading(), evidence.entries(text));
    let mut lists = entries.outer_lists();
    let (first, None) = (lists.next()?, lists.next()) else { return None };
    let length = entries.peers(first).len();
    let outside =
        [slice(reading, 0..first.range.start), slice(reading, entries.peers(first).last()?.range.end..reading.len())];
    let is_total = outside.iter().any(|text| count.number > 0 && has_word(text, &count.number.to_string()));
    let is_searched = |word: &Token| is_searched_for(evidence.lexicon(), call, outside[0], word);
    let mut words = count.words.iter().filter(|word| !word.is(Class::Stop));
    // The reply may count only what the user asked for, which may be less than the call did.
    let request = evidence.question();
    let is_idle = |word: &Token| {
        let is_function_word = word.meaning.is_of_grammar()
            && !word.meaning.is_noun()
            && (word.meaning.present | word.meaning.past).is_empty();
        is_function_word || word.mark().is_some() || word.is_any(&[Class::Reads, Class::Matches, Class::Stop])
    };
    let is_whole = match count.number < length {
        true => evidence.lexicon().tokens(request).take(LATEST).all(|word| is_idle(&word) || is_searched(&word)),
        false => {
            !outside.iter().any(|text| evidence.lexicon().classes(&Lexicon::name_words(text)).has(Class::PagingKey))
        }
    };
    let is_wrong = count.number != length && !is_total && is_whole && words.all(is_searched);
    is_wrong.then(|| {
        Reason::new(format!("The result of {} lists {length}.", quoting::name(call.tool())), [Location::whole(text)])
    })
}

fn is_searched_for(lexicon: &Lexicon, call: &CallRecord, keys: &str, word: &Token) -> bool {
    let (stem, tool) = (lexicon.stem(&word.text.to_lowercase()), Lexicon::name_words(call.tool()));
    let is_kind = word.meaning.object.meets(objects(lexicon.tokens(&tool)) - lexicon.group(Group::Texts));
    is_kind
        || [&tool, &call.call.arguments_json, keys]
            .iter()
            .any(|text| lexicon.stems(text).take(4 * LATEST).any(|(own, _)| own == stem))
}
