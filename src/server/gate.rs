//! What every call passes, whatever its transport: who is calling, and the call itself.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Instant};

use bytes::Bytes;
use futures_util::FutureExt;
use http::{HeaderMap, header::AUTHORIZATION};

use super::{
    intake::{Intake, SMALL_REQUEST_BYTES},
    methods::Method,
    metrics::Metrics,
    weigh,
};
use crate::{
    error::{Error, ErrorReason, Result},
    executor::{Caller, Executor},
};

pub struct Gate {
    pub executor: Arc<Executor>,
    /// A call without a credential counts as holding the key.
    pub no_auth: bool,
    pub intake: Intake,
    pub metrics: Metrics,
}

impl Gate {
    pub fn identify(&self, headers: &HeaderMap) -> Result<Caller> {
        let missing =
            || Error::new(ErrorReason::BadCredential, "send the key or a run token as `authorization: Bearer …`");
        let Some(header) = headers.get(AUTHORIZATION) else {
            return self.no_auth.then_some(Caller::Operator).ok_or_else(missing);
        };
        match header.to_str().ok().and_then(|header| header.split_once(' ')) {
            Some((scheme, credential)) if scheme.eq_ignore_ascii_case("bearer") => {
                self.executor.authenticate(credential.trim())
            }
            _ => Err(missing()),
        }
    }

    /// Decides from the head of a request alone, so that a stranger's body is never buffered.
    pub fn admit(&self, path: &str, headers: &HeaderMap) -> Result<(&'static Method, Caller)> {
        let (caller, method) = (self.identify(headers)?, Method::at(path)?);
        if caller != Caller::Operator && !method.is_for_agents {
            let message = format!("{} needs the key; a run token opens only EvidenceService", method.descriptor.name());
            return Err(Error::new(ErrorReason::OutOfBounds, message));
        }
        Ok((method, caller))
    }

    pub async fn call(&self, method: &'static Method, caller: &Caller, request: Bytes) -> Result<Bytes> {
        let start = Instant::now();
        let handling = async {
            if request.len() > SMALL_REQUEST_BYTES {
                self.executor
                    .compute(request.len(), || weigh::ensure_few_parts(&method.descriptor.input(), &request))
                    .await?;
            }
            (method.handler)(self, caller, request).await
        };
        let result = AssertUnwindSafe(handling).catch_unwind().await.unwrap_or_else(|_| Err(Error::panicked()));
        self.metrics.call(method.descriptor.name(), result.as_ref().err(), start.elapsed());
        // A message can quote the request, so only those that name a fault of the server are logged.
        let rpc = method.descriptor.name();
        match &result {
            Ok(_) => tracing::debug!(rpc, "answered"),
            Err(error) if error.reason == ErrorReason::Internal => tracing::error!(rpc, %error, "failed"),
            Err(error) => tracing::debug!(rpc, reason = error.reason.as_str_name(), "refused"),
        }
        result
    }
}
