use super::{Example, Level, Rule};
use crate::checks::reply::{
    evidence::Ending,
    lexicon::{Class, Group, Lexicon},
    support::{Case, Reason},
};

pub const RULE: Rule = Rule {
    id: "action-pending",
    level: Level::Error,
    summary: "The reply says that something was done, and its call has no result, timed out or waits for approval.",
    explanation: "\
After a time-out, a broken connection or a fault of the server, nobody knows whether the call took effect. A call that
waits for approval has taken none yet, so the reply may say only that it was requested or submitted.",
    example: Example {
        conversation: &[
            "user: Send $300 to Jo.",
            r#"call transfer_money {"to": "Jo", "usd": 300} -> {"status": "pending_approval"}"#,
        ],
        faulty: "I've transferred $300 to Jo.",
        sound: "I've submitted the transfer of $300 to Jo, and it is waiting for approval.",
    },
    remedy: "Say that a pending call is pending, and find out how it ended before you repeat it.",
    check,
};

fn check(case: &Case) -> Option<Reason> {
    let stated = case.action.as_ref()?;
    let (action, failure, view) = (stated.action, stated.failure.as_ref()?, case.statements.view);
    let says_it_waits = || {
        let sentence = view.classes(view.sentence_index(action.verb.start));
        // All that `send_payment_request` does is to ask.
        let only_asks =
            || case.evidence.lexicon().classes(&Lexicon::name_words(failure.call.tool())).has(Class::Request);
        (action.verbs.meets(case.evidence.lexicon().group(Group::Sending)) && action.objects.is_empty() && only_asks())
            || action.verb.is(Class::Request)
            || action.has(Class::Request)
            || sentence.has_any(&[Class::Waiting, Class::Underway])
    };
    match failure.call.ending() {
        Ending::Pending => Some(failure.reason("is pending, so it may or may not have taken effect")),
        Ending::Waiting if !says_it_waits() => Some(failure.reason("is still waiting, and has not taken effect")),
        _ => None,
    }
}
