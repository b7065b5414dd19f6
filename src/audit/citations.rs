//! Whether a citation is a true place in a text that counted.

use std::ops::Range;

use super::{frozen, replay::Moment};
use crate::api::proto::{Citation, Document, Span};

/// A span of one version.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Place {
    pub id: String,
    pub sha256: String,
    pub bytes: Range<usize>,
}

impl Place {
    pub fn contains(&self, other: &Self) -> bool {
        (self.bytes.start <= other.bytes.start && other.bytes.end <= self.bytes.end)
            && (self.id == other.id && self.sha256 == other.sha256)
    }
}

/// The citation's place, or the first thing that is wrong with it.
pub fn locate(moment: &Moment<'_>, citation: &Citation) -> Result<Place, &'static str> {
    let Citation { document_id: id, sha256, quote, .. } = citation;
    let ensure = |holds: bool, cause| if holds { Ok(()) } else { Err(cause) };
    ensure(moment.history.has_seen(id, sha256), "the run had not read that version")?;
    ensure(Document::is_attachment(id) || moment.is_current(id, sha256), "the version was not current")?;
    let text = moment.archive.text(sha256).ok_or("the version's text is missing")?;
    ensure(text.sha256() == sha256, "the version's text has another hash")?;

    let bytes = range(citation.utf8);
    ensure(
        !quote.is_empty() && text.body().get(bytes.clone()) == Some(quote),
        "the quote is not the bytes at its span",
    )?;
    ensure(frozen::sha256(quote) == citation.quote_sha256, "the quote has another hash")?;
    let start = text.position(bytes.start).ok_or("the span starts inside a character")?;
    ensure(citation.line as usize == start.line, "the quote starts on another line")?;
    let utf16 = start.utf16..start.utf16 + quote.encode_utf16().count();
    ensure(range(citation.utf16) == utf16, "the UTF-16 offsets are wrong")?;
    let code_points = start.code_points..start.code_points + quote.chars().count();
    ensure(range(citation.code_points) == code_points, "the code point offsets are wrong")?;
    if !citation.text.is_empty() {
        let fact_text = text.fact_at(&bytes).and_then(|fact| text.body().get(fact.core.start..fact.quote.end));
        ensure(fact_text == Some(&citation.text), "the quote is not a fact with that text")?;
    }
    Ok(Place { id: id.clone(), sha256: sha256.clone(), bytes })
}

fn range(span: Option<Span>) -> Range<usize> {
    span.map_or(0..0, |span| span.start as usize..span.end as usize)
}
