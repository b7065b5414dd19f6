//! The tools that a request offers.

use super::{
    builder::Builder,
    json::{Object, Value},
};
use crate::{api::error::Result, checks::transcript::Tool};

/// How the types start of the tools that a vendor runs itself.
const VENDORS_TOOLS: [&str; 7] =
    ["web_search", "web_fetch", "file_search", "tool_search", "code_interpreter", "code_execution", "image_generation"];

/// Reads the list of tools that `holder` has under `key`.
pub fn read(builder: &mut Builder, holder: &Object<'_>, key: &str) -> Result<()> {
    match &*holder.get(key)? {
        // Data sets keep the list as a string, since its schemas fit no column.
        Value::Text(json) => list(builder, key, &Value::parse(json).unwrap_or(Value::Scalar)),
        tools => list(builder, key, tools),
    }
}

pub fn list(builder: &mut Builder, name: &str, tools: &Value<'_>) -> Result<()> {
    let mut read = |entry: &Object<'_>| {
        // A namespace, the tools of an MCP server, or Gemini's functions.
        match ["tools", "functionDeclarations", "function_declarations"].iter().find(|key| entry.has(key)) {
            Some(key) => entry.each(key, |inner| tool(builder, inner)),
            None => tool(builder, entry),
        }
    };
    match tools.as_object() {
        // Gemini takes a single entry without a list.
        Some(entry) if entry.has_any(&["functionDeclarations", "function_declarations"]) => read(entry),
        _ => tools.each(name, read),
    }
}

pub fn is_definition(object: &Object<'_>) -> bool {
    object.text("type") == "function" || (object.has("name") && object.has_any(&["parameters", "input_schema"]))
}

pub fn tool(builder: &mut Builder, entry: &Object<'_>) -> Result<()> {
    let kind = entry.text("type");
    if kind.starts_with("mcp") {
        return Ok(());
    }
    // Chat Completions and Bedrock nest what the others have at the top.
    let nested = entry.get(["custom", "toolSpec"].into_iter().find(|key| entry.has(key)).unwrap_or("function"))?;
    let definition = nested.as_object().unwrap_or(entry);
    if !definition.has_any(&["name", "type"]) {
        return Ok(());
    }
    let annotations = if definition.has("annotations") { definition } else { entry }.get("annotations")?;
    let schema = ["parameters", "input_schema", "inputSchema"].into_iter().find_map(|key| definition.raw(key));
    let has_values = |schema: &str| ["\"enum\"", "\"const\"", "\"default\""].iter().any(|key| schema.contains(key));
    builder.tool(Tool {
        name: definition.first_text(&["name", "type"]).into_owned(),
        description: definition.text("description").into_owned(),
        schema: schema.filter(|schema| has_values(schema)).unwrap_or_default().to_owned(),
        read_only: annotations.as_object().and_then(|annotations| annotations.parsed("readOnlyHint")),
        is_vendors: VENDORS_TOOLS.iter().any(|start| kind.starts_with(start)),
    })
}
