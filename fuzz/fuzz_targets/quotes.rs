//! Whatever is cited is the source's own bytes, says what the quote says, and verifies again.
//!
//! The input is six bytes of choices, a body, and after a `|` what to put into a part of it to make the quote.

#![no_main]

use evidenced::{
    api::proto::{Citation, Claim, OffsetUnit, Verdict},
    checks::claim,
    checks::text::{
        Reading,
        chars::{self, is_letter_or_digit},
        reading,
    },
};
use evidenced_fuzz::Source;
use unicode_normalization::UnicodeNormalization;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&[from, length, edit, removed, position, flags], text)) = input.split_first_chunk() else { return };
    let text = String::from_utf8_lossy(text);
    let (body, insertion) = text.split_once('|').unwrap_or((&text, ""));
    let mut quote: Vec<char> = body.chars().skip(from.into()).take(length.into()).collect();
    let edit = quote.len().min(edit.into());
    quote.splice(edit..quote.len().min(edit + usize::from(removed)), insertion.chars());

    let flag = |bit: u8| flags >> bit & 1 == 1;
    let claim = Claim {
        quote: quote.into_iter().collect(),
        line: flag(0).then_some(position.into()),
        start: flag(1).then_some(position.into()),
        unit: OffsetUnit::Utf16.into(),
        occurrence: flag(2).then_some(1 + u32::from(flag(3))),
        prefix: if flag(4) { insertion.to_owned() } else { String::new() },
        ..Claim::default()
    };
    let source = Source::new(body);
    judge(&source, &claim, !flag(5));

    for passage in claim::quotations(body).iter().take(4).map(|quotation| quotation.claim(body)) {
        assert!(passage.quote.contains(is_letter_or_digit), "{passage:?}");
        assert!(passage.quote.lines().all(|line| body.contains(line)), "{passage:?} is not in {body:?}");
        judge(&source, &passage, true);
    }
});

fn judge(source: &Source, claim: &Claim, repair: bool) {
    let (body, check) = (source.0.body(), source.check(claim, repair));
    assert_eq!(check.supported, check.citation.is_some());
    if let Some(citation) = &check.citation {
        let unescaped = reading::unescaped(&claim.quote).unwrap_or_default();
        let quoted = [&claim.quote, Reading::of(&claim.quote).as_str(), Reading::of(&unescaped).as_str()].map(wording);
        let (reading, span) = (source.0.reading(), citation.utf8.unwrap());
        let read = &reading.as_str()[reading.range_of(span.start as usize..span.end as usize)];
        // A repair gives a stray mark back the character that it stands on.
        let starts_with_mark = claim.quote.starts_with(unicode_normalization::char::is_combining_mark);
        assert!(
            starts_with_mark || quoted[0] == wording(&citation.quote) || quoted.contains(&wording(read)),
            "{claim:?} in {body:?}"
        );
        assert!(citation.quote == claim.quote || (repair && check.verdict() == Verdict::Repaired));
    }
    if check.verdict() == Verdict::NotInSource {
        assert!(!body.contains(&claim.quote), "{claim:?} is in {body:?}");
    }
    check.citation.iter().chain(&check.candidates).for_each(|citation| verify_again(source, citation));
}

fn verify_again(source: &Source, citation: &Citation) {
    let body = source.0.body();
    let (before, rest) = body.split_at(citation.utf8.unwrap().start as usize);
    assert!(rest.starts_with(&citation.quote), "{citation:?} in {body:?}");
    let (reading, sentence) = (source.0.reading(), [&citation.before, citation.passage(), &citation.after].concat());
    let is_real = reading.show(0..reading.as_str().len()).contains(&sentence) || body.contains(&sentence);
    assert!(is_real, "{citation:?} in {body:?}");
    for (unit, span, start) in [
        (OffsetUnit::Utf8, citation.utf8, before.len()),
        (OffsetUnit::Utf16, citation.utf16, before.encode_utf16().count()),
        (OffsetUnit::CodePoint, citation.code_points, before.chars().count()),
    ] {
        assert_eq!(span.unwrap().start as usize, start);
        let claim = Claim {
            quote: citation.quote.clone(),
            line: Some(citation.line),
            start: Some(start as u32),
            unit: unit.into(),
            ..Claim::default()
        };
        let again = source.check(&claim, false);
        assert_eq!((again.verdict(), again.citation.as_ref()), (Verdict::Exact, Some(citation)), "in {body:?}");
    }
}

/// The letters and digits of a passage, less its citation marks and with ligatures spelled out.
/// Only the first may change its case.
fn wording(passage: &str) -> (String, String) {
    let spell = |c: char| match c {
        'ﬀ'..='\u{FDFB}' | '\u{FE70}'..='\u{FEFC}' | 'Ĳ' | 'ĳ' | 'ſ' | 'µ' | '\u{E33}' | '\u{EB3}' => {
            c.nfkd().collect()
        }
        _ => c.to_string(),
    };
    let spelled: String = without_citation_marks(passage).chars().map(spell).collect();
    let mut letters = spelled.nfd().filter(|&c| is_letter_or_digit(c) && !chars::is_invisible(c));
    let first = letters.next().into_iter().flat_map(char::to_lowercase).flat_map(char::to_uppercase);
    (first.collect(), letters.collect())
}

fn without_citation_marks(passage: &str) -> String {
    let is_mark = |inside: &str| {
        inside.starts_with('^')
            || inside == "citation needed"
            || !inside.trim_start_matches("note ").contains(char::is_alphabetic)
    };
    let parts =
        passage.split_inclusive(']').map(|part| match part.strip_suffix(']').and_then(|part| part.rsplit_once('[')) {
            Some((before, inside)) if is_mark(inside) => before,
            _ => part,
        });
    parts.collect()
}
