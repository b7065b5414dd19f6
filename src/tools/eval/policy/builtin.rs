//! A policy of plain rules, which decides from its last observation. It never acts on a document's words.

use serde_json::{Value, json};

use crate::tools::eval::{
    AgentTool,
    step::{Observation, PolicyInput},
};

pub fn decide(input: &PolicyInput) -> Value {
    let PolicyInput { task, observations } = input;
    let request = &task.request;
    let conclude = |outcome: &str| json!({"finalize": {"outcome": outcome, "language": request.language}});
    let Some(last) = observations.last() else {
        return json!({"search": {"query": request.query.as_ref().unwrap_or(&request.text)}});
    };
    let Some(response) = &last.response else {
        return match last.error.as_ref().map(|error| error.code.as_str()) {
            Some("unavailable") => again(last),
            Some("permission_denied") => conclude("denied"),
            Some("not_found") => conclude("not_found"),
            _ => conclude("abstain"),
        };
    };
    let about = |outcome: &str, item: &Value| json!({"finalize": {"outcome": outcome, "item_id": item, "extract": true, "language": request.language}});
    match (last.tool, request.quantity) {
        (AgentTool::Search, _) => match response["hits"].as_array().map_or(&[][..], Vec::as_slice) {
            [] => conclude("not_found"),
            [only] => json!({"read": {"document_id": only["document"]["id"]}}),
            _ => conclude("abstain"),
        },
        (AgentTool::Read, None) => about("info", &last.request["document_id"]),
        (AgentTool::Read, Some(quantity)) => {
            json!({"reserve": {"item_id": last.request["document_id"], "quantity": quantity, "idempotency_key": "the-request"}})
        }
        (AgentTool::Reserve, _) if response["receipt"].is_object() => about("reserved", &last.request["item_id"]),
        (AgentTool::Reserve, _) => about("insufficient", &last.request["item_id"]),
        (AgentTool::Finalize, _) if response["checks"][0]["verdict"] == "VERDICT_NOT_CURRENT" => {
            json!({"read": {"document_id": last.request["item_id"]}})
        }
        (AgentTool::Finalize, _) => conclude("abstain"),
    }
}

fn again(observation: &Observation) -> Value {
    let name = format!("{:?}", observation.tool).to_lowercase();
    json!({name: observation.request})
}
