//! Reads a stream.

use std::{
    collections::VecDeque,
    io::{BufRead, BufReader, ErrorKind},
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
    InProcess(Body, Settling),
    Socket(BufReader<TcpStream>),
}

/// Dropped after its stream, it lets every node hear that the stream has closed.
struct Settling(World);

impl Drop for Settling {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.0.settle();
        }
    }
}

impl Events {
    pub fn in_process(world: World, response: Response<Body>) -> Option<Self> {
        Self::new(response.map(|body| Source::InProcess(body, Settling(world))))
    }

    pub fn on_socket(response: Response<BufReader<TcpStream>>) -> Option<Self> {
        Self::new(response.map(Source::Socket))
    }

    fn new(response: Response<Source>) -> Option<Self> {
        let (head, source) = response.into_parts();
        (head.status == 200).then(|| Self { headers: head.headers, largest_chunk: 0, source, unread: VecDeque::new() })
    }

    /// Waits for one event.
    pub fn next(&mut self) -> Event {
        while self.unread.is_empty() {
            let chunk = match &mut self.source {
                Source::InProcess(body, Settling(world)) => world.run(next_chunk(body)),
                Source::Socket(socket) => {
                    let mut frame = String::new();
                    while !frame.ends_with("\n\n") && read_line(socket, &mut frame) {}
                    if frame.ends_with("\n\n") { frame } else { String::new() }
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

    /// All that has come so far or is on its way.
    pub fn so_far(&mut self) -> Vec<Event> {
        while self.unread.back().is_none_or(|(name, _)| name != "end") {
            let Source::InProcess(body, Settling(world)) = &mut self.source else { panic!("only in process") };
            // The first wait may bring a notice, and the second the read that it starts.
            let mut polls = (0..3).map(|earlier| {
                (earlier > 0).then(|| world.settle());
                next_chunk(body).now_or_never()
            });
            let Some(chunk) = polls.find_map(|chunk| chunk) else { break };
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

/// False at the end, also that of a server which was killed.
fn read_line(socket: &mut BufReader<TcpStream>, line: &mut String) -> bool {
    match socket.read_line(line) {
        Err(error) if error.kind() == ErrorKind::ConnectionReset => false,
        read => read.unwrap() > 0,
    }
}

/// Empty at the end.
async fn next_chunk(body: &mut Body) -> String {
    let Some(frame) = body.frame().await else { return String::new() };
    String::from_utf8(frame.unwrap().into_data().unwrap().into()).unwrap()
}
