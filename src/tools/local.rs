//! Calling a server on this machine.

use crate::{api::client::Client, engine::store::lock::Holder};

impl Client {
    /// A client of the server that holds a database, with that server's key.
    pub async fn of(holder: &Holder) -> anyhow::Result<Self> {
        Ok(Self::connect(&holder.url).await?.holding(&holder.key)?)
    }
}
