//! Reserve and Release: stock, ledger and record change in one transaction.

use super::{Caller, Executor, step};
use crate::{
    api::{
        clock,
        error::{Error, ErrorReason, Result},
        proto::{
            Receipt, ReleaseRequest, ReleaseResponse, ReserveRequest, ReserveResponse, Shortage, event::Kind,
            reserve_response,
        },
        quoting, validate,
    },
    checks::run::RESERVE,
    engine::{
        catalog::Catalog,
        store::{
            Transaction, damaged,
            events::{self, Entry, EventNumber},
            runs::RunRow,
            stock::{self, Cause, Level},
        },
    },
};

impl Executor {
    pub async fn reserve(&self, caller: &Caller, mut request: ReserveRequest) -> Result<ReserveResponse> {
        let name = caller.required_run(&request.run_id)?;
        validate::name("item_id", &request.item_id)?;
        validate::optional_name("idempotency_key", &request.idempotency_key)?;
        if request.quantity == 0 {
            return Err(Error::invalid("quantity must be at least 1"));
        }
        if request.idempotency_key.is_empty() {
            // No caller's key has a tab.
            request.idempotency_key = format!("{}\t{}", request.quantity, request.item_id);
        }
        let catalog = self.catalog.clone();
        let reserve = move |transaction: &mut Transaction<'_>| {
            let mut run = name.find_or_open(transaction, transaction.now)?;
            let (result, replayed) = match replay(transaction, &run, &request)? {
                Some(receipt) => (reserve_response::Result::Receipt(receipt), true),
                None => (attempt(transaction, &catalog, &mut run, &request)?, false),
            };
            Ok(ReserveResponse { result: Some(result), replayed })
        };
        self.writer.write(reserve).await
    }

    pub async fn release(&self, request: ReleaseRequest) -> Result<ReleaseResponse> {
        validate::name("receipt_id", &request.receipt_id)?;
        self.writer.write(move |transaction| release(transaction, &request.receipt_id)).await
    }
}

fn replay(transaction: &Transaction<'_>, run: &RunRow, request: &ReserveRequest) -> Result<Option<Receipt>> {
    let Some(Kind::Reserved(first)) = events::find(transaction, run, "reserved", &request.idempotency_key)? else {
        return Ok(None);
    };
    validate::same_content([
        ("item_id", first.item_id == request.item_id),
        ("quantity", first.quantity == request.quantity),
    ])?;
    Ok(Some(Receipt { released: is_released(transaction, run, &first)?, ..first }))
}

fn is_released(transaction: &Transaction<'_>, run: &RunRow, receipt: &Receipt) -> Result<bool> {
    Ok(events::find(transaction, run, "released", &receipt.id)?.is_some())
}

fn attempt(
    transaction: &mut Transaction<'_>,
    catalog: &Catalog,
    run: &mut RunRow,
    request: &ReserveRequest,
) -> Result<reserve_response::Result> {
    let ReserveRequest { item_id, quantity, .. } = request;
    step::admit(transaction, run, RESERVE)?;
    let exists =
        run.rules.scope().contains(item_id) && catalog.version_table().current(item_id, transaction.now).is_some();
    match stock::level(transaction, item_id)?.filter(|_| exists) {
        None => {
            let error =
                Error::new(ErrorReason::UnknownItem, format!("there is no item {} to reserve", quoting::name(item_id)));
            Err(step::fail_on_record(transaction, run, Kind::Missed(item_id.clone()), error))
        }
        Some(level) if level.available < i64::from(*quantity) => {
            let shortage =
                Shortage { item_id: item_id.clone(), requested: *quantity, available: level.available as u32 };
            run.record(transaction, &Entry::new(&Kind::Shortage(shortage.clone())))?;
            Ok(reserve_response::Result::Shortage(shortage))
        }
        Some(level) => take(transaction, run, request, level).map(reserve_response::Result::Receipt),
    }
}

fn take(
    transaction: &mut Transaction<'_>,
    run: &mut RunRow,
    request: &ReserveRequest,
    level: Level,
) -> Result<Receipt> {
    let event = run.next_event(transaction)?;
    let id = event.id('r', transaction.now);
    let cause = Cause::Receipt { id: &id, run: run.number };
    let (stock, entry) = stock::change(transaction, &request.item_id, level, -i64::from(request.quantity), cause)?;
    let receipt = Receipt {
        id,
        run_id: run.id.clone(),
        item_id: stock.item_id,
        quantity: request.quantity,
        remaining: stock.available,
        revision: stock.revision,
        create_time: Some(clock::timestamp(transaction.now)),
        released: false,
    };
    let reserved = Entry::new(&Kind::Reserved(receipt.clone())).keyed(&request.idempotency_key);
    events::insert(transaction, event, &reserved.with_ledger_entry(entry))?;
    Ok(receipt)
}

fn release(transaction: &mut Transaction<'_>, receipt_id: &str) -> Result<ReleaseResponse> {
    let event = EventNumber::from_id(receipt_id).map(|number| events::get(transaction, number)).transpose()?.flatten();
    let receipt = match event {
        Some(Kind::Reserved(receipt)) if receipt.id == receipt_id => Receipt { released: true, ..receipt },
        _ => {
            return Err(Error::new(
                ErrorReason::UnknownReceipt,
                format!("there is no receipt {}", quoting::name(receipt_id)),
            ));
        }
    };
    let mut run = step::RunName::existing(&receipt.run_id).find(transaction)?;
    let replayed = is_released(transaction, &run, &receipt)?;
    if !replayed {
        let level =
            stock::level(transaction, &receipt.item_id)?.ok_or_else(|| damaged("a receipt's item has no stock"))?;
        let cause = Cause::Receipt { id: receipt_id, run: run.number };
        let (_, entry) = stock::change(transaction, &receipt.item_id, level, receipt.quantity.into(), cause)?;
        run.record(
            transaction,
            &Entry::new(&Kind::Released(receipt.clone())).keyed(receipt_id).with_ledger_entry(entry),
        )?;
    }
    Ok(ReleaseResponse { receipt: Some(receipt), replayed })
}
