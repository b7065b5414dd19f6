//! Stops AI agents from claiming what they never observed.

pub mod catalog;
pub mod claim;
pub mod clock;
pub mod error;
pub mod executor;
pub mod json;
pub mod limits;
pub mod proto;
pub mod quoting;
pub mod run;
pub mod store;
pub mod text;
