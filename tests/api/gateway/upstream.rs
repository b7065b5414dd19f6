//! A model's API that follows a script. It writes raw bytes, so that it can misbehave.

use std::{
    collections::VecDeque,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, mpsc},
    thread,
};

use parking_lot::{Mutex, MutexGuard};

use crate::support::*;

pub enum Step {
    Send(Vec<u8>),
    WaitFor(mpsc::Receiver<()>),
    /// Says nothing until the gateway closes the connection.
    Stall,
    Close,
}

#[derive(Clone, Debug)]
pub struct Seen {
    pub line: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

#[derive(Default)]
pub struct State {
    script: VecDeque<Vec<Step>>,
    pub requests: Vec<Seen>,
    pub connections: usize,
    pub cancelled: usize,
}

pub struct Upstream {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Seen {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|header| header.0 == name).map(|header| header.1.as_str())
    }
}

pub fn whole(status: u16, headers: &str, body: impl AsRef<[u8]>) -> Vec<Step> {
    let head = format!("HTTP/1.1 {status} Scripted\r\n{headers}content-length: {}\r\n\r\n", body.as_ref().len());
    vec![Step::Send([head.as_bytes(), body.as_ref()].concat())]
}

pub fn stream_head() -> Step {
    Step::Send("HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n".into())
}

/// An empty one ends the stream.
pub fn chunk(text: &str) -> Step {
    Step::Send(format!("{:x}\r\n{text}\r\n", text.len()).into())
}

impl Upstream {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let upstream = Self { url: format!("http://{}", listener.local_addr().unwrap()), state: Arc::default() };
        let state = upstream.state.clone();
        thread::spawn(move || {
            for stream in listener.incoming() {
                state.lock().connections += 1;
                let state = state.clone();
                thread::spawn(move || serve(BufReader::new(stream.unwrap()), &state));
            }
        });
        upstream
    }

    /// Adds the answer to one request.
    pub fn will(&self, steps: Vec<Step>) {
        self.state().script.push_back(steps);
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn last(&self) -> Seen {
        self.state().requests.last().unwrap().clone()
    }

    pub fn wait_until(&self, what: &str, holds: impl Fn(&State) -> bool) {
        eventually(what, || holds(&self.state()).then_some(()));
    }
}

fn serve(mut stream: BufReader<TcpStream>, state: &Mutex<State>) -> Option<()> {
    loop {
        let mut lines = stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let line = lines.next()?;
        let headers = lines.filter_map(|line| line.split_once(": ").map(|(name, value)| (name.into(), value.into())));
        let mut seen = Seen { line, headers: headers.collect(), body: Vec::new() };
        seen.body = vec![0; seen.header("content-length").map_or(0, |length| length.parse().unwrap())];
        stream.read_exact(&mut seen.body).ok()?;
        let steps = state.lock().script.pop_front();
        state.lock().requests.push(seen);
        for step in steps? {
            match step {
                Step::Send(bytes) => stream.get_mut().write_all(&bytes).ok()?,
                Step::WaitFor(signal) => signal.recv().ok()?,
                Step::Stall => {
                    assert!(!matches!(stream.read(&mut [0]), Ok(1)));
                    state.lock().cancelled += 1;
                    return None;
                }
                Step::Close => return None,
            }
        }
    }
}
