//! A chat within an edit. Stored entries come and go only through here, which keeps its record in step with its timeline.

use bare_protocol::{ChatId, MessageId, Reference};

use super::{Pending, Reader, Table, Timeline, Write, record};
use crate::{
    Result,
    model::{Bearing, Chat, Entry, Link},
};

/// Entries that one transaction of an upgrade looks through.
const LINKING_SLICE: u32 = 4096;
/// Amended messages that one edit finds. Each look-up reads all links of its key, of which a hostile sender can make any
/// number, so after these the whole chat counts as changed.
const LOOK_UPS: u32 = 4;

pub(super) struct OpenChat {
    reader: Reader,
    record: Chat,
    pub timeline: Timeline,
    changed: bool,
    last_was_taken: bool,
    amended: u32,
    scratch: Vec<u8>,
}

impl OpenChat {
    /// Its requests are made at once.
    pub fn load(reader: &Reader, id: ChatId, with_last_page: bool) -> Pending<Self> {
        let (reader, mut timeline) = (reader.clone(), reader.timeline(id));
        let (record, page) = (reader.chat(id), with_last_page.then(|| timeline.entries.request(MessageId::MAX)));
        Box::pin(async move {
            let record = Chat { changed_from: None, ..record.await? };
            if let Some(row) = page {
                timeline.entries.receive(MessageId::MAX, row.await?);
            }
            Ok(Self {
                reader,
                record,
                timeline,
                changed: false,
                last_was_taken: false,
                amended: 0,
                scratch: Vec::new(),
            })
        })
    }

    pub fn record(&self) -> &Chat {
        &self.record
    }

    pub fn is_changed(&self) -> bool {
        self.changed
    }

    pub fn change(&mut self) -> &mut Chat {
        self.changed = true;
        &mut self.record
    }

    pub async fn holds(&mut self, id: MessageId) -> Result<bool> {
        self.timeline.entries.load(id).await?;
        Ok(self.timeline.entries.get(id).is_some())
    }

    /// Never replaces an entry. `key` spares most messages a second parsing.
    pub async fn insert(&mut self, id: MessageId, key: Option<MessageId>, entry: Entry) -> Result<()> {
        if self.holds(id).await? {
            return Ok(());
        }
        self.scratch.clear();
        record::append(&entry, &mut self.scratch);
        self.timeline.entries.set(id, &self.scratch);
        if key != Some(id) || !entry.is_shown() {
            self.set_linked(Link::of(id, &entry), true).await?;
        }
        self.change().add(id, entry);
        Ok(())
    }

    pub async fn take(&mut self, id: MessageId) -> Result<Option<Entry>> {
        let Some(entry) = self.timeline.get(id).await? else { return Ok(None) };
        self.timeline.entries.remove(id);
        self.set_linked(Link::of(id, &entry), false).await?;
        self.change().count(id, &entry, -1);
        self.last_was_taken |= self.record.last.take_if(|(last, _)| *last == id).is_some();
        Ok(Some(entry))
    }

    /// Tells the views that a message reads differently, though its entry is the same.
    pub async fn note_amended(&mut self, message: Reference) -> Result<()> {
        self.amended += 1;
        let mut from = MessageId::MIN;
        if self.amended <= LOOK_UPS {
            // Only a clock that was ahead makes a key later than its id, but then the key is no guide.
            from = self.timeline.find(message).await?.map_or(message.key, |(id, _)| id.min(message.key));
        }
        self.change().note_changed(from);
        self.record.amended_until = self.record.amended_until.max(message.key.time());
        Ok(())
    }

    /// Another device has read everything up to the server time `ts`.
    pub async fn read_elsewhere(&mut self, ts: u64) -> Result<()> {
        if ts >= self.record.latest_ts() {
            self.change().clear_unread();
        }
        let (reader, record) = (&self.reader, &self.record);
        let (mut unseen, mut unread, mut first) = (record.unread, 0, None);
        let mut visit = |id, bytes: &[u8]| {
            if let Some(entry) = reader.decode_entry(bytes).filter(|entry| record.is_unread(entry)) {
                unseen -= 1;
                if entry.ts > ts {
                    (unread, first) = (unread + 1, Some(id));
                }
            }
            unseen > 0
        };
        if record.unread > 0 {
            self.timeline.entries.walk_back(MessageId::MAX, &mut visit).await?;
        }
        let record = self.change();
        (record.unread, record.first_unread, record.read_before) = (unread, first, record.read_before.max(ts + 1));
        Ok(())
    }

    /// Files the links of some more of the entries that were stored before there were any.
    pub async fn link_older_entries(&mut self) -> Result<()> {
        let (reader, mut links, mut seen, mut next) = (&self.reader, Vec::new(), 0, MessageId::MAX);
        let mut visit = |id, bytes: &[u8]| {
            links.extend(reader.decode_entry(bytes).and_then(|entry| Link::of(id, &entry)));
            seen += 1;
            if seen == LINKING_SLICE {
                next = id;
            }
            seen < LINKING_SLICE
        };
        self.timeline.entries.walk(self.record.linked_to.unwrap_or(MessageId::MIN), MessageId::MAX, &mut visit).await?;
        for link in links {
            self.set_linked(Some(link), true).await?;
        }
        self.change().linked_to = Some(next);
        Ok(())
    }

    pub async fn flush(mut self, writes: &mut Vec<Write>) -> Result<Option<Chat>> {
        if !self.changed {
            return Ok(None);
        }
        if self.last_was_taken {
            self.record.last = self.timeline.newest(MessageId::MIN, None, 1).await?.pop();
        }
        self.record.last_edit = None;
        let last = self.record.last.as_ref().and_then(|(id, entry)| entry.reference(*id));
        if let Some(last) = last.filter(|last| self.record.may_be_amended(last.key)) {
            for link in self.timeline.links(last).await? {
                if let Bearing::Edit(edit) = link.bearing {
                    self.record.last_edit = Some(edit.text);
                }
            }
        }
        self.record.revision += 1;
        self.timeline.flush(writes);
        writes.push(Write::record(Table::Chats, self.record.id.to_string(), &self.record));
        Ok(Some(self.record))
    }

    async fn set_linked(&mut self, link: Option<Link>, linked: bool) -> Result<()> {
        let Some(link) = link else { return Ok(()) };
        self.timeline.set_linked(&link, linked).await?;
        self.note_amended(link.about).await
    }
}
