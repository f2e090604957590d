//! History on its way out of the store and back in, a bundle at a time. An archive and a transfer are both made of these.

use bare_protocol::{ChatId, Envelope, MessageId};
use serde::{Deserialize, Serialize};

use super::{Edit, Reader, files::parse_name, record, rooms::notice_key};
use crate::{
    Code, Result,
    engine::adr034_known_ids::{Verdict, admit},
    model::{Arrival, Body, Cursor, Entry, RoomState},
};

/// A bundle ends with the page that takes it past this.
const BUNDLE_BYTES: usize = 1 << 20;
/// How many entries a file counts for in the progress.
const FILE_WEIGHT: u32 = 1000;

/// A run of one chat's entries. Part of the archive's format.
#[derive(Serialize, Deserialize)]
pub struct Excerpt {
    pub chat: ChatId,
    pub room: Option<RoomState>,
    pub entries: Vec<(MessageId, Entry)>,
    /// The envelopes of the unreadable entries, in the same order.
    pub raw: Vec<Envelope>,
}

/// Starts a bundle: the progress, and the name of the file that follows. With an empty name, excerpts follow.
type Head = (u32, String);

impl Reader {
    /// The start of the whole history.
    pub async fn cursor(&self) -> Result<Cursor> {
        let total = (self.file_count().await? as u32).saturating_mul(FILE_WEIGHT);
        let mut cursor = Cursor { files_from: Some(String::new()), total, ..Cursor::default() };
        for chat in self.chats().await?.iter().filter(|chat| chat.entries > 0) {
            cursor.chats.push((chat.id, MessageId::MIN));
            cursor.total = cursor.total.saturating_add(chat.entries);
        }
        Ok(cursor)
    }

    /// Messages come first, and then a file at a time. After the last there is an empty bundle.
    pub async fn next_bundle(&self, cursor: &mut Cursor) -> Result<Vec<u8>> {
        let (mut name, mut body) = (String::new(), Vec::new());
        while body.len() < BUNDLE_BYTES
            && let Some((chat, from)) = cursor.chats.pop()
        {
            let (excerpt, next) = self.excerpt(chat, from).await?;
            record::append(&excerpt, &mut body);
            cursor.done += excerpt.entries.len() as u32;
            // Chats advance together, so that merging a bundle rewrites only a few neighbouring pages of ids.
            if let Some(next) = next {
                cursor.chats.insert(cursor.chats.partition_point(|(_, other)| *other > next), (chat, next));
            }
        }
        while body.is_empty() && name.is_empty() {
            let Some(from) = cursor.files_from.take() else { return Ok(body) };
            let Some(found) = self.file_name_from(&from).await? else { continue };
            (cursor.files_from, cursor.done) = (Some(format!("{found}~")), cursor.done.saturating_add(FILE_WEIGHT));
            (name, body) = self.file_named(found.clone()).await?.map(|bytes| (found, bytes)).unwrap_or_default();
        }
        let mut bundle = Vec::new();
        record::append::<Head>(&(cursor.progress(), name), &mut bundle);
        bundle.extend_from_slice(&body);
        Ok(bundle)
    }

    /// The page of entries that starts at `from`, and where the next starts.
    pub async fn excerpt(&self, chat: ChatId, from: MessageId) -> Result<(Excerpt, Option<MessageId>)> {
        let room = if from == MessageId::MIN { self.chat(chat).await?.room } else { None };
        let mut excerpt = Excerpt { chat, room, entries: Vec::new(), raw: Vec::new() };
        let mut timeline = self.timeline(chat);
        let (page, next) = timeline.entries.page_for(from).await?;
        for (id, bytes) in page.from(from) {
            let Some(entry) = self.decode_entry(bytes) else { continue };
            if matches!(entry.body, Body::Unreadable(_)) {
                excerpt.raw.extend(self.raw(chat, id).await?);
            }
            excerpt.entries.push((id, entry));
        }
        Ok((excerpt, next))
    }
}

impl Edit {
    /// Returns the bundle's progress, and how many messages were new.
    pub async fn merge_bundle(&mut self, bundle: &[u8]) -> Result<(u32, u32)> {
        let ((progress, name), mut body) = record::take::<Head>(bundle).ok_or(Code::ArchiveDamaged)?;
        if let Some((chat, message)) = parse_name(&name) {
            return self.keep_file(chat, message, body).await.map(|()| (progress, 0));
        }
        let mut added = 0;
        while !body.is_empty() {
            let excerpt;
            (excerpt, body) = record::take(body).ok_or(Code::ArchiveDamaged)?;
            added += self.merge(excerpt).await?;
        }
        Ok((progress, added))
    }

    /// Merges by id and key, as the stream does, but nothing becomes unread. Returns how many messages were new.
    pub async fn merge(&mut self, excerpt: Excerpt) -> Result<u32> {
        let (chat, mut raw) = (excerpt.chat, excerpt.raw.into_iter().peekable());
        let arrival = |(id, entry): (MessageId, Entry)| Arrival {
            chat,
            id,
            key: entry.reference(id).map(|message| message.key).or_else(|| notice_key(&entry)),
            entry: Entry { unread_in: None, ..entry },
            raw: raw.next_if(|envelope| envelope.id == id).map(Box::new),
        };
        let arrivals: Vec<_> = excerpt.entries.into_iter().map(arrival).collect();
        self.load_for(&arrivals).await?;

        // Only the server can say that the account is still in a room.
        let open = self.chats.get(chat).await?;
        if let Some(room) = excerpt.room.filter(|_| open.record().room.is_none()) {
            open.change().room = Some(RoomState { joined: false, revision: 0, ..room });
        }
        let mut added = 0;
        for arrival in arrivals {
            if admit(&arrival, |id, claim| self.ids.claim(id, claim)) == Verdict::New {
                let is_shown = arrival.entry.is_shown();
                added += u32::from(self.store(arrival, &mut |_, _, _| {}).await? && is_shown);
            }
        }
        Ok(added)
    }
}
