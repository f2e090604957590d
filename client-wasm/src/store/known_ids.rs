//! Every id and key that this device has ever seen, across all chats. ADR-034 rests on it, so nothing leaves it.
//!
//! Ids arrive nearly in time order, so a batch touches few pages. An id's value lists its claims, each ended by `;`:
//! nothing for its use as an id, `peer|sender` or `#room|sender` for a use as a key.

use bare_protocol::{ChatId, MessageId};

use super::{Edit, Reader, Table, Write, page::ENTRY_BYTES, pages::Pages};
use crate::{Result, engine::adr034_known_ids::Claim};

pub struct KnownIds {
    /// The page of an id must be loaded before it is claimed.
    pub pages: Pages,
    greatest: MessageId,
    scratch: Vec<u8>,
}

impl KnownIds {
    pub fn new(reader: &Reader) -> Self {
        Self { pages: Pages::new(reader, Table::Ids, String::new()), greatest: MessageId::MIN, scratch: Vec::new() }
    }

    /// Records a use of `id`. False if it was already recorded.
    pub fn claim(&mut self, id: MessageId, claim: Claim) -> bool {
        self.greatest = self.greatest.max(id);
        let earlier = self.pages.get(id).unwrap_or_default();
        let spelling = match &claim {
            Claim::Id => ["", "", "", "", ";"],
            Claim::Key(ChatId::Dm(peer), from) => ["", peer.as_str(), "|", from.as_str(), ";"],
            Claim::Key(ChatId::Room(room), from) => ["#", room.as_str(), "|", from.as_str(), ";"],
        };
        self.scratch.clear();
        self.scratch.extend_from_slice(earlier);
        spelling.iter().for_each(|part| self.scratch.extend_from_slice(part.as_bytes()));

        let spelt = &self.scratch[earlier.len()..];
        let is_first = !earlier.split_inclusive(|&byte| byte == b';').any(|other| other == spelt);
        // Only a thousand senders who agree on one key could fill an entry. It then costs them retries, not us the id.
        if is_first && (claim == Claim::Id || self.scratch.len() < ENTRY_BYTES) {
            self.pages.set(id, &self.scratch);
        }
        is_first
    }

    pub fn flush(&self, writes: &mut Vec<Write>) {
        self.pages.flush(writes);
    }
}

impl Reader {
    pub async fn greatest_known_id(&self) -> Result<MessageId> {
        let mut pages = KnownIds::new(self).pages;
        Ok(pages.page_for(MessageId::MAX).await?.0.last_id().unwrap_or(MessageId::MIN))
    }
}

impl Edit {
    pub fn greatest_claim(&self) -> MessageId {
        self.ids.greatest
    }
}
