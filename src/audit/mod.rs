//! A second opinion on what the server recorded, from bytes, hashes and ledger entries.
//!
//! It shares no checking code with the executor, so that one mistake cannot hide in both. It leaves typography,
//! word edges, the verdicts on a reply's mentions and the conclusion's wording alone. An [`Auditor`] takes one run
//! event by event, and a [`LedgerAudit`] the ledger entry by entry. Each conclusion is judged by the rules under which
//! it was drawn: version 1 if it has no decision, and version 2 if it has.

mod actions;
mod archive;
mod budget;
mod citations;
mod conclusion;
mod context;
mod coverage;
mod decision;
mod effects;
mod events;
mod facts;
mod failures;
mod history;
mod ledger;
mod outcome;
mod reply;
mod requirements;
#[cfg(test)]
mod tests;
mod text;
mod violations;

pub use self::{
    archive::{Archive, ArchivedVersion, MemoryArchive},
    ledger::LedgerAudit,
    text::HashedText,
    violations::{Check, Subject, Violation},
};
use self::{
    budget::BudgetAudit, context::AuditContext, ledger::UnpairedEntries, requirements::Requirements,
    violations::Violations,
};
use crate::api::{
    clock,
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
}

/// A run, and what its events refer to.
#[derive(Clone, Copy)]
pub struct AuditInput<'a> {
    /// Its `conclusion` is not looked at.
    pub run: &'a Run,
    /// How many of its events release 0.1 recorded, whose clock could go back and which kept no decisions.
    pub migrated_events: u32,
    /// The ledger entries that name the run.
    pub entries: &'a [LedgerEntry],
    pub archive: &'a dyn Archive,
    /// Finds an earlier event by its sequence number, so that no action's arguments need stay in memory.
    pub event_at: &'a dyn Fn(u32) -> Option<Event>,
}

/// Judges one run from its events, in order.
pub struct Auditor<'a> {
    context: AuditContext<'a>,
    budget: BudgetAudit,
    unpaired: UnpairedEntries<'a>,
    violations: Violations<'a>,
    ratios: Ratios,
}

impl<'a> Auditor<'a> {
    pub fn new(input: AuditInput<'a>) -> Self {
        let context = AuditContext::new(input);
        Self {
            budget: BudgetAudit::new(context.rules.max_steps),
            context,
            unpaired: UnpairedEntries::new(input.entries),
            violations: Violations::new(&input.run.id, None),
            ratios: Ratios::default(),
        }
    }

    pub fn observe(&mut self, event: &Event) {
        let Self { context, violations, .. } = self;
        violations.event = Some(event.sequence);
        context.events += 1;
        let expected = context.events;
        violations.require(event.sequence == expected, Check::Sequence, format_args!("it should be event {expected}"));
        let (Some(kind), Some(time)) = (&event.kind, event.time.and_then(clock::micros)) else {
            return violations.add(Check::Sequence, "it has no kind or no time");
        };
        violations.require(context.is_migrated() || time >= context.time, Check::Sequence, "its time goes back");
        context.time = time;

        let decision = event.decision.as_ref();
        events::check(context, kind, violations);
        events::check_stock(kind, event.stock.as_ref(), violations);
        decision::check_heading(context, kind, decision, violations);
        if let Some(decision) = decision {
            reply::check(kind, decision, violations);
        }
        self.budget.observe(kind, decision, violations);
        match kind {
            Kind::Reserved(receipt) => self.unpaired.pair(receipt, false, violations),
            Kind::Released(receipt) => self.unpaired.pair(receipt, true, violations),
            Kind::Concluded(concluded) => {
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

    pub fn finish(mut self) -> RunAudit {
        self.violations.event = None;
        self.budget.finish(self.context.input.run, &mut self.violations);
        self.unpaired.finish(&mut self.violations);
        RunAudit { violations: self.violations.found, ratios: self.ratios }
    }
}

/// Judges a run that this release recorded, as GetRun returns it, with the ledger entries that name it.
pub fn audit_run(run: &Run, events: &[Event], entries: &[LedgerEntry], archive: &dyn Archive) -> RunAudit {
    audit_events(run, 0, events, entries, archive)
}

fn audit_events(
    run: &Run,
    migrated_events: u32,
    events: &[Event],
    entries: &[LedgerEntry],
    archive: &dyn Archive,
) -> RunAudit {
    let event_at = |sequence: u32| events.get(sequence.checked_sub(1)? as usize).cloned();
    let mut auditor = Auditor::new(AuditInput { run, migrated_events, entries, archive, event_at: &event_at });
    let mut latest = None;
    for event in events {
        auditor.observe(event);
        if let Some(Kind::Concluded(conclusion)) = &event.kind {
            latest = Some(conclusion);
        }
    }
    if run.conclusion.as_ref() != latest {
        auditor.violations.add_at(None, Check::Closing, "its conclusion is not its record's last");
    }
    auditor.finish()
}
