//! The phrase matcher: a trie whose edges are runs of letters, runs of digits, and single other characters.
//!
//! Case and the form of a punctuation mark make no difference, and an underscore is a space. So one list serves prose,
//! the keys of a result and the names of tools.

use rustc_hash::FxHashMap;

use super::Meaning;
use crate::checks::text::{ascii, chars, slice, split};

/// In a listed phrase, it stands for any one word.
const WILDCARD: &str = "*";
const ROOT: u32 = 0;

#[derive(Clone, Debug, Default)]
struct Node {
    meaning: Meaning,
    has_children: bool,
    wildcard: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Phrases {
    nodes: Vec<Node>,
    /// From a node and the key of a piece to the next node.
    edges: FxHashMap<(u32, u64), u32>,
}

impl Default for Phrases {
    fn default() -> Self {
        Self { nodes: vec![Node::default()], edges: FxHashMap::default() }
    }
}

impl Phrases {
    /// `None` if the phrase is empty.
    pub fn entry(&mut self, phrase: &str) -> Option<&mut Meaning> {
        let (phrase, mut node, mut at, mut pieces) = (phrase.trim(), ROOT, 0, 0);
        while let Some((end, key)) = next_piece(phrase, at) {
            let (new, parent) = (self.nodes.len() as u32, &mut self.nodes[node as usize]);
            parent.has_children = true;
            node = if node != ROOT && slice(phrase, at..end).trim_start() == WILDCARD {
                *parent.wildcard.get_or_insert(new)
            } else {
                *self.edges.entry((node, key)).or_insert(new)
            };
            if node == new {
                self.nodes.push(Node::default());
            }
            (at, pieces) = (end, pieces + 1);
        }
        let meaning = &mut self.nodes.get_mut(node as usize).filter(|_| node != ROOT)?.meaning;
        (meaning.is_listed, meaning.is_phrase) =
            (true, pieces > 1 && (phrase.contains([' ', '_']) || !phrase.is_ascii()));
        Some(meaning)
    }

    #[inline]
    pub fn longest<'a, T>(&'a self, text: &str, pick: impl Fn(&'a Meaning) -> Option<T>) -> Option<(usize, T)> {
        let (mut index, mut at, mut found) = (ROOT, 0, None);
        while let Some((end, key)) = next_piece(text, at) {
            let Some(next) = self.edges.get(&(index, key)).copied().or(self.nodes[index as usize].wildcard) else {
                break;
            };
            let node = &self.nodes[next as usize];
            if node.meaning.is_listed {
                found = pick(&node.meaning).map(|picked| (end, picked)).or(found);
            }
            if !node.has_children {
                break;
            }
            (index, at) = (next, end);
        }
        found
    }
}

/// Where the next piece ends, and its key, which also tells whether a space leads it.
#[inline]
fn next_piece(text: &str, at: usize) -> Option<(usize, u64)> {
    const WIDEST_GAP: usize = 8;
    let bytes = text.as_bytes();
    let gap = bytes[at..].iter().take(WIDEST_GAP).take_while(|byte| matches!(byte, b' ' | b'_')).count();
    let start = at + gap;
    let rest = &bytes[start..];
    let letters = ascii::run(rest, ascii::letters);
    let (length, key) = match rest.get(letters) {
        Some(0x80..) => beyond_ascii(split(text, start).1),
        _ if letters > 0 => (letters, hash(rest, letters)),
        _ => {
            let length = rest.iter().take_while(|byte| byte.is_ascii_digit()).count().max(1);
            rest.first()?;
            (length, hash(rest, length))
        }
    };
    Some((start + length, key ^ u64::from(gap > 0)))
}

fn beyond_ascii(text: &str) -> (usize, u64) {
    let word = text.len() - text.trim_start_matches(chars::is_spaced_letter).len();
    let length = if word > 0 { word } else { text.ceil_char_boundary(1) };
    if word == 0 {
        // One character without a case, which most are in Chinese.
        let mut bytes = [0; 4];
        let narrow = text.chars().next().map(chars::narrow).unwrap_or_default().encode_utf8(&mut bytes);
        return (length, hash(narrow.as_bytes(), narrow.len()));
    }
    let lower: String = slice(text, 0..length).chars().map(chars::narrow).flat_map(char::to_lowercase).collect();
    (length, hash(lower.as_bytes(), lower.len()))
}

/// Of the first `length` bytes in lower case. Being able to read past them makes this quicker.
#[inline]
pub(super) fn hash(bytes: &[u8], length: usize) -> u64 {
    const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;
    let chunks = (0..length).step_by(8).map(|at| ascii::lower_chunk(&bytes[at..], length - at));
    chunks.fold(0, |hash: u64, chunk| (hash.rotate_left(29) ^ chunk).wrapping_mul(MULTIPLIER))
}
