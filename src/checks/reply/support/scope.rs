//! Which part of the evidence may support each part of a reply.

use std::ops::Range;

use crate::checks::reply::{evidence::Location, statements::holding};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    All,
    /// The arguments that are no evidence: queries, and those of calls without effect.
    OwnCalls,
    /// The sources that are cited for it. We can read them all, so what they lack is unsupported.
    Within(Vec<Location>),
}

impl Scope {
    pub fn is_bound(&self) -> bool {
        matches!(self, Self::Within(_))
    }

    /// Whether this range of a text's reading may serve.
    pub fn admits(&self, text: usize, range: &Range<usize>) -> bool {
        match self {
            Self::All | Self::OwnCalls => true,
            Self::Within(places) => places.iter().any(|place| place.text == text && place.range.contains(&range.start)),
        }
    }

    /// The indexes of the texts that it reaches into, which are `all` unless it is bound.
    pub fn texts(&self, all: &[usize]) -> impl Iterator<Item = usize> {
        let (all, places) = match self {
            Self::All | Self::OwnCalls => (all, &[][..]),
            Self::Within(places) => (&[][..], &places[..]),
        };
        all.iter().copied().chain(places.chunk_by(|a, b| a.text == b.text).map(|same| same[0].text))
    }
}

/// Ranges of the reply with their scopes. Each list is in order.
#[derive(Debug, Default)]
pub struct Scopes {
    /// What a vendor's citation holds to its cited text.
    pub passages: Vec<(Range<usize>, Scope)>,
    pub sentences: Vec<(Range<usize>, Scope)>,
}

impl Scopes {
    pub fn at(&self, offset: usize) -> &Scope {
        self.cited_at(offset).unwrap_or(&Scope::All)
    }

    /// `None` if nothing is cited for this offset of the reply.
    pub fn cited_at(&self, offset: usize) -> Option<&Scope> {
        let mut lists = [&self.passages, &self.sentences].into_iter();
        lists.find_map(|list| holding(list, offset, |(range, _)| range)).map(|(_, scope)| scope)
    }
}
