//! Converts between byte offsets, lines, pages, UTF-16 code units and code points without reading a text from its start.

use std::ops::{Add, Range};

use super::chars::PAGE_BREAK;

/// Short enough to scan for every lookup, and for any count within it to fit in a byte.
const BLOCK_BYTES: usize = 96;
/// How much of a block a search passes at once.
const STRIDE_BYTES: usize = 16;

/// How much of each unit precedes a byte offset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub line_ends: u32,
    pub page_breaks: u32,
    pub utf16: u32,
    pub code_points: u32,
}

impl Position {
    /// The line, from 1.
    pub fn line(self) -> u32 {
        self.line_ends + 1
    }

    /// What one byte adds. A character counts at its first byte, and a line end at its last.
    #[inline]
    fn step(byte: u8, next: u8) -> [u8; 3] {
        let ends_line = (byte == b'\n') | ((byte == b'\r') & (next != b'\n'));
        let starts_char = u8::from(byte & 0xC0 != 0x80);
        [ends_line.into(), starts_char + u8::from(byte >= 0xF0), starts_char]
    }

    /// What at most a block of bytes adds. Sums a byte wide and no branches let the compiler vectorise this.
    fn across(bytes: &[u8], range: Range<usize>) -> Self {
        let (block, following) = (&bytes[range.clone()], bytes.get(range.start + 1..).unwrap_or_default());
        // Nothing follows the last byte of the text, so the loop leaves it out.
        let mut sums = block.get(following.len()).map_or([0; 3], |&last| Self::step(last, 0));
        for (&byte, &next) in block.iter().zip(following) {
            let step = Self::step(byte, next);
            sums = [sums[0].wrapping_add(step[0]), sums[1].wrapping_add(step[1]), sums[2].wrapping_add(step[2])];
        }
        // As a fourth sum in that loop, this makes a whole check a third slower.
        let page_breaks = block.iter().fold(0u8, |sum, &byte| sum.wrapping_add(u8::from(byte == PAGE_BREAK as u8)));
        Self { page_breaks: page_breaks.into(), ..sums.into() }
    }
}

impl From<[u8; 3]> for Position {
    fn from([line_ends, utf16, code_points]: [u8; 3]) -> Self {
        Self { line_ends: line_ends.into(), page_breaks: 0, utf16: utf16.into(), code_points: code_points.into() }
    }
}

impl Add for Position {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            line_ends: self.line_ends + other.line_ends,
            page_breaks: self.page_breaks + other.page_breaks,
            utf16: self.utf16 + other.utf16,
            code_points: self.code_points + other.code_points,
        }
    }
}

/// The position at the start of every block of a text.
#[derive(Debug)]
pub struct Checkpoints(Box<[Position]>);

impl Checkpoints {
    pub fn of(bytes: &[u8]) -> Self {
        let mut position = Position::default();
        let checkpoints = (0..=bytes.len() / BLOCK_BYTES).map(|block| {
            position = position + Position::across(bytes, block.saturating_sub(1) * BLOCK_BYTES..block * BLOCK_BYTES);
            position
        });
        Self(checkpoints.collect())
    }

    pub fn position(&self, bytes: &[u8], offset: usize) -> Position {
        let block = offset / BLOCK_BYTES;
        self.0[block] + Position::across(bytes, block * BLOCK_BYTES..offset)
    }

    /// The offset of the first character that has exactly `count` of `unit` before it. Pages are no such unit.
    pub fn seek(&self, bytes: &[u8], count: u32, unit: impl Fn(Position) -> u32) -> Option<usize> {
        let block = self.0.partition_point(|&checkpoint| unit(checkpoint) < count).saturating_sub(1);
        let (mut start, mut passed) = (block * BLOCK_BYTES, unit(self.0[block]));
        while start + STRIDE_BYTES <= bytes.len()
            && let further = passed + unit(Position::across(bytes, start..start + STRIDE_BYTES))
            && further < count
        {
            (start, passed) = (start + STRIDE_BYTES, further);
        }
        for (offset, &byte) in bytes.iter().enumerate().skip(start) {
            let step = Position::from(Position::step(byte, bytes.get(offset + 1).copied().unwrap_or_default()));
            if passed >= count && step.code_points == 1 {
                return (passed == count).then_some(offset);
            }
            passed += unit(step);
        }
        None
    }
}
