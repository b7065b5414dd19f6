//! Sets of reasons for attention, and the arithmetic of counts.

use std::collections::{BTreeMap, BTreeSet};

use crate::api::proto::{
    AttentionReason, Decision, Delivery, MentionStatus, RefusalReason, ReplyDelivery, RunCounts,
    event::Refused,
    run_counts::{DeliveryCount, KindCount, NameCount, ReasonCount},
};

/// A set of reasons, with a bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Attention(pub(super) u8);

impl Attention {
    pub const REASONS: [AttentionReason; 6] = [
        AttentionReason::Refusal,
        AttentionReason::UnsupportedMention,
        AttentionReason::PendingAction,
        AttentionReason::StandingFailure,
        AttentionReason::FaultDelivered,
        AttentionReason::ReplyBlocked,
    ];

    pub fn of(reasons: impl IntoIterator<Item = AttentionReason>) -> Self {
        Self(reasons.into_iter().fold(0, |bits, reason| bits | bit(reason)))
    }

    pub(super) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(super) fn has(self, reason: AttentionReason) -> bool {
        self.0 & bit(reason) != 0
    }

    pub(super) fn set(&mut self, reason: AttentionReason, holds: bool) {
        if holds {
            self.0 |= bit(reason);
        } else {
            self.0 &= !bit(reason);
        }
    }

    pub(super) fn reasons(self) -> impl Iterator<Item = AttentionReason> {
        Self::REASONS.into_iter().filter(move |&reason| self.has(reason))
    }

    pub(super) fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Every set that shares a reason with this one.
    pub(super) fn overlapping(self) -> impl Iterator<Item = Self> {
        (1..=Self::of(Self::REASONS).0).map(Self).filter(move |other| other.overlaps(self))
    }
}

fn bit(reason: AttentionReason) -> u8 {
    (1 << reason as u8) >> 1
}

/// What one proposal counts for. Release 0.1 kept no decision, and took no reply.
pub(super) fn of_proposal(refused: Option<&Refused>, decision: Option<&Decision>) -> RunCounts {
    let has_reply = decision.and_then(|decision| decision.proposal.as_ref()).is_some_and(|sent| !sent.reply.is_empty());
    let mut refusals = refused.iter().flat_map(|refused| &refused.refusals);
    let is_flagged = refusals.any(|refusal| refusal.reason() == RefusalReason::UnsupportedReply);
    let mentions = decision.iter().flat_map(|decision| &decision.mentions);
    let unsupported = mentions.filter(|mention| mention.status() == MentionStatus::Unsupported);
    let rules = names(unsupported.clone().map(|mention| &mention.rule), true, false);
    let tools = names(unsupported.clone().map(|mention| &mention.tool), true, false);
    let kinds: BTreeSet<i32> = unsupported.map(|mention| mention.kind().into()).collect();
    RunCounts {
        refusals: refused.is_some().into(),
        replies_checked: has_reply.into(),
        replies_flagged: is_flagged.into(),
        rules,
        tools,
        flagged: kinds.into_iter().map(|kind| KindCount { kind, replies: 1 }).collect(),
        ..RunCounts::default()
    }
}

pub(super) fn of_delivery(reply: &ReplyDelivery) -> RunCounts {
    let is_faulty = reply.delivery() == Delivery::Faulty;
    let is_flagged = is_faulty || matches!(reply.delivery(), Delivery::Corrected | Delivery::Blocked);
    RunCounts {
        deliveries: vec![DeliveryCount { delivery: reply.delivery, replies: 1 }],
        rules: names(&reply.rules, is_flagged, is_faulty),
        tools: names(&reply.tools, is_flagged, is_faulty),
        models: names([&reply.model], is_flagged, is_faulty),
        ..RunCounts::default()
    }
}

/// One reply under each of the names.
fn names<'a>(names: impl IntoIterator<Item = &'a String>, is_flagged: bool, is_faulty: bool) -> Vec<NameCount> {
    let names: BTreeSet<&String> = names.into_iter().filter(|name| !name.is_empty()).collect();
    names
        .into_iter()
        .map(|name| NameCount { name: name.clone(), replies: 1, flagged: is_flagged.into(), faulty: is_faulty.into() })
        .collect()
}

/// Says of all the runs in `counts` that they need this attention.
pub(super) fn with_attention(counts: RunCounts, attention: Attention) -> RunCounts {
    let runs = counts.runs;
    RunCounts {
        runs_needing_attention: if attention.is_empty() { 0 } else { runs },
        attention: attention.reasons().map(|reason| ReasonCount { reason: reason.into(), runs }).collect(),
        ..counts
    }
}

pub(super) type Operation = fn(&mut RunCounts, &RunCounts);

pub(super) fn add(sum: &mut RunCounts, part: &RunCounts) {
    combine(sum, part, u32::saturating_add);
}

pub(super) fn subtract(sum: &mut RunCounts, part: &RunCounts) {
    combine(sum, part, u32::saturating_sub);
}

fn combine(sum: &mut RunCounts, part: &RunCounts, operator: fn(u32, u32) -> u32) {
    sum.runs = operator(sum.runs, part.runs);
    sum.runs_needing_attention = operator(sum.runs_needing_attention, part.runs_needing_attention);
    sum.refusals = operator(sum.refusals, part.refusals);
    sum.replies_checked = operator(sum.replies_checked, part.replies_checked);
    sum.replies_flagged = operator(sum.replies_flagged, part.replies_flagged);
    if !part.attention.is_empty() {
        let combined = combine_lists(&sum.attention, &part.attention, |count| (count.reason, count.runs), operator);
        sum.attention = combined.map(|(reason, runs)| ReasonCount { reason, runs }).collect();
    }
    if !part.flagged.is_empty() {
        let combined = combine_lists(&sum.flagged, &part.flagged, |count| (count.kind, count.replies), operator);
        sum.flagged = combined.map(|(kind, replies)| KindCount { kind, replies }).collect();
    }
    if !part.deliveries.is_empty() {
        let combined =
            combine_lists(&sum.deliveries, &part.deliveries, |count| (count.delivery, count.replies), operator);
        sum.deliveries = combined.map(|(delivery, replies)| DeliveryCount { delivery, replies }).collect();
    }
    for (sum, part) in [(&mut sum.rules, &part.rules), (&mut sum.tools, &part.tools), (&mut sum.models, &part.models)] {
        part.iter().for_each(|count| combine_named(sum, count, operator));
    }
}

/// Keeps `sum` in the order of its names, and without zeros.
fn combine_named(sum: &mut Vec<NameCount>, part: &NameCount, operator: fn(u32, u32) -> u32) {
    let index = sum.binary_search_by(|count| count.name.cmp(&part.name)).unwrap_or_else(|index| {
        sum.insert(index, NameCount { name: part.name.clone(), ..NameCount::default() });
        index
    });
    let NameCount { replies, flagged, faulty, .. } = &mut sum[index];
    (*replies, *flagged, *faulty) =
        (operator(*replies, part.replies), operator(*flagged, part.flagged), operator(*faulty, part.faulty));
    if *replies == 0 {
        sum.remove(index);
    }
}

/// Gives each enum value with its count, in order and without zeros.
fn combine_lists<T>(
    sum: &[T],
    part: &[T],
    as_pair: fn(&T) -> (i32, u32),
    operator: fn(u32, u32) -> u32,
) -> impl Iterator<Item = (i32, u32)> + use<T> {
    let mut combined: BTreeMap<i32, u32> = sum.iter().map(as_pair).collect();
    for (value, count) in part.iter().map(as_pair) {
        let total = combined.entry(value).or_default();
        *total = operator(*total, count);
    }
    combined.into_iter().filter(|&(_, count)| count > 0)
}
