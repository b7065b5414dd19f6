//! Any text is read as a conversation or refused, its layout makes no difference, and its replies can be checked.

#![no_main]

use evidenced::checks::{
    reply::{Checker, NEVER_CANCELLED, Settings},
    transcript::{self, Conversation, Item, Request},
};

libfuzzer_sys::fuzz_target!(|json: &str| {
    transcript::read_record(json).iter().flatten().for_each(check);
    Request::read("[]").unwrap().read_response(json).iter().flatten().for_each(check);
    let Ok(conversation) = transcript::read(json) else { return };
    check(&conversation);
    let Ok(value) = serde_json::from_str::<serde_json::Value>(json) else { return };
    // A repeated key is gone from the value, so both layouts are made from that.
    let [compact, pretty] = [format!("{value}"), format!("{value:#}")].map(|json| transcript::read(&json).unwrap());
    assert_eq!((compact.tools.len(), compact.items.len()), (pretty.tools.len(), pretty.items.len()), "{json}");
});

fn check(conversation: &Conversation) {
    let settings = Settings::default();
    let mut checker = Checker::new(&settings, &conversation.tools, conversation.has_tools);
    for item in &conversation.items {
        if let Item::Reply(reply) = item {
            assert!(reply.citations.iter().all(|citation| reply.text.get(citation.range.clone()).is_some()));
            let findings = checker.check(reply, NEVER_CANCELLED);
            assert_eq!(checker.response(reply, &findings).passed, findings.passed());
        }
        checker.push(item);
    }
}
