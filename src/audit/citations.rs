//! Whether a citation is a true span of a text that counted.

use std::ops::Range;

use super::{HashedText, context::AuditContext, text};
use crate::api::proto::{Citation, Document};

/// Bytes of one version.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct CitedSpan<'a> {
    pub id: &'a str,
    pub sha256: &'a str,
    pub bytes: Range<usize>,
}

impl CitedSpan<'_> {
    pub fn contains(&self, bytes: &Range<usize>) -> bool {
        self.bytes.start <= bytes.start && bytes.end <= self.bytes.end
    }
}

/// The citation's span, or the first thing that is wrong with it.
pub fn locate<'a>(context: &AuditContext<'_>, citation: &'a Citation) -> Result<CitedSpan<'a>, &'static str> {
    let Citation { document_id: id, sha256, quote, .. } = citation;
    let ensure = |holds: bool, cause| if holds { Ok(()) } else { Err(cause) };
    ensure(context.history.has_seen(id, sha256), "the run had not read that version")?;
    ensure(Document::is_attachment(id) || context.is_current(id, sha256), "the version was not current")?;
    let text = context.input.archive.text(sha256).ok_or("the version's text is missing")?;
    ensure(text.sha256() == sha256, "the version's text has another hash")?;

    let (bytes, line) = text.locate(quote, [citation.utf8, citation.utf16, citation.code_points])?;
    ensure(text::sha256(quote) == citation.quote_sha256, "the quote has another hash")?;
    ensure(citation.line as usize == line, "the quote starts on another line")?;
    // Release 0.1 gave no page.
    let page = if context.is_migrated() { 0 } else { text.page(bytes.end - quote.trim_start().len()) };
    ensure(citation.page as usize == page, "the quote starts on another page")?;
    ensure(citation.text.is_empty() || is_fact(&text, citation, &bytes), "the quote is not a fact with that text")?;
    Ok(CitedSpan { id, sha256, bytes })
}

fn is_fact(text: &HashedText, citation: &Citation, bytes: &Range<usize>) -> bool {
    let index = text.fact_index();
    match index.at(bytes) {
        Some(fact) => text.body().get(fact.core.start..fact.quote.end) == Some(&citation.text),
        None => bytes.end > index.known_until && citation.quote.ends_with(&citation.text),
    }
}
