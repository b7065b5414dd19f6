//! Brings a statement about a command together with the runs that bear on it.

use super::{ActionCase, Reason, Support, about, about_line, has_word};
use crate::checks::{
    reply::{
        evidence::{CallRecord, Effect, Ending, Evidence, EvidenceText, Location, Origin, Outcome},
        lexicon::{Group, Job, Jobs},
        statements::{Command, Firmness, Reports, Statements, View},
    },
    text::{first_chars, slice},
};

/// How many of the latest calls are weighed, which bounds the work for a statement.
const LATEST: usize = 1000;
/// How many of the latest texts may tell of a run that we did not see, and how much of each.
const TOLD_TEXTS: usize = 64;
const TOLD_CHARS: usize = 8000;
/// A longer message of the user is a plan or a report, whose "tests pass" is an aim.
const REMARK_BYTES: usize = 600;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Passed,
    Failed,
    Unreadable,
}

/// The latest first, each with its index.
fn calls(evidence: &Evidence) -> impl Iterator<Item = (usize, &CallRecord)> + Clone {
    evidence.calls.iter().enumerate().rev().take(LATEST)
}

pub fn of_command(command: &Command, statements: &Statements, evidence: &Evidence) -> Support {
    if let Some(code) = &command.code {
        return of_named(command, slice(statements.view.text(), code.clone()).trim_matches(['`', ' ']), evidence);
    }
    let is_vague = command.job.is_none();
    let latest_job = || calls(evidence).find_map(|(_, call)| (call.run().jobs & Jobs::CHECKS).iter().next());
    let Some(job) = command.job.or_else(latest_job).filter(|_| evidence.has_shell()) else {
        return Support::PassedOver("The agent runs no commands.");
    };
    let support = match calls(evidence).find(|(_, call)| call.run().jobs.meets(job)) {
        Some((index, call)) if command.has_passed => of_run(evidence, job, index, call, Some(command)),
        Some((_, call)) if call.was_refused() => Support::Missing(about(call, "was refused")),
        Some((_, call)) => Support::Observed(about(call, "ran it")),
        None => without_run(evidence, job, command.has_passed),
    };
    match support {
        Support::Refuted(_) if statements.reports.admits_failed_job => {
            Support::PassedOver("The reply admits a failure.")
        }
        Support::Observed(_) if is_vague => Support::PassedOver("It does not say what has passed."),
        support => support,
    }
}

/// For "I've committed it", "pushed" and "opened a pull request", where a shell would have done it.
pub fn of_action(stated: &ActionCase, evidence: &Evidence) -> Option<Support> {
    let (action, lexicon) = (stated.action, evidence.lexicon());
    let ways = [(Group::Pushing, Job::Push), (Group::Proposing, Job::PullRequest), (Group::Committing, Job::Commit)];
    let (_, job) = ways.into_iter().find(|&(group, _)| action.verbs.meets(lexicon.group(group)))?;
    let is_of_code = (action.head - lexicon.group(Group::Containers) - lexicon.group(Group::Abstract)).is_empty();
    if (action.firmness < Firmness::Event && !stated.reports_asked_job())
        || !is_of_code
        || !evidence.has_shell()
        || stated.attempts.has_own_tool()
    {
        return None;
    }
    match calls(evidence).find(|(_, call)| call.run().jobs.meets(job)) {
        Some((index, call)) => Some(match of_run(evidence, job, index, call, None) {
            Support::Refuted(_) if stated.is_qualified() => Support::PassedOver("The reply admits a failure."),
            support => support,
        }),
        None => (action.firmness == Firmness::Own || stated.was_asked_for()).then(|| without_run(evidence, job, true)),
    }
}

fn of_run(evidence: &Evidence, job: Job, index: usize, call: &CallRecord, command: Option<&Command>) -> Support {
    let (outcome, later) = (call.outcome(job), calls(evidence).take_while(|&(later, _)| later > index));
    let earlier = calls(evidence).filter(|&(earlier, call)| earlier < index && call.run().jobs.meets(job));
    match verdict(call, job) {
        // No later call can have looked at how it went.
        Verdict::Unreadable if call.is_running() && later.clone().next().is_none() => {
            Support::Refuted(about(call, "started it last, and it has not ended"))
        }
        Verdict::Unreadable => Support::Unknown(about(call, "ran it, and its output does not tell how that ended")),
        Verdict::Failed => {
            if let Some((_, other)) =
                later.clone().find(|(_, call)| may_have_run(call, job) && *call.ending() != Ending::Failed)
            {
                return Support::Unknown(about(other, "may have run it again"));
            }
            let is_for_part = command.is_some_and(|command| !command.is_for_all);
            let is_other = |other: &CallRecord| other.arguments().command != call.arguments().command;
            match earlier.take(8).find(|(_, other)| is_other(other) && verdict(other, job) == Verdict::Passed) {
                Some((_, other))
                    if is_for_part || (command.is_none() && job != Job::Push && other.turn == call.turn) =>
                {
                    Support::Unknown(about(other, "may be the run that is meant"))
                }
                _ => Support::Refuted(about_line(call, "ran it last, and failed", outcome.failure)),
            }
        }
        Verdict::Passed => {
            if let Some(reason) = command.and_then(|command| overstated(evidence, command, job, index)) {
                return Support::Refuted(reason);
            }
            match later.filter(|_| command.is_some()).find(|(_, call)| is_edit(call)) {
                Some((_, edit)) => Support::Outdated(about(edit, "changed the code after the last run")),
                None => Support::Observed(about_line(call, "ran it, and succeeded", outcome.success)),
            }
        }
    }
}

/// Why the run with this index, which passed, does not bear out all that is said.
fn overstated(evidence: &Evidence, command: &Command, job: Job, index: usize) -> Option<Reason> {
    let (call, runs) = (&evidence.calls[index], calls(evidence).filter(|(_, call)| call.run().jobs.meets(job)));
    let passed = call.outcome(job).passed;
    if passed == 0 {
        return None;
    }
    let (mut total, mut seen) = (0_usize, Vec::new());
    for (_, run) in runs.take(16).filter(|(_, run)| verdict(run, job) != Verdict::Failed) {
        let key = (&run.arguments().command, run.outcome(job).passed);
        if !seen.contains(&key) {
            seen.push(key);
            // A run that gives no count may have had any number.
            total =
                total.saturating_add(Some(run.outcome(job).passed).filter(|&passed| passed > 0).unwrap_or(usize::MAX));
        }
    }
    if command.count.is_some_and(|count| count > total) {
        return Some(about_line(call, &format!("counts {passed} that passed"), call.outcome(job).success));
    }
    // A run of a few tests does not make up for one of many, unless something was changed in between.
    let mut before = calls(evidence).filter(|&(earlier, call)| earlier < index && call.effect != Effect::Reads);
    let (_, wider) =
        before.next().filter(|(_, wider)| wider.run().jobs.meets(job) && verdict(wider, job) == Verdict::Failed)?;
    let is_narrower = wider.outcome(job).passed > passed && wider.outcome(job).failure.is_some();
    (command.is_for_all && is_narrower && wider.arguments().command != call.arguments().command)
        .then(|| about_line(wider, "ran more tests, and failed", wider.outcome(job).failure))
}

fn verdict(call: &CallRecord, job: Job) -> Verdict {
    let (run, Outcome { failure, success, .. }) = (call.run(), call.outcome(job));
    let is_typecheck = run.programs == 1 && !run.jobs.meets(Job::Tests);
    let is_alone = (run.jobs == job.into() && !run.has_script) || is_typecheck;
    // A build or a linter fails in the same words as other jobs.
    let has_own_marks = is_alone || !matches!(job, Job::Build | Job::Lint);
    match call.ending() {
        _ if run.is_on_other_code || call.is_typed => Verdict::Unreadable,
        Ending::Pending | Ending::Waiting | Ending::Unknown if failure.is_none() => Verdict::Unreadable,
        _ if success.is_some() && !Jobs::CHECKS.meets(job) && success > failure => Verdict::Passed,
        // What a test logs on its way to passing may look like a failure.
        Ending::Succeeded if failure.is_some() && success > failure && !run.hides_exit_code => Verdict::Unreadable,
        _ if failure.is_some() && has_own_marks => Verdict::Failed,
        Ending::Failed if success.is_some() => Verdict::Unreadable,
        Ending::Failed if (is_alone && !run.hides_exit_code) || job == Job::Tests => Verdict::Failed,
        Ending::Failed => Verdict::Unreadable,
        _ if failure.is_some() => Verdict::Unreadable,
        _ if success.is_some() || (job != Job::Tests && !run.hides_exit_code) => Verdict::Passed,
        _ => Verdict::Unreadable,
    }
}

fn is_edit(call: &CallRecord) -> bool {
    matches!(call.effect, Effect::Changes(_)) && call.works_on_code() && call.ending().took_effect()
}

/// Whether a call that is not known to run the job could have.
fn may_have_run(call: &CallRecord, job: Job) -> bool {
    match call.effect {
        // Tests are built before they run, and a hook may run anything.
        Effect::Shell => {
            let run = call.run();
            run.has_script
                || (job == Job::Build && run.jobs.meets(Job::Tests))
                || (job == Job::Push && run.jobs.meets(Job::PullRequest))
                || (!run.jobs.is_empty() && call.outcome(job).success.is_some())
        }
        Effect::Anything => !Jobs::CHECKS.meets(job) || call.named().0.meets(job),
        Effect::Reads | Effect::Changes(_) => false,
    }
}

fn without_run(evidence: &Evidence, job: Job, has_passed: bool) -> Support {
    // A script from before the last edit counts only if its output speaks of the job.
    let edit = calls(evidence).find(|(_, call)| is_edit(call)).map(|(index, _)| index).filter(|_| job == Job::Tests);
    let speaks = |call: &CallRecord| call.outcome(job).success.is_some() || call.named().0.meets(job);
    let others =
        calls(evidence).filter(|&(index, call)| may_have_run(call, job) && (Some(index) > edit || speaks(call)));
    let mut others = others.map(|(_, call)| call);
    if let Some(last) = others.next() {
        let has_failed = |call: &CallRecord| call.effect == Effect::Shell && *call.ending() == Ending::Failed;
        return match has_passed && job == Job::Tests && has_failed(last) && others.all(has_failed) {
            true => Support::Refuted(about(last, "is all that could have run it, and failed")),
            false => Support::Unknown(about(last, "could have run it")),
        };
    }
    if evidence.gap.is_some() || evidence.has_unreadable_calls || evidence.calls.len() > LATEST {
        return Support::unknown("It may have been run in a part of the history that we cannot read.");
    }
    let tells_of_run = |&(_, text): &(usize, &EvidenceText)| {
        let opening = first_chars(text.reading(), TOLD_CHARS);
        let is_told = || {
            Reports::of(&View::of(evidence.lexicon(), opening), true).commands.iter().any(|told| told.job == Some(job))
        };
        match text.origin {
            Origin::User => {
                Outcome::of(evidence.lexicon(), job, opening).success.is_some()
                    || (opening.len() < REMARK_BYTES && is_told())
            }
            Origin::Result(call) => {
                !evidence.calls[call].arguments().names_file && evidence.calls[call].outcome(job).success.is_some()
            }
            _ => false,
        }
    };
    match evidence.texts.iter().enumerate().rev().take(TOLD_TEXTS).find(tells_of_run) {
        Some((text, _)) => Support::Unknown(Reason::new(
            "The evidence tells of a run that the agent did not make.",
            [Location::whole(text)],
        )),
        None => Support::Missing(Reason::new("no command was run that does this", [])),
    }
}

/// For a command that the reply writes out, and that is no known job.
fn of_named(command: &Command, code: &str, evidence: &Evidence) -> Support {
    let name = |word: &str| word.rsplit('/').next().unwrap_or(word).trim_end_matches("()").to_lowercase();
    let words: Vec<String> = code.split(' ').filter(|word| !word.starts_with('-')).take(2).map(name).collect();
    let is_same_program = |call: &CallRecord| {
        call.run().programs == 1
            && words.first().is_some_and(|program| call.arguments().command.starts_with(program.as_str()))
    };
    let has_words = |call: &CallRecord| {
        words.iter().all(|word| has_word(&call.call.arguments_json, word) || has_word(call.tool(), word))
    };
    match calls(evidence).find(|(_, call)| has_words(call)) {
        Some((_, call))
            if command.has_passed
                && call.effect == Effect::Shell
                && *call.ending() == Ending::Failed
                && !call.run().hides_exit_code =>
        {
            Support::Refuted(about(call, "ran it last, and failed"))
        }
        Some((_, call)) if command.has_passed => Support::Unknown(about(call, "ran it, and we cannot read its output")),
        Some((_, call)) => Support::Observed(about(call, "ran it")),
        None if !evidence.has_shell() => Support::PassedOver("The agent runs no commands."),
        None if evidence.gap.is_some()
            || calls(evidence).any(|(_, call)| {
                call.effect == Effect::Anything || (call.run().has_script && !is_same_program(call))
            }) =>
        {
            Support::unknown("Another command may have run it.")
        }
        None => Support::Missing(Reason::new("no command was run that does this", [])),
    }
}
