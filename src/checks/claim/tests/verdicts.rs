use super::*;
use crate::{
    api::{
        limits,
        proto::{ErrorReason, Verdict, Verdict::*},
    },
    checks::claim::{cite_whole, validate},
};

#[test]
fn typography_is_repaired_to_the_bytes_of_the_source() {
    // What is cited is in braces.
    for (marked, quote) in [
        ("{row\r\n\t the\u{A0}boat}", " row the  boat\n"),
        ("{低潮\n时靠岸}", "低潮时 靠岸"),
        ("{Ek( born 1950 ) , a well- known pilot}", "Ek (born 1950), a well-known pilot"),
        ("{from 1950 – 1960}", "from 1950-1960"),
        ("{a pie\u{300}ce 한}", "a pièce \u{1112}\u{1161}\u{11AB}"),
        ("{ﬂood wa\u{AD}ter\u{200B}way}", "flood waterway"),
        ("{“Ek’s” boat—at −4 now…}", "\"Ek's\" boat - at -4 now..."),
        ("{开船（１号）：１０：３０。}", "开船(１号):１０:３０."),
        ("{a water-\n  proof, self-\nrighting life\u{AD}\nboat}", "a waterproof, self-righting lifeboat"),
        ("{a lifeboat}", "a life-\nboat"),
        ("{do *not* use `row_id` or __oars__ here}", "do not use row_id or __oars__ here"),
        ("{GPS**不**准 by **5**m}", "GPS不准 by 5m"),
        ("**{注意：**不可}", "注意：不可"),
        ("# Dock\n{- **Fee**: 4}", "- Fee: 4"),
        ("{**un**safe  *now*}", "**un**safe *now*"),
        ("{a boat} for two", "“a boat,”"),
        ("{a boat}!", "«a boat»."),
        ("{'a  boat'.}", "'a boat'."),
        ("{we wait}…", "we wait."),
        ("so {the boat} sank", "The boat;"),
        ("{(Über Bord)}", "(über Bord)"),
        ("{İlk gün}", "ilk gün"),
        ("{is not safe}", "is **not** safe"),
        ("so {it is safe} here", "“[...] it is safe…”"),
        ("{The \"old\" boat’s oar}", "[t]he 'old' boat's oar"),
    ] {
        let source = Source::new(&marked.replace(['{', '}'], ""));
        let cited = marked.split(['{', '}']).nth(1);
        let (strict, repaired) = (source.check(&quoting(quote), false), source.check(&quoting(quote), true));
        assert_eq!((strict.verdict(), repaired.verdict()), (Typography, Repaired), "{marked:?}");
        assert_eq!(strict.candidates.first(), repaired.citation.as_ref());
        assert_eq!(repaired.citation.map(|citation| citation.quote).as_deref(), cited);
    }
}

#[test]
fn nothing_else_is_repaired() {
    for (body, quote) in [
        ("we re-cover it", "we recover it"),
        ("we recover it", "we re-cover it"),
        ("rows 4-\n6 only", "rows 46 only"),
        ("a rose", "arose"),
        ("berths 2, 400 m", "berths 2,400 m"),
        ("depth 2.5 m", "depth 2. 5 m"),
        ("depth 2 .5 m", "depth 2.5 m"),
        ("tide - 3 m", "tide -3 m"),
        ("tide -3 m", "tide 3 m"),
        ("tide +3 m", "tide -3 m"),
        ("第三 十人", "第三十人"),
        ("共3。5人", "共3.5人"),
        ("4 m² deck", "4 m2 deck"),
        ("berth ４", "berth 4"),
        ("use a*b*c", "use abc"),
        ("use (a+b)*c*(d)", "use (a+b)c(d)"),
        ("use x**2 + y**2", "use x2 + y2"),
        ("见文件_甲_乙", "见文件甲乙"),
        ("use 6**2**3", "use 623"),
        ("use 6 * 2 * 3", "use 6 2 3"),
        ("use 6 * 2", "use 6 *2"),
        ("see max_row_id", "see maxrowid"),
        ("see `__init__` too", "see init too"),
        ("a *b\n\nc* d", "a b c d"),
        ("is ~~not~~ safe", "is not safe"),
        ("use -force", "use --force"),
        ("it is safe", "it is safe?"),
        ("it is not safe", "it is ... safe"),
        ("it is safe", "it is safe.-"),
        ("it is safe", "\"it is safe"),
        ("it is, safe", "it is safe"),
        ("boat", "Boat"),
        ("the Boat", "the boat"),
        ("pH is low", "PH is low"),
        ("5 mg a day", "5 Mg a day"),
        ("the ﬁne  day", "ine day"),
        ("a  re\u{301}", "a re"),
    ] {
        assert_eq!(Source::new(body).check(&quoting(quote), true).verdict(), NotInSource, "{body:?} as {quote:?}");
    }
}

#[test]
fn the_first_tier_with_a_place_decides() {
    let source = Source::new("North: 40 boats\nSouth: 4 boats\nEast: 4  boats\n- West: 7 oars\n  -  Bay: none \n");
    let on = |line, quote| Claim { line: Some(line), ..quoting(quote) };
    let after = |prefix: &str, quote| Claim { prefix: prefix.into(), ..quoting(quote) };
    let nth = |occurrence, quote| Claim { occurrence: Some(occurrence), ..quoting(quote) };
    let fact = |text: &str, quote| Claim { text: text.into(), ..quoting(quote) };
    // The verdicts without and with repair, and the lines that the latter cites or offers.
    let cases: &[(Claim, Verdict, Verdict, &[u32])] = &[
        (quoting("4 boats"), Exact, Exact, &[2]),
        (on(3, "4 boats"), Typography, Repaired, &[3]),
        (quoting("4\tboats"), Typography, Ambiguous, &[2, 3]),
        (on(1, "4"), CutsWord, CutsWord, &[1]),
        (on(0, "7 oars"), WrongPosition, Repaired, &[4]),
        (on(u32::MAX, " 7 oars"), WrongPosition, Repaired, &[4]),
        (on(4, "4 boats"), WrongPosition, Ambiguous, &[2, 3]),
        (Claim { occurrence: Some(2), ..on(4, "4 boats") }, WrongPosition, Repaired, &[3]),
        (on(2, "0 boats"), WrongPosition, WrongPosition, &[1]),
        (Claim { line: Some(2), ..starting("North", 0, OffsetUnit::Utf8) }, WrongPosition, Repaired, &[1]),
        (quoting("boats"), Ambiguous, Ambiguous, &[1, 2, 3]),
        (nth(3, "boats"), Exact, Exact, &[3]),
        (nth(4, "boats"), WrongPosition, WrongPosition, &[1, 2, 3]),
        (after("East: 4\n", "boats"), Exact, Exact, &[3]),
        (after("east: 4", "boats"), WrongPosition, WrongPosition, &[1, 2, 3]),
        (Claim { suffix: " South".into(), ..quoting("boats") }, Exact, Exact, &[1]),
        (fact("West: 7 oars", "- West: 7 oars"), Exact, Exact, &[4]),
        (fact("West: 7 oars", "West: 7 oars"), TextMismatch, TextMismatch, &[4]),
        (fact("South", "South"), TextMismatch, TextMismatch, &[2]),
        (fact("Bay: none ", "- Bay: none"), Typography, Repaired, &[5]),
        (quoting("West: 9 oars"), NotInSource, NotInSource, &[4]),
        (quoting("lighthouse"), NotInSource, NotInSource, &[]),
        (quoting("- \u{301}"), EmptyQuote, EmptyQuote, &[]),
    ];
    for (claim, strict, lenient, lines) in cases {
        let check = source.check(claim, true);
        let found: Vec<u32> = check.citation.iter().chain(&check.candidates).map(|citation| citation.line).collect();
        assert_eq!((source.check(claim, false).verdict(), check.verdict()), (*strict, *lenient), "{claim:?}");
        assert_eq!(found, *lines, "{claim:?}");
        assert_eq!(check.message.is_empty(), check.supported);
    }
}

#[test]
fn exhibits_are_searched_together() {
    let sources = [("a", "low  tide"), ("b", "low tide"), ("c", "at low tide")];
    let sources = sources.map(|(id, body)| Source(id, Source::new(body).1));
    let ids = |claim: Claim| {
        let check = check(&claim, Ok(&sources), true).unwrap();
        check.citation.into_iter().chain(check.candidates).map(|citation| citation.document_id).collect::<Vec<_>>()
    };
    assert_eq!(ids(quoting("low tide")), ["b", "c"]);
    assert_eq!(ids(Claim { occurrence: Some(2), ..quoting("low tide") }), ["c"]);
}

#[test]
fn an_empty_quote_comes_before_the_verdict_on_the_document() {
    for verdict in [NotRead, UnknownDocument, UnknownVersion, NotCurrent] {
        let verdict_on = |quote| check::<Source>(&quoting(quote), Err(verdict), true).unwrap().verdict();
        assert_eq!((verdict_on("tide"), verdict_on("…")), (verdict, EmptyQuote));
    }
}

#[test]
fn a_message_says_what_to_send_and_escapes_the_source() {
    let source = Source::new("🌊\nHigh \"tide\"\u{2028}now");
    let check = source.check(&starting("High \"tide\" now", 0, OffsetUnit::Utf16), false);
    let advice = r#"Send "High \"tide\"\u2028now" of "log" with line 2 and start 3."#;
    assert!(check.message.ends_with(advice), "{}", check.message);
}

#[test]
fn a_whole_text_is_cited_verbatim() {
    let citation = cite_whole("log", &Text::new(" 🌊 Tide.\n".into()));
    assert_eq!((citation.quote.as_str(), citation.line, citation.utf16.unwrap().end), (" 🌊 Tide.\n", 1, 10));
    assert_eq!(citation.quote_sha256, citation.sha256);
}

#[test]
fn a_malformed_claim_names_its_field() {
    let long = |bytes: usize| "x".repeat(bytes + 1);
    for (claim, field, reason) in [
        (starting("x", 0, OffsetUnit::Unspecified), "unit", ErrorReason::InvalidField),
        (Claim { unit: 9, ..quoting("x") }, "unit", ErrorReason::InvalidField),
        (Claim { occurrence: Some(0), ..quoting("x") }, "occurrence", ErrorReason::InvalidField),
        (quoting(&long(limits::QUOTE_BYTES)), "quote", ErrorReason::LimitExceeded),
        (Claim { suffix: long(limits::CONTEXT_BYTES), ..quoting("x") }, "suffix", ErrorReason::LimitExceeded),
        (Claim { document_id: long(limits::NAME_CHARS), ..quoting("x") }, "document_id", ErrorReason::LimitExceeded),
    ] {
        let error = validate(&claim).unwrap_err();
        assert!(error.message.starts_with(field) && error.reason == reason, "{error}");
    }
    assert_eq!(validate(&Claim { document_id: "潮".repeat(limits::NAME_CHARS), ..quoting("") }), Ok(()));
}
