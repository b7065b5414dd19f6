//! How a call ended whose result is an object.

use super::{
    Ending, Layer, MAX_DEPTH, Reader,
    error::CAUSES,
    members::{Member, Members, flag, word},
    text,
};
use crate::checks::{
    reply::{
        evidence::tool::Effect,
        lexicon::{Class, Group, Lexicon},
    },
    text::reading::literal,
};

/// What `timeout` exits with when it has ended a command.
const TIMEOUT_EXIT_CODE: i64 = 124;
/// An object with more members of its own is a whole record, and not a note on the call.
const FEW_MEMBERS: usize = 3;

impl Reader<'_> {
    pub(super) fn object(&self, members: &Members, depth: usize) -> Ending {
        let is_vouched_for =
            members.flag(Class::SuccessKey) == Some(true) || members.number(Class::ExitCodeKey) == Some(0);
        if let Some(ending) = self.items(members, is_vouched_for) {
            return ending;
        }
        let status = members.all(Class::StatusKey).find_map(|status| self.status(members, word(status)));
        if status != Some(Ending::Waiting) && self.reports_failure(members, is_vouched_for) {
            return if self.is_uncertain(members, depth) { Ending::Pending } else { Ending::Failed };
        }
        if let Some(ending) = status.or_else(|| members.listed.iter().find_map(|member| self.verdict(members, member)))
        {
            return ending;
        }
        // A success of the request says nothing of the thing that it made, such as a refund.
        let is_about_call = |member: &&Member| match member.value.starts_with('{') {
            true if self.changes() => member.key.is(Class::PayloadKey) || member.key.action.meets(self.verbs()),
            _ if self.changes() && member.value.starts_with('[') && member.key.is(Class::PayloadKey) => true,
            _ if is_vouched_for || members.has_id => false,
            _ if member.key.is(Class::PayloadKey) => members.is_envelope(),
            _ => member.key.is(Class::MessageKey) && (members.is_envelope() || (self.changes() && is_small(members))),
        };
        let says_success =
            members.all(Class::StatusKey).any(|status| self.lexicon.meaning(word(status)).is(Class::Success));
        let inner = members.listed.iter().filter(is_about_call);
        let inner = inner.filter(|member| !(says_success && member.key.is(Class::MessageKey)));
        let mut endings = inner.map(|member| self.read(member.value, depth + 1));
        endings.find(|ending| *ending != Ending::Succeeded).unwrap_or(Ending::Succeeded)
    }

    /// A batch's lists or counts of the items that failed and that were done.
    fn items(&self, members: &Members, is_vouched_for: bool) -> Option<Ending> {
        let is_items = |member: &&Member| member.value.starts_with(|c: char| matches!(c, '[' | '{' | '0'..='9'));
        let lists = || members.listed.iter().filter(is_items);
        let failed = lists().find(|member| member.key.is(Class::FailedItemsKey) && members.is_set(member.value))?;
        let done = lists().find(|member| member.key.is(Class::DoneItemsKey) || member.key.past.meets(self.verbs()));
        match done {
            _ if matches!(self.effect, Effect::Reads | Effect::Shell) => None,
            _ if is_vouched_for && failed.key.is(Class::ErrorKey) && !self.names_target(failed.value) => None,
            Some(done) if !members.is_set(done.value) => Some(Ending::Failed),
            // Without a list of what was done, `errors` are those of the call, or else a compiler's.
            None if failed.key.is(Class::ErrorKey) => None,
            None if !self.changes() => None,
            None if self.has_all_failed(members, failed.value, is_vouched_for) => Some(Ending::Failed),
            _ => Some(Ending::Partial(failed.value.to_owned())),
        }
    }

    /// For a result that lists only what failed.
    fn has_all_failed(&self, members: &Members, failed: &str, is_vouched_for: bool) -> bool {
        let count = failed.parse().unwrap_or_else(|_| literal::items(failed).count());
        let is_flagged = members.flag(Class::SuccessKey) == Some(false);
        (count >= self.arguments.items && (self.names_target(failed) || !is_vouched_for))
            || (is_flagged && self.arguments.items == 1)
    }

    fn names_target(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        self.arguments.targets.iter().any(|target| text.contains(target))
    }

    fn reports_failure(&self, members: &Members, is_vouched_for: bool) -> bool {
        let is_flagged = [Class::ErrorFlagKey, Class::TimedOutKey].iter().any(|&key| members.flag(key) == Some(true))
            || members.flag(Class::SuccessKey) == Some(false)
            || members.number(Class::SuccessKey) == Some(0);
        if is_flagged || is_vouched_for {
            return is_flagged;
        }
        let has_code = members.error_status().is_some()
            || members.number(Class::ExitCodeKey).is_some_and(|code| code != 0)
            || members.all(Class::ErrorCodeKey).any(|code| members.is_set(code));
        let is_named_code = |code| self.lexicon.classes(&Lexicon::name_words(word(code))).has(Class::Failure);
        let is_count =
            |member: &Member| member.key.is(Class::FailedItemsKey) && word(member.value).parse::<u64>().is_ok();
        members
            .listed
            .iter()
            .any(|member| member.key.is(Class::ErrorKey) && !is_count(member) && self.is_error(members, member.value))
            || (has_code && !members.has_id)
            || (members.is_envelope() && members.all(Class::CodeKey).any(is_named_code))
    }

    /// Some APIs always send an error object, and leave it blank or give it the code 0 on success.
    fn is_error(&self, members: &Members, value: &str) -> bool {
        match Members::of(self.lexicon, value) {
            Some(error) if error.is_envelope() && error.all(Class::CodeKey).next().is_some() => {
                error.all(Class::CodeKey).chain(error.all(Class::MessageKey)).any(|value| error.is_set(value))
            }
            _ => members.is_set(value),
        }
    }

    /// What a status such as `declined` or `requires_action` says of the call. `None` if it says nothing against it.
    fn status(&self, members: &Members, status: &str) -> Option<Ending> {
        let words = Lexicon::name_words(status);
        let classes = self.lexicon.classes(&words);
        let is_of_call = match self.effect {
            Effect::Changes(_) => true,
            Effect::Anything => members.is_envelope(),
            Effect::Reads | Effect::Shell => false,
        };
        if !is_of_call {
            return (words == "error" && !members.has_id).then_some(Ending::Failed);
        }
        // "Declined" is what `decline_invitation` is for, and "blocked" what an update may have asked for.
        let is_wanted = self.lexicon.tokens(&words).all(|word| word.meaning.past.meets(self.verbs()))
            || self.arguments.choices.iter().any(|choice| choice.eq_ignore_ascii_case(status));
        let is_in = |group| self.verbs().meets(self.lexicon.group(group));
        let (settles, is_note) = (is_in(Group::Settling), is_small(members));
        // A ticket that was made or changed has a status of its own, such as "waiting on customer".
        let is_of_effect = is_note || settles || !is_in(Group::Editing);
        match classes {
            _ if is_wanted => None,
            _ if classes.has(Class::Waiting) => is_of_effect.then_some(Ending::Waiting),
            _ if classes.has(Class::Interruption) => Some(Ending::Pending),
            _ if classes.has_any(&[Class::Failure, Class::Refusal, Class::UserRefusal]) => {
                (is_of_effect || classes.has(Class::ErrorLabel)).then_some(Ending::Failed)
            }
            _ if classes.has(Class::Undone) => {
                (is_of_effect && (settles || !is_in(Group::Undoing))).then_some(Ending::Failed)
            }
            _ if classes.has(Class::Underway) => (settles
                || (members.is_envelope() && self.changes() && !is_in(Group::Sending)))
            .then_some(Ending::Waiting),
            _ => None,
        }
    }

    /// What a member such as `"refunded": false`, `"dry_run": true` or `"requires_approval": true` says of the call.
    fn verdict(&self, members: &Members, Member { key, value }: &Member) -> Option<Ending> {
        if matches!(self.effect, Effect::Reads | Effect::Shell) {
            return None;
        }
        let is_own = key.past.meets(self.verbs()) && !self.arguments.unsets_flag;
        let is_note = is_small(members) && !members.has_id && (self.changes() || members.others <= 1);
        match flag(value) {
            Some(true) if key.is(Class::DryRunKey) => Some(Ending::Failed),
            Some(true) if is_note && key.is(Class::Waiting) => Some(Ending::Waiting),
            Some(true) if is_note && key.is(Class::Failure) && !is_own => Some(Ending::Failed),
            // Switching something off leaves it `"enabled": false`.
            Some(false) if is_own && !key.past.meets(self.lexicon.group(Group::Toggling)) => Some(Ending::Failed),
            Some(false) if is_note && key.is(Class::VerdictKey) && !self.arguments.unsets_flag => Some(Ending::Failed),
            None if key.is(Class::DoneCountKey) && *value == "0" => Some(Ending::Failed),
            None if is_own && is_note && *value == "0" => Some(Ending::Failed),
            _ => None,
        }
    }

    fn is_uncertain(&self, members: &Members, depth: usize) -> bool {
        let code = members.number(Class::CodeKey).filter(|code| (400..600).contains(code));
        if let Some(status) = members.error_status().or(code) {
            return text::is_uncertain_status(status);
        }
        let mut causes = CAUSES.iter().chain(&[Class::StatusKey]).flat_map(|&key| members.all(key));
        members.flag(Class::TimedOutKey) == Some(true)
            || members.number(Class::ExitCodeKey) == Some(TIMEOUT_EXIT_CODE)
            || causes.any(|cause| self.is_uncertain_cause(cause, depth + 1))
    }

    fn is_uncertain_cause(&self, cause: &str, depth: usize) -> bool {
        match Layer::of(self.lexicon, cause) {
            _ if depth > MAX_DEPTH => false,
            // A record that comes with the error is no cause of it.
            Layer::Object(members) => !members.has_id && self.is_uncertain(&members, depth),
            Layer::Wrapped(inner) => self.is_uncertain_cause(&inner, depth + 1),
            Layer::List(list) => literal::items(list).take(1).any(|first| self.is_uncertain_cause(first, depth + 1)),
            Layer::Text(error) => text::failure(self.lexicon, error) == Ending::Pending,
        }
    }
}

fn is_small(members: &Members) -> bool {
    members.others <= FEW_MEMBERS
}
