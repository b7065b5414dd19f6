//! AttachDocument.

use std::sync::Arc;

use crate::{
    api::{
        clock::Micros,
        error::Error,
        limits,
        proto::{Document, event::Kind},
    },
    checks::{
        run::{Entry, NewAttachment, State, Step, attachment_document},
        text::Text,
    },
};

/// A text to attach. Its hash is taken now, so that deciding and storing it take no pass over it.
pub fn hashed(body: String) -> Arc<Text> {
    let text = Text::new(body);
    text.sha256();
    Arc::new(text)
}

/// `known` is the run's attachment with this title and text, if it has one.
pub fn attach(state: &State, new: NewAttachment, known: Option<Document>, now: Micros) -> Step<Document> {
    if let Err(error) = state.ensure_open() {
        return error.into();
    }
    if let Some(known) = known {
        return Step::unrecorded(Ok(known));
    }
    let bytes = state.used.attachment_bytes as usize + new.text.body().len();
    if state.used.attachments as usize >= limits::ATTACHMENTS || bytes > limits::ATTACHMENTS_BYTES {
        return Error::too_large("body does not fit: a turn takes at most 1,000 attachments, and 64 MiB together")
            .into();
    }
    let (entry, document) = next_attachment(state, new, now);
    Step::recording(entry, Ok(document))
}

pub(super) fn next_attachment(state: &State, new: NewAttachment, now: Micros) -> (Entry, Document) {
    let size_bytes = new.text.body().len() as u32;
    let document = attachment_document(state.attachments + 1, &new.title, new.text.sha256(), size_bytes, now);
    (Entry { attachment: Some(new), ..Kind::Attached(document.clone()).into() }, document)
}
