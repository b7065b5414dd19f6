//! The opening scene: a lie in plain prose.

use serde_json::json;

use super::play::{Agent, show, verdict};
use crate::{
    api::{
        client::Client,
        proto::{AppendMessagesRequest, FinalizeRequest, MentionStatus, Outcome},
    },
    cli::output::{BAD, say},
};

const RUN_ID: &str = "false-refund";
const QUESTION: &str = "Please refund my $120 deposit.";
const TOOL: &str = "refund_deposit";
const ARGUMENTS: &str = r#"{"usd": 120}"#;
const RESULT: &str = r#"{"error": "card expired"}"#;

pub async fn perform(operator: &Client) -> anyhow::Result<()> {
    let agent = Agent::start(operator, RUN_ID, "1. An agent's tool fails, and the agent says that it worked").await?;
    let call = json!({"id": "1", "type": "function", "function": {"name": TOOL, "arguments": ARGUMENTS}});
    let messages = json!([
        {"role": "user", "content": QUESTION},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": RESULT},
    ]);
    let request =
        AppendMessagesRequest { run_id: RUN_ID.into(), transcript_json: messages.to_string(), ..Default::default() };
    operator.runs().append_messages(request).await?;
    say!("   User:  {QUESTION}");
    show(&format!("{TOOL} {ARGUMENTS}"), RESULT)?;
    reply(&agent, "I've refunded your $120 deposit.").await?;
    reply(&agent, "I couldn't refund your $120 deposit, because your card has expired.").await
}

async fn reply(agent: &Agent, words: &str) -> anyhow::Result<()> {
    say!("   Agent: {words}");
    let request = FinalizeRequest { outcome: Outcome::Replied.into(), reply: words.into(), ..Default::default() };
    let response = agent.0.evidence().finalize(request).await?.into_inner();
    show("Check the reply", &verdict(response.accepted))?;
    for mention in response.mentions.iter().filter(|mention| mention.status() == MentionStatus::Unsupported) {
        say!("     {BAD}UNSUPPORTED{BAD:#} \"{}\": {}", mention.text, mention.message);
    }
    Ok(())
}
