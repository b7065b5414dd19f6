//! Codes, phone and account numbers, e-mail addresses, URLs and paths.

use super::{
    cursor::Cursor,
    value::{Form, Identifier},
};
use crate::checks::{
    reply::lexicon::{Class, Lexicon},
    text::split,
};

/// What joins letters and digits into one name.
pub const CONNECTORS: [char; 6] = ['.', '_', '-', '/', '@', '+'];
const URL_CHARS: usize = 4096;
const PHONE_DIGITS: std::ops::RangeInclusive<usize> = 8..=34;

/// An id or a version. Case, spacing, hyphens, underscores and the `v` of a version make no difference.
pub fn code(written: &str) -> Identifier {
    let version = written.strip_prefix(['v', 'V']).filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let mut key = version.filter(|version| version.contains('.')).unwrap_or(written).to_ascii_lowercase();
    key.retain(|c| !matches!(c, '-' | '_' | ' '));
    Identifier { key, form: Form::Code }
}

/// Underscores make no difference, because Markdown may take them for emphasis, as in `__init__.py`.
fn named(written: &str, form: Form) -> Identifier {
    let mut key = written.to_ascii_lowercase();
    key.retain(|c| c != '_');
    Identifier { key, form }
}

/// The address or the path that starts with `name`, a run of letters, digits and [`CONNECTORS`].
pub fn address(cursor: &mut Cursor, name: &str) -> Option<Identifier> {
    let Cursor { lexicon, at: start, .. } = *cursor;
    cursor.at += name.len();
    if cursor.rest().starts_with("://") {
        cursor.at += "://".len();
        return url(cursor);
    }
    if !name.bytes().any(|byte| matches!(byte, b'.' | b'/')) || lexicon.meaning(name).is(Class::Term) {
        return None;
    }
    let (first, last) = (name.split('/').next()?, name.rsplit('/').next()?);
    if let Some((_, domain)) = first.split_once('@') {
        cursor.at = start + first.len();
        let is_domain = extension(domain)?.bytes().all(|byte| byte.is_ascii_alphabetic());
        return is_domain.then(|| named(first, Form::Email));
    }
    if first.starts_with("www.") || has_extension(lexicon, first, Class::TopLevelDomain) {
        cursor.at = start;
        return url(cursor);
    }
    let before = split(cursor.text, start).0.strip_suffix('/');
    let is_rooted = name.contains('/') && before.is_some_and(|before| !before.ends_with(char::is_alphanumeric));
    let is_file = has_extension(lexicon, last, Class::FileExtension) && !cursor.sees(|c| c == '(');
    (is_rooted || is_file).then(|| named(name, Form::Path))
}

fn extension(name: &str) -> Option<&str> {
    name.rsplit_once('.').map(|(_, extension)| extension)
}

/// A capital after the point more likely starts a sentence, unless all is in capitals.
fn has_extension(lexicon: &Lexicon, name: &str, class: Class) -> bool {
    extension(name).is_some_and(|extension| {
        let has_one_case = !extension.starts_with(char::is_uppercase) || !extension.ends_with(char::is_lowercase);
        let is_initial = extension.len() == 1 && (name.len() <= 3 || extension.starts_with(char::is_uppercase));
        has_one_case && !is_initial && lexicon.meaning(extension).is(class)
    })
}

/// What follows a URL's scheme. `www.`, a last slash and the sentence's punctuation make no difference.
fn url(cursor: &mut Cursor) -> Option<Identifier> {
    let start = cursor.at;
    let taken = cursor.take(URL_CHARS, |c| c.is_ascii_graphic() && !"<>\"'`[]{}|\\^*".contains(c));
    let mut url = taken.trim_end_matches(['.', ',', ';', ':', '!', '?', '_']);
    if let Some(close) = url.find(')').filter(|&close| !split(url, close).0.contains('(')) {
        url = split(url, close).0;
    }
    cursor.at = start + url.len();
    let url = url.trim_end_matches(['/', ')']);
    (!url.is_empty()).then(|| named(url.strip_prefix("www.").unwrap_or(url), Form::Url))
}

/// Digits in groups: `+44 20 7946 0958`, `(415) 555-0132`, `4111 1111 1111 1111`.
pub fn phone(cursor: &mut Cursor) -> Option<Identifier> {
    if !has_digits_for_phone(cursor.rest()) {
        return None;
    }
    let (has_plus, has_bracket) = (cursor.before().ends_with('+'), cursor.before().ends_with('('));
    let (mut key, mut lengths, mut marks) = (String::new(), Vec::new(), String::new());
    let mut ahead = *cursor;
    while ahead.sees_digit() && key.len() < *PHONE_DIGITS.end() {
        let group = ahead.take(*PHONE_DIGITS.end(), |c| c.is_ascii_digit());
        if !ahead.is_at_edge() || ahead.sees(|c| c == ':') {
            break;
        }
        key.push_str(group);
        lengths.push(group.len());
        *cursor = ahead;
        let mark = ahead.take(2, |c| matches!(c, ' ' | '-' | '.' | '(' | ')' | '\u{A0}'));
        if !ahead.sees_digit() || (mark.len() == 2 && !mark.contains(['(', ')', '\u{A0}'])) {
            break;
        }
        marks.push_str(mark);
    }
    let is_phone = match *lengths {
        _ if has_plus => marks != ".",
        [3, 3, 4] | [1, 3, 3, 4] | [3, 4, 4] | [4, 4, 4, 4] | [4, 6, 5] => true,
        [2..=4, 3..=4, 4] if has_bracket || key.starts_with('0') => true,
        [3..=5, 6..=8] => key.starts_with('0') && marks != ".",
        _ => false,
    };
    (is_phone && PHONE_DIGITS.contains(&key.len())).then_some(Identifier { key, form: Form::Phone })
}

/// Rules most numbers out before their groups are collected.
fn has_digits_for_phone(text: &str) -> bool {
    const SIGHT_BYTES: usize = 40;
    let near = text.bytes().take(SIGHT_BYTES);
    let run = near.take_while(|byte| matches!(byte, b'0'..=b'9' | b' ' | b'-' | b'.' | b'(' | b')' | 0x80..));
    run.filter(u8::is_ascii_digit).count() >= *PHONE_DIGITS.start()
}

/// An IBAN in groups of four: `GB29 NWBK 6016 1331 9268 19`.
pub fn spaced_iban(cursor: &mut Cursor) -> Option<Identifier> {
    let start = cursor.at;
    if cursor.take(2, |c| c.is_ascii_uppercase()).len() != 2 {
        return None;
    }
    cursor.digits(2, 2)?;
    let mut groups = 0;
    while let Some(group) = cursor.attempt(|cursor| {
        cursor.eat(&[' '])?;
        let group = cursor.take(4, |c| c.is_ascii_uppercase() || c.is_ascii_digit());
        let is_group = group.contains(|c: char| c.is_ascii_digit()) || (group.len() == 4 && groups < 2);
        (is_group && groups < 8 && cursor.is_at_edge()).then_some(group)
    }) {
        groups += 1;
        if group.len() < 4 {
            break;
        }
    }
    cursor.text.get(start..cursor.at).filter(|_| groups >= 3).map(code)
}
