use super::{Source, quoting};
use crate::api::proto::Verdict::{self, *};

const PAGES: [&str; 4] = [
    "A berth is let by the night. The de-",
    "posit is 40. Swimming here is not",
    "safe. The fee for a mooring is\n15",
    "a night.",
];

fn paged(pages: &[&str]) -> String {
    let page = |(text, n)| format!("Harbour Rules – 2026\n\n{text}\n\nPage {n} of 4\n\u{C}");
    pages.iter().zip(1..).map(page).collect()
}

#[track_caller]
fn assert_checks(body: &str, cases: &[(&str, Verdict, u32)]) {
    for &(quote, verdict, page) in cases {
        let check = Source::new(body).check(&quoting(quote), true);
        assert_eq!((check.verdict(), check.citation.map_or(0, |cited| cited.page)), (verdict, page), "{quote:?}");
    }
}

#[test]
fn a_sentence_reads_on_past_running_lines() {
    let cases = [
        ("A berth is let", Exact, 1),
        ("The deposit is 40.", Repaired, 1),
        ("Swimming here is not safe.", Repaired, 2),
        ("The fee for a mooring is 15 a night.", Repaired, 3),
        ("The fee for a mooring is a night.", NotInSource, 0),
        ("posit is 40", CutsWord, 0),
        ("safe. The fee", CutsWord, 0),
        ("Page 1 of 4", Exact, 1),
        ("Page 2 of 4", Exact, 2),
        ("is not Page 2 of 4 Harbour Rules - 2026 safe.", Repaired, 2),
    ];
    assert_checks(&paged(&PAGES), &cases);
    assert_checks(&paged(&PAGES).replace('\n', "\r\n"), &cases);
}

#[test]
fn the_page_is_that_of_the_first_word() {
    assert_checks("one\n\u{C}\u{C}two\u{C}", &[("one", Exact, 1), ("two", Exact, 3), ("\u{C}two", Exact, 3)]);
    assert_checks("one\ntwo", &[("two", Exact, 0)]);
}

#[test]
fn a_quote_cannot_hide_words_in_page_breaks_of_its_own() {
    let quote = "**Boats** may\nNever\n\u{C}moor here\nNever\n\u{C}at night";
    assert_checks("Boats may moor here at night", &[(quote, NotInSource, 0)]);
    let quote = "**Boats** may\nNever\n\u{C}moor here\nNever\n\u{C}at night\nNever";
    assert_checks("Boats may moor here at night Never", &[(quote, NotInSource, 0)]);
}
