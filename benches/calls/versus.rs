//! Compares builds of the server. They take turns, so that a machine whose speed drifts favours none.
//!
//! `cargo bench -- versus PROGRAM...`

use anyhow::{Result, ensure};
use uuid::Uuid;

use super::{Call, h2load::Loader, read, reserve, verify, whole_run};
use crate::support::{self, KEY, LOAD_CORE, Load, Served, on_server_core, pin, scratch, seconds};

const WORKS: [&str; 4] = ["VerifyClaim", "Read", "Reserve", "whole runs"];
const ROUNDS: usize = 3;
const IN_FLIGHT: usize = 256;

#[tokio::main(flavor = "current_thread")]
pub async fn run() -> Result<()> {
    pin(LOAD_CORE)?;
    let programs = [support::arguments(), vec![support::binary().display().to_string()]].concat();
    ensure!(programs.len() > 1, "name the program of another build");
    for work in WORKS {
        let mut rates = vec![Vec::new(); programs.len()];
        for _ in 0..ROUNDS {
            for (program, rates) in programs.iter().zip(&mut rates) {
                rates.push(measure(program, work).await?);
            }
        }
        rates.iter_mut().for_each(|rates| rates.sort_by(f64::total_cmp));
        for (program, own) in programs.iter().zip(&rates) {
            let (median, first) = (own[ROUNDS / 2], rates[0][ROUNDS / 2]);
            println!("{work}: {median:.0}/s, {:.2}× the first, of {own:.0?} by {program}", median / first);
        }
    }
    Ok(())
}

/// Calls a second, on a fresh server.
async fn measure(program: &str, work: &str) -> Result<f64> {
    let folder = scratch()?;
    let server = Served::start_by(on_server_core(program), &folder.path().join("bench.db")).await?;
    server.stock(1).await?;
    let fact = server.client.evidence().read(read("")).await?.into_inner().facts.swap_remove(2);
    let repeat = |call: &dyn Call| {
        Loader { url: &server.url, folder: folder.path() }.grpc_encoded(
            &call.path(),
            KEY,
            &call.encoded(),
            "three days",
        )
    };
    let reserve =
        async || Ok(server.client.evidence().reserve(reserve(&Uuid::now_v7().to_string())).await.map(drop)?);
    let load = match work {
        "VerifyClaim" => return repeat(&verify(&fact)),
        "Read" => return repeat(&read("")),
        "Reserve" => Load::lasting(seconds(10), IN_FLIGHT, reserve).await?,
        _ => Load::lasting(seconds(10), IN_FLIGHT, async || whole_run(&server.client).await).await?,
    };
    ensure!(server.reserved().await? == load.calls(), "the stock does not add up");
    Ok(load.per_second())
}
