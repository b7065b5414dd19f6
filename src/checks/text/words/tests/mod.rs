mod properties;

use super::*;
use crate::checks::text::{reading::BREAK, sentence, slice, split};

/// The text without its marks, and the offset of each. `␟` stands for a break between values.
fn unmark(marked: &str, marks: &[char]) -> (String, Vec<usize>) {
    let (mut text, mut offsets) = (String::new(), Vec::new());
    for c in marked.chars() {
        match c {
            '␟' => text.push(BREAK),
            _ if marks.contains(&c) => offsets.push(text.len()),
            _ => text.push(c),
        }
    }
    (text, offsets)
}

/// Each passage, in braces, makes this cut and widens to what is in square brackets.
fn assert_cut(cut: Cut, cases: &[&str]) {
    for marked in cases {
        let (text, at) = unmark(marked, &['[', '{', '}', ']']);
        assert_eq!(cuts(&text, at[1]..at[2]), Some(cut), "{marked:?}");
        let whole = widen(&text, at[1]..at[2], text.len()).map(|range| slice(&text, range));
        assert_eq!(whole, Some(slice(&text, at[0]..at[3])), "{marked:?}");
    }
}

#[test]
fn word_edges() {
    // `|` may end a quote and `^` may not. Only marked offsets are tested.
    for marked in [
        "|un^safe| |4^2| m^³| n|'|s| O|’|Hara",
        "re^\u{301}^sume^\u{301}| 👩^\u{200D}^🔧|🇳^🇴|🇸^🇪 a\r^\nb",
        "潮|水|ですか|ら 한|국 ก|ข x|潮|5|ー न^द^ी|",
        "self^-^made 5|-|day B|-|2 a| |-| |b 潮|-|汐 x|—|y",
        "self^-^\r\n^  ^made a|-|\n\n|Boat Note|-| |The tide^\u{AD}^\n^way in^\u{AD}^active a|-|␟|b",
        "won^'^t| DON^’^T",
        "|max^_^row^_^_^2| |_|a|_| 甲|_|乙",
        "二^百^零^五|人 7^亿 万^2 第|三",
        "2^.^5| 1^,^0 3^/^4 9^:^3|: 8^% 8^％ 8|.| 7|,| 1",
        "|.^7 (|-^4 |±^1 |+^€^9 |−^.^5 |-^$^.^5 是|–^3 $|6",
        "4^-^6 no|.|7 v|-|2 ..|7 5.|-|3 x -| |2",
    ] {
        let (text, offsets) = unmark(marked, &['|', '^']);
        for (offset, marker) in offsets.into_iter().zip(marked.matches(['|', '^'])) {
            assert_eq!(is_inside(&text, offset), marker == "^", "{:?}", split(&text, offset));
        }
    }
}

#[test]
fn part_of_a_word_is_a_cut() {
    assert_cut(
        Cut::Word,
        &[
            "Set [disable_{backups to true}].",
            "a [non- {refundable fee}]",
            "[{the mainte}-\n\nnance] of",
            "[{give no-}\n\x0Ctice] in",
            "is [un\u{FFFE}{safe}]",
            "is [un\u{2}\r\n{safe}]",
            "is [un\u{200E}{safe}]",
            "او [نمی\u{200C}{رود}]",
            "पानी [अ{सुरक्षित है}]।",
        ],
    );
}

#[test]
fn part_of_a_number_is_a_cut() {
    assert_cut(
        Cut::Number,
        &[
            "is [12 {500 euros}]",
            "[{is 1} 200 500] euros",
            "is [12{ 500}]",
            "[{is 12 }500]",
            "fine is [12\n{500 euros}]",
            "[3.141 {592}]",
            "[12\u{202F}{500}]",
            "[12'{500}] or",
            "[12’{500}]",
            "[١٢٬{٥٠٠}]",
            "[٢٫{٥ دينار}]",
            "[0·{9%}]",
            "共[1，{500人}]",
            "[１２．{５}]",
            "[1\u{AD}{2 tablets}]",
            "[{takes 3}–10] days",
            "takes [3 - {10 days}]",
            "takes [3 to {10 days}]",
            "[5%–{10%}]",
            "[{$5}–$10]",
            "[{5 mg}-10] mg",
            "[{9:30} - 17:00]",
            "[{需要3}~5]天",
            "需要[三至{五天}]",
            "[{on 2024-01}-05]",
            "[05-Jan-{2024}]",
            "take [1 {1/2 tablets}]",
            "[{take 1} ½]",
            "[三分之{一}]",
            "[{三}点五]",
            "[{1e}-5]",
            "[{10}^-6]",
            "[{10}⁻⁶]",
            "[{3} × 10⁶]",
            "is [-\u{200E}{40}]",
            "是[－{40}]",
            "is [-HK${40}]",
            "is [-€ {40}]",
        ],
    );
}

#[test]
fn a_number_without_its_qualifier_is_a_cut() {
    assert_cut(
        Cut::Qualifier,
        &[
            "was [<{5 mg}]",
            "p [< {.05}]",
            "at <5 C and [>{2 C}]",
            "[>{50 boats}]",
            "x [>= {-3}]",
            "[≤${5}]",
            "[≈{40}]",
            "is [− {40}]",
            "[no more than {5 mg}]",
            "[不超过{30天}]",
            "[零下{五度}]",
            "[{lost $4.2} million] last",
            "[{lost $4.2 }\nBillion]",
            "[{a $4}-million] boat",
            "[{two} hundred thousand] boats",
            "[{is 8}\u{A0}%] a year",
            "[{is 8} per cent]",
            "[{3000} 万]英镑",
            "[{30}多万]人",
            "[{ages 18}+] only",
            "is [HK{$400}]",
            "is [US {$400}]",
            "[{is 5 mg}/kg/day] or",
            "[{is 5 mg/}kg]",
            "[{90 km} / h]",
            "[{$9}/month]",
            "[{5 N}·m]",
            "[{100元}/天]",
        ],
    );
}

#[test]
fn a_passage_without_its_negation_is_a_cut() {
    assert_cut(
        Cut::NegationBefore,
        &[
            "It is [not {safe to drink}].",
            "It is [not{ safe}].",
            "It is [NOT\r\n  {safe}].",
            "It is [not \"{safe}]\".",
            "It is [not {“safe”}].",
            "[No {refunds are given}]",
            "It [isn’t {safe}]",
            "You [cannot {swim}]",
            "It is [no longer {safe}]",
            "We do [not think that {it is safe}]",
            "There is [no evidence that {it works}]",
            "It has [not yet been {paid}]",
            "[without {consent}]",
            "has [no {5-star hotels}]",
            "押金[不{可退还}]。",
            "押金[不可以{退还}]。",
            "[没有{发现问题}]",
            "[没有\n{发现问题}]",
            "[不 {可退还}]",
            "[没有 {5个}]",
            "[尚未{付款}]",
            "[无法{退款}]",
            "他[不{同意}]",
            "[Not {just safe}], but fast.",
            "There is [no {doubt that it is safe}]",
            "他[不{只会游泳}]",
            "Es ist [nicht mehr {sicher}]",
            "Ce n’est [pas {remboursable}]",
            "[NÃO {é reembolsável}]",
            "[Не {безопасно}]",
        ],
    );
    assert_cut(
        Cut::NegationAfter,
        &[
            "[{The drug did} not] work.",
            "[{The drug did }\nnot] work.",
            "[{Refunds are} never] given.",
            "[{It found} no] effect.",
            "[{Guests} can't] swim.",
            "[{该药}没有]效果",
            "[{我们找}不]到",
        ],
    );
}

#[test]
fn what_only_looks_like_a_cut_is_none() {
    for marked in [
        "in 2019 {500 people} came",
        "A4 {500 sheets}",
        "10\n{200}\n300",
        "10\t{200}",
        "12␟{500}",
        "{born 1938} – 12 May 2005",
        "won 9 to {4}",
        "rose from $4 to {$9}",
        "{5} -10",
        "{5 files} /tmp",
        "{第12} 多的",
        "库存没有 {明天发货}",
        "{berths: 12}\n- 15 boats",
        "{room 1} 3/4/2024",
        "on 5 May {2024}",
        "a {5}-day trip",
        "HK${400}",
        "5 million {people}",
        "45 {percent of voters}",
        "{5 mg} per day",
        "{5} millionaires",
        "{it lost a} million",
        "> {5 boats}",
        "a -> {5}",
        "<td class=a>{5}</td>",
        "a<␟{5}",
        "{and}/or",
        "/orders/{123}/items",
        "Dogs: no. {Cats are welcome}",
        "No, {it is safe}",
        "Pets: no\n{Smoking is allowed}",
        "# Why not\n{Swim here}",
        "or not\n\n{safe}",
        "no␟{safe}␟not",
        "said \"no\" {yesterday}",
        "a knot {holds} nothingness",
        "{It is} not only {safe}",
        "whether or not {it rains}",
        "{Symphony} No. 5",
        "{item} no. 5",
        "No {10 Downing Street}",
        "{It is a} no-fly zone",
        "{Cats are welcome}\nNo dogs",
        "{It is safe}, not cheap",
        "{It is safe.} Not cheap",
        "{It is not safe}",
        "{他}不仅{会游泳}",
        "{这里}非常{安全}",
        "{Es ist} nicht nur {sicher}",
        "a faux pas {was made}",
        "{公司}未来{的计划}",
        "南非{的首都}",
        "不得不{离开}",
        "备注：无 {押金可退}",
        "{押金可退}\n不可带宠物",
    ] {
        let (text, offsets) = unmark(marked, &['{', '}']);
        for pair in offsets.chunks(2) {
            assert_eq!(cuts(&text, pair[0]..pair[1]), None, "{marked:?}");
        }
    }
}

#[test]
fn an_answer_may_have_the_negation_outside_its_quote_marks() {
    let (before, after) = (Some(Cut::NegationBefore), Some(Cut::NegationAfter));
    for (marked, answer, expected) in [
        ("It is not {safe}.", ("So it is not ", "."), None),
        ("It is not {safe}.", ("So it isn't “", "”."), None),
        ("押金不{可退还}", ("押金不", ""), None),
        ("{It did} not work.", ("", " not work"), None),
        ("{It did} not work.", ("", "\" not work"), None),
        ("It is not {safe}.", ("It is not only ", ""), before),
        ("It is not {safe}.", ("It is never not ", ""), before),
        ("It is not {safe}.", ("Why not? ", ""), before),
        ("It is not {safe}.", ("Why not\n\n", ""), before),
        ("It is not {safe}.", ("It is ", " not cheap"), before),
        ("{It did} not work.", ("not ", ". Not so"), after),
        ("It is un{safe}.", ("It is not ", ""), Some(Cut::Word)),
    ] {
        let (text, at) = unmark(marked, &['{', '}']);
        assert_eq!(cuts_in_context(&text, at[0]..at[1], answer.0, answer.1), expected, "{marked:?} in {answer:?}");
    }
}

#[test]
fn a_sentence_stays_within_its_value() {
    // The quote is in braces, and its sentences are in square brackets.
    for marked in [
        "name␟Ek␟note␟[Call {after} six]␟phone␟555",
        "a␟[{whole}]␟b",
        "a␟ [{Go.}]␟b",
        "a[{␟b␟}]c",
        "a␟# Dock\n[Never {swim}]␟b",
    ] {
        let (text, at) = unmark(marked, &['[', '{', '}', ']']);
        let found = (sentence::before(&text, &(at[1]..at[2])), sentence::after(&text, &(at[1]..at[2])));
        assert_eq!(found, (slice(&text, at[0]..at[1]), slice(&text, at[2]..at[3])), "{marked:?}");
    }
}
