//! Any text can be a reply and its evidence, and each mention is that part of the reply. A NUL parts the two texts.

#![no_main]

use evidenced::{
    api::proto::{MentionKind, MentionStatus},
    checks::{
        reply::{self, NEVER_CANCELLED, Settings},
        transcript::{Conversation, Item, Passage, Reply},
    },
};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (text, source) = input.split_once('\0').unwrap_or((input, input));
    // An id with a letter would be evidence too.
    let conversation =
        Conversation { items: vec![Item::Source(Passage::new("1", source.into()))], ..Conversation::default() };
    let response = reply::check(&Settings::default(), &conversation, &Reply::new(text.into()), NEVER_CANCELLED);
    for mention in &response.mentions {
        let span = mention.utf8.unwrap();
        assert_eq!(text.get(span.start as usize..span.end as usize), Some(mention.text.as_str()));
        assert!(mention.evidence.iter().all(|citation| source.contains(&citation.quote)), "{input:?}");
        // Without any digit in the source, no identifier that has one was observed there.
        let has_digit = |text: &str| text.contains(char::is_numeric);
        if mention.kind() == MentionKind::Identifier && has_digit(&mention.text) && !has_digit(source) {
            assert_ne!(mention.status(), MentionStatus::Observed, "{input:?}");
        }
    }
});
