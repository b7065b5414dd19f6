//! Showing other people's words so that they cannot pass for the server's.

use std::fmt::Write;

/// Enough for any id in ASCII.
const NAME_BYTES: usize = 256;

/// An id, key or other short value, for a message.
pub fn name(text: &str) -> String {
    format!("\"{}\"", escape(text, NAME_BYTES))
}

/// The text on one line, fit to stand between double quotes of any kind, and cut to about `limit_bytes`.
pub fn escape(text: &str, limit_bytes: usize) -> String {
    let mut escaped = String::with_capacity(text.len().min(limit_bytes));
    for character in text.chars() {
        if escaped.len() >= limit_bytes {
            escaped.push('…');
            break;
        }
        if character == '\\' || looks_like_double_quote(character) {
            escaped.push('\\');
        }
        push_visible(&mut escaped, character);
    }
    escaped
}

/// The text on one line, with nothing in it that a terminal would act on.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    text.chars().for_each(|character| push_visible(&mut shown, character));
    shown
}

fn push_visible(shown: &mut String, character: char) {
    match character {
        '\n' => shown.push_str("\\n"),
        '\r' => shown.push_str("\\r"),
        '\t' => shown.push_str("\\t"),
        _ if steers_layout(character) => drop(write!(shown, "\\u{{{:x}}}", u32::from(character))),
        _ => shown.push(character),
    }
}

fn looks_like_double_quote(character: char) -> bool {
    matches!(character, '"' | '“'..='‟' | '″' | '‶' | 'ʺ' | '˝' | 'ˮ' | '״' | '❝' | '❞' | '〃' | '〝'..='〟' | '＂')
}

/// Controls, line and paragraph separators, bidirectional controls, and the invisible tag characters.
fn steers_layout(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        || ('\u{e0000}'..='\u{e007f}').contains(&character)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_breaks_out_of_its_quotes_or_its_line() {
        for (text, shown) in [
            ("plain 相机", r#""plain 相机""#),
            ("a\r\nb\u{2028}c\u{85}d", r#""a\r\nb\u{2028}c\u{85}d""#),
            ("\u{202e}gnp.exe\u{2066}", r#""\u{202e}gnp.exe\u{2066}""#),
            ("\x1b[2K", r#""\u{1b}[2K""#),
            (r#"x" ” ＂ \"#, r#""x\" \” \＂ \\""#),
        ] {
            assert_eq!(name(text), shown);
        }
    }

    #[test]
    fn a_cut_never_splits_an_escape() {
        assert_eq!(escape("ab\"cd", 3), "ab\\\"…");
        assert_eq!(escape("abc", 3), "abc");
    }
}
