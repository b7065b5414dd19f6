//! What a number must be quoted with: its comparison, its magnitude, its kind of dollar and all of its unit.

use super::{
    cursor::{Cursor, is_numeral, is_space},
    number::{LINK_CHARS, Lead, is_percent_sign},
    vocabulary::{AFTER_NUMBER, BEFORE_CURRENCY, BEFORE_NUMBER, NUMBER_SUFFIXES, NUMBER_WORDS},
};
use crate::checks::text::{
    chars::{self, Class, is_currency, is_line_end},
    reading::BREAK,
};

/// The longest unit before a slash. Anything longer is taken for a word or a path.
const UNIT_BYTES: usize = 12;

/// Where the qualifier starts that a passage leaves out by starting at `start`.
pub fn before(text: &str, start: usize) -> Option<usize> {
    let digits = Cursor::rightward(text, start).find_numeral(LINK_CHARS)?;
    let lead = Lead::of(text, digits.offset);
    let mut left = Cursor::leftward(text, lead.start);
    left.skip_gap();
    let mut qualifier = comparison_sign(left).or_else(|| BEFORE_NUMBER.find(left)).map(|found| found.offset);
    // A passage without the symbol names no currency, and so no wrong one.
    if lead.currency.is_some_and(|symbol| start <= symbol) {
        qualifier = qualifier.or(BEFORE_CURRENCY.find(left).map(|found| found.offset)).or(Some(lead.start));
    }
    qualifier.filter(|&qualifier| qualifier < start)
}

/// Where the qualifier ends that a passage leaves out by ending at `end`.
pub fn after(text: &str, end: usize) -> Option<usize> {
    let mut left = Cursor::leftward(text, end);
    left.skip_gap();
    let mut right = Cursor::rightward(text, left.offset);
    // As in `18+`.
    let is_open_ended = right.eat(|c| c == '+') && !right.sees(chars::is_letter_or_digit);
    if !is_open_ended {
        right.offset = left.offset;
        if !right.eat(chars::is_hyphen) {
            right.skip_gap();
        }
        if !right.eat(is_percent_sign) {
            right = AFTER_NUMBER.find(right).or_else(|| NUMBER_SUFFIXES.find(Cursor::rightward(text, left.offset)))?;
        }
    }
    let follows_number = left.sees(is_numeral) || NUMBER_WORDS.find(left).is_some();
    (follows_number && right.offset > end).then_some(right.offset)
}

/// Whether `offset` is beside the slash or the dot of a unit after a number, as in `5 mg/kg` and `$9 / month`.
pub fn is_in_compound_unit(text: &str, offset: usize) -> bool {
    let (mut left, mut right) = (Cursor::leftward(text, offset), Cursor::rightward(text, offset));
    let (is_dot, is_slash) = (|c| matches!(c, '·' | '⋅'), |c| matches!(c, '/' | '／' | '∕'));
    if !left.eat(is_dot) && !right.eat(is_dot) {
        let mut spaces = [left.eat(is_space), right.eat(is_space)];
        if left.eat(is_slash) {
            spaces = [left.eat(is_space), spaces.contains(&true)];
        } else if right.eat(is_slash) {
            spaces = [spaces.contains(&true), right.eat(is_space)];
        } else {
            return false;
        }
        // A slash with a space only before it starts a path or an option.
        if spaces == [true, false] {
            return false;
        }
    }
    let unit_end = left;
    left.skip(|c| {
        matches!(chars::class(c), Class::Letter | Class::UnspacedLetter)
            || matches!(c, '°' | '²' | '³')
            || is_currency(c)
            || is_percent_sign(c)
            || is_slash(c)
    });
    let unit = left.text_to(unit_end);
    left.eat(is_space);
    right.sees(chars::is_letter_or_digit)
        && unit.len() <= UNIT_BYTES
        && left.skip(chars::is_digit) > 0
        && !left.sees(|c| is_slash(c) || chars::is_spaced_letter(c))
}

/// The cursor past the comparison sign that `left` faces.
fn comparison_sign(mut left: Cursor) -> Option<Cursor> {
    let has_equals = left.eat(|c| c == '=');
    let is_sign = match left.step()? {
        '>' => has_equals || is_greater_than(left),
        '!' => has_equals,
        '~' => !left.sees(|c| c == '~'),
        sign => "<＜＞﹤﹥≤≥≦≧⩽⩾≪≫≲≳≠≈≃∼～±−".contains(sign),
    };
    is_sign.then_some(left)
}

/// Whether the `>` that `left` has just passed compares, and is no arrow, end of a tag, prompt or block quote.
fn is_greater_than(left: Cursor) -> bool {
    let mut margin = left;
    margin.skip(|c| c == '>' || is_space(c));
    let mut sign = Cursor::rightward(left.text, left.offset);
    sign.step();
    let is_block_quote = margin.peek().is_none_or(|c| is_line_end(c) || c == BREAK) && sign.sees(is_space);
    let mut tag = left;
    tag.skip(|c| !matches!(c, '<' | '>' | BREAK) && !is_line_end(c));
    let is_tag = tag.sees(|c| c == '<')
        && !left.sees(is_space)
        && Cursor::rightward(tag.text, tag.offset).sees(|c| c == '/' || c.is_ascii_alphabetic());
    !is_block_quote && !is_tag && !left.sees(|c| matches!(c, '-' | '='))
}
