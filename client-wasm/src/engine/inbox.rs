//! Envelopes between the stream and the store: they wait for their key, are opened, and are written in batches.
//!
//! One batch is written while the next is being opened, so batches size themselves to the speed of the disk.

use bare_protocol::{ChatId, Content, Envelope, KeyId, MessageId};

use crate::{
    Map, Set,
    crypto::Cipher,
    model::{Arrival, Body, Entry, Unreadable},
};

/// After this wait for a key, its envelopes are stored unreadable and left to repair.
const PATIENCE: u64 = 3000;
/// A key that was not found is not looked for again sooner.
const ABSENCE: u64 = 10_000;
/// The stream is not read while this much waits, which bounds memory.
const CAPACITY_BYTES: usize = 3 << 20;
/// Each chat costs a commit as much as this many messages do. In a backlog, a batch waits until it has that many.
const MESSAGES_PER_CHAT: usize = 64;
/// But no longer than this, or a slow link would show no progress.
const GATHERING: u64 = 500;
/// Most keys are found in this time. Reading on meanwhile would slow the search, and leave much to open in one go.
const BRIEF_SEARCH: u64 = 100;
/// Less than this may pile up during a brief search.
const PILE_BYTES: usize = 64 << 10;
/// What an envelope costs beside its ciphertext.
const OVERHEAD_BYTES: usize = 160;

/// Names the key, or for a direct chat the keys, that can open an envelope.
pub type KeyName = (ChatId, KeyId);

enum Key {
    Sought { until: u64, waiting: Vec<Envelope> },
    Found(Vec<Cipher>),
    Absent { until: u64 },
}

#[derive(Default)]
pub struct Inbox {
    keys: Map<KeyName, Key>,
    waiting_ids: Set<MessageId>,
    waiting_bytes: usize,
    /// When the latest search stops being brief.
    brief_until: Option<u64>,
    opened: Vec<Arrival>,
    opened_bytes: usize,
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
            (sought, self.brief_until) = (Some(name), Some(now + BRIEF_SEARCH));
            Key::Sought { until: now + PATIENCE, waiting: Vec::new() }
        });
        let ciphers = match key {
            Key::Found(ciphers) => &ciphers[..],
            Key::Absent { .. } => &[],
            Key::Sought { waiting, .. } => {
                self.waiting_ids.insert(envelope.id);
                self.waiting_bytes += bytes;
                waiting.push(envelope);
                return sought;
            }
        };
        self.opened_bytes += bytes;
        self.opened.push(open(chat, envelope, ciphers));
        None
    }

    /// `ciphers` is empty if the search failed.
    pub fn key_found(&mut self, now: u64, name: KeyName, ciphers: Vec<Cipher>) {
        let key = if ciphers.is_empty() { Key::Absent { until: now + ABSENCE } } else { Key::Found(ciphers) };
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
    pub fn take_batch(&mut self, now: u64, in_backlog: bool) -> Option<Vec<Arrival>> {
        self.brief_until.take_if(|until| *until <= now);
        self.keys.retain(|_, key| !matches!(*key, Key::Absent { until } if until <= now));
        let overdue: Vec<_> = self.searches().filter(|&(_, until)| until <= now).map(|(name, _)| name).collect();
        overdue.into_iter().for_each(|name| self.key_found(now, name, Vec::new()));

        if self.writing.is_some() || self.opened.is_empty() {
            return None;
        }
        let may_grow =
            (in_backlog && self.waiting_bytes + self.opened_bytes < CAPACITY_BYTES) || self.held_until().is_some();
        let is_small = self.opened.len() < MESSAGES_PER_CHAT * self.keys.len();
        if may_grow && is_small && now < *self.gathering_until.get_or_insert(now + GATHERING) {
            return None;
        }
        self.gathering_until = None;
        self.writing = Some(self.opened.iter().map(|arrival| arrival.id).collect());
        self.opened_bytes = 0;
        Some(std::mem::take(&mut self.opened))
    }

    /// The batch has committed. Returns its ids.
    pub fn written(&mut self) -> Vec<MessageId> {
        self.writing.take().unwrap_or_default()
    }

    pub fn has_room(&self) -> bool {
        self.waiting_bytes + self.opened_bytes < CAPACITY_BYTES && self.held_until().is_none()
    }

    /// How many envelopes are not yet stored.
    pub fn unstored(&self) -> usize {
        self.waiting_ids.len() + self.opened.len() + self.writing.as_ref().map_or(0, Vec::len)
    }

    pub fn deadline(&self) -> Option<u64> {
        self.searches().map(|(_, until)| until).chain(self.held_until()).chain(self.gathering_until).min()
    }

    fn held_until(&self) -> Option<u64> {
        self.brief_until.filter(|_| self.waiting_bytes >= PILE_BYTES)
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

/// Never fails: an envelope that none of `ciphers` opens becomes an unreadable message, so it blocks nothing.
pub fn open(chat: ChatId, envelope: Envelope, ciphers: &[Cipher]) -> Arrival {
    let Envelope { id, from, ts, .. } = envelope;
    let aad = envelope.header().aad();
    let plaintext = ciphers.iter().find_map(|cipher| cipher.open(&envelope.iv, aad.as_bytes(), envelope.ct.as_bytes()));
    let json = plaintext.and_then(|bytes| String::from_utf8(bytes).ok());
    let (key, body, raw) = match json.and_then(|json| Some((Content::parse(json.as_bytes()).ok()?, json))) {
        Some((content, json)) => (Some(content.key.unwrap_or(id)), Body::of(&content, json), None),
        None => {
            let reason = if ciphers.is_empty() { Unreadable::NoKey } else { Unreadable::Undecryptable };
            (None, Body::Unreadable(reason), Some(Box::new(envelope)))
        }
    };
    Arrival { chat, id, key, entry: Entry { from, ts, unread_in: None, body }, raw }
}
