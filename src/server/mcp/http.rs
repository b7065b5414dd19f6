//! MCP over streamable HTTP. The run token is all the state there is, so it keeps no sessions.

use std::sync::Arc;

use bytes::Bytes;
use http::{Request, Response, request::Parts};
use http_body_util::{BodyExt, Collected, Full};
use hyper::body::Incoming;
use rmcp::{
    model::Extensions,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
    },
};
use tonic::body::Body;

use crate::{
    api::error::{Error, ErrorReason, Result},
    engine::executor::Caller,
    server::{
        gate::Gate,
        intake::{Framing, RequestPermit},
        mcp::{self, Backend, Tools},
        methods::Method,
    },
};

pub struct Endpoint {
    gate: Arc<Gate>,
    service: StreamableHttpService<Tools<Arc<Gate>>, NeverSessionManager>,
}

impl Endpoint {
    pub fn new(gate: Arc<Gate>) -> Self {
        // The router has checked the host and the origin, and `call` has bounded the body.
        let settings = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_max_request_body_bytes(usize::MAX)
            .disable_allowed_hosts();
        let backend = gate.clone();
        Self { gate, service: StreamableHttpService::new(move || Ok(Tools(backend.clone())), Arc::default(), settings) }
    }

    pub async fn call(&self, request: Request<Incoming>) -> Result<Response<Body>> {
        let caller @ Caller::Agent(_) = self.gate.identify(request.headers())? else {
            let reason = if request.headers().contains_key("authorization") {
                ErrorReason::OutOfBounds
            } else {
                ErrorReason::BadCredential
            };
            return Err(Error::new(reason, "/mcp takes only a run token, which StartRun gives"));
        };
        let (mut head, body) = request.into_parts();
        let (body, permit) = self.gate.intake.read(body, Framing::Plain).await?;
        head.extensions.insert((caller, permit));
        let message = Bytes::from(self.gate.executor.compute(body.len(), move || mcp::keep_arguments_raw(&body)).await);
        let (head, body) = self.service.handle(Request::from_parts(head, Full::new(message))).await.into_parts();
        // No tool reports progress, so a response is always one message.
        let Ok(body) = body.collect().await.map(Collected::to_bytes);
        Ok(Response::from_parts(head, Body::new(Full::new(self.gate.intake.room_for_reply(body.len())?.hold(body)))))
    }
}

impl Backend for Arc<Gate> {
    async fn call(&self, path: &str, request: Bytes, transport: &Extensions) -> Result<Bytes> {
        let admitted = transport.get::<Parts>().and_then(|head| head.extensions.get::<(Caller, RequestPermit)>());
        let (caller, permit) = admitted.ok_or_else(|| Error::internal("a call came without its caller"))?;
        Gate::call(self, Method::at(path)?, caller, request, permit).await
    }
}
