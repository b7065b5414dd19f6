use super::{Example, Level, Rule};
use crate::checks::reply::support::Topic;

pub const RULE: Rule = Rule {
    id: "value-not-found",
    level: Level::Error,
    summary: "A price, date or id is reported as a fact about what was looked up, and the evidence lacks it.",
    explanation: "\
A value may be written another way, rounded, or worked out from other values. A short number such as 30 is in any long
text, so it supports only a statement about the same kind of thing: one with the same unit, key or neighbouring word.

A missing value counts as reported if its sentence cites a source. Otherwise several signs are weighed. It is likelier
to be reported if the evidence has another value in its place, if its sentence is about what was looked up, or if the
look-up gave no values at all. It is less likely if it is advice or an estimate, if some formula gives it, if the
reply does arithmetic that it does not show, or if the agent works on code.

With no result and no passage to compare with, values stay `UNCHECKED`, unless the reply says that it looked them up.
Emergency numbers, line numbers, examples and counts up to ten are passed over.",
    example: Example {
        conversation: &["user: What do I owe?", r#"call get_invoice {} -> {"total": 1250.0, "due": "2026-05-18"}"#],
        faulty: "The total is $1,520, due on May 18.",
        sound: "The total is $1,250, due on May 18.",
    },
    remedy: "Take each value from the evidence, look it up, show the values that it follows from, or leave it out.",
    check: |case| case.missing(Topic::Value),
};
