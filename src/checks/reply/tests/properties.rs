//! What holds for any reply, tried on seeded mixtures of the pieces that the finders react to.

use super::{
    faults,
    formats::{Format, Script},
};
use crate::{
    api::proto::CheckReplyResponse,
    checks::reply::{Settings, statements::View},
};

const PIECES: &str = "I've refunded |I sent it|已为您取消|order |W4471|ZX90441|$1,250.00|$77|120元|12%|May 14|5月18日|1:30 PM|\
                      ada@example.org|https://a.example/x|The note says |写道：|e.g. |\"|“|”|'|「|」|Ring twice|[1]|[3]|[1, 2]|\
                      [^a]|【2】|[|]|(|)|Sources|\n|\n\n|\r\n|\n- |\n1. |\n> |\n# |\n```\n|`|**|. |。|: |, | | |é|😀|\u{FEFF}|\u{1F}|\
                      <think>|</think>|\\|\u{301}";

fn replies() -> impl Iterator<Item = String> {
    let pieces: Vec<&str> = PIECES.split('|').chain(["|", "\n| "]).collect();
    let mut rng = fastrand::Rng::with_seed(7);
    (0..1000).map(move |_| (0..rng.usize(1..30)).map(|_| pieces[rng.usize(..pieces.len())]).collect::<String>() + "x")
}

fn script() -> Script {
    Script::of(&[
        "source notes: Ring twice before nine. 价格是120元。",
        "user: Where is my order?",
        r#"call get_order {} -> {"id": "W4471", "total": 1250.0, "note": "Leave it at the caf\u00e9."}"#,
    ])
}

#[test]
fn spans_are_the_replys_own_characters_in_order() {
    let script = script();
    for reply in replies() {
        let response = script.check(&reply, Format::Chat);
        let (utf16, chars): (Vec<u16>, Vec<char>) = (reply.encode_utf16().collect(), reply.chars().collect());
        for mention in &response.mentions {
            let [bytes, units, points] = [mention.utf8, mention.utf16, mention.code_points]
                .map(|span| span.unwrap().start as usize..span.unwrap().end as usize);
            assert!(!mention.text.is_empty() && !mention.message.is_empty(), "{reply:?}");
            assert_eq!(reply.get(bytes), Some(&*mention.text), "{reply:?}");
            assert_eq!(String::from_utf16(&utf16[units]).unwrap(), mention.text, "{reply:?}");
            assert_eq!(String::from_iter(&chars[points]), mention.text, "{reply:?}");
        }
        assert!(response.mentions.is_sorted_by_key(|mention| mention.utf8.unwrap().start), "{reply:?}");
        assert_eq!(response.passed, faults(&response).count() == 0, "{reply:?}");
        assert_eq!(response.passed, response.feedback.is_empty(), "{reply:?}");
    }
}

#[test]
fn earlier_words_never_support_what_they_said() {
    let script = script();
    for reply in replies() {
        let mut repeated = script.clone();
        repeated.add(&format!("assistant: {reply}"));
        repeated.add("user: Say that again.");
        let again: Vec<_> = faults(&repeated.check(&reply, Format::Chat)).map(|fault| fault.utf8).collect();
        assert!(faults(&script.check(&reply, Format::Chat)).all(|fault| again.contains(&fault.utf8)), "{reply:?}");
    }
}

#[test]
fn feedback_never_supports_what_it_refused() {
    let script = script();
    let refused = |response: &CheckReplyResponse| faults(response).map(|fault| fault.utf8).collect::<Vec<_>>();
    for (reply, format) in replies().take(300).zip(Format::ALL.into_iter().cycle()) {
        let first = script.check(&reply, format);
        let mut repeated = script.clone();
        repeated.add(&format!("assistant: {reply}"));
        for carrier in ["user: ", "call check_reply {} -> "].into_iter().filter(|_| !first.passed) {
            let [with_feedback, without] = [&*first.feedback, "Try again."].map(|words| {
                let mut again = repeated.clone();
                again.add(&format!("{carrier}{words}"));
                refused(&again.check(&reply, format))
            });
            assert!(without.iter().all(|span| with_feedback.contains(span)), "{carrier}{reply:?}");
        }
    }
}

#[test]
fn the_prose_keeps_every_offset_and_sentences_do_not_overlap() {
    let settings = Settings::default();
    for reply in replies() {
        let view = View::of(settings.lexicon(), &reply);
        assert_eq!(view.prose().len(), reply.len());
        assert!(view.prose().bytes().zip(reply.bytes()).all(|(kept, written)| kept == written || kept == b' '));
        assert!(view.sentences().is_sorted_by(|a, b| a.range.end <= b.range.start), "{reply:?}");
        assert!(view.sentences().iter().all(|sentence| reply.get(sentence.range.clone()).is_some()), "{reply:?}");
    }
}
