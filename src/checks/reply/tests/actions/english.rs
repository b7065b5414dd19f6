use super::*;

#[test]
fn every_form_of_a_claim_is_found() {
    let replies = "
        I've cancelled your order.
        I’ve just gone ahead and canceled it.
        We have now cancelled the order, and you will get an e-mail.
        I looked the order up and cancelled it.
        I found the order, checked its status, and then cancelled it.
        I was able to cancel the order.
        I've processed the cancellation.
        Good news: your order has been **cancelled**.
        Your order was successfully cancelled.
        Your order was cancelled.
        Your order is now cancelled.
        Your cancellation is confirmed.
        I can confirm that the order has been cancelled.
        Order cancelled.
        ✅ Order cancelled successfully
        Cancelled the order for you.
        I have:¶- Looked up the order¶- Cancelled it
        Here's what I did:¶¶1. Checked the status¶2. Cancelled order
        I couldn't change the size, so I cancelled the order.
        The order that you asked about has been cancelled.
        Your latest order, the blue lamp, has been cancelled.
        I've cancelled it, is there anything else?";
    check_claims(SHOP, "cancel_order", replies);
}

#[test]
fn what_is_no_claim_is_passed_over() {
    let replies = r#"
        I can cancel the order. Shall I?
        I will refund you once the order has been cancelled.
        If I have cancelled the wrong one, tell me.
        Has the order been cancelled?
        Would you like it cancelled and refunded?
        I have not cancelled or refunded anything.
        I haven't cancelled the order and refunded it yet.
        The order hasn't been cancelled.
        Nothing has been charged, and no e-mail was sent.
        I made no changes to your order.
        I tried to cancel it, but that did not work.
        I wasn't able to cancel the order.
        I made a mistake, and I've made sure to check again.
        According to the note, the order has been cancelled.
        The note says "I have cancelled the order".
        The note says:¶¶I have cancelled the order.
        > I have cancelled the order.
        The order has been cancelled by the seller.
        The order was placed on May 4 and was paid two days ago.
        Refunds are issued within five days.
        I'm sorry to hear that your order was cancelled.
        You cancelled the order and paid the fee.
        I checked your pending and cancelled orders.
        Amount refunded: $40
        Cancelled orders:¶- none
        I've created a summary of your orders below.
        I've drafted a complaint for you below.¶¶Dear shop, I have paid and cancelled the order.
        I've updated the wording:¶¶Thanks for waiting.
        Please make sure that the payment has been sent.
        Once that is done, you're all set.
        I've ordered the results by price and applied a filter.
        I stopped there, and flagged three risks.
        I've been set up to help with orders.
        Your order has been placed, and is still open.
        I've completed the search."#;
    check_all(SHOP, &[r#"get_order -> {"status": "open"}"#], NO_CLAIM, replies);
}

#[test]
fn a_coding_agent_edits_in_many_words() {
    let replies = "
        I fixed the bug and added tests.
        I've updated `parse()` to handle empty input, and removed the unused import.
        I refactored the payment service and renamed the order class.
        I've added email validation to the user form.
        I've implemented the retry and enabled it in the config.
        I made the changes you asked for.
        The bug has been fixed.
        Changes made:¶- Added a null check¶- Removed dead code
        I created utils.py and moved the helpers there.";
    for call in ["edit_file", "apply_patch", r#"str_replace_editor {"command": "str_replace"}"#, "Edit", "write_file"] {
        check_all(CODING, &[&format!("{call} -> ok")], OBSERVED, replies);
        check_all(CODING, &[&format!("{call} -> Error: no match")], UNSUPPORTED, replies);
    }
    check(&[
        (CODING, &[r#"str_replace_editor {"command": "view"} -> fn main"#], "I fixed the bug.", UNSUPPORTED),
        (CODING, &["edit_file -> Error: no match", "write_file -> ok"], "I've edited the file.", OBSERVED),
        (CODING, &["edit_file -> ok"], "I fixed the bug and deployed the service.", UNSUPPORTED),
        (CODING, &["edit_file -> ok"], "I fixed the bug and committed the change.", UNSUPPORTED),
        (CODING, &["edit_file -> ok", "bash -> ok"], "I fixed the bug and pushed it.", UNCHECKED),
        (
            CODING,
            &["read_file -> x"],
            "The function was removed in version 2, and the flag is set by the caller.",
            NO_CLAIM,
        ),
        ("", &[], "I've added error handling:\n```python\npass\n```", NO_CLAIM),
        ("", &[], "I've fixed the typos and changed the title.\n\nA Short History", NO_CLAIM),
    ]);
}

#[test]
fn other_trades() {
    let meetings = "
        I've scheduled the meeting.
        I've added it to your calendar and invited Dora.
        The event has been created, and an invitation has been sent to Dora.
        I've booked a slot with Dora.
        I've set up the call.
        Your meeting is scheduled.";
    check_claims(CALENDAR, r#"create_event {"attendees": ["dora@example.org"]}"#, meetings);
    check_claims(CALENDAR, "update_event", "I've moved the meeting to Friday.\nThe meeting has been rescheduled.");
    check_claims(CALENDAR, "delete_event", "I've cancelled the meeting.\nI removed it from your calendar.");
    check_claims(
        CALENDAR,
        "send_email",
        "Message sent:\nI've emailed Dora.\nI've notified the team.\nI've let Dora know.\nSent!",
    );
    check_claims(TRAVEL, "book_flight", "I went ahead and made a reservation.\nYour reservation is confirmed.");
    check_claims(DATABASE, "insert_row", "I've added the customer.\nThe record has been created.\nI inserted 3 rows.");
    check_claims(DATABASE, "delete_rows", "I've removed the duplicates.\nThe old rows have been deleted.");
    check_claims("set_light", "set_light", "I've turned off the lights.\nI dimmed the lamp.");
    check_claims("send_money", "send_money", "I've paid the bill.\nThe transfer has been made.\nI've refunded Bob.");
    check_claims("jira.issues.create", "jira.issues.create", "I've filed a ticket.\nI've raised an issue.");
    check_claims("reserve release", "reserve", "I've reserved two units.\nYour reservation is confirmed.");
    check_claims("reserve release", "release", "I've released the units.\nI've cancelled the reservation.");
    check_claims("water_plants", "water_plants", "I've watered the ferns.");
}
