//! Replies, and what AppendMessages records.

use super::{
    decisions::{Conversation, check},
    fixture::{FACTS, action, card},
    only,
};
use crate::{
    api::proto::{ActionState::*, event::Kind, *},
    audit::Check,
};

const REPLY: &str = "👍 退 $80";

fn mention(status: MentionStatus) -> Mention {
    let [utf8, utf16, code_points] = [9, 5, 4].map(|start| Some(Span { start, end: start + 3 }));
    Mention { text: "$80".into(), status: status.into(), utf8, utf16, code_points, ..Mention::default() }
}

impl Conversation {
    fn reply(&mut self, closes: bool) -> (&mut Conclusion, &mut Decision) {
        self.closed = closes;
        let (conclusion, decision) = self.conclude(Outcome::Replied, &[]);
        let proposal = decision.proposal.as_mut().unwrap();
        (conclusion.reply, proposal.reply, proposal.keep_open) = (REPLY.into(), REPLY.into(), !closes);
        (decision.closed, decision.required_actions_met, decision.required_claims_met) = (closes, closes, closes);
        decision.mentions.push(mention(MentionStatus::Observed));
        (conclusion, decision)
    }

    /// Without its arguments.
    fn append(&mut self, state: ActionState) {
        let id = format!("a{}", self.events.len());
        let in_state = |state| Action { appended: true, arguments_omitted: true, ..action(&id, "", state) };
        self.record(Kind::Action(in_state(Pending)), None);
        if state != Pending {
            self.record(Kind::Action(in_state(state)), None);
        }
        self.actions.push(in_state(state));
    }

    fn prompt(&mut self) {
        self.record(Kind::Prompt(Prompt { kind: PromptKind::User.into(), ..Prompt::default() }), None);
    }
}

#[test]
fn an_accepted_reply_is_the_proposals_and_so_are_its_mentions() {
    check(&[], |run| {
        run.append(Failed);
        run.append(Pending);
        run.reply(true);
    });
    check(&[], |run| run.reply(false).1.mentions[0].set_status(MentionStatus::Doubtful));
    check(&[Check::Decision], |run| run.reply(false).0.reply.push('0'));
    check(&[Check::Outcome, Check::Decision], |run| run.reply(false).0.reply.clear());
    let doctors: [fn(&mut Mention); 5] = [
        |mention| mention.set_status(MentionStatus::Unsupported),
        |mention| mention.set_status(MentionStatus::Unspecified),
        |mention| mention.text = "$12".into(),
        |mention| mention.utf16 = mention.code_points,
        |mention| mention.code_points = mention.utf16,
    ];
    for doctor in doctors {
        check(&[Check::Decision], |run| doctor(&mut run.reply(false).1.mentions[0]));
    }
}

#[test]
fn a_reply_is_blamed_exactly_if_a_mention_is_unsupported() {
    use {MentionStatus::*, RefusalReason::*};
    for (reason, status, kept, expected) in [
        (UnsupportedReply, Unsupported, REPLY, &[][..]),
        (UnsupportedReply, Unsupported, "👍", &[]),
        (UnsupportedReply, Unchecked, REPLY, &[Check::Decision]),
        (UnsupportedReply, Doubtful, REPLY, &[Check::Decision]),
        (NotObserved, Doubtful, REPLY, &[]),
        (NotObserved, Unsupported, REPLY, &[Check::Decision]),
    ] {
        check(expected, |run| {
            let outcome = Outcome::Replied.into();
            let decision = Decision {
                rules_version: 2,
                turn: 1,
                proposal: Some(FinalizeRequest { outcome, reply: kept.into(), ..Default::default() }),
                mentions: vec![mention(status)],
                abridged: kept != REPLY,
                ..Default::default()
            };
            let refusals = vec![Refusal { reason: reason.into(), ..Refusal::default() }];
            run.record(Kind::Refused(event::Refused { outcome, refusals }), Some(decision));
            run.steps += 1;
        });
    }
}

#[test]
fn the_reply_that_closes_a_run_makes_up_what_no_turn_has_delivered() {
    let claims =
        Rules { required_claims: vec![Claim { quote: FACTS[0].into(), ..Claim::default() }], ..Rules::default() };
    let refund = ActionClaim { tool: "refund".into(), ..ActionClaim::default() };
    let actions = Rules { required_actions: vec![refund], ..Rules::default() };
    let questions = Rules { questions: vec!["How long?".into()], ..Rules::default() };
    let inform: fn(&mut Conversation) = |run| {
        run.inform();
    };
    let answer: fn(&mut Conversation) = |run| {
        let (conclusion, decision) = run.reply(false);
        conclusion.answers.push(Answer { question: 1, ..Answer::default() });
        decision.proposal.as_mut().unwrap().answers = conclusion.answers.clone();
        decision.questions_answered = true;
    };
    for (rules, deliver, lack) in [
        (claims, inform, Check::Coverage),
        (actions, |run| run.append(Succeeded), Check::Outcome),
        (questions, answer, Check::Outcome),
    ] {
        for (is_delivered, closes, expected) in [(false, false, &[][..]), (false, true, &[lack]), (true, true, &[])] {
            check(expected, |run| {
                run.rules = rules.clone();
                if is_delivered {
                    deliver(run);
                }
                run.reply(closes).1.required_claims_met &= !is_delivered || lack != Check::Coverage;
            });
        }
    }
    check(&[Check::Decision], |run| run.reply(true).1.required_claims_met = false);
    check(&[Check::Decision], |run| run.reply(false).1.questions_answered = false);
}

#[test]
fn what_is_appended_needs_an_open_run_but_no_step_and_no_permission() {
    for (count, renews, expected) in [(999, false, &[][..]), (1000, false, &[Check::Steps]), (1000, true, &[])] {
        check(expected, |run| {
            (run.rules.max_steps, run.rules.tools) = (1, only(&[]));
            run.prompt();
            (0..count).for_each(|_| run.append(Succeeded));
            run.reply(false).1.renewed = renews;
            run.append(Succeeded);
        });
    }
    for append in [Conversation::prompt, |run: &mut Conversation| run.append(Pending)] {
        check(&[Check::Closing], |run| {
            run.reply(true);
            append(run);
        });
    }
}

#[test]
fn omitted_arguments_equal_no_others() {
    for (outcome, expected) in [(Outcome::Partial, &[][..]), (Outcome::Done, &[Check::Outcome])] {
        check(expected, |run| {
            run.append(Failed);
            run.append(Succeeded);
            run.conclude(outcome, &["a2"]);
        });
    }
}

#[test]
fn stock_is_shown_only_with_its_own_card() {
    for (event, item_id, expected) in
        [(0, card().id, &[][..]), (0, "tripod".into(), &[Check::Sequence]), (1, card().id, &[Check::Sequence])]
    {
        check(expected, |run| {
            run.inform();
            run.events[event].stock = Some(Stock { item_id, ..Stock::default() });
        });
    }
}
