mod answers;
mod batches;
mod pages;
mod properties;
mod readings;
mod scale;
mod verdicts;

use std::sync::Arc;

use super::{Quotable, check};
use crate::{
    api::{
        error::Result,
        proto::{Citation, Claim, ClaimCheck, OffsetUnit},
    },
    checks::text::Text,
};

struct Source(&'static str, Arc<Text>);

impl Source {
    fn new(body: &str) -> Self {
        Self("log", Arc::new(Text::new(body.into())))
    }

    fn check(&self, claim: &Claim, repair: bool) -> ClaimCheck {
        check(claim, Ok(std::slice::from_ref(self)), repair).unwrap()
    }
}

impl Quotable for Source {
    fn id(&self) -> &str {
        self.0
    }

    fn text(&self) -> Result<Arc<Text>> {
        Ok(Arc::clone(&self.1))
    }
}

fn quoting(quote: &str) -> Claim {
    Claim { quote: quote.into(), ..Claim::default() }
}

fn starting(quote: &str, start: usize, unit: OffsetUnit) -> Claim {
    Claim { start: Some(start as u32), unit: unit.into(), ..quoting(quote) }
}

fn start_of(citation: &Citation) -> usize {
    citation.utf8.unwrap().start as usize
}
