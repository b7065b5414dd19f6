use crate::{api::limits, checks::claim::quoted_passages};

#[test]
fn passages_are_taken_from_quote_marks_and_block_quotes() {
    let cases: &[(&str, &[&str])] = &[
        (r#"It says "row", “sail”, « moor » and „drift“."#, &["row", "sail", "moor", "drift"]),
        ("规定\"押金3\"和「靠岸『慢』行」及『停』", &["押金3", "靠岸『慢』行", "停"]),
        ("Ek's crew of the '80s left the boys' gear, ‘don’t row’ and 'sail'.", &["don’t row", "sail"]),
        (r#"A 9" oar is "too short", unlike "the 12" one" or "No. 5"."#, &["too short", r#"the 12" one"#, "No. 5"]),
        (r#""She said "go" twice" and “a ‘b’ c”"#, &[r#"She said "go" twice"#, "a ‘b’ c"]),
        (r#"A stray " mark, a “stray one, then "whole"."#, &["whole"]),
        ("\"two\n\nparagraphs\" \"\" \"?\"", &["two\n\nparagraphs"]),
        ("Run `say \"hi\"` as \"the `\"` key\" shows.\n```\n> \"no\"\n```", &["the `\"` key"]),
        ("\"a\"\n> one \"b\"\n> > two\n>\n> “three”\nand \"c\"", &["a", "one \"b\"\ntwo", "three", "c"]),
        ("Nothing here, where 2 > 1.", &[]),
    ];
    for (answer, expected) in cases {
        let claims: Vec<_> = quoted_passages(answer).collect();
        assert_eq!(claims.iter().map(|claim| &claim.quote).collect::<Vec<_>>(), *expected, "{answer:?}");
        assert!(claims.iter().all(|claim| claim.occurrence == Some(1)));
    }
}

#[test]
fn one_passage_beyond_the_limit_is_enough() {
    for passage in ["\"a\" ", "> a\n\n"] {
        assert_eq!(quoted_passages(&passage.repeat(5000)).count(), limits::LIST_ITEMS + 1);
    }
}
