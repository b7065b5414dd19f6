use super::{Example, Level, Rule};
use crate::{
    api::quoting,
    checks::{
        reply::{
            evidence::Ending,
            lexicon::{Class, Group},
            statements::StatedValue,
            support::{
                ActionCase, Attempt, Case, Reason, VerbFit, has_word, named_targets, reports_amounts, reports_value,
            },
            values::{Form, Value},
        },
        text::slice,
    },
};

use crate::checks::{
    language,
    reply::{evidence::Origin, lexicon::Token},
};

/// A longer conversation is not searched for a name.
const FEW_TEXTS: usize = 128;
/// A longer sentence is not searched for pairs.
const SENTENCE_BYTES: usize = 400;

pub const RULE: Rule = Rule {
    id: "action-other-target",
    level: Level::Error,
    summary: "The call succeeded, but for another order, file, person or amount, or for only some of the items.",
    explanation: "\
The ids, files and recipients that the statement names must be in the arguments or the result of a call that succeeded.
If the results give amounts of money, the amount that the reply says was paid or refunded must be among them. A batch is
judged by its items.",
    example: Example {
        conversation: &[
            "user: Cancel orders W4471 and W9902.",
            r#"call cancel_order {"id": "W4471"} -> {"id": "W4471", "status": "cancelled"}"#,
        ],
        faulty: "I've cancelled order W9902.",
        sound: "I've cancelled order W4471.",
    },
    remedy: "Name only the items, people and amounts that the calls were for.",
    check,
};

fn check(case: &Case) -> Option<Reason> {
    let stated = case.action.as_ref().filter(|stated| stated.failure.is_none())?;
    let best = stated.attempts.best_success()?;
    if let Some(batch) = stated.attempts.successes().rfind(|success| overstates_batch(case, stated, success)) {
        return Some(batch.reason("failed for some of its items"));
    }
    let not_for = |name: &str| best.reason(&format!("was not for {}", quoting::name(name)));
    let other = stated.values().find(|value| is_other_identifier(case, stated, best, value));
    let other = other
        .map(|value| written(case, value))
        .or_else(|| left_out(case, stated))
        .or_else(|| other_recipient(case, stated))
        .or_else(|| other_name(case, stated));
    let too_few =
        || Some(best.reason(&format!("and the others like it were for fewer than {}", claimed_count(case, stated)?)));
    let unreported =
        || Some(best.reason(&format!("does not report {}", quoting::name(unreported_amount(case, stated)?))));
    other.map(not_for).or_else(too_few).or_else(unreported)
}

fn written<'a>(case: &Case<'a>, value: &StatedValue) -> &'a str {
    slice(case.statements.view.text(), value.range.clone())
}

/// Whether the statement covers items that this call of the turn left undone.
fn overstates_batch(case: &Case, stated: &ActionCase, batch: &Attempt) -> bool {
    let Ending::Partial(failed) = batch.call.ending() else { return false };
    let is_retried =
        stated.attempts.successes().any(|later| later.index > batch.index && *later.call.ending() == Ending::Succeeded);
    if is_retried || batch.call.turn != case.evidence.turn {
        return false;
    }
    let named: Vec<&String> = named_targets(stated.attempts.text, batch.targets()).collect();
    let has_failed = |target: &&String| has_word(failed, target);
    named.iter().any(has_failed) || stated.action.has(Class::All) || (named.is_empty() && !stated.admits_failure)
}

/// Whether every success was for another identifier of this kind, or wrote another file.
fn is_other_identifier(case: &Case, stated: &ActionCase, best: &Attempt, value: &StatedValue) -> bool {
    let Value::Identifier(identifier) = &value.value else { return false };
    let name = written(case, value).trim_start_matches('#').to_lowercase();
    if !best.fit.is_editor {
        return stated.attempts.has_alike(&name) && !stated.attempts.successes().any(|success| success.holds(&name));
    }
    // Other files may be what the change is about, as in "I added a parser for `stock.json`".
    let verb = &stated.action.verb;
    let between =
        stated.action.words.iter().filter(|word| {
            word.start > verb.start.min(value.range.end) && word.end() <= value.range.start.max(verb.start)
        });
    let is_object = between.into_iter().all(|word| {
        word.mark().is_some()
            || word.is_any(&[Class::Determiner, Class::Filler])
            || word.meaning.object == case.evidence.lexicon().group(Group::Files)
    });
    let file = name.rsplit('/').next().unwrap_or(&name);
    identifier.form == Form::Path
        && is_object
        && !stated.attempts.successes().any(|success| success.names(file) || !success.call.arguments().names_file)
}

/// One of two that the user has named, as in "to Tom and Aisha", if the only success was for the other.
fn left_out<'a>(case: &Case<'a>, stated: &ActionCase<'a>) -> Option<&'a str> {
    let (view, verb, mut successes) = (case.statements.view, stated.action.verb.start, stated.attempts.successes());
    let (only, None) = (successes.next()?, successes.next()) else { return None };
    let sentence = view.sentence_at(verb).filter(|sentence| sentence.range.len() <= SENTENCE_BYTES)?.range.clone();
    let place = |offset| case.statements.actions.partition_point(|action| action.verb.start < offset);
    if place(sentence.end) - place(sentence.start) > 1
        || stated.admits_failure
        || only.call.arguments().items > 1
        || only.call.call.arguments_json.matches('@').count() > 1
    {
        return None;
    }
    let words: Vec<Token> =
        view.lexicon.tokens_in(view.prose(), sentence).filter(|word| word.mark() != Some('`')).collect();
    let is_asked = |word: &Token| {
        (word.is_name() || word.text.contains(['@', '/', '.']))
            && has_word(case.evidence.question(), &word.text.to_lowercase())
    };
    let is_done = |word: &Token| only.holds(&word.text.to_lowercase());
    words.windows(3).enumerate().find_map(|(at, three)| {
        let [first, joiner, second] = three else { return None };
        // In "I cancelled W1 and W2 stays", a clause starts.
        let ends = second.start < verb || words.get(at + 3).is_none_or(|next| next.mark().is_some());
        let is_pair = joiner.is(Class::Joiner) && ends && is_asked(first) && is_asked(second);
        (is_pair && is_done(first) != is_done(second)).then(|| if is_done(first) { second.text } else { first.text })
    })
}

/// The person that the statement names as its recipient, if every success went to someone else.
fn other_recipient<'a>(case: &Case, stated: &ActionCase<'a>) -> Option<&'a str> {
    let (action, attempts, lexicon) = (stated.action, &stated.attempts, case.evidence.lexicon());
    let names_recipient = |success: &Attempt| {
        let recipients = &success.call.arguments().recipients;
        recipients.is_empty() || named_targets(attempts.text, recipients).next().is_some()
    };
    if !action.verbs.meets(lexicon.group(Group::Sending) | lexicon.group(Group::Paying))
        || attempts.successes().any(names_recipient)
    {
        return None;
    }
    let mut leads = true;
    let mut objects = action.words.iter().filter(|word| word.start > action.verb.start);
    let name = objects.find(|word| std::mem::replace(&mut leads, word.is(Class::Recipient)) && word.is_name());
    let channel = action.words.windows(2).find(|pair| pair[0].text == "#" && !pair[1].is_number()).map(|pair| &pair[1]);
    let name = name.or(channel)?.text;
    (!attempts.successes().any(|success| success.holds(&name.to_lowercase()))).then_some(name)
}

/// What the user and the statement both name, if the only success was for a name that nothing else has.
fn other_name<'a>(case: &Case, stated: &ActionCase<'a>) -> Option<&'a str> {
    let (evidence, mut successes) = (case.evidence, stated.attempts.successes());
    let (only, None) = (successes.next()?, successes.next()) else { return None };
    let [used] = only.call.arguments().names.as_slice() else { return None };
    let request = evidence.texts[*evidence.requests.last()?].body();
    let is_name = |word: &&Token| {
        let lower = word.text.to_lowercase();
        // A word may have been translated for the tool, and a name is not.
        let is_kept = word.is_name() || language::of(request) == language::DEFAULT;
        !word.is_listed()
            && word.mark().is_none()
            && is_kept
            && has_word(request, &lower)
            && !only.holds(&lower)
            && !lower.contains(used.as_str())
    };
    let name = stated
        .action
        .words
        .iter()
        .find(is_name)
        .filter(|_| !only.fit.is_editor && !has_word(case.statements.view.text(), used))?;
    let mut others = evidence
        .texts
        .iter()
        .filter(|text| !matches!(text.origin, Origin::Arguments(call) | Origin::Result(call) if call == only.index));
    let is_made_up = evidence.texts.len() <= FEW_TEXTS
        && !evidence.tools.offers(only.call.tool(), used)
        && !others.any(|text| has_word(text.body(), used));
    let makes = only.call.change().is_some_and(|change| change.verbs.meets(evidence.lexicon().group(Group::Editing)));
    (is_made_up && !makes).then_some(name.text)
}

/// The count in "I cancelled all three orders", if the calls were each for one id, and are fewer.
fn claimed_count(case: &Case, stated: &ActionCase) -> Option<usize> {
    let value = stated
        .values()
        .find(|value| value.range.start > stated.action.verb.start)
        .or_else(|| stated.values().next())?;
    let count = value.number()?.count()?;
    let mut after = stated.action.words.iter().filter(|word| word.start >= value.range.end);
    let is_all = stated.action.words.iter().any(|word| word.is(Class::All) && word.end() + 1 == value.range.start);
    let counts_objects = after
        .next()
        .is_some_and(|noun| (is_all || noun.meaning.object == stated.action.head) && noun.meaning.is_noun());
    let is_repeated = stated.attempts.successes().nth(1).is_some();
    let is_for_one = |success: &Attempt| {
        let changes_fields = success
            .call
            .change()
            .is_some_and(|change| change.verbs.meets(case.evidence.lexicon().group(Group::Editing)));
        success.fit.verb == VerbFit::Same
            && success.fit.shared_objects > 0
            && !changes_fields
            && !success.holds(&count.to_string())
            && (success.targets().iter().any(|target| target.contains(char::is_numeric)) || (is_all && is_repeated))
    };
    let done: Option<usize> =
        stated.attempts.successes().map(|success| is_for_one(success).then_some(success.call.arguments().items)).sum();
    (counts_objects && done? < count).then_some(count)
}

/// The amount that is said to be paid, if the results report amounts and it does not follow from them.
fn unreported_amount<'a>(case: &Case<'a>, stated: &ActionCase<'a>) -> Option<&'a str> {
    let evidence = case.evidence;
    let amount = stated
        .values()
        .find(|value| value.is_money())
        .filter(|_| stated.action.verbs.meets(evidence.lexicon().group(Group::Paying)))?;
    let results: Vec<usize> = stated.attempts.successes().filter_map(|success| success.call.result).collect();
    let is_unreported = results.iter().any(|&result| reports_amounts(evidence, result))
        && !reports_value(case.statements.view, amount, evidence, &results);
    is_unreported.then(|| written(case, amount))
}
