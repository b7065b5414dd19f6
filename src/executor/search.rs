//! Search.

use super::{
    Caller, Executor,
    paging::{self, Listing},
    step, validate,
};
use crate::{
    catalog::Query,
    error::{Error, Result},
    limits,
    proto::{Rules, SearchMode, SearchRequest, SearchResponse, event},
    run::SEARCH,
    text::Terms,
};

impl Executor {
    pub async fn search(&self, caller: &Caller, request: SearchRequest) -> Result<SearchResponse> {
        let name = caller.run(&request.run_id)?;
        let search = Search::parse(&request)?;
        let Some(name) = name else { return self.find(&search, &Rules::default()).await };
        loop {
            let rules = self.run_before_step(&name)?.rules;
            let allowed = rules.allows_tool(SEARCH);
            let response = if allowed { self.find(&search, &rules).await? } else { SearchResponse::default() };
            let document_ids =
                response.hits.iter().flat_map(|hit| &hit.document).map(|found| found.id.clone()).collect();
            let (name, searched) = (name.clone(), event::Searched { query: request.query.clone(), document_ids });
            let recorded = self.writer.write(move |transaction| {
                let mut run = name.find_or_open(transaction, transaction.now)?;
                step::admit(transaction, &mut run, SEARCH)?;
                // StartRun may have given a new run other rules meanwhile.
                if rules.documents != run.rules.documents {
                    return Ok(false);
                }
                run.record(transaction, event::Kind::Searched(searched.clone())).map(|()| true)
            });
            if recorded.await? {
                return Ok(response);
            }
        }
    }

    async fn find(&self, search: &Search<'_>, rules: &Rules) -> Result<SearchResponse> {
        let scope = rules.scope();
        let in_scope = |id: &str| scope.contains(id);
        let query = Query { terms: &search.terms, in_scope: &in_scope, limit: search.page_size + 1, now: self.now() };
        let hits = self.compute(usize::MAX, || self.catalog.all_terms(&query, &search.after)).await?;
        let hits =
            hits.into_iter().map(|hit| (hit.document.as_ref().map(|found| found.id.clone()).unwrap_or_default(), hit));
        let (hits, next_page_token) = Listing(&search.listing).page(hits, search.page_size);
        Ok(SearchResponse { hits, next_page_token })
    }
}

struct Search<'a> {
    terms: Terms,
    listing: [&'a str; 2],
    after: String,
    page_size: usize,
}

impl<'a> Search<'a> {
    fn parse(request: &'a SearchRequest) -> Result<Self> {
        validate::chars("query", &request.query, limits::QUERY_CHARS)?;
        let terms = Terms::parse(&request.query);
        if terms.is_empty() {
            return Err(Error::invalid("query must have at least one term"));
        }
        if validate::known::<SearchMode>("mode", request.mode)? == SearchMode::Ranked {
            return Err(Error::new(crate::error::ErrorReason::UnknownMethod, "mode RANKED is not built yet"));
        }
        let listing = ["Search", request.query.as_str()];
        let after = Listing(&listing).cursor(&request.page_token)?.unwrap_or_default();
        Ok(Self { terms, listing, after, page_size: paging::size(request.page_size, 10, 100) })
    }
}
