//! Seeded random calls against a real server, with bursts, lost replies and restarts.
//!
//! `SIMULATION_SEEDS=0..300` runs more seeds, and `SIMULATION_SEEDS=7..8` one. A seed fixes the random choices,
//! but not the order in which concurrent calls land, so a failure may need several tries to show again.

#![cfg(test)]

mod call;
mod judge;
mod proposal;
mod workload;
mod world;

use std::{collections::BTreeSet, ops::Range};

use evidenced::api::proto::POOL;
use futures_util::{StreamExt, stream};

const DEFAULT_SEEDS: Range<u64> = 0..16;
const ROUNDS: usize = 250;
const SERVERS_AT_ONCE: usize = 3;

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("SIMULATION_SEEDS") else { return DEFAULT_SEEDS };
    let bounds = range.split_once("..").and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?));
    bounds.expect("SIMULATION_SEEDS must be a range such as 0..300")
}

/// Returns the outcomes and refusal reasons that it reached.
async fn simulate(seed: u64) -> BTreeSet<&'static str> {
    let mut world = world::World::new(seed).await;
    for _ in 0..ROUNDS {
        world.play_round().await;
    }
    world.wind_up().await;
    let reached = judge::judge(&world).await;
    world.stop().await;
    reached
}

#[tokio::test(flavor = "multi_thread")]
async fn the_record_and_the_replies_agree_whatever_the_interleaving() {
    let run = async |seed: u64| {
        let result = tokio::spawn(simulate(seed)).await;
        result.unwrap_or_else(|_| panic!("seed {seed} failed; run it with SIMULATION_SEEDS={seed}..{}", seed + 1))
    };
    let reached: Vec<_> = stream::iter(seeds()).map(run).buffer_unordered(SERVERS_AT_ONCE).collect().await;

    // A few seeds alone need not reach everything.
    if seeds().count() >= DEFAULT_SEEDS.count() {
        for name in ["evidence.v1.Outcome", "evidence.v1.RefusalReason"] {
            for value in POOL.get_enum_by_name(name).unwrap().values().filter(|value| value.number() != 0) {
                let seeds = reached.iter().filter(|reached| reached.contains(value.name())).count();
                println!("{}: {seeds} seeds", value.name());
                assert!(seeds > 0, "no seed reached {}", value.name());
            }
        }
    }
}
