//! Keeping the gateway's record on another process's server.

use futures_util::future::BoxFuture;

use crate::{
    api::{
        client::Client,
        error::Result,
        proto::{GetHistoryRequest, RecordExchangeRequest},
    },
    server::gateway::Recorder,
};

impl Recorder for Client {
    fn record(&self, exchange: RecordExchangeRequest) -> BoxFuture<'_, Result<String>> {
        Box::pin(async { Ok(self.runs().record_exchange(exchange).await?.into_inner().run_id) })
    }

    fn history(&self, response_id: String) -> BoxFuture<'_, Result<String>> {
        Box::pin(async {
            Ok(self.runs().get_history(GetHistoryRequest { response_id }).await?.into_inner().transcript_json)
        })
    }
}
