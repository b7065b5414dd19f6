//! What the server can say, in any of its languages.

use super::{en, zh};
use crate::api::{
    error::{Error, Result},
    proto::ActionState,
    quoting,
};

#[derive(Clone, Copy)]
pub enum Language {
    English,
    Chinese,
}

/// One sentence, or one entry of a list. Other people's words in it are already quoted.
pub(super) enum Phrase {
    Info {
        card: String,
    },
    Reserved {
        card: String,
    },
    Insufficient {
        card: String,
    },
    NoHit {
        query: String,
    },
    NoSuchId {
        id: String,
    },
    Denied,
    /// `idle`: nothing was attempted, and nothing is in doubt.
    Abstain {
        idle: bool,
    },
    Answered {
        has_quotes: bool,
    },
    Done,
    Failed,
    Partial,
    Unconfirmed,
    Exhausted,
    /// `supported` of the reply's `mentions` were observed or derived, and the rest are `doubtful` or unchecked.
    Replied {
        supported: usize,
        doubtful: usize,
        mentions: usize,
        /// No rule found fault. A rule that is off lets a mention pass, although the record may speak against it.
        is_faultless: bool,
    },
    /// Follows a headline. `before_too`: no earlier turn recorded a change either.
    Unchanged {
        before_too: bool,
    },
    Restored,
    Receipt {
        item: String,
        quantity: u32,
        id: String,
        released: bool,
    },
    Shortage {
        item: String,
        requested: u32,
        available: u32,
    },
    Denial {
        tool: String,
    },
    Action {
        tool: String,
        state: ActionState,
        error: Option<String>,
    },
    /// A failed action that a later one corrected.
    ReplacedAction {
        tool: String,
        error: Option<String>,
    },
    Requested {
        members: String,
    },
    Returned {
        members: String,
    },
    MoreValues {
        count: usize,
    },
    Earlier,
    Sources,
    Quote {
        sentence: String,
        title: String,
        version: u32,
        /// 0 in a text without pages.
        page: u32,
        line: u32,
    },
    NotChecked {
        has_quotes: bool,
        has_reply: bool,
    },
    NotEnoughEvidence,
}

impl Language {
    pub fn parse(tag: &str) -> Result<Self> {
        match tag {
            "" | "en" => Ok(Self::English),
            "zh" => Ok(Self::Chinese),
            _ => Err(Error::invalid(format!(r#"language must be "en" or "zh", not {}"#, quoting::name(tag)))),
        }
    }

    /// How Ask declines.
    pub fn not_enough_evidence(self) -> String {
        self.say(&Phrase::NotEnoughEvidence)
    }

    pub(super) fn say(self, phrase: &Phrase) -> String {
        match self {
            Self::English => en::say(phrase),
            Self::Chinese => zh::say(phrase),
        }
    }

    pub(super) fn quote(self, text: &str, limit_bytes: usize) -> String {
        let escaped = quoting::escape(text, limit_bytes);
        match self {
            Self::English => format!("\"{escaped}\""),
            Self::Chinese => format!("“{escaped}”"),
        }
    }
}
