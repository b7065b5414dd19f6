//! Reserve and Release: stock, ledger and record change in one transaction.

use std::sync::Arc;

use super::{Caller, Executor};
use crate::{
    api::{
        error::{Error, ErrorReason, Result},
        proto::{ReleaseRequest, ReleaseResponse, ReserveRequest, ReserveResponse},
        quoting, validate,
    },
    checks::run::{
        EventId,
        decide::{self, ReserveInputs},
    },
    engine::store::{Transaction, erasure, receipts, runs, stock},
};

impl Executor {
    pub async fn reserve(&self, caller: &Caller, request: ReserveRequest) -> Result<ReserveResponse> {
        let name = caller.required_run(&request.run_id)?;
        validate::name("item_id", &request.item_id)?;
        validate::optional_name("idempotency_key", &request.idempotency_key)?;
        if request.quantity == 0 {
            return Err(Error::invalid("quantity must be at least 1"));
        }
        let (key, catalog) = (decide::reserve_key(&request), self.catalog.clone());
        // A queued write outlives its call, but stock must not go to a caller who will never see the receipt.
        let waiting = Arc::new(());
        let call = Arc::downgrade(&waiting);
        let reserved = self.writer.write(move |transaction| {
            if call.strong_count() == 0 {
                return Err(Error::new(ErrorReason::DeadlinePassed, "the call was cancelled"));
            }
            name.step(transaction, |transaction, run| {
                let (item_id, now) = (&request.item_id, transaction.now);
                let earlier = receipts::latest_with_key(transaction, run, &key)?;
                let is_current = catalog.version_table().current(item_id, now).is_some();
                let level = if is_current { stock::level(transaction, item_id)? } else { None };
                let stock = level.map(|level| level.of_item(item_id));
                Ok(decide::reserve(run, &request, ReserveInputs { earlier, stock, now }))
            })
        });
        reserved.await
    }

    pub async fn release(&self, caller: &Caller, request: ReleaseRequest) -> Result<ReleaseResponse> {
        validate::name("receipt_id", &request.receipt_id)?;
        let caller = caller.clone();
        self.writer.write(move |transaction| release(transaction, &caller, &request.receipt_id)).await
    }
}

fn release(transaction: &mut Transaction<'_>, caller: &Caller, id: &str) -> Result<ReleaseResponse> {
    caller.ensure_not_revoked()?;
    let unknown = || Error::new(ErrorReason::UnknownReceipt, format!("there is no receipt {}", quoting::name(id)));
    let run = EventId::parse(id).map(|event| runs::numbered(transaction, event.run)).transpose()?.flatten();
    if !run.is_some_and(|run| caller.sees_run(&run)) {
        return Err(unknown());
    }
    if let Some(response) = erasure::release(transaction, id)? {
        return Ok(response);
    }
    let receipt = receipts::with_id(transaction, id)?.ok_or_else(unknown)?;
    caller
        .existing_run(&receipt.run_id)?
        .step(transaction, |transaction, run| receipts::as_it_is_now(transaction, run, receipt).map(decide::release))
}
