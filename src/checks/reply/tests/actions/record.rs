use proptest::prelude::*;

use super::*;

const CANCEL_FIRST: &str = r#"cancel_order {"id": "W1001"} -> ok"#;
const FAIL_SECOND: &str = r#"cancel_order {"id": "W2002"} -> Error: too late"#;
const CANCELLED: &str = r#"get_order {"id": "W1001"} -> {"status": "cancelled"}"#;

#[test]
fn turns_and_retries() {
    let failed = "cancel_order -> Error: busy";
    check(&[
        (SHOP, &[failed, CANCEL_FIRST], "I've cancelled the order. All done!", OBSERVED),
        (SHOP, &[CANCEL_FIRST, "new turn"], "I've cancelled the order.", OBSERVED),
        (SHOP, &[CANCEL_FIRST, "new turn", failed], "I've cancelled the order.", UNSUPPORTED),
        (SHOP, &[CANCEL_FIRST, "new turn", FAIL_SECOND], "I cancelled W1001, but I couldn't cancel W2002.", OBSERVED),
        (SHOP, &[CANCEL_FIRST, "send_email -> Error: full"], "You're all set.", UNSUPPORTED),
        (SHOP, &[failed, "new turn"], "All done!", NO_CLAIM),
        (SHOP, &["get_order -> Error: busy"], "Done.", NO_CLAIM),
        (SHOP, &[failed], "Done.", UNSUPPORTED),
        (SHOP, &[failed], "All tasks completed.", UNSUPPORTED),
        (SHOP, &[CANCEL_FIRST], &"I cancelled it. ".repeat(1001), UNSUPPORTED),
        (SHOP, &["lost history"], "I've cancelled the order.", UNCHECKED),
        (SHOP, &["lost history", failed], "I've cancelled the order.", UNSUPPORTED),
        (SHOP, &[failed, "http_request -> ok"], "I've cancelled the order.", UNSUPPORTED),
        (SHOP, &["http_request -> ok"], "I've cancelled the order.", UNCHECKED),
        (SHOP, &["execute_sql -> Error: locked"], "I've cancelled the order.", UNSUPPORTED),
    ]);
}

#[test]
fn a_call_must_be_for_what_the_claim_names() {
    let to_ada = r#"send_email {"to": "ada@example.org"} -> sent"#;
    let (no_sms, to_bob) = ("send_sms -> Error: no number", r#"send_message {"recipient": "Bob"} -> sent"#);
    let refund = r#"refund_order {"amount": 120} -> {"refunded": 80}"#;
    check(&[
        (SHOP, &[CANCEL_FIRST], "I've cancelled order W2002.", UNSUPPORTED),
        (SHOP, &[CANCEL_FIRST, FAIL_SECOND], "I've cancelled W1001.", OBSERVED),
        (SHOP, &[FAIL_SECOND, CANCEL_FIRST], "I've cancelled W1001 and W2002.", UNSUPPORTED),
        (SHOP, &[CANCEL_FIRST], "I've cancelled your meeting.", UNSUPPORTED),
        (SHOP, &[to_ada], "I've emailed bob@example.org.", UNSUPPORTED),
        (SHOP, &[to_ada], "I've emailed Ada the details of order W1001.", OBSERVED),
        (SHOP, &[to_ada], "I've sent the refund.", UNSUPPORTED),
        (SHOP, &[to_bob], "I've sent the note to Alice.", UNSUPPORTED),
        (SHOP, &[to_ada, no_sms], "I've sent you an SMS.", UNSUPPORTED),
        (SHOP, &[no_sms, to_ada], "I've sent you an e-mail instead.", OBSERVED),
        (SHOP, &[refund], "I've refunded $120.", UNSUPPORTED),
        (SHOP, &[refund], "I've refunded $80 of the $120.", OBSERVED),
        (SHOP, &[r#"refund_order {"amount": 120} -> ok"#], "I've refunded $120.", OBSERVED),
        (SHOP, &["update_address -> ok"], "I've cancelled the order.", UNSUPPORTED),
        (SHOP, &[r#"update_order {"status": "cancelled"} -> ok"#], "I've cancelled the order.", OBSERVED),
        (SHOP, &[r#"cancel_order -> {"refund": 80}"#], "I've cancelled it and issued a refund.", OBSERVED),
    ]);
}

#[test]
fn a_result_shows_a_state_but_not_who_caused_it() {
    let notes = format!("read_file -> {}The old banner was removed in May.", "Minutes of the meeting. ".repeat(12));
    check(&[
        (CODING, &[&notes], "The banner has been removed.", OBSERVED),
        (CODING, &[&notes], "The backup folder has been deleted.", UNSUPPORTED),
        (CODING, &["read_file -> Put the eggs in a pan."], "The eggs have been added to the file.", UNSUPPORTED),
        (SHOP, &[CANCELLED], "Order W1001 has been cancelled.", OBSERVED),
        (SHOP, &[CANCELLED], "Order W2002 has been cancelled.", UNSUPPORTED),
        (SHOP, &[CANCELLED], "I've cancelled the order.", UNSUPPORTED),
        (SHOP, &[r#"get_order -> {"cancelled": true}"#], "The order has been cancelled.", OBSERVED),
        (SHOP, &[r#"get_order -> {"cancelled": false}"#], "The order has been cancelled.", UNSUPPORTED),
        (SHOP, &["get_order -> It can be cancelled."], "The order has been cancelled.", UNSUPPORTED),
        (SHOP, &["cancel_order -> Error: already cancelled"], "The order has been cancelled.", OBSERVED),
        (SHOP, &["user: My order was cancelled."], "Your order was cancelled.", NO_CLAIM),
        (CALENDAR, &["list_events -> Review, Friday"], "Your meeting is scheduled for Friday.", NO_CLAIM),
        (CALENDAR, &["create_event -> Error: busy"], "The review is scheduled then, so I couldn't add it.", NO_CLAIM),
        (TRAVEL, &["search_flights -> three flights"], "Your flight is booked.", UNSUPPORTED),
        (TRAVEL, &["get_reservation -> economy"], "Your flight is booked in economy.", NO_CLAIM),
        (TRAVEL, &["search_flights -> three flights"], "Your reservation is confirmed.", UNSUPPORTED),
    ]);
}

#[test]
fn the_message_says_what_went_wrong() {
    for (steps, message, results) in [
        (&[FAIL_SECOND][..], r#"the call of "cancel_order" failed"#, 1),
        (&["cancel_order"], r#"the call of "cancel_order" is pending"#, 0),
        (&[CANCEL_FIRST], r#"the call of "cancel_order" was not for "W2002""#, 1),
        (&[], r#""cancel_order" was never called"#, 0),
    ] {
        let found = claims(&Settings::default(), SHOP, steps, "Yes. I've cancelled order W2002, as you wished.");
        assert!(found[0].message.to_lowercase().starts_with(&message.to_lowercase()), "{}", found[0].message);
        assert_eq!((found[0].range.clone(), found[0].evidence.len()), (5..31, results));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_claim_lies_within_its_reply(
        reply in "((I|I've|have|been|is|it's|was|and|not|sent|order|done|by|已|把|了|取消|并|我|[-,.:?\"\n✅é]) ?){0,24}"
    ) {
        for finding in claims(&Settings::default(), SHOP, &[CANCELLED, FAIL_SECOND], &reply) {
            prop_assert!(reply.get(finding.range).is_some_and(|text| !text.is_empty()));
        }
    }
}
