//! A reply as the finders of statements see it: its prose, its sentences, and what is code, quoted or an example.
//!
//! Every offset is one of the reply itself.

use std::{cell::OnceCell, ops::Range};

use super::{
    examples,
    layout::{self, Sentence},
    markers::{self, Marker},
    prose::Prose,
};
use crate::checks::{
    claim::{self, Quotation},
    reply::lexicon::{Classes, Lexicon},
    text::{markdown, slice},
};

pub struct View<'a> {
    pub lexicon: &'a Lexicon,
    text: &'a str,
    prose: String,
    sentences: Vec<Sentence>,
    /// Those of the words of each sentence.
    classes: Vec<OnceCell<Classes>>,
    inline_code: Vec<Range<usize>>,
    code_blocks: Vec<Range<usize>>,
    quotations: Vec<Quotation>,
    markers: Vec<Marker>,
    examples: OnceCell<Vec<Range<usize>>>,
}

impl<'a> View<'a> {
    pub fn of(lexicon: &'a Lexicon, text: &'a str) -> Self {
        let (code, mut prose) = (markdown::code(text).collect::<Vec<_>>(), Prose::new(text));
        let inline_code = prose.blank_code(&code);
        // Code is in English, whatever the words around it.
        let lexicon = lexicon.for_text(prose.as_str().trim_start());
        let code_blocks = code.iter().filter(|range| !is_within(&inline_code, range.start)).cloned().collect();
        let mut quotations = claim::quotations_outside(text, code.into_iter());
        quotations.retain(|quotation| !prose.is_blanked(quotation.range.start));
        let lines = layout::lines(&mut prose);
        let markers = markers::find(lexicon, &mut prose, &lines, &inline_code, &quotations);
        let prose = prose.finish();
        let sentences = layout::sentences(&prose, &lines, &quotations);
        let classes = vec![OnceCell::new(); sentences.len()];
        Self {
            lexicon,
            text,
            prose,
            sentences,
            classes,
            inline_code,
            code_blocks,
            quotations,
            markers,
            examples: OnceCell::new(),
        }
    }

    pub fn text(&self) -> &'a str {
        self.text
    }

    /// The reply with spaces in place of code blocks, citation markers, the marks that start a line, and `**`.
    pub fn prose(&self) -> &str {
        &self.prose
    }

    pub fn prose_of(&self, range: Range<usize>) -> &str {
        slice(&self.prose, range)
    }

    pub fn sentences(&self) -> &[Sentence] {
        &self.sentences
    }

    pub fn sentence_at(&self, offset: usize) -> Option<&Sentence> {
        holding(&self.sentences, offset, |sentence| &sentence.range)
    }

    /// The index of the sentence that holds `offset`, or else of the one before it.
    pub fn sentence_index(&self, offset: usize) -> usize {
        self.sentences.partition_point(|sentence| sentence.range.start <= offset).saturating_sub(1)
    }

    pub fn is_question(&self, sentence: &Sentence) -> bool {
        self.prose_of(sentence.range.clone()).ends_with(['?', '？'])
    }

    /// The classes of all the words of a sentence.
    pub fn classes(&self, sentence: usize) -> Classes {
        let find = || self.lexicon.classes(self.prose_of(self.sentences[sentence].range.clone()));
        self.classes.get(sentence).map_or_else(Classes::default, |classes| *classes.get_or_init(find))
    }

    /// Saves finding them, for a caller that has read the words anyway.
    pub(super) fn note_classes(&self, sentence: usize, classes: Classes) {
        self.classes[sentence].get_or_init(|| classes);
    }

    pub fn quotations(&self) -> &[Quotation] {
        &self.quotations
    }

    pub fn markers(&self) -> &[Marker] {
        &self.markers
    }

    pub fn is_example(&self, offset: usize) -> bool {
        is_within(self.examples.get_or_init(|| examples::find(self)), offset)
    }

    /// Whether it is in quote marks or in a block quote.
    pub fn is_quoted(&self, offset: usize) -> bool {
        holding(&self.quotations, offset, |quotation| &quotation.range).is_some()
    }

    pub fn code_blocks(&self) -> &[Range<usize>] {
        &self.code_blocks
    }

    /// With its backticks.
    pub fn inline_code_at(&self, offset: usize) -> Option<Range<usize>> {
        holding(&self.inline_code, offset, |range| range).cloned()
    }

    pub fn is_inline_code(&self, offset: usize) -> bool {
        is_within(&self.inline_code, offset)
    }
}

/// The item whose range holds `offset`, among items that are in order and do not overlap.
pub fn holding<T>(items: &[T], offset: usize, range: impl Fn(&T) -> &Range<usize>) -> Option<&T> {
    items.get(items.partition_point(|item| range(item).end <= offset)).filter(|item| range(item).start <= offset)
}

pub fn is_within(ranges: &[Range<usize>], offset: usize) -> bool {
    holding(ranges, offset, |range| range).is_some()
}
