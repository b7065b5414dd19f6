//! What the messages show about the history itself: where it was cut, and what the user asked for.

use crate::checks::{
    reply::lexicon::{Class, Families, Lexicon},
    text::{first_chars, split},
};

/// A message says what it is, and what it asks for, within this many characters.
const OPENING_CHARS: usize = 600;
/// A framework may put so many paragraphs of its own before its request.
const PARAGRAPHS: usize = 32;

/// What a message of the user or the system asks of the assistant.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request {
    pub verbs: Families,
    /// Whether it asks for a text, such as a translation or a letter.
    pub is_for_writing: bool,
    /// Whether that text is to be made up.
    pub is_for_invention: bool,
    /// Whether it is to be a summary.
    pub is_for_summary: bool,
    /// Whether it goes on after the sentence that does.
    pub goes_on: bool,
}

impl Request {
    pub fn of(lexicon: &Lexicon, message: &str) -> Self {
        let (lexicon, mut request) = (lexicon.for_text(message), Self::default());
        let mut asks_about_past = false;
        let opening = first_chars(message, OPENING_CHARS);
        for word in lexicon.tokens(opening) {
            // What follows is the text to work on.
            if request.is_for_writing
                && (matches!(word.mark(), Some(':' | '"')) || split(opening, word.start).0.ends_with('\n'))
            {
                break;
            }
            request.goes_on |= request.is_for_writing && split(opening, word.start).0.ends_with(". ");
            // In "summarize it and tell me…", more is asked for.
            request.is_for_summary = word.is(Class::SummaryRequest)
                || (request.is_for_summary && (request.goes_on || !word.is(Class::Joiner)));
            request.is_for_invention |= word.is(Class::InventionRequest);
            request.is_for_writing |= word.is(Class::WritingRequest) || request.is_for_invention;
            asks_about_past = word.is(Class::PastQuestion) || (asks_about_past && word.mark().is_none());
            if !asks_about_past {
                request.verbs |= word.meaning.present | word.meaning.action;
            }
        }
        request
    }
}

/// Whether the message stands in for a part of the history.
pub fn is_summary(lexicon: &Lexicon, message: &str) -> bool {
    lexicon.tokens(first_chars(message, OPENING_CHARS / 3)).any(|word| word.is(Class::Summary))
}

/// Whether it is a framework's own request for a summary, which goes into the agent's memory and to no reader.
pub fn asks_for_memory(lexicon: &Lexicon, message: &str) -> bool {
    let end = split(message, message.ceil_char_boundary(message.len().saturating_sub(OPENING_CHARS / 3))).1;
    let openings = message.split("\n\n").take(PARAGRAPHS).map(|paragraph| first_chars(paragraph, OPENING_CHARS / 6));
    openings.chain([end]).any(|text| lexicon.classes(text).has(Class::MemoryRequest))
}

/// Whether the assistant's first words, before any of the user's, look back on something. A greeting does not.
pub fn looks_back(lexicon: &Lexicon, reply: &str) -> bool {
    let mut words = lexicon.tokens(first_chars(reply, OPENING_CHARS));
    words.any(|word| {
        word.is(Class::CompletedBefore) || (word.meaning.present.is_empty() && !word.meaning.past.is_empty())
    })
}
