//! `cargo bench -- NAME [ARGUMENTS]` runs one benchmark. They share a program, since each would take minutes to link.

mod calls;
mod listing;
mod quotes;
mod readings;
mod replies;
mod reserve;
mod scan;
mod search;
mod support;
mod turns;

fn main() -> anyhow::Result<()> {
    match std::env::args().nth(1).unwrap_or_default().as_str() {
        "calls" => calls::run(),
        "listing" => listing::run(),
        "quotes" => quotes::run(),
        "readings" => readings::run(),
        "replies" => replies::run(),
        "reserve" => reserve::run(),
        "scan" => scan::run(),
        "search" => search::run(),
        "turns" => turns::run(),
        "versus" => calls::versus::run(),
        _ => anyhow::bail!(
            "name a benchmark after `cargo bench --`: calls, listing, quotes, readings, replies, reserve, scan, search, turns, versus"
        ),
    }
}
