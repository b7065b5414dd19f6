//! Reads any log or request into one model of a conversation. It knows formats, and nothing of what words mean.

mod conversation;
mod formats;
pub mod notice;
mod omit;
mod write;

pub use self::{
    conversation::{Call, Conversation, Item, Passage, Reply, State, Tool, Unreadable, VendorCitation, is_answer_tool},
    formats::{Bookmark, Logged, Origin, Record, Request, Sessions, Span, Traces, is_record, read, read_record},
    omit::omit_arguments,
    write::write,
};
