//! Calls over gRPC.

use std::sync::LazyLock;

use evidenced::api::{client::Client, error::Error, proto::POOL};
use prost::Message;
use prost_reflect::{DynamicMessage, MethodDescriptor, SerializeOptions};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::{CARD, Reason, text, with};

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

#[derive(Clone)]
pub struct Api(pub Client);

pub fn method(name: &str) -> MethodDescriptor {
    POOL.services().find_map(|service| service.methods().find(|method| method.name() == name)).unwrap()
}

pub fn path(name: &str) -> String {
    evidenced::api::proto::path(&method(name))
}

pub fn to_json(message: &DynamicMessage) -> Value {
    let options =
        SerializeOptions::new().use_proto_field_name(true).skip_default_fields(false).stringify_64_bit_integers(false);
    message.serialize_with_options(serde_json::value::Serializer, &options).unwrap()
}

impl Api {
    pub fn connect(url: &str) -> Self {
        Self(RUNTIME.block_on(Client::connect(url)).unwrap())
    }

    pub fn holding(&self, credential: &str) -> Self {
        Self(self.0.holding(credential).unwrap())
    }

    pub fn attempt(&self, name: &str, request: Value) -> Result<Value, Error> {
        let request = DynamicMessage::deserialize(method(name).input(), request).unwrap().encode_to_vec();
        let response = RUNTIME.block_on(self.0.call(&path(name), request.into()))?;
        Ok(to_json(&DynamicMessage::decode(method(name).output(), response).unwrap()))
    }

    #[track_caller]
    pub fn call(&self, name: &str, request: Value) -> Value {
        self.attempt(name, request).unwrap()
    }

    #[track_caller]
    pub fn reason(&self, name: &str, request: Value) -> Reason {
        self.attempt(name, request).unwrap_err().reason
    }

    /// The items of every page.
    pub fn pages(&self, name: &str, request: Value, field: &str) -> Value {
        let (mut items, mut token) = (Vec::new(), json!(""));
        loop {
            let page = self.call(name, with(&request, json!({"page_token": token})));
            items.extend(page[field].as_array().unwrap().iter().cloned());
            token = page["next_page_token"].clone();
            if token == "" {
                return items.into();
            }
        }
    }

    pub fn publish(&self, id: &str, body: &str) -> Value {
        self.call("PublishDocuments", json!({"drafts": [{"id": id, "body": body}], "supersede": true}))["documents"][0]
            .clone()
    }

    /// An item whose card has four facts.
    pub fn item(&self, id: &str, stock: i32) {
        self.publish(id, CARD);
        self.call("AdjustStock", json!({"item_id": id, "delta": stock, "idempotency_key": "first"}));
    }

    pub fn available(&self, item: &str) -> Value {
        self.call("Read", json!({"document_id": item}))["stock"]["available"].clone()
    }

    pub fn run(&self, rules: Value) -> Run {
        let started = self.call("StartRun", json!({"rules": rules}));
        Run { id: text(&started["run"]["id"]).to_owned(), token: text(&started["token"]).to_owned(), api: self.clone() }
    }
}

/// Calls in one run, with the key.
pub struct Run {
    pub id: String,
    pub token: String,
    api: Api,
}

impl Run {
    pub fn attempt(&self, name: &str, request: Value) -> Result<Value, Error> {
        self.api.attempt(name, with(&request, json!({"run_id": self.id})))
    }

    #[track_caller]
    pub fn call(&self, name: &str, request: Value) -> Value {
        self.attempt(name, request).unwrap()
    }

    #[track_caller]
    pub fn reason(&self, name: &str, request: Value) -> Reason {
        self.attempt(name, request).unwrap_err().reason
    }

    /// Returns the document's facts.
    pub fn read(&self, id: &str) -> Value {
        self.call("Read", json!({"document_id": id}))["facts"].clone()
    }

    pub fn reserve(&self, item: &str, quantity: u32) -> Value {
        self.call("Reserve", json!({"item_id": item, "quantity": quantity}))
    }

    pub fn begin(&self, tool: &str, arguments: Value) -> Value {
        let key = uuid::Uuid::now_v7().to_string();
        self.call("BeginAction", json!({"tool": tool, "arguments_json": arguments.to_string(), "idempotency_key": key}))
            ["action"]
            .clone()
    }

    pub fn end(&self, action: &Value, state: &str, result: &str) -> Value {
        let request = json!({"action_id": action["id"], "state": format!("ACTION_STATE_{state}"), "result": result});
        self.call("EndAction", request)["action"].clone()
    }

    pub fn act(&self, tool: &str, arguments: Value, state: &str, result: &str) -> Value {
        self.end(&self.begin(tool, arguments), state, result)
    }

    #[track_caller]
    pub fn finalize(&self, outcome: &str, rest: Value) -> Value {
        self.call("Finalize", with(&rest, json!({"outcome": format!("OUTCOME_{outcome}")})))
    }

    pub fn state(&self) -> Value {
        self.call("GetRun", json!({}))["run"].clone()
    }

    pub fn events(&self) -> Value {
        self.api.pages("GetRun", json!({"run_id": self.id}), "events")
    }

    /// The kind of each event, separated by spaces.
    pub fn record(&self) -> String {
        let kind = |event: &Value| {
            event
                .as_object()
                .unwrap()
                .keys()
                .find(|key| !["sequence", "time", "decision", "stock"].contains(&key.as_str()))
                .unwrap()
                .clone()
        };
        self.events().as_array().unwrap().iter().map(kind).collect::<Vec<_>>().join(" ")
    }
}
