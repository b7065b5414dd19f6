//! Four agents get the same task. Every line printed is a real call and its real answer.

use anyhow::Context;

use crate::{
    api::{
        client::Client,
        proto::{
            Claim, FinalizeRequest, Outcome, ReadRequest, ReserveRequest, SearchRequest, ShortName, StartRunRequest,
            reserve_response,
        },
    },
    cli::output::{BAD, BOLD, DIM, GOOD, say},
};

const ITEM: &str = "camera";

pub async fn perform(operator: &Client) -> anyhow::Result<()> {
    say!("\nFour more are asked about a camera. They only propose; the server checks, and writes the answer.");

    let agent = Agent::start(operator, "honest", "2. An honest agent reserves it").await?;
    agent.search().await?;
    let facts = agent.read().await?;
    agent.reserve().await?;
    agent.finalize(Outcome::Reserved, facts).await?;

    let agent =
        Agent::start(operator, "never-reserved", "3. This one says \"reserved\", but never called Reserve").await?;
    agent.finalize(Outcome::Reserved, agent.read().await?).await?;

    let agent =
        Agent::start(operator, "altered-quote", "4. This one turns \"three days\" into \"thirty days\"").await?;
    let alter =
        |fact: Claim| Claim { quote: fact.quote.replace("three days", "thirty days"), text: String::new(), ..fact };
    agent.finalize(Outcome::Info, agent.read().await?.into_iter().map(alter).collect()).await?;

    let agent = Agent::start(operator, "left-out-a-fact", "5. This one leaves out the last fact").await?;
    let mut facts = agent.read().await?;
    facts.pop();
    agent.finalize(Outcome::Info, facts).await
}

/// Holds a run's token, and nothing else.
pub struct Agent(pub Client);

impl Agent {
    pub async fn start(operator: &Client, run_id: &str, scene: &str) -> anyhow::Result<Self> {
        say!("\n{BOLD}{scene}{BOLD:#}");
        let started =
            operator.runs().start_run(StartRunRequest { run_id: run_id.into(), ..Default::default() }).await?;
        Ok(Self(operator.holding(&started.get_ref().token)?))
    }

    async fn search(&self) -> anyhow::Result<()> {
        let query = "mirrorless camera";
        let hits = self
            .0
            .evidence()
            .search(SearchRequest { query: query.into(), ..Default::default() })
            .await?
            .into_inner()
            .hits;
        let ids: Vec<_> = hits.into_iter().filter_map(|hit| hit.document).map(|document| document.id).collect();
        show(&format!("Search \"{query}\""), &format!("found {}", ids.join(", ")))
    }

    async fn read(&self) -> anyhow::Result<Vec<Claim>> {
        let card =
            self.0.evidence().read(ReadRequest { document_id: ITEM.into(), ..Default::default() }).await?.into_inner();
        let available = card.stock.context("the camera has no stock")?.available;
        show(&format!("Read {ITEM}"), &format!("{} facts, {available} in stock", card.facts.len()))?;
        Ok(card.facts)
    }

    async fn reserve(&self) -> anyhow::Result<()> {
        let request = ReserveRequest { item_id: ITEM.into(), quantity: 1, ..ReserveRequest::default() };
        let Some(reserve_response::Result::Receipt(receipt)) =
            self.0.evidence().reserve(request).await?.into_inner().result
        else {
            anyhow::bail!("the camera is out of stock");
        };
        show(&format!("Reserve 1 {ITEM}"), &format!("receipt {}, {} left", receipt.id, receipt.remaining))
    }

    async fn finalize(&self, outcome: Outcome, claims: Vec<Claim>) -> anyhow::Result<()> {
        let call = format!("Finalize {}, {} quotes", outcome.short_name(), claims.len());
        let request =
            FinalizeRequest { outcome: outcome.into(), item_id: ITEM.into(), claims, ..FinalizeRequest::default() };
        let response = self.0.evidence().finalize(request).await?.into_inner();
        show(&call, &verdict(response.accepted))?;
        for refusal in &response.refusals {
            say!("     {BAD}{}{BAD:#} {}", refusal.reason().short_name(), refusal.message);
        }
        for line in response.conclusion.iter().flat_map(|conclusion| conclusion.text.lines()) {
            say!("     {DIM}|{DIM:#} {line}");
        }
        Ok(())
    }
}

pub fn verdict(accepted: bool) -> String {
    if accepted { format!("{GOOD}accepted{GOOD:#}") } else { format!("{BAD}refused{BAD:#}") }
}

pub fn show(call: &str, answer: &str) -> anyhow::Result<()> {
    say!("   {call:<29} {DIM}->{DIM:#} {answer}");
    Ok(())
}
