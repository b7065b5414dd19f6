//! Validating a draft, for the server that stores it and for an import that compares it first.

use prost_types::Timestamp;

use super::text;
use crate::api::{
    clock::{self, Micros},
    error::{Error, Result},
    limits,
    proto::{Document, Draft},
    validate,
};

/// What a valid draft would be stored as.
pub struct Prepared {
    pub title: String,
    pub sha256: String,
    pub valid_from: Option<Micros>,
    pub valid_until: Option<Micros>,
}

impl Prepared {
    pub fn new(draft: &Draft) -> Result<Self> {
        validate::name("id", &draft.id)?;
        if Document::is_attachment(&draft.id) {
            return Err(Error::invalid("id must not start with @, which marks a run's attachments"));
        }
        validate::chars("title", &draft.title, limits::NAME_CHARS)?;
        validate::optional_name("origin", &draft.origin)?;
        validate::body("body", &draft.body)?;
        let (valid_from, valid_until) =
            (time("valid_from", draft.valid_from)?, time("valid_until", draft.valid_until)?);
        if valid_from.zip(valid_until).is_some_and(|(from, until)| until <= from) {
            return Err(Error::invalid("valid_until must be after valid_from"));
        }
        let title = match draft.title.as_str() {
            "" => text::default_title(&draft.body).unwrap_or_else(|| draft.id.clone()),
            given => given.to_owned(),
        };
        Ok(Self { title, sha256: text::sha256_hex(draft.body.as_bytes()), valid_from, valid_until })
    }

    /// The first respect in which it differs from a version.
    pub fn difference(&self, version: &Document) -> Option<&'static str> {
        let validity = (self.valid_from.map(clock::timestamp), self.valid_until.map(clock::timestamp));
        let respects = [
            ("body", self.sha256 == version.sha256),
            ("title", self.title == version.title),
            ("validity", validity == (version.valid_from, version.valid_until)),
        ];
        respects.into_iter().find(|(_, same)| !same).map(|(respect, _)| respect)
    }
}

fn time(field: &str, time: Option<Timestamp>) -> Result<Option<Micros>> {
    let invalid = || Error::invalid(format!("{field} is not a valid time in the years 1 to 9999"));
    time.map(|time| clock::micros(time).ok_or_else(invalid)).transpose()
}
