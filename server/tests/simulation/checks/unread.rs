//! Check 4: what is unread on a device, from what it stored, what was read on it and which notes have reached it.

use std::collections::{BTreeMap, BTreeSet};

use bare_client::model::{Chat, Entry};
use bare_protocol::MessageId;

use crate::rig::runtime::now;

/// Of one chat on one device.
#[derive(Default)]
pub struct Unread {
    /// Other people's entries since the chat was last read here.
    pub arrived: BTreeSet<MessageId>,
    /// The greatest `ts` read here, and when that was.
    pub read_here: u64,
    pub read_at: u64,
    /// The greatest in any marker from another device.
    pub read_elsewhere: u64,
    reading: u32,
}

impl Unread {
    /// Is given a commit's record, and the entries from before it. A commit with a note is never the person reading.
    pub fn note_reading(&mut self, record: &Chat, entries: &BTreeMap<MessageId, Entry>, has_note: bool) {
        if std::mem::replace(&mut self.reading, record.reading) != record.reading && !has_note {
            self.read_here = self.among(entries).map(|(_, entry)| entry.ts).fold(self.read_here, u64::max);
            self.read_at = now();
            self.arrived.clear();
        }
    }

    pub fn check(&self, record: &Chat, entries: &BTreeMap<MessageId, Entry>) {
        let (chat, recount) = (record.id, self.among(entries).count());
        assert_eq!(record.unread as usize, recount, "check 4: the unread count of {chat} is not a recount");
        if let Some((first, _)) = self.among(entries).next() {
            assert!(
                record.first_unread.is_some_and(|id| id <= first),
                "check 4: {chat} passes over the unread {first}"
            );
        }
    }

    pub fn among<'a>(&self, entries: &'a BTreeMap<MessageId, Entry>) -> impl Iterator<Item = (MessageId, &'a Entry)> {
        let stored = self.arrived.iter().filter_map(|id| Some((*id, entries.get(id)?)));
        stored.filter(|(_, entry)| entry.is_shown() && entry.ts > self.read_elsewhere)
    }
}
