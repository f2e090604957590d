//! Reads a stream.

use std::{
    collections::VecDeque,
    io::{BufRead, BufReader},
    net::TcpStream,
};

use bare_server::{Body, Response};
use futures_util::FutureExt;
use http_body_util::BodyExt;
use hyper::HeaderMap;

use super::{Value, World};

/// A name and its data. A ping is named `ping`, and the end of the stream `end`.
pub type Event = (String, Value);

pub struct Events {
    pub headers: HeaderMap,
    pub largest_chunk: usize,
    source: Source,
    unread: VecDeque<Event>,
}

enum Source {
    InProcess(World, Body),
    Socket(BufReader<TcpStream>),
}

impl Events {
    pub fn in_process(world: World, response: Response<Body>) -> Self {
        Self::new(response.map(|body| Source::InProcess(world, body)))
    }

    pub fn on_socket(response: Response<BufReader<TcpStream>>) -> Self {
        Self::new(response.map(Source::Socket))
    }

    fn new(response: Response<Source>) -> Self {
        assert_eq!(response.status(), 200);
        let (head, source) = response.into_parts();
        Self { headers: head.headers, largest_chunk: 0, source, unread: VecDeque::new() }
    }

    /// Waits for one event.
    pub fn next(&mut self) -> Event {
        while self.unread.is_empty() {
            let chunk = match &mut self.source {
                Source::InProcess(world, body) => world.run(next_chunk(body)),
                Source::Socket(socket) => {
                    let mut frame = String::new();
                    while !frame.ends_with("\n\n") && socket.read_line(&mut frame).unwrap() > 0 {}
                    frame
                }
            };
            self.take_in(&chunk);
        }
        self.unread.pop_front().unwrap()
    }

    /// The envelopes before `ready`.
    pub fn backlog(&mut self) -> Vec<Value> {
        let mut envelopes = Vec::new();
        loop {
            match self.next() {
                (name, envelope) if name == "msg" => envelopes.push(envelope),
                (name, _) if name == "ready" => return envelopes,
                other => panic!("{other:?} before ready"),
            }
        }
    }

    /// All that has come so far. In memory only, where nothing is ever on its way.
    pub fn so_far(&mut self) -> Vec<Event> {
        while self.unread.back().is_none_or(|(name, _)| name != "end") {
            let Source::InProcess(_, body) = &mut self.source else { panic!("only in process") };
            let Some(chunk) = next_chunk(body).now_or_never() else { break };
            self.take_in(&chunk);
        }
        self.unread.drain(..).collect()
    }

    /// The names of [`so_far`](Self::so_far), with spaces between.
    pub fn names(&mut self) -> String {
        self.so_far().into_iter().map(|(name, _)| name).collect::<Vec<_>>().join(" ")
    }

    /// The data of the one event so far, which has this name.
    #[track_caller]
    pub fn only(&mut self, name: &str) -> Value {
        let [event] = self.so_far().try_into().unwrap();
        assert_eq!(event.0, name);
        event.1
    }

    fn take_in(&mut self, chunk: &str) {
        self.largest_chunk = self.largest_chunk.max(chunk.len());
        if chunk.is_empty() {
            return self.unread.push_back(("end".into(), Value::Null));
        }
        self.unread.extend(chunk.strip_suffix("\n\n").unwrap().split("\n\n").map(|frame| match frame {
            ": ping" => ("ping".into(), Value::Null),
            _ => {
                let (name, data) = frame.strip_prefix("event: ").unwrap().split_once("\ndata: ").unwrap();
                (name.into(), serde_json::from_str(data).unwrap())
            }
        }));
    }
}

/// Empty at the end.
async fn next_chunk(body: &mut Body) -> String {
    let Some(frame) = body.frame().await else { return String::new() };
    String::from_utf8(frame.unwrap().into_data().unwrap().into()).unwrap()
}
