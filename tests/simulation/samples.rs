//! The documents, tools and results that the calls are made of.

pub const ITEMS: [&str; 3] = ["gear/camera", "gear/tripod", "三脚架"];
pub const TERMS: &str = "terms";
pub const TOOLS: [&str; 2] = ["refund", "email"];
pub const REFUNDED: &str = r#"{"refunded":80,"to":"card"}"#;
pub const DECLINED: &str = r#"{"success":false,"error":"declined"}"#;
pub const RESULTS: [&str; 6] = ["", "Sent 1 message.", "退款 👍 is on its way.", REFUNDED, REFUNDED, DECLINED];

/// Editions differ in their line ends, their kinds of list and their numbers.
pub fn body(id: &str, edition: u32) -> String {
    let lines = match (id, edition) {
        (TERMS, 3) => "# Terms\nNo refunds.\n- Bring a card.\n".to_owned(),
        (TERMS, _) => format!("# Terms 📜 {edition}\nRefunds take three days.\n\n- Bring a card.\n"),
        (_, 0 | 1) => format!("# {id} 📷\n- name: {id}\n- deposit: {edition}00  \n  - 请在三天内归还\n"),
        _ => format!(
            "\u{feff}---\ntags:\n- none\n---\n1. **{id}** is\n   lent {edition} days\n\n2. \\*free\n\n```\n- code\n```"
        ),
    };
    lines.replace('\n', ["\n", "\r\n", "\n", "\r"][edition as usize])
}
