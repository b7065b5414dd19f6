//! RecordExchange, for the gateway.

mod history;
mod place;
mod write;

use std::sync::Arc;

use serde::Deserialize;

use self::place::Asked;
use super::{Caller, Executor, start::new_run_id, step};
use crate::{
    api::{
        clock::Micros,
        error::{Error, Result},
        limits,
        proto::{Outline, RecordExchangeRequest, RecordExchangeResponse},
        validate,
    },
    checks::{
        run::{
            Digests,
            decide::{self, Utterance},
            hash, with_own_labels,
        },
        transcript::{self, Conversation, Item, Request},
    },
    engine::store::labels::Labels,
};

/// An exchange, read and hashed.
struct Exchange {
    caller: Caller,
    asked: Asked,
    /// The labels that the caller gave.
    given_labels: Labels,
    id: Option<i64>,
    begin_time: Micros,
    conversation: Conversation,
    utterances: Vec<Utterance>,
    digests: Digests,
    /// Unless the response is still to come.
    is_answered: bool,
    /// The id of a response whose history the vendor keeps, and a transcript of its calls.
    kept_response: Option<(String, String)>,
}

impl Executor {
    pub async fn record_exchange(
        &self,
        caller: &Caller,
        request: RecordExchangeRequest,
    ) -> Result<RecordExchangeResponse> {
        self.record_read_exchange(caller, request, None).await
    }

    /// `read` is what `request_json` reads as, if the caller has that already.
    pub(crate) async fn record_read_exchange(
        &self,
        caller: &Caller,
        request: RecordExchangeRequest,
        read: Option<Request>,
    ) -> Result<RecordExchangeResponse> {
        validate::optional_name("run_id", &request.run_id)?;
        validate::optional_name("previous_response_id", &request.previous_response_id)?;
        validate::labels(&request.labels)?;
        validate::each("tries", &request.tries, limits::LIST_ITEMS, |_| Ok(()))?;
        let (bytes, now) = (request.request_json.len() + request.response_json.len(), self.timeline.clock_time());
        let exchange = Arc::new(self.compute_whole(bytes, || Exchange::read(caller, request, read, now)).await?);
        loop {
            let plan = || self.readers.snapshot(|connection| exchange.plan(connection, &self.reply_settings));
            let plan =
                self.compute(bytes / 16 + step::work_bytes(exchange.conversation.items.len() as u32), plan).await?;
            let (exchange, new_id) = (exchange.clone(), new_run_id());
            if let Some(run_id) =
                self.writer.write(move |transaction| exchange.write(transaction, &plan, &new_id)).await?
            {
                return Ok(RecordExchangeResponse { run_id });
            }
        }
    }
}

impl Exchange {
    fn read(caller: &Caller, request: RecordExchangeRequest, read: Option<Request>, now: Micros) -> Result<Self> {
        let asked = read.map_or_else(|| Request::read(&request.request_json), Ok)?;
        let (mut delivered, mut kept_response) = (Vec::new(), None);
        if !request.response_json.is_empty() {
            delivered = asked.read_response(&request.response_json)?.into_iter().next().unwrap_or_default().items;
            kept_response = kept_id(&asked, &request.response_json)?.map(|id| (id, calls(&delivered)));
        }
        let is_answered = !request.response_json.is_empty() || !request.tries.is_empty();
        let RecordExchangeRequest { run_id, labels, previous_response_id: previous, exchange_id, age, .. } = &request;
        let age = age.and_then(|age| std::time::Duration::try_from(age).ok()).unwrap_or_default();
        let outline = Outline::of(&asked.conversation.items);
        let all_labels = with_own_labels(labels, &asked);
        Ok(Self {
            caller: caller.clone(),
            given_labels: labels.clone(),
            id: Some(exchange_id).filter(|id| !id.is_empty()).map(|id| hash([id])),
            begin_time: now.saturating_sub(age.as_micros().try_into().unwrap_or(Micros::MAX)),
            digests: outline.digests(previous, &delivered),
            asked: Asked {
                key: caller.key_number(),
                caller: hash([&request.caller]),
                name: run_id.clone(),
                labels: all_labels,
                previous: previous.clone(),
                outline,
            },
            utterances: decide::utterances(request.delivery(), &asked.model, request.tries, &delivered)?,
            conversation: asked.conversation,
            is_answered,
            kept_response,
        })
    }
}

/// The id by which the next request will name the history, if the vendor keeps it.
fn kept_id(request: &Request, response_json: &str) -> Result<Option<String>> {
    #[derive(Deserialize)]
    struct Body {
        id: Option<serde_json::Value>,
        output: Option<serde::de::IgnoredAny>,
    }
    if request.names_conversation {
        return Ok(Some(request.previous_response_id.clone()));
    }
    let Body { id, output } =
        serde_json::from_str(response_json).map_err(|error| Error::invalid(format!("response_json: {error}")))?;
    Ok(id.filter(|_| output.is_some() || request.has_thread).and_then(|id| id.as_str().map(str::to_owned)))
}

fn calls(response: &[Item]) -> String {
    let items = response.iter().filter(|item| matches!(item, Item::Call(_))).cloned().collect();
    transcript::write(&Conversation { items, ..Conversation::default() }, usize::MAX)
}
