use proptest::{prelude::*, test_runner::RngSeed};

use super::error_of;
use crate::{
    api::proto::ActionState,
    checks::{reply::Settings, text::Text},
};

fn ending_of(tool: &str, result: &str) -> ActionState {
    Settings::default().state_by_name(tool.into(), "{}".into(), &Text::new(result.to_owned()).into())
}

fn ending(result: &str) -> ActionState {
    ending_of("frobnicate", result)
}

/// One case a line, under the heading of the state that it must have and of its tool. `⏎` stands for a line break, and what follows
/// ` ⇒` is the error that the result must give.
const CASES: &str = include_str!("cases.txt");

#[test]
fn results_end_as_the_table_says() {
    let (mut expected, mut tool) = (ActionState::Unspecified, "");
    let mut wrong = Vec::new();
    for line in CASES.lines().filter(|line| !line.is_empty()) {
        if let Some(heading) = line.strip_prefix("# ") {
            let (state, name) = heading.split_once(' ').unwrap();
            (expected, tool) = (ActionState::from_str_name(&format!("ACTION_STATE_{state}")).unwrap(), name);
            continue;
        }
        let line = line.replace('⏎', "\n");
        let (result, error) = line.split_once(" ⇒").map_or((line.as_str(), None), |(a, b)| (a, Some(b.trim())));
        if ending_of(tool, result) != expected || error.is_some_and(|error| error != error_of(result)) {
            wrong.push(format!("{tool}: {result:?} is {:?} with {:?}", ending_of(tool, result), error_of(result)));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_failure_is_found_beside_a_large_or_deep_member() {
    for member in [format!("\"{}\"", "x".repeat(16 << 20)), "[".repeat(100_000) + &"]".repeat(100_000)] {
        let result = format!(r#"{{"data": {member}, "error": "full"}}"#);
        assert_eq!((ending(&result), error_of(&result).as_ref()), (ActionState::Failed, "full"));
    }
    assert_eq!(ending(&(r#"{"result":"#.repeat(50_000) + "1" + &"}".repeat(50_000))), ActionState::Succeeded);
    assert_eq!(ending(""), ActionState::Succeeded);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn wrapping_a_result_for_mcp_does_not_change_its_ending(text in r#"(Error|失败|50[03]|ok|false|timeout|[ :,'"\\{}\[\]()\n]){0,12}"#) {
        let wrapped = serde_json::json!({"content": [{"type": "text", "text": text}], "isError": false});
        prop_assert_eq!(ending(&wrapped.to_string()), ending(&text));
    }
}
