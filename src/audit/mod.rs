//! A second opinion on what the server recorded, from bytes, hashes and ledger entries.
//!
//! It shares no checking code with the executor, so that one mistake cannot hide in both. It leaves typography,
//! word edges, the verdicts on a reply's mentions and the conclusion's wording alone. An [`Auditor`] takes one run
//! event by event, and a [`LedgerAudit`] the ledger entry by entry. Each conclusion is judged by the rules under which
//! it was drawn: version 1 if it has no decision, and otherwise the version that its decision names.

mod actions;
mod archive;
mod budget;
mod citations;
mod conclusion;
mod context;
mod coverage;
mod decision;
mod effects;
mod erased;
mod events;
mod expiry;
mod export;
mod facts;
mod failures;
mod history;
mod ledger;
mod outcome;
mod reply;
mod requirements;
mod seals;
#[cfg(test)]
mod tests;
mod text;
mod violations;

pub use self::{
    archive::{Archive, ArchivedVersion, MemoryArchive, VersionHistory},
    erased::audit_stub,
    export::{EXPORT_FORMAT, audit_export, exported_documents},
    ledger::LedgerAudit,
    seals::{SealFindings, Trust},
    text::HashedText,
    violations::{Check, Subject, Violation},
};
use self::{
    budget::BudgetAudit, context::AuditContext, expiry::ExpiryAudit, ledger::UnpairedEntries,
    requirements::Requirements, seals::SealAudit, violations::Violations,
};
use crate::api::{
    clock::{self, Micros},
    proto::{Event, LedgerEntry, Ratio, Run, event::Kind},
};

/// A conclusion's ratios, counted afresh. A total of 0 means "not applicable".
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ratios {
    pub support: Ratio,
    pub coverage: Ratio,
}

/// What the audit of one run found.
#[derive(Clone, Debug, PartialEq)]
pub struct RunAudit {
    /// The first 20 for each check.
    pub violations: Vec<Violation>,
    /// Of the latest conclusion.
    pub ratios: Ratios,
    /// Empty unless the audit was given keys.
    pub seals: SealFindings,
}

/// A run, and what its events refer to.
#[derive(Clone, Copy)]
pub struct AuditInput<'a> {
    /// Its `conclusion` is not looked at.
    pub run: &'a Run,
    /// How many of its events release 0.1 recorded, whose clock could go back and which kept no decisions.
    pub migrated_events: u32,
    /// The ledger entries that name the run, if the ledger is at hand.
    pub entries: Option<&'a [LedgerEntry]>,
    pub archive: &'a dyn Archive,
    /// Finds an earlier event by its sequence number, so that no action's arguments need stay in memory.
    pub event_at: &'a dyn Fn(u32) -> Option<Event>,
    /// Without it, seals are not looked at.
    pub trust: Option<Trust<'a>>,
}

/// Judges one run from its events, in order.
pub struct Auditor<'a> {
    context: AuditContext<'a>,
    budget: BudgetAudit,
    expiry: ExpiryAudit,
    unpaired: Option<UnpairedEntries<'a>>,
    seals: Option<SealAudit<'a>>,
    violations: Violations<'a>,
    ratios: Ratios,
    /// The latest conclusion's.
    outcome: i32,
    /// The latest of the run's start and its events' times.
    update_time: Option<Micros>,
}

impl<'a> Auditor<'a> {
    pub fn new(input: AuditInput<'a>) -> Self {
        let context = AuditContext::new(input);
        Self {
            budget: BudgetAudit::new(context.rules.max_steps),
            context,
            expiry: ExpiryAudit::new(input.run),
            unpaired: input.entries.map(UnpairedEntries::new),
            seals: input.trust.map(|trust| SealAudit::new(trust, input.run)),
            outcome: 0,
            update_time: input.run.create_time.and_then(clock::micros),
            violations: Violations::new(&input.run.id, None),
            ratios: Ratios::default(),
        }
    }

    pub fn observe(&mut self, event: &Event) {
        let Self { context, violations, .. } = self;
        violations.event = Some(event.sequence);
        context.events += 1;
        if let Some(seals) = &mut self.seals {
            seals.observe(event, context.is_migrated(), violations);
        }
        let expected = context.events;
        violations.require(event.sequence == expected, Check::Sequence, format_args!("it should be event {expected}"));
        let (Some(kind), Some(time)) = (&event.kind, event.time.and_then(clock::micros)) else {
            return violations.add(Check::Sequence, "it has no kind or no time");
        };
        violations.require(context.is_migrated() || time >= context.time, Check::Sequence, "its time goes back");
        context.time = time;
        self.update_time = self.update_time.max(Some(time));

        let decision = event.decision.as_ref();
        events::check(context, kind, violations);
        events::check_stock(kind, event.stock.as_ref(), violations);
        decision::check_heading(context, kind, decision, violations);
        if let Some(decision) = decision {
            reply::check(kind, decision, violations);
        }
        self.budget.observe(kind, decision, violations);
        self.expiry.observe(context, event, violations);
        match (kind, &mut self.unpaired) {
            (Kind::Reserved(receipt), Some(unpaired)) => unpaired.pair(receipt, false, violations),
            (Kind::Released(receipt), Some(unpaired)) => unpaired.pair(receipt, true, violations),
            (Kind::Concluded(concluded), _) => {
                self.outcome = concluded.outcome;
                let due = Requirements::of(context, concluded, decision);
                self.ratios = conclusion::check(context, concluded, decision, due, violations);
                let met = due.met_by(context, concluded);
                if let Some(accepted) = decision.filter(|decision| decision.proposal.is_some()) {
                    met.check_recorded(accepted, violations);
                }
                context.delivered.add(met);
            }
            _ => {}
        }
        context.observe(event.sequence, kind);
    }

    pub fn finish(self) -> RunAudit {
        let (run, mut violations) = (self.context.input.run, self.violations);
        violations.event = None;
        self.budget.finish(run, &mut violations);
        self.expiry.finish(run, &mut violations);
        if let Some(unpaired) = self.unpaired {
            unpaired.finish(&mut violations);
        }
        violations.require(run.outcome == self.outcome, Check::Closing, "its outcome is not its last conclusion's");
        let is_up_to_date = run.update_time == self.update_time.map(clock::timestamp);
        violations.require(is_up_to_date, Check::Sequence, "its update time is not its record's");
        let seals = self.seals.map(|seals| seals.findings).unwrap_or_default();
        RunAudit { violations: violations.found, ratios: self.ratios, seals }
    }
}

/// Judges a run that this release recorded, as GetRun returns it, with the ledger entries that name it.
pub fn audit_run(run: &Run, events: &[Event], entries: &[LedgerEntry], archive: &dyn Archive) -> RunAudit {
    let (entries, event_at) = (Some(entries), &finder(events));
    audit_events(AuditInput { run, migrated_events: 0, entries, archive, event_at, trust: None }, events)
}

fn finder(events: &[Event]) -> impl Fn(u32) -> Option<Event> {
    |sequence| events.get(sequence.checked_sub(1)? as usize).cloned()
}

fn audit_events(input: AuditInput<'_>, events: &[Event]) -> RunAudit {
    let mut auditor = Auditor::new(input);
    let mut latest = None;
    for event in events {
        auditor.observe(event);
        if let Some(Kind::Concluded(conclusion)) = &event.kind {
            latest = Some(conclusion);
        }
    }
    if input.run.conclusion.as_ref() != latest {
        auditor.violations.add_at(None, Check::Closing, "its conclusion is not its record's last");
    }
    auditor.finish()
}
