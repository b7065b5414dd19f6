//! How long a caller is willing to wait.

use std::time::Duration;

use http::HeaderMap;

use crate::api::error::{Error, ErrorReason, Result};

/// The time that the `grpc-timeout` header gives.
pub fn of_grpc(headers: &HeaderMap) -> Result<Option<Duration>> {
    let parse = |value: &str| {
        let (count, unit) = value.split_at_checked(value.len().checked_sub(1)?)?;
        let unit = match unit {
            "H" => Duration::from_secs(3600),
            "M" => Duration::from_secs(60),
            "S" => Duration::from_secs(1),
            "m" => Duration::from_millis(1),
            "u" => Duration::from_micros(1),
            "n" => Duration::from_nanos(1),
            _ => return None,
        };
        Some(unit * count.parse::<u32>().ok()?)
    };
    header(headers, "grpc-timeout", "a number and a unit, such as 500m", parse)
}

/// The time that the `connect-timeout-ms` header gives.
pub fn of_connect(headers: &HeaderMap) -> Result<Option<Duration>> {
    let parse = |value: &str| value.parse().ok().map(Duration::from_millis);
    header(headers, "connect-timeout-ms", "a whole number of milliseconds", parse)
}

fn header(
    headers: &HeaderMap,
    name: &str,
    form: &str,
    parse: fn(&str) -> Option<Duration>,
) -> Result<Option<Duration>> {
    let Some(value) = headers.get(name) else { return Ok(None) };
    match value.to_str().ok().and_then(parse) {
        Some(timeout) => Ok(Some(timeout)),
        None => Err(Error::invalid(format!("the header {name} must be {form}"))),
    }
}

/// Drops the call, and so stops its work, once `timeout` has passed.
pub async fn within<T>(timeout: Option<Duration>, call: impl Future<Output = Result<T>>) -> Result<T> {
    let Some(timeout) = timeout else { return call.await };
    tokio::time::timeout(timeout, call).await.unwrap_or_else(|_| {
        let message = "the call's deadline passed; if it writes, that may have been committed all the same";
        Err(Error::new(ErrorReason::DeadlinePassed, message))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grpc_timeout_has_a_number_and_a_unit() {
        let read =
            |value: &str| of_grpc(&HeaderMap::from_iter([("grpc-timeout".parse().unwrap(), value.parse().unwrap())]));
        for value in ["1M", "60S", "60000m", "60000000u"] {
            assert_eq!(read(value), Ok(Some(Duration::from_secs(60))));
        }
        assert_eq!(read("99999999H"), Ok(Some(Duration::from_secs(99_999_999 * 3600))));
        assert_eq!(read("5n"), Ok(Some(Duration::from_nanos(5))));
        for value in ["", "S", "60", "60s", "-1S", "1.5S"] {
            assert_eq!(read(value).unwrap_err().reason, ErrorReason::InvalidField, "{value}");
        }
    }
}
