//! A writing transaction. It works on copies in memory and writes them together, so giving up writes nothing.

use bare_protocol::{ChatId, DeviceId, MessageId, Nick};

use super::{Access, Pending, Reader, Store, Table, Write, known_ids::KnownIds, open_chat::OpenChat};
use crate::{
    Map, Result,
    model::{Account, Chat},
    together,
};

/// Asking for hundreds at once would freeze the page.
const CHATS_AT_ONCE: usize = 64;

pub struct Edit {
    pub(super) reader: Reader,
    pub(super) me: Nick,
    pub(super) device: DeviceId,
    fence: Pending<Account>,
    /// Once it has been asked for, to be changed.
    pub(super) account: Option<Account>,
    pub(super) chats: OpenChats,
    pub(super) ids: KnownIds,
    pub(super) writes: Vec<Write>,
}

impl Store {
    /// Boxed, because each of the many callers would otherwise have code to move it piece by piece.
    pub async fn edit(&self, account: &Account) -> Result<Box<Edit>> {
        let reader = self.begin(Access::Write).await?;
        Ok(Box::new(Edit {
            me: account.nick,
            device: account.device,
            fence: reader.fence(account.device),
            account: None,
            chats: OpenChats { reader: reader.clone(), open: Map::default() },
            ids: KnownIds::new(&reader),
            writes: Vec::new(),
            reader,
        }))
    }
}

impl Edit {
    pub fn device(&self) -> DeviceId {
        self.device
    }

    /// Sees what was stored when the edit began.
    pub fn reader(&self) -> &Reader {
        &self.reader
    }

    pub fn changes_account(&self) -> bool {
        self.account.is_some()
    }

    /// Returns the new record of each chat that changed.
    pub async fn commit(mut self: Box<Self>) -> Result<Vec<Chat>> {
        self.fence.await?;
        self.writes.extend(self.account.as_ref().map(Write::account));
        let mut changed = Vec::new();
        for (_, chat) in self.chats.open {
            changed.extend(chat.flush(&mut self.writes).await?);
        }
        self.ids.flush(&mut self.writes);
        if !self.writes.is_empty() {
            self.reader.transaction.commit(self.writes).await?;
        }
        Ok(changed)
    }

    pub async fn link_older_entries(&mut self, chat: ChatId) -> Result<()> {
        self.chats.get(chat).await?.link_older_entries().await
    }

    pub async fn set_muted(&mut self, chat: ChatId, muted: bool) -> Result<()> {
        self.chats.get(chat).await?.change().muted = muted;
        Ok(())
    }

    pub fn save_draft(&mut self, chat: ChatId, text: &str) {
        let key = draft_key(chat);
        self.writes.push(if text.is_empty() {
            Write::Delete(Table::Meta, key)
        } else {
            Write::Put(Table::Meta, key, text.into())
        });
    }
}

impl Reader {
    pub async fn draft(&self, chat: ChatId) -> Result<String> {
        let bytes = self.transaction.get(Table::Meta, &draft_key(chat)).await?;
        Ok(String::from_utf8_lossy(&bytes.unwrap_or_default()).into())
    }
}

fn draft_key(chat: ChatId) -> String {
    format!("draft|{chat}")
}

/// The chats that an edit has looked at.
pub(super) struct OpenChats {
    reader: Reader,
    pub open: Map<ChatId, OpenChat>,
}

impl OpenChats {
    pub async fn get(&mut self, id: ChatId) -> Result<&mut OpenChat> {
        if !self.open.contains_key(&id) {
            self.load(vec![(id, None)]).await?;
        }
        Ok(self.loaded(id))
    }

    /// Loads chats in few round trips, each with the timeline's page for the given id.
    pub async fn load(&mut self, mut wanted: Vec<(ChatId, Option<MessageId>)>) -> Result<()> {
        wanted.retain(|(id, _)| !self.open.contains_key(id));
        for group in wanted.chunks(CHATS_AT_ONCE) {
            let load = |&(id, near): &(_, Option<_>)| (OpenChat::load(&self.reader, id, near.is_some()), near);
            let mut earlier_pages = Vec::new();
            for (chat, near) in group.iter().map(load).collect::<Vec<_>>() {
                let chat = chat.await?;
                let (id, pages) = (chat.record().id, &chat.timeline.entries);
                if let Some(near) = near.filter(|near| !pages.is_loaded(*near)) {
                    let row = pages.request(near);
                    earlier_pages.push(async move { Ok((id, near, row.await?)) });
                }
                self.open.insert(id, chat);
            }
            for (id, near, row) in together(earlier_pages.into_iter()).await? {
                self.loaded(id).timeline.entries.receive(near, row);
            }
        }
        Ok(())
    }

    pub fn loaded(&mut self, id: ChatId) -> &mut OpenChat {
        self.open.get_mut(&id).expect("a chat is loaded before it is used")
    }
}
