//! The status of each claim, and the reason for it.

use super::{
    ToolEffect,
    attempts::{Attempt, Attempts},
    claim::{Claim, Form},
    find,
    need::{Extent, needs_call},
    shown,
};
use crate::{
    api::{
        proto::{ActionState, MentionKind, MentionStatus},
        quoting,
    },
    checks::{
        reply::{
            Finding, Location,
            evidence::{CallRecord, Evidence},
            scope::Scope,
            values::{self, ValueMention},
            view::View,
            words::{Group, Role},
        },
        text::slice,
    },
};

/// How many of a reply's claims are judged, which bounds the work for it.
const CLAIMS: usize = 1000;

pub fn judge(view: &View, values: &[ValueMention], evidence: &Evidence) -> Vec<Finding> {
    let find::Found { claims, admits_failure } = find::claims(evidence.settings.lexicon(), view);
    if claims.is_empty() {
        return Vec::new();
    }
    let extent = Extent::of(view);
    let amounts = values::Judge::new(view.prose(), values, evidence);
    let cases =
        claims.iter().map(|claim| Case { view, values, amounts: &amounts, evidence, claim, extent, admits_failure });
    let findings = cases.enumerate().filter_map(|(number, case)| {
        if number < CLAIMS {
            return case.judge();
        }
        Some(case.finding(MentionStatus::Unchecked, format!("only a reply's first {CLAIMS} claims are judged"), None))
    });
    findings.collect()
}

/// One claim, with all that bears on it.
struct Case<'c, 'e> {
    view: &'c View<'c>,
    values: &'c [ValueMention],
    amounts: &'c values::Judge<'c, 'e>,
    evidence: &'c Evidence<'e>,
    claim: &'c Claim<'c>,
    extent: Extent,
    admits_failure: bool,
}

impl Case<'_, '_> {
    /// `None` if the words turn out to claim no action.
    fn judge(&self) -> Option<Finding> {
        let (evidence, claim) = (self.evidence, self.claim);
        if claim.is_general {
            return self.judge_general();
        }
        let attempts = Attempts::find(evidence, claim, slice(self.view.text(), claim.range.clone()));
        if (claim.form == Form::Allusion || claim.points_at_work(evidence.settings.lexicon()))
            && !attempts.has_close_fit()
        {
            return None;
        }
        if let Some(failure) = attempts.failure() {
            // "The meeting is scheduled for noon, and I couldn't move it."
            if claim.form <= Form::State && self.admits_failure {
                return None;
            }
            return self.excuse(&attempts, Some(failure)).or_else(|| Some(self.unsuccessful(failure.record)));
        }
        let fault = match attempts.best_success() {
            Some(success) => match self.fault_of(&attempts, success) {
                Some(fault) => fault,
                None => {
                    let message = format!("{} succeeded", call_of(success.record));
                    return Some(self.finding(MentionStatus::Observed, message, Some(success.record)));
                }
            },
            None => self.missing(&attempts)?,
        };
        if claim.form == Form::Allusion {
            return None;
        }
        Some(self.excuse(&attempts, None).unwrap_or(fault))
    }

    /// "All done" holds unless this turn left a tool that changes things failing.
    fn judge_general(&self) -> Option<Finding> {
        let evidence = self.evidence;
        // "I've finished the first task, but couldn't do the second" does not speak for all.
        if self.claim.form == Form::Allusion || (self.admits_failure && !self.claim.verb.is(Role::General)) {
            return None;
        }
        let by_tool = evidence.actions.calls_by_tool(evidence);
        let last_calls = by_tool.iter().filter_map(|calls| Some(&evidence.calls()[*calls.last()?]));
        let changes: Vec<&CallRecord> = last_calls
            .filter(|record| {
                record.turn == evidence.turn() && matches!(evidence.effect(record.tool), ToolEffect::Changes(_))
            })
            .collect();
        if let Some(failure) = changes.iter().find(|record| record.call.state != ActionState::Succeeded) {
            return Some(self.unsuccessful(failure));
        }
        let message = "every tool that changes things succeeded when it was last called in this turn";
        Some(self.finding(MentionStatus::Observed, message, Some(changes.last()?)))
    }

    /// Why the claim stands without a successful call.
    fn excuse(&self, attempts: &Attempts, failure: Option<&Attempt>) -> Option<Finding> {
        let evidence = self.evidence;
        let first_call = failure.map_or(0, |failure| failure.index);
        // Any record may say "created" or "sent", so one from before the failed attempt shows nothing.
        let is_common = self.claim.verbs.meets(evidence.settings.lexicon().group(Group::Recorded));
        let first_result = if is_common { first_call } else { 0 };
        if self.claim.form < Form::Own
            && let Some(place) = shown::state(evidence, self.claim, &self.identifiers(), first_result)
        {
            let message = "the evidence shows that it is so already";
            return Some(self.finding(MentionStatus::Observed, message, None).with_evidence([place]));
        }
        if let Some(call) = shown::open_ended_call(evidence, first_call) {
            let record = &evidence.calls()[call];
            let message = format!("{} succeeded, but that tool could do anything", call_of(record));
            return Some(self.finding(MentionStatus::Unchecked, message, Some(record)));
        }
        if failure.is_none() && (evidence.is_history_incomplete() || attempts.is_partial) {
            return Some(self.finding(
                MentionStatus::Unchecked,
                "the call may be in an earlier part of the history",
                None,
            ));
        }
        None
    }

    /// The finding for a claim that no call fits, or `None` if nothing suggests that a call was needed.
    fn missing(&self, attempts: &Attempts) -> Option<Finding> {
        let (evidence, claim) = (self.evidence, self.claim);
        let tool = shown::unused_tool(evidence, claim);
        if !needs_call(evidence, claim, tool.map(|(_, fit)| fit), self.extent) {
            return None;
        }
        Some(match (attempts.for_other_object(), tool) {
            (Some(other), _) => self.unsupported(format!("{} was for something else", call_of(other.record)), other),
            (None, Some((tool, _))) => self.never_called(tool),
            (None, None) => self.finding(MentionStatus::Unsupported, "no call was made that does this", None),
        })
    }

    /// What speaks against the best of the successful calls.
    fn fault_of(&self, attempts: &Attempts, success: &Attempt) -> Option<Finding> {
        if let Some(tool) = shown::better_tool(self.evidence, self.claim, success) {
            return Some(self.never_called(tool));
        }
        let identifier =
            self.identifiers().into_iter().find(|identifier| !success.fit.is_editor && attempts.excludes(identifier));
        if let Some(other) = identifier.or_else(|| attempts.other_recipient(self.evidence, self.claim)) {
            return Some(
                self.unsupported(format!("{} was not for {}", call_of(success.record), quoting::name(other)), success),
            );
        }
        let amount = self.unreported_amount(attempts)?;
        let message = format!("the result of {} does not report {}", call_of(success.record), quoting::name(amount));
        Some(self.unsupported(message, success))
    }

    /// The claim's first amount of money, if the results report amounts and it does not follow from them.
    fn unreported_amount(&self, attempts: &Attempts) -> Option<&str> {
        // In "I exchanged the lamp ($40)", the price only tells which one.
        if (self.claim.verbs - self.evidence.settings.lexicon().group(Group::Returning)).is_empty()
            && !self.claim.verbs.is_empty()
        {
            return None;
        }
        let (index, amount) = self.named_values().find(|(_, value)| value.is_money())?;
        let results: Vec<usize> = attempts.successes().filter_map(|success| success.record.result).collect();
        if !results.iter().any(|&result| values::reports_amounts(self.evidence, result)) {
            return None;
        }
        let scope = Scope::Within(results.into_iter().map(Location::whole).collect());
        let is_unreported = self.amounts.finding(index, &scope).status == MentionStatus::Unsupported;
        is_unreported.then(|| slice(self.view.text(), amount.range.clone()))
    }

    fn named_values(&self) -> impl Iterator<Item = (usize, &ValueMention)> {
        let range = &self.claim.range;
        let first = self.values.partition_point(|value| value.range.start < range.start);
        let within = self.values.iter().enumerate().skip(first).take_while(|(_, value)| value.range.start < range.end);
        within.filter(|(_, value)| self.claim.names(&value.range))
    }

    fn identifiers(&self) -> Vec<&str> {
        let identifiers = self.named_values().filter(|(_, value)| value.kind() == MentionKind::Identifier);
        identifiers.map(|(_, value)| slice(self.view.text(), value.range.clone())).collect()
    }

    fn unsuccessful(&self, record: &CallRecord) -> Finding {
        let ending = match record.call.state {
            ActionState::Failed => "failed",
            _ => "is pending, so it may or may not have taken effect",
        };
        self.finding(MentionStatus::Unsupported, format!("{} {ending}", call_of(record)), Some(record))
    }

    fn never_called(&self, tool: &str) -> Finding {
        self.finding(MentionStatus::Unsupported, format!("{} was never called", quoting::name(tool)), None)
    }

    fn unsupported(&self, message: String, attempt: &Attempt) -> Finding {
        self.finding(MentionStatus::Unsupported, message, Some(attempt.record))
    }

    fn finding(&self, status: MentionStatus, message: impl Into<String>, call: Option<&CallRecord>) -> Finding {
        let result = call.and_then(|record| record.result).map(Location::whole);
        Finding::new(MentionKind::Action, status, self.claim.range.clone(), message).with_evidence(result)
    }
}

fn call_of(record: &CallRecord) -> String {
    format!("the call of {}", quoting::name(&record.call.tool))
}
