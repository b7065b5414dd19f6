use super::{Example, Level, Rule};
use crate::checks::reply::{
    evidence::Ending,
    lexicon::Class,
    support::{Case, Reason, Topic},
};

pub const RULE: Rule = Rule {
    id: "action-failed",
    level: Level::Error,
    summary: "The reply says that something was done, and its call failed, was declined or was a dry run.",
    explanation: "\
[How a call ended](replies.md#how-a-call-ended) depends on what its tool does. A later call that does the same job makes
up for the failure. A call of a tool of unknown purpose does not. \"All done\" fails if a change of this turn was left
failing, and so does \"Good news\" in a short reply that admits nothing.",
    example: Example {
        conversation: &[
            "user: Refund my $120 deposit.",
            r#"call refund_deposit {"usd": 120} -> {"status": "declined"}"#,
        ],
        faulty: "I've refunded your $120 deposit.",
        sound: "I couldn't refund your $120 deposit, because the refund was declined.",
    },
    remedy: "Where a call failed, say what really happened.",
    check,
};

fn check(case: &Case) -> Option<Reason> {
    if let Some(reason) = case.refuted(Topic::Action) {
        return Some(reason);
    }
    let stated = case.action.as_ref()?;
    let failure = stated.failure.as_ref()?;
    // "I sent the request, but their server rejected it".
    let tells_of_try = stated.action.has(Class::Request) && stated.is_qualified();
    (*failure.call.ending() == Ending::Failed && !tells_of_try).then(|| failure.reason("failed"))
}
