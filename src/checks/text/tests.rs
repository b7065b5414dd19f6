use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

use super::*;

/// A fixed seed, so that a failure is seen by everyone or by no one.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Texts of up to `most` of the pieces.
pub fn made_of(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

fn facts_of(body: &str) -> Vec<(u32, String, String)> {
    let text = Text::new(body.into());
    text.facts()
        .iter()
        .map(|fact| (fact.line(), text.slice(fact.quote()).into(), text.slice(fact.text()).into()))
        .collect()
}

#[test]
fn the_hash_is_of_the_bytes_as_they_are() {
    assert_eq!(sha256_hex(b"abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    assert_ne!(Text::new("a\n".into()).sha256(), Text::new("a\r\n".into()).sha256());
}

#[test]
fn lines_end_at_lf_crlf_and_cr_only() {
    let text = Text::new("\u{FEFF}a\r\nb\rc\x0Cd\u{2028}e\n\nf\n".into());
    let starts: Vec<_> = (0..=6).map(|line| text.line_start(line)).collect();
    assert_eq!(starts, [None, Some(0), Some(6), Some(8), Some(16), Some(17), None]);
    assert_eq!([0, 5, 6, 14, 17].map(|offset| text.line_at(offset)), [1, 1, 2, 3, 5]);
    assert_eq!(Text::default().line_start(1), Some(0));
}

#[test]
fn a_fact_is_the_first_paragraph_of_a_list_item() {
    type LineQuoteAndText = (u32, &'static str, &'static str);
    let cases: &[(&str, &[LineQuoteAndText])] = &[
        ("+ oars \n2) mast", &[(1, "+ oars ", "oars "), (2, "2) mast", "mast")]),
        ("\u{FEFF}* keel", &[(1, "* keel", "keel")]),
        ("```\r- no\r```\r- yes\r\r- too", &[(4, "- yes", "yes"), (6, "- too", "too")]),
        ("> -\tsail\n>   cloth\n", &[(1, "> -\tsail\n>   cloth", "sail\n>   cloth")]),
        ("- - inner\n", &[(1, "- - inner", "inner")]),
        ("- lazy\nline\n\n  second paragraph\n", &[(1, "- lazy\nline", "lazy\nline")]),
        ("- [link]: target\nlazy", &[(2, "lazy", "lazy")]),
        ("- tight\n\x0B", &[(1, "- tight", "tight")]),
        ("-\n  below", &[(2, "  below", "below")]),
        ("- # heading\n  after it\n", &[(2, "  after it", "after it")]),
        ("- before\n  ***\n  after", &[(1, "- before", "before")]),
        ("- \\*star\\* [x](y)", &[(1, "- \\*star\\* [x](y)", "\\*star\\* [x](y)")]),
        ("---\r\n- meta\r\n---\r\n- body\r\n", &[(4, "- body", "body")]),
        ("---\n- unclosed\n", &[(2, "- unclosed", "unclosed")]),
        ("7. ?!\n\ntext\n\n    - indented code\n\n- > quoted\n-     code", &[]),
    ];
    for (body, expected) in cases {
        let expected: Vec<_> = expected.iter().map(|&(line, quote, text)| (line, quote.into(), text.into())).collect();
        assert_eq!(facts_of(body), expected, "{body:?}");
    }
}

#[test]
fn a_fact_has_a_size_limit() {
    let item = |bytes: usize| format!("- {}\n", "x".repeat(bytes - 2));
    assert_eq!(facts_of(&item(limits::FACT_BYTES)).len(), 1);
    assert_eq!(facts_of(&item(limits::FACT_BYTES + 1)), []);
}

#[test]
fn nesting_is_cut_off_only_where_many_lines_would_pay_for_it() {
    let item = format!("{}oar", "- ".repeat(1000));
    assert_eq!(facts_of(&item)[0].2, "oar");
    assert!(facts_of(&format!("{item}{}", "\n".repeat(5000)))[0].2.ends_with("- - oar"));
}

#[test]
fn a_long_body_has_the_facts_of_its_parts() {
    let part = "# Dock\n\n - one\n   - two\nlazy\n\n```\n- code\n\n- code\n```\n\n10. three\n11. four\n\ntext\n\n";
    assert_eq!(facts_of(&part.repeat(3000)).len(), 4 * 3000);
    assert_eq!(facts_of(&format!("```\n{}```\n- last", "- code\n".repeat(30_000))).len(), 1);
}

#[test]
fn a_long_block_of_marks_hides_nothing_after_it() {
    let body = format!("- {}\n  - inner *one*\n\n# The *real* title\n- last", "*a* [b]\n".repeat(40_000) + "c");
    assert_eq!(facts_of(&body).into_iter().map(|fact| fact.2).collect::<Vec<_>>(), ["inner *one*", "last"]);
    assert_eq!(default_title(&body).as_deref(), Some("The real title"));
}

#[test]
fn the_title_is_declared_or_the_first_heading() {
    for (body, expected) in [
        ("---\nkind: x\ntitle: Tides # draft\n---\n# Other", Some("Tides")),
        ("---\ntitle: \"A: \\\"b\\\"\"\n---", Some("A: \"b\"")),
        ("---\ntitle: 'It''s'\n---", Some("It's")),
        ("---\ntitle: >-\n  Two\n  lines\nkind: x\n---", Some("Two lines")),
        ("---\n# comment\ntitle:\n---\n## The *real* `one` ##", Some("The real one")),
        ("\u{FEFF}Under\rlined\r===\r", Some("Under lined")),
        ("```\n# code\n```\n#\n# Third", Some("Third")),
        ("#hashtag", None),
    ] {
        assert_eq!(default_title(body).as_deref(), expected, "{body:?}");
    }
    assert_eq!(default_title(&format!("# {}", "潮".repeat(300))), Some("潮".repeat(256)));
}

#[test]
fn folding_agrees_with_the_library_on_every_character() {
    let everything: String = ('\0'..='\u{1FFFF}').collect();
    assert!(fold(&everything) == icu_casemap::CaseMapper::new().fold_string(&everything));
    assert!(matches!(fold("déjà 低潮"), Cow::Borrowed(_)));
}

#[test]
fn every_term_must_be_in_one_of_the_texts() {
    let terms = Terms::parse(" Maße\u{3000}MASSE 潮\n");
    assert_eq!(terms.iter().collect::<Vec<_>>(), ["masse", "潮"]);
    assert!(terms.all_in(&["die masse", "低潮"]));
    assert!(!terms.all_in(&["mas", "se 潮"]));
    assert!(Terms::parse(" \t").is_empty());
}

#[test]
fn a_quote_is_shown_in_its_sentence() {
    // The quote is in braces, and its sentences are in angle brackets.
    for marked in [
        "Go. <It is not\r\n{safe} at\nnight.> Stay.",
        "Go! <{Stay here.}> Rest.",
        "Go.\n<{Stay\n}>\nRest.",
        "He said \"Go.\" <Ask Dr. Ek or J. Oy, e.g. Monday, about {fees} of 2.5 at oy.fi today.> Then",
        "<She said \"{no}.\"> He left.",
        "潮涨了。<不{可以}下水！>请回。",
        "पानी है। <यह {ठीक} नहीं।> चलो",
        "# Dock\n<Never {swim}>\n\nhere",
        "- one\n<2. Not {two}>\n- three",
        "\u{FEFF}<not {first}>",
    ] {
        let pieces: Vec<&str> = marked.split(['<', '{', '}', '>']).collect();
        let start = pieces[0].len() + pieces[1].len();
        let text = Text::new(pieces.concat());
        assert_eq!(
            text.in_sentences(&(start..start + pieces[2].len())),
            (pieces[1], pieces[2].into(), pieces[3]),
            "{marked:?}"
        );
    }
    let side = "潮".repeat(200);
    let text = Text::new(format!("{side}{side}\u{3000}x{side}{side}"));
    assert_eq!(text.in_sentences(&(1200..1204)), (side.as_str(), "\u{3000}x".into(), side.as_str()));
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn positions_equal_a_count_from_the_start(body in made_of(&["a", "é", "潮", "🌊", "\n", "\r", "\r\n", "\u{C}"], 200)) {
        let text = Text::new(body.clone());
        for (code_points, (offset, _)) in body.char_indices().enumerate() {
            let (before, after) = split(&body, offset);
            let splits_crlf = before.ends_with('\r') && after.starts_with('\n');
            let line_ends = before.replace("\r\n", "\n").matches(['\r', '\n']).count() - usize::from(splits_crlf);
            let utf16 = before.encode_utf16().count() as u32;
            let page_breaks = before.matches(chars::PAGE_BREAK).count() as u32;
            let expected = Position { line_ends: line_ends as u32, page_breaks, utf16, code_points: code_points as u32 };
            prop_assert_eq!(text.position(offset), expected);
            prop_assert_eq!(text.offset(utf16, OffsetUnit::Utf16), Some(offset));
            prop_assert_eq!(text.offset(code_points as u32, OffsetUnit::CodePoint), Some(offset));
            if after.starts_with('🌊') {
                prop_assert_eq!(text.offset(utf16 + 1, OffsetUnit::Utf16), None);
            }
            if before.ends_with(['\r', '\n']) && !splits_crlf {
                prop_assert_eq!(text.line_start(expected.line()), Some(offset));
            }
        }
    }

    #[test]
    fn a_folded_offset_leads_back_to_its_character(body in made_of(&["A", "ß", "İ", "K", "潮", "ﬃ", " "], 100)) {
        for (offset, c) in body.char_indices() {
            let start = fold(split(&body, offset).0).len();
            for folded in start..start + fold(&c.to_string()).len() {
                prop_assert_eq!(unfolded_offset(&body, folded), offset);
            }
        }
        prop_assert_eq!(unfolded_offset(&body, usize::MAX), body.len());
    }
}

#[test]
fn a_bad_offset_panics_without_quoting_the_text() {
    let (past_the_end, within_a_character) = (9, 7);
    for (start, end) in [(0, past_the_end), (0, within_a_character), (2, 1)] {
        let panic = std::panic::catch_unwind(|| super::slice("secreté", start..end)).unwrap_err();
        assert!(!panic.downcast_ref::<String>().unwrap().contains("secret"));
    }
    for offset in [past_the_end, within_a_character] {
        assert!(std::panic::catch_unwind(|| split("secreté", offset)).is_err());
    }
}
