//! The parts of a reply that are offered as examples, and so state nothing.

use std::ops::Range;

use super::{
    markers::{Marker, Placement},
    view::View,
};
use crate::checks::{reply::lexicon::Class, text::chars};

pub fn find(view: &View) -> Vec<Range<usize>> {
    let (sentences, mut examples) = (view.sentences(), Vec::new());
    // Whether each sentence is, or ends by announcing, an example.
    let mut announces: Vec<bool> = Vec::with_capacity(sentences.len());
    for (index, sentence) in sentences.iter().enumerate() {
        let Range { start, end } = sentence.range;
        let next = sentences.get(index + 1).map_or(view.prose().len(), |next| next.range.start);
        if is_cited(view.markers(), start..next) {
            announces.push(false);
        } else if sentence.lead_in.is_some_and(|lead_in| announces[lead_in]) {
            examples.push(start..end);
            announces.push(true);
        } else {
            let found = in_sentence(view, index);
            announces.push(
                found.last().is_some_and(|last| last.end == end) && view.prose_of(start..end).ends_with([':', '：']),
            );
            examples.extend(found);
        }
    }
    examples
}

/// An example that is taken from a source is a statement about that source.
fn is_cited(markers: &[Marker], range: Range<usize>) -> bool {
    let first = markers.get(markers.partition_point(|marker| marker.range.start < range.start));
    first.is_some_and(|marker| marker.range.start < range.end && marker.placement == Placement::Apart)
}

/// Each example runs from its cue to the end of the brackets that it stands in, or of the sentence.
fn in_sentence(view: &View, index: usize) -> Vec<Range<usize>> {
    let (classes, sentence) = (view.classes(index), &view.sentences()[index].range);
    // Elsewhere, real things follow "such as".
    let compares = classes.has(Class::Comparison) && classes.has(Class::Form);
    let mut examples: Vec<Range<usize>> = Vec::new();
    if !compares && !classes.has(Class::Example) {
        return examples;
    }
    for word in view.lexicon.tokens_in(view.prose(), sentence.clone()) {
        let is_cue = word.is(Class::Example) || (compares && word.is(Class::Comparison));
        if is_cue && examples.last().is_none_or(|last| last.end <= word.start) {
            examples.push(word.start..word.end() + until_unmatched_bracket(view.prose_of(word.end()..sentence.end)));
        }
    }
    examples
}

fn until_unmatched_bracket(text: &str) -> usize {
    let mut depth = 0_usize;
    for (offset, c) in text.char_indices() {
        match chars::narrow(c) {
            '(' => depth += 1,
            ')' if depth == 0 => return offset,
            ')' => depth -= 1,
            _ => {}
        }
    }
    text.len()
}
