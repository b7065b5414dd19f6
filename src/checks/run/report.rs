//! The rules for findings and answers. Their references are checked; their meaning is not.

use std::collections::HashSet;

use super::outcome::Report;
use crate::api::proto::{Answer, AnswerStatus, FinalizeRequest, ShortName, Stance};

/// Each way in which the report is malformed.
pub(super) fn faults(report: &Report, proposal: &FinalizeRequest, claims: usize, questions: usize) -> Vec<String> {
    let FinalizeRequest { findings, answers, .. } = proposal;
    if *report == Report::Absent {
        let fault = "Findings and answers go only with ANSWERED, DONE and PARTIAL: leave them out.";
        return Vec::from_iter((!findings.is_empty() || !answers.is_empty()).then(|| fault.to_owned()));
    }
    let mut faults = Vec::new();
    for (finding, number) in findings.iter().zip(1..) {
        let blank = finding.statement.trim().is_empty().then(|| "has a blank statement".to_owned());
        let bare = finding.claims.is_empty().then(|| "must rest on at least one claim".to_owned());
        let found = [blank, bare, bad_index(&finding.claims, claims, "claim")];
        faults.extend(found.into_iter().flatten().map(|fault| format!("Finding {number} {fault}.")));
    }
    for (answer, number) in answers.iter().zip(1..) {
        let found = [unfounded(answer), bad_index(&answer.findings, findings.len(), "finding")];
        faults.extend(found.into_iter().flatten().map(|fault| format!("Answer {number} {fault}.")));
    }
    let answered: Vec<_> = answers.iter().map(|answer| answer.question).collect();
    faults.extend(bad_index(&answered, questions, "question").map(|fault| format!("An answer {fault}.")));
    if *report == Report::Complete {
        let answered: HashSet<_> = answered.into_iter().collect();
        let open = (1..=questions as u32).filter(|question| !answered.contains(question));
        faults.extend(open.map(|question| format!("Question {question} needs an answer, if only NOT_FOUND.")));
    }
    faults
}

fn bad_index(indexes: &[u32], count: usize, noun: &str) -> Option<String> {
    let mut seen = HashSet::new();
    indexes.iter().find_map(|&index| {
        if !(1..=count).contains(&(index as usize)) {
            Some(format!("names {noun} {index}, but there are {count}, counted from 1"))
        } else {
            (!seen.insert(index)).then(|| format!("names {noun} {index} again"))
        }
    })
}

fn unfounded(answer: &Answer) -> Option<String> {
    let has_finding = !answer.findings.is_empty();
    match (answer.status(), answer.stance()) {
        (AnswerStatus::Unspecified, _) => Some("needs a status".to_owned()),
        (AnswerStatus::NotFound, _) if has_finding => Some("is NOT_FOUND, so it must have no finding".to_owned()),
        _ if has_finding => None,
        (status @ (AnswerStatus::Answered | AnswerStatus::Partial), _) => {
            Some(format!("is {}, so it needs a finding", status.short_name()))
        }
        (_, stance @ (Stance::Supports | Stance::Contradicts)) => {
            Some(format!("takes the stance {}, so it needs a finding", stance.short_name()))
        }
        _ => None,
    }
}
