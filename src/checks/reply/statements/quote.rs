//! Decides which quotations a reply presents as a source's words, from the words around each.

use super::view::View;
use crate::checks::{
    claim::{Quotation, QuotationKind},
    reply::lexicon::{Class, Classes, Lexicon},
    text::{chars, first_chars, slice},
};

/// How far the words around a quotation are read.
const SIGHT_BYTES: usize = 200;
/// How many words can stand between a cue that bears only on its neighbour and the quotation.
const NEAR_WORDS: usize = 2;
/// Fewer words that nothing attributes are a name or a term.
const PASSAGE_WORDS: usize = 5;
pub const UNATTRIBUTED: &str = "Nothing presents these words as a source's.";
const CUES: [Class; 5] = [Class::OwnWords, Class::Says, Class::Part, Class::Offers, Class::Supposes];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presentation {
    /// The evidence must have these words.
    Attributed,
    /// They are a mention only if the evidence has them, or nearly.
    Possible,
}

/// What the words around a quotation say about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Frame {
    /// A source says it.
    Reported,
    /// It is a part of some text.
    Part,
    /// It is a name, or is offered as something to say or do.
    Named,
    /// The agent wrote it, or nobody has.
    Own,
    Silent,
}

/// Words in quote marks or in a block quote.
pub struct Quote<'a> {
    pub quotation: &'a Quotation,
    frame: Frame,
    words: &'a str,
    is_example: bool,
    /// Whether it follows a possessive, as a book follows its author.
    is_owned: bool,
}

pub(super) fn find<'a>(view: &'a View) -> Vec<Quote<'a>> {
    let mut previous = (0, Frame::Silent);
    let quotes = view.quotations().iter().filter_map(|quotation| {
        let frame = frame(view, quotation, previous);
        previous = (quotation.range.end, frame);
        let (words, is_example) = (slice(view.text(), quotation.range.clone()), view.is_example(quotation.range.start));
        let before = slice(view.text(), 0..quotation.range.start).trim_end_matches(['"', '“', ' ']);
        let is_owned = ["'s", "’s", "s'", "s’"].iter().any(|ending| before.ends_with(ending));
        (!is_data(view, quotation)).then_some(Quote { quotation, frame, words, is_example, is_owned })
    });
    quotes.collect()
}

impl Quote<'_> {
    /// How it is presented as a source's words, or why it is not. With `has_sources`, the agent is there to quote, so
    /// less is needed. `is_plan` says that the reply comes with calls.
    pub fn presentation(&self, is_cited: bool, has_sources: bool, is_plan: bool) -> Result<Presentation, &'static str> {
        let (count, is_prose) = (word_count(self.words), !is_title(self.words));
        Ok(match self.frame {
            Frame::Own => return Err("These are the agent's own words, or nobody's."),
            _ if self.is_example => return Err("It is an example."),
            Frame::Reported if !is_prose && count > 2 && !is_cited && self.is_owned => Presentation::Possible,
            Frame::Reported if count > 1 || !self.words.contains(chars::is_cjk) => Presentation::Attributed,
            Frame::Named if is_cited && is_prose && count >= PASSAGE_WORDS => Presentation::Attributed,
            Frame::Part | Frame::Silent if is_cited && is_prose && count > 1 => Presentation::Attributed,
            _ if is_plan || !is_prose => return Err(UNATTRIBUTED),
            Frame::Part if count > 2 => Presentation::Attributed,
            Frame::Silent if has_sources && count > 2 => Presentation::Attributed,
            Frame::Silent | Frame::Named if count >= PASSAGE_WORDS => Presentation::Possible,
            _ => return Err(UNATTRIBUTED),
        })
    }
}

/// The cues in `text` in order, each with the number of words between it and the end.
fn cues(lexicon: &Lexicon, text: &str) -> Vec<(Class, usize)> {
    let (mut found, mut count) = (Vec::new(), 0);
    for word in lexicon
        .tokens_for(text, 0..text.len(), |word| word.classes.has_any(&CUES), &mut Classes::default())
        .filter(|word| word.mark().is_none() && !word.is_number())
    {
        count += 1;
        found.extend(CUES.into_iter().find(|&cue| word.is(cue)).map(|cue| (cue, count)));
    }
    found.into_iter().map(|(cue, position)| (cue, count - position)).collect()
}

/// `previous` is where the quotation before this one ends, and its frame.
fn frame(view: &View, quotation: &Quotation, previous: (usize, Frame)) -> Frame {
    let start = quotation.range.start;
    let sentence = view.sentence_at(start);
    let sentence_start = sentence.map_or(start, |sentence| sentence.range.start);
    let lead = tail(view.prose_of(sentence_start.max(previous.0.min(start))..start));
    // What another clause reports is not this quotation.
    let lead = view
        .lexicon
        .tokens(lead)
        .filter(|word| {
            word.is(Class::Pause)
                && slice(lead, 0..word.start).ends_with(", ")
                && word_count(slice(lead, word.end()..lead.len())) > 0
        })
        .last()
        .map_or(lead, |pause| slice(lead, pause.start..lead.len()));
    let introduction = sentence.and_then(|sentence| sentence.lead_in).map(|index| &view.sentences()[index]);
    let introduced = introduction
        .map_or(Frame::Silent, |sentence| read(view.lexicon, tail(view.prose_of(sentence.range.clone())), false));
    if quotation.kind == QuotationKind::Block {
        return block_frame(view, quotation, introduced);
    }
    let follows_another = previous.0 > sentence_start;
    match read(view.lexicon, lead, true) {
        _ if follows_another && previous.1 == Frame::Own => Frame::Own,
        Frame::Silent if follows_another && word_count(lead) <= NEAR_WORDS => previous.1,
        Frame::Silent | Frame::Part if introduced == Frame::Own => Frame::Own,
        Frame::Silent if is_attributed_afterwards(view, quotation) => Frame::Reported,
        Frame::Part if sentence.is_some_and(|sentence| view.is_question(sentence)) => Frame::Named,
        Frame::Silent if word_count(lead) == 0 => introduced,
        frame => frame,
    }
}

/// Reads the words that lead up to a quotation. Unless they stand right before it, nearness means nothing.
fn read(lexicon: &Lexicon, lead: &str, is_adjacent: bool) -> Frame {
    let cues = cues(lexicon, lead);
    let has = |wanted: Class, cues: &[(Class, usize)]| cues.iter().any(|(cue, _)| *cue == wanted);
    let nearest = cues.last().filter(|(_, distance)| *distance <= NEAR_WORDS).map(|(cue, _)| *cue);
    if let Some(verb) = cues.iter().rposition(|(cue, _)| *cue == Class::Says) {
        let (before, distance) = (&cues[..verb], cues[verb].1);
        return match nearest {
            _ if has(Class::Supposes, before) || has(Class::OwnWords, before) => Frame::Own,
            Some(Class::Offers) if is_adjacent => Frame::Named,
            // `The guide says that the "Save" button…` reports, but not these words.
            _ if is_adjacent && distance > 2 * NEAR_WORDS && !lead.contains([',', ':', '，', '：']) => Frame::Silent,
            _ => Frame::Reported,
        };
    }
    match nearest {
        _ if has(Class::OwnWords, &cues) => Frame::Own,
        Some(Class::Offers | Class::Part) if has(Class::Supposes, &cues) => Frame::Own,
        Some(Class::Offers) => Frame::Named,
        Some(Class::Part) if is_adjacent => Frame::Part,
        _ if has(Class::Supposes, &cues) && has(Class::Offers, &cues) => Frame::Own,
        // "The policy is clear on this:".
        _ if is_adjacent
            && has(Class::Part, &cues)
            && !has(Class::Supposes, &cues)
            && lead.trim_end_matches([' ', '"', '“']).ends_with(':') =>
        {
            Frame::Part
        }
        _ => Frame::Silent,
    }
}

/// As in `"…," the manual says`.
fn is_attributed_afterwards(view: &View, quotation: &Quotation) -> bool {
    let end = quotation.range.end;
    let sentence_end = view.sentence_at(end - 1).map_or(end, |sentence| sentence.range.end.max(end));
    let after = first_chars(view.prose_of(end..sentence_end), 40).trim_start_matches(chars::is_quote_mark);
    let is_set_off = view.prose_of(quotation.range.clone()).ends_with(',') || after.starts_with([',', '，', 'と']);
    let clause = after.split(chars::is_quote_mark).next().unwrap_or_default();
    is_set_off
        && cues(view.lexicon, clause).iter().map(|(cue, _)| *cue).find(|cue| *cue != Class::Part) == Some(Class::Says)
}

/// Models also use block quotes to set off their own remarks.
fn block_frame(view: &View, quotation: &Quotation, introduced: Frame) -> Frame {
    let words = first_chars(slice(view.text(), quotation.range.clone()), 24).to_lowercase();
    let label = words.split([':', '：']).next().unwrap_or_default().trim_matches(|c| !chars::is_letter_or_digit(c));
    let after = first_chars(slice(view.text(), quotation.range.end..view.text().len()), 16);
    let is_signed = after
        .trim_start_matches(|c: char| c.is_whitespace() || c == '>' || chars::is_quote_mark(c))
        .starts_with(['—', '–']);
    match introduced {
        Frame::Reported => Frame::Reported,
        _ if view.lexicon.meaning(label).is(Class::Callout) => Frame::Own,
        Frame::Silent if is_signed => Frame::Reported,
        frame => frame,
    }
}

/// Whether it is a string in JSON or in a call, which the reply shows outside a code block.
fn is_data(view: &View, quotation: &Quotation) -> bool {
    let before = tail(slice(view.text(), 0..quotation.range.start));
    let Some(before) = before.strip_suffix(['"', '\'']).map(str::trim_end) else { return false };
    let after = slice(view.text(), quotation.range.end..view.text().len());
    before.ends_with(['{', '=']) || before.ends_with("\":") || (before.ends_with(',') && after.starts_with("\":"))
}

fn tail(text: &str) -> &str {
    slice(text, text.ceil_char_boundary(text.len().saturating_sub(SIGHT_BYTES))..text.len())
}

/// Two Chinese characters count as a word.
fn word_count(text: &str) -> usize {
    let words =
        text.split_whitespace().filter(|word| word.contains(|c: char| c.is_alphanumeric() && !chars::is_cjk(c)));
    words.count() + text.chars().filter(|&c| chars::is_cjk(c)).count() / 2
}

/// Whether every word of substance starts with a capital.
fn is_title(text: &str) -> bool {
    let mut long_words = text.split_whitespace().filter(|word| word.len() > 4).peekable();
    long_words.peek().is_some() && long_words.all(|word| word.starts_with(char::is_uppercase)) && !text.ends_with('.')
}
