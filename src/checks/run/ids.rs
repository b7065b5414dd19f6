//! The ids of receipts, actions and attachments.

use crate::api::{
    clock::{self, Micros},
    proto::{Document, DocumentState},
};

/// Release 0.1 wrote the run and the sequence as one number.
const FORMAT_1_EVENTS_PER_RUN: i64 = 10_000;

/// The place of an event: its run's number, and its sequence in that run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EventId {
    pub run: i64,
    pub sequence: u32,
}

impl EventId {
    /// The id of the receipt or action that the event starts. After a restore, a place can be given out a
    /// second time; the time keeps an id from before it from naming the newcomer.
    pub(super) fn format(self, kind: char, time: Micros) -> String {
        format!("{kind}{:x}-{:x}-{time:x}", self.run, self.sequence)
    }

    /// The event that an id points at. The caller compares the id that it finds there.
    pub fn parse(id: &str) -> Option<Self> {
        let (place, _time) = id.get(1..)?.rsplit_once('-')?;
        if let Some((run, sequence)) = place.split_once('-') {
            let run = i32::from_str_radix(run, 16).ok()?;
            return Some(Self { run: run.into(), sequence: u32::from_str_radix(sequence, 16).ok()? });
        }
        let number = i64::from_str_radix(place, 16).ok()?;
        let run = i32::try_from(number / FORMAT_1_EVENTS_PER_RUN).ok()?;
        Some(Self { run: run.into(), sequence: (number % FORMAT_1_EVENTS_PER_RUN) as u32 })
    }
}

/// The `n` of the id `@n`.
pub fn attachment_number(id: &str) -> Option<u32> {
    id.strip_prefix(Document::ATTACHMENT_PREFIX).filter(|digits| !digits.starts_with(['0', '+']))?.parse().ok()
}

/// A run's attachment `@n`. Its id stands for an empty title.
pub fn attachment_document(n: u32, title: &str, sha256: &str, size_bytes: u32, create_time: Micros) -> Document {
    let id = format!("{}{n}", Document::ATTACHMENT_PREFIX);
    Document {
        title: if title.is_empty() { id.clone() } else { title.to_owned() },
        id,
        sha256: sha256.to_owned(),
        version: 1,
        state: DocumentState::Current.into(),
        size_bytes,
        create_time: Some(clock::timestamp(create_time)),
        ..Document::default()
    }
}
