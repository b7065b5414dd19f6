//! Reserve and Release.

use super::{action, denial};
use crate::{
    api::{
        clock::{self, Micros},
        error::{Error, ErrorReason, Result},
        proto::{
            Receipt, ReleaseResponse, ReserveRequest, ReserveResponse, Shortage, Stock, event::Kind, reserve_response,
        },
        quoting, validate,
    },
    checks::run::{Entry, RESERVE, State, Step},
};

pub struct ReserveInputs {
    /// The run's latest receipt under the request's [`reserve_key`], as it is now.
    pub earlier: Option<Receipt>,
    /// The item's, if its card is current.
    pub stock: Option<Stock>,
    pub now: Micros,
}

/// The request's own key, or else one for its item and quantity. No caller's key has a tab.
pub fn reserve_key(request: &ReserveRequest) -> String {
    if request.idempotency_key.is_empty() {
        format!("{}\t{}", request.quantity, request.item_id)
    } else {
        request.idempotency_key.clone()
    }
}

pub fn reserve(state: &State, request: &ReserveRequest, inputs: ReserveInputs) -> Step<ReserveResponse> {
    let ReserveRequest { item_id, quantity, idempotency_key, .. } = request;
    // Without a key, the same request after a release is a new one.
    if let Some(earlier) = inputs.earlier.filter(|earlier| !earlier.released || !idempotency_key.is_empty()) {
        return Step::unrecorded(replay(request, earlier));
    }
    if let Err(error) = state.ensure_steps_left() {
        let arguments = serde_json::json!({"item_id": item_id, "quantity": quantity}).to_string();
        let digest = action::arguments_digest(&arguments).ok();
        return action::refuse(state, RESERVE, digest.map(|digest| (arguments, digest)), error, inputs.now);
    }
    if let Some(denied) = denial(state, RESERVE) {
        return denied;
    }
    let Some(stock) = inputs.stock.filter(|_| state.rules.scope().contains(item_id)) else {
        let message = format!("there is no item {} to reserve", quoting::name(item_id));
        return Step::recording(Kind::Missed(item_id.clone()), Err(Error::new(ErrorReason::UnknownItem, message)));
    };
    let Some(remaining) = stock.available.checked_sub(*quantity) else {
        let shortage = Shortage { item_id: stock.item_id, requested: *quantity, available: stock.available };
        let result = Some(reserve_response::Result::Shortage(shortage.clone()));
        return Step::recording(Kind::Shortage(shortage), Ok(ReserveResponse { result, replayed: false }));
    };
    let receipt = Receipt {
        id: state.next_event().format('r', inputs.now),
        run_id: state.id.clone(),
        item_id: stock.item_id,
        quantity: *quantity,
        remaining,
        revision: stock.revision + 1,
        create_time: Some(clock::timestamp(inputs.now)),
        released: false,
    };
    let entry = Entry { key: Some(reserve_key(request)), ..Kind::Reserved(receipt.clone()).into() };
    Step::recording(
        entry,
        Ok(ReserveResponse { result: Some(reserve_response::Result::Receipt(receipt)), replayed: false }),
    )
}

fn replay(request: &ReserveRequest, earlier: Receipt) -> Result<ReserveResponse> {
    validate::same_content([
        ("item_id", earlier.item_id == request.item_id),
        ("quantity", earlier.quantity == request.quantity),
    ])?;
    Ok(ReserveResponse { result: Some(reserve_response::Result::Receipt(earlier)), replayed: true })
}

/// `receipt` is as it is now. A release costs no step, and a closed run takes it too.
pub fn release(receipt: Receipt) -> Step<ReleaseResponse> {
    if receipt.released {
        return Step::unrecorded(Ok(ReleaseResponse { receipt: Some(receipt), replayed: true }));
    }
    let receipt = Receipt { released: true, ..receipt };
    Step::recording(Kind::Released(receipt.clone()), Ok(ReleaseResponse { receipt: Some(receipt), replayed: false }))
}
