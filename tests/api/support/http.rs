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
    pub bytes: Bytes,
}

impl Http {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("{self:?}"))
    }
}

impl Served {
    /// Sends JSON with the key, unless `headers` say otherwise. An empty value leaves a header out.
    pub fn http(&self, method: &str, path: &str, headers: &[(&str, &str)], body: impl Into<Bytes>) -> Http {
        let key = format!("Bearer {KEY}");
        Http::call(method, &format!("{}{path}", self.url), &[&[("authorization", &*key)], headers].concat(), body)
    }
}

impl Http {
    /// Of headers with one name, the last is sent.
    pub fn call(method: &str, url: &str, headers: &[(&str, &str)], body: impl Into<Bytes>) -> Self {
        let mut request = Request::builder().method(method).uri(url).body(Full::new(body.into())).unwrap();
        for (name, value) in [("content-type", "application/json")].iter().chain(headers) {
            if value.is_empty() {
                request.headers_mut().remove(*name);
            } else {
                request
                    .headers_mut()
                    .insert(name.parse::<HeaderName>().unwrap(), HeaderValue::from_str(value).unwrap());
            }
        }
        RUNTIME.block_on(async {
            let (head, body) =
                Client::builder(TokioExecutor::new()).build_http().request(request).await.unwrap().into_parts();
            let bytes = body.collect().await.unwrap().to_bytes();
            let body = String::from_utf8_lossy(&bytes).into_owned();
            Http { status: head.status.as_u16(), headers: head.headers, body, bytes }
        })
    }
}
