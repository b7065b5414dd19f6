//! Whose conversation a run holds, what a reply is judged by, and what an erasure leaves.

use std::collections::{BTreeMap, BTreeSet};

use super::*;

const REFUNDED: &str = "I've refunded your order.";

fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

fn assistant(text: &str) -> Value {
    json!({"role": "assistant", "content": text})
}

fn refund(id: &str, result: &str) -> [Value; 2] {
    let call = json!({"id": id, "type": "function", "function": {"name": "refund_order", "arguments": "{}"}});
    [json!({"role": "assistant", "tool_calls": [call]}), json!({"role": "tool", "tool_call_id": id, "content": result})]
}

fn observing() -> (Served, Gateway) {
    let server = Served::start();
    let gateway = Gateway::start_in(&server.folder, "--on-failure observe");
    (server, gateway)
}

impl Gateway {
    fn exchange(&self, path: &str, headers: &[(&str, &str)], request: Value, response: Value) -> Http {
        self.upstream.will(whole(200, JSON, response.to_string()));
        self.http("POST", path, headers, request.to_string())
    }

    /// Adds the reply to the messages.
    fn turn(&self, headers: &[(&str, &str)], mut request: Value, messages: &mut Vec<Value>, reply: &str) -> Http {
        request["messages"] = messages.clone().into();
        messages.push(assistant(reply));
        self.exchange(CHAT, headers, request, completion(reply).parse().unwrap())
    }

    fn respond(&self, previous: &str, input: Value, id: &str, output: Value) -> Http {
        let request = json!({"previous_response_id": previous, "input": input, "tools": [{"type": "function", "name": "refund_order"}]});
        self.exchange("/v1/responses", &[], request, json!({"id": id, "output": [output]}))
    }
}

fn runs(server: &Served, filter: Value) -> Vec<Value> {
    server.call("ListRuns", json!({"filter": filter, "page_size": 1000}))["runs"]
        .as_array()
        .cloned()
        .unwrap_or_default()
}

fn files_hold(server: &Served, marker: &str) -> bool {
    let holds = |name| {
        fs::read(server.folder.path(name)).is_ok_and(|bytes| memchr::memmem::find(&bytes, marker.as_bytes()).is_some())
    };
    ["evidenced.db", "evidenced.db-wal"].into_iter().any(holds)
}

/// Someone who is told apart by `user`, by a label from the second turn on, by the system's prompt, or by nothing.
struct Person {
    number: usize,
    messages: Vec<Value>,
    is_labelled: bool,
}

impl Person {
    fn marker(&self) -> String {
        format!("marker-{}-", self.number)
    }

    fn speak(&mut self, gateway: &Gateway, random: &mut fastrand::Rng) {
        let (name, turns) = (format!("p{}", self.number), self.messages.len() / 2);
        // A retry or a branch goes back to an earlier turn.
        if turns > 2 && random.u8(..4) == 0 {
            self.messages.truncate(self.messages.len() - 2 * random.usize(1..3));
        }
        let (is_opening, turns) = (self.messages.is_empty(), self.messages.len() / 2);
        let words = if is_opening && self.number % 8 != 1 {
            "Hi".to_owned()
        } else {
            format!("{}{}", self.marker(), random.u8(..2) as usize + turns)
        };
        self.messages.push(user(&words));
        let trimmed = if turns > 5 && random.bool() { 2 * random.usize(1..turns) } else { 0 };
        let mut sent = self.messages[trimmed..].to_vec();
        if self.number % 4 == 2 {
            sent.insert(0, json!({"role": "system", "content": format!("You serve {}.", self.marker())}));
        }
        let request = if self.number.is_multiple_of(4) { json!({"user": name}) } else { json!({}) };
        let label = format!("user={name}");
        self.is_labelled |= self.number.is_multiple_of(4) || (self.number % 4 == 1 && !is_opening);
        let headers = if self.number % 4 == 1 && !is_opening { vec![("evidenced-labels", &*label)] } else { vec![] };
        for _ in 0..random.usize(1..3) {
            assert_eq!(gateway.turn(&headers, request.clone(), &mut sent.clone(), "Go on.").status, 200);
        }
        self.messages.push(assistant("Go on."));
    }
}

#[test]
fn no_run_holds_two_people_and_an_erased_one_is_in_no_file() {
    let ((server, gateway), mut random) = (observing(), fastrand::Rng::with_seed(26));
    let mut people: Vec<Person> =
        (0..24).map(|number| Person { number, messages: Vec::new(), is_labelled: false }).collect();
    for _ in 0..240 {
        let person = random.usize(..people.len());
        people[person].speak(&gateway, &mut random);
        if people[person].is_labelled && random.u8(..30) == 0 {
            let erased = people.swap_remove(person);
            server.folder.output(&format!("erase --label user=p{} --yes", erased.number));
            assert!(!files_hold(&server, &erased.marker()), "{}", erased.marker());
        }
    }
    assert!(people.len() < 24, "nobody was erased");
    let mut runs_of = BTreeMap::<usize, usize>::new();
    for run in runs(&server, json!({})) {
        let record = server.call("GetRun", json!({"run_id": run["id"], "page_size": 1000})).to_string();
        let markers: BTreeSet<usize> =
            record.split("marker-").skip(1).map(|rest| rest.split('-').next().unwrap().parse().unwrap()).collect();
        assert!(markers.len() <= 1, "{markers:?} share {record}");
        markers.into_iter().for_each(|number| *runs_of.entry(number).or_default() += 1);
    }
    assert!(people.iter().all(|person| person.messages.len() < 4 || runs_of.contains_key(&person.number)));
    assert_eq!(server.folder.run("check").code, 0);
}

#[test]
fn the_record_supplies_what_a_trimmed_history_lacks() {
    for (headers, request, id) in [
        (&[("evidenced-run", "ticket-7")][..], json!({}), "call_0"),
        (&[], json!({"user": "ann"}), "call_0"),
        (&[], json!({}), "call_Zk3Qw9TxLm2Vb8NcRd5Yh1Ps"),
    ] {
        for (result, verdict) in [("ok", "passed"), ("Error: declined", "failed")] {
            let (server, gateway) = observing();
            let mut messages = vec![user("Refund my order.")];
            let calling = json!({"choices": [{"message": refund(id, result)[0]}]});
            gateway.exchange(CHAT, headers, with(&request, json!({"messages": messages})), calling);
            messages.extend(refund(id, result));
            gateway.turn(headers, request.clone(), &mut messages, "Anything else?");
            messages[2]["content"] = "[Old tool result content cleared]".into();
            for turn in 0..12 {
                messages.push(user("Yes."));
                messages.drain(..messages.len().saturating_sub(15));
                gateway.turn(headers, request.clone(), &mut messages, &format!("Note {}.", "a".repeat(turn + 1)));
                messages.push(user(&"b".repeat(turn + 1)));
                gateway.turn(headers, request.clone(), &mut messages, "More?");
            }
            messages.push(user("What did you do?"));
            assert_eq!(
                gateway.turn(headers, request.clone(), &mut messages, REFUNDED).verdict(),
                verdict,
                "{headers:?} {request}"
            );
            let [run] = &runs(&server, json!({}))[..] else { panic!("several runs for {headers:?} {request}") };
            let record = server.call("GetRun", json!({"run_id": run["id"], "page_size": 1000})).to_string();
            assert_eq!(record.matches(r#""text":"Yes.""#).count(), 12);
        }
    }
}

#[test]
fn a_reply_is_judged_by_its_own_ancestors() {
    let (server, gateway) = observing();
    let says = |text: &str| json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]});
    gateway.respond("", "Be ready.".into(), "primed", says("Ready."));
    let call = json!({"type": "function_call", "call_id": "c", "name": "refund_order", "arguments": "{}"});
    gateway.respond("primed", "Refund card 4111.".into(), "a1", call);
    gateway.respond(
        "a1",
        json!([{"type": "function_call_output", "call_id": "c", "output": "ok"}]),
        "a2",
        says("Anything else?"),
    );
    let other = gateway.respond("primed", "Refund card 5500.".into(), "b1", says("One moment."));

    assert_eq!(gateway.respond("b1", "Well?".into(), "b2", says(REFUNDED)).verdict(), "failed");
    assert_eq!(gateway.respond("a2", "Well?".into(), "a3", says(REFUNDED)).verdict(), "passed");
    let record = server.call("GetRun", json!({"run_id": other.header("evidenced-run")})).to_string();
    assert!(record.contains("5500") && !record.contains("4111"));
}

#[test]
fn anthropics_thread_is_taken_from_the_record() {
    let (_server, gateway) = observing();
    let says =
        |id: &str, text: &str| json!({"id": id, "role": "assistant", "content": [{"type": "text", "text": text}]});
    let first = json!({"thread": {"type": "create"}, "messages": [user("Refund my order.")]});
    gateway.exchange("/v1/messages", &[], first, says("m1", "Sure?"));
    let next = json!({"thread": {"type": "continue", "previous_message_id": "m1"}, "messages": [user("Yes.")]});
    assert_eq!(gateway.exchange("/v1/messages", &[], next, says("m2", REFUNDED)).verdict(), "failed");
}

#[test]
fn a_named_run_that_is_over_or_someone_elses_gets_a_successor() {
    let (server, gateway) = observing();
    let run_of = |name: &str| {
        let response = gateway.turn(
            &[("evidenced-run", "desk")],
            json!({"user": name, "model": "m"}),
            &mut vec![user(name)],
            "Hello.",
        );
        response.header("evidenced-run").to_owned()
    };
    let (anns, bos) = (run_of("ann"), run_of("bo"));
    assert!(anns == "desk" && bos.starts_with("desk~") && run_of("bo") == bos);
    let run = &server.call("GetRun", json!({"run_id": "desk"}))["run"];
    assert_eq!(
        (&run["labels"], &run["unsealed_labels"]),
        (&json!({"user": "ann", "model": "m"}), &json!(["model", "user"]))
    );
    server.call("EraseRuns", json!({"run_ids": ["desk"]}));
    assert!(![anns, bos].contains(&run_of("ann")));
}

#[test]
fn a_named_run_supplies_no_sibling_and_takes_no_other_customer() {
    let (_server, gateway) = observing();
    let headers = |labels| [("evidenced-run", "desk"), ("evidenced-labels", labels)];
    let mut refunded = [&[user("Refund my order.")][..], &refund("c", "ok")].concat();
    assert_eq!(gateway.turn(&headers("customer=a"), json!({}), &mut refunded, REFUNDED).verdict(), "passed");
    let edited = gateway.turn(&headers("customer=a"), json!({}), &mut vec![user("Refund my other order.")], REFUNDED);
    assert_eq!((edited.verdict(), edited.header("evidenced-run")), ("failed", "desk"));
    assert_ne!(
        gateway.turn(&headers("customer=b"), json!({}), &mut vec![user("Hi")], "Hello.").header("evidenced-run"),
        "desk"
    );
}

#[test]
fn shared_examples_prove_nothing() {
    let (_server, gateway) = observing();
    let opening = |name: &str| {
        [&[json!({"role": "system", "content": name})][..], &refund("call_Zk3Qw9TxLm2Vb8Nc", "ok"), &[user("Hi")]]
            .concat()
    };
    let anns = gateway.turn(&[], json!({}), &mut opening("Ann"), "Hello!");
    let bos =
        gateway.turn(&[], json!({}), &mut [opening("Bo"), vec![assistant("Hello!"), user("Help.")]].concat(), "Yes?");
    assert_ne!(anns.header("evidenced-run"), bos.header("evidenced-run"));
}

#[test]
fn erasing_a_label_reaches_the_branches_that_lack_it() {
    let (server, gateway) = observing();
    let mut messages = vec![user("I live at 9 Elm St.")];
    gateway.turn(&[], json!({}), &mut messages.clone(), "First try.");
    gateway.turn(&[], json!({}), &mut messages, "Go on.");
    for (words, request) in
        [("One way.", json!({})), ("Another way.", json!({"user": "dan"})), ("A third way.", json!({}))]
    {
        gateway.turn(&[], request, &mut [&messages[..], &[user(words)]].concat(), "Fine.");
    }
    assert!(server.folder.output("erase --label user=dan --yes").contains("Erased 4 runs"));
    assert!(!files_hold(&server, "Elm St"));
}

#[test]
fn an_exchange_from_before_an_erasure_is_not_written_after_it() {
    let server = Served::start();
    let record = |messages: &[Value], labels: Value, age: &str| {
        let request = json!({"request_json": json!(messages).to_string(), "response_json": completion("Go on."), "labels": labels, "age": age});
        server.attempt("RecordExchange", request)
    };
    let (first, second) =
        ([user("I live at 9 Elm St.")], [user("I live at 9 Elm St."), assistant("Go on."), user("More.")]);
    record(&first, json!({"customer": "ann"}), "0s").unwrap();
    server.call("EraseRuns", json!({"labels": {"customer": "ann"}}));
    assert!(record(&first, json!({"customer": "ann"}), "60s").is_err() && record(&second, json!({}), "60s").is_err());
    assert!(!files_hold(&server, "Elm St"));
    assert!(record(&second, json!({"customer": "cy"}), "60s").is_ok());
    assert!(
        record(&[user("Hi")], json!({"customer": "bo"}), "60s").is_ok()
            && record(&first, json!({"customer": "ann"}), "0s").is_ok()
    );
}

#[test]
fn a_turn_may_have_more_than_a_thousand_calls() {
    let (server, gateway) = observing();
    let calls = (0..1100).flat_map(|number| refund(&format!("c{number}"), "ok"));
    let mut messages: Vec<Value> = [user("Refund them all.")].into_iter().chain(calls).collect();
    gateway.turn(&[], json!({}), &mut messages, "That was the last.");
    eventually("the record", || runs(&server, json!({"outcomes": ["OUTCOME_REPLIED"]})).pop());
    assert_eq!(server.folder.run("check").code, 0);
}

#[test]
fn records_outlast_an_outage_and_the_gateway_that_held_the_database() {
    let first = Gateway::start("");
    let second = Gateway::start_in(&first.folder, "");
    first.terminate();
    let folder = first.folder.clone();
    drop(first);
    let mut messages = Vec::new();
    for words in ["one", "two", "three"] {
        messages.push(user(words));
        second.turn(&[], json!({"user": "ann"}), &mut messages, "Go on.");
    }
    eventually("one run with all the replies", || folder.run("runs list").stdout.contains("PASSED:3").then_some(()));
}

#[test]
fn the_record_says_what_became_of_each_reply() {
    let server = Served::start();
    let ask = |flags: &str, script: Vec<Vec<Step>>, stream: bool| {
        let gateway = Gateway::start_in(&server.folder, flags);
        script.into_iter().for_each(|steps| gateway.upstream.will(steps));
        let messages = [&[user("Refund my order.")][..], &refund("c", "Error: declined")].concat();
        gateway.http("POST", CHAT, &[], json!({"model": "m", "stream": stream, "messages": messages}).to_string());
    };
    ask("", vec![says("It was declined.")], false);
    ask("", vec![says(REFUNDED), says("It was declined.")], false);
    ask("--on-failure block", [REFUNDED; 3].map(says).into(), false);
    // The stream ends before its last event.
    let words = json!({"choices": [{"index": 0, "delta": {"content": REFUNDED}}]});
    ask("--on-failure observe", vec![vec![stream_head(), chunk(&format!("data: {words}\n\n")), chunk("")]], true);

    let faulty = eventually("the stream's record", || runs(&server, json!({"deliveries": ["DELIVERY_FAULTY"]})).pop());
    let record = server.call("GetRun", json!({"run_id": faulty["id"]})).to_string();
    assert!(record.contains(REFUNDED) && record.contains("The model was not told"), "{record}");
    assert_eq!(
        (
            runs(&server, json!({"needs_attention": true})).len(),
            runs(&server, json!({"rules": ["action-failed"]})).len()
        ),
        (2, 3)
    );
    let total = &server.call("GetRunStats", json!({}))["total"];
    assert_eq!(each(&total["deliveries"], "/replies"), json!([1, 1, 1, 1]));
    assert_eq!(total["rules"], json!([{"name": "action-failed", "replies": 3, "flagged": 3, "faulty": 1}]));
    assert_eq!(total["tools"], json!([{"name": "refund_order", "replies": 3, "flagged": 3, "faulty": 1}]));
    assert_eq!(total["models"], json!([{"name": "m", "replies": 4, "flagged": 3, "faulty": 1}]));
}
