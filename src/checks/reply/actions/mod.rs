//! Claims that the agent has changed something, held to the calls that it made.
//!
//! "I've refunded you" needs a successful call of a tool that refunds. Claims are found by grammar (`find`), tools are
//! known by their names and descriptions (`tools`), and `judge` brings the two together.

mod arguments;
mod attempts;
mod claim;
mod clause;
mod find;
mod fit;
mod grammar;
mod index;
mod judge;
mod need;
mod shown;
mod signs;
#[cfg(test)]
mod tests;
mod tools;

pub use self::{index::Index, judge::judge, tools::ToolEffect};
