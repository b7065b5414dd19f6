//! GetRun and ListRuns.

use prost::Message;
use rusqlite::Connection;

use super::{
    Executor,
    paging::{self, Listing, PAGE_BYTES},
    step::{self, RunName},
};
use crate::{
    api::{
        clock,
        error::Result,
        proto::{Event, GetRunRequest, GetRunResponse, ListRunsRequest, ListRunsResponse, Run, event::Kind},
        validate,
    },
    engine::store::{
        events::{self, Judged},
        runs::{self, RunRow},
    },
};

impl Executor {
    pub async fn get_run(&self, request: GetRunRequest) -> Result<GetRunResponse> {
        validate::name("run_id", &request.run_id)?;
        let listing = Listing(&["GetRun", &request.run_id]);
        let resumed: Option<u32> = listing.cursor(&request.page_token)?;
        let row = self.find_run(&RunName::existing(&request.run_id))?;
        let mut run = self.describe(&row).await?;
        let after = resumed.unwrap_or(0).min(row.events);
        let page = |run: &Run| {
            let (size, room_bytes) =
                (paging::list_size(request.page_size), PAGE_BYTES.saturating_sub(run.encoded_len()));
            self.readers.read(|connection| events_after(connection, &row, after, size, room_bytes))
        };
        let mut events = self.compute(step::record_bytes(&row), || page(&run)).await?;
        if events.is_empty() && after < row.events && resumed.is_some() {
            // Two large conclusions do not fit on one page, and the first page had the latest.
            run.conclusion = None;
            events = self.compute(usize::MAX, || page(&run)).await?;
        }
        let last = events.last().map_or(after, |event| event.sequence);
        let next_page_token = if last < row.events { listing.token(last) } else { String::new() };
        Ok(GetRunResponse { run: Some(run), events, next_page_token })
    }

    pub async fn list_runs(&self, request: ListRunsRequest) -> Result<ListRunsResponse> {
        let (listing, size) = (Listing(&["ListRuns"]), paging::list_size(request.page_size));
        let before = listing.cursor(&request.page_token)?.unwrap_or(i64::MAX);
        let summaries = self.readers.read(|connection| runs::summaries(connection, before, size as u32 + 1))?;
        let (runs, next_page_token) = listing.page(summaries, size);
        Ok(ListRunsResponse { runs, next_page_token })
    }

    pub(super) async fn describe(&self, run: &RunRow) -> Result<Run> {
        let latest = |connection: &Connection| {
            let Some(Judged { sequence, kind: Kind::Concluded(mut conclusion), .. }) =
                events::last_judged(connection, run, false)?
            else {
                return Ok(None);
            };
            step::record_until(connection, run, sequence)?.complete(&mut conclusion);
            Ok(Some(conclusion))
        };
        Ok(Run {
            id: run.id.clone(),
            rules: Some(run.rules.clone()),
            steps: run.steps,
            closed: run.closed,
            conclusion: self.compute(step::record_bytes(run), || self.readers.read(latest)).await?,
            create_time: Some(clock::timestamp(run.create_time)),
        })
    }
}

/// A page of the record, with each conclusion whole again.
pub(crate) fn events_after(
    connection: &Connection,
    run: &RunRow,
    sequence: u32,
    size: usize,
    room_bytes: usize,
) -> Result<Vec<Event>> {
    let mut record = step::record_until(connection, run, sequence)?;
    let (mut page, mut bytes) = (Vec::new(), 0);
    events::scan(connection, run, sequence, |mut event| {
        match &mut event.kind {
            Some(Kind::Concluded(conclusion)) => record.complete(conclusion),
            Some(kind) => record.observe(kind.clone()),
            None => {}
        }
        bytes += event.encoded_len();
        page.extend((bytes <= room_bytes).then_some(event));
        bytes <= room_bytes && page.len() < size
    })?;
    Ok(page)
}
