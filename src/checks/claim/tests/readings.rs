//! Quotes of texts that do not read as they are written.

use super::*;
use crate::{
    api::proto::Verdict::{self, *},
    checks::text::slice,
};

fn checked(body: &str, quote: &str) -> ClaimCheck {
    Source::new(body).check(&Claim { occurrence: Some(1), ..quoting(quote) }, true)
}

/// The cases are model-written, after the kinds that public bug reports describe.
#[test]
fn each_kind_of_source_is_judged_as_it_reads() {
    for line in include_str!("readings.jsonl").lines() {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let (body, quote) = (case["source"].as_str().unwrap(), case["quote"].as_str().unwrap());
        let check = checked(body, quote);
        assert_eq!(check.supported, case["supported"], "{line}");
        for citation in check.citation.iter().chain(&check.candidates) {
            assert_eq!(slice(body, start_of(citation)..citation.utf8.unwrap().end as usize), citation.quote);
        }
    }
}

#[test]
fn a_quote_may_keep_the_markup_of_the_source_but_not_change_it() {
    let cases: &[(&str, &str, Verdict)] = &[
        ("**See** the [terms](/a) now", "See the [terms](/a) now", Repaired),
        ("**See** the [terms](/a) now", "See the [terms](/b) now", NotInSource),
        ("See the terms now", "See the <!-- void --> terms now", NotInSource),
        ("it is safe here", "it is ~~not~~ safe here", NotInSource),
        ("**Fee:** ~~4~~ 5 now", "Fee: ~~4~~ 5 now", Repaired),
        ("**Fee:** ~~4~~ 5 now", "Fee: ~~9~~ 5 now", NotInSource),
        ("**Note:** it’s due", "Note:** it's due", Repaired),
        (r#"{"a":"caf\u00e9 \"Ek\""}"#, r#""a": "café \"Ek\"""#, Repaired),
        (r#"{"a": "open", "b": 3}"#, "'a': 'open'", Repaired),
        ("call `__init__` first", "call __init__ first", Repaired),
        ("in adults [7] only", "in adults [8] only", NotInSource),
        ("in adults<sup>7</sup> only", "in adults only", Repaired),
        ("set `items[1]` to null", "set items to null", NotInSource),
        ("set a[1] to null", "set a to null", NotInSource),
        ("about 10<sup>6</sup> cells", "about 10⁶ cells", Repaired),
        ("about 10<sup>6</sup> cells", "about 106 cells", NotInSource),
        ("row <b>1</b>2 here", "row 12 here", NotInSource),
        ("كَتَبَ الدرس", "كُتِبَ الدرس", NotInSource),
        ("ห้ามน\u{E4D}\u{E49}าแข็ง", "ห้ามน\u{E49}\u{E33}แข็ง", Repaired),
        ("where n = 40 holds", "where n=40 holds", Repaired),
        ("see [it](https://example.com/terms) now", "https://example.com/terms", Exact),
    ];
    for &(body, quote, verdict) in cases {
        assert_eq!(checked(body, quote).verdict(), verdict, "{body:?} as {quote:?}");
    }
}

#[test]
fn a_cut_that_only_the_reading_shows_is_offered_the_whole() {
    for (body, quote, whole, cause) in [
        (r#"["We can\u2019t go"]"#, "We can", r"We can\u2019t", "inside a word"),
        (r#"["Go:\never"]"#, "never", r"\never", "inside a word"),
        ("at &minus;40 euros", "40 euros", "&minus;40 euros", "inside a word"),
        ("it is *not* safe", "safe", "not* safe", "negation before"),
        ("No refunds are given.", "Refunds are given.", "No refunds are given.", "negation before"),
        ("a ~~free ride~~ fare", "free ride", "~~free ride~~", "struck-out"),
        ("<style>free ride</style>", "free ride", "<style>free ride</style>", "a style"),
        ("[x](/unsafe)", "safe", "](/unsafe)", "inside a word"),
        ("Dogs ride free? No.", "Dogs ride free.", "Dogs ride free?", "asks"),
        ("狗可以上船？", "狗可以上船。", "狗可以上船？", "asks"),
        ("Dogs ride free in May?", "Dogs ride free.", "Dogs ride free in May?", "asks"),
    ] {
        let check = checked(body, quote);
        assert_eq!((check.verdict(), check.candidates[0].quote.as_str()), (CutsWord, whole), "{body:?}");
        assert!(check.message.contains(cause), "{}", check.message);
    }
}

#[test]
fn a_citation_reads_within_its_value() {
    for (body, quote, sentence) in [
        (r#"{"card": "4111", "note": "Hi. It\u2019s **due** now", "pin": 7}"#, "due", ["It’s ", "due", " now"]),
        (r#"{"status": "caf\u00e9", "pin": 7}"#, r#""status": "café""#, ["", r#""status": "café""#, ""]),
        ("card: '4111'\nnote: It is due now\npin: 7\n", "due", ["It is ", "due", " now"]),
        ("Pay the [fee](/f) &amp; go.", "the fee & go", ["Pay ", "the fee & go", "."]),
        ("It is ~~4~~ 5 now.", "is ~~4~~ 5", ["It ", "is ~~4~~ 5", " now."]),
    ] {
        let citation = checked(body, quote).citation.unwrap();
        assert_eq!([citation.before.as_str(), citation.passage(), &citation.after], sentence);
        assert_eq!(citation.reading.is_empty(), citation.passage() == citation.quote);
    }
}

#[test]
fn a_place_is_one_place_however_it_is_found() {
    let source = Source::new("Go.\n<b>Low</b> tide’s here");
    for quote in ["<b>Low</b> tide's here", "Low tide's here"] {
        assert_eq!(source.check(&quoting(quote), true).verdict(), Repaired);
        assert_eq!(source.check(&Claim { line: Some(2), ..quoting(quote) }, false).verdict(), Typography);
    }
    assert_eq!(source.check(&Claim { prefix: "Low".into(), ..quoting("tide") }, false).verdict(), Exact);
}
