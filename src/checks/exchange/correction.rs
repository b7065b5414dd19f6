//! A response that failed, while the model is asked to correct it.

use std::collections::HashSet;

use serde_json::{Result, Value};

use super::{
    Api, Policy,
    body::Body,
    calls,
    json::{add_usage, set},
    parts::{Choice, Kind},
    response::{Checked, ModelResponse},
    retry::{self, Round},
};
use crate::{
    api::proto::CheckReplyResponse,
    checks::transcript::{Call, Conversation, Item, Reply, notice},
};

const NO_TOOLS: &str = "Tools are switched off for this reply, so answer in words alone.";
const CALLS_KEPT: &str = "The tool calls that came with your reply will be made after it, and have no results yet.";
const CALLS_ALLOWED: &str = "If you only talked about a call that should be made, you may make it now instead.";
const CALL_REFUSED: &str = "The last try called a tool that it may not call, and the call was not passed on.";
const NO_WORDS: &str = "The last try had no words.";

pub struct Correction {
    api: Api,
    request: Body,
    /// The request's conversation, and what the vendor's tools returned in the first response.
    seen: Conversation,
    /// The tools that a try may call.
    allowed: HashSet<String>,
    first: Value,
    usage: Value,
    slots: Vec<Slot>,
    rounds: Vec<Round>,
}

/// One choice of the first response.
struct Slot {
    first: Choice,
    /// The first response's own words.
    claims: Vec<Reply>,
    /// What would be delivered now.
    current: Choice,
    checked: Checked,
}

impl Correction {
    pub fn new(
        api: Api,
        policy: &Policy,
        request_json: &str,
        mut seen: Conversation,
        response: ModelResponse,
        checks: Vec<Checked>,
    ) -> Result<Self> {
        let request: Body = serde_json::from_str(request_json)?;
        let first: Value = serde_json::from_str(&response.json)?;
        for added in response.choices {
            let is_observed = |item: &Item| !matches!(item, Item::Reply(_) | Item::Call(Call { result: None, .. }));
            seen.tools.extend(added.tools);
            seen.items.extend(added.items.into_iter().filter(is_observed));
        }
        let slot = |(first, checked): (Choice, Checked)| {
            let claims = checked.replies.iter().map(|(reply, _)| reply.clone()).collect();
            Slot { current: first.clone(), first, claims, checked }
        };
        let slots: Vec<Slot> = Choice::all(api, &first).into_iter().zip(checks).map(slot).collect();
        let Some(failed) = slots.iter().find(|slot| !slot.checked.passed()) else {
            return Err(serde::de::Error::custom("it is in the form of another API"));
        };
        let may_call = policy.allow_calls && slots.iter().all(|slot| slot.first.count(Kind::Call) == 0);
        let allowed = if may_call { calls::unused_tools(&policy.settings, &request, &seen) } else { HashSet::new() };
        let rounds = vec![round(failed, failed.first.clone(), &allowed)];
        Ok(Self { api, request, seen, allowed, usage: first["usage"].clone(), first, slots, rounds })
    }

    pub fn is_corrected(&self) -> bool {
        self.failed().next().is_none()
    }

    pub fn next_request(&self) -> Result<Vec<u8>> {
        let mut body = self.request.clone();
        calls::restrict(self.api, &mut body, &self.seen, &self.allowed)?;
        retry::append(self.api, &mut body, &self.rounds)?;
        if self.slots.len() > 1 {
            body.set("n", self.failed().count())?;
        }
        serde_json::to_vec(&body)
    }

    /// Judges a try, and lets each of its choices stand in for one that failed. Returns their checks.
    pub fn take(&mut self, policy: &Policy, response: ModelResponse) -> Result<Vec<Checked>> {
        let value: Value = serde_json::from_str(&response.json)?;
        add_usage(&mut self.usage, &value["usage"]);
        let failed: Vec<usize> = (0..self.slots.len()).filter(|&index| !self.slots[index].checked.passed()).collect();
        let (mut checks, mut next_round) = (Vec::new(), None);
        for ((choice, mut added), index) in Choice::all(self.api, &value).into_iter().zip(response.choices).zip(failed)
        {
            for item in &mut added.items {
                if let Item::Reply(reply) = item {
                    reply.has_calls |= self.slots[index].first.count(Kind::Call) > 0;
                }
            }
            let mut checked = Checked::of(&policy.settings, &self.seen, &added);
            match self.objection(policy, &self.slots[index], &choice, &added, &checked) {
                Some(objection) => {
                    self.repeat_round(choice, objection);
                    refuse(&mut checked, objection);
                }
                None => {
                    let slot = &mut self.slots[index];
                    (slot.current, slot.checked) = (slot.first.corrected_by(&choice), checked.clone());
                    if !checked.passed() && next_round.is_none() {
                        next_round = Some(round(slot, choice, &self.allowed));
                    }
                }
            }
            checks.push(checked);
        }
        self.rounds.extend(next_round);
        Ok(checks)
    }

    /// Why no part of this try can be delivered.
    fn objection(
        &self,
        policy: &Policy,
        slot: &Slot,
        choice: &Choice,
        added: &Conversation,
        checked: &Checked,
    ) -> Option<&'static str> {
        let made: Vec<&Call> = calls::calls(&added.items).collect();
        let count = choice.count(Kind::Call) + choice.count(Kind::VendorsCall);
        if count == 0 && made.is_empty() {
            return if checked.replies.is_empty() { Some(NO_WORDS) } else { None };
        }
        let is_allowed = count == made.len()
            && checked.passed()
            && made.iter().all(|call| !call.is_vendors && call.result.is_none() && self.allowed.contains(&call.tool))
            && calls::were_talked_about(&policy.settings, &self.seen, &slot.claims, &made);
        if is_allowed { None } else { Some(CALL_REFUSED) }
    }

    /// A refused try is not shown to the model, which is asked the same again and told why.
    fn repeat_round(&mut self, refused: Choice, objection: &str) {
        if let Some(last) = self.rounds.last_mut() {
            last.refused = Some(refused);
            if !last.feedback.ends_with(objection) {
                last.feedback.extend([" ", objection]);
            }
        }
    }

    fn failed(&self) -> impl Iterator<Item = &Slot> {
        self.slots.iter().filter(|slot| !slot.checked.passed())
    }

    /// What could not be confirmed, for an error's message.
    pub fn faults(&self) -> String {
        notice::list(&self.failed().flat_map(|slot| slot.checked.faults()).collect::<Vec<_>>())
    }

    /// The response to deliver, with a notice on each choice that still fails. `None` if one cannot carry it.
    pub fn finish(self) -> Option<Value> {
        let formats = [
            &self.request.value("response_format"),
            &self.request.value("text")["format"],
            &self.request.value("output_config")["format"],
            &self.request.value("output_format"),
        ];
        let is_structured = formats.iter().any(|format| format.is_object() && format["type"] != "text");
        let mut choices = Vec::new();
        for Slot { mut current, checked, .. } in self.slots {
            if !checked.passed() {
                let notice = notice::write(checked.last_text(), &checked.faults());
                if is_structured || checked.is_json || !current.append(&notice) {
                    return None;
                }
            }
            choices.push(current);
        }
        // A response of the Responses API repeats these from its request.
        let echoed = ["tools", "tool_choice", "parallel_tool_calls", "previous_response_id", "background"]
            .map(|key| (key, self.first.get(key).cloned()));
        let mut response = Choice::join(choices, self.first);
        for (key, value) in echoed {
            if let Some(value) = value {
                set(&mut response, key, value);
            }
        }
        if !self.usage.is_null() {
            set(&mut response, "usage", self.usage);
        }
        Some(response)
    }
}

fn round(slot: &Slot, choice: Choice, allowed: &HashSet<String>) -> Round {
    let mut sentences = vec![slot.checked.feedback()];
    if slot.first.count(Kind::Call) > 0 {
        sentences.push(CALLS_KEPT.to_owned());
    }
    sentences.push(if allowed.is_empty() { NO_TOOLS } else { CALLS_ALLOWED }.to_owned());
    Round { choice, feedback: sentences.join(" "), refused: None }
}

/// Has the record show a try as failed, whatever its words.
fn refuse(checked: &mut Checked, objection: &str) {
    if checked.replies.is_empty() {
        checked.replies.push(Default::default());
    }
    for (_, check) in &mut checked.replies {
        check.passed = false;
        check.feedback = format!("{} {objection}", CheckReplyResponse::FEEDBACK_MARK);
    }
}
