//! EraseRuns.

use std::collections::BTreeSet;

use rusqlite::Connection;

use super::{LISTED_RUNS, Selector, resume};
use crate::{
    api::{
        error::{Error, ErrorReason, Result},
        limits,
        proto::{EraseRunsRequest, EraseRunsResponse},
        quoting, validate,
    },
    engine::{
        executor::{Caller, Executor, paging::Listing, step},
        store::{
            erasure::{selection, tombstones},
            labels::{self, Labels},
            runs,
        },
    },
};

impl Executor {
    pub async fn erase_runs(&self, _caller: &Caller, request: EraseRunsRequest) -> Result<EraseRunsResponse> {
        let EraseRunsRequest { run_ids, labels, .. } = &request;
        if run_ids.is_empty() == labels.is_empty() {
            return Err(Error::invalid("exactly one of run_ids and labels is required"));
        }
        validate::each("run_ids", run_ids, limits::LIST_ITEMS, |_| Ok(()))?;
        run_ids.iter().try_for_each(|id| validate::name("each of run_ids", id))?;
        validate::labels(labels)?;
        let mut parts = vec!["EraseRuns"];
        parts.extend(labels.iter().flat_map(|(name, value)| [name.as_str(), value]));
        let listing = Listing(&parts);
        let after = resume(&listing, &request.page_token, request.dry_run)?;

        let (numbers, selectors) = if labels.is_empty() {
            let find = || self.readers.read(|connection| named(connection, &request));
            self.compute(step::work_bytes(run_ids.len() as u32), find).await?
        } else {
            // First, so that no exchange that is under way opens a run after the search for runs.
            if !request.dry_run {
                let labels = labels.clone();
                self.writer.write(move |transaction| tombstones::add_labels(transaction, &labels)).await?;
            }
            let (numbers, selector) = (self.labelled(labels, after).await?, Selector::Labels(labels.clone()));
            if numbers.is_empty() && after == 0 {
                let lack = "no run has these labels (an erased run has none)".to_owned();
                self.finish_repeated(&selector, ErrorReason::UnknownRun, lack).await?;
                return Ok(EraseRunsResponse::default());
            }
            (numbers, BTreeSet::from([selector]))
        };
        if request.dry_run {
            let (mut runs, next_page_token) = self.list_selected(&listing, &numbers).await?;
            if !labels.is_empty() {
                let listed: BTreeSet<i64> = numbers.iter().copied().take(runs.len()).collect();
                let mut all = listed.clone();
                self.readers.read(|connection| selection::add_relatives(connection, &mut all))?;
                runs.extend(self.list_selected(&listing, &Vec::from_iter(&all - &listed)).await?.0);
            }
            return Ok(EraseRunsResponse { erased: 0, runs, next_page_token });
        }
        let erased = self.erase_repeatably(selectors, self.erase_onwards(numbers, labels)).await?;
        Ok(EraseRunsResponse { erased, ..EraseRunsResponse::default() })
    }

    /// The next runs with these labels: one more than a page lists, if there are as many.
    async fn labelled(&self, labels: &Labels, after: i64) -> Result<Vec<i64>> {
        let find = |connection: &Connection| selection::with_labels(connection, labels, after, LISTED_RUNS + 1);
        self.compute(usize::MAX, || self.readers.read(find)).await
    }

    /// Erases these runs and, if they are only the first with their labels, the rest.
    async fn erase_onwards(&self, mut numbers: Vec<i64>, labels: &Labels) -> Result<u32> {
        let mut erased = self.erase_numbered(&numbers, !labels.is_empty()).await?;
        while let Some(&last) = numbers.get(LISTED_RUNS) {
            numbers = self.labelled(labels, last).await?;
            erased += self.erase_numbered(&numbers, !labels.is_empty()).await?;
        }
        Ok(erased)
    }
}

/// The numbers of the request's runs in order, and their labels.
fn named(connection: &Connection, request: &EraseRunsRequest) -> Result<(Vec<i64>, BTreeSet<Selector>)> {
    let (mut numbers, mut selectors) = (BTreeSet::new(), BTreeSet::new());
    for id in &request.run_ids {
        if let Some(run) = runs::find(connection, id)? {
            numbers.insert(run.number);
            selectors.insert(Selector::Labels(labels::of_run(connection, run.number)?));
        } else if !request.allow_missing {
            let message = format!("there is no run {}, so nothing was erased", quoting::name(id));
            return Err(Error::new(ErrorReason::UnknownRun, message));
        }
    }
    if numbers.is_empty() {
        return Err(Error::new(ErrorReason::UnknownRun, "none of run_ids names a run"));
    }
    Ok((numbers.into_iter().collect(), selectors))
}
