//! A disk that fills up, and one that fails.

use std::{
    env,
    fs::{self, File},
    io::{self, ErrorKind, Read},
    process::{Child, Command},
    thread,
};

use rustix::process::{Pid, Signal, kill_process};
use tonic_health::pb::health_check_response::ServingStatus;

use crate::{
    errand::WORDS,
    load::{Load, assert_search_equals_scan},
    probes::health,
    support::*,
};

const DISK_BYTES: u64 = 128 << 20;
/// Set for a test that already has its small disk.
const ON_SMALL_DISK: &str = "ON_SMALL_DISK";

#[test]
#[ignore = "needs a mount namespace"]
fn a_full_disk_fails_writes_until_there_is_room() {
    in_own_namespace(|| {
        survives(|server, outage| {
            let path = server.folder.path("filler");
            let filled = io::copy(&mut io::repeat(0).take(DISK_BYTES), &mut File::create(&path).unwrap());
            assert_eq!(filled.unwrap_err().kind(), ErrorKind::StorageFull);
            outage();
            fs::remove_file(path).unwrap();
        });
    });
}

#[test]
#[ignore = "needs strace and a mount namespace"]
fn a_failing_sync_fails_writes_until_it_works() {
    in_own_namespace(|| {
        survives(|server, outage| {
            let _failing = FailingSyncs::in_process(&server.process_id);
            outage();
        });
    });
}

/// `fault` breaks the storage, calls back, and repairs it. The server is never restarted.
fn survives(fault: impl Fn(&Served, &dyn Fn())) {
    let server = Served::start();
    let mut load = Load::on(&server);
    let wait_for_health = |wanted| eventually("health to change", || (health(&server) == wanted).then_some(()));
    for word in &WORDS[..2] {
        load.during(&server, || {
            load.wait_for(20, None);
            fault(&server, &|| {
                load.wait_for(50, Some(Reason::StorageFailed));
                wait_for_health(ServingStatus::NotServing);
                assert_eq!(server.call("Read", json!({"document_id": "camera"}))["body"], CARD);
            });
            load.wait_for(20, None);
        });
        wait_for_health(ServingStatus::Serving);
        let refused = load.count(Some(Reason::StorageFailed));
        let kept = load.settle(&server, &[Reason::StorageFailed]);
        println!("{refused} writes were refused, and {kept} acknowledged and kept");
        assert_search_equals_scan(&server, word);
    }

    // A load balancer sends nothing to a server that is not serving, so it must notice the repair by itself.
    fault(&server, &|| {
        // A small commit can fit in the space that a failed one left, so the first failure may not last.
        let error = eventually("writes to fail", || {
            server.attempt("StartRun", json!({})).err().filter(|_| health(&server) == ServingStatus::NotServing)
        });
        assert_eq!(error.reason.code(), tonic::Code::Unavailable);
    });
    wait_for_health(ServingStatus::Serving);
    server.folder.output("check");
}

/// Runs the calling test again in a process of its own, whose temporary folder is a small disk that no other
/// process sees. There it may also trace its own server, which many systems otherwise forbid.
fn in_own_namespace(test: impl FnOnce()) {
    if env::var_os(ON_SMALL_DISK).is_some() {
        return test();
    }
    let mount_point = tempfile::tempdir().unwrap();
    let mount = format!(r#"mount -t tmpfs -o size={DISK_BYTES} tmpfs "$TMPDIR" && exec "$0" "$@""#);
    let output = Command::new("unshare")
        .args(["--map-root-user", "--mount", "sh", "-c", &mount])
        .arg(env::current_exe().unwrap())
        .args([thread::current().name().unwrap(), "--exact", "--ignored", "--nocapture"])
        .env(ON_SMALL_DISK, "1")
        .env("TMPDIR", mount_point.path())
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}{}", String::from_utf8_lossy(&output.stderr));
    print!("{report}");
}

/// Every sync of a process fails until this is dropped.
struct FailingSyncs(Child);

impl FailingSyncs {
    fn in_process(id: &str) -> Self {
        let flags = ["-f", "-qq", "-o", "/dev/null", "--trace=fsync,fdatasync", "--inject=fsync,fdatasync:error=EIO"];
        Self(Command::new("strace").args(flags).args(["-p", id]).spawn().unwrap())
    }
}

impl Drop for FailingSyncs {
    fn drop(&mut self) {
        kill_process(Pid::from_child(&self.0), Signal::TERM).unwrap();
        self.0.wait().unwrap();
    }
}
