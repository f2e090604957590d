//! The devices that have a stream open.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use bare_protocol::{Event, Nick, limits};
use bytes::Bytes;
use parking_lot::Mutex;

use crate::{
    mailbox::Mailbox,
    store::{Caller, QueueId, Seq},
};

#[derive(Default)]
pub struct Hub(Mutex<State>);

#[derive(Default)]
struct State {
    streams: HashMap<QueueId, Stream>,
    devices_by_nick: HashMap<Nick, Vec<QueueId>>,
    /// When devices were last connected, until the store knows.
    unsaved_sightings: BTreeMap<QueueId, u64>,
    shut_down: bool,
}

struct Stream {
    caller: Caller,
    mailbox: Arc<Mailbox>,
    last_ping: u64,
}

impl Hub {
    /// Closes the device's previous stream.
    pub fn connect(&self, caller: Caller, device: QueueId, mailbox: Arc<Mailbox>, now: u64) {
        let mut state = self.0.lock();
        if state.shut_down {
            return mailbox.close();
        }
        state.close(device, now);
        state.streams.insert(device, Stream { caller, mailbox, last_ping: now });
        state.devices_by_nick.entry(caller.nick).or_default().push(device);
        state.unsaved_sightings.insert(device, now);
    }

    /// Does nothing if another stream has replaced this one.
    pub fn disconnect(&self, device: QueueId, mailbox: &Arc<Mailbox>, now: u64) {
        let mut state = self.0.lock();
        if state.streams.get(&device).is_some_and(|stream| Arc::ptr_eq(&stream.mailbox, mailbox)) {
            state.close(device, now);
        }
    }

    pub fn close_where(&self, nick: Nick, now: u64, condition: impl Fn(QueueId, Caller) -> bool) {
        let mut state = self.0.lock();
        for device in state.devices_of(nick).to_vec() {
            if condition(device, state.streams[&device].caller) {
                state.close(device, now);
            }
        }
    }

    /// Closes every stream, now and from now on.
    pub fn shut_down(&self, now: u64) {
        let mut state = self.0.lock();
        state.shut_down = true;
        for device in state.streams.keys().copied().collect::<Vec<_>>() {
            state.close(device, now);
        }
    }

    pub fn deliver(&self, devices: &[QueueId], seq: Seq, frame: &Bytes) {
        let state = self.0.lock();
        for stream in devices.iter().filter_map(|device| state.streams.get(device)) {
            stream.mailbox.post_envelope(seq, frame);
        }
    }

    /// Tells the account's connected devices. The event is made only if there are any.
    pub fn tell(&self, nick: Nick, except: Option<QueueId>, event: impl Fn() -> Event) {
        let state = self.0.lock();
        let mut frame = None;
        for device in state.devices_of(nick).iter().filter(|&&device| Some(device) != except) {
            let frame = frame.get_or_insert_with(|| Bytes::from(event().to_frame()));
            state.streams[device].mailbox.post_event(frame.clone());
        }
    }

    pub fn ping_due(&self, now: u64) {
        for stream in self.0.lock().streams.values_mut() {
            let silence = now.abs_diff(stream.last_ping);
            if silence >= limits::PING_INTERVAL {
                stream.last_ping = now.saturating_sub(silence % limits::PING_INTERVAL);
                stream.mailbox.ping();
            }
        }
    }

    /// ADR-063: the wait that keeps all of an account's devices together within half of its write bucket.
    pub fn ack_interval(&self, nick: Nick) -> u64 {
        limits::ACK_INTERVAL * self.0.lock().devices_of(nick).len().max(1) as u64
    }

    pub fn streams(&self) -> usize {
        self.0.lock().streams.len()
    }

    pub fn is_connected(&self, device: QueueId) -> bool {
        self.0.lock().streams.contains_key(&device)
    }

    pub fn connected(&self) -> Vec<(QueueId, Caller)> {
        self.0.lock().streams.iter().map(|(&device, stream)| (device, stream.caller)).collect()
    }

    /// When the device was last connected, if the store may not know.
    pub fn last_seen(&self, device: QueueId, now: u64) -> Option<u64> {
        let state = self.0.lock();
        state.streams.get(&device).map(|_| now).or(state.unsaved_sightings.get(&device).copied())
    }

    pub fn unsaved_sightings(&self) -> BTreeMap<QueueId, u64> {
        self.0.lock().unsaved_sightings.clone()
    }

    pub fn forget_sightings(&self, saved: &BTreeMap<QueueId, u64>) {
        self.0.lock().unsaved_sightings.retain(|device, time| saved.get(device) != Some(time));
    }
}

impl State {
    fn devices_of(&self, nick: Nick) -> &[QueueId] {
        self.devices_by_nick.get(&nick).map_or(&[], Vec::as_slice)
    }

    fn close(&mut self, device: QueueId, now: u64) {
        let Some(Stream { caller, mailbox, .. }) = self.streams.remove(&device) else { return };
        mailbox.close();
        self.unsaved_sightings.insert(device, now);
        let devices = self.devices_by_nick.entry(caller.nick).or_default();
        devices.retain(|&other| other != device);
        if devices.is_empty() {
            self.devices_by_nick.remove(&caller.nick);
        }
    }
}
