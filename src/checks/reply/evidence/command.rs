//! What a shell's command line, or an SQL statement, could have done.

use super::tool::Change;
use crate::checks::{
    reply::lexicon::{Class, Families, Group, Lexicon},
    text::{first_chars, split},
};

/// A longer command holds a script.
const COMMAND_CHARS: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// It only reads, as `ls` does.
    Nothing,
    /// It only changes files or a repository, with these verbs besides those of editing.
    Files(Change),
    Anything,
}

impl Reach {
    pub fn of(lexicon: &Lexicon, command: &str) -> Self {
        if command.trim().is_empty()
            || first_chars(command, COMMAND_CHARS).len() < command.len()
            || command.contains("$(")
        {
            return Self::Anything;
        }
        let unquoted = without_quotes(command).replace("2>&1", "").replace("2>/dev/null", "");
        let (mut verbs, mut writes) = (Families::NONE, unquoted.contains('>'));
        for part in unquoted.split(['\n', ';', '&', '|']).map(str::trim).filter(|part| !part.is_empty()) {
            let start = |class| lexicon.longest(part, |word| word.is(class).then_some(())).map(|(length, ())| length);
            let part = split(part, start(Class::CommandPrefix).unwrap_or(0)).1.trim_start();
            let is = |class| lexicon.longest(part, |word| word.is(class).then_some(())).is_some();
            if is(Class::ReadCommand) {
                writes |= part.split(' ').any(|option| lexicon.meaning(option).is(Class::WritingOption));
            } else if is(Class::FileCommand) {
                writes = true;
                verbs = lexicon.tokens(part).take(2).fold(verbs, |verbs, word| verbs | word.meaning.present);
            } else {
                return Self::Anything;
            }
        }
        let verbs = verbs | lexicon.group(Group::Editing);
        let change = Change { verbs, side_verbs: Families::NONE, objects: lexicon.group(Group::Containers) };
        if writes { Self::Files(change) } else { Self::Nothing }
    }
}

/// What stands in quote marks is an argument, whatever operators it holds.
fn without_quotes(command: &str) -> String {
    let mut open = None;
    let is_outside = |&c: &char| {
        let was_open = open.is_some();
        open = match open {
            None => Some(c).filter(|c| matches!(c, '"' | '\'')),
            Some(mark) => Some(mark).filter(|&mark| mark != c),
        };
        !was_open && open.is_none()
    };
    command.chars().filter(is_outside).collect()
}
