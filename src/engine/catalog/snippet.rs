//! The short extract that shows why a document was found.

use memchr::memmem;

use crate::checks::text::{Text, unfolded_offset};

const LEAD_BYTES: usize = 60;
const LENGTH_BYTES: usize = 240;
/// How far an end of the extract moves to fall between words.
const WORD_BYTES: usize = 20;
/// How many places of each term compete for the extract.
const PLACES_PER_TERM: usize = 4;

/// The stretch of the body, on one line, that shows most of the folded `terms`; its start if it has none.
pub fn snippet<'a>(text: &Text, terms: impl Iterator<Item = &'a str>) -> String {
    let body = text.body();
    let found = unfolded_offset(body, best_place(text.folded(), terms));
    let mut start = body.floor_char_boundary(found.saturating_sub(LEAD_BYTES));
    let mut end = body.floor_char_boundary(start + LENGTH_BYTES);
    if start > 0 {
        start += text.slice(start..found).find(char::is_whitespace).filter(|&gap| gap <= WORD_BYTES).unwrap_or(0);
    }
    if end < body.len() {
        let last_gap = text.slice(start..end).rfind(char::is_whitespace).map(|gap| start + gap);
        end = last_gap.filter(|&gap| end - gap <= WORD_BYTES).unwrap_or(end);
    }
    let mut snippet = String::with_capacity(LENGTH_BYTES + 8);
    if start > 0 {
        snippet.push('…');
    }
    for (index, word) in text.slice(start..end).split_whitespace().enumerate() {
        if index > 0 {
            snippet.push(' ');
        }
        snippet.push_str(word);
    }
    if end < body.len() {
        snippet.push('…');
    }
    snippet
}

/// The place after which the most bytes of different terms follow within an extract. Long terms say more.
fn best_place<'a>(folded: &str, terms: impl Iterator<Item = &'a str>) -> usize {
    let mut places = Vec::new();
    for term in terms {
        places.extend(memmem::find_iter(folded.as_bytes(), term).take(PLACES_PER_TERM).map(|place| (place, term)));
    }
    let shown_bytes = |from: usize| {
        let mut shown: Vec<_> =
            places.iter().filter(|(place, _)| (from..from + LENGTH_BYTES - LEAD_BYTES).contains(place)).collect();
        shown.dedup_by_key(|(_, term)| term);
        shown.iter().map(|(_, term)| term.len()).sum::<usize>()
    };
    places
        .iter()
        .map(|&(place, _)| place)
        .min_by_key(|&place| (std::cmp::Reverse(shown_bytes(place)), place))
        .unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_shows_where_the_terms_meet() {
        let filler = "Opening hours vary by season. ".repeat(20);
        let text = Text::new(format!("A deposit is due. {filler}The DEPOSIT for a\ndrone is 50. {filler}"));
        let snippet = snippet(&text, ["deposit", "drone"].into_iter());
        assert!(snippet.starts_with('…') && snippet.ends_with('…'), "{snippet}");
        assert!(snippet.contains("season. The DEPOSIT for a drone is 50."), "{snippet}");
    }

    #[test]
    fn a_match_in_the_title_alone_shows_the_start() {
        assert_eq!(snippet(&Text::new("Short\r\nbody.".into()), ["title"].into_iter()), "Short body.");
    }
}
