//! Looking at a server from outside.

use std::fs;

use tonic::transport::Endpoint;
use tonic_health::pb::{HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient};

use crate::support::{api::RUNTIME, *};

pub fn health(server: &Served) -> ServingStatus {
    RUNTIME.block_on(async {
        let channel = Endpoint::from_shared(server.url.clone()).unwrap().connect().await.unwrap();
        HealthClient::new(channel).check(HealthCheckRequest::default()).await.unwrap().get_ref().status()
    })
}

/// A line of `/proc/<pid>/status`, such as `VmHWM`.
pub fn memory_mib(server: &Served, field: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", server.process_id)).unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() >> 10
}
