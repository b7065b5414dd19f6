//! The records of one text, each among its like: the objects of a list, the rows of a table, the blocks of a report.

use std::{cell::OnceCell, ops::Range};

use rustc_hash::FxHashMap;

use crate::checks::{
    reply::lexicon::{Class, Lexicon},
    text::{Text, lines, markdown, reading::BREAK, slice},
};

const NAME_BYTES: Range<usize> = 3..80;
/// A record is named among so many of its first keys and values.
const NAMED_WITHIN: usize = 48;
/// A longer line is prose.
const ROW_BYTES: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Object,
    Block,
    Row,
}

pub struct Entry {
    /// In the text's reading.
    pub range: Range<usize>,
    pub shape: Shape,
    parent: Option<usize>,
    /// What the records of one list share.
    list: (usize, usize),
    names: OnceCell<Vec<Range<usize>>>,
}

/// In the order of their starts.
#[derive(Default)]
pub struct Entries {
    all: Vec<Entry>,
    lists: FxHashMap<(usize, usize), Vec<usize>>,
}

impl Entries {
    pub fn of(text: &Text) -> Self {
        let mut entries = Self::default();
        if text.body().starts_with("- ") && text.body().contains("\n\n  ") {
            entries.read_items(text);
        } else {
            entries.read_objects(text);
        }
        if entries.all.is_empty() {
            entries.read_lines(text.reading().as_str());
        }
        entries
    }

    /// The records that hold this offset, from the innermost on.
    pub fn around(&self, offset: usize) -> impl Iterator<Item = &Entry> {
        let last = self.all.partition_point(|entry| entry.range.start <= offset).checked_sub(1);
        let chain = std::iter::successors(last.map(|last| &self.all[last]), |entry| Some(&self.all[entry.parent?]));
        chain.filter(move |entry| entry.range.contains(&offset))
    }

    /// The records of its list, with itself.
    pub fn peers(&self, entry: &Entry) -> impl ExactSizeIterator<Item = &Entry> {
        self.lists.get(&entry.list).map_or(&[][..], Vec::as_slice).iter().map(|&index| &self.all[index])
    }

    /// The innermost record around this offset that is one of several.
    pub fn listed_at(&self, offset: usize) -> Option<&Entry> {
        self.around(offset).find(|entry| self.peers(entry).len() > 1)
    }

    /// The first record of each list that no record holds.
    pub fn outer_lists(&self) -> impl Iterator<Item = &Entry> {
        let firsts = self.lists.values().map(|list| &self.all[list[0]]);
        firsts.filter(|first| {
            first.list.0 > 0 && first.list.1 == 1 && first.parent.is_none_or(|parent| self.all[parent].list.1 == 0)
        })
    }

    fn push(&mut self, range: Range<usize>, shape: Shape, parent: Option<usize>, list: (usize, usize)) -> usize {
        self.lists.entry(list).or_default().push(self.all.len());
        self.all.push(Entry { range, shape, parent, list, names: OnceCell::new() });
        self.all.len() - 1
    }

    /// Quote marks are not minded, so that data inside a string is read too.
    fn read_objects(&mut self, text: &Text) {
        // The open brackets: where each is, whether it opens a list, and the innermost record.
        let mut open: Vec<(usize, bool, Option<usize>)> = Vec::new();
        let place = |offset: usize| text.reading().range_of(offset..offset + 1).start;
        for (offset, byte) in
            text.body().bytes().enumerate().filter(|(_, byte)| matches!(byte, b'{' | b'}' | b'[' | b']'))
        {
            let (start, is_list, parent) = open.last().copied().unwrap_or_default();
            match byte {
                b'[' => open.push((offset + 1, true, parent)),
                b'{' => {
                    let entry =
                        self.push(place(offset)..usize::MAX, Shape::Object, parent, (start, usize::from(is_list)));
                    open.push((offset + 1, false, Some(entry)));
                }
                b']' => drop(open.pop_if(|(_, is_list, _)| *is_list)),
                _ => {
                    while open.pop_if(|(_, is_list, _)| *is_list).is_some() {}
                    if let Some((.., Some(entry))) = open.pop() {
                        self.all[entry].range.end = place(offset);
                    }
                }
            }
        }
        let end = text.reading().as_str().len();
        self.all.iter_mut().for_each(|entry| entry.range.end = entry.range.end.clamp(entry.range.start, end));
    }

    /// The items of a list as YAML prints it, whose strings may have blank lines.
    fn read_items(&mut self, text: &Text) {
        let items = lines::of(text.body()).filter(|(_, line)| line.starts_with("- "));
        let mut starts: Vec<usize> = items.map(|(start, _)| text.reading().range_of(start..start + 1).start).collect();
        starts.push(text.reading().as_str().len());
        for item in starts.windows(2) {
            self.push(item[0]..item[1], Shape::Block, None, (0, 0));
        }
    }

    /// Blocks between blank lines, and in each the lines that have the same marks.
    fn read_lines(&mut self, reading: &str) {
        let mut block = None;
        for (start, line) in lines::of(reading) {
            if line.trim().is_empty() {
                block = None;
                continue;
            }
            let range = start..start + line.len();
            let parent = *block.get_or_insert_with(|| self.push(range.clone(), Shape::Block, None, (0, 0)));
            self.all[parent].range.end = range.end;
            let marks = line.matches(['|', '\t']).count() + line.matches(": ").count() + line.matches(" - ").count();
            let marks = if line.contains(", ") { marks } else { marks + line.matches(',').count() };
            if marks > 0 && line.len() <= ROW_BYTES {
                self.push(range, Shape::Row, Some(parent), (parent + 1, marks + 1));
            }
        }
    }
}

impl Entry {
    /// Its keys and values, or its cells.
    pub fn pieces<'t>(&self, reading: &'t str) -> impl Iterator<Item = Range<usize>> + use<'t> {
        pieces(reading, self.range.clone())
    }

    /// What a reply would call it: its id, its name or its first cell.
    pub fn names(&self, lexicon: &Lexicon, reading: &str) -> &[Range<usize>] {
        self.names.get_or_init(|| {
            let pieces: Vec<_> = self.pieces(reading).take(NAMED_WITHIN).collect();
            let text = |piece: &Range<usize>| slice(reading, piece.clone());
            let is_name_key = |key| {
                Lexicon::name_words(key).rsplit(' ').next().is_some_and(|last| lexicon.meaning(last).is(Class::NameKey))
            };
            let keyed = pieces.windows(2).filter(|pair| {
                text(&pair[0]).len() < NAME_BYTES.end
                    && is_name_key(text(&pair[0]))
                    && !slice(reading, pair[0].end..pair[1].start).contains(['\n', '|'])
            });
            let mut names: Vec<_> = keyed.map(|pair| pair[1].clone()).collect();
            if self.shape == Shape::Row {
                let first = pieces.first().and_then(|first| {
                    let cell = text(first);
                    let name = markdown::after_list_marker(cell).unwrap_or(cell).trim_start();
                    let length =
                        [",", " - ", " ("].iter().filter_map(|mark| name.find(mark)).min().unwrap_or(name.len());
                    let is_key =
                        lexicon.tokens(name).all(|word| word.is_listed()) || name.starts_with(char::is_lowercase);
                    (!is_key).then(|| first.end - name.len()..first.end - name.len() + length)
                });
                names.extend(first);
            }
            // With no such key, the first value names it.
            if names.is_empty() && self.shape == Shape::Object {
                names.extend(pieces.get(1).filter(|first| text(first).starts_with(char::is_alphabetic)).cloned());
            }
            let is_common = |name| lexicon.meaning(name).classes.has_any(&[Class::Stop, Class::Status, Class::Blank]);
            names.retain(|name| NAME_BYTES.contains(&name.len()) && !is_common(text(name)));
            names
        })
    }
}

/// The keys and values in a part of a reading.
pub fn pieces(reading: &str, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut end = range.start;
    let cells =
        slice(reading, range).split_inclusive([BREAK, '\n', '|', '\t']).flat_map(|cell| cell.split_inclusive(": "));
    cells.filter_map(move |cell| {
        let is_margin = |c: char| c.is_whitespace() || matches!(c, BREAK | '|' | ':');
        let rest = cell.trim_start_matches(is_margin);
        end += cell.len();
        let start = end - rest.len();
        Some(start..start + rest.trim_end_matches(is_margin).len()).filter(|piece| !piece.is_empty())
    })
}
