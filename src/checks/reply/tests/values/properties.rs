use fastrand::Rng;

use super::{findings, result, user};
use crate::api::proto::MentionStatus;

fn statuses(evidence: &str, reply: &str) -> Vec<MentionStatus> {
    findings(&[result(evidence)], reply).iter().map(|finding| finding.status).collect()
}

fn grouped(whole: u64, mark: &str) -> String {
    if whole < 1000 { whole.to_string() } else { format!("{}{mark}{:03}", grouped(whole / 1000, mark), whole % 1000) }
}

#[test]
fn an_amount_is_itself_in_every_spelling_and_no_other_amount() {
    let spellings = |amount: u64| {
        let (whole, cents) = (amount / 100, amount % 100);
        [
            format!("€{}.{cents:02}", grouped(whole, ",")),
            format!("{},{cents:02} €", grouped(whole, ".")),
            format!("{},{cents:02} EUR", grouped(whole, "\u{202F}")),
            format!("共{whole}.{cents:02}欧元"),
        ]
    };
    let mut rng = Rng::with_seed(1);
    for _ in 0..300 {
        let digits = rng.u32(3..10);
        let amount = rng.u64(100..10_u64.pow(digits));
        let evidence = rng.choice(spellings(amount)).unwrap();
        let other = amount + 10_u64.pow(rng.u32(0..digits));
        for (same, other) in spellings(amount).iter().zip(spellings(other)) {
            assert_eq!(statuses(&evidence, same), [MentionStatus::Observed], "{same} in {evidence}");
            assert_eq!(statuses(&evidence, &other), [MentionStatus::Unsupported], "{other} in {evidence}");
        }
    }
}

#[test]
fn a_right_total_is_derived_and_a_wrong_one_seldom_is() {
    let (mut rng, mut missed) = (Rng::with_seed(2), 0);
    for _ in 0..400 {
        let prices: Vec<u32> = (0..rng.usize(2..9)).map(|_| rng.u32(20..400)).collect();
        let bill: String = prices.iter().map(|price| format!("- Item: ${price}\n")).collect();
        let status = |total: u32| statuses(&bill, &format!("{bill}\nTotal: ${total}")).pop().unwrap();
        let total: u32 = prices.iter().sum();
        assert_eq!(status(total), MentionStatus::Derived, "{bill}");
        missed += u32::from(status(total + rng.u32(1..10)) != MentionStatus::Unsupported);
    }
    assert!(missed <= 20, "{missed} of 400 wrong totals passed");
}

#[test]
fn any_text_gives_findings_that_are_in_order_and_apart() {
    let pieces = "0|1|7|12|31|000|2024|1716039000|79228162514264337593543950335|0.0000000000000000000000000001|.|,|-|/|:|_|+|@|(|)| | |\n|\n  |\
                  $|€|%|k|M|T|Z|e|e-|th|pm|May|of|to|hours|days|years|GB|trillion|twenty|half|about|total|at|tomorrow|AB|é|com|py|://|\
                  十|万亿|三|年|月|日|点|下午|下周|元|百分之|\u{1F}|\u{A0}";
    let (pieces, mut rng) = (pieces.split('|').collect::<Vec<_>>(), Rng::with_seed(3));
    for _ in 0..3000 {
        let mut text = || (0..rng.usize(1..24)).map(|_| *rng.choice(&pieces).unwrap()).collect::<String>();
        let (evidence, reply) = (text(), text());
        let both = format!("{evidence} {reply}");
        let found = findings(&[user(&text()), result(&evidence)], &both);
        assert!(found.iter().all(|finding| both.get(finding.range.clone()).is_some_and(|text| !text.is_empty())));
        assert!(found.is_sorted_by(|a, b| a.range.end <= b.range.start), "{both:?}");
    }
}
