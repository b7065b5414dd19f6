//! What an agent's tool calls returned, read as a person would read it.

mod ending;
mod error_lines;
mod literal;
mod members;
mod prose;
#[cfg(test)]
mod tests;
mod uncertainty;

pub use self::ending::{ending, error_of};
