//! What one open stream has yet to send, in bounded memory.

use std::collections::VecDeque;

use bare_protocol::PING_FRAME;
use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::store::{Seq, Span};

/// Past this many bytes, envelopes are left in the store until the reader gets to them.
const ENVELOPE_BYTES: usize = 64 * 1024;
/// Other events are stored nowhere, so past this many bytes the stream ends and the client catches up afresh.
const TOTAL_BYTES: usize = 1024 * 1024;

pub enum Item {
    Frame(Bytes),
    /// Whatever the device's queue holds in this span.
    Stored(Span),
}

#[derive(Default)]
pub struct Mailbox {
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    items: VecDeque<Item>,
    bytes: usize,
    closed: bool,
}

impl Mailbox {
    pub fn post_envelope(&self, seq: Seq, frame: &Bytes) {
        self.change(|state| match state.items.back_mut() {
            Some(Item::Stored(span)) => span.last = seq,
            _ if state.bytes >= ENVELOPE_BYTES => {
                state.items.push_back(Item::Stored(Span { after: seq - 1, last: seq }))
            }
            _ => state.push(frame.clone()),
        });
    }

    pub fn post_event(&self, frame: Bytes) {
        self.change(|state| if state.bytes < TOTAL_BYTES { state.push(frame) } else { state.close() });
    }

    /// Anything else that is waiting shows as well that the stream is alive.
    pub fn ping(&self) {
        self.change(|state| {
            if state.items.is_empty() {
                state.push(Bytes::from_static(PING_FRAME.as_bytes()));
            }
        });
    }

    pub fn close(&self) {
        self.change(State::close);
    }

    pub fn is_closed(&self) -> bool {
        self.state.lock().closed
    }

    /// The next item, with consecutive frames joined into one. `None` once closed.
    pub async fn next(&self) -> Option<Item> {
        loop {
            {
                let mut state = self.state.lock();
                if state.closed || !state.items.is_empty() {
                    return state.pop();
                }
            }
            self.changed.notified().await;
        }
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.lock();
        let was_idle = state.items.is_empty();
        if !state.closed {
            change(&mut state);
        }
        drop(state);
        if was_idle {
            self.changed.notify_one();
        }
    }
}

impl State {
    fn push(&mut self, frame: Bytes) {
        self.bytes += frame.len();
        self.items.push_back(Item::Frame(frame));
    }

    fn pop(&mut self) -> Option<Item> {
        let frames =
            self.items.iter().map_while(|item| if let Item::Frame(frame) = item { Some(&frame[..]) } else { None });
        let (count, bytes) = frames.clone().fold((0, 0), |(count, bytes), frame| (count + 1, bytes + frame.len()));
        self.bytes -= bytes;
        if count < 2 {
            return self.items.pop_front();
        }
        let mut joined = Vec::with_capacity(bytes);
        frames.for_each(|frame| joined.extend_from_slice(frame));
        self.items.drain(..count);
        self.items.shrink_to(16);
        Some(Item::Frame(joined.into()))
    }

    fn close(&mut self) {
        *self = Self { closed: true, ..Self::default() };
    }
}
