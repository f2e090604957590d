//! One stored value: a sorted run of ids, each with some bytes.
//!
//! IndexedDB charges by the request, not by the byte, so a hundred messages in one value cost about as much as one.
//! Within the frame of `record`, each entry is its id (16 bytes), its length (2, little-endian) and its bytes.

use std::ops::Range;

use bare_protocol::MessageId;

use super::record;

const ENTRY_HEAD: usize = 18;
/// Chromium moves values over 64 KiB into files of their own.
const PAGE_BYTES: usize = 52 * 1024;
/// Every live message reads and rewrites the last page, so it is kept within these sizes.
const LAST_PAGE_BYTES: Range<usize> = 4 * 1024..16 * 1024;
/// Room for the entry that takes a page past its share, so that its buffer seldom has to move.
const SLACK_BYTES: usize = 4608;
/// More than any request body can carry.
pub const ENTRY_BYTES: usize = u16::MAX as usize;

/// An id, and where its bytes lie.
type Place = (MessageId, Range<usize>);

#[derive(Default)]
pub struct Page {
    bytes: Vec<u8>,
    entries: Vec<Place>,
}

impl Page {
    /// Gives the bytes back if they are damaged.
    pub fn decode(bytes: Vec<u8>) -> Result<Self, Vec<u8>> {
        match Self::index(&bytes) {
            Some(entries) => Ok(Self { bytes, entries }),
            None => Err(bytes),
        }
    }

    fn index(bytes: &[u8]) -> Option<Vec<Place>> {
        let mut rest = record::content(bytes)?;
        let (end, mut entries) = (1 + rest.len(), Vec::new());
        while !rest.is_empty() {
            let (id, after_id) = rest.split_first_chunk()?;
            let (length, value) = after_id.split_first_chunk()?;
            rest = value.get(usize::from(u16::from_le_bytes(*length))..)?;
            entries.push((MessageId::from_bytes(*id), end - value.len()..end - rest.len()));
        }
        entries.is_sorted_by(|a, b| a.0 < b.0).then_some(entries)
    }

    /// As many stored values as it needs, each with its last id. None if it is empty.
    pub fn encode(&self, is_last: bool) -> Vec<(MessageId, Vec<u8>)> {
        let (mut values, mut older) = (Vec::new(), self.entries.len());
        if is_last && stored_size(&self.entries) > LAST_PAGE_BYTES.end {
            while stored_size(&self.entries[older..]) < LAST_PAGE_BYTES.start {
                older -= 1;
            }
        }
        for run in [&self.entries[..older], &self.entries[older..]] {
            self.encode_evenly(run, &mut values);
        }
        values
    }

    fn encode_evenly(&self, run: &[Place], values: &mut Vec<(MessageId, Vec<u8>)>) {
        let (total, mut entries) = (stored_size(run), run.iter());
        let share = total.div_ceil(total.div_ceil(PAGE_BYTES).max(1));
        while entries.len() > 0 {
            let (mut bytes, mut last) = (record::start(share + SLACK_BYTES), MessageId::MIN);
            while bytes.len() <= share
                && let Some((id, value)) = entries.next()
            {
                bytes.extend_from_slice(&id.to_bytes());
                bytes.extend_from_slice(&(value.len() as u16).to_le_bytes());
                bytes.extend_from_slice(&self.bytes[value.clone()]);
                last = *id;
            }
            values.push((last, record::finish(bytes)));
        }
    }

    pub fn get(&self, id: MessageId) -> Option<&[u8]> {
        self.find(id).ok().map(|at| &self.bytes[self.entries[at].1.clone()])
    }

    /// Callers keep `value` within [`ENTRY_BYTES`].
    pub fn set(&mut self, id: MessageId, value: &[u8]) {
        assert!(value.len() <= ENTRY_BYTES, "an entry is too long for a page");
        let place = self.bytes.len()..self.bytes.len() + value.len();
        self.bytes.extend_from_slice(value);
        match self.find(id) {
            Ok(at) => self.entries[at].1 = place,
            Err(at) => self.entries.insert(at, (id, place)),
        }
    }

    pub fn remove(&mut self, id: MessageId) {
        if let Ok(at) = self.find(id) {
            self.entries.remove(at);
        }
    }

    pub fn last_id(&self) -> Option<MessageId> {
        self.entries.last().map(|(id, _)| *id)
    }

    /// Takes off the entry with the greatest id.
    pub fn pop(&mut self) -> Option<&[u8]> {
        self.entries.pop().map(|(_, value)| &self.bytes[value])
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (MessageId, &[u8])> {
        self.from(MessageId::MIN)
    }

    /// The entries at or above `id`.
    pub fn from(&self, id: MessageId) -> impl DoubleEndedIterator<Item = (MessageId, &[u8])> {
        let (Ok(start) | Err(start)) = self.find(id);
        self.entries[start..].iter().map(|(id, value)| (*id, &self.bytes[value.clone()]))
    }

    fn find(&self, id: MessageId) -> Result<usize, usize> {
        match self.entries.last() {
            // Ids mostly arrive in order.
            Some(last) if last.0 < id => Err(self.entries.len()),
            _ => self.entries.binary_search_by_key(&id, |entry| entry.0),
        }
    }
}

fn stored_size(run: &[Place]) -> usize {
    run.iter().map(|(_, value)| ENTRY_HEAD + value.len()).sum()
}
