//! Messages as they now read: with their edits, their reactions and what they answer.

use bare_protocol::{ChatId, MessageId, Nick, Reference};

use super::{Client, view::Message};
use crate::{
    Result,
    model::{Entry, Link},
    store::{Reader, Timeline},
};

/// One chat, in one transaction.
pub struct Reading {
    chat: ChatId,
    pub timeline: Timeline,
    /// Those that show as messages, in the order typed.
    pub unsent: Vec<Message>,
    /// One's own edits and reactions count from the moment they are stored.
    pending: Vec<Link>,
}

impl Client {
    /// The newest `limit` messages before the id `before`, oldest first. Unsent ones come after all the others.
    pub async fn history(&self, chat: ChatId, mut before: Option<MessageId>, limit: usize) -> Result<Vec<Message>> {
        let mut reading = self.reading(chat).await?;
        let mut unsent = reading.unsent.len();
        if let Some(id) = before {
            let place = reading.unsent.iter().position(|message| message.id == id);
            (unsent, before) = (place.unwrap_or(0), before.filter(|_| place.is_none()));
        }
        let entries = reading.timeline.newest(MessageId::MIN, before, limit).await?;
        let mut messages = reading.messages(&entries, unsent).await?;
        messages.drain(..messages.len().saturating_sub(limit));
        Ok(messages)
    }

    pub(super) async fn reading(&self, chat: ChatId) -> Result<Reading> {
        Reading::new(&self.read().await?, chat, self.session()?.account.nick).await
    }
}

impl Reading {
    pub async fn new(reader: &Reader, chat: ChatId, me: Nick) -> Result<Self> {
        let mut reading = Self { chat, timeline: reader.timeline(chat), unsent: Vec::new(), pending: Vec::new() };
        for message in reader.unsent(chat).await? {
            match Message::unsent(chat, me, &message) {
                Some(shown) => reading.unsent.push(shown),
                None => reading.pending.extend(Link::of(message.key, &message.entry(me))),
            }
        }
        Ok(reading)
    }

    /// `entries`, and then the first few of the unsent messages.
    pub async fn messages(&mut self, entries: &[(MessageId, Entry)], unsent: usize) -> Result<Vec<Message>> {
        let mut messages: Vec<_> = entries.iter().map(|(id, entry)| Message::stored(self.chat, *id, entry)).collect();
        messages.extend_from_slice(&self.unsent[..unsent]);
        for message in &mut messages {
            message.amend(self.links(message.reference()).await?);
            if let Some(answered) = message.reply_to {
                message.quoted = self.find(answered).await?.map(Box::new);
            }
        }
        Ok(messages)
    }

    async fn find(&mut self, wanted: Reference) -> Result<Option<Message>> {
        let mut found = self.unamended(wanted).await?;
        if let Some(message) = &mut found {
            message.amend(self.links(wanted).await?);
        }
        Ok(found)
    }

    pub async fn unamended(&mut self, wanted: Reference) -> Result<Option<Message>> {
        let stored = self.timeline.find(wanted).await?.map(|(id, entry)| Message::stored(self.chat, id, &entry));
        Ok(stored.or_else(|| self.unsent.iter().find(|message| message.reference() == wanted).cloned()))
    }

    pub async fn links(&mut self, message: Reference) -> Result<Vec<Link>> {
        let mut links = self.timeline.links(message).await?;
        let stored = links.len();
        for link in self.pending.iter().filter(|link| link.about == message) {
            links.push(link.clone());
        }
        if links.len() > stored {
            Link::sort(&mut links);
        }
        Ok(links)
    }
}
