//! ListRuns and GetRunStats.

use prost::Message;
use prost_types::Timestamp;
use rusqlite::Connection;

use super::{
    Caller, Executor,
    paging::{self, Listing, PAGE_BYTES},
};
use crate::{
    api::{
        clock::{self, Micros},
        error::{Error, Result},
        limits,
        proto::{
            AttentionReason, Delivery, GetRunStatsRequest, GetRunStatsResponse, ListRunsRequest, ListRunsResponse,
            Outcome, RunFilter, RunSummary,
        },
        validate,
    },
    checks::reply,
    engine::store::listing::{self, Attention, LabelNames, Matches, Selection, Stats},
};

/// A page ends after this many reads of indexes, however few runs it has found.
const PAGE_READS: usize = 1000;
const ALL_LABELS: &str = "*";

impl Executor {
    pub async fn list_runs(&self, caller: &Caller, request: ListRunsRequest) -> Result<ListRunsResponse> {
        let filter = request.filter.unwrap_or_default();
        let listing = Listing(&["ListRuns", &const_hex::encode(filter.encode_to_vec())]);
        let (selection, size) = (selection(caller, filter)?, paging::list_size(request.page_size));
        let highest = listing.cursor(&request.page_token)?.unwrap_or(i64::MAX);
        let find = |connection: &Connection| {
            let mut matches = Matches::new(connection, &selection, 1..=highest)?;
            Ok((summaries(connection, &mut matches, size + 1)?, matches.position()))
        };
        let (found, rest) = self.compute(PAGE_BYTES, || self.readers.snapshot(find)).await?;
        let (runs, mut next_page_token) = listing.page(found, size);
        if let Some(position) = rest.filter(|_| next_page_token.is_empty()) {
            next_page_token = listing.token(position);
        }
        Ok(ListRunsResponse { runs, next_page_token })
    }

    pub async fn get_run_stats(&self, caller: &Caller, request: GetRunStatsRequest) -> Result<GetRunStatsResponse> {
        let selection = selection(caller, request.filter.unwrap_or_default())?;
        validate::each("by_labels", &request.by_labels, limits::LABELS, |name| validate::name("name", name))?;
        let names = if request.by_labels == [ALL_LABELS] {
            LabelNames::AllBut(selection.labels.keys().cloned().collect())
        } else {
            LabelNames::Only(request.by_labels)
        };
        // The totals of a label can be as many as the runs.
        let work_bytes = if names.is_empty() { limits::MIB } else { usize::MAX };
        let begin = |connection: &Connection| Stats::begin(connection, &selection, names);
        let mut stats = self.compute_whole(work_bytes, || self.readers.snapshot(begin)).await?;
        self.compute_in_steps(limits::MIB, || self.readers.snapshot(|connection| stats.step(connection))).await?;
        Ok(self.compute(work_bytes, || stats.finish()).await)
    }
}

/// Up to `limit` of the next matches, each with the cursor that continues after it.
fn summaries(connection: &Connection, matches: &mut Matches, limit: usize) -> Result<Vec<(i64, RunSummary)>> {
    let (mut found, mut bytes) = (Vec::new(), 0);
    while found.len() < limit && bytes <= PAGE_BYTES && matches.position().is_some() && matches.reads() < PAGE_READS {
        if let Some(number) = matches.advance(connection)? {
            let summary = listing::summary(connection, number)?;
            bytes += summary.encoded_len();
            found.push((number - 1, summary));
        }
    }
    Ok(found)
}

fn selection(caller: &Caller, filter: RunFilter) -> Result<Selection> {
    let RunFilter {
        labels,
        id_prefix,
        since,
        until,
        mut outcomes,
        needs_attention,
        attention_reasons,
        deliveries,
        rules,
    } = filter;
    validate::labels(&labels)?;
    validate::chars("filter.id_prefix", &id_prefix, limits::NAME_CHARS)?;
    let (since, until) = (time("filter.since", since)?, time("filter.until", until)?);
    if since.zip(until).is_some_and(|(since, until)| since > until) {
        return Err(Error::invalid("filter.since is later than filter.until"));
    }
    specified::<Outcome>("filter.outcomes", &outcomes)?;
    specified::<Delivery>("filter.deliveries", &deliveries)?;
    validate::each("filter.deliveries", &deliveries, limits::LABELS, |_| Ok(()))?;
    validate::each("filter.rules", &rules, limits::LIST_ITEMS, |rule| reply::rules::named(rule).map(drop))?;
    outcomes.sort_unstable();
    outcomes.dedup();
    let mut reasons = specified::<AttentionReason>("filter.attention_reasons", &attention_reasons)?;
    if needs_attention && reasons.is_empty() {
        reasons = Attention::REASONS.into();
    }
    Ok(Selection {
        labels,
        id_prefix,
        since,
        until,
        outcomes,
        attention: Attention::of(reasons),
        key: caller.owner(),
        deliveries,
        rules,
    })
}

fn time(field: &str, time: Option<Timestamp>) -> Result<Option<Micros>> {
    let invalid = || Error::invalid(format!("{field} must be a time in the years 1 to 9999"));
    time.map(|time| clock::micros(time).ok_or_else(invalid)).transpose()
}

fn specified<E: TryFrom<i32>>(field: &str, values: &[i32]) -> Result<Vec<E>> {
    if values.contains(&0) {
        return Err(Error::invalid(format!("{field} must not hold UNSPECIFIED")));
    }
    values.iter().map(|&value| validate::known(field, value)).collect()
}
