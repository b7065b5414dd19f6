//! The parts of a reply that are given as a tool's own output.

use std::ops::Range;

use super::words::Words;
use crate::checks::{
    reply::{
        lexicon::{Class, Token},
        statements::{Block, View, view::is_within},
    },
    text::{slice, split},
};

#[derive(Clone, Debug)]
pub struct Output {
    /// Without its fences or tags.
    pub range: Range<usize>,
    /// It has the form in which a harness hands a result to the model.
    pub is_typed: bool,
}

/// The block after "Here is the output:", or the code in "It failed with `ECONNREFUSED`".
pub fn introduced_by(words: &Words) -> Option<Output> {
    let view = words.view;
    let is_brief = view.sentences().len() <= 2 && words.tokens.len() <= 5;
    let introduces = |word: &Token| {
        word.is_any(&[Class::BeforeOutput, Class::BeforeError]) || (is_brief && word.is(Class::OutputLabel))
    };
    let at = words.tokens.iter().position(introduces)?;
    let doubts = [Class::Plan, Class::Example, Class::Comparison, Class::Condition, Class::Elsewhere, Class::Hedge];
    if !words.is_fact(at)
        || words
            .tokens
            .iter()
            .take_while(|word| !view.is_inline_code(word.start) || word.start < words.tokens[at].start)
            .any(|word| word.is_any(&doubts))
    {
        return None;
    }
    let next = words.tokens[at + 1..].iter().find(|word| word.mark().is_none());
    if let Some(code) = next.and_then(|next| view.inline_code_at(next.start)).filter(|code| {
        words.tokens[at].is(Class::BeforeError)
            || (words.tokens[at].is(Class::BeforeOutput) && slice(view.text(), code.clone()).contains(' '))
    }) {
        return Some(Output { range: code, is_typed: false });
    }
    let end = view.sentences()[words.sentence].range.end;
    let quoted = view
        .sentences()
        .get(words.sentence + 1)
        .filter(|next| next.block == Block::Quote && next.lead_in == Some(words.sentence));
    if let Some(quoted) = quoted {
        return Some(Output { range: quoted.range.clone(), is_typed: false });
    }
    let block = view.code_blocks().get(view.code_blocks().partition_point(|block| block.start < end))?;
    let is_next = slice(view.text(), end..block.start).trim_matches(['*', ' ', '\n', '\r']).is_empty();
    is_next.then(|| Output { range: content(view.text(), block), is_typed: false })
}

fn content(text: &str, block: &Range<usize>) -> Range<usize> {
    let code = slice(text, block.clone());
    let start = block.start + code.find('\n').map_or(0, |end| end + 1);
    start..start + slice(text, start..block.end).trim_end_matches(['`', '~', ' ', '\n', '\r']).len()
}

/// A result after a call, both in the reply's own text, or a block of JSON whose first key calls it a result.
pub fn typed_result(view: &View) -> Option<Output> {
    let (text, lexicon) = (view.text(), view.lexicon);
    let label = |start: usize, class| lexicon.leading(split(text, start).1, class);
    let is_result = |block: &Range<usize>| {
        let key = slice(text, block.clone()).trim_start().strip_prefix('{').and_then(|rest| rest.split('"').nth(1));
        key.is_some_and(|key| key.contains('_') && lexicon.meaning(key).is(Class::ResultLabel))
            && !view.is_example(block.start)
    };
    if let Some(range) = view.code_blocks().iter().map(|block| content(text, block)).find(is_result) {
        return Some(Output { range, is_typed: true });
    }
    let starts = text.match_indices(['\n', '<']).map(|(at, mark)| at + usize::from(mark == "\n"));
    let is_prose = |&start: &usize| !view.is_inline_code(start) && !is_within(view.code_blocks(), start);
    let mut starts = [0].into_iter().chain(starts).filter(is_prose);
    // A call may also be a tag with its tool's name, as in `<write_file>`, if arguments follow.
    let is_tool_tag = |start: usize| {
        let name = split(text, start).1.strip_prefix('<').map(|rest| split(rest, rest.floor_char_boundary(64)).0);
        name.and_then(|name| name.split_once('>')).is_some_and(|(name, rest)| {
            name.contains('_')
                && rest.trim_start().starts_with(['<', '{'])
                && lexicon
                    .tokens(&name.replace('_', " "))
                    .take(1)
                    .any(|verb| verb.is(Class::Reads) || !verb.meaning.present.is_empty())
        })
    };
    starts.find(|&start| label(start, Class::CallLabel).is_some() || is_tool_tag(start))?;
    starts.find_map(|start| {
        let (name, rest) = label(start, Class::ResultLabel)?;
        let end =
            if name.ends_with('>') { rest.find("</") } else { rest.strip_prefix(':')?.find('\n').map(|end| end + 1) };
        let result = split(rest, end.unwrap_or(rest.len())).0;
        let start = start + name.len();
        result.contains(char::is_alphanumeric).then(|| Output { range: start..start + result.len(), is_typed: true })
    })
}
