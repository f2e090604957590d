//! History on its way out of the store and back in, a page at a time.

use bare_protocol::{ChatId, Envelope, MessageId};
use serde::{Deserialize, Serialize};

use super::{Edit, Reader};
use crate::{
    Result,
    engine::adr034_known_ids::{Verdict, admit},
    model::{Arrival, Body, Entry, RoomState},
};

/// A run of one chat's entries. Part of the archive's format.
#[derive(Serialize, Deserialize)]
pub struct Excerpt {
    pub chat: ChatId,
    pub room: Option<RoomState>,
    pub entries: Vec<(MessageId, Entry)>,
    /// The envelopes of the unreadable entries, in the same order.
    pub raw: Vec<Envelope>,
}

impl Reader {
    /// Adds the page of entries that starts at `from`. Returns where the next starts.
    pub async fn extend_excerpt(&self, excerpt: &mut Excerpt, from: MessageId) -> Result<Option<MessageId>> {
        let mut timeline = self.timeline(excerpt.chat);
        let (page, next) = timeline.page_for(from).await?;
        for (id, bytes) in page.iter().filter(|(id, _)| *id >= from) {
            let Some(entry) = self.decode_entry(bytes) else { continue };
            if matches!(entry.body, Body::Unreadable(_)) {
                excerpt.raw.extend(self.raw(excerpt.chat, id).await?);
            }
            excerpt.entries.push((id, entry));
        }
        Ok(next)
    }
}

impl Edit {
    /// Merges by id and key, as the stream does, but nothing becomes unread. Returns how many entries were new.
    pub async fn merge(&mut self, excerpt: Excerpt) -> Result<u32> {
        let (chat, mut raw) = (excerpt.chat, excerpt.raw.into_iter().peekable());
        let arrival = |(id, entry): (MessageId, Entry)| Arrival {
            chat,
            id,
            key: entry.content().map(|content| content.key.unwrap_or(id)),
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
                added += u32::from(self.store(arrival, &mut |_, _, _| {}).await?);
            }
        }
        Ok(added)
    }
}
