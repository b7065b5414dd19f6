//! Each fact verifies as it is handed out, and the audit, which parses for itself, finds the same facts.

#![no_main]

#[allow(dead_code, reason = "only the facts are compared")]
#[path = "../../src/audit/facts.rs"]
mod facts;

use evidenced::{api::limits, api::proto::Verdict, checks::claim, checks::text};
use evidenced_fuzz::Source;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let body = String::from_utf8_lossy(input);
    let source = Source::new(&body);
    for fact in source.0.facts() {
        let claim = claim::of_fact("source", &source.0, fact);
        assert_eq!(source.check(&claim, false).verdict(), Verdict::Exact, "{claim:?} in {body:?}");
    }

    let audited = facts::FactIndex::of(&body);
    let expected: Vec<_> = audited.facts.iter().map(|fact| (fact.quote.clone(), fact.core.start)).collect();
    let known = source.0.facts().iter().filter(|fact| fact.quote().end <= audited.known_until);
    let found: Vec<_> = known.map(|fact| (fact.quote(), fact.text().start)).collect();
    assert_eq!(found, expected, "in {body:?}");

    let title = text::default_title(&body);
    assert!(title.is_none_or(|title| (1..=limits::NAME_CHARS).contains(&title.chars().count())));
});
