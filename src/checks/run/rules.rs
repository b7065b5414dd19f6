//! What a run's rules allow.

use std::collections::HashSet;

use crate::api::{limits, proto::Rules};

pub const SEARCH: &str = "search";
pub const READ: &str = "read";
pub const RESERVE: &str = "reserve";

impl Rules {
    pub fn step_budget(&self) -> u32 {
        if self.max_steps == 0 { limits::DEFAULT_STEPS } else { self.max_steps }
    }

    pub fn allows_tool(&self, tool: &str) -> bool {
        self.tools.as_ref().is_none_or(|tools| tools.only.iter().any(|allowed| allowed == tool))
    }

    pub fn scope(&self) -> Scope<'_> {
        Scope(self.documents.as_ref().map(|documents| documents.only.iter().map(String::as_str).collect()))
    }
}

/// The stored documents that exist for a run.
pub struct Scope<'a>(Option<HashSet<&'a str>>);

impl Scope<'_> {
    pub fn contains(&self, id: &str) -> bool {
        let mut folders = id.match_indices('/').filter_map(|(slash, _)| id.get(..=slash));
        self.0.as_ref().is_none_or(|allowed| allowed.contains(id) || folders.any(|folder| allowed.contains(folder)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::proto::AllowList;

    #[test]
    fn only_an_entry_that_ends_in_a_slash_is_a_prefix() {
        let rules =
            Rules { documents: Some(AllowList { only: vec!["hr/eu/".into(), "faq".into()] }), ..Rules::default() };
        let ids = ["hr/eu/leave", "hr/eu/de/leave", "faq", "hr/eu", "hr/europe/leave", "faq/old", "faq2"];
        assert_eq!(ids.map(|id| rules.scope().contains(id)), [true, true, true, false, false, false, false]);
    }
}
