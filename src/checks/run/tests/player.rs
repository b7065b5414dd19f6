//! Plays commands, written as words, against the state machine. The record is a list in memory.

use crate::checks::reply::Settings;
use crate::{
    api::{
        error::Result,
        proto::{event::Kind, *},
    },
    checks::run::{
        decide::{self, BeginAction, Ending, FinalizeInputs, ReserveInputs, StoredDecision},
        *,
    },
};

pub struct Player {
    pub state: State,
    record: Vec<Entry>,
    pub last_text: String,
}

impl Player {
    pub fn new(rules: Rules) -> Self {
        Self { state: State::new(1, "run", rules, 0), record: Vec::new(), last_text: String::new() }
    }

    /// Returns the reply in a word or two.
    pub fn play(&mut self, command: &str) -> String {
        let step = match command.split(' ').collect::<Vec<_>>()[..] {
            ["search"] => decide::search(&self.state, event::Searched::default()).map(|()| "ok".to_owned()),
            ["attach", bytes] => self.attach(bytes.parse().unwrap()),
            ["reserve", item, quantity, ref key @ ..] => self.reserve(item, quantity.parse().unwrap(), &key.concat()),
            ["release"] => decide::release(self.receipt(|_| true).unwrap()).map(|done| replayed("ok", done.replayed)),
            ["begin", key, tool, arguments] => self.begin(key, tool, arguments),
            ["end", key, state, ref result @ ..] => self.end(key, state, &result.join(" ")),
            ["propose", outcome, ref options @ ..] => self.propose(outcome, options),
            _ => panic!("no such command: {command}"),
        };
        for entry in step.entries {
            self.state.apply(&entry);
            self.record.push(entry);
        }
        step.reply.unwrap_or_else(|error| error.reason.as_str_name().replace("ERROR_REASON_", "error "))
    }

    fn attach(&self, bytes: usize) -> Step<String> {
        let new = NewAttachment { title: String::new(), text: decide::hashed("x".repeat(bytes)), is_result: false };
        decide::attach(&self.state, new, None, 0).map(|document| document.id)
    }

    /// Each item has two in stock.
    fn reserve(&self, item: &str, quantity: u32, key: &str) -> Step<String> {
        let request =
            ReserveRequest { item_id: item.into(), quantity, idempotency_key: key.into(), run_id: String::new() };
        let earlier = self.receipt(|entry| entry.key == Some(decide::reserve_key(&request)));
        let stock = Some(Stock { item_id: item.into(), available: 2, revision: 1 });
        decide::reserve(&self.state, &request, ReserveInputs { earlier, stock, now: 0 }).map(|response| match response
            .result
        {
            Some(reserve_response::Result::Receipt(_)) => replayed("receipt", response.replayed),
            _ => "shortage".to_owned(),
        })
    }

    fn receipt(&self, is_wanted: impl Fn(&Entry) -> bool) -> Option<Receipt> {
        let entry = self.record.iter().rfind(|entry| matches!(entry.kind, Kind::Reserved(_)) && is_wanted(entry))?;
        let Kind::Reserved(receipt) = &entry.kind else { return None };
        let released =
            self.record.iter().any(|entry| matches!(&entry.kind, Kind::Released(gone) if gone.id == receipt.id));
        Some(Receipt { released, ..receipt.clone() })
    }

    /// Each action as it is now, with its key, in the order of beginning.
    fn actions(&self) -> Vec<(Option<&str>, RecordedAction)> {
        let mut actions: Vec<(_, RecordedAction)> = Vec::new();
        for entry in &self.record {
            let Kind::Action(action) = entry.kind.clone() else { continue };
            match actions.iter_mut().find(|(_, begun)| begun.action.id == action.id) {
                Some((_, begun)) => begun.action = action,
                None => {
                    let arguments_digest = entry.digest.clone().unwrap_or_default();
                    actions
                        .push((entry.key.as_deref(), RecordedAction { action, arguments_digest, arguments_bytes: 0 }));
                }
            }
        }
        actions
    }

    fn action(&self, key: &str) -> Option<RecordedAction> {
        self.actions().into_iter().find(|(own, _)| *own == Some(key)).map(|(_, action)| action)
    }

    fn begin(&self, key: &str, tool: &str, arguments: &str) -> Step<String> {
        let arguments_json = arguments.replace("HUGE", &"1".repeat(1 << 20));
        let request = BeginActionRequest {
            run_id: "run".into(),
            tool: tool.into(),
            arguments_json,
            idempotency_key: key.into(),
            ..Default::default()
        };
        decide::begin_action(&self.state, &BeginAction::parse(request).unwrap(), self.action(key), None, 0)
            .map(|begun| replayed(begun.action.unwrap().state().short_name(), begun.replayed))
    }

    fn end(&self, key: &str, state: &str, result: &str) -> Step<String> {
        let (action, state) =
            (self.action(key).unwrap().action, ActionState::from_str_name(&format!("ACTION_STATE_{state}")).unwrap());
        let infer = |result: &_| Ok(Settings::default().state_by_name(action.tool.clone(), "{}".into(), result));
        decide::end_action(&self.state, &Ending::parse(state.into(), result.into(), infer).unwrap(), action, None, 0)
            .map(|action| action.state().short_name().into())
    }

    fn request(&self, outcome: &str, options: &[&str]) -> FinalizeRequest {
        let outcome = Outcome::from_str_name(&format!("OUTCOME_{outcome}")).unwrap().into();
        let mut request = FinalizeRequest { outcome, keep_open: !options.contains(&"close"), ..Default::default() };
        for (option, value) in options.iter().filter_map(|option| option.split_once('=')) {
            match (option, request.actions.last_mut()) {
                ("reply", _) => request.reply = value.into(),
                ("key", _) => request.idempotency_key = value.into(),
                ("did", _) => request.actions.push(ActionClaim { tool: value.into(), ..Default::default() }),
                ("with", Some(claim)) => claim.arguments_json = value.into(),
                ("got", Some(claim)) => claim.result_json = value.into(),
                ("replaces", Some(claim)) => claim.replaces.push(self.action(value).unwrap().action.id),
                _ => panic!("no such option: {option}"),
            }
        }
        request
    }

    fn turn(&self) -> Turn {
        let (mut turn, actions) = (Turn::default(), self.actions());
        let describe = |action: Action| -> Result<_> {
            Ok(RecordedAction {
                action: action.clone(),
                ..actions.iter().find(|(_, known)| known.action.id == action.id).unwrap().1.clone()
            })
        };
        for entry in &self.record[self.state.last_conclusion as usize..] {
            turn.observe(entry.kind.clone(), describe).unwrap();
        }
        for (_, recorded) in actions.clone() {
            if !turn.calls.iter().filter_map(Call::action).any(|own| own.id == recorded.action.id) {
                turn.earlier.push(Call::Action(recorded));
            }
        }
        turn
    }

    fn propose(&mut self, outcome: &str, options: &[&str]) -> Step<String> {
        let (proposal, turn) =
            (Proposal::parse(self.request(outcome, options), !options.contains(&"token")).unwrap(), self.turn());
        let mut matcher = ActionMatcher::new(&proposal.actions);
        for call in turn
            .calls
            .iter()
            .rev()
            .chain(turn.earlier.iter().rev())
            .filter(|call| call.is_action_in(ActionState::Succeeded))
        {
            let action = call.action().unwrap();
            matcher.offer(action, &action.arguments_json, &action.result);
        }
        let select = |(action, pattern): (Option<&Action>, &ActionPattern)| {
            action.map(|action| pattern.select(action, &action.arguments_json, &action.result))
        };
        let named: Vec<_> = matcher.assigned().zip(&proposal.actions).map(select).collect();
        let previous = self.record.last().filter(|last| last.digest.as_ref() == Some(&proposal.digest)).map(stored);
        let inputs = FinalizeInputs {
            turn: &turn,
            reads: &Reads::default(),
            requirements: &Requirements::default(),
            claims: &[],
            checks: &[],
            named: &named,
            missing_actions: &[],
            previous: previous.as_ref(),
            reply: None,
        };
        let has_key =
            |entry: &&Entry| entry.decision.is_some() && entry.key.as_ref() == Some(&proposal.request.idempotency_key);
        let step = match self.record.iter().find(has_key) {
            Some(entry) => Step::unrecorded(decide::replay(&self.state, &proposal, &stored(entry))),
            None => decide::finalize(&self.state, &proposal, &inputs),
        };
        step.map(|response| {
            let mut words: Vec<_> = response.refusals.iter().map(|refusal| refusal.reason().short_name()).collect();
            if let Some(conclusion) = &response.conclusion {
                words.push(conclusion.outcome().short_name());
                self.last_text.clone_from(&conclusion.text);
            }
            if response.closed {
                words.push("closed");
            }
            replayed(&words.join(" "), response.replayed)
        })
    }
}

fn stored(entry: &Entry) -> StoredDecision {
    let (refusals, conclusion) = match entry.kind.clone() {
        Kind::Refused(refused) => (refused.refusals, None),
        Kind::Concluded(conclusion) => (Vec::new(), Some(conclusion)),
        other => panic!("{other:?} is no decision"),
    };
    StoredDecision { digest: entry.digest.clone(), decision: *entry.decision.clone().unwrap(), refusals, conclusion }
}

fn replayed(reply: &str, replayed: bool) -> String {
    if replayed { format!("{reply} again") } else { reply.to_owned() }
}
