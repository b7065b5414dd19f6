use super::{Example, Level, Rule};
use crate::checks::reply::support::Support;

pub const RULE: Rule = Rule {
    id: "citation-wrong-source",
    level: Level::Error,
    summary: "A value or a quote is in the evidence, but not in the source that its sentence cites.",
    explanation: "\
A citation binds the values and quotes of its sentence to the sources that it names. The finding is on the value or the
quote, and its evidence shows where that really is. A sentence with neither fails if its source has few of its words, and
another has nearly all.",
    example: Example {
        conversation: &["source hotels: Hotels are covered up to $220 a night.", "source meals: Meals: $65 a day."],
        faulty: "You get $220 a night [2].",
        sound: "You get $220 a night [1].",
    },
    remedy: "Cite the source that says it.",
    check: |case| if let Support::Uncited(reason) = &case.support { Some(reason.clone()) } else { None },
};
