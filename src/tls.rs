//! TLS, by rustls.

use std::sync::Arc;

use tokio_rustls::rustls::crypto::CryptoProvider;

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds with a C compiler alone")]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(tokio_rustls::rustls::crypto::ring::default_provider())
}
