//! Reading a chat, and the changes to it that stay on this device.

use bare_protocol::{ChatId, MessageId};

use super::{Client, view::Message};
use crate::Result;

impl Client {
    /// The newest `limit` messages before the id `before`, oldest first. Unsent ones come after all the others.
    pub async fn history(&self, chat: ChatId, before: Option<MessageId>, limit: usize) -> Result<Vec<Message>> {
        let (me, reader) = (self.session()?.account.nick, self.read().await?);
        let (mut unsent, mut before) = (reader.unsent(chat).await?, before);
        if let Some(id) = before {
            let place = unsent.iter().position(|message| message.id() == id);
            unsent.truncate(place.unwrap_or(0));
            before = before.filter(|_| place.is_none());
        }
        let entries = reader.entries(chat, MessageId::MIN, before, limit).await?;
        let stored = entries.iter().map(|(id, entry)| Message::stored(chat, *id, entry));
        let messages = stored.chain(unsent.iter().map(|message| Message::unsent(chat, me, message)));
        Ok(messages.skip((entries.len() + unsent.len()).saturating_sub(limit)).collect())
    }

    pub async fn mark_read(&self, chat: ChatId) -> Result<()> {
        let mut edit = self.edit().await?;
        edit.mark_read(chat).await?;
        self.commit(edit).await
    }

    /// An unsent message is found by its key, since its id may have changed.
    pub async fn delete_message(&self, chat: ChatId, id: MessageId, key: MessageId) -> Result<()> {
        let mut edit = self.edit().await?;
        // Someone else's message may carry the key of one of ours, but never its id.
        if !edit.delete_entry(chat, id).await? {
            edit.discard(chat, key).await?;
        }
        self.commit(edit).await
    }

    pub async fn draft(&self, chat: ChatId) -> Result<String> {
        self.read().await?.draft(chat).await
    }

    pub async fn save_draft(&self, chat: ChatId, text: &str) -> Result<()> {
        let mut edit = self.edit().await?;
        edit.save_draft(chat, text);
        self.commit(edit).await
    }
}
