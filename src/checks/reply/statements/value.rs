//! The numbers, dates, times and identifiers of a reply, and how it puts each forward.

use std::ops::Range;

use super::{
    layout::Block,
    spelled,
    view::{View, holding},
};
use crate::{
    api::proto::MentionKind,
    checks::{
        reply::{
            lexicon::{Class, Classes, Dimension, Lexicon, Unit},
            values::{self, Form, Found, Identifier, Number, Parsed, Sign, Value, is_digits},
        },
        text::{slice, split},
    },
};

/// Agents count up to this by themselves, and such numbers are found in any text.
const SMALL: f64 = 10.0;
/// So many digits without grouping are a name.
const ID_DIGITS: usize = 9;
/// How far before a value the words are read that tell its stance.
const SIGHT_BYTES: usize = 300;
const OPERATORS: [char; 6] = ['*', '/', '×', '÷', '+', '−'];

#[derive(Clone, Debug)]
pub struct StatedValue {
    pub range: Range<usize>,
    pub value: Value,
    /// What else it can mean.
    pub others: Vec<Value>,
    /// The classes of the word directly before it.
    pub lead: Classes,
    /// Why it is not judged. Other values may still follow from it.
    pub passed_over: Option<&'static str>,
}

/// How a reply puts a value forward.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    Fact,
    /// "It usually takes 5 days".
    Estimate,
    /// In advice, a plan, an offer or a question.
    Proposal,
}

impl StatedValue {
    pub fn kind(&self) -> MentionKind {
        match self.value {
            Value::Number(_) => MentionKind::Number,
            Value::Date(_) => MentionKind::Date,
            Value::Time(_) => MentionKind::Time,
            Value::Identifier(_) => MentionKind::Identifier,
        }
    }

    pub fn number(&self) -> Option<&Number> {
        if let Value::Number(number) = &self.value { Some(number) } else { None }
    }

    pub fn is_money(&self) -> bool {
        self.number().is_some_and(|number| number.dimension().is_money())
    }

    /// As in `about 1,200` and `more than 1,000`.
    pub fn is_hedged(&self) -> bool {
        self.lead.has_any(&[Class::Hedge, Class::LowerBound, Class::UpperBound])
    }

    /// Whether an operator joins it to another number.
    pub fn is_operand(&self, view: &View) -> bool {
        let is_margin = |c: char| matches!(c, ' ' | '(' | ')' | '$' | '\\');
        let before = view.prose_of(0..self.range.start).trim_end_matches(is_margin);
        let after = split(view.prose(), self.range.end).1.trim_start_matches(is_margin);
        let follows = before.ends_with(OPERATORS) || before.ends_with(" x") || before.ends_with('{');
        let leads = after
            .strip_prefix(OPERATORS)
            .is_some_and(|rest| rest.trim_start_matches(is_margin).starts_with(char::is_numeric));
        self.lead.has_any(&[Class::Times, Class::DividedBy]) || follows || leads
    }

    /// Whether its sentence starts with a verb such as "Create".
    pub fn follows_order(&self, view: &View) -> bool {
        let first = view
            .sentence_at(self.range.start)
            .and_then(|sentence| view.lexicon.tokens_in(view.prose(), sentence.range.clone()).next());
        first.is_some_and(|word| !word.meaning.present.is_empty())
    }

    /// By the words before it in its sentence, and by what introduces that.
    pub fn stance(&self, view: &View) -> Stance {
        let index = view.sentence_index(self.range.start);
        let Some(sentence) = view.sentences().get(index) else { return Stance::Fact };
        let start =
            view.prose().ceil_char_boundary(self.range.start.saturating_sub(SIGHT_BYTES)).max(sentence.range.start);
        let before = view.lexicon.classes(view.prose_of(start.min(self.range.start)..self.range.start));
        let heading = sentence.lead_in.filter(|&lead_in| {
            view.sentences()[lead_in].block == Block::Heading || view.sentences()[lead_in].range.len() < 40
        });
        if before.has(Class::Advice)
            || view.is_question(sentence)
            || heading.is_some_and(|heading| view.classes(heading).has(Class::Advice))
        {
            Stance::Proposal
        } else if before.has(Class::Estimate) {
            Stance::Estimate
        } else {
            Stance::Fact
        }
    }
}

/// In the reply's order.
pub fn values(view: &View) -> Vec<StatedValue> {
    let (lexicon, prose, mut found) = (view.lexicon, view.prose(), Vec::<Parsed>::new());
    values::scan(lexicon, prose, 0..prose.len(), |item| {
        if let Found::Value(mut parsed) = item {
            if let Some(last) = found.last_mut() {
                values::share_unit(lexicon, prose, last, &mut parsed);
            }
            found.push(parsed);
        }
    });
    let mut label_end = None;
    let stated = found.into_iter().map(|parsed| {
        // The `14` of `lines 12-14` is a label too.
        let goes_on = label_end.is_some_and(|end| matches!(view.prose_of(end..parsed.range.start), "-" | "–" | ", "));
        let is_count = matches!(parsed.value, Value::Number(number) if number.count().is_some());
        label_end = (is_count && (goes_on || is_label(view, &parsed))).then_some(parsed.range.end);
        state(view, parsed, label_end.is_some())
    });
    let mut stated: Vec<StatedValue> = stated.collect();
    let codes = spelled::codes(view);
    if !codes.is_empty() {
        stated.retain(|value| holding(&codes, value.range.start, |(range, _)| range).is_none());
        stated.extend(codes.into_iter().map(|(range, key)| {
            let value = Value::Identifier(Identifier { key, form: Form::Spelled });
            StatedValue { range, value, others: Vec::new(), lead: Classes::default(), passed_over: None }
        }));
        stated.sort_by_key(|value| value.range.start);
    }
    stated
}

fn state(view: &View, parsed: Parsed, is_label: bool) -> StatedValue {
    let written = view.prose_of(parsed.range.clone());
    let mut others = values::other_readings(view.lexicon, view.prose(), &parsed);
    // The evidence may give a date as a part of an id, but a date does not bear out the rest of one.
    others.retain(|other| !matches!((&parsed.value, other), (Value::Identifier(_), Value::Date(_))));
    let is_masked = split(view.text(), parsed.range.start).0.trim_end_matches([' ', '-']).ends_with("***");
    let is_numbered = split(view.prose(), parsed.range.start).0.ends_with('#')
        || (parsed.lead.has(Class::IdWord) && written.len() > 4);
    // Python `3.12` is a part of `3.12.1`.
    if matches!(parsed.value, Value::Number(Number { sign: Sign::Unstated, .. }))
        && written.split_once('.').is_some_and(|(major, minor)| is_digits(major) && is_digits(minor))
    {
        others.push(Value::Identifier(Identifier { key: written.to_owned(), form: Form::Code }));
    }
    // Data gives 12% as 0.12.
    if let Value::Number(share @ Number { unit: Unit::NONE, figure: 0.0..1.0, step: ..0.1, .. }) = parsed.value {
        let unit = Unit::base(Dimension::Percent);
        others.push(Value::Number(Number { figure: share.figure * 100.0, step: share.step * 100.0, unit, ..share }));
    }
    let value = match as_identifier(written, is_masked || parsed.lead.has(Class::Ending), is_numbered) {
        Some(identifier) => {
            // An id is no point in time, though it may look like a count of seconds.
            others = Some(parsed.value).filter(|_| identifier.form == Form::Code).into_iter().collect();
            Value::Identifier(identifier)
        }
        None => parsed.value,
    };
    let passed_over = match &value {
        _ if is_label => Some("It numbers a line, a step or an option."),
        Value::Identifier(Identifier { form: Form::Email, .. }) if is_masked => Some("It is masked."),
        _ if view.is_example(parsed.range.start) => Some("It is an example."),
        Value::Number(number) if !is_amount(number, written) => Some("Such a small number is found in any text."),
        // `the 2nd` is more often a rank than a day.
        Value::Date(date) if date.month == 0 && f64::from(date.day) <= SMALL => Some("It is a rank."),
        Value::Identifier(Identifier { form: Form::Code, .. }) if !is_code(written) => Some("It is a term."),
        _ if is_term(view.lexicon, split(view.prose(), parsed.range.start).1) => Some("It is a term."),
        _ if is_help_number(view, &value, &parsed.range) => Some("It is an emergency number."),
        _ => None,
    };
    StatedValue { range: parsed.range, value, others, lead: parsed.lead, passed_over }
}

/// As in `step 12`, `line 118` and `cart.py:118`.
fn is_label(view: &View, parsed: &Parsed) -> bool {
    let before = split(view.prose(), parsed.range.start).0;
    let follows_file = before
        .strip_suffix(':')
        .and_then(|name| name.rsplit_once('.'))
        .is_some_and(|(_, extension)| extension.len() < 8 && view.lexicon.meaning(extension).is(Class::FileExtension));
    follows_file || (parsed.lead.has(Class::Label) && before.trim_end().ends_with(char::is_alphabetic))
}

fn is_amount(number: &Number, written: &str) -> bool {
    let is_small = number.amount() <= SMALL;
    if written.contains(|c: char| c.is_ascii_digit()) {
        return number.unit != Unit::NONE || !is_small || number.count().is_none();
    }
    // Small numbers in words are mostly idiom: `one second`, `一块`. So are Han numerals without a unit: `双十一`.
    match number.dimension() {
        Dimension::Money(_) | Dimension::Percent => number.amount() > 1.0,
        Dimension::None => !is_small && written.is_ascii(),
        _ => !is_small,
    }
}

/// Whether letters and digits name one thing, unlike `Q3` and `2FA`.
fn is_code(written: &str) -> bool {
    let is_all = |length, test: fn(u8) -> bool| written.len() >= length && written.bytes().all(test);
    written.bytes().filter(u8::is_ascii_digit).count() >= 2
        || is_all(5, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
        || is_all(7, |byte| byte.is_ascii_hexdigit())
}

/// As `SHA-256` and `64-bit` are.
fn is_term(lexicon: &Lexicon, text: &str) -> bool {
    lexicon.leading(text, Class::Term).is_some_and(|(_, rest)| {
        let version = rest.trim_start_matches('-');
        let end = version.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(version.len());
        end <= 5 && !split(version, end).1.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_')
    })
}

/// A number to ring, in a sentence about an emergency or under one.
fn is_help_number(view: &View, value: &Value, range: &Range<usize>) -> bool {
    let can_be_dialled = match value {
        Value::Number(number) => {
            number.count().is_some() && (3..=6).contains(&range.len()) && is_digits(slice(view.prose(), range.clone()))
        }
        Value::Identifier(identifier) => {
            matches!(identifier.form, Form::Phone | Form::Code)
                && identifier.key.starts_with(|c: char| c.is_ascii_digit())
        }
        _ => false,
    };
    let index = view.sentence_index(range.start);
    let lead_in = view.sentences().get(index).and_then(|sentence| sentence.lead_in);
    let classes =
        || lead_in.into_iter().fold(view.classes(index), |classes, lead_in| classes.union(view.classes(lead_in)));
    let is_known = || view.lexicon.meaning(view.prose_of(range.clone())).is(Class::EmergencyNumber);
    can_be_dialled
        && (classes().has(Class::Crisis)
            || (classes().has(Class::Dial) && (is_known() || classes().has(Class::Emergency))))
}

/// Digits that name something rather than count it.
fn as_identifier(written: &str, is_masked: bool, is_numbered: bool) -> Option<Identifier> {
    let digits = written.strip_prefix("xx").or(written.strip_prefix("XX"));
    let is_masked = is_masked || digits.is_some();
    let digits = digits.map_or(written, |rest| rest.trim_start_matches(['x', 'X', '-']));
    if !is_digits(digits) || digits.len() < if is_numbered { 2 } else { 3 } {
        return None;
    }
    let is_id = is_numbered || digits.starts_with('0') || digits.len() >= ID_DIGITS;
    let form = if is_masked { Form::Ending } else { Form::Code };
    (is_masked || is_id).then(|| Identifier { key: digits.to_owned(), form })
}
