//! A chat's entries in order of id, and the counters in its record that must agree with them.

use bare_protocol::{ChatId, MessageId};
use futures_util::future::join;

use super::{Reader, Table, Write, pages::Pages, record};
use crate::{
    Result,
    model::{Body, Chat, Entry},
};

impl Reader {
    /// The newest `limit` shown entries with ids from `oldest` up to, but without, `before`. Oldest first.
    pub async fn entries(
        &self,
        chat: ChatId,
        oldest: MessageId,
        before: Option<MessageId>,
        limit: usize,
    ) -> Result<Vec<(MessageId, Entry)>> {
        newest_shown(self, &mut self.timeline(chat), oldest, before, limit).await
    }

    pub(super) fn timeline(&self, chat: ChatId) -> Pages {
        Pages::new(self, Table::Timelines, format!("{chat}|"))
    }

    pub(super) fn decode_entry(&self, bytes: &[u8]) -> Option<Entry> {
        postcard::from_bytes(bytes).inspect_err(|_| self.report_damage()).ok()
    }
}

async fn newest_shown(
    reader: &Reader,
    pages: &mut Pages,
    oldest: MessageId,
    before: Option<MessageId>,
    limit: usize,
) -> Result<Vec<(MessageId, Entry)>> {
    let mut entries = Vec::new();
    let mut visit = |id, bytes: &[u8]| {
        if id >= oldest && Some(id) != before {
            entries.extend(reader.decode_entry(bytes).filter(Entry::is_shown).map(|entry| (id, entry)));
        }
        id > oldest && entries.len() < limit
    };
    if limit > 0 {
        pages.walk_back(before.unwrap_or(MessageId::MAX), &mut visit).await?;
    }
    entries.reverse();
    Ok(entries)
}

/// A chat within an edit. Entries come and go only through here, which keeps `unread` equal to a recount.
pub(super) struct OpenChat {
    reader: Reader,
    record: Chat,
    timeline: Pages,
    changed: bool,
    last_was_taken: bool,
    scratch: Vec<u8>,
}

impl OpenChat {
    pub async fn load(reader: &Reader, id: ChatId, near: Option<MessageId>) -> Result<Self> {
        let mut timeline = reader.timeline(id);
        let page = async {
            match near {
                Some(id) => timeline.load(id).await,
                None => Ok(()),
            }
        };
        let (record, page) = join(reader.chat(id), page).await;
        let record = Chat { changed_from: None, ..page.and(record)? };
        Ok(Self {
            reader: reader.clone(),
            record,
            timeline,
            changed: false,
            last_was_taken: false,
            scratch: Vec::new(),
        })
    }

    pub fn record(&self) -> &Chat {
        &self.record
    }

    pub fn change(&mut self) -> &mut Chat {
        self.changed = true;
        &mut self.record
    }

    pub async fn holds(&mut self, id: MessageId) -> Result<bool> {
        self.timeline.load(id).await?;
        Ok(self.timeline.get(id).is_some())
    }

    /// Never replaces an entry.
    pub async fn insert(&mut self, id: MessageId, entry: Entry) -> Result<()> {
        if self.holds(id).await? {
            return Ok(());
        }
        self.scratch.clear();
        record::append(&entry, &mut self.scratch);
        self.timeline.set(id, &self.scratch);

        self.count(id, &entry, 1);
        self.record.newest = self.record.newest.max(id);
        if entry.is_shown() && self.record.last.as_ref().is_none_or(|(last, _)| *last < id) {
            self.record.last = Some((id, entry));
        }
        Ok(())
    }

    pub async fn take(&mut self, id: MessageId) -> Result<Option<Entry>> {
        self.timeline.load(id).await?;
        let Some(entry) = self.timeline.get(id).and_then(|bytes| self.reader.decode_entry(bytes)) else {
            return Ok(None);
        };
        self.timeline.remove(id);
        self.count(id, &entry, -1);
        self.last_was_taken |= self.record.last.take_if(|(last, _)| *last == id).is_some();
        Ok(Some(entry))
    }

    pub async fn flush(mut self, writes: &mut Vec<Write>) -> Result<Option<Chat>> {
        if !self.changed {
            return Ok(None);
        }
        if self.last_was_taken {
            self.record.last = newest_shown(&self.reader, &mut self.timeline, MessageId::MIN, None, 1).await?.pop();
        }
        self.record.revision += 1;
        self.timeline.flush(writes);
        writes.push(Write::record(Table::Chats, self.record.id.to_string(), &self.record));
        Ok(Some(self.record))
    }

    fn count(&mut self, id: MessageId, entry: &Entry, step: i32) {
        let record = self.change();
        record.changed_from = Some(record.changed_from.map_or(id, |earlier| earlier.min(id)));
        record.entries = record.entries.saturating_add_signed(step);
        if record.is_unread(entry) {
            record.unread = record.unread.saturating_add_signed(step);
        }
        if matches!(entry.body, Body::Unreadable(_)) {
            record.unreadable = record.unreadable.saturating_add_signed(step);
        }
    }
}
