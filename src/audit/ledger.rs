//! The ledger against itself, the stock and the runs' receipts.

use std::collections::{BTreeMap, HashMap};

use super::{Check, Subject, Violation, violations::Violations};
use crate::api::proto::{LedgerEntry, Receipt, Stock};

/// Folds the whole ledger, oldest entry first. It keeps two numbers for each item.
#[derive(Default)]
pub struct LedgerAudit {
    balances: BTreeMap<String, Balance>,
    entries_of_runs: u64,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Balance {
    revision: u64,
    units: u32,
}

impl LedgerAudit {
    pub fn observe(&mut self, entry: &LedgerEntry) -> Option<Violation> {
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
        Some(item_violation(&entry.item_id, entry.revision, cause))
    }

    /// Compares the sums with every item's stock.
    ///
    /// `entries_audited` is how many entries went to a [`super::Auditor`], over all runs. Any other entry
    /// that names a run or a receipt belongs to no record.
    pub fn finish(mut self, stock: impl IntoIterator<Item = Stock>, entries_audited: u64) -> Vec<Violation> {
        let mut violations = Vec::new();
        for Stock { item_id, available, revision } in stock {
            let sum = self.balances.remove(&item_id).unwrap_or_default();
            if sum != (Balance { revision, units: available }) {
                let cause =
                    format!("the stock is {available}, the ledger's {} at revision {}", sum.units, sum.revision);
                violations.push(item_violation(&item_id, revision, cause));
            }
        }
        let unstocked = self.balances.iter();
        violations
            .extend(unstocked.map(|(id, sum)| item_violation(id, sum.revision, "it has entries but no stock".into())));
        if self.entries_of_runs != entries_audited {
            let cause = format!("{} entries name a receipt, but the runs have {entries_audited}", self.entries_of_runs);
            violations.push(Violation { check: Check::Receipts, subject: Subject::Ledger, cause });
        }
        violations
    }
}

fn item_violation(id: &str, revision: u64, cause: String) -> Violation {
    Violation { check: Check::Ledger, subject: Subject::Item { id: id.to_owned(), revision }, cause }
}

/// A run's ledger entries that no reservation or release has accounted for yet, by receipt.
pub(super) struct UnpairedEntries<'a>(HashMap<&'a str, Vec<&'a LedgerEntry>>);

impl<'a> UnpairedEntries<'a> {
    pub fn new(entries: &'a [LedgerEntry]) -> Self {
        let mut by_receipt: HashMap<_, Vec<_>> = HashMap::new();
        for entry in entries {
            by_receipt.entry(entry.receipt_id.as_str()).or_default().push(entry);
        }
        Self(by_receipt)
    }

    pub fn pair(&mut self, receipt: &Receipt, is_release: bool, violations: &mut Violations<'_>) {
        let quantity = i64::from(receipt.quantity);
        let agrees = |entry: &&LedgerEntry| {
            let amounts_agree = if is_release {
                entry.delta == quantity && entry.revision > receipt.revision
            } else {
                (entry.delta, entry.revision, entry.remaining) == (-quantity, receipt.revision, receipt.remaining)
            };
            amounts_agree && entry.item_id == receipt.item_id && entry.run_id == receipt.run_id
        };
        if let Some(entries) = self.0.get_mut(receipt.id.as_str())
            && let Some(index) = entries.iter().position(agrees)
        {
            entries.remove(index);
        } else {
            violations.add(Check::Receipts, format_args!("no ledger entry agrees with {:?}", receipt.id));
        }
    }

    pub fn finish(self, violations: &mut Violations<'_>) {
        let mut left: Vec<_> = self.0.into_values().flatten().map(|entry| (&entry.item_id, entry.revision)).collect();
        left.sort_unstable();
        for (item_id, revision) in left {
            violations
                .add(Check::Receipts, format_args!("no event agrees with ledger entry {revision} of {item_id:?}"));
        }
    }
}
