//! The streams that are open on other nodes, as their notices tell it.

use std::{
    collections::{BTreeMap, HashMap},
    mem,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use bare_protocol::Nick;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::{random, store::QueueId};

const HEARTBEAT_INTERVAL: u64 = 3000;
/// A node that is silent for this long is taken for dead, and its streams for closed.
const SILENCE_LIMIT: u64 = 10_000;

/// New at each start.
type NodeId = u64;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenStream {
    pub nick: Nick,
    pub device: QueueId,
    node: NodeId,
    serial: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Heartbeat {
    node: NodeId,
    /// The nodes whose streams it knows. Any other lists its own in its next heartbeat.
    knows: Vec<NodeId>,
    streams: Option<Vec<OpenStream>>,
}

pub struct Peers {
    me: NodeId,
    next_serial: AtomicU64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    nodes: HashMap<NodeId, Node>,
    streams: HashMap<Nick, Vec<OpenStream>>,
    last_heartbeat: u64,
    is_asked_for_streams: bool,
    /// This node's closed streams, by serial, until that is announced.
    closed: BTreeMap<u64, OpenStream>,
    is_announcement_coming: bool,
}

#[derive(Default)]
struct Node {
    last_heard: u64,
    has_listed_streams: bool,
}

impl Peers {
    pub fn new() -> Self {
        Self { me: u64::from_le_bytes(random().0), next_serial: AtomicU64::new(0), state: Mutex::default() }
    }

    pub fn count_streams(&self, nick: Nick) -> usize {
        self.state.lock().streams.get(&nick).map_or(0, Vec::len)
    }

    pub fn is_connected(&self, nick: Nick, device: QueueId) -> bool {
        self.state.lock().streams.get(&nick).is_some_and(|open| open.iter().any(|stream| stream.device == device))
    }

    /// Names a stream that opens on this node.
    pub fn name_stream(&self, nick: Nick, device: QueueId) -> OpenStream {
        OpenStream { nick, device, node: self.me, serial: self.next_serial.fetch_add(1, Relaxed) }
    }

    /// Notes that a stream of this node has closed, and tells whether the caller should see to announcing it.
    pub fn note_closed(&self, stream: OpenStream) -> bool {
        let mut state = self.state.lock();
        state.closed.insert(stream.serial, stream);
        !mem::replace(&mut state.is_announcement_coming, true)
    }

    pub fn closed_to_announce(&self) -> Vec<OpenStream> {
        let mut state = self.state.lock();
        state.is_announcement_coming = false;
        state.closed.values().copied().collect()
    }

    pub fn has_news(&self, now: u64) -> bool {
        let state = self.state.lock();
        state.is_heartbeat_due(now) || !state.closed.is_empty()
    }

    /// The heartbeat, if one is due. Nodes that have gone silent are forgotten first.
    pub fn heartbeat(&self, now: u64, own_streams: impl FnOnce() -> Vec<OpenStream>) -> Option<Heartbeat> {
        let mut state = self.state.lock();
        let State { nodes, streams, .. } = &mut *state;
        if nodes.extract_if(|_, node| now.abs_diff(node.last_heard) >= SILENCE_LIMIT).count() > 0 {
            streams.retain(|_, open| {
                open.retain(|stream| nodes.contains_key(&stream.node));
                !open.is_empty()
            });
        }
        if !state.is_heartbeat_due(now) {
            return None;
        }
        state.last_heartbeat = now;
        let knows = state.nodes.iter().filter(|(_, node)| node.has_listed_streams).map(|(&id, _)| id).collect();
        let is_asked = mem::take(&mut state.is_asked_for_streams);
        drop(state);
        Some(Heartbeat { node: self.me, knows, streams: is_asked.then(own_streams) })
    }

    pub fn hear_heartbeat(&self, Heartbeat { node, knows, streams }: &Heartbeat, now: u64) {
        if *node != self.me {
            let mut state = self.state.lock();
            state.is_asked_for_streams |= !knows.contains(&self.me);
            state.hear_from(*node, now).has_listed_streams |= streams.is_some();
            // The list is from before its turn, in which a device may have opened a newer stream.
            let is_current = |listed: &&OpenStream| {
                let is_newer = |known: &OpenStream| {
                    (known.device, known.node) == (listed.device, listed.node) && known.serial > listed.serial
                };
                !state.streams.get(&listed.nick).is_some_and(|open| open.iter().any(is_newer))
            };
            let current: Vec<_> = streams.iter().flatten().filter(is_current).collect();
            drop(state);
            current.into_iter().for_each(|&stream| self.hear_opened(stream, now));
        }
    }

    pub fn hear_opened(&self, stream: OpenStream, now: u64) {
        let mut state = self.state.lock();
        state.remove(stream.nick, |other| other.device == stream.device);
        if stream.node != self.me {
            state.hear_from(stream.node, now);
            state.streams.entry(stream.nick).or_insert_with(|| Vec::with_capacity(1)).push(stream);
        }
    }

    pub fn hear_closed(&self, stream: OpenStream) {
        let mut state = self.state.lock();
        if stream.node == self.me {
            state.closed.remove(&stream.serial);
        } else {
            state.remove(stream.nick, |other| *other == stream);
        }
    }

    /// The next heartbeat then has every node list its streams again.
    pub fn forget_all(&self) {
        let mut state = self.state.lock();
        (state.nodes, state.streams, state.last_heartbeat) = Default::default();
    }
}

impl State {
    fn is_heartbeat_due(&self, now: u64) -> bool {
        self.is_asked_for_streams || now.abs_diff(self.last_heartbeat) >= HEARTBEAT_INTERVAL
    }

    fn hear_from(&mut self, node: NodeId, now: u64) -> &mut Node {
        let node = self.nodes.entry(node).or_default();
        node.last_heard = now;
        node
    }

    fn remove(&mut self, nick: Nick, pick: impl Fn(&OpenStream) -> bool) {
        let Some(open) = self.streams.get_mut(&nick) else { return };
        open.retain(|stream| !pick(stream));
        if open.is_empty() {
            self.streams.remove(&nick);
        }
    }
}
