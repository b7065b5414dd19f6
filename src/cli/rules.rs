//! `evidenced rules`.

use serde_json::json;

use super::{
    Answer,
    config::Config,
    output::{self, BOLD, Format, say},
};
use crate::checks::reply::rules::{self, RULES, Rule};

/// List the rules of the reply check, or explain one
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  evidenced rules\n  evidenced rules action-failed")]
pub struct Args {
    /// The rule to explain
    id: Option<String>,
    #[command(flatten)]
    config: Config,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Answer> {
        let settings = self.config.load()?;
        let as_json = |rule: &Rule| {
            let Rule { id, summary, explanation, example, .. } = rule;
            let example =
                json!({"conversation": example.conversation, "faulty": example.faulty, "sound": example.sound});
            let level = settings.level(rule).name();
            json!({"id": id, "level": level, "summary": summary, "explanation": explanation, "example": example})
        };
        match (self.id.as_deref().map(rules::named).transpose()?, self.format.json) {
            (Some(rule), true) => output::print_json(&as_json(rule))?,
            (Some(rule), false) => say!("{}", rule.page(settings.level(rule)).trim_end()),
            (None, true) => output::print_json(&json!({"rules": RULES.map(as_json)}))?,
            (None, false) => {
                for rule in RULES {
                    say!("{BOLD}{:24}{BOLD:#}{:7}{}", rule.id, settings.level(rule).name(), rule.summary);
                }
            }
        }
        Ok(true.into())
    }
}
