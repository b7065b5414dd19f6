//! What an agent's tool calls returned, read as a person would read it.

mod conversation;
mod ending;
mod error_lines;
mod formats;
mod literal;
mod members;
pub(super) mod notice;
mod prose;
#[cfg(test)]
mod tests;
mod uncertainty;
mod write;

pub use self::{
    conversation::{Call, Conversation, Item, Passage, Reply, Tool, Unreadable, VendorCitation},
    ending::{ending, error_of},
    formats::{Request, is_record, read, read_record},
    write::write,
};
