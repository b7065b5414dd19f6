//! Every limit, from both sides. The numbers are those of `docs/api.md`, on purpose not the product's constants.
//!
//! The client refuses a response over 4 MiB, so each call that succeeds also shows that its response fits.

mod fields;
mod nesting;
mod requests;
mod responses;

use evidenced::api::error::Error;

use crate::support::*;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// A server that the system ends once it takes 2 GiB of memory or a minute of processor time.
fn capped() -> Served {
    let caps = if cfg!(target_os = "linux") { "ulimit -d 2097152 && ulimit -t 60" } else { "ulimit -t 60" };
    let (folder, launcher) = (Folder::new(), format!(r#"sh -c '{caps} && exec "$0" "$@"'"#));
    folder.serve_by(folder.launched(&launcher, "serve --listen 127.0.0.1:0").env("EVIDENCED_KEY", KEY))
}

/// This many code points of four bytes each.
fn wide(count: usize) -> String {
    "🌊".repeat(count)
}

/// The longest name, different for each number.
fn longest_name(number: usize) -> String {
    format!("{}{}", wide(255), char::from_u32(0x2_0000 + number as u32).unwrap())
}

fn list(count: usize, item: impl Fn(usize) -> Value) -> Value {
    (0..count).map(item).collect()
}

fn length(list: &Value) -> usize {
    list.as_array().unwrap().len()
}

#[track_caller]
fn assert_too_large(result: Result<Value, Error>, cause: &str) {
    let Err(error) = result else { panic!("too much was accepted: {cause}") };
    assert!(error.reason == Reason::LimitExceeded && error.message.contains(cause), "{cause}: {error:?}");
}
