//! Texts on which a search that is quadratic anywhere would not finish.

use super::*;
use crate::api::{limits, proto::Verdict};

const REPEATS: usize = 100_000;

#[test]
fn overlapping_occurrences_of_a_long_quote_are_counted() {
    let source = Source::new(&"o ".repeat(REPEATS));
    let last = REPEATS - 20_000;
    for (gap, verdict) in [(" ", Verdict::Exact), ("\n", Verdict::Repaired)] {
        let claim = Claim { occurrence: Some(last as u32 + 1), ..quoting(&["o"; 20_000].join(gap)) };
        let check = source.check(&claim, true);
        assert_eq!((check.verdict(), check.citation.as_ref().map(start_of)), (verdict, Some(2 * last)));
    }
}

#[test]
fn long_runs_are_read_once() {
    for run in ["\u{301}", "7", " ", "\n", "🇳", "\u{AD}", "*_", "-", ".", "\u{102B}"] {
        let source = Source::new(&format!("o{}o", run.repeat(REPEATS)));
        for quote in [format!("o{run}"), format!("{run}o"), format!("{run}7{run}")] {
            let check = source.check(&Claim { prefix: "absent".into(), ..quoting(&quote) }, true);
            assert!(!check.supported, "{quote:?}");
            assert!(check.candidates.iter().all(|candidate| candidate.quote.len() <= limits::QUOTE_BYTES));
        }
    }
}

#[test]
fn a_run_of_letters_that_attach_to_each_other_is_read_once() {
    let vowel = "\u{1161}";
    let check = Source::new(&vowel.repeat(REPEATS)).check(&quoting(&format!(" {vowel}")), true);
    assert_eq!(check.verdict(), Verdict::CutsWord);
}

#[test]
fn markup_that_is_never_closed_is_read_once() {
    let inline = ["*a ", "[", "[](", "[](a \"", "[a][", "<b>", "<a b='", "<!--", "<sup>", "&", "\\*", "`` `", "~~a "];
    let blocks = ["> ", "\n```a", "{\"a\":", "(a=", "['", "a: '\n", "\\\\"];
    for run in inline.into_iter().chain(blocks) {
        let source = Source::new(&format!("{}\n\nLow  tide", run.repeat(REPEATS / 2)));
        assert_eq!(source.check(&quoting("Low tide"), true).verdict(), Verdict::Repaired, "{run:?}");
    }
}

#[test]
fn a_search_that_is_cut_short_accepts_nothing() {
    let quote = format!("{}oo", "o-".repeat(2000));
    let source = Source::new(&format!("{} {} {quote}", quote.replace('-', "–"), "o - ".repeat(REPEATS / 10)));
    assert_eq!(source.check(&quoting(&format!("{quote}.")), true).verdict(), Verdict::Typography);
}

#[test]
fn a_place_too_long_to_cite_is_no_place() {
    let source = Source::new(&format!("low{}tide", " ".repeat(limits::QUOTE_BYTES)));
    assert_eq!(source.check(&quoting("low tide"), true).verdict(), Verdict::NotInSource);
}
