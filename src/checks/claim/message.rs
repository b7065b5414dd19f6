//! Why a claim is refused, worded so that a model can fix it in one more try.

use super::search::Tier;
use crate::{
    api::proto::{Citation, Claim, OffsetUnit, Verdict},
    checks::text::{Flaw, first_chars, words::Cut},
};

/// The most of a source that one message repeats. The candidates have the rest.
const EXCERPT_CHARS: usize = 120;

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Empty,
    /// The verdict that was reached on the document.
    Document(Verdict),
    /// The quote has places in this tier, and they are not accepted.
    Mismatch(Tier),
    Flaw(Flaw),
    /// The quote states what the source asks.
    Question,
    Ambiguous,
    /// There are only this many places, fewer than `occurrence`.
    TooFew(usize),
    Text,
    Absent,
}

impl Fault {
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Empty => Verdict::EmptyQuote,
            Self::Document(verdict) => verdict,
            Self::Mismatch(Tier::Retyped) => Verdict::Typography,
            Self::Flaw(_) | Self::Question => Verdict::CutsWord,
            Self::Mismatch(_) | Self::TooFew(_) => Verdict::WrongPosition,
            Self::Ambiguous => Verdict::Ambiguous,
            Self::Text => Verdict::TextMismatch,
            Self::Absent => Verdict::NotInSource,
        }
    }

    pub fn message(self, claim: &Claim, candidates: &[Citation]) -> String {
        match (self, candidates.first()) {
            (Self::Empty, _) => "The quote has no letter or digit. Copy a passage from the document.".into(),
            (Self::Document(verdict), _) => about_document(verdict, claim),
            (Self::Mismatch(Tier::Retyped), Some(best)) => format!(
                "The words are in the source, but spacing, punctuation or case differ. Copy them exactly: {}.",
                passage(best)
            ),
            (Self::Flaw(Flaw::Withdrawn), _) => "The source has these words only in struck-out text, a script or a \
                                                 style. Quote what it does say, or drop the claim."
                .into(),
            (Self::Flaw(flaw), best) => format!("{}{}.", about_cut(flaw), whole(best)),
            (Self::Question, best) => {
                format!("The source asks this and does not state it. Quote the question{}.", whole(best))
            }
            (Self::Mismatch(Tier::Moved), Some(best)) => {
                format!("The quote does not start where the claim says. {}", resend(claim, best))
            }
            (Self::Mismatch(_), Some(best)) => {
                format!("The quote is not where the claim says. Leave out prefix and suffix. {}", resend(claim, best))
            }
            (Self::Mismatch(_), None) => "The quote is not where the claim says. Quote whole words, in place.".into(),
            (Self::Ambiguous, _) => about_ambiguity(candidates),
            (Self::TooFew(1), _) => "The quote fits only one place. Leave out occurrence, or send 1.".into(),
            (Self::TooFew(count), _) => format!("The quote fits {count} places. Send an occurrence from 1 to {count}."),
            (Self::Text, Some(fact)) if !fact.text.is_empty() => format!(
                "With text, the quote must be one whole fact and text must be that fact's. Send the quote {} with \
                 the text {}, or leave out text.",
                passage(fact),
                excerpt(&fact.text)
            ),
            (Self::Text, _) => "The quote is in the source, but is not a fact (a list item). Leave out text.".into(),
            (Self::Absent, Some(best)) => format!(
                "The source does not have these words. The closest passage is {}. If it says what you mean, quote \
                 it unchanged; otherwise drop the claim.",
                passage(best)
            ),
            (Self::Absent, None) => "The source does not have these words. Copy one unbroken passage, with no word \
                                     changed or left out, or drop the claim."
                .into(),
        }
    }
}

fn about_cut(flaw: Flaw) -> &'static str {
    match flaw {
        Flaw::Cut(Cut::Qualifier) => "The quote leaves out what qualifies its number. Quote the whole amount",
        Flaw::Cut(Cut::NegationBefore) => "The quote leaves out the negation before it. Include that",
        Flaw::Cut(Cut::NegationAfter) => "The quote leaves out the negation after it. Include that",
        _ => "The quote starts or ends inside a word or number. Quote whole words",
    }
}

fn whole(candidate: Option<&Citation>) -> String {
    candidate.map(|candidate| format!(": {}", passage(candidate))).unwrap_or_default()
}

fn about_document(verdict: Verdict, claim: &Claim) -> String {
    let name = if claim.document_id.is_empty() { "the document".into() } else { excerpt(&claim.document_id) };
    match verdict {
        Verdict::NotRead if claim.document_id.is_empty() => {
            "No current document that was read or sent matches the claim. Read one, then quote it.".into()
        }
        Verdict::NotRead => format!("This run has not read {name}. Read it, then quote it."),
        Verdict::UnknownDocument => format!("There is no document {name}. Send the id of a search hit or a source."),
        Verdict::UnknownVersion => {
            format!("That sha256 is no known version of {name}. Send the hash that Read returned, or leave it out.")
        }
        _ => format!("That version of {name} is not current. Quote a current version or another document."),
    }
}

fn about_ambiguity(candidates: &[Citation]) -> String {
    let places: Vec<String> = candidates.iter().map(location).collect();
    format!(
        "The quote fits several places, among them {}. Say which with occurrence (from 1), document_id, line, \
         prefix or suffix, or quote more.",
        places.join("; ")
    )
}

fn resend(claim: &Claim, best: &Citation) -> String {
    let span = match claim.unit() {
        OffsetUnit::Utf16 => best.utf16,
        OffsetUnit::CodePoint => best.code_points,
        OffsetUnit::Utf8 | OffsetUnit::Unspecified => best.utf8,
    };
    let start = claim.start.and(span).map(|span| format!(" and start {}", span.start)).unwrap_or_default();
    format!("Send {} of {} with line {}{start}.", excerpt(&best.quote), excerpt(&best.document_id), best.line)
}

fn passage(citation: &Citation) -> String {
    format!("{} ({})", excerpt(&citation.quote), location(citation))
}

fn location(citation: &Citation) -> String {
    format!("{} of {}", citation.place(), excerpt(&citation.document_id))
}

/// The start of `text` as a JSON string on one line, so that it cannot pass for the message's own words.
fn excerpt(text: &str) -> String {
    let start = first_chars(text, EXCERPT_CHARS);
    let mut quoted = serde_json::Value::from(start).to_string();
    // JSON lets these three line breaks stand.
    for separator in ['\u{85}', '\u{2028}', '\u{2029}'] {
        if !start.is_ascii() && start.contains(separator) {
            quoted = quoted.replace(separator, &format!("\\u{:04x}", u32::from(separator)));
        }
    }
    if start.len() < text.len() {
        quoted.push_str(" [cut short]");
    }
    quoted
}
