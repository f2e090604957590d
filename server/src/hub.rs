//! The devices that have a stream open on this node.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use bare_protocol::{Event, Nick, limits};
use bytes::Bytes;
use parking_lot::Mutex;

use crate::{
    mailbox::Mailbox,
    peers::OpenStream,
    store::{Caller, QueueId, Seq, TokenHash},
};

/// Sends wait while these are saved.
const SIGHTINGS_PER_SAVE: usize = 500;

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
    name: OpenStream,
    token: TokenHash,
    mailbox: Arc<Mailbox>,
    last_ping: u64,
}

impl Hub {
    /// Closes the device's previous stream.
    pub fn connect(&self, name: OpenStream, token: TokenHash, mailbox: Arc<Mailbox>, now: u64) {
        let mut state = self.0.lock();
        if state.shut_down {
            return mailbox.close();
        }
        state.close(name.device, now);
        state.streams.insert(name.device, Stream { name, token, mailbox, last_ping: now });
        state.devices_by_nick.entry(name.nick).or_default().push(name.device);
        state.unsaved_sightings.insert(name.device, now);
    }

    /// Does nothing if another stream has replaced this one.
    pub fn disconnect(&self, name: OpenStream, now: u64) {
        let mut state = self.0.lock();
        if state.streams.get(&name.device).is_some_and(|stream| stream.name == name) {
            state.close(name.device, now);
        }
    }

    pub fn close(&self, device: QueueId, now: u64) {
        self.0.lock().close(device, now);
    }

    pub fn close_opened_by(&self, caller: Caller, now: u64) {
        let mut state = self.0.lock();
        for device in state.devices_of(caller.nick).to_vec() {
            if state.streams[&device].token == caller.token {
                state.close(device, now);
            }
        }
    }

    pub fn close_all(&self, now: u64) {
        let mut state = self.0.lock();
        for device in state.streams.keys().copied().collect::<Vec<_>>() {
            state.close(device, now);
        }
    }

    /// Closes every stream, now and from now on.
    pub fn shut_down(&self, now: u64) {
        self.0.lock().shut_down = true;
        self.close_all(now);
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

    pub fn count_streams(&self, nick: Nick) -> usize {
        self.0.lock().devices_of(nick).len()
    }

    pub fn streams(&self) -> usize {
        self.0.lock().streams.len()
    }

    pub fn is_connected(&self, device: QueueId) -> bool {
        self.0.lock().streams.contains_key(&device)
    }

    pub fn connected(&self) -> Vec<(OpenStream, TokenHash)> {
        self.0.lock().streams.values().map(|stream| (stream.name, stream.token)).collect()
    }

    /// Counts every connected device as seen now.
    pub fn sight_all(&self, now: u64) {
        let State { streams, unsaved_sightings, .. } = &mut *self.0.lock();
        unsaved_sightings.extend(streams.keys().map(|&device| (device, now)));
    }

    /// When the device was last connected, if the store may not know.
    pub fn unsaved_sighting(&self, device: QueueId) -> Option<u64> {
        self.0.lock().unsaved_sightings.get(&device).copied()
    }

    /// As many as are saved at a time.
    pub fn unsaved_sightings(&self) -> BTreeMap<QueueId, u64> {
        self.0.lock().unsaved_sightings.iter().take(SIGHTINGS_PER_SAVE).map(|(&device, &time)| (device, time)).collect()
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
        let Some(Stream { name, mailbox, .. }) = self.streams.remove(&device) else { return };
        mailbox.close();
        self.unsaved_sightings.insert(device, now);
        let devices = self.devices_by_nick.entry(name.nick).or_default();
        devices.retain(|&other| other != device);
        if devices.is_empty() {
            self.devices_by_nick.remove(&name.nick);
        }
    }
}
