//! Checks every reply in logs of any size: one thread cuts them into records, and one for each core checks those.

mod boundary;
mod check;
mod continuations;
mod files;
mod records;
mod report;
#[cfg(test)]
mod tests;

use std::{
    io, mem,
    num::NonZero,
    path::{Path, PathBuf},
    sync::{
        Arc,
        mpsc::{self, SendError, SyncSender},
    },
    thread,
};

use indicatif::ProgressBar;

pub use self::{
    check::{Listed, Scanner},
    files::Files,
    records::Place,
    report::{Event, Report, Totals},
};
use self::{
    continuations::Continuations,
    records::{Record, Records},
};
use crate::api::limits::KIB;

/// Large enough that handing it to a thread costs next to nothing.
const BATCH_BYTES: usize = 128 * KIB;

/// Gives `receive` the reports in the order of the input. A thread has one batch waiting and one report at most.
pub fn run(
    paths: &[PathBuf],
    scanner: &Scanner<'_>,
    progress: &ProgressBar,
    mut receive: impl FnMut(Report) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    thread::scope(|scope| {
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for _ in 0..thread::available_parallelism().map_or(1, NonZero::get) {
            let (input, batches) = mpsc::sync_channel::<Vec<Record>>(1);
            let (reports, output) = mpsc::sync_channel(1);
            scope.spawn(move || {
                batches.into_iter().try_for_each(|batch| {
                    let mut results = Vec::new();
                    batch.into_iter().for_each(|record| scanner.check(record, &mut results));
                    reports.send(results)
                })
            });
            inputs.push(input);
            outputs.push(output);
        }
        scope.spawn(move || {
            let mut batches = Batches { threads: inputs, sent: 0, records: Vec::new(), bytes: 0 };
            paths.iter().try_for_each(|path| batches.add_file(path, progress))?;
            batches.send()
        });
        let mut continuations = Continuations::default();
        // The threads are given batches in turn, so hearing them in turn keeps the order.
        outputs
            .iter()
            .cycle()
            .map_while(|output| output.recv().ok())
            .try_for_each(|results| receive(Report::of(results, &mut continuations)))
    })
}

/// Fails once nobody waits for reports any more.
type Sent = Result<(), SendError<Vec<Record>>>;

struct Batches {
    threads: Vec<SyncSender<Vec<Record>>>,
    sent: usize,
    records: Vec<Record>,
    bytes: usize,
}

impl Batches {
    fn add_file(&mut self, path: &Path, progress: &ProgressBar) -> Sent {
        let file: Arc<str> = path.display().to_string().into();
        let unreadable = |error: io::Error| Record {
            place: Place { file: Arc::clone(&file), line: 0, record: None },
            json: Err(format!("cannot read it: {error}")),
        };
        let mut records = match files::open(path, progress) {
            Ok(text) => Records::new(Arc::clone(&file), text),
            Err(error) => return self.add(unreadable(error)),
        };
        loop {
            match records.read() {
                Ok(Some(record)) => self.add(record)?,
                Ok(None) => return Ok(()),
                Err(error) => return self.add(unreadable(error)),
            }
        }
    }

    fn add(&mut self, record: Record) -> Sent {
        self.bytes += size_of::<Record>() + record.json.as_ref().map_or(0, Vec::len);
        self.records.push(record);
        if self.bytes < BATCH_BYTES { Ok(()) } else { self.send() }
    }

    fn send(&mut self) -> Sent {
        let thread = &self.threads[self.sent % self.threads.len()];
        (self.sent, self.bytes) = (self.sent + 1, 0);
        thread.send(mem::take(&mut self.records))
    }
}
