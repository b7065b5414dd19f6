use super::*;
use crate::checks::reply::Effect;

fn effect(tool: &Tool) -> &'static str {
    match Settings::default().effect(tool) {
        Effect::Reads => "reads",
        Effect::Changes(_) => "changes",
        Effect::Shell => "shell",
        Effect::Anything => "anything",
    }
}

#[test]
fn a_name_says_what_a_tool_does() {
    for (expected, names) in [
        (
            "reads",
            "get_order listOrders order_lookup refund_status mcp__deploy__list_sites gmail.messages.get http_get",
        ),
        ("reads", "get_cancel_policy search-issues Grep think read_query run_tests 查询订单"),
        (
            "changes",
            "sendEmail order_cancel mcp__github__create_pull_request refunds.create process_refund update_status",
        ),
        ("changes", "find_and_replace get_or_create_user check_in git_push str_replace_editor add_to_list HassTurnOn"),
        ("shell", "bash run_terminal_cmd execute_sql query_database"),
        ("anything", "send_http_request python frobnicate query"),
    ] {
        for name in names.split(' ') {
            assert_eq!(effect(&tool(name, "")), expected, "{name}");
        }
    }
}

#[test]
fn the_description_and_the_hint_say_the_rest() {
    for (name, description, read_only, expected) in [
        ("orders", "Looks an order up.", None, "reads"),
        ("orders", "Returns the orders of a customer.", None, "reads"),
        ("courier", "Sends a parcel.", None, "changes"),
        ("courier", "Finds a courier and books it.", None, "changes"),
        ("box", "Runs a shell command.", None, "shell"),
        ("query", "Run a read-only SQL query.", None, "reads"),
        ("execute_sql", "", Some(true), "reads"),
        ("orders", "Looks an order up.", Some(false), "anything"),
    ] {
        assert_eq!(effect(&Tool { read_only, ..tool(name, description) }), expected, "{description}");
    }
}

#[test]
fn users_overrule_tools_and_add_words() {
    let toml = r#"
        [tools]
        bash = "reads"
        op_17 = "cancel order"
        [verbs]
        cancel = ["stornieren/storniert"]
        prescribe = ["prescribe/prescribed"]
        [grammar]
        perfect_passive = ["wurde"]
    "#;
    let cases: &[Case] = &[
        (SHOP, &["bash -> ok"], "I've cancelled the order.", UNSUPPORTED),
        (SHOP, &["op_17 -> ok"], "I've cancelled the order.", OBSERVED),
        (SHOP, &["op_17 -> Error: locked"], "Die Bestellung wurde storniert.", UNSUPPORTED),
        (SHOP, &[], "I've prescribed it.", UNSUPPORTED),
    ];
    check_with(&Settings::from_toml(&format!("\u{FEFF}{toml}")).unwrap(), cases);
}
