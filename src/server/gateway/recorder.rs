//! Where the gateway keeps its record: this process's database, or another server's.

use futures_util::future::BoxFuture;

use crate::{
    api::{
        error::Result,
        proto::{GetHistoryRequest, GetHistoryResponse, RecordExchangeRequest, Role},
    },
    checks::transcript::Request,
    engine::executor::{Caller, Executor, Key},
};

/// Each call is made with the named key that the gateway's caller sent, or else with the gateway's own.
pub trait Recorder: Send + Sync {
    /// Fails for a key that is unknown or revoked.
    fn role(&self, key: Option<Key>) -> BoxFuture<'_, Result<Role>>;

    /// Returns the run's id. `read` spares reading the exchange's `request_json` again.
    fn record(
        &self,
        key: Option<Key>,
        exchange: RecordExchangeRequest,
        read: Option<Request>,
    ) -> BoxFuture<'_, Result<String>>;

    /// What the record has of a conversation, and its request lacks.
    fn history(&self, key: Option<Key>, request: GetHistoryRequest) -> BoxFuture<'_, Result<GetHistoryResponse>>;
}

fn holder(executor: &Executor, key: Option<Key>) -> Result<Caller> {
    key.map_or(Ok(Caller::Operator), |key| executor.authenticate(key.expose()))
}

impl Recorder for Executor {
    fn role(&self, key: Option<Key>) -> BoxFuture<'_, Result<Role>> {
        Box::pin(async { Ok(holder(self, key)?.role().unwrap_or_default()) })
    }

    fn record(
        &self,
        key: Option<Key>,
        exchange: RecordExchangeRequest,
        read: Option<Request>,
    ) -> BoxFuture<'_, Result<String>> {
        Box::pin(async { Ok(self.record_read_exchange(&holder(self, key)?, exchange, read).await?.run_id) })
    }

    fn history(&self, key: Option<Key>, request: GetHistoryRequest) -> BoxFuture<'_, Result<GetHistoryResponse>> {
        Box::pin(async { self.get_history(&holder(self, key)?, request).await })
    }
}
