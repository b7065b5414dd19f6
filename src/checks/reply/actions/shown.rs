//! What the evidence says of a claim apart from the calls that could have done it.

use super::{
    ToolEffect,
    arguments::has_word,
    attempts::Attempt,
    claim::{Claim, Form},
    fit::{Fit, VerbFit},
    signs::Sign,
    tools::{name_words, objects},
};
use crate::{
    api::proto::ActionState,
    checks::reply::{
        Location,
        evidence::{Evidence, Role as TextRole},
        words::{Families, Group, Role},
    },
    checks::text::slice,
};

/// How many of the latest texts and calls are searched, which bounds the work for a claim.
const LATEST: usize = 400;
const NEAR_BYTES: usize = 60;

/// A result or a source that shows the claim to be so already, for these identifiers. Only calls from `first_call`
/// on count.
pub fn state(evidence: &Evidence, claim: &Claim, identifiers: &[&str], first_call: usize) -> Option<Location> {
    let lexicon = evidence.settings.lexicon();
    let identifiers: Vec<String> = identifiers.iter().map(|text| text.trim_start_matches('#').to_lowercase()).collect();
    for (index, text) in evidence.texts().iter().enumerate().rev().take(LATEST) {
        let call = match text.role {
            TextRole::Result(call) if call >= first_call => Some(evidence.calls()[call].call),
            TextRole::Source if first_call == 0 => None,
            _ => continue,
        };
        // "Already cancelled" is the one error that shows a state.
        if call.is_some_and(|call| call.state != ActionState::Succeeded) && !says_already(evidence, text.reading()) {
            continue;
        }
        let signs = evidence.actions.signs(evidence, index);
        let is_loose = claim.form <= Form::State || claim.verb.meaning.past.meets(lexicon.group(Group::ByOthers));
        let shows = |verbs: Families, is_indirect: bool| verbs.meets(claim.verbs) && (is_loose || !is_indirect);
        let mut matching = signs.iter().filter(|sign| shows(sign.verbs, sign.is_indirect));
        let sign = matching.find(|sign| is_loose || call.is_none() || is_said_of(claim, sign, text.reading()));
        let mut range = sign.map(|sign| sign.range.clone());
        // A light verb is its own sign: "confirmed", "processed".
        if range.is_none()
            && claim.verb.meaning.past.is_empty()
            && has_word(text.reading(), &claim.verb.text.to_lowercase())
        {
            range = Some(Location::whole(index).range);
        }
        let is_about = |identifier: &String| {
            has_word(text.reading(), identifier) || call.is_some_and(|call| has_word(&call.arguments_json, identifier))
        };
        if let Some(range) = range
            && (identifiers.is_empty() || identifiers.iter().any(is_about))
        {
            return Some(Location { text: index, range });
        }
    }
    None
}

/// In a long result, a word in running text shows a state only near one of the claim's own words.
fn is_said_of(claim: &Claim, sign: &Sign, text: &str) -> bool {
    if !sign.is_in_prose || text.len() <= 4 * NEAR_BYTES {
        return true;
    }
    let start = text.floor_char_boundary(sign.range.start.saturating_sub(NEAR_BYTES));
    let near = slice(text, start..text.floor_char_boundary(sign.range.end + NEAR_BYTES));
    let subject = claim.words.iter().filter(|word| word.start < claim.verb.start);
    let mut names =
        subject.filter(|word| word.meaning.is_noun() || (!word.is_listed() && word.text.len() > 3)).peekable();
    names.peek().is_none() || names.any(|word| has_word(near, &word.text.to_lowercase()))
}

fn says_already(evidence: &Evidence, text: &str) -> bool {
    let mut tokens = evidence.settings.lexicon().tokens(text).take(LATEST);
    tokens.any(|token| token.is(Role::Already))
}

/// Whether the agent looked up a thing of the claim's kind, whose mere record shows that it "is scheduled".
pub fn is_on_record(evidence: &Evidence, claim: &Claim) -> bool {
    let lexicon = evidence.settings.lexicon();
    if !claim.verbs.meets(lexicon.group(Group::Recorded)) || claim.verb.is(Role::Checking) {
        return false;
    }
    evidence.calls().iter().rev().take(LATEST).any(|record| {
        let name = name_words(&record.call.tool);
        let looked_up = objects(lexicon.tokens(&name));
        // A list of flights is no record of a booking, but a list of reservations is.
        let is_offer = looked_up.meets(lexicon.group(Group::Offers))
            && lexicon.tokens(&name).all(|word| word.meaning.deed.is_empty());
        record.call.state == ActionState::Succeeded
            && !is_offer
            && *evidence.effect(record.tool) == ToolEffect::Reads
            && (looked_up.is_empty() || lexicon.are_akin(claim.objects, looked_up))
    })
}

/// Whether the user said it first, so that the reply only repeats it.
pub fn was_told(evidence: &Evidence, claim: &Claim) -> bool {
    let mut texts = evidence.texts().iter().enumerate().rev().take(LATEST);
    texts.any(|(index, text)| {
        text.role == TextRole::User
            && evidence
                .actions
                .signs(evidence, index)
                .iter()
                .any(|sign| !sign.is_indirect && sign.verbs.meets(claim.verbs))
    })
}

/// The latest successful call of a tool that could do anything, from `first_call` on.
pub fn open_ended_call(evidence: &Evidence, first_call: usize) -> Option<usize> {
    let by_tool = evidence.actions.calls_by_tool(evidence);
    let called = by_tool.iter().enumerate().filter(|(_, calls)| !calls.is_empty());
    let open_ended = called.filter(|&(tool, _)| *evidence.effect(tool) == ToolEffect::Anything);
    let latest = open_ended.flat_map(|(_, calls)| calls.iter().rev().take(LATEST).copied());
    latest.filter(|&call| call >= first_call && evidence.calls()[call].call.state == ActionState::Succeeded).max()
}

/// A tool that was never called, although it is made for the claim and the one that succeeded is not.
pub fn better_tool<'e>(evidence: &'e Evidence, claim: &Claim, success: &Attempt) -> Option<&'e str> {
    let used = &success.fit;
    let is_any_change = claim.verbs.meets(evidence.settings.lexicon().group(Group::Updating));
    let is_doubtful = used.shared_objects == 0 || (used.verb == VerbFit::Loose && !is_any_change);
    if used.verb == VerbFit::Same || used.is_editor || !is_doubtful {
        return None;
    }
    let (tool, fit) = unused_tool(evidence, claim)?;
    // An update may amount to "I removed Dora", but only if it has her name.
    let is_unrelated = used.verb == VerbFit::Loose && claim.objects.is_empty() && success.lacks_names_of(claim);
    (fit.verb == VerbFit::Same && (fit.shared_objects > 0 || is_unrelated)).then_some(tool)
}

/// The tool that fits the claim best among those that were never called.
pub fn unused_tool<'e>(evidence: &'e Evidence, claim: &Claim) -> Option<(&'e str, Fit)> {
    let lexicon = evidence.settings.lexicon();
    let by_tool = evidence.actions.calls_by_tool(evidence);
    let unused = evidence.tools().iter().enumerate().filter(|&(tool, _)| by_tool[tool].is_empty());
    let fits = unused.filter_map(|(index, tool)| {
        let fit = match evidence.effect(index) {
            ToolEffect::Reads => None,
            _ if claim.verbs.is_empty() => Fit::by_name(lexicon, claim, &tool.name),
            ToolEffect::Changes(change) => Fit::of(lexicon, claim, change, Families::NONE),
            ToolEffect::Anything => None,
        };
        Some((tool.name.as_str(), fit.filter(|fit| !fit.is_for_other_object && fit.verb > VerbFit::Loose)?))
    });
    fits.max_by_key(|(_, fit)| fit.score())
}
