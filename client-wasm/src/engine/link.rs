//! The stream's life: opening it, noticing that it is dead, and opening it again.

use bare_protocol::limits::PING_INTERVAL;

use super::{
    Effect,
    backoff::{Backoff, Retry},
    frames::{Frame, Frames},
};

/// Two pings have gone missing.
const SILENCE: u64 = 2 * PING_INTERVAL + 5000;
/// One has, which is enough for someone who has just come back to the page.
const SUSPICION: u64 = PING_INTERVAL + 5000;
/// Only a new stream brings back the envelopes of a dropped ack.
const REDELIVERY: u64 = 60_000;

enum State {
    Closed(Retry),
    Opening { since: u64 },
    Open(Box<Stream>),
}

struct Stream {
    frames: Frames,
    /// `None` while we hold back, when silence means nothing.
    reading_since: Option<u64>,
    reopen_at: Option<u64>,
}

pub struct Link {
    state: State,
    backoff: Backoff,
    routine: bool,
}

impl Link {
    pub fn new() -> Self {
        Self { state: State::Closed(Retry::NOW), backoff: Backoff::default(), routine: false }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.state, State::Open(_))
    }

    /// Whether the stream is being opened again only for a dropped ack, which nobody should notice (63.6).
    pub fn is_routine(&self) -> bool {
        self.routine
    }

    pub fn opened(&mut self, now: u64) {
        self.state =
            State::Open(Box::new(Stream { frames: Frames::default(), reading_since: Some(now), reopen_at: None }));
    }

    pub fn next_frame(&mut self, bytes: &mut &[u8]) -> Option<Frame> {
        let State::Open(stream) = &mut self.state else { return None };
        stream.reading_since = None;
        stream.frames.next(bytes)
    }

    /// The backlog is stored, so the next failure is a new one.
    pub fn proved(&mut self) {
        (self.backoff, self.routine) = (Backoff::default(), false);
    }

    pub fn fail(&mut self, now: u64, retry_after: Option<u64>, jitter: &mut fastrand::Rng, effects: &mut Vec<Effect>) {
        if !matches!(self.state, State::Closed(_)) {
            let wait = self.backoff.next(jitter);
            self.close(Retry::new(now, wait, retry_after), effects);
        }
    }

    /// The network has changed, so whatever is open may lead nowhere.
    pub fn reopen(&mut self, effects: &mut Vec<Effect>) {
        match &mut self.state {
            State::Closed(retry) => retry.hurry(),
            _ => self.close(Retry::NOW, effects),
        }
    }

    pub fn wake(&mut self, now: u64, effects: &mut Vec<Effect>) {
        if matches!(self.state, State::Closed(_)) || self.silent_since().is_some_and(|since| since + SUSPICION <= now) {
            self.reopen(effects);
        }
    }

    pub fn ack_dropped(&mut self, now: u64) {
        if let State::Open(stream) = &mut self.state {
            stream.reopen_at.get_or_insert(now + REDELIVERY);
        }
    }

    pub fn advance(&mut self, now: u64, has_room: bool, is_online: bool, effects: &mut Vec<Effect>) {
        if self.deadline().is_some_and(|deadline| deadline <= now) {
            self.routine = is_online && self.silent_since().is_none_or(|since| now < since + SILENCE);
            // A new `Connect` replaces whatever is open.
            self.state = State::Opening { since: now };
            effects.push(Effect::Connect);
        } else if let State::Open(stream) = &mut self.state
            && stream.reading_since.is_none()
            && has_room
        {
            stream.reading_since = Some(now);
            effects.push(Effect::Read);
        }
    }

    pub fn deadline(&self) -> Option<u64> {
        let planned = match &self.state {
            State::Closed(retry) => Some(retry.at),
            State::Opening { .. } => None,
            State::Open(stream) => stream.reopen_at,
        };
        planned.into_iter().chain(self.silent_since().map(|since| since + SILENCE)).min()
    }

    fn silent_since(&self) -> Option<u64> {
        match &self.state {
            State::Closed(_) => None,
            State::Opening { since } => Some(*since),
            State::Open(stream) => stream.reading_since,
        }
    }

    fn close(&mut self, retry: Retry, effects: &mut Vec<Effect>) {
        (self.state, self.routine) = (State::Closed(retry), false);
        effects.push(Effect::Disconnect);
    }
}
