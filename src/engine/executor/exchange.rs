//! RecordExchange and GetHistory, for the gateway.

use std::sync::Arc;

use rusqlite::Connection;
use serde::Deserialize;

use super::{
    Caller, Executor,
    append::{self, take},
    reads::Basis,
    start::new_run_id,
    step::{self, RunName},
};
use crate::{
    api::{
        error::{Error, Result},
        limits::{self, KIB},
        proto::{GetHistoryRequest, GetHistoryResponse, RecordExchangeRequest, RecordExchangeResponse, Rules},
        validate,
    },
    checks::{
        run::{
            Fingerprints, State,
            decide::{self, NewItem, Utterance},
        },
        transcript::{self, Conversation, Item, Request},
    },
    engine::store::{Transaction, conversations, exchanges, labels::Labels, runs, turns},
};

/// An exchange, ready for the writer.
struct Exchange {
    caller: Caller,
    /// The run, if the caller or a previous response names it.
    name: Option<RunName>,
    labels: Labels,
    items: Vec<NewItem>,
    utterances: Vec<Utterance>,
    fingerprints: Fingerprints,
    stage: Stage,
    /// The id of a response whose history the vendor keeps, and a transcript of its calls.
    kept_response: Option<(String, String)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// The response is still to come.
    Asked,
    /// Nothing was delivered, so the same request may come again.
    Withheld,
    Delivered,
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
        let bytes = request.request_json.len() + request.response_json.len();
        let exchange = Arc::new(self.compute_whole(bytes, || self.prepare(caller, request, read)).await?);
        loop {
            let plan = || self.readers.read(|connection| exchange.plan(connection));
            let (found, items) = self.compute(step::work_bytes(exchange.items.len() as u32), plan).await?;
            let (exchange, new_id) = (exchange.clone(), new_run_id());
            let recorded =
                self.writer.write(move |transaction| exchange.record(transaction, found.as_ref(), &new_id, &items));
            if let Some(run_id) = recorded.await? {
                return Ok(RecordExchangeResponse { run_id });
            }
        }
    }

    fn prepare(&self, caller: &Caller, request: RecordExchangeRequest, read: Option<Request>) -> Result<Exchange> {
        let RecordExchangeRequest { run_id, labels, request_json, previous_response_id, tries, response_json } =
            request;
        let asked = read.map_or_else(|| Request::read(&request_json), Ok)?;
        let (mut delivered, mut kept_response) = (Vec::new(), None);
        if !response_json.is_empty() {
            delivered = asked.read_response(&response_json)?.into_iter().next().unwrap_or_default().items;
            kept_response = kept_id(&response_json)?.map(|id| (id, pending_calls(&delivered)));
        }
        let mut conversation = asked.conversation;
        let fingerprints = Fingerprints::of(&labels, &conversation.items, &delivered);
        let mut run_id = Some(run_id).filter(|id| !id.is_empty());
        if !previous_response_id.is_empty()
            && let Some(previous) = self
                .readers
                .read(|connection| exchanges::response(connection, &previous_response_id, caller.key_number()))?
            && caller.sees_run(&previous.run)
            && run_id.as_ref().map_or(is_open_to(caller, &previous.run), |id| *id == previous.run.id)
        {
            conversation.continue_from(transcript::read(&previous.calls)?);
            run_id = Some(previous.run.id);
        }
        let stage = match (response_json.is_empty(), tries.is_empty()) {
            (true, true) => Stage::Asked,
            (true, false) => Stage::Withheld,
            (false, _) => Stage::Delivered,
        };
        // Behind a previous response, a request holds only what is new.
        let items = self.new_items(conversation, &previous_response_id)?;
        Ok(Exchange {
            caller: caller.clone(),
            name: run_id.map(|id| caller.opening_run(&id)).transpose()?,
            labels,
            items,
            utterances: decide::utterances(tries, &delivered)?,
            fingerprints,
            stage,
            kept_response,
        })
    }

    pub async fn get_history(&self, caller: &Caller, request: GetHistoryRequest) -> Result<GetHistoryResponse> {
        validate::name("response_id", &request.response_id)?;
        let found = self
            .readers
            .read(|connection| exchanges::response(connection, &request.response_id, caller.key_number()))?;
        let Some(response) = found.filter(|response| caller.sees_run(&response.run)) else {
            return Ok(GetHistoryResponse::default());
        };
        let run = State { events: response.events, ..response.run };
        let load = || self.readers.read(|connection| conversations::excerpt(connection, &run, 0));
        let excerpt = self.compute(step::work_bytes(run.events), load).await?;
        let bytes = excerpt.bytes;
        let write = || {
            let mut history = self.conversation(&run, excerpt, &mut Basis::default())?;
            history.items.extend(transcript::read(&response.calls)?.items);
            Ok(GetHistoryResponse { transcript_json: transcript::write(&history, limits::RESPONSE_BYTES - KIB) })
        };
        self.compute_whole(bytes, write).await
    }
}

/// Unless it is named, a run goes on only under the key that opened it, whatever else that key may see.
fn is_open_to(caller: &Caller, run: &State) -> bool {
    !run.closed && run.key == caller.key_number()
}

/// Only the Responses API, whose bodies have an `output`, keeps a history.
fn kept_id(response_json: &str) -> Result<Option<String>> {
    #[derive(Deserialize)]
    struct Body {
        id: Option<serde_json::Value>,
        output: Option<serde::de::IgnoredAny>,
    }
    let Body { id, output } =
        serde_json::from_str(response_json).map_err(|error| Error::invalid(format!("response_json: {error}")))?;
    Ok(output.and(id).and_then(|id| id.as_str().map(str::to_owned)))
}

fn pending_calls(response: &[Item]) -> String {
    let is_pending = |item: &&Item| matches!(item, Item::Call(call) if call.result.is_none() && !call.is_vendors);
    transcript::write(
        &Conversation { items: response.iter().filter(is_pending).cloned().collect(), ..Conversation::default() },
        usize::MAX,
    )
}

impl Exchange {
    /// The run that it goes on in, if there is one yet, and the items that this lacks.
    fn plan(&self, connection: &Connection) -> Result<(Option<State>, Vec<NewItem>)> {
        let run = match &self.name {
            Some(name) => name.find_to_write(connection)?,
            None => exchanges::run_with(connection, &self.fingerprints.before, self.caller.key_number())?,
        };
        let items = append::unrecorded(connection, run.as_ref().unwrap_or(&State::default()), &self.items)?;
        Ok((run, items))
    }

    /// Returns the run's id, or `None` if a conversation just like this one has taken the run that was found.
    fn record(
        &self,
        transaction: &mut Transaction<'_>,
        found: Option<&State>,
        new_id: &str,
        items: &[NewItem],
    ) -> Result<Option<String>> {
        let name = match (&self.name, found) {
            (Some(name), _) => name.clone(),
            (None, Some(run)) => match exchanges::fingerprint(transaction, run.number)? {
                Some(fingerprint) if self.fingerprints.before.contains(&fingerprint) => {
                    self.caller.existing_run(&run.id)?
                }
                _ => return Ok(None),
            },
            (None, None) => self.caller.opening_run(new_id)?,
        };
        let mut run = name.open(transaction, &Rules { max_steps: limits::STEPS, ..Rules::default() }, &self.labels)?;
        items.iter().try_for_each(|item| append::append(transaction, &mut run, item))?;
        for utterance in &self.utterances {
            let step = match utterance {
                Utterance::Delivered(words) => decide::record_delivered(&run, words),
                Utterance::Proposed(proposal, check) => {
                    decide::record_proposed(&run, &turns::current(transaction, &run)?.0, proposal, check.as_ref())
                }
            };
            take(transaction, step, &mut run)?;
        }
        runs::update(transaction, &run)?;
        match self.stage {
            Stage::Asked => exchanges::set_fingerprint(transaction, run.number, None)?,
            Stage::Withheld => {}
            Stage::Delivered => exchanges::set_fingerprint(transaction, run.number, Some(&self.fingerprints.after))?,
        }
        if let Some((id, calls)) = &self.kept_response {
            exchanges::insert_response(transaction, id, &run, calls)?;
        }
        Ok(Some(run.id))
    }
}
