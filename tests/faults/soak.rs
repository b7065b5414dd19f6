//! A steady load, under which nothing but the database may grow.

use std::{
    fs, thread,
    time::{Duration, Instant},
};

use crate::{errand::Task, load::Load, probes::memory_mib, setting, support::*};

/// The writer checkpoints at 64 MiB, and may have to try again.
const LOG_MIB: u64 = 80;
const LOG_GROWTH_MIB: u64 = 8;
const MEMORY_GROWTH_MIB: u64 = 16;

#[test]
#[ignore = "is long, and needs /proc"]
fn the_log_and_memory_stay_flat() {
    let fifth = Duration::from_secs(setting("SOAK_SECONDS", 30)) / 5;
    let server = Served::start();
    let mut load = Load::on(&server);
    // Few documents, since the catalog's metadata is meant to grow with them.
    load.tasks = [[Task::Borrow, Task::Act].repeat(25), vec![Task::Revise]].concat();
    load.pause = Duration::from_millis(40);
    fill_the_page_cache(&server);

    let peaks: [(u64, u64); 5] = std::array::from_fn(|part| {
        let (start, mut writes, mut log, mut memory) = (Instant::now(), 0, 0, 0);
        while start.elapsed() < fifth {
            load.during(&server, || thread::sleep(Duration::from_secs(1)));
            writes += load.settle(&server, &[]);
            log = log.max(fs::metadata(server.folder.path("evidenced.db-wal")).unwrap().len() >> 20);
            memory = memory.max(memory_mib(&server, "VmRSS"));
        }
        println!("fifth {}: {writes} writes, each retried; WAL {log} MiB, resident {memory} MiB", part + 1);
        (log, memory)
    });

    let [_warm_up, (warm_log, warm_memory), later @ ..] = peaks;
    for (log, memory) in later {
        assert!(log <= LOG_MIB.min(warm_log + LOG_GROWTH_MIB), "the WAL grew: {peaks:?}");
        assert!(memory <= warm_memory + MEMORY_GROWTH_MIB, "memory grew: {peaks:?}");
    }
    print!("{}", server.folder.output("check"));
}

/// Small writes would take many minutes to fill it, and that would look like a leak.
fn fill_the_page_cache(server: &Served) {
    for part in 0..96 {
        let body = format!("{part:07}\n").repeat(1 << 17);
        server.run(json!({})).call("AttachDocument", json!({"title": "ballast", "body": body}));
    }
}
