//! Keeping the gateway's record on another process's server.

use futures_util::future::BoxFuture;

use super::connect::holding;
use crate::{
    api::{
        client::Client,
        error::Result,
        proto::{GetHistoryRequest, GetHistoryResponse, GetOwnKeyRequest, RecordExchangeRequest, Role},
    },
    checks::transcript::Request,
    engine::executor::Key,
    server::gateway::Recorder,
};

impl Recorder for Client {
    fn role(&self, key: Option<Key>) -> BoxFuture<'_, Result<Role>> {
        Box::pin(async {
            let response = holding(self.clone(), key)?.keys().get_own_key(GetOwnKeyRequest {}).await?;
            Ok(response.into_inner().key.unwrap_or_default().role())
        })
    }

    fn record(
        &self,
        key: Option<Key>,
        exchange: RecordExchangeRequest,
        _: Option<Request>,
    ) -> BoxFuture<'_, Result<String>> {
        Box::pin(async { Ok(holding(self.clone(), key)?.runs().record_exchange(exchange).await?.into_inner().run_id) })
    }

    fn history(&self, key: Option<Key>, request: GetHistoryRequest) -> BoxFuture<'_, Result<GetHistoryResponse>> {
        Box::pin(async {
            let response = holding(self.clone(), key)?.runs().get_history(request).await?;
            Ok(response.into_inner())
        })
    }
}
