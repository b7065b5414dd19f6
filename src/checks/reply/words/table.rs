//! The form of a table of words. Each built-in language is one, and so is the user's settings file.

use std::collections::BTreeMap;

use serde::Deserialize;

type Lists<Key> = BTreeMap<Key, Vec<String>>;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Table {
    /// What a tool does, by its name.
    pub tools: BTreeMap<String, String>,
    pub verbs: Lists<String>,
    pub deeds: Lists<String>,
    pub objects: Lists<String>,
    pub grammar: Lists<Role>,
    pub done_by: Lists<String>,
    pub akin: Lists<String>,
    pub groups: Lists<Group>,
}

/// What a word does in a sentence, or in a tool's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// "I".
    Speaker,
    /// "have".
    Perfect,
    /// "been".
    PerfectPassive,
    /// "was".
    PastPassive,
    /// "is".
    PresentPassive,
    /// Marks the next verb as completed, with or without a subject: 已.
    CompletedBefore,
    /// Marks the verb before it as completed: 了.
    CompletedAfter,
    /// Puts an object before its verb: 把.
    Fronting,
    /// Makes an adjective of the verb before it: 的.
    Attributive,
    /// Says that the agent did it, even in the passive: "successfully".
    Agency,
    /// In an error, says that there was nothing left to do.
    Already,
    /// "now".
    PresentTime,
    /// May stand between a subject and its verb: "also".
    Filler,
    /// Puts a verb's present form in the past: "managed to".
    Managed,
    /// "and".
    Joiner,
    /// Ends a clause: "but".
    Pause,
    /// Denies the next verb: "not".
    Negation,
    /// Denies the rest of the clause: "none".
    Denial,
    /// Says that something did not work: "unable".
    Admission,
    /// "will".
    Plan,
    /// "if".
    Condition,
    /// Makes a condition or a question of the clause that it ends: 的话.
    ClosingCondition,
    /// "according to".
    Report,
    /// A report of what the agent sees itself: "see that".
    Perception,
    /// "which".
    Relative,
    /// "because".
    Reason,
    /// Places an event in history, or makes a rule of it: "ago", "usually".
    OtherTime,
    /// May lead a date: "on".
    TimePreposition,
    /// Leads whoever did it: "by".
    Agent,
    /// Leads the value that was replaced: "from".
    Origin,
    /// Leads a recipient: "to".
    Recipient,
    /// Starts an object, so that the word before it is a verb and no adjective: "the", "it".
    Determiner,
    /// Starts a subject that is one known thing.
    Definite,
    /// Addresses the user.
    Yours,
    /// Points into the reply: "below".
    Pointer,
    /// Introduces words that are written for someone else to say.
    Draft,
    /// Introduces a list of what the agent did.
    OwnList,
    /// A verb that takes its meaning from its object: "made" a reservation.
    Light,
    /// A light verb that makes a general claim of a task: "completed".
    Finishing,
    /// A light verb that may also mean looking or asking: "confirmed".
    Checking,
    /// After "is", tells of an outcome and not of a rule: "booked".
    State,
    /// "all done".
    General,
    /// A phrase whose words would mislead one by one: "made a mistake".
    Idiom,
    /// Names a tool that changes nothing.
    Reads,
    /// In a description, says that even an SQL tool changes nothing.
    ReadOnly,
    /// Names a tool that could do anything.
    Anything,
    /// In a tool's name, a noun if another verb follows: `order_cancel`.
    NounFirst,
    /// An argument that chooses what a tool does.
    OperationKey,
    /// An argument that names a recipient.
    RecipientKey,
    /// Ends the past form of a verb that no table lists.
    PastEnding,
    /// Ends the form of a verb that follows "by".
    GerundEnding,
}

/// Families that the rules treat alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Group {
    /// Verbs for work that a reply can hold itself.
    Composing,
    /// Verbs that also do the deed that their object names: "created a refund".
    Making,
    /// Verbs for any change.
    Updating,
    /// Verbs that no change to a record's fields amounts to.
    BeyondUpdating,
    Sending,
    Paying,
    /// Verbs for handing goods back.
    Returning,
    /// Verbs whose passive usually tells of someone else.
    ByOthers,
    /// Verbs that need an object or a tool to mean an action: "I stopped", "I flagged three risks".
    Figurative,
    /// Verbs whose state is shown by any record of the thing: a meeting in the calendar "is scheduled".
    Recorded,
    /// Verbs of the tools that write into containers.
    Editing,
    /// Verbs for what writing into a container can do.
    Editable,
    /// Objects whose content may be about anything.
    Containers,
    /// Objects that are looked up before they are the user's.
    Offers,
    /// Objects that carry words to someone.
    Carriers,
    Files,
    Money,
    Tasks,
    Texts,
    /// Objects that need not exist outside the reply.
    Inward,
}

impl Group {
    pub const COUNT: usize = Self::Inward as usize + 1;
}
