//! The members by which an object tells how a call went.

use super::text;
use crate::checks::{
    reply::lexicon::{Class, Lexicon, Meaning},
    text::reading::literal,
};

/// Longer than any key or status that means something here.
const MAX_WORD_BYTES: usize = 40;
/// No real result has more members that mean something here. It bounds the work for one that repeats them.
const MAX_KEPT: usize = 64;
/// The keys that tell of the call, and not of a record.
const ENVELOPE: [Class; 14] = [
    Class::ErrorFlagKey,
    Class::SuccessKey,
    Class::VerdictKey,
    Class::TimedOutKey,
    Class::ErrorKey,
    Class::ErrorCodeKey,
    Class::MessageKey,
    Class::StatusKey,
    Class::HttpStatusKey,
    Class::CodeKey,
    Class::ExitCodeKey,
    Class::PayloadKey,
    Class::MetadataKey,
    Class::DryRunKey,
];

pub struct Member<'a> {
    pub key: &'a Meaning,
    /// Still unread.
    pub value: &'a str,
}

pub struct Members<'a> {
    lexicon: &'a Lexicon,
    pub listed: Vec<Member<'a>>,
    /// How many tell of something else than the call.
    pub others: usize,
    /// It has an identity of its own.
    pub has_id: bool,
}

impl<'a> Members<'a> {
    pub fn of(lexicon: &'a Lexicon, text: &'a str) -> Option<Self> {
        let mut members = Self { lexicon, listed: Vec::new(), others: 0, has_id: false };
        let mut is_json_rpc = false;
        let is_object = literal::visit_members(text, |name, value| {
            let key = lexicon.meaning_of_name(name);
            is_json_rpc |= name == "jsonrpc";
            members.has_id |= key.is(Class::IdKey);
            members.others += usize::from(!key.classes.has_any(&ENVELOPE) && !key.is(Class::IdKey));
            if key.is_listed() && members.listed.len() < MAX_KEPT {
                members.listed.push(Member { key, value });
            }
        });
        // JSON-RPC's `id` is only the request's.
        members.has_id &= !is_json_rpc;
        // `ValueError(code=1)` is an exception's line before it is an object.
        (is_object && (text.starts_with('{') || !text::names_exception(lexicon, text))).then_some(members)
    }

    pub fn all(&self, class: Class) -> impl Iterator<Item = &'a str> {
        self.listed.iter().filter(move |member| member.key.is(class)).map(|member| member.value)
    }

    pub fn flag(&self, class: Class) -> Option<bool> {
        self.all(class).find_map(flag)
    }

    pub fn number(&self, class: Class) -> Option<i64> {
        self.all(class).find_map(|value| word(value).parse().ok())
    }

    /// It holds nothing but word of how the call went, and what the call returned.
    pub fn is_envelope(&self) -> bool {
        self.others == 0 && !self.has_id
    }

    /// An HTTP status of 4xx or 5xx. A `code` could be anything, so it counts only in an envelope with a message.
    pub fn error_status(&self) -> Option<i64> {
        let has_message = self.is_envelope() && self.all(Class::MessageKey).next().is_some();
        let status = self.number(Class::HttpStatusKey).or_else(|| self.number(Class::StatusKey));
        status.or_else(|| self.number(Class::CodeKey).filter(|_| has_message)).filter(|code| (400..600).contains(code))
    }

    /// Whether a member holds anything. A fraction is a measurement, such as a model's error.
    pub fn is_set(&self, value: &str) -> bool {
        let word = word(value).trim_matches(['[', ']', '{', '}', '(', ')', ' ', '\n']);
        let is_blank = word.is_empty() || word == "0" || self.lexicon.meaning_of_name(word).is(Class::Blank);
        value.len() > MAX_WORD_BYTES || !(is_blank || (word.contains('.') && word.parse::<f64>().is_ok()))
    }
}

/// A short value without its quotes.
pub fn word(value: &str) -> &str {
    if value.len() > MAX_WORD_BYTES { "" } else { value.trim_matches(['"', '\'']).trim() }
}

/// `False`, `false` and `"false"` are alike.
pub fn flag(value: &str) -> Option<bool> {
    word(value).to_ascii_lowercase().parse().ok()
}
