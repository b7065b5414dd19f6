//! What the record says of a statement of action, apart from the calls of the tools that fit it.

use super::{
    attempts::{Attempt, LATEST_CHANGES},
    fit::{Fit, VerbFit},
    names::{has_word, named_targets},
};
use crate::checks::{
    reply::{
        evidence::{CallRecord, Effect, Ending, Evidence, Location, Origin, Reach, StateSign},
        lexicon::{Class, Families, Group, Lexicon, objects},
        statements::{Action, Firmness},
    },
    text::{first_chars, slice},
};

/// How many of the latest texts and calls are searched, which bounds the work for a statement.
const LATEST: usize = 400;
/// How many of the user's latest messages may have asked for it.
const LATEST_REQUESTS: usize = 16;
const NEAR_BYTES: usize = 60;

/// A result or a source that shows it to be so already, for these identifiers. Only calls from `first_call` on count.
pub fn state(evidence: &Evidence, action: &Action, identifiers: &[&str], first_call: usize) -> Option<Location> {
    let lexicon = evidence.lexicon();
    let identifiers: Vec<String> = identifiers.iter().map(|text| text.trim_start_matches('#').to_lowercase()).collect();
    let is_loose = action.firmness <= Firmness::State || action.verb.meaning.past.meets(lexicon.group(Group::ByOthers));
    evidence.texts.iter().enumerate().rev().take(LATEST).find_map(|(index, text)| {
        let call = match text.origin {
            Origin::Result(call) if call >= first_call => Some(&evidence.calls[call]),
            Origin::Source if first_call == 0 => None,
            _ => return None,
        };
        // "Already cancelled" is the one error that shows a state.
        let says_already = || lexicon.tokens(text.reading()).take(LATEST).any(|token| token.is(Class::Already));
        if call.is_some_and(|call| !call.ending().took_effect() && !says_already()) {
            return None;
        }
        let mut signs = evidence.states(index).iter().filter(|sign| sign.verbs.meets(action.verbs));
        let sign = signs.find(|sign| {
            is_loose || (!sign.is_indirect && (call.is_none() || is_said_of(action, sign, text.reading())))
        });
        // A light verb is its own sign: "confirmed", "processed".
        let has_verb =
            || action.verb.meaning.past.is_empty() && has_word(text.reading(), &action.verb.text.to_lowercase());
        let range = sign.map(|sign| sign.range.clone()).or_else(|| has_verb().then(|| Location::whole(index).range))?;
        let is_about = |identifier: &String| {
            has_word(text.reading(), identifier)
                || call.is_some_and(|call| has_word(&call.call.arguments_json, identifier))
        };
        (identifiers.is_empty() || identifiers.iter().any(is_about)).then_some(Location { text: index, range })
    })
}

/// In a long result, a word in running text shows a state only near one of the statement's own words.
fn is_said_of(action: &Action, sign: &StateSign, text: &str) -> bool {
    if !sign.is_in_prose || text.len() <= 4 * NEAR_BYTES {
        return true;
    }
    let start = text.floor_char_boundary(sign.range.start.saturating_sub(NEAR_BYTES));
    let near = slice(text, start..text.floor_char_boundary(sign.range.end + NEAR_BYTES));
    let subject = action.words.iter().filter(|word| word.start < action.verb.start);
    let mut names =
        subject.filter(|word| word.meaning.is_noun() || (!word.is_listed() && word.text.len() > 3)).peekable();
    names.peek().is_none() || names.any(|word| has_word(near, &word.text.to_lowercase()))
}

/// Whether the agent looked up a thing of the statement's kind, whose mere record shows that it "is scheduled".
pub fn is_on_record(evidence: &Evidence, action: &Action) -> bool {
    let lexicon = evidence.lexicon();
    if !action.verbs.meets(lexicon.group(Group::Recorded)) || action.verb.is(Class::Checking) {
        return false;
    }
    evidence.calls.iter().rev().take(LATEST).filter(|call| call.effect == Effect::Reads).any(|call| {
        let name = Lexicon::name_words(call.tool());
        let looked_up =
            objects(lexicon.tokens(&name).take_while(|word| !word.is(Class::Agent))) - lexicon.group(Group::Texts);
        // A message may tell how anything stands.
        let may_tell = action.firmness == Firmness::State && looked_up.meets(lexicon.group(Group::Carriers));
        // A list of flights is no record of a booking, but a list of reservations is.
        let is_offer = looked_up.meets(lexicon.group(Group::Offers))
            && lexicon.tokens(&name).all(|word| word.meaning.action.is_empty());
        !is_offer
            && (looked_up.is_empty() || may_tell || lexicon.are_related(action.objects, looked_up))
            && call.ending().took_effect()
    })
}

/// Whether the user said it first, so that the reply only repeats it.
pub fn was_told(evidence: &Evidence, action: &Action) -> bool {
    let mut signs = evidence.requests.iter().rev().take(LATEST).flat_map(|&text| evidence.states(text));
    signs.any(|sign| !sign.is_indirect && sign.verbs.meets(action.verbs))
}

/// Whether the user asked for it in a text from `first_text` on.
pub fn was_asked_for(evidence: &Evidence, action: &Action, first_text: usize) -> bool {
    let latest = evidence.requests.iter().rev().take(LATEST_REQUESTS).take_while(|&&text| text >= first_text);
    latest
        .map(|&text| evidence.request(text).verbs)
        .any(|asked| asked.meets(action.verbs) || evidence.lexicon().is_done_by(action.verbs, asked, Families::NONE))
}

/// Whether the reply is a text that was asked for, such as a translation or a letter, whose "I" is not the agent.
pub fn is_in_writing(evidence: &Evidence, action: &Action, reply: &str) -> bool {
    let request = evidence.last_request();
    let has_acted = evidence.changes.last().is_some_and(|&call| evidence.calls[call].turn == evidence.turn);
    let may_be_for_more = request.goes_on && evidence.has_tools && !reply.trim().contains('\n');
    evidence.brief().is_for_writing
        || (request.is_for_writing && !may_be_for_more && !has_acted && !request.verbs.meets(action.verbs))
}

/// The latest call of a shell, or of a tool of unknown purpose, that could have done it.
///
/// After a `failure` of the tool that fits, only a command that shows that it does the same job counts.
pub fn open_ended_call<'a>(
    evidence: &'a Evidence,
    action: &Action,
    failure: Option<&Attempt>,
) -> Option<&'a CallRecord> {
    let lexicon = evidence.lexicon();
    let later = evidence
        .changes
        .iter()
        .rev()
        .take(LATEST_CHANGES)
        .take_while(|&&call| failure.is_none_or(|failure| call > failure.index));
    later.map(|&call| &evidence.calls[call]).find(|call| {
        let command = first_chars(&call.arguments().command, LATEST);
        let does_job = |failure: &Attempt| {
            let has_verb = lexicon
                .stems(command)
                .any(|(_, word)| lexicon.meaning(slice(command, word)).present.meets(action.verbs));
            call.effect == Effect::Shell
                && (failure.fit.is_editor || has_verb || named_targets(command, failure.targets()).next().is_some())
        };
        let could = match call.reach() {
            Reach::Nothing => false,
            Reach::Files(change) => {
                action.is_general
                    || Fit::of(lexicon, action, &change, Families::NONE).is_some_and(|fit| !fit.is_for_other_object)
            }
            Reach::Anything => true,
        };
        // A line of several commands may fail after the one that did it.
        let may_have_run =
            || *call.ending() != Ending::Failed || (failure.is_none() && command.contains(['&', ';', '\n']));
        could && failure.is_none_or(does_job) && may_have_run()
    })
}

pub fn unused_tool<'a>(evidence: &'a Evidence, action: &Action) -> Option<(&'a str, Fit)> {
    let (lexicon, settings) = (evidence.lexicon(), &evidence.settings);
    if action.verbs.is_empty() {
        let tool = evidence.tools.unused_named(settings, lexicon.stem(&action.verb.text.to_lowercase()))?;
        return Some((tool, Fit::by_name(lexicon, action, tool)?));
    }
    let fits = evidence
        .tools
        .unused(settings)
        .filter_map(|(tool, change)| Some((tool, Fit::of(lexicon, action, &change, Families::NONE)?)));
    fits.filter(|(_, fit)| !fit.is_for_other_object && fit.verb > VerbFit::Loose).max_by_key(|(_, fit)| fit.score())
}
