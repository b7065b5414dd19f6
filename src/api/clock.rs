//! Time as the database stores it, and where it comes from.

use std::{
    sync::Arc,
    time::{SystemTime, UNIX_EPOCH},
};

use prost_types::Timestamp;

/// Microseconds since the Unix epoch.
pub type Micros = i64;

/// Tells the time. A simulation passes its own.
pub type Clock = Arc<dyn Fn() -> Micros + Send + Sync>;

const MICROS_PER_SECOND: i64 = 1_000_000;

pub fn system() -> Clock {
    Arc::new(|| SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_micros() as Micros))
}

pub fn timestamp(time: Micros) -> Timestamp {
    Timestamp { seconds: time.div_euclid(MICROS_PER_SECOND), nanos: time.rem_euclid(MICROS_PER_SECOND) as i32 * 1000 }
}

/// `None` unless the timestamp is a valid one, in the years 1 to 9999.
pub fn micros(time: Timestamp) -> Option<Micros> {
    let valid = (-62_135_596_800..=253_402_300_799).contains(&time.seconds) && (0..1_000_000_000).contains(&time.nanos);
    valid.then(|| time.seconds * MICROS_PER_SECOND + i64::from(time.nanos / 1000))
}
