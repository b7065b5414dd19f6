//! The notice that ends a reply which could not be mended. It repeats what it doubts, so it is never evidence.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

use crate::checks::text::{chars::is_cjk, slice, split};

const MAX_FAULTS: usize = 5;
const FAULT_BYTES: usize = 160;
/// Longer than any notice, even with its characters escaped.
const NOTICE_BYTES: usize = 4096;

/// How a notice opens and closes in one language. Its list starts and ends with a double quote.
struct Wording {
    opening: &'static str,
    closing: &'static str,
}

const ENGLISH: Wording = Wording { opening: "(Automatic check: this could not be confirmed: ", closing: "\".)" };
const CHINESE: Wording =
    Wording { opening: "（自动核查：以下内容未能得到证实：", closing: "\"。）" };

/// A paragraph to add to `reply`, in its language.
pub fn write(reply: &str, faults: &[&str]) -> String {
    let Wording { opening, closing } = if is_chinese(reply) { CHINESE } else { ENGLISH };
    let list = list(faults);
    format!("\n\n{opening}{}{closing}", list.strip_suffix('"').unwrap_or(&list))
}

/// The first few faults, each on one line between double quotes.
pub fn list(faults: &[&str]) -> String {
    let mut listed: Vec<String> = Vec::new();
    for fault in faults {
        if listed.len() == MAX_FAULTS {
            listed.push("\"…\"".to_owned());
            break;
        }
        let (shown, rest) = split(fault, fault.floor_char_boundary(FAULT_BYTES));
        let shown = shown.replace('"', "'").split_whitespace().collect::<Vec<_>>().join(" ");
        let quoted = format!("\"{shown}{}\"", if rest.is_empty() { "" } else { "…" });
        if !listed.contains(&quoted) {
            listed.push(quoted);
        }
    }
    listed.join(", ")
}

/// Takes out each notice, as when one agent's reply is shown to another.
pub(super) fn remove(text: &mut String) {
    static FINDERS: LazyLock<[(Finder<'static>, &str); 2]> =
        LazyLock::new(|| [ENGLISH, CHINESE].map(|wording| (Finder::new(wording.opening), wording.closing)));
    for (opening, closing) in FINDERS.iter() {
        let (mut kept, mut from) = (String::new(), 0);
        for start in opening.find_iter(text.as_bytes()) {
            let window = &text.as_bytes()[start..text.len().min(start + NOTICE_BYTES)];
            if start >= from
                && let Some(length) = memmem::find(window, closing.as_bytes())
            {
                kept.push_str(slice(text, from..start));
                from = start + length + closing.len();
            }
        }
        if from > 0 {
            text.replace_range(..from, &kept);
        }
    }
}

/// A Chinese character says about as much as three letters. Kana and Hangul tell of another language.
fn is_chinese(reply: &str) -> bool {
    let count = |is_counted: fn(char) -> bool| reply.chars().filter(|&c| is_counted(c)).count();
    let han = count(|c| ('\u{4e00}'..='\u{9fff}').contains(&c));
    han * 3 > count(|c| c.is_ascii_alphabetic()) && han * 10 > count(is_cjk) * 9
}
