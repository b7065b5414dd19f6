//! Load with a fixed body, from h2load, which takes less CPU than the server does.

use std::{fs, path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use prost::Message;

use crate::support::{output, seconds};

const CALIBRATION_CALLS: u64 = 20_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Http {
    One,
    Two,
}

pub struct Loader<'a> {
    pub url: &'a str,
    pub folder: &'a Path,
}

impl Loader<'_> {
    pub fn grpc(&self, path: &str, credential: &str, request: &impl Message, expected: &str) -> Result<f64> {
        self.grpc_encoded(path, credential, &request.encode_to_vec(), expected)
    }

    pub fn grpc_encoded(&self, path: &str, credential: &str, request: &[u8], expected: &str) -> Result<f64> {
        let body = [&[0][..], &(request.len() as u32).to_be_bytes(), request].concat();
        self.rate(path, credential, &["content-type: application/grpc", "te: trailers"], &body, expected, Http::Two)
    }

    pub fn json(&self, path: &str, credential: &str, request: &str, expected: &str, http: Http) -> Result<f64> {
        self.rate(path, credential, &["content-type: application/json"], request.as_bytes(), expected, http)
    }

    pub fn mcp(&self, tool: &str, credential: &str, arguments: &str, expected: &str) -> Result<f64> {
        let body = format!(
            r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"{tool}","arguments":{arguments}}}}}"#
        );
        let headers = [
            "content-type: application/json",
            "accept: application/json, text/event-stream",
            "mcp-protocol-version: 2025-11-25",
        ];
        self.rate("/mcp", credential, &headers, body.as_bytes(), expected, Http::Two)
    }

    /// Calls a second. One reply is checked for `expected`, and all others for having its length.
    fn rate(
        &self,
        path: &str,
        credential: &str,
        headers: &[&str],
        body: &[u8],
        expected: &str,
        http: Http,
    ) -> Result<f64> {
        let (file, url, bearer) =
            (self.folder.join("body"), format!("{}{path}", self.url), format!("authorization: Bearer {credential}"));
        fs::write(&file, body)?;
        let command = |program: &str| {
            let mut command = Command::new(program);
            command
                .args(headers.iter().chain([&bearer.as_str()]).flat_map(|header| ["-H", header]))
                .arg("-d")
                .arg(&file)
                .arg(&url);
            command
        };
        let reply = command("nghttp").output().context("cannot run nghttp")?.stdout;
        ensure!(
            !reply.is_empty() && String::from_utf8_lossy(&reply).contains(expected),
            "{path}: {}",
            String::from_utf8_lossy(&reply)
        );
        let load = |calls: u64| {
            let shape = if http == Http::One { ["--h1", "-c128", "-m1"] } else { ["-t1", "-c4", "-m64"] };
            let report = output(command("h2load").args(shape).arg(format!("-n{calls}")))?;
            ensure!(
                report.contains(&format!("({}) data", calls * reply.len() as u64)),
                "some replies differ: {report}"
            );
            let rate =
                report.split_once(" req/s").and_then(|(before, _)| before.rsplit(' ').next()?.parse::<f64>().ok());
            rate.context("h2load gave no rate")
        };
        load((load(CALIBRATION_CALLS)? * seconds(10).as_secs_f64()) as u64)
    }
}
