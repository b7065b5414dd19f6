//! Search and Read.

use super::denial;
use crate::{
    api::{
        error::{Error, ErrorReason},
        proto::{
            Document, Stock,
            event::{Kind, Searched},
        },
        quoting,
    },
    checks::run::{Entry, READ, SEARCH, State, Step},
};

pub fn search(state: &State, searched: Searched) -> Step<()> {
    refusal(state, SEARCH).unwrap_or_else(|| Step::recording(Kind::Searched(searched), Ok(())))
}

/// `found` is the attachment, or the current version in the run's scope, that has this id, and `stock` is what
/// the run is shown with it.
pub fn read(state: &State, id: &str, found: Option<Document>, stock: Option<Stock>) -> Step<()> {
    refusal(state, READ).unwrap_or_else(|| match found {
        Some(document) => Step::recording(Entry { stock, ..Kind::Read(document).into() }, Ok(())),
        None => Step::recording(Kind::Missed(id.to_owned()), Err(no_current_document(id))),
    })
}

pub fn no_current_document(id: &str) -> Error {
    Error::new(ErrorReason::UnknownDocument, format!("there is no current document {}", quoting::name(id)))
}

fn refusal(state: &State, tool: &str) -> Option<Step<()>> {
    match state.ensure_steps_left() {
        Ok(()) => denial(state, tool),
        Err(error) => Some(error.into()),
    }
}
