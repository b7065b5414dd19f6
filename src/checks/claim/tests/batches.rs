//! Claims that are checked together.

use std::cell::Cell;

use super::*;
use crate::checks::claim::Batch;

struct Counting(Source, Cell<usize>);

impl Quotable for Counting {
    fn id(&self) -> &str {
        self.0.id()
    }

    fn text(&self) -> Result<Arc<Text>> {
        self.1.set(self.1.get() + 1);
        self.0.text()
    }
}

#[test]
fn a_batch_gives_each_claims_own_check_for_the_loads_of_one_misquote() {
    let bodies = ["High tide is at noon.", "Low tide is at six. It’s calm.", "High tide is at nine."];
    let sources = bodies.map(|body| Counting(Source::new(body), Cell::new(0)));
    let take_loads = || sources.iter().map(|source| source.1.take()).sum::<usize>();
    let quotes =
        ["High tide is at ten.", "at six", "High tide", "...", "It's calm.", "ow tide", "Low tide is at five."];
    let mut claims = quotes.map(quoting).to_vec();
    claims.push(Claim { occurrence: Some(2), ..quoting("High tide") });

    let mut batch = Batch::new(&claims, Ok(&sources), true);
    let together = std::iter::repeat_with(|| batch.step().unwrap()).flatten().next().unwrap();
    let loads = take_loads();

    check(&claims[0], Ok(&sources), true).unwrap();
    assert_eq!(loads, take_loads());
    assert_eq!(together, claims.iter().map(|claim| check(claim, Ok(&sources), true).unwrap()).collect::<Vec<_>>());
}
