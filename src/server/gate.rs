//! What every call passes, whatever its transport: who is calling, and the call itself.

use std::{panic::AssertUnwindSafe, sync::Arc};

use bytes::Bytes;
use futures_util::FutureExt;
use http::{HeaderMap, header::AUTHORIZATION};
use tokio::sync::oneshot;
use tokio_util::task::TaskTracker;

use super::{
    intake::{Intake, RequestPermit, SMALL_REQUEST_BYTES},
    methods::Method,
    metrics::Metrics,
    weigh,
};
use crate::{
    api::error::{Error, ErrorReason, Result},
    engine::executor::{Caller, Executor},
};

pub struct Gate {
    pub executor: Arc<Executor>,
    /// A call without a credential counts as holding the key.
    pub no_auth: bool,
    pub intake: Intake,
    pub metrics: Metrics,
    tasks: TaskTracker,
}

impl Gate {
    pub fn new(executor: Arc<Executor>, no_auth: bool, tasks: TaskTracker) -> Self {
        Self { no_auth, intake: Intake::new(), metrics: Metrics::new(&executor), executor, tasks }
    }

    pub fn identify(&self, headers: &HeaderMap) -> Result<Caller> {
        let missing =
            || Error::new(ErrorReason::BadCredential, "send the key or a run token as `authorization: Bearer …`");
        let Some(header) = headers.get(AUTHORIZATION) else {
            return if self.no_auth { Ok(Caller::Operator) } else { Err(missing()) };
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

    /// Dropping the future stops the call's work.
    pub async fn call(
        self: &Arc<Self>,
        method: &'static Method,
        caller: &Caller,
        request: Bytes,
        permit: &RequestPermit,
    ) -> Result<Bytes> {
        if request.len() <= SMALL_REQUEST_BYTES {
            return self.handle(method, caller, request).await;
        }
        // A cancelled call's write stays queued. So the permit goes to a task that outlives the call.
        let (gate, caller, permit) = (self.clone(), caller.clone(), permit.clone());
        let (mut reply, replied) = oneshot::channel();
        self.tasks.spawn(async move {
            let _permit = permit;
            tokio::select! {
                biased;
                () = reply.closed() => gate.executor.wait_for_queued_writes().await,
                result = gate.handle_large(method, &caller, request) => _ = reply.send(result),
            }
        });
        replied.await.unwrap_or_else(|_| Err(Error::panicked()))
    }

    async fn handle_large(&self, method: &'static Method, caller: &Caller, request: Bytes) -> Result<Bytes> {
        self.executor.compute(request.len(), || weigh::ensure_few_parts(&method.descriptor.input(), &request)).await?;
        self.handle(method, caller, request).await
    }

    async fn handle(&self, method: &'static Method, caller: &Caller, request: Bytes) -> Result<Bytes> {
        let rpc = method.descriptor.name();
        let call = self.metrics.begin_call(rpc);
        let handling = AssertUnwindSafe((method.handler)(self, caller, request));
        let result = handling.catch_unwind().await.unwrap_or_else(|_| Err(Error::panicked()));
        call.end(result.as_ref().err());
        // A message can quote the request, so only those that name a fault of the server are logged.
        match &result {
            Ok(_) => tracing::debug!(rpc, "answered"),
            Err(error) if error.reason == ErrorReason::Internal => tracing::error!(rpc, %error, "failed"),
            Err(error) => tracing::debug!(rpc, reason = error.reason.as_str_name(), "refused"),
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{
        executor::Options,
        store::lock::{Lock, LockAttempt},
    };

    #[tokio::test]
    async fn a_panic_fails_its_own_call_alone() {
        let folder = tempfile::tempdir().unwrap();
        let LockAttempt::Acquired(lock) = Lock::try_acquire(&folder.path().join("test.db")).unwrap() else { panic!() };
        let executor = Arc::new(Executor::open(lock, Options::default()).unwrap());
        let gate = Gate::new(executor, true, TaskTracker::new());
        let sound = Method::at("/evidence.v1.RunService/StartRun").unwrap();
        let faulty = Method {
            descriptor: sound.descriptor.clone(),
            is_for_agents: false,
            handler: |_, _, _| Box::pin(async { panic!("a bug") }),
        };

        let failed = gate.handle(Box::leak(faulty.into()), &Caller::Operator, Bytes::new()).await;

        assert_eq!(failed.unwrap_err().reason, ErrorReason::Internal);
        assert!(gate.handle(sound, &Caller::Operator, Bytes::new()).await.is_ok());
    }
}
