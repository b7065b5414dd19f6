//! The rules in Markdown, for `evidenced rules` and for the manual.

use super::{Level, RULES, Rule};

const INTRODUCTION: &str = "\
# The rules of the reply check

Each finding against a reply comes from one of these rules, and `Mention.rule` has its id. A rule at the level `error`
fails the reply. One at `warn` gives `DOUBTFUL`, which is shown, counted and recorded, and fails nothing. You can
[change any rule's level](replies.md#settings). `evidenced rules` lists the rules, and `evidenced rules ID` explains one.
";

/// The whole of `docs/rules.md`.
pub fn manual() -> String {
    let row = |rule: &&Rule| format!("| [`{0}`](#{0}) | {1} | {2} |\n", rule.id, rule.level.name(), rule.summary);
    let (rows, pages): (String, String) =
        RULES.iter().map(|rule| (row(rule), format!("\n{}", rule.page(rule.level)))).unzip();
    format!("{INTRODUCTION}\n| Rule | Level | What it finds |\n|---|---|---|\n{rows}{pages}")
}

impl Rule {
    pub fn page(&self, level: Level) -> String {
        let Self { id, summary, explanation, example, .. } = self;
        let (conversation, faulty, sound) = (example.conversation.join("\n"), example.faulty, example.sound);
        format!(
            "## {id}\n\n{summary} Level: `{}`.\n\n{explanation}\n\n```text\n{conversation}\n\n✗ {faulty}\n✓ {sound}\n```\n",
            level.name()
        )
    }
}
