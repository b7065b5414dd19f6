//! Stops AI agents from claiming what they never observed.

pub mod claim;
pub mod error;
pub mod limits;
pub mod proto;
pub mod text;
