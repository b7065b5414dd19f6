//! GetReport.

use prost::Message;
use serde::{Deserialize, Serialize};

use super::{
    Caller, Executor,
    paging::{self, Listing},
};
use crate::{
    api::{
        error::{Error, Result},
        limits::MIB,
        proto::{GetReportRequest, GetReportResponse, ReportLine},
    },
    checks::report::Report,
    engine::store::{damaged, record},
};

/// A page ends with the line that passes this. The rest of a response is room for that line and for the token.
const LINES_BYTES: usize = 2 * MIB;
/// A page also ends once it has read this much of the record, since large arguments give only short lines.
const READ_BYTES: usize = 16 * MIB;

/// Where a page starts, so that no page reads the record from its beginning.
#[derive(Serialize, Deserialize)]
struct Cursor {
    report: Report,
    /// How many lines about the next event were on earlier pages. One event can have more than a page holds.
    lines_sent: usize,
}

struct Page {
    lines: Vec<ReportLine>,
    size: usize,
    lines_bytes: usize,
    read_bytes: usize,
}

impl Page {
    fn is_full(&self) -> bool {
        self.lines.len() >= self.size || self.lines_bytes >= LINES_BYTES || self.read_bytes >= READ_BYTES
    }

    /// Adds the lines after the first `sent`, and returns whether all of them fitted.
    fn add(&mut self, lines: Vec<ReportLine>, sent: &mut usize) -> bool {
        for line in lines.into_iter().skip(*sent) {
            if self.is_full() {
                return false;
            }
            self.lines_bytes += line.encoded_len();
            self.lines.push(line);
            *sent += 1;
        }
        *sent = 0;
        true
    }
}

impl Executor {
    pub async fn get_report(&self, caller: &Caller, request: GetReportRequest) -> Result<GetReportResponse> {
        let name = caller.existing_run(&request.run_id)?;
        let listing = Listing(&["GetReport", &request.run_id]);
        let resumed: Option<String> = listing.cursor(&request.page_token)?;
        let run = self.find_run(&name)?;
        let Cursor { mut report, mut lines_sent } = match resumed {
            Some(cursor) => serde_json::from_str(&cursor).map_err(|_| paging::foreign_token())?,
            None => Cursor { report: Report::new(run.events, run.closed), lines_sent: 0 },
        };
        let size = paging::list_size(request.page_size);
        let mut page = Page { lines: Vec::new(), size, lines_bytes: 0, read_bytes: 0 };
        let fill = |connection: &_| {
            while let Some(next) = report.next_event().filter(|_| !page.is_full()) {
                let mut is_recorded = false;
                record::scan(connection, &run, next.saturating_sub(1), |event| {
                    is_recorded = true;
                    let (following, bytes) = (event.sequence + 1, event.encoded_len());
                    if page.add(report.lines(&event, &run.rules.questions), &mut lines_sent) {
                        report.advance(event);
                    }
                    page.read_bytes += bytes;
                    !page.is_full() && report.next_event() == Some(following)
                })?;
                if !is_recorded {
                    // The token is from before a restore, or the record has lost its end.
                    let is_foreign = !(1..=run.events).contains(&next);
                    return Err(if is_foreign {
                        paging::foreign_token()
                    } else {
                        damaged("a run's last events are gone")
                    });
                }
            }
            Ok(())
        };
        self.compute(READ_BYTES, || self.readers.read(fill)).await?;
        if report.next_event().is_none() && page.add(report.closing_lines(), &mut lines_sent) {
            return Ok(GetReportResponse { lines: page.lines, next_page_token: String::new() });
        }
        let cursor = serde_json::to_string(&Cursor { report, lines_sent });
        let cursor = cursor.map_err(|error| Error::internal(error.to_string()))?;
        Ok(GetReportResponse { lines: page.lines, next_page_token: listing.token(cursor) })
    }
}
