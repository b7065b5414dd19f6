//! A text as its reader takes it, with a map back to its bytes.
//!
//! The reading is made in passes, each of which edits the output of the one before. The first take the syntax and
//! the escapes out of printed data, one level of nesting each. The next joins pages, and the last renders Markdown and
//! HTML. Letters, case, punctuation and the white space within a page stay as they are.

mod data;
pub mod escape;
mod flow;
pub mod literal;
mod map;
mod markup;
mod pages;
mod yaml;

#[cfg(test)]
pub(crate) mod tests;

use std::{borrow::Cow, ops::Range, sync::OnceLock};

use self::map::{Editor, Map};
pub use self::{data::unescaped, map::Kind};
use super::slice;

/// Parts what must never run together. It stands for each byte of syntax around the keys and values of printed
/// data, and for a whole passage that is struck out.
pub const BREAK: char = '\u{1F}';

/// How many levels of data inside strings are read.
const DATA_PASSES: usize = 4;

/// A source and its reading, which is made on first use.
#[derive(Debug, Default)]
pub struct Reading<'a> {
    source: Cow<'a, str>,
    is_quote: bool,
    passes: OnceLock<Passes>,
}

#[derive(Debug, Default)]
struct Passes {
    /// `None` while no pass has changed anything.
    output: Option<String>,
    maps: Vec<Map>,
    /// In the source, in order.
    running_lines: Vec<Range<usize>>,
}

impl Passes {
    fn of(source: &str, is_quote: bool) -> Self {
        let (mut passes, whole) = (Self::default(), 0..source.len());
        let mut values = vec![whole];
        for _ in 0..DATA_PASSES {
            values = passes.run(source, |editor| data::read(editor, &values));
            if values.is_empty() {
                break;
            }
        }
        if !is_quote {
            let earlier = passes.maps.len();
            let running = passes.run(source, pages::read);
            passes.running_lines = running.into_iter().map(|lines| undo(&passes.maps[..earlier], lines)).collect();
        }
        passes.run(source, markup::read);
        passes
    }

    fn run<T>(&mut self, source: &str, pass: impl FnOnce(&mut Editor) -> T) -> T {
        let mut editor = Editor::new(self.output.as_deref().unwrap_or(source));
        let result = pass(&mut editor);
        if let Some((output, map)) = editor.finish() {
            self.output = Some(output);
            self.maps.push(map);
        }
        result
    }
}

impl<'a> Reading<'a> {
    pub fn of(source: impl Into<Cow<'a, str>>) -> Self {
        Self { source: source.into(), is_quote: false, passes: OnceLock::new() }
    }

    /// Keeps every line. If a quote's own page breaks could take one out, the quote could say anything there.
    pub fn of_quote(quote: impl Into<Cow<'a, str>>) -> Self {
        Self { is_quote: true, ..Self::of(quote) }
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn as_str(&self) -> &str {
        self.passes().output.as_deref().unwrap_or(&self.source)
    }

    /// Whether the source reads just as it is written.
    pub fn is_verbatim(&self) -> bool {
        self.passes().output.is_none()
    }

    /// The least of the source that gives this range of the reading.
    pub fn source_range(&self, range: Range<usize>) -> Range<usize> {
        undo(&self.passes().maps, range)
    }

    /// What this range of the source gives in the reading. Markup alone gives little or nothing.
    pub fn range_of(&self, source: Range<usize>) -> Range<usize> {
        self.passes().maps.iter().fold(source, |range, map| map.output_range(range))
    }

    /// The escape, markup or withdrawn text that lies on both sides of this offset of the source.
    pub fn around(&self, mut offset: usize) -> Option<(Kind, Range<usize>)> {
        let maps = &self.passes().maps;
        let mut found = None;
        for (pass, map) in maps.iter().enumerate() {
            if let Some(edit) = map.around(offset) {
                found = Some((edit.kind, undo(&maps[..pass], edit.input())));
                if edit.kind != Kind::Markup {
                    break;
                }
            }
            offset = map.output_range(offset..offset).start;
        }
        found
    }

    /// The source's markup and withdrawn text in or next to this range of the reading.
    pub fn unseen(&self, range: Range<usize>) -> impl Iterator<Item = &str> {
        self.passes().maps.split_last().into_iter().flat_map(move |(last, earlier)| {
            let edits = last.touching(range.clone()).filter(|edit| edit.kind != Kind::Escape);
            edits.map(|edit| slice(&self.source, undo(earlier, edit.input())))
        })
    }

    /// Where the source has the headers, footers and page numbers that are left out, one range for each page break.
    pub fn running_lines(&self) -> &[Range<usize>] {
        &self.passes().running_lines
    }

    /// The running lines that are left out at this offset of the reading.
    pub fn running_lines_at(&self, offset: usize) -> Option<Range<usize>> {
        let (all, place) = (self.running_lines(), |lines: &Range<usize>| self.range_of(lines.clone()).start);
        all.get(all.partition_point(|lines| place(lines) < offset)).filter(|lines| place(lines) == offset).cloned()
    }

    /// This range of the reading for a person to read, with each [`BREAK`] turned back into what it stands for.
    pub fn show(&self, range: Range<usize>) -> Cow<'_, str> {
        self.spell_breaks(range, |shown, withdrawn| shown.push_str(withdrawn))
    }

    /// The whole reading, offset for offset, with the syntax of data back in its place.
    pub fn with_syntax(&self) -> Cow<'_, str> {
        self.spell_breaks(0..self.as_str().len(), |shown, _| shown.push(BREAK))
    }

    pub fn is_made(&self) -> bool {
        self.passes.get().is_some()
    }

    /// The memory that it takes so far, besides the source.
    pub fn heap_bytes(&self) -> usize {
        let Some(Passes { output, maps, running_lines }) = self.passes.get() else { return 0 };
        let maps: usize = maps.iter().map(Map::heap_bytes).sum();
        output.as_ref().map_or(0, String::capacity) + maps + size_of_val(&**running_lines)
    }

    fn spell_breaks(&self, range: Range<usize>, push_withdrawn: impl Fn(&mut String, &str)) -> Cow<'_, str> {
        let text = slice(self.as_str(), range.clone());
        if self.is_verbatim() || !text.contains(BREAK) {
            return Cow::Borrowed(text);
        }
        let (mut shown, mut done) = (String::with_capacity(text.len()), 0);
        for offset in memchr::memchr_iter(BREAK as u8, text.as_bytes()) {
            shown.push_str(slice(text, done..offset));
            done = offset + 1;
            let written = slice(&self.source, self.source_range(range.start + offset..range.start + done));
            match syntax(written) {
                Some(syntax) => shown.push(syntax),
                None => push_withdrawn(&mut shown, written),
            }
        }
        shown.push_str(slice(text, done..text.len()));
        Cow::Owned(shown)
    }

    fn passes(&self) -> &Passes {
        self.passes.get_or_init(|| Passes::of(&self.source, self.is_quote))
    }
}

fn undo(maps: &[Map], range: Range<usize>) -> Range<usize> {
    maps.iter().rev().fold(range, |range, map| map.input_range(range))
}

/// The one ASCII character that `written` is. Inside a string, it may be escaped or doubled any number of times.
fn syntax(written: &str) -> Option<char> {
    let rest = written.trim_start_matches('\\');
    let (c, length) = match written.len() - rest.len() {
        0 => (rest.chars().next()?, 1),
        slashes => escape::decode(&written.as_bytes()[slashes - 1..]).map(|(c, length)| (c, length - 1))?,
    };
    (c.is_ascii() && rest.bytes().skip(length).all(|byte| matches!(byte, b'\'' | b'\\'))).then_some(c)
}
