//! A chat's entries in order of id, and their links in order of the key that they bear on.
//!
//! An edit or a reaction is an entry like any other, and its target is never touched (34.5). A copy of it is filed under
//! the time in the target's key, whether or not the target has arrived. Readers put the two together.

use bare_protocol::{ChatId, MessageId, Reference};

use super::{Reader, Table, Write, pages::Pages, record};
use crate::{
    Result,
    crypto::sha256,
    model::{Bearing, Body, Entry, Link},
};

/// One chat as one transaction sees it.
pub struct Timeline {
    reader: Reader,
    pub(super) entries: Pages,
    links: Pages,
}

impl Reader {
    pub fn timeline(&self, chat: ChatId) -> Timeline {
        let pages = |table| Pages::new(self, table, format!("{chat}|"));
        Timeline { reader: self.clone(), entries: pages(Table::Timelines), links: pages(Table::Links) }
    }

    pub fn decode_entry(&self, bytes: &[u8]) -> Option<Entry> {
        let entry = record::take(bytes).map(|(entry, _)| entry);
        if entry.is_none() {
            self.report_damage();
        }
        entry
    }
}

impl Timeline {
    /// The newest `limit` shown entries with ids from `oldest` up to, but without, `before`. Oldest first.
    pub async fn newest(
        &mut self,
        oldest: MessageId,
        before: Option<MessageId>,
        limit: usize,
    ) -> Result<Vec<(MessageId, Entry)>> {
        let (reader, mut entries) = (&self.reader, Vec::new());
        let mut visit = |id, bytes: &[u8]| {
            if id >= oldest && Some(id) != before {
                entries.extend(reader.decode_entry(bytes).filter(Entry::is_shown).map(|entry| (id, entry)));
            }
            id > oldest && entries.len() < limit
        };
        if limit > 0 {
            self.entries.walk_back(before.unwrap_or(MessageId::MAX), &mut visit).await?;
        }
        entries.reverse();
        Ok(entries)
    }

    /// The id that follows `count` shown entries from `from` on, if the chat goes on that far.
    pub async fn id_after(&mut self, from: MessageId, mut count: usize) -> Result<Option<MessageId>> {
        let (reader, mut found) = (&self.reader, None);
        let mut visit = |id, bytes: &[u8]| {
            if reader.decode_entry(bytes).is_some_and(|entry| entry.is_shown()) {
                found = Some(id).filter(|_| count == 0);
                count = count.saturating_sub(1);
            }
            found.is_none()
        };
        self.entries.walk(from, MessageId::MAX, &mut visit).await?;
        Ok(found)
    }

    pub async fn get(&mut self, id: MessageId) -> Result<Option<Entry>> {
        self.entries.load(id).await?;
        Ok(self.entries.get(id).and_then(|bytes| self.reader.decode_entry(bytes)))
    }

    /// The readable message with this sender and key.
    pub async fn find(&mut self, message: Reference) -> Result<Option<(MessageId, Entry)>> {
        if let Some(link) = self.links(message).await?.into_iter().find(|link| matches!(link.bearing, Bearing::Itself))
        {
            return Ok(Some((link.id, link.entry)));
        }
        let is_it = |entry: &Entry| {
            entry.from == message.from && matches!(entry.body, Body::Shown(_)) && Link::of(message.key, entry).is_none()
        };
        Ok(self.get(message.key).await?.filter(is_it).map(|entry| (message.key, entry)))
    }

    /// Everything that bears on a message, in the order in which it takes effect.
    pub async fn links(&mut self, message: Reference) -> Result<Vec<Link>> {
        let (reader, mut links) = (&self.reader, Vec::new());
        let mut visit = |_, bytes: &[u8]| {
            links.extend(bytes.split_first_chunk().and_then(|(id, entry)| {
                Link::of(MessageId::from_bytes(*id), &reader.decode_entry(entry)?).filter(|link| link.about == message)
            }));
            true
        };
        let [first, last] = [0, 0xff].map(|bits| MessageId::new(message.key.time(), [bits; 10]));
        self.links.walk(first, last, &mut visit).await?;
        Link::sort(&mut links);
        Ok(links)
    }

    /// Files a link, or removes it. Doing either twice changes nothing.
    pub(super) async fn set_linked(&mut self, link: &Link, linked: bool) -> Result<()> {
        // Hashed, or a sender could choose an id that takes another link's place.
        let mut bits = [0; 10];
        bits.copy_from_slice(&sha256(&link.id.to_bytes())[..10]);
        let place = MessageId::new(link.about.key.time(), bits);
        self.links.load(place).await?;
        if linked {
            let mut bytes = link.id.to_bytes().to_vec();
            record::append(&link.entry, &mut bytes);
            self.links.set(place, &bytes);
        } else {
            self.links.remove(place);
        }
        Ok(())
    }

    pub(super) fn flush(&self, writes: &mut Vec<Write>) {
        self.entries.flush(writes);
        self.links.flush(writes);
    }
}
