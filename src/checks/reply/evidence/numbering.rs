//! Which text each number stands for. Sources that are sent as such count from 1. Those inside a prompt or a tool's
//! result go by the labels that they carry there: `[1] …`, `Source 1:`, `<document index="1">` or `"id": 1`.

use std::{collections::BTreeMap, ops::Range};

use super::{Evidence, Location, Origin};
use crate::checks::{
    reply::lexicon::{Class, Lexicon},
    text::{slice, split},
};

/// How far before a number its label can start.
const LABEL_BYTES: usize = 48;
/// Of the sections with one number, so many of the latest may be meant.
const LATEST: usize = 63;

/// The labelled sections of the texts that have been looked through.
#[derive(Default)]
pub struct Numbering {
    texts_seen: usize,
    /// Ranges of a text as it was written.
    sections: BTreeMap<u32, Vec<(usize, Range<usize>)>>,
}

impl Evidence {
    /// Looks through the texts that have come since the last time.
    pub fn read_numbering(&mut self) {
        for (index, text) in self.texts.iter().enumerate().skip(self.numbering.texts_seen) {
            if matches!(text.origin, Origin::System | Origin::User | Origin::Result(_)) {
                self.numbering.add(self.settings.lexicon(), index, text.body());
            }
        }
        self.numbering.texts_seen = self.texts.len();
    }

    /// 0 if nothing is numbered.
    pub fn highest_source(&self) -> u32 {
        self.numbering.highest_label().max(self.sources.len() as u32)
    }

    /// Several searches may each have a result with this number.
    pub fn sources_numbered(&self, number: u32) -> Vec<Location> {
        let sent = self.sources.get(number as usize - 1).map(|&index| Location::whole(index));
        let sections = self.numbering.sections.get(&number).into_iter().flatten().rev().take(LATEST);
        let labelled = sections.map(|(text, range)| Location {
            text: *text,
            range: self.texts[*text].text().reading().range_of(range.clone()),
        });
        sent.into_iter().chain(labelled).collect()
    }
}

impl Numbering {
    fn highest_label(&self) -> u32 {
        self.sections.last_key_value().map_or(0, |(number, _)| *number)
    }

    fn add(&mut self, lexicon: &Lexicon, text: usize, body: &str) {
        let mut found: Vec<SourceLabel> = labels(lexicon, body).collect();
        if found.iter().any(|label| label.form == Form::Heading) {
            // One on the line of another counts if it is the next.
            let mut last = None;
            found.retain(|label| {
                let counts =
                    label.form == Form::Heading || (label.form == Form::InLine && last == Some(label.number - 1));
                if counts {
                    last = Some(label.number);
                }
                counts
            });
        } else {
            // The ids of records number sources only if they count up from the start.
            found.retain(|label| label.form != Form::InLine);
            let starts = found.first().is_some_and(|first| [1, self.highest_label() + 1].contains(&first.number));
            if !starts || !found.is_sorted_by(|earlier, later| earlier.number + 1 == later.number) {
                return;
            }
        }
        for (index, label) in found.iter().enumerate() {
            let start = match label.form {
                Form::LaterKey => index.checked_sub(1).map_or(0, |previous| found[previous].digits.end),
                _ => label.digits.end,
            };
            let end = found.get(index + 1).map_or(body.len(), |next| next.digits.start);
            self.sections.entry(label.number).or_default().push((text, start..end));
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// At the start of a line or of a string, or in a tag.
    Heading,
    /// `[2]` further along a line, where it may be a citation itself.
    InLine,
    /// The first member of a record.
    FirstKey,
    /// Another member, so that the record has begun somewhere before.
    LaterKey,
}

struct SourceLabel {
    number: u32,
    digits: Range<usize>,
    form: Form,
}

fn labels(lexicon: &Lexicon, body: &str) -> impl Iterator<Item = SourceLabel> {
    let mut end = 0;
    let runs = body.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).filter_map(move |run| {
        end += run.len();
        (run.len() <= 3 && matches!(run[0], b'1'..=b'9')).then_some(end - run.len()..end)
    });
    runs.filter_map(|digits| {
        let first = body.ceil_char_boundary(digits.start.saturating_sub(LABEL_BYTES));
        let mut before = slice(body, first..digits.start).to_ascii_lowercase().replace("\\n", "\n").replace('\\', "");
        if first == 0 {
            before.insert(0, '\n');
        }
        let form = form(lexicon, &before, split(body, digits.end).1)?;
        Some(SourceLabel { number: slice(body, digits.clone()).parse().ok()?, digits, form })
    })
}

fn form(lexicon: &Lexicon, before: &str, after: &str) -> Option<Form> {
    let bare = before.trim_end_matches([' ', '#']);
    let word = lexicon.tokens(bare).last().filter(|word| word.is(Class::SourceWord) && word.end() == bare.len());
    let unnamed = word.map(|word| split(bare, word.start).0);
    let starts_line = |head: &str| head.trim_end_matches([' ', '#', '*', '-']).ends_with(['\n', '"', '\'', '>']);
    if let Some(head) = unnamed.unwrap_or(bare).strip_suffix(['[', '【']) {
        let rest = after.strip_prefix([']', '】'])?;
        // `Cite sources as [1].` labels nothing.
        if rest.starts_with(['.', ',', '[', '"']) || head.ends_with(".\"") {
            return None;
        }
        let is_heading = starts_line(head) || head.ends_with(": ") || head.ends_with('：');
        return if is_heading { Some(Form::Heading) } else { head.ends_with([' ', '。']).then_some(Form::InLine) };
    }
    if unnamed.is_some_and(starts_line) && after.starts_with([':', '：', '\n', '\r', '\\', '*', ' ']) {
        return Some(Form::Heading);
    }
    if let Some(head) = before.strip_suffix("<index>") {
        return head.trim_end().ends_with('>').then_some(Form::Heading);
    }
    let quotes = [' ', '"', '\''];
    let assigned = before.trim_end_matches(quotes);
    let key = assigned.strip_suffix([':', '='])?.trim_end_matches(quotes);
    let (head, name) = split(key, key.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '_').len());
    if !lexicon.meaning(name).is(Class::SourceKey)
        || after.starts_with(|c: char| c.is_alphanumeric() || matches!(c, '.' | '-'))
    {
        return None;
    }
    let tag = head.rsplit_once('<').map(|(_, tag)| tag).filter(|tag| !tag.contains('>'));
    if tag.is_some_and(|tag| lexicon.classes(&tag.replace('_', " ")).has(Class::SourceWord)) {
        return Some(Form::Heading);
    }
    let is_first = head.trim_end_matches(|c: char| c.is_whitespace() || quotes.contains(&c)).ends_with(['{', '-']);
    Some(if is_first { Form::FirstKey } else { Form::LaterKey })
}
