//! Times calls through each interface.
//!
//! `cargo bench -- calls [rates] [large] [runs] [beside] [long] [commands] [clients]`. `benches/run` installs
//! what these need.

mod h2load;
mod others;
pub mod versus;

use std::{path::Path, time::Instant};

use anyhow::{Result, ensure};
use evidenced::api::{
    client::Client,
    json,
    limits::{BODY_BYTES, KIB},
    proto::{
        ActionClaim, ActionState, BeginActionRequest, Claim, Draft, EndActionRequest, FinalizeRequest, OffsetUnit,
        Outcome, PublishDocumentsRequest, ReadRequest, ReserveRequest, Rules, SearchRequest, StartRunRequest,
        VerifyClaimRequest,
    },
};
use prost::Name;
use uuid::Uuid;

use crate::support::{self, KEY, LOAD_CORE, Load, Served, is_chosen, pin, scratch, seconds};

const ITEM: &str = "item-0";

#[tokio::main(flavor = "current_thread")]
pub async fn run() -> Result<()> {
    pin(LOAD_CORE)?;
    let folder = scratch()?;
    let database = folder.path().join("bench.db");
    let mut server = Served::start(&database).await?;
    server.stock(1).await?;
    let fact = server.client.evidence().read(read("")).await?.into_inner().facts.swap_remove(2);
    if is_chosen("rates") {
        rates(&server, &fact, folder.path()).await?;
        // While h2load ran, this thread answered no ping.
        server.client = Client::connect(&server.url).await?.holding(KEY)?;
    }
    if is_chosen("large") {
        large_documents(&server).await?;
    }
    if is_chosen("runs") {
        whole_runs(&server, folder.path()).await?;
    }
    if is_chosen("beside") {
        beside_the_writer(&server, &fact).await?;
    }
    if is_chosen("long") {
        long_run(&server.client).await?;
    }
    if is_chosen("commands") {
        others::commands(&database)?;
    }
    if is_chosen("clients") {
        others::clients(&server, &database)?;
    }
    Ok(())
}

fn read(run_id: &str) -> ReadRequest {
    ReadRequest { run_id: run_id.into(), document_id: ITEM.into(), ..ReadRequest::default() }
}

fn reserve(run_id: &str) -> ReserveRequest {
    ReserveRequest { run_id: run_id.into(), item_id: ITEM.into(), quantity: 1, ..ReserveRequest::default() }
}

fn verify(claim: &Claim) -> VerifyClaimRequest {
    VerifyClaimRequest { claim: Some(claim.clone()), ..VerifyClaimRequest::default() }
}

async fn verify_supported(client: &Client, claim: &Claim) -> Result<()> {
    let check = client.evidence().verify_claim(verify(claim)).await?.into_inner().check.unwrap_or_default();
    ensure!(check.supported, "{}", check.message);
    Ok(())
}

/// The same calls over gRPC, JSON and MCP. MCP always acts in a run, where only a replay can be repeated for free.
async fn rates(server: &Served, fact: &Claim, folder: &Path) -> Result<()> {
    let token = server.client.runs().start_run(StartRunRequest::default()).await?.into_inner().token;
    let agent = server.client.holding(&token)?;
    agent.evidence().read(read("")).await?;
    agent.evidence().reserve(reserve("")).await?;
    let load = h2load::Loader { url: &server.url, folder };
    let health = load.grpc("/grpc.health.v1.Health/Check", KEY, &(), "")?;
    println!("health check: {health:.0}/s");

    let report = |name: &str, credential: &str, tool: Option<&str>, request: &dyn Call, expected: &str| {
        let (path, json) = (request.path(), request.json()?);
        let grpc = load.grpc_encoded(
            &path,
            credential,
            &request.encoded(),
            if tool == Some("reserve") { ITEM } else { expected },
        )?;
        let share = |rate: f64| format!("{rate:.0}/s ({:.0}%)", 100.0 * rate / grpc);
        print!("{name}: gRPC {grpc:.0}/s ({:.0}% of health)", 100.0 * grpc / health);
        print!("; JSON {}", share(load.json(&path, credential, &json, expected, h2load::Http::Two)?));
        print!(", over HTTP/1.1 {}", share(load.json(&path, credential, &json, expected, h2load::Http::One)?));
        if let Some(tool) = tool {
            print!("; MCP {}", share(load.mcp(tool, credential, &json, expected)?));
        }
        println!();
        anyhow::Ok(())
    };
    report("VerifyClaim of a fact", KEY, None, &verify(fact), "three days")?;
    report("Read of a card", KEY, None, &read(""), "three days")?;
    report("Search", KEY, None, &SearchRequest { query: "camera battery".into(), ..SearchRequest::default() }, ITEM)?;
    report("VerifyClaim in a run", &token, Some("verify_claim"), &verify(fact), "three days")?;
    report("Reserve, replayed", &token, Some("reserve"), &reserve(""), "replayed")
}

/// A request to EvidenceService.
trait Call {
    fn path(&self) -> String;
    fn encoded(&self) -> Vec<u8>;
    fn json(&self) -> Result<String>;
}

impl<R: Name> Call for R {
    fn path(&self) -> String {
        format!("/evidence.v1.EvidenceService/{}", R::NAME.trim_end_matches("Request"))
    }

    fn encoded(&self) -> Vec<u8> {
        self.encode_to_vec()
    }

    fn json(&self) -> Result<String> {
        Ok(String::from_utf8(json::canonical(json::descriptor::<R>()?, self.encoded().into())?.into())?)
    }
}

/// Claims spread over a whole document, each saying where its quote is.
async fn large_documents(server: &Served) -> Result<()> {
    const LINE_BYTES: usize = 64;
    let line = |index: usize| {
        format!("{:.<1$}", format!("- VersionTable {index:07} holds a tripod, lent by the day"), LINE_BYTES - 1)
    };
    for by_line in [true, false] {
        let mut rates = Vec::new();
        for bytes in [KIB, BODY_BYTES] {
            let (lines, id) = (bytes / LINE_BYTES, format!("shelves-{bytes}"));
            let draft = Draft {
                id: id.clone(),
                body: (0..lines).map(|index| line(index) + "\n").collect(),
                ..Draft::default()
            };
            server
                .client
                .catalog()
                .publish_documents(PublishDocumentsRequest { drafts: vec![draft], supersede: false })
                .await?;
            // A ranked search returns when the index has caught up, and the server's core is free again.
            server
                .client
                .evidence()
                .search(SearchRequest { query: "none".into(), mode: 2, ..SearchRequest::default() })
                .await?;
            let claim = async || {
                let index = fastrand::usize(..lines);
                let (line_number, start) =
                    (by_line.then_some(index as u32 + 1), (!by_line).then_some((index * LINE_BYTES) as u32));
                let unit = if by_line { OffsetUnit::Unspecified } else { OffsetUnit::CodePoint }.into();
                let claim = Claim {
                    document_id: id.clone(),
                    quote: line(index),
                    line: line_number,
                    start,
                    unit,
                    ..Claim::default()
                };
                verify_supported(&server.client, &claim).await
            };
            claim().await?;
            rates.push((
                Load::lasting(seconds(3), 1, claim).await?.micros(0.5),
                Load::lasting(seconds(3), 64, claim).await?.per_second(),
            ));
        }
        let [(small, small_rate), (large, large_rate)] = rates[..] else { continue };
        let field = if by_line { "line" } else { "start" };
        print!("a claim by {field}: {small:.0} µs in 1 KiB, {large:.0} µs in 16 MiB ({:.1}×)", large / small);
        println!("; 64 at once {small_rate:.0}/s and {large_rate:.0}/s ({:.1}×)", small_rate / large_rate);
    }
    Ok(())
}

async fn whole_run(client: &Client) -> Result<()> {
    let (run_id, mut evidence) = (Uuid::now_v7().to_string(), client.evidence());
    let search =
        SearchRequest { run_id: run_id.clone(), query: "mirrorless camera".into(), ..SearchRequest::default() };
    ensure!(evidence.search(search).await?.get_ref().hits.len() == 1);
    let claims = evidence.read(read(&run_id)).await?.into_inner().facts;
    evidence.reserve(reserve(&run_id)).await?;
    let proposal = FinalizeRequest {
        run_id,
        outcome: Outcome::Reserved.into(),
        item_id: ITEM.into(),
        claims,
        ..Default::default()
    };
    ensure!(evidence.finalize(proposal).await?.get_ref().accepted);
    Ok(())
}

async fn whole_runs(server: &Served, folder: &Path) -> Result<()> {
    let before = (server.reserved().await?, support::stored_bytes(&folder.join("bench.db"))?);
    let ours = Load::lasting(seconds(15), 256, async || whole_run(&server.client).await).await?;
    ensure!(server.reserved().await? - before.0 == ours.calls(), "the stock does not add up");
    let bytes = (support::stored_bytes(&folder.join("bench.db"))? - before.1) / ours.calls();
    let (_process, plain) = others::plain_server(folder).await?;
    let mut theirs = 0.0_f64;
    for in_flight in [1, 8, 64] {
        theirs = theirs.max(Load::lasting(seconds(5), in_flight, async || whole_run(&plain).await).await?.per_second());
    }
    let rate = ours.per_second();
    println!(
        "whole runs: {rate:.0}/s, {bytes} bytes each; plain Python {theirs:.0}/s at its best; ours is {:.1}×",
        rate / theirs
    );
    Ok(())
}

async fn beside_the_writer(server: &Served, fact: &Claim) -> Result<()> {
    const IN_FLIGHT: usize = 256;
    let verifier = Client::connect(&server.url).await?.holding(KEY)?;
    let write = async || Ok(server.client.evidence().reserve(reserve(&Uuid::now_v7().to_string())).await.map(drop)?);
    let check = async || verify_supported(&verifier, fact).await;
    let (writes, checks) =
        tokio::try_join!(Load::lasting(seconds(15), IN_FLIGHT, write), Load::lasting(seconds(15), 1, check))?;
    let batch_millis = 1000.0 * IN_FLIGHT as f64 / writes.per_second();
    let [median, p99] = [0.5, 0.99].map(|share| checks.micros(share) / 1000.0);
    println!(
        "VerifyClaim beside a saturated writer: median {median:.2} ms, p99 {p99:.2} ms; {IN_FLIGHT} writes take {batch_millis:.2} ms"
    );
    Ok(())
}

async fn long_run(client: &Client) -> Result<()> {
    let rules = Some(Rules { max_steps: 1000, ..Rules::default() });
    let run_id = client
        .runs()
        .start_run(StartRunRequest { rules, ..Default::default() })
        .await?
        .into_inner()
        .run
        .unwrap_or_default()
        .id;
    let mut actions = Vec::new();
    for step in 0..999 {
        let (tool, arguments_json) = ("send".to_owned(), format!(r#"{{"order": {step}, "note": "as agreed"}}"#));
        actions.push(ActionClaim {
            tool: tool.clone(),
            arguments_json: arguments_json.clone(),
            ..ActionClaim::default()
        });
        let begin = BeginActionRequest {
            run_id: run_id.clone(),
            tool,
            arguments_json,
            idempotency_key: step.to_string(),
            ..Default::default()
        };
        let action_id = client.runs().begin_action(begin).await?.into_inner().action.unwrap_or_default().id;
        let end = EndActionRequest {
            run_id: run_id.clone(),
            action_id,
            state: ActionState::Succeeded.into(),
            result: String::new(),
        };
        client.runs().end_action(end).await?;
    }
    let start = Instant::now();
    let proposal = FinalizeRequest { run_id, outcome: Outcome::Done.into(), actions, ..FinalizeRequest::default() };
    ensure!(client.evidence().finalize(proposal).await?.get_ref().accepted);
    println!("Finalize that names 999 actions of a run: {:.1?}", start.elapsed());
    Ok(())
}
