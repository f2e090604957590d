use bare_protocol::{ChatId, Ciphertext, Iv, MessageId};
use serde::{Deserialize, Serialize};

use super::{Body, Entry, Notice, Outgoing, RoomState};

/// Everything about a chat but its messages. Views, other tabs and background work all follow from this record, so
/// a commit need announce nothing else.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Chat {
    pub id: ChatId,
    /// Counts the commits that changed the chat.
    pub revision: u64,
    /// The lowest id in the timeline that this revision changed.
    pub changed_from: Option<MessageId>,

    pub entries: u32,
    /// The greatest id that the timeline has ever held.
    pub newest: MessageId,
    /// The newest entry that is shown.
    pub last: Option<(MessageId, Entry)>,
    pub unread: u32,
    /// Counts the times it was marked read. An entry is unread while its `unread_in` equals this.
    pub reading: u32,

    pub pending: u32,
    pub failed: u32,
    /// The last of those that show as messages.
    pub last_unsent: Option<Outgoing>,
    /// The time in this device's latest attempt that the server may have accepted.
    pub last_attempt: u64,

    /// Counts the keys added, and the changes of trust.
    pub keys_revision: u32,
    /// In a direct chat: the other person's key awaits trust.
    pub key_changed: bool,
    pub unreadable: u32,
    /// Unreadable messages from this id on have not been tried with the present keys.
    pub repair_from: Option<MessageId>,
    /// Counts the calls of [`owe_repair`](Self::owe_repair), so that a repair notices one made meanwhile.
    pub repairs_owed: u32,

    pub muted: bool,
    pub room: Option<RoomState>,

    /// Entries below this id have their links filed. `None` in a record of version 1, which had no links.
    pub linked_to: Option<MessageId>,
    /// No message with a later time in its key has links.
    pub amended_until: u64,
    /// The text of `last`, if it has been edited.
    pub last_edit: Option<String>,

    /// No unread entry has a lower id.
    pub first_unread: Option<MessageId>,
    /// The greatest `ts` of any entry that has been unread.
    pub newest_ts: u64,
    /// Entries with a lower `ts` have been read on another device.
    pub read_before: u64,
    /// The greatest `ts` read here, until the other devices have been told.
    pub read_to_share: Option<u64>,

    pub kept_keys: Option<KeptKeys>,
}

/// The keys that open a direct chat's envelopes, end to end and sealed by the account's locker.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KeptKeys {
    /// They hold while this is the chat's.
    pub keys_revision: u32,
    pub iv: Iv,
    pub sealed: Ciphertext,
}

impl Chat {
    pub fn new(id: ChatId) -> Self {
        Self {
            id,
            revision: 0,
            changed_from: None,
            entries: 0,
            newest: MessageId::MIN,
            last: None,
            unread: 0,
            reading: 0,
            pending: 0,
            failed: 0,
            last_unsent: None,
            last_attempt: 0,
            keys_revision: 0,
            key_changed: false,
            unreadable: 0,
            repair_from: None,
            repairs_owed: 0,
            muted: false,
            room: None,
            linked_to: Some(MessageId::MAX),
            amended_until: 0,
            last_edit: None,
            first_unread: None,
            newest_ts: 0,
            read_before: 0,
            read_to_share: None,
            kept_keys: None,
        }
    }

    /// For an entry that the timeline has gained.
    pub fn add(&mut self, id: MessageId, entry: Entry) {
        self.count(id, &entry, 1);
        self.newest = self.newest.max(id);
        if entry.is_shown() && self.last.as_ref().is_none_or(|(last, _)| *last < id) {
            self.last = Some((id, entry));
        }
    }

    pub fn count(&mut self, id: MessageId, entry: &Entry, step: i32) {
        self.note_changed(id);
        self.entries = self.entries.saturating_add_signed(step);
        if self.is_unread(entry) {
            self.unread = self.unread.saturating_add_signed(step);
            self.first_unread = Some(self.first_unread.map_or(id, |first| first.min(id)));
            self.newest_ts = self.newest_ts.max(entry.ts);
        }
        if matches!(entry.body, Body::Unreadable(_)) {
            self.unreadable = self.unreadable.saturating_add_signed(step);
        }
    }

    pub fn note_changed(&mut self, id: MessageId) {
        self.changed_from = Some(self.changed_from.map_or(id, |earlier| earlier.min(id)));
    }

    pub fn is_unread(&self, entry: &Entry) -> bool {
        entry.unread_in == Some(self.reading) && entry.is_shown() && entry.ts >= self.read_before
    }

    pub fn clear_unread(&mut self) {
        (self.unread, self.first_unread, self.reading) = (0, None, self.reading + 1);
    }

    /// No unread entry has a greater `ts`. A record of version 1 has only its last entry to go by.
    pub fn latest_ts(&self) -> u64 {
        self.last.as_ref().filter(|_| self.newest_ts == 0).map_or(self.newest_ts, |(_, last)| last.ts)
    }

    pub fn may_be_amended(&self, key: MessageId) -> bool {
        key.time() <= self.amended_until
    }

    pub fn is_joined(&self) -> bool {
        self.room.as_ref().is_some_and(|room| room.joined)
    }

    /// A room that ended with nobody else in it and nothing said, as when its first members were refused.
    pub fn came_to_nothing(&self) -> bool {
        let has_only_its_two_notices = self.entries <= 2 && self.last_unsent.is_none();
        self.room.as_ref().is_some_and(|room| !room.joined && room.members.len() <= 1 && room.owners.len() <= 1)
            && has_only_its_two_notices
            && matches!(self.last, Some((_, Entry { body: Body::Notice(Notice::Exited), .. })))
    }

    pub fn owe_repair(&mut self, from: MessageId) {
        self.repair_from = Some(self.repair_from.map_or(from, |earlier| earlier.min(from)));
        self.repairs_owed = self.repairs_owed.wrapping_add(1);
    }

    pub fn current_kept_keys(&self) -> Option<&KeptKeys> {
        self.kept_keys.as_ref().filter(|kept| kept.keys_revision == self.keys_revision)
    }

    pub fn note_keys_changed(&mut self) {
        self.keys_revision += 1;
        if self.unreadable > 0 {
            self.owe_repair(MessageId::MIN);
        }
    }
}
