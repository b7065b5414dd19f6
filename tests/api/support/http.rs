//! Plain HTTP/1.1.

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Request};
use http_body_util::{BodyExt, Full};
use hyper_util::{client::legacy::Client, rt::TokioExecutor};
use serde_json::Value;

use super::{KEY, Served, api::RUNTIME};

#[derive(Debug)]
pub struct Http {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Http {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("{self:?}"))
    }
}

impl Served {
    /// Sends JSON with the key, unless `headers` say otherwise. An empty value leaves a header out.
    pub fn http(&self, method: &str, path: &str, headers: &[(&str, &str)], body: impl Into<Bytes>) -> Http {
        let mut request =
            Request::builder().method(method).uri(format!("{}{path}", self.url)).body(Full::new(body.into())).unwrap();
        let usual = [("content-type", "application/json"), ("authorization", &format!("Bearer {KEY}"))];
        for (name, value) in usual.iter().chain(headers) {
            request.headers_mut().remove(*name);
            request.headers_mut().extend(
                (!value.is_empty())
                    .then(|| (name.parse::<HeaderName>().unwrap(), HeaderValue::from_str(value).unwrap())),
            );
        }
        RUNTIME.block_on(async {
            let (head, body) =
                Client::builder(TokioExecutor::new()).build_http().request(request).await.unwrap().into_parts();
            let body = String::from_utf8_lossy(&body.collect().await.unwrap().to_bytes()).into_owned();
            Http { status: head.status.as_u16(), headers: head.headers, body }
        })
    }
}
