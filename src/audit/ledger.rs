//! The ledger against itself, the stock and the runs' receipts.

use std::collections::BTreeMap;

use super::{Check, Finding, Notes, Subject};
use crate::api::proto::{Event, LedgerEntry, Stock, event::Kind};

/// Folds the whole ledger, oldest entry first. It keeps two numbers for each item.
#[derive(Default)]
pub struct Ledger {
    balances: BTreeMap<String, Balance>,
    entries_of_runs: u64,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Balance {
    revision: u64,
    units: u32,
}

impl Ledger {
    pub fn observe(&mut self, entry: &LedgerEntry) -> Option<Finding> {
        self.entries_of_runs += u64::from(!entry.run_id.is_empty() || !entry.receipt_id.is_empty());
        // Going on from the entry's own word reports one bad row once.
        let stated = Balance { revision: entry.revision, units: entry.remaining };
        let before = self.balances.insert(entry.item_id.clone(), stated).unwrap_or_default();
        let sum = i64::from(before.units).saturating_add(entry.delta);
        let cause = if entry.revision.checked_sub(1) != Some(before.revision) {
            format!("it follows revision {}", before.revision)
        } else if sum < 0 {
            format!("the stock falls to {sum}")
        } else if sum != i64::from(entry.remaining) {
            format!("it says that {} remain, but the entries sum to {sum}", entry.remaining)
        } else {
            return None;
        };
        Some(item_finding(&entry.item_id, entry.revision, cause))
    }

    /// Compares the sums with every item's stock.
    ///
    /// `entries_audited` is how many entries went to [`super::audit_run`], over all runs. Any other entry
    /// that names a run or a receipt belongs to no record.
    pub fn finish(mut self, stock: impl IntoIterator<Item = Stock>, entries_audited: u64) -> Vec<Finding> {
        let mut findings = Vec::new();
        for Stock { item_id, available, revision } in stock {
            let sum = self.balances.remove(&item_id).unwrap_or_default();
            if sum != (Balance { revision, units: available }) {
                let cause =
                    format!("the stock is {available}, the ledger's {} at revision {}", sum.units, sum.revision);
                findings.push(item_finding(&item_id, revision, cause));
            }
        }
        let unstocked = self.balances.iter();
        findings
            .extend(unstocked.map(|(id, sum)| item_finding(id, sum.revision, "it has entries but no stock".into())));
        if self.entries_of_runs != entries_audited {
            let cause = format!("{} entries name a receipt, but the runs have {entries_audited}", self.entries_of_runs);
            findings.push(Finding { check: Check::Receipts, subject: Subject::Ledger, cause });
        }
        findings
    }
}

fn item_finding(id: &str, revision: u64, cause: String) -> Finding {
    Finding { check: Check::Ledger, subject: Subject::Item { id: id.to_owned(), revision }, cause }
}

/// Gives each reservation and each release of a run one of its entries, and leaves none over.
pub(super) fn pair(events: &[Event], entries: &[LedgerEntry], notes: &mut Notes<'_>) {
    let mut unpaired: Vec<&LedgerEntry> = entries.iter().collect();
    for event in events {
        let (receipt, is_release) = match &event.kind {
            Some(Kind::Reserved(receipt)) => (receipt, false),
            Some(Kind::Released(receipt)) => (receipt, true),
            _ => continue,
        };
        let quantity = i64::from(receipt.quantity);
        let pairs = |entry: &&LedgerEntry| {
            let amounts_agree = if is_release {
                entry.delta == quantity && entry.revision > receipt.revision
            } else {
                (entry.delta, entry.revision, entry.remaining) == (-quantity, receipt.revision, receipt.remaining)
            };
            amounts_agree
                && (&entry.receipt_id, &entry.item_id, &entry.run_id)
                    == (&receipt.id, &receipt.item_id, &receipt.run_id)
        };
        notes.event = Some(event.sequence);
        let paired = unpaired.iter().position(pairs).map(|index| unpaired.remove(index));
        notes.require(paired.is_some(), Check::Receipts, format_args!("no ledger entry agrees with {:?}", receipt.id));
    }
    notes.event = None;
    for LedgerEntry { item_id, revision, .. } in unpaired {
        notes.fault(Check::Receipts, format_args!("no event agrees with ledger entry {revision} of {item_id:?}"));
    }
}
