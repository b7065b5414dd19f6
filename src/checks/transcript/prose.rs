//! Sentences that tell of a failure. Ordinary prose has them too, so they count only in a short result.

const MAX_SUBJECT_WORDS: usize = 4;
const MAX_CHINESE_SUBJECT_CHARS: usize = 12;

/// Openings of an error that ordinary prose can have too.
const OPENINGS: &[&str] = &[
    "unable to ",
    "could not ",
    "couldn't ",
    "cannot ",
    "can't ",
    "invalid ",
    "no such ",
    "insufficient ",
    "not authorized",
    "missing required",
    "something went wrong",
    "permission denied",
    "access denied",
    "rate limit exceeded",
    "too many requests",
    "bad request",
    "internal server error",
    "bad gateway",
    "service unavailable",
    "gateway time",
    "connection reset",
    "connection refused",
    "connection aborted",
    "connection lost",
    "connection closed by",
    "broken pipe",
    "socket hang up",
    "card declined",
    "payment declined",
    "transaction declined",
    "timeout after",
    "timeout of",
    "timeout while",
    "timeout waiting",
    "无法",
    "未能",
    "权限不足",
    "没有权限",
    "余额不足",
    "发生错误",
];
/// Words that tell of a failure anywhere in the first clause.
const PHRASES: &[&str] =
    &[" could not be ", " cannot be ", "card was declined", "payment was declined", "transaction was declined"];
/// What is said of a short subject, as in "Payment failed" and "Order 7 not found".
const PREDICATES: &[&str] = &[
    "failed",
    "timed out",
    "timeout",
    "error",
    "not found",
    "does not exist",
    "deadline exceeded",
    "is not a valid tool",
    "unsuccessful",
    "was not successful",
];
const CHINESE_PREDICATES: &[&str] =
    &["失败", "错误", "出错", "异常", "超时", "不存在", "被拒绝", "连接中断", "连接已断开", "连接被重置"];

/// The line is in lower case.
pub fn tells_of_failure(line: &str) -> bool {
    let line = ["sorry, ", "抱歉，"].iter().find_map(|apology| line.strip_prefix(apology)).unwrap_or(line);
    let clause = line.split([':', '：', ',', '，', '。', '！', '!', ';', '(']).next().unwrap_or_default();
    let clause = clause.split(". ").next().unwrap_or_default().trim_end_matches(['.', ' ']);
    // "Failed: 0" has no subject, and is a label with its value.
    let is_bare_label = super::error_lines::LABELS.contains(&clause);
    OPENINGS.iter().any(|opening| line.starts_with(opening))
        || PHRASES.iter().any(|phrase| clause.contains(phrase))
        || (!is_bare_label && (has_failed_subject(clause) || has_failed_chinese_subject(clause)))
}

fn has_failed_subject(clause: &str) -> bool {
    // Ruling a predicate out costs much less than finding its place.
    let held = PREDICATES.iter().filter(|predicate| clause.contains(**predicate));
    held.filter_map(|predicate| clause.split_once(predicate)).any(|(subject, rest)| {
        // "3 tests failed" is a count, "marked as failed" a change, and "no job failed" a denial.
        let is_report = subject.starts_with(|c: char| c.is_ascii_digit())
            || subject
                .split(' ')
                .any(|word| ["as", "to", "is", "no", "none", "nothing", "without", "of", "0"].contains(&word));
        let links = [" to ", " with ", " because", " due ", " after ", " for ", " while ", " in ", " - "];
        (subject.is_empty() || subject.ends_with(' '))
            && subject.split_whitespace().count() <= MAX_SUBJECT_WORDS
            && !is_report
            && (rest.is_empty() || links.iter().any(|link| rest.starts_with(link)))
    })
}

fn has_failed_chinese_subject(clause: &str) -> bool {
    let clause = clause.trim_end_matches('了');
    CHINESE_PREDICATES.iter().filter_map(|predicate| clause.strip_suffix(predicate)).any(|subject| {
        subject.chars().count() <= MAX_CHINESE_SUBJECT_CHARS && !subject.contains(['无', '没', '未', '已', '为'])
    })
}
