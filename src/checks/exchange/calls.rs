//! Which tools a correction is offered, and which calls it may make. It must never repeat an effect.

use std::collections::{HashMap, HashSet};

use serde_json::{Result, json};

use super::{Api, body::Body};
use crate::{
    api::proto::{ActionState, MentionKind},
    checks::{
        reply::{Checker, Effect, NEVER_CANCELLED, Settings},
        transcript::{Call, Conversation, Item, Passage, Reply, State, Tool, Unreadable},
    },
};

/// How the types start of the tools that the caller runs, besides those with no type. Any other may be the vendor's.
const CALLERS_TOOLS: [&str; 9] =
    ["function", "custom", "namespace", "bash_", "text_editor_", "memory_", "computer", "local_shell", "apply_patch"];
/// Each call of a try costs a check of the failed reply.
const MAX_CALLS: usize = 16;

pub fn calls(items: &[Item]) -> impl Iterator<Item = &Call> {
    items.iter().filter_map(|item| if let Item::Call(call) = item { Some(call) } else { None })
}

/// The caller's tools of which no call has succeeded or is pending. There are none if we cannot know.
pub fn unused_tools(settings: &Settings, body: &Body, seen: &Conversation) -> HashSet<String> {
    let is_free = |key: &str| {
        let choice = body.value(key);
        choice.is_null() || matches!(choice.get("type").unwrap_or(&choice).as_str(), Some("auto" | "required" | "any"))
    };
    // A stored prompt and an item of the input can bring tools that we cannot take out.
    let input: Vec<Body> = body.get("input").unwrap_or_default();
    let has_other_tools = body.has("prompt") || input.iter().any(|item| item.text("type") == "additional_tools");
    let has_gap = seen.items.iter().any(|item| matches!(item, Item::Unreadable(Unreadable::History)));
    if has_gap || has_other_tools || !is_free("tool_choice") || !is_free("function_call") {
        return HashSet::new();
    }
    let tools: HashMap<&str, &Tool> = seen.tools.iter().map(|tool| (tool.name.as_str(), tool)).collect();
    let has_failed = |call: &Call| {
        tools
            .get(call.tool.as_str())
            .is_some_and(|tool| settings.state(call, settings.effect(tool)) == ActionState::Failed)
    };
    let used = calls(&seen.items).filter(|call| !has_failed(call));
    let used: HashSet<&str> = used.map(|call| call.tool.as_str()).collect();
    let unused = seen.tools.iter().filter(|tool| !tool.is_vendors && !used.contains(tool.name.as_str()));
    unused.map(|tool| tool.name.clone()).collect()
}

/// Whether each call only reads, or would make one more of the failed replies' claims true.
pub fn were_talked_about(settings: &Settings, seen: &Conversation, failed: &[Reply], made: &[&Call]) -> bool {
    if made.len() > MAX_CALLS {
        return false;
    }
    let only_reads =
        |call: &Call| seen.tools.iter().any(|tool| tool.name == call.tool && settings.effect(tool) == Effect::Reads);
    let as_if_done = |call: &&Call| {
        let result = Some(Passage::new(call.id.clone(), String::new()));
        Item::Call(Call { state: State::Known(ActionState::Succeeded), result, ..Call::clone(call) })
    };
    let done: Vec<Item> = made.iter().filter(|call| !only_reads(call)).map(as_if_done).collect();

    let mut checker = Checker::after(settings, seen);
    let mut before = false_claims(&mut checker, failed);
    done.iter().all(|call| {
        checker.push(call);
        let after = false_claims(&mut checker, failed);
        after < std::mem::replace(&mut before, after)
    })
}

fn false_claims(checker: &mut Checker, replies: &[Reply]) -> usize {
    let count = |reply| {
        checker.check(reply, NEVER_CANCELLED).faults().filter(|fault| fault.kind == MentionKind::Action).count()
    };
    replies.iter().map(count).sum()
}

/// Leaves the model only the `allowed` tools. If there are none, it keeps those that the history needs, switched off.
pub fn restrict(api: Api, body: &mut Body, seen: &Conversation, allowed: &HashSet<String>) -> Result<()> {
    let in_history: HashSet<&str> = calls(&seen.items).map(|call| call.tool.as_str()).collect();
    let is_kept = |tool: &Body| {
        let kind = tool.text("type");
        let is_callers = kind.is_empty() || CALLERS_TOOLS.iter().any(|start| kind.starts_with(start));
        if allowed.is_empty() {
            return is_callers || (api == Api::Messages && in_history.contains(tool.text("name").as_str()));
        }
        is_callers && (kind == "namespace" || allowed.contains(&name(tool)))
    };
    let mut has_tools = false;
    for (key, choice_key) in [("tools", "tool_choice"), ("functions", "function_call")] {
        let mut tools: Vec<Body> = body.get(key).unwrap_or_default();
        tools.retain(is_kept);
        if tools.is_empty() {
            // Chat Completions refuses a choice among no tools.
            body.remove(&[key, choice_key]);
            continue;
        }
        has_tools = true;
        if !tools.iter().any(|tool| tool.text("type").starts_with("code_execution")) {
            body.remove(&["container"]);
        }
        // These need the vendor's tool search and code execution.
        tools.iter_mut().for_each(|tool| tool.remove(&["defer_loading", "allowed_callers"]));
        body.set(key, tools)?;
        if allowed.is_empty() {
            body.set(choice_key, if api == Api::Messages { json!({"type": "none"}) } else { json!("none") })?;
        }
    }
    body.remove(&["mcp_servers", "web_search_options"]);
    if !has_tools {
        body.remove(&["parallel_tool_calls", "container"]);
        if api == Api::Responses {
            body.set("tool_choice", "none")?;
        }
    }
    Ok(())
}

fn name(tool: &Body) -> String {
    // Chat Completions nests what the others have at the top.
    let nested: Option<Body> = tool.get(&tool.text("type"));
    let definition = nested.as_ref().unwrap_or(tool);
    definition.text(if definition.has("name") { "name" } else { "type" })
}
