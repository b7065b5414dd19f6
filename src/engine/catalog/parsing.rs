//! The bound on the memory that parsing Markdown takes.
//!
//! A block cannot be parsed in parts, and its tree can take many times its size. So large texts take turns.

use parking_lot::Mutex;

use crate::{api::limits::MIB, checks::text::Text};

const LARGE_TEXT_BYTES: usize = MIB;

/// One for the process, as its memory is.
static TURN: Mutex<()> = Mutex::new(());

/// Runs `parse`, which parses `body`, while no other large text is being parsed.
pub fn in_turn<T>(body: &str, parse: impl FnOnce() -> T) -> T {
    if body.len() <= LARGE_TEXT_BYTES {
        return parse();
    }
    let _turn = TURN.lock();
    parse()
}

/// Parses a large text now, in its turn, since a check would do so on first need and out of turn.
pub fn index_if_large(text: &Text) {
    if text.body().len() > LARGE_TEXT_BYTES && !text.is_indexed() {
        in_turn(text.body(), || text.index());
    }
}
