//! Which of a reply's values are mentions.

use std::ops::Range;

use super::{
    decimal::Decimal,
    parse::{self, Parsed, Token},
    readings::{self, is_digits},
    value::{Form, Identifier, Number, Unit, Value},
    words::{self, Cue, Meaning},
};
use crate::{
    api::proto::MentionKind,
    checks::{
        reply::view::View,
        text::{slice, split},
    },
};

/// Agents count up to this by themselves, and such numbers are found in any text.
pub const SMALL: Decimal = Decimal::TEN;
/// So many digits without grouping are a name.
const ID_DIGITS: usize = 9;

#[derive(Clone, Debug)]
pub struct ValueMention {
    pub range: Range<usize>,
    pub(super) value: Value,
    /// What else it can mean.
    pub(super) others: Vec<Value>,
    /// As in `about 1,200`.
    pub(super) is_hedged: bool,
    /// Whether it may be no report at all, but a suggestion or a figure of speech.
    pub(super) is_tentative: bool,
}

impl ValueMention {
    pub fn kind(&self) -> MentionKind {
        match self.value {
            Value::Number(_) => MentionKind::Number,
            Value::Date(_) => MentionKind::Date,
            Value::Time(_) => MentionKind::Time,
            Value::Identifier(_) => MentionKind::Identifier,
        }
    }

    pub fn is_money(&self) -> bool {
        matches!(self.value, Value::Number(Number { unit: Unit::Money, .. }))
    }
}

/// The reply's mentions of values, in order.
pub fn find(view: &View) -> Vec<ValueMention> {
    let (mut mentions, cues) = find_in(view.prose(), view.text());
    for mention in &mut mentions {
        let cues = match mention.value {
            Value::Number(Number { unit: Unit::Money, .. }) => continue,
            Value::Number(_) | Value::Date(_) | Value::Time(_) => &cues.proposals,
            Value::Identifier(Identifier { form: Form::Path, .. }) => &cues.proposals_and_plans,
            _ => continue,
        };
        if let Some(sentence) = view.sentence_at(mention.range.start) {
            let next = cues.get(cues.partition_point(|&at| at < sentence.range.start));
            mention.is_tentative |= next.is_some_and(|&at| at < sentence.range.end);
        }
    }
    mentions
}

/// Where the words stand that make a value tentative.
#[derive(Default)]
struct Cues {
    proposals: Vec<usize>,
    proposals_and_plans: Vec<usize>,
}

/// The mentions in `prose`, which is `text` without its markup.
fn find_in(prose: &str, text: &str) -> (Vec<ValueMention>, Cues) {
    let (mut mentions, mut cues) = (Vec::new(), Cues::default());
    parse::scan(prose, |token| match token {
        Token::Value(parsed) => mentions.extend(mention(prose, text, parsed)),
        Token::Word(range, Meaning::Cue(cue @ (Cue::Proposal | Cue::Plan))) => {
            cues.proposals_and_plans.push(range.start);
            if cue == Cue::Proposal {
                cues.proposals.push(range.start);
            }
        }
        Token::Word(..) => {}
    });
    (mentions, cues)
}

fn mention(prose: &str, text: &str, parsed: Parsed) -> Option<ValueMention> {
    let (before, from_here) = split(prose, parsed.range.start);
    let written = slice(prose, parsed.range.clone());
    let is_mention = match &parsed.value {
        Value::Number(number) => is_amount(number, written, parsed.cue) && !is_term(from_here),
        // `the 2nd` is more often a rank than a day.
        Value::Date(date) => date.month > 0 || Decimal::from(date.day) > SMALL,
        Value::Time(_) => true,
        Value::Identifier(identifier) => identifier.form != Form::Code || is_code(written),
    };
    if !is_mention {
        return None;
    }
    let mut others = readings::others(prose, &parsed);
    let is_masked = split(text, parsed.range.start).0.trim_end_matches([' ', '-']).ends_with("***");
    let value = match as_identifier(written, parsed.cue, is_masked) {
        Some(identifier) => {
            others.push(parsed.value);
            Value::Identifier(identifier)
        }
        None => parsed.value,
    };
    // As in `100% sure` and `85/100`.
    let is_tentative = matches!(value, Value::Number(number)
        if number.amount == Decimal::HUNDRED && (number.unit == Unit::Percent || before.ends_with('/')));
    Some(ValueMention { range: parsed.range, value, others, is_hedged: parsed.cue == Some(Cue::Hedge), is_tentative })
}

fn is_amount(number: &Number, written: &str, cue: Option<Cue>) -> bool {
    let is_small = number.amount <= SMALL;
    if written.contains(|c: char| c.is_ascii_digit()) {
        let is_label = cue == Some(Cue::Label) && number.amount < Decimal::HUNDRED;
        let is_padded_id = written.len() > 2 && written.starts_with('0');
        return number.unit != Unit::None || is_padded_id || !(is_label || (is_small && number.count().is_some()));
    }
    // Small numbers in words are mostly idiom: `one second`, `一块`. So are Han numerals without a unit: `双十一`.
    match number.unit {
        Unit::Money | Unit::Percent => number.amount > Decimal::ONE,
        Unit::Measure(..) => !is_small && number.amount.places() == 0,
        Unit::None => !is_small && written.is_ascii(),
    }
}

/// Whether letters and digits name one thing, unlike `Q3`, `2FA` and `SHA-256`.
fn is_code(written: &str) -> bool {
    let digits = written.bytes().filter(u8::is_ascii_digit).count();
    let is_locator =
        written.len() >= 5 && written.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    let is_hash = written.len() >= 7 && written.bytes().all(|byte| byte.is_ascii_hexdigit());
    (digits >= 2 || is_locator || is_hash) && !is_term(written)
}

fn is_term(text: &str) -> bool {
    words::starting(text).any(|(phrase, meaning)| {
        let rest = split(text, phrase.len()).1;
        if phrase.contains(|c: char| c.is_ascii_digit()) {
            return meaning == Meaning::Term && !rest.starts_with(|c: char| c.is_ascii_alphanumeric());
        }
        let version = rest.trim_start_matches('-');
        meaning == Meaning::Term && version.len() <= 5 && version.bytes().all(|byte| b"0123456789.".contains(&byte))
    })
}

/// Digits that name something rather than count it.
fn as_identifier(written: &str, cue: Option<Cue>, is_masked: bool) -> Option<Identifier> {
    let digits = written.strip_prefix("xx").or(written.strip_prefix("XX"));
    let is_masked = is_masked || digits.is_some() || cue == Some(Cue::Ending);
    let digits = digits.map_or(written, |rest| rest.trim_start_matches(['x', 'X', '-']));
    if !is_digits(digits) || digits.len() < if cue == Some(Cue::Id) { 2 } else { 3 } {
        return None;
    }
    let is_id = cue == Some(Cue::Id) || digits.starts_with('0') || digits.len() >= ID_DIGITS;
    let form = if is_masked { Form::Ending } else { Form::Code };
    (is_masked || is_id).then(|| Identifier { key: digits.to_owned(), form })
}
