//! Envelopes between the stream and the store: they wait for their key, and then go in batches.
//!
//! One batch is stored while the next is being read, so batches size themselves to the speed of the device.

use std::rc::Rc;

use bare_protocol::{ChatId, Envelope, KeyId, MessageId};

use crate::{
    Map, Set,
    crypto::ReadingKey,
    parcel::{OVERHEAD_BYTES, Parcel},
};

/// After this wait for a key, its envelopes are stored unreadable and left to repair.
const PATIENCE: u64 = 3000;
/// A key that was not found is not looked for again sooner.
const ABSENCE: u64 = 10_000;
/// The stream is not read while this much waits, which bounds memory.
const CAPACITY_BYTES: usize = 4 << 20;
/// Each chat costs a commit as much as 50 messages do, so a backlog's batch grows until the inbox is full. But it waits no
/// longer than this, or a slow link would show no progress.
const GATHERING: u64 = 250;

/// Names the key, or for a direct chat the keys, that can open an envelope.
pub type KeyName = (ChatId, KeyId);

enum Key {
    Sought { until: u64, waiting: Vec<Envelope> },
    Found(Rc<[ReadingKey]>),
    Absent { until: u64 },
}

#[derive(Default)]
pub struct Inbox {
    keys: Map<KeyName, Key>,
    waiting_ids: Set<MessageId>,
    waiting_bytes: usize,
    ready: Vec<Parcel>,
    ready_bytes: usize,
    /// While a batch is held back to grow.
    gathering_until: Option<u64>,
    writing: Option<Vec<MessageId>>,
}

impl Inbox {
    /// Returns a key that must now be looked for.
    pub fn accept(&mut self, now: u64, chat: ChatId, envelope: Envelope) -> Option<KeyName> {
        // The first copy wins (34.2), also while it is still waiting for its key.
        if !self.waiting_ids.is_empty() && self.waiting_ids.contains(&envelope.id) {
            return None;
        }
        let (name, bytes, mut sought) = ((chat, envelope.key_id), cost(&envelope), None);
        let key = self.keys.entry(name).or_insert_with(|| {
            sought = Some(name);
            Key::Sought { until: now + PATIENCE, waiting: Vec::new() }
        });
        let keys = match key {
            Key::Found(keys) => keys.clone(),
            Key::Absent { .. } => Rc::default(),
            Key::Sought { waiting, .. } => {
                self.waiting_ids.insert(envelope.id);
                self.waiting_bytes += bytes;
                waiting.push(envelope);
                return sought;
            }
        };
        self.ready_bytes += bytes;
        self.ready.push(Parcel { chat, envelope, keys });
        None
    }

    /// `keys` is empty if the search failed.
    pub fn key_found(&mut self, now: u64, name: KeyName, keys: Vec<ReadingKey>) {
        let key = if keys.is_empty() { Key::Absent { until: now + ABSENCE } } else { Key::Found(keys.into()) };
        if let Some(Key::Sought { waiting, .. }) = self.keys.insert(name, key) {
            for envelope in waiting {
                self.waiting_ids.remove(&envelope.id);
                self.waiting_bytes -= cost(&envelope);
                self.accept(now, name.0, envelope);
            }
        }
    }

    pub fn forget_keys(&mut self, chat: ChatId) {
        self.keys.retain(|name, key| name.0 != chat || matches!(key, Key::Sought { .. }));
    }

    /// The batch to write now, unless one is being written. `in_backlog` while the server has more on its way.
    pub fn take_batch(&mut self, now: u64, in_backlog: bool) -> Option<Vec<Parcel>> {
        self.keys.retain(|_, key| !matches!(*key, Key::Absent { until } if until <= now));
        let overdue: Vec<_> = self.searches().filter(|&(_, until)| until <= now).map(|(name, _)| name).collect();
        overdue.into_iter().for_each(|name| self.key_found(now, name, Vec::new()));

        if self.writing.is_some() || self.ready.is_empty() {
            return None;
        }
        if in_backlog && self.has_room() && now < *self.gathering_until.get_or_insert(now + GATHERING) {
            return None;
        }
        self.gathering_until = None;
        self.writing = Some(self.ready.iter().map(|parcel| parcel.envelope.id).collect());
        self.ready_bytes = 0;
        Some(std::mem::take(&mut self.ready))
    }

    /// The batch has committed. Returns its ids.
    pub fn written(&mut self) -> Vec<MessageId> {
        self.writing.take().unwrap_or_default()
    }

    pub fn has_room(&self) -> bool {
        self.waiting_bytes + self.ready_bytes < CAPACITY_BYTES
    }

    /// How many envelopes are not yet stored.
    pub fn unstored(&self) -> usize {
        self.waiting_ids.len() + self.ready.len() + self.writing.as_ref().map_or(0, Vec::len)
    }

    pub fn deadline(&self) -> Option<u64> {
        self.searches().map(|(_, until)| until).chain(self.gathering_until).min()
    }

    fn searches(&self) -> impl Iterator<Item = (KeyName, u64)> {
        self.keys.iter().filter_map(|(&name, key)| match *key {
            Key::Sought { until, .. } => Some((name, until)),
            _ => None,
        })
    }
}

fn cost(envelope: &Envelope) -> usize {
    envelope.ct.as_bytes().len() + OVERHEAD_BYTES
}
