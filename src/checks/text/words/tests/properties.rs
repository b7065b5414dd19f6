//! Random texts of the pieces that the rules speak of.

use proptest::{prelude::*, sample::Index};

use super::*;
use crate::checks::text::tests::{made_of, seeded};

const PIECES: &[&str] = &[
    "a", "safe", "not", "no", "n't", "only", "be", "1", "500", "½", "十", "万", "不", "可", "仅", "潮", "million",
    "to", " ", " ", " ", " ", "\n", "\r\n", "\u{1F}", "-", "–", ".", ",", "/", "_", "%", "<", ">", "$", "HK", "+",
    "\"", "*", "\u{AD}", "\u{200E}", "\u{FFFE}", "\u{301}", "🇳",
];

fn range_in(text: &str, (from, to): (Index, Index)) -> Range<usize> {
    let [from, to] = [from, to].map(|index| text.floor_char_boundary(index.index(text.len() + 1)));
    from.min(to)..from.max(to)
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn widening_leaves_no_cut_and_moves_only_a_cut(text in made_of(PIECES, 16), ends: (Index, Index)) {
        let range = range_in(&text, ends);
        let whole = widen(&text, range.clone(), text.len()).unwrap();
        prop_assert!(whole.start <= range.start && range.end <= whole.end);
        prop_assert_eq!(cuts(&text, whole.clone()), None);
        prop_assert_eq!(whole == range, cuts(&text, range.clone()).is_none());
        prop_assert_eq!(widen(&text, whole.clone(), whole.len()), Some(whole.clone()));
        prop_assert!(whole.is_empty() || widen(&text, range, whole.len() - 1).is_none());
    }

    #[test]
    fn a_plain_edge_needs_none_of_the_rules_that_it_skips(
        before in made_of(PIECES, 4),
        prose in "[a .\n]{6,20}",
        after in made_of(PIECES, 4),
    ) {
        let text = format!("{before}{prose}{after}");
        for (offset, _) in text.char_indices().filter(|&(offset, _)| is_plain(&text, offset)) {
            prop_assert_eq!((cut_at(&text, offset), qualifier::before(&text, offset)), (None, None));
        }
    }

    #[test]
    fn other_values_make_no_difference(
        before in made_of(PIECES, 6),
        value in made_of(PIECES, 10),
        after in made_of(PIECES, 6),
        ends: (Index, Index),
    ) {
        let range = range_in(&value, ends);
        let shift = before.len() + BREAK.len_utf8();
        let record = format!("{before}{BREAK}{value}{BREAK}{after}");
        prop_assert_eq!(cuts(&record, range.start + shift..range.end + shift), cuts(&value, range));
    }
}
