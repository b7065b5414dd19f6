//! GetRun.

use prost::Message;
use rusqlite::Connection;

use super::{
    Caller, Executor,
    paging::{self, Listing, PAGE_BYTES},
    step,
};
use crate::{
    api::{
        error::Result,
        limits::{self, KIB},
        proto::{Decision, Event, GetRunRequest, GetRunResponse, Run, event::Kind},
    },
    checks::run::State,
    engine::store::{actions, keys, record, runs},
};

/// What one event may take, so that it fits on a page beside its run's rules.
const EVENT_BYTES: usize = PAGE_BYTES - limits::RULES_BYTES - 4 * KIB;

impl Executor {
    pub async fn get_run(&self, caller: &Caller, request: GetRunRequest) -> Result<GetRunResponse> {
        let name = caller.existing_run(&request.run_id)?;
        let listing = Listing(&["GetRun", &request.run_id]);
        let resumed: Option<u32> = listing.cursor(&request.page_token)?;
        let state = self.readers.read(|connection| name.find_even_erased(connection))?;
        let mut run = self.describe(&state)?;
        if state.erase_time.is_some() {
            return Ok(GetRunResponse { run: Some(run), ..GetRunResponse::default() });
        }
        let (after, size) =
            (resumed.unwrap_or(request.after_sequence).min(state.events), paging::list_size(request.page_size));
        let page = |run: &Run| {
            let room_bytes = PAGE_BYTES.saturating_sub(run.encoded_len());
            self.readers
                .read(|connection| events_after(connection, &state, after, size, room_bytes, request.unabridged))
        };
        let work_bytes = step::work_bytes((state.events - after).min(size as u32));
        let mut events = self.compute(work_bytes, || page(&run)).await?;
        if events.is_empty() && after < state.events && resumed.is_some() {
            // Two large conclusions do not fit on one page, and the first page had the latest.
            run.conclusion = None;
            events = self.compute(PAGE_BYTES, || page(&run)).await?;
        }
        let last = events.last().map_or(after, |event| event.sequence);
        let next_page_token = if last < state.events { listing.token(last) } else { String::new() };
        Ok(GetRunResponse { run: Some(run), events, next_page_token, event_count: state.events })
    }

    pub(super) fn describe(&self, run: &State) -> Result<Run> {
        self.readers.read(|connection| {
            let mut conclusion = None;
            if run.turns > 0 && run.erase_time.is_none() {
                conclusion =
                    record::decision(connection, run, run.last_conclusion)?.and_then(|stored| stored.conclusion);
            }
            actions::fill_arguments(connection, conclusion.iter_mut().flat_map(|conclusion| &mut conclusion.actions))?;
            Ok(Run { conclusion, key_name: keys::name(connection, run.key)?, ..runs::describe(connection, run)? })
        })
    }
}

fn events_after(
    connection: &Connection,
    run: &State,
    after: u32,
    size: usize,
    room_bytes: usize,
    unabridged: bool,
) -> Result<Vec<Event>> {
    let (mut page, mut bytes) = (Vec::new(), 0);
    record::scan(connection, run, after, |mut event| {
        if !unabridged {
            abridge(&mut event);
        }
        bytes += prost::encoding::message::encoded_len(1, &event);
        if bytes <= room_bytes || (unabridged && page.is_empty()) {
            page.push(event);
        }
        bytes <= room_bytes && page.len() < size
    })?;
    Ok(page)
}

/// Leaves parts of an event out until it fits on a page.
fn abridge(event: &mut Event) {
    if let Some(Kind::Prompt(prompt)) = &mut event.kind {
        while prompt.encoded_len() > EVENT_BYTES {
            prompt.text.truncate(prompt.text.floor_char_boundary(prompt.text.len() / 2));
            prompt.tools.truncate(prompt.tools.len() / 2);
            prompt.abridged = true;
        }
    }
    let cuts: [fn(&mut Decision); 3] = [
        |decision| {
            decision.checks.iter_mut().for_each(|check| check.candidates.clear());
            decision.mentions.iter_mut().for_each(|mention| mention.evidence.clear());
        },
        |decision| (decision.checks, decision.missing, decision.mentions) = (Vec::new(), Vec::new(), Vec::new()),
        |decision| (decision.proposal, decision.action_ids, decision.settings) = (None, Vec::new(), None),
    ];
    for cut in cuts {
        if event.encoded_len() > EVENT_BYTES
            && let Some(decision) = &mut event.decision
        {
            cut(decision);
            decision.abridged = true;
        }
    }
}
