//! Whether a reply reports a value as something that it looked up, or only offers it.

use crate::checks::{
    reply::{
        evidence::Origin,
        statements::{Stance, StatedValue},
        support::{Case, Support},
        values::Value,
    },
    text::slice,
};

/// How far on either side of a value the words of its sentence are read.
const NEAR_BYTES: usize = 200;
/// A sentence is about the evidence if that has this share of its words.
const SHARED_WORDS: f64 = 0.5;

impl Case<'_> {
    pub fn is_reported(&self) -> bool {
        let Some(stated) = self.value else { return false };
        let is_slip = matches!(&self.support, Support::Missing(reason) | Support::OtherUnit(reason) if !reason.evidence.is_empty());
        let is_fact = stated.stance(self.statements.view) == Stance::Fact;
        match stated.value {
            _ if self.is_cited => true,
            Value::Identifier(_) => is_fact || is_slip,
            _ if stated.is_money() && is_slip => true,
            _ => is_fact && (is_slip || self.shared_words(stated) >= SHARED_WORDS),
        }
    }

    /// The share of the words around a value that the evidence has too.
    fn shared_words(&self, stated: &StatedValue) -> f64 {
        let (view, evidence) = (self.statements.view, self.evidence);
        let Some(sentence) = view.sentence_at(stated.range.start) else { return 1.0 };
        let start =
            view.prose().ceil_char_boundary(stated.range.start.saturating_sub(NEAR_BYTES)).max(sentence.range.start);
        let near = view
            .prose_of(start..view.prose().floor_char_boundary(stated.range.end + NEAR_BYTES).min(sentence.range.end));
        let (mut words, mut shared) = (0, 0);
        for (stem, _) in
            view.lexicon.stems(near).filter(|(_, word)| !slice(near, word.clone()).starts_with(char::is_numeric))
        {
            words += 1;
            shared +=
                u32::from(evidence.texts_with(stem).any(|text| evidence.texts[text].origin != Origin::ToolDescription));
        }
        if words == 0 { 1.0 } else { f64::from(shared) / f64::from(words) }
    }
}
