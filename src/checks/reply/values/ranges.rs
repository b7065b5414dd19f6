//! A range names its unit once, as `3-5 days` and `$5 to 10 million` do.

use super::{cursor::Cursor, scan::Parsed, value::Value};
use crate::checks::reply::lexicon::{Class, Lexicon, Unit};

/// If two values that follow each other in `text` make a range, gives each what only the other says.
pub fn share_unit(lexicon: &Lexicon, text: &str, first: &mut Parsed, second: &mut Parsed) {
    const LINK_BYTES: usize = 10;
    let (Value::Number(low), Value::Number(high)) = (&mut first.value, &mut second.value) else { return };
    let is_bare = (low.unit == high.unit && low.magnitude == high.magnitude) || low.figure >= high.figure;
    if is_bare || second.range.start > first.range.end + LINK_BYTES {
        return;
    }
    let mut link = Cursor { lexicon, text, at: first.range.end };
    if !(link.skip(Class::To) || (first.lead.has(Class::At) && link.skip(Class::And)))
        || link.spaced().at != second.range.start
    {
        return;
    }
    if low.unit == Unit::NONE {
        low.unit = high.unit;
    } else if high.unit == Unit::NONE && low.dimension().is_money() {
        high.unit = low.unit;
    }
    if low.magnitude == 1.0 {
        low.magnitude = high.magnitude;
    }
}
