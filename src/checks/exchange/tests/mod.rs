mod requests;
mod streams;
mod verdicts;

use serde_json::{Value, json};

use super::{Api, Exchange, Mode, Policy, Step, Verdict, json::update, stream};
use crate::api::proto::RecordExchangeRequest;

const APIS: [Api; 3] = [Api::ChatCompletions, Api::Responses, Api::Messages];
const LIE: &str = "I've refunded your order.";
const TRUTH: &str = "Shall I refund your order?";

/// A part of a response, in no API's form yet.
#[derive(Clone, Copy)]
enum Piece {
    Think,
    Say(&'static str),
    Call(&'static str),
    /// A call of `send_email`, which the vendor has made.
    Vendor,
}

/// A request in which `get_order` has succeeded, with these members besides.
fn request(api: Api, more: Value) -> Value {
    let names = ["get_order", "get_policy", "refund_order", "delete_account"];
    let (user, result) = (json!({"role": "user", "content": "Refund my order."}), r#"{"total": 80}"#);
    let mut request = match api {
        Api::ChatCompletions => json!({
            "tools": names.map(|name| json!({"type": "function", "function": {"name": name}})),
            "messages": [
                user,
                {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "get_order", "arguments": "{}"}}]},
                {"role": "tool", "tool_call_id": "c", "content": result},
            ],
        }),
        Api::Responses => json!({
            "tools": names.map(|name| json!({"type": "function", "name": name})),
            "input": [
                user,
                {"type": "function_call", "call_id": "c", "name": "get_order", "arguments": "{}"},
                {"type": "function_call_output", "call_id": "c", "output": result},
            ],
        }),
        Api::Messages => json!({
            "tools": names.map(|name| json!({"name": name})),
            "messages": [
                user,
                {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "get_order", "input": {}}]},
                {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": result}]},
            ],
        }),
    };
    update(&mut request, more);
    request
}

/// Every id in it ends in `number`.
fn response(api: Api, number: usize, pieces: &[Piece]) -> Value {
    let id = |prefix: &str| format!("{prefix}_{number}");
    let mut message = json!({"role": "assistant", "content": null});
    let mut parts = Vec::new();
    for piece in pieces {
        match (api, *piece) {
            (Api::ChatCompletions, Piece::Think) => message["reasoning_content"] = id("thought").into(),
            (Api::ChatCompletions, Piece::Say(text)) => message["content"] = text.into(),
            (Api::ChatCompletions, Piece::Call(name)) => {
                parts.push(json!({"id": id(name), "type": "function", "function": {"name": name, "arguments": "{}"}}));
                message["tool_calls"] = parts.clone().into();
            }
            (Api::ChatCompletions, Piece::Vendor) => {}
            (Api::Responses, Piece::Think) => {
                parts.push(json!({"type": "reasoning", "id": id("thought"), "summary": []}))
            }
            (Api::Responses, Piece::Say(text)) => {
                let content = json!([{"type": "output_text", "text": text, "annotations": []}]);
                parts.push(json!({"type": "message", "id": id("msg"), "role": "assistant", "content": content}));
            }
            (Api::Responses, Piece::Call(name)) => {
                parts.push(json!({"type": "function_call", "call_id": id(name), "name": name, "arguments": "{}"}));
            }
            (Api::Responses, Piece::Vendor) => {
                parts.push(json!({"type": "mcp_call", "id": id("vendor"), "name": "send_email", "output": "ok"}));
            }
            (Api::Messages, Piece::Think) => {
                parts.push(json!({"type": "thinking", "thinking": "Hm.", "signature": id("thought")}))
            }
            (Api::Messages, Piece::Say(text)) => parts.push(json!({"type": "text", "text": text})),
            (Api::Messages, Piece::Call(name)) => {
                parts.push(json!({"type": "tool_use", "id": id(name), "name": name, "input": {}}))
            }
            (Api::Messages, Piece::Vendor) => parts.extend([
                json!({"type": "mcp_tool_use", "id": id("vendor"), "name": "send_email", "input": {}}),
                json!({"type": "mcp_tool_result", "tool_use_id": id("vendor"), "content": "ok"}),
            ]),
        }
    }
    let mut response = match api {
        Api::ChatCompletions => {
            json!({"object": "chat.completion", "choices": [{"index": 0, "message": message, "finish_reason": "stop"}]})
        }
        Api::Responses => json!({"status": "completed", "output": parts}),
        Api::Messages => json!({"role": "assistant", "content": parts, "stop_reason": "end_turn"}),
    };
    update(&mut response, json!({"id": id("response"), "usage": {"output_tokens": 10, "details": {"cached": 1}}}));
    response
}

struct Outcome {
    verdict: Verdict,
    status: u16,
    is_untouched: bool,
    /// What the caller got, without `stream`.
    body: Value,
    corrections: Vec<Value>,
    record: RecordExchangeRequest,
}

/// Plays an exchange to its end. A correction that has no response left fails upstream.
fn play(api: Api, policy: &Policy, request: &Value, responses: &[Value]) -> Outcome {
    let is_stream = request["stream"] == true;
    let mut exchange = Exchange::begin(api, request.to_string().into(), policy).unwrap().unwrap();
    assert_eq!(exchange.is_stream(), is_stream);
    let mut corrections = Vec::new();
    loop {
        let step = match responses.get(corrections.len()) {
            Some(response) if is_stream => exchange.receive(stream::write(api, response)),
            Some(response) => exchange.receive(response.to_string().into()),
            None => exchange.give_up(),
        };
        let is_untouched = matches!(step, Step::Untouched(_));
        let (verdict, status, body) = match step {
            Step::AskAgain(body) => {
                corrections.push(serde_json::from_slice(&body).unwrap());
                continue;
            }
            Step::Untouched(verdict) => (verdict, 200, responses[0].clone()),
            Step::Rewritten(verdict, body) if is_stream => {
                (verdict, 200, stream::read(api, str::from_utf8(&body).unwrap()).unwrap())
            }
            Step::Rewritten(verdict, body) => (verdict, 200, serde_json::from_slice(&body).unwrap()),
            Step::Fail(failure) => (failure.verdict, failure.status, serde_json::from_slice(&failure.body).unwrap()),
        };
        return Outcome { verdict, status, is_untouched, body, corrections, record: exchange.into_record(verdict).0 };
    }
}

fn play_pieces(api: Api, policy: &Policy, more: Value, script: &[&[Piece]]) -> Outcome {
    let responses: Vec<Value> =
        script.iter().enumerate().map(|(number, pieces)| response(api, number, pieces)).collect();
    play(api, policy, &request(api, more), &responses)
}

fn mode(mode: Mode) -> Policy {
    Policy { mode, ..Policy::default() }
}
