//! Using the recorder so that a burst or a short outage costs no record, and a longer one costs no reply.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use prost::Message;
use tokio::{
    sync::{Mutex, OwnedSemaphorePermit, Semaphore, oneshot, watch},
    time::{sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{metrics::Metrics, recorder::Recorder};
use crate::{
    api::{
        error::{Error, ErrorReason, Result},
        limits::{KIB, MIB},
        proto::{GetHistoryRequest, GetHistoryResponse, RecordExchangeRequest, Role},
    },
    checks::transcript::Request,
    engine::executor::Key,
};

/// How long a reply waits for its record, once there is room for that.
const REPLY_PATIENCE: Duration = Duration::from_secs(1);
const RECORD_TIMEOUT: Duration = Duration::from_secs(30);
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a record is tried again although its recorder answers other calls, so that one cannot hold up the rest for
/// ever. While the recorder is away, it waits until the gateway stops.
const PATIENCE: Duration = Duration::from_secs(120);
const OUTAGE_AT_STOP: Duration = Duration::from_secs(5);
const RETRY_PAUSE: Duration = Duration::from_millis(200);
/// A recorder that refuses for less than this is only busy.
const BUSY: Duration = Duration::from_secs(2);
/// For so long after an outage, new records stay behind those that waited.
const CATCHING_UP: Duration = Duration::from_secs(10);
/// A recorder that ends no try for so long has hung.
const STALL: Duration = Duration::from_secs(10);
/// Waiting records have room of their own, so that a recorder that hangs takes none from replies.
const BACKLOG_BYTES: usize = 128 * MIB;
const OVERHEAD_BYTES: usize = 16 * KIB;

pub struct Records {
    recorder: Arc<dyn Recorder>,
    backlog: Arc<Semaphore>,
    /// Held by the record whose turn it is to be tried again. It is fair, so a conversation's records keep their order.
    retrying: Mutex<()>,
    /// Since when every try has failed.
    failing_since: watch::Sender<Option<Instant>>,
    last_failure: parking_lot::Mutex<Option<Instant>>,
    pub stopping: CancellationToken,
    metrics: Arc<Metrics>,
    tasks: TaskTracker,
}

/// An exchange on its way to the record.
pub struct Pending {
    pub key: Option<Key>,
    pub exchange: RecordExchangeRequest,
    pub read: Option<Request>,
    pub begun: Instant,
    /// Keeps the request's room charged until the record has room of its own.
    pub request: Bytes,
}

impl Records {
    pub fn new(recorder: Arc<dyn Recorder>, metrics: Arc<Metrics>, tasks: TaskTracker) -> Arc<Self> {
        let (backlog, failing_since) = (Semaphore::new(BACKLOG_BYTES).into(), watch::Sender::new(None));
        Arc::new(Self {
            recorder,
            backlog,
            retrying: Mutex::new(()),
            failing_since,
            last_failure: parking_lot::Mutex::default(),
            stopping: CancellationToken::new(),
            metrics,
            tasks,
        })
    }

    /// A key that cannot be checked is refused, since it may have been revoked.
    pub async fn role(&self, key: &Key) -> Result<Role> {
        within(LOOKUP_TIMEOUT, self.recorder.role(Some(key.clone()))).await.map_err(|error| {
            if error.reason == ErrorReason::BadCredential {
                return Error::new(error.reason, "the key in the header evidenced-key is unknown or revoked");
            }
            tracing::error!(cause = cause(&error), "could not check a key");
            Error::overloaded("the server that knows the key in the header evidenced-key did not answer")
        })
    }

    /// Returns the run's id, if it is known in time. The record is written even if the caller leaves.
    pub async fn write(self: &Arc<Self>, pending: Pending) -> Option<String> {
        let (records, named, (admit, admitted)) =
            (self.clone(), pending.exchange.run_id.clone(), oneshot::channel::<()>());
        let writing = self.tasks.spawn(async move {
            let written = records.write_in_turn(pending, admit).await;
            match &written {
                Ok(_) => {}
                Err(error) if error.reason == ErrorReason::RunErased => {
                    tracing::info!("an exchange is not recorded, since it began before an erasure")
                }
                Err(error) => tracing::error!(cause = cause(error), "could not record an exchange"),
            }
            records.metrics.record_failures.inc_by(written.is_err().into());
            written.ok()
        });
        admitted.await.ok();
        match timeout(if self.has_failed_for(BUSY) { Duration::ZERO } else { REPLY_PATIENCE }, writing).await {
            Ok(Ok(run_id)) => run_id,
            Ok(Err(_panic)) => {
                self.metrics.record_failures.inc();
                None
            }
            Err(_) => {
                self.metrics.slow_records.inc();
                tracing::warn!("a record is slow, so its reply goes out ahead of it");
                Some(named).filter(|run_id| !run_id.is_empty())
            }
        }
    }

    /// `admit` is dropped once the record has room.
    async fn write_in_turn(
        &self,
        Pending { key, exchange, read, begun, request }: Pending,
        admit: oneshot::Sender<()>,
    ) -> Result<String> {
        // What was read from a request is about as large as the request, and a try takes a copy.
        let _room = self.room(3 * exchange.encoded_len() + OVERHEAD_BYTES).await?;
        drop((request, admit));
        let attempt = async |read| {
            let (exchange, start) =
                (RecordExchangeRequest { age: begun.elapsed().try_into().ok(), ..exchange.clone() }, Instant::now());
            let written = within(RECORD_TIMEOUT, self.recorder.record(key.clone(), exchange, read)).await;
            let is_away = written
                .as_ref()
                .is_err_and(|error| matches!(error.reason, ErrorReason::Overloaded | ErrorReason::DeadlinePassed));
            self.failing_since.send_modify(|since| *since = is_away.then(|| since.unwrap_or(start)));
            if is_away {
                *self.last_failure.lock() = Some(Instant::now());
            }
            (written, is_away)
        };
        let is_behind_others = self.retrying.try_lock().is_err()
            && self.last_failure.lock().is_some_and(|time| time.elapsed() < CATCHING_UP);
        if !self.has_failed_for(Duration::ZERO)
            && !is_behind_others
            && let (written, false) = attempt(read).await
        {
            return written;
        }
        let (queued, _turn) = (Instant::now(), self.retrying.lock().await);
        loop {
            let has_waited = |time| queued.elapsed() > time && self.has_failed_for(time);
            if self.stopping.is_cancelled() && has_waited(OUTAGE_AT_STOP) {
                return Err(Error::overloaded("the record's server was away when the gateway stopped"));
            }
            let is_last = has_waited(PATIENCE) && within(LOOKUP_TIMEOUT, self.recorder.role(None)).await.is_ok();
            let (written, is_away) = attempt(None).await;
            if !is_away || is_last {
                return written;
            }
            sleep(RETRY_PAUSE).await;
        }
    }

    /// Waits for room while records are being written. With the recorder away, none would come free.
    async fn room(&self, bytes: usize) -> Result<OwnedSemaphorePermit> {
        let mut tries = self.failing_since.subscribe();
        let is_away = async { while !self.has_failed_for(BUSY) && timeout(STALL, tries.changed()).await.is_ok() {} };
        tokio::select! {
            biased;
            Ok(room) = self.backlog.clone().acquire_many_owned(bytes.min(BACKLOG_BYTES) as u32) => Ok(room),
            () = is_away => Err(Error::overloaded("too many records are waiting")),
        }
    }

    fn has_failed_for(&self, time: Duration) -> bool {
        self.failing_since.borrow().is_some_and(|since| since.elapsed() >= time)
    }

    /// What the record has of a conversation that its request lacks. `None` if the record cannot be read.
    pub async fn history(&self, key: Option<Key>, request: GetHistoryRequest) -> Option<GetHistoryResponse> {
        let found = within(LOOKUP_TIMEOUT, self.recorder.history(key, request)).await;
        let report = |error: &Error| {
            self.metrics.history_failures.inc();
            tracing::error!(cause = cause(error), "could not read a history, so what rests on it is unchecked");
        };
        found.inspect_err(report).ok()
    }
}

async fn within<T>(limit: Duration, call: impl Future<Output = Result<T>>) -> Result<T> {
    let late = |_| Error::new(ErrorReason::DeadlinePassed, format!("no answer came in {} s", limit.as_secs()));
    timeout(limit, call).await.map_err(late)?
}

/// A message about an invalid field can quote the conversation, which is never logged.
fn cause(error: &Error) -> &str {
    if error.reason == ErrorReason::InvalidField { error.reason.as_str_name() } else { &error.message }
}
