//! The server, its clock, and a network that repeats and loses things.

use std::{
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
    time::Duration,
};

use evidenced::{
    api::{
        client::Client,
        clock::Micros,
        error::{ErrorReason, Result},
        proto::*,
    },
    engine::{
        executor::{Executor, Options},
        store::lock::{Lock, LockAttempt},
    },
    server::{Server, Settings},
};
use fastrand::Rng;
use futures_util::future::join_all;
use tempfile::TempDir;

use crate::{
    call::{Call, Reply, Request},
    workload::{SECOND, Workload},
};

/// A reply that reached its caller.
#[derive(Debug)]
pub struct Exchange {
    pub call: Call,
    pub reply: Result<Reply>,
    pub time: Micros,
}

pub struct World {
    pub client: Client,
    pub workload: Workload,
    pub log: Vec<Exchange>,
    server: Option<Server>,
    folder: TempDir,
    clock: Arc<AtomicI64>,
    rng: Rng,
    /// A dropped call may still land, until the server restarts.
    has_stray_call: bool,
}

async fn start(folder: &TempDir, clock: &Arc<AtomicI64>) -> (Server, Client) {
    let LockAttempt::Acquired(lock) = Lock::try_acquire(&folder.path().join("simulation.db")).unwrap() else {
        panic!("a stopped server still holds the database");
    };
    // Each look at the clock moves it, so that times put all commits in order.
    let clock = clock.clone();
    let options = Options { clock: Arc::new(move || clock.fetch_add(1, Ordering::SeqCst)), ..Options::default() };
    let server = Server::start(Executor::open(lock, options).unwrap(), Settings::default()).await.unwrap();
    let client = Client::of(&server.holder()).await.unwrap();
    (server, client)
}

impl World {
    pub async fn new(seed: u64) -> Self {
        let (folder, mut rng) = (TempDir::new().unwrap(), Rng::with_seed(seed));
        let clock = Arc::new(AtomicI64::new(1_800_000_000 * SECOND));
        let (server, client) = start(&folder, &clock).await;
        let workload = Workload::new(rng.fork());
        let mut world =
            Self { client, workload, log: Vec::new(), server: Some(server), folder, clock, rng, has_stray_call: false };
        for call in world.workload.opening() {
            world.send(call).await.unwrap();
        }
        world
    }

    pub async fn play_round(&mut self) {
        let call = self.workload.next(self.now());
        match self.rng.u32(..100) {
            0..4 => self.drop_and_retry(call).await,
            4..16 => self.burst(call, false).await,
            16 => self.burst(call, true).await,
            17..32 => self.repeat(call).await,
            roll => {
                self.clock.fetch_add(if roll < 40 { SECOND } else { 0 }, Ordering::SeqCst);
                self.send(call).await.ok();
            }
        }
    }

    /// Restarts, sends every call with an effect once more, and closes every run.
    pub async fn wind_up(&mut self) {
        self.restart().await;
        let has_effect = |call: &Call| {
            use Request::*;
            matches!(call.request, Reserve(_) | Begin(_) | End(_) | Adjust(_) | Release(_))
        };
        let calls: Vec<Call> = self.log.iter().map(|exchange| exchange.call.clone()).filter(has_effect).collect();
        for some in calls.chunks(16) {
            let replies = join_all(some.iter().map(|call| call.send(&self.client))).await;
            some.iter().zip(replies).for_each(|(call, reply)| self.note(call.clone(), reply));
        }
        for run in self.client.list(ListRunsRequest::default(), usize::MAX).await.unwrap() {
            if !run.closed {
                let abstain =
                    FinalizeRequest { run_id: run.id.clone(), outcome: Outcome::Abstain.into(), ..Default::default() };
                self.send(Call::with_key(&run.id, Request::Finalize(abstain))).await.unwrap();
            }
        }
    }

    pub async fn stop(mut self) {
        self.server.take().unwrap().stop().await;
    }

    pub async fn run(&self, id: &str) -> Result<Run> {
        let request = GetRunRequest { run_id: id.to_owned(), page_size: 1, ..Default::default() };
        Ok(self.client.runs().get_run(request).await?.into_inner().run.unwrap())
    }

    fn now(&self) -> Micros {
        self.clock.load(Ordering::SeqCst)
    }

    fn note(&mut self, call: Call, reply: Result<Reply>) {
        self.workload.learn(&call, &reply);
        self.log.push(Exchange { call, reply, time: self.now() });
    }

    async fn send(&mut self, call: Call) -> Result<Reply> {
        let reply = call.send(&self.client).await;
        self.note(call, reply.clone());
        reply
    }

    async fn restart(&mut self) {
        if let Some(server) = self.server.take() {
            server.stop().await;
        }
        let (server, client) = start(&self.folder, &self.clock).await;
        (self.server, self.client, self.has_stray_call) = (Some(server), client, false);
    }

    /// Hangs up before, during or after the call's commit.
    async fn drop_and_retry(&mut self, call: Call) {
        tokio::time::timeout(Duration::from_micros(self.rng.u64(..3000)), call.send(&self.client)).await.ok();
        self.has_stray_call = true;
        if self.rng.bool() {
            self.restart().await;
        }
        self.send(call).await.ok();
    }

    /// Sends a call again, as if its reply was lost, and at times to a restarted server.
    async fn repeat(&mut self, call: Call) {
        let is_undisturbed = !self.has_stray_call;
        let first = self.send(call.clone()).await;
        let run_before = self.run(&call.run_id).await;
        if self.rng.u32(..10) == 0 {
            self.restart().await;
        }
        let second = self.send(call.clone()).await;
        if is_undisturbed && matches!(first, Ok(Reply::Finalize(_) | Reply::Verify(_) | Reply::Attach(_))) {
            assert_eq!(first, second, "a replay got another answer: {call:?}");
            assert_eq!(run_before, self.run(&call.run_id).await, "a replay changed the run: {call:?}");
        }
    }

    /// Sends several calls at once, some of them twice, perhaps while the server stops.
    async fn burst(&mut self, first: Call, stopping: bool) {
        let mut calls = vec![first];
        for _ in 0..self.rng.u32(1..6) {
            let twin = calls[self.rng.usize(..calls.len())].clone();
            calls.push(if self.rng.u32(..3) == 0 { twin } else { self.workload.next(self.now()) });
        }
        let server = self.server.take_if(|_| stopping);
        let delay = Duration::from_micros(self.rng.u64(..2000));
        let stop = async {
            if let Some(server) = server {
                tokio::time::sleep(delay).await;
                server.stop().await;
            }
        };
        let (replies, ()) = tokio::join!(join_all(calls.iter().map(|call| call.send(&self.client))), stop);
        if stopping {
            self.restart().await;
        }
        for (call, reply) in calls.into_iter().zip(replies) {
            if stopping && reply.as_ref().is_err_and(|error| error.reason == ErrorReason::Overloaded) {
                self.send(call).await.ok();
            } else {
                self.note(call, reply);
            }
        }
    }
}
