//! Stops AI agents from claiming what they never observed.

pub mod catalog;
pub mod claim;
pub mod client;
pub mod clock;
pub mod codec;
pub mod error;
pub mod executor;
pub mod json;
pub mod limits;
pub mod proto;
pub mod quoting;
pub mod run;
pub mod server;
pub mod status;
pub mod store;
pub mod text;
