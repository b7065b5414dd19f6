//! The rules' own examples, their page of the manual, and the settings that change them.

use super::formats::{Format, Script};
use crate::{
    api::proto::{CheckReplyResponse, MentionStatus},
    checks::reply::{
        Settings,
        rules::{self, Level, RULES},
    },
};

fn broken(response: &CheckReplyResponse) -> Vec<(&str, MentionStatus)> {
    let broken = response.mentions.iter().filter(|mention| !mention.rule.is_empty());
    broken.map(|mention| (&*mention.rule, mention.status())).collect()
}

#[test]
fn each_example_breaks_its_rule_alone_at_any_level() {
    for rule in RULES {
        let mut script = Script::of(rule.example.conversation);
        let by_default = if rule.level == Level::Error { MentionStatus::Unsupported } else { MentionStatus::Doubtful };
        for format in Format::ALL {
            assert_eq!(broken(&script.check(rule.example.faulty, format)), [(rule.id, by_default)]);
            assert_eq!(broken(&script.check(rule.example.sound, format)), [], "{}", rule.id);
        }
        let levels = [
            ("error", MentionStatus::Unsupported),
            ("warn", MentionStatus::Doubtful),
            ("off", MentionStatus::Unchecked),
        ];
        for (level, status) in levels {
            script.settings = Settings::from_toml(&format!("[rules]\n{} = \"{level}\"", rule.id)).unwrap();
            let response = script.check(rule.example.faulty, Format::Chat);
            assert_eq!((broken(&response), response.passed), (vec![(rule.id, status)], level != "error"));
            assert_eq!(response.settings.unwrap().rules[rule.id], level);
        }
    }
}

#[test]
fn the_manual_has_the_rules_own_text() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rules.md");
    if std::env::var_os("INSTA_UPDATE").is_some_and(|mode| mode == "always") {
        std::fs::write(path, rules::manual()).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == rules::manual(), "run this test with INSTA_UPDATE=always");
}

#[test]
fn allowed_words_are_never_questioned() {
    let mut script = Script::of(&[r#"call get_order {} -> {"status": "open", "answer": "within 48 hours"}"#]);
    assert!(!script.check("We answer within 24 hours.", Format::Chat).passed);
    script.settings = Settings::from_toml("[allow]\ntext = [\"Within 24 hours\"]").unwrap();
    assert!(script.check("We answer within 24 hours.", Format::Chat).passed);
    assert!(!script.check("We answer within 24 days.", Format::Chat).passed);
}

#[test]
fn a_declared_ending_wins() {
    let mut script = Script::of(&[r#"call refund_order {} -> {"rc": "E7"}"#]);
    assert!(script.check("I've refunded the order.", Format::Chat).passed);
    script.settings = Settings::from_toml("[endings.refund_order]\nfailed = ['\"rc\":\"E']").unwrap();
    assert_eq!(
        broken(&script.check("I've refunded the order.", Format::Chat)),
        [("action-failed", MentionStatus::Unsupported)]
    );
}

#[test]
fn a_bad_settings_file_names_its_fault() {
    for (toml, cause) in [
        ("[tool]", "\"tools\""),
        ("[tools]\nx = 3", "[tools]"),
        ("[tools]\nx = \"raeds\"", "\"raeds\" of \"x\""),
        ("[grammar]\nspeeker = []", "\"speaker\""),
        ("[verbs]\nsend = [\"\"]", "empty"),
        ("[action_nouns]\nsned = [\"x\"]", "\"send\""),
        ("[rules]\naction-fialed = \"off\"", "\"action-failed\""),
        ("[rules]\naction-failed = \"warning\"", "\"warn\""),
        ("[allow]\ntexts = []", "\"text\""),
        ("[endings.pay]\nfail = []", "\"failed\""),
    ] {
        let message = Settings::from_toml(toml).unwrap_err().message;
        assert!(message.contains(cause), "{toml}: {message}");
    }
}
