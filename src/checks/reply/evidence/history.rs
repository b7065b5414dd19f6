//! What the messages show about the history itself: where it was cut, what the user asked for, and calls in text.

use crate::checks::{
    reply::lexicon::{Class, Families, Lexicon},
    text::{first_chars, split},
    transcript::{Call, Passage, State},
};

/// A message says what it is, and what it asks for, within this many characters.
const OPENING_CHARS: usize = 600;

/// What a message of the user or the system asks of the assistant.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request {
    pub verbs: Families,
    /// Whether it asks for a text, such as a translation or a letter.
    pub is_for_writing: bool,
    /// Whether it goes on after the sentence that does.
    pub goes_on: bool,
}

impl Request {
    pub fn of(lexicon: &Lexicon, message: &str) -> Self {
        let mut request = Self::default();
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
            request.is_for_writing |= word.is(Class::WritingRequest);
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

/// Whether the assistant's first words, before any of the user's, look back on something. A greeting does not.
pub fn looks_back(lexicon: &Lexicon, reply: &str) -> bool {
    let mut words = lexicon.tokens(first_chars(reply, OPENING_CHARS));
    words.any(|word| {
        word.is(Class::CompletedBefore) || (word.meaning.present.is_empty() && !word.meaning.past.is_empty())
    })
}

/// The call that `reply` writes as text, as in `Action: refund` or `<tool_call>{"name": "refund"}`, with its result.
pub fn typed_call(lexicon: &Lexicon, reply: &str, result: &Passage) -> Option<Call> {
    let starts = reply.match_indices(['\n', '<']).map(|(at, mark)| at + usize::from(mark == "\n"));
    let after_label = |start| {
        let line = split(reply, start).1;
        Some(split(line, lexicon.longest(line, |word| word.is(Class::CallLabel).then_some(()))?.0).1)
    };
    let rest = [0].into_iter().chain(starts).filter_map(after_label).next_back()?;
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    let name =
        rest.split(|c| !is_in_name(c)).find(|word| !word.is_empty() && !["name", "action", "json"].contains(word))?;
    let arguments = rest.find('{').zip(rest.rfind('}')).and_then(|(start, end)| rest.get(start..=end));
    let body = result.text.body();
    let unlabelled = after_result_label(lexicon, body).unwrap_or(body);
    let unclosed =
        unlabelled.rsplit_once("</").filter(|_| body.starts_with('<')).map_or(unlabelled, |(inner, _)| inner);
    Some(Call {
        id: result.id.clone(),
        tool: name.to_owned(),
        arguments_json: arguments.unwrap_or_default().to_owned(),
        result: Some(Passage::new(&result.id, unclosed.to_owned())),
        state: State::Returned,
        is_vendors: false,
    })
}

/// What follows a label such as `Observation:` at the start of a message.
pub fn after_result_label<'t>(lexicon: &Lexicon, message: &'t str) -> Option<&'t str> {
    let (length, ()) = lexicon.longest(message, |word| word.is(Class::ResultLabel).then_some(()))?;
    let (label, rest) = split(message, length);
    if label.ends_with('>') { Some(rest) } else { rest.strip_prefix(':') }.map(str::trim_start)
}
