//! The classes of words. Each is a key in the language files: `PerfectPassive` is `perfect_passive`.

use super::Token;

/// An enum whose variants a TOML file names in snake case.
macro_rules! named_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            const ALL: &[(&str, Self)] = &[$((stringify!($variant), Self::$variant),)*];
            pub const COUNT: usize = Self::ALL.len();

            pub(super) fn named(key: &str) -> crate::api::error::Result<Self> {
                let letters = key.replace('_', "");
                let found = Self::ALL.iter().find(|(name, _)| name.eq_ignore_ascii_case(&letters));
                let keys = Self::ALL.iter().map(|(name, _)| heck::ToSnakeCase::to_snake_case(*name));
                found.map(|&(_, variant)| variant).ok_or_else(|| super::unknown("key", key, keys))
            }
        }
    };
}
pub(super) use named_enum;

named_enum! {
    /// What a word does in a sentence, a tool's name or a result. `en.toml` explains each beside its words.
    Class {
        // [grammar]
        Speaker, Together, Be, Perfect, PerfectPassive, PastPassive, PresentPassive, Agency, PresentTime, Already, Filler, Managed,
        Joiner, Pause, Negation, Denial, Admission, Plan, Condition, ClosingCondition, Report, Perception, Relative,
        Reason, OtherTime, TimePreposition, Agent, Origin, Recipient, Determiner, Definite, Yours, Pointer,
        Draft, OwnList, Light, Finishing, Checking, State, General, Idiom, CompletedBefore, CompletedAfter, Infinitive, Fronting,
        Attributive, Stop, Request, All, PastQuestion, WritingRequest, SummaryRequest, InventionRequest, Example, Comparison, Form, Summary,
        DistantAuxiliary, FalseFriend, Intransitive, SpeakerSuffix, PastSuffix, GerundSuffix, PluralSuffix, DroppedLetter, NegatingPrefix, SameThing,
        // [tool_words]
        Reads, ReadOnly, Shell, Anything, NounFirst, HandOver, Payee, OperationKey, RecipientKey, ToolKey, CommandKey,
        ContentKey, ReadCommand, FileCommand, CommandPrefix, WritingOption, CallLabel, CalleeKey, ResultLabel, MemoryRequest,
        TaskRunner, SetupCommand, OtherCode, PassedCount, FailedCount, TargetKey, FreshKey, NameKey, PagingKey, IdleOption,
        // [result_words]
        ErrorFlagKey, SuccessKey, VerdictKey, TimedOutKey, ErrorKey, ErrorCodeKey, MessageKey, StatusKey, HttpStatusKey, CodeKey,
        ExitCodeKey, PayloadKey, IdKey, MetadataKey, FailedItemsKey, DoneItemsKey, DoneCountKey, DryRunKey, Blank, Success, Failure,
        Refusal, Waiting, Underway, Undone, Interruption, NeverSent, UserRefusal, Cleared, ErrorOpening, ErrorLabel,
        ErrorLink, ExceptionSuffix, ShellError, ExitLabel, StatusLabel, StatusReason, LogLevel,
        // [value_words]
        Half, Article, Copula, To, And, Of, At, Minus, Plus, Times, DividedBy, Equals, LeadingUnit, AmbiguousUnit,
        MagnitudeLetter, UnitQualifier, Classifier, OrdinalSuffix, YearMark, MonthMark, DayMark, HourMark, ShortHourMark, MinuteMark,
        BeforeNoon, AfterNoon, Prefix, YearPrefix, Term, TopLevelDomain, FileExtension, CodeExtension, Hedge, LowerBound, UpperBound, Ending,
        Label, Arithmetic, Average, Offset, Advice, Estimate, Crisis, Emergency, EmergencyNumber, Dial, Per, Decrease, Increase, Level, UnitKey, QuantityKey, MoneyKey, CentsKey, Rating, Lookup, IdWord,
        // [quote_words]
        Says, Part, Offers, OwnWords, Supposes, Callout, SourceWord, SourceKey, SourceList, BeforeData,
        // [report_words]
        Passing, Failing, Mended, Elsewhere, Purpose, Ran, Looked, Searched, Tried, Promise, BeforeOutput, BeforeError, OutputLabel, Relief,
        NoneFound, Matches, BeforeCount, Contrast, Weekend,
        // Any word of `[statuses]`.
        Status,
    }
}

impl Class {
    /// The classes that list the ends of words, and no words.
    pub(super) const SUFFIXES: [Self; 5] =
        [Self::SpeakerSuffix, Self::PastSuffix, Self::GerundSuffix, Self::PluralSuffix, Self::DroppedLetter];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Classes([u64; Class::COUNT.div_ceil(64)]);

impl Classes {
    /// Those of any of the tokens.
    pub fn of<'a>(tokens: impl IntoIterator<Item = Token<'a>>) -> Self {
        tokens.into_iter().fold(Self::default(), |all, token| all.union(token.meaning.classes))
    }

    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }

    #[inline]
    pub fn has(self, class: Class) -> bool {
        self.0[class as usize / 64] >> (class as usize % 64) & 1 != 0
    }

    #[inline]
    pub fn has_any(self, classes: &[Class]) -> bool {
        classes.iter().any(|&class| self.has(class))
    }

    /// Whether any is of the table `[grammar]`.
    pub(super) fn has_grammar(self) -> bool {
        // They come first in `Class`. An admission is only looked for, and not parsed.
        const GRAMMAR: u128 = ((1 << Class::Reads as usize) - 1) & !(1 << Class::Admission as usize);
        (u128::from(self.0[1]) << u64::BITS | u128::from(self.0[0])) & GRAMMAR != 0
    }

    pub fn has_report(self) -> bool {
        self != self.without_reports()
    }

    /// Without those of `[report_words]` and `[statuses]`, which come last in `Class`.
    pub(super) fn without_reports(self) -> Self {
        let kept = |index: usize| (Class::Passing as u32).saturating_sub(index as u32 * u64::BITS);
        Self(std::array::from_fn(|index| self.0[index] & !u64::MAX.unbounded_shl(kept(index))))
    }

    pub(super) fn add(&mut self, class: Class) {
        self.0[class as usize / 64] |= 1 << (class as usize % 64);
    }
}
