//! Finding current documents.

use super::{Catalog, Standing, snippet::snippet};
use crate::{
    clock::Micros,
    error::Result,
    proto::Hit,
    text::{Terms, fold},
};

/// How many candidates are taken off the shelf under one hold of its lock.
const CANDIDATES_AT_ONCE: usize = 16;

pub struct Query<'a> {
    pub terms: &'a Terms,
    /// Whether an id exists for the caller.
    pub in_scope: &'a (dyn Fn(&str) -> bool + Sync),
    pub limit: usize,
    pub now: Micros,
}

impl Catalog {
    /// The first documents after an id, in id order, that have every term.
    pub fn all_terms(&self, query: &Query<'_>, after: &str) -> Result<Vec<Hit>> {
        let (mut hits, mut after) = (Vec::new(), after.into());
        loop {
            let candidates = self.candidates(query, &after);
            let Some(last) = candidates.last() else { return Ok(hits) };
            after = last.version.document_id.clone();
            for candidate in candidates {
                let text = self.text(&candidate.version.body)?;
                if query.terms.all_in(&[&fold(&candidate.version.title), text.folded()]) {
                    hits.push(Hit {
                        document: Some(candidate.document()),
                        snippet: snippet(&text, query.terms.iter()),
                    });
                    if hits.len() == query.limit {
                        return Ok(hits);
                    }
                }
            }
        }
    }

    fn candidates(&self, query: &Query<'_>, after: &std::sync::Arc<str>) -> Vec<Standing> {
        let shelf = self.shelf();
        let versions = shelf.after(after, u32::MAX).iter().map(|&position| shelf.at(position));
        let in_scope = versions.filter(|version| (query.in_scope)(&version.document_id));
        in_scope
            .map(|version| shelf.standing(version, query.now))
            .filter(Standing::is_current)
            .take(CANDIDATES_AT_ONCE)
            .collect()
    }
}
