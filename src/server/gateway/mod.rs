//! A proxy for model APIs that checks each reply.

mod recorder;

pub use self::recorder::Recorder;
