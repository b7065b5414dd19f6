//! A policy behind a URL: one POST for each step.

use anyhow::{Context, ensure};
use bytes::Bytes;
use http::{Request, Uri, header::CONTENT_TYPE};
use http_body_util::{BodyExt, Full, Limited};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::TokioExecutor,
};
use tokio_rustls::rustls::{ClientConfig, RootCertStore};

use crate::api::{limits, tls};

pub struct PolicyEndpoint {
    url: Uri,
    client: Client<HttpsConnector<HttpConnector>, Full<Bytes>>,
}

impl PolicyEndpoint {
    pub fn new(url: Uri) -> anyhow::Result<Self> {
        let connector = match url.scheme_str() {
            Some("https") => HttpsConnectorBuilder::new().with_provider_and_native_roots(tls::provider())?,
            // A machine without root certificates can still use plain HTTP.
            Some("http") => HttpsConnectorBuilder::new().with_tls_config(
                ClientConfig::builder_with_provider(tls::provider())
                    .with_safe_default_protocol_versions()?
                    .with_root_certificates(RootCertStore::empty())
                    .with_no_client_auth(),
            ),
            _ => anyhow::bail!("the policy's URL must start with http:// or https://"),
        };
        let client = Client::builder(TokioExecutor::new()).build(connector.https_or_http().enable_http1().build());
        Ok(Self { url, client })
    }

    pub(super) async fn post(&self, body: String) -> anyhow::Result<Vec<u8>> {
        let request = Request::post(&self.url).header(CONTENT_TYPE, "application/json").body(body.into())?;
        let response = self.client.request(request).await.context("the policy cannot be reached")?;
        ensure!(response.status().is_success(), "the policy answered with the status {}", response.status());
        let reply = Limited::new(response.into_body(), limits::REQUEST_BYTES).collect().await;
        Ok(reply.map_err(|error| anyhow::anyhow!("the policy's reply cannot be read: {error}"))?.to_bytes().into())
    }
}
