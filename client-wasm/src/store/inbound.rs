//! Messages from the stream: storing them, repairing the unreadable ones, and deleting one locally.

use bare_protocol::{ChatId, Envelope, MessageId};

use super::{Edit, Reader, Span, Table, Write};
use crate::{
    Map, Result,
    engine::adr034_known_ids::{Verdict, admit, admit_key},
    model::{Arrival, Body, Chat, Entry},
};

/// A few milliseconds of work.
const ARRIVALS_AT_ONCE: u32 = 2000;

/// Is told of each readable message from someone else as it is stored.
pub type OnFresh<'a> = &'a mut dyn FnMut(ChatId, MessageId, &Entry);

impl Edit {
    pub async fn receive(&mut self, arrivals: Vec<Arrival>, on_fresh: OnFresh<'_>) -> Result<()> {
        self.load_for(&arrivals).await?;
        for (count, mut arrival) in (1..).zip(arrivals) {
            if count % ARRIVALS_AT_ONCE == 0 {
                // Only a request lets the page run without ending the transaction.
                self.reader.transaction.get(Table::Meta, "").await?;
            }
            if admit(&arrival, |id, claim| self.ids.claim(id, claim)) == Verdict::New {
                let reading = self.chats.loaded(arrival.chat).record().reading;
                arrival.entry.unread_in = (arrival.entry.from != self.me).then_some(reading);
                self.store(arrival, on_fresh).await?;
            }
        }
        Ok(())
    }

    /// Puts `reopened` messages, made from stored envelopes, in place of their unreadable entries (34.4).
    pub async fn repair(&mut self, reopened: Vec<Arrival>, on_fresh: OnFresh<'_>) -> Result<()> {
        self.load_for(&reopened).await?;
        for mut arrival in reopened {
            // Another tab may have repaired or deleted it since its envelope was read.
            let key = raw_key(arrival.chat, arrival.id);
            if self.reader.transaction.get(Table::Unreadable, &key).await?.is_none() {
                continue;
            }
            let chat = self.chats.loaded(arrival.chat);
            let placeholder = chat.take(arrival.id).await?;
            arrival.entry.unread_in = placeholder.and_then(|entry| entry.unread_in);
            if arrival.raw.is_some() {
                chat.insert(arrival.id, None, arrival.entry).await?;
                continue;
            }
            self.writes.push(Write::Delete(Table::Unreadable, key));
            if admit_key(&arrival, |id, claim| self.ids.claim(id, claim)) == Verdict::New {
                self.store(arrival, on_fresh).await?;
            }
        }
        Ok(())
    }

    /// Records that the repair owed in `seen` goes on from `next`, unless more has come to be owed since.
    pub async fn advance_repair(&mut self, seen: &Chat, next: Option<MessageId>) -> Result<()> {
        let record = self.chats.get(seen.id).await?.change();
        if record.repairs_owed == seen.repairs_owed {
            record.repair_from = next;
        }
        Ok(())
    }

    /// Its edits, reactions and file go too. Its id and key stay known, so neither a redelivery nor a retry brings
    /// it back. False if there is none.
    pub async fn delete_entry(&mut self, chat: ChatId, id: MessageId) -> Result<bool> {
        self.writes.push(Write::Delete(Table::Unreadable, raw_key(chat, id)));
        let open = self.chats.get(chat).await?;
        let Some(entry) = open.take(id).await? else { return Ok(false) };
        if let Some(message) = entry.reference(id) {
            for link in open.timeline.links(message).await? {
                open.take(link.id).await?;
            }
            self.delete_file(chat, message).await?;
        }
        Ok(true)
    }

    /// Fetches, in as few round trips as it can, what admitting and storing `arrivals` will touch.
    pub(super) async fn load_for(&mut self, arrivals: &[Arrival]) -> Result<()> {
        let ids = &mut self.ids.pages;
        let last_ids = (!ids.is_loaded(MessageId::MAX)).then(|| ids.request(MessageId::MAX));
        let (mut chats, mut previous) = (Map::default(), None);
        for arrival in arrivals.iter().filter(|arrival| previous.replace(arrival.chat) != Some(arrival.chat)) {
            chats.entry(arrival.chat).or_insert(Some(arrival.id));
        }
        self.chats.load(chats.into_iter().collect()).await?;
        if let Some(row) = last_ids {
            ids.receive(MessageId::MAX, row.await?);
        }
        for arrival in arrivals {
            for id in [arrival.id, arrival.key.unwrap_or(arrival.id)] {
                if !ids.is_loaded(id) {
                    ids.load(id).await?;
                }
            }
        }
        Ok(())
    }

    /// Stores what has been admitted. False for a note, or if its id is taken after all, which takes a damaged page.
    pub(super) async fn store(&mut self, arrival: Arrival, on_fresh: OnFresh<'_>) -> Result<bool> {
        let Arrival { chat: chat_id, id, key, entry, raw } = arrival;
        if !entry.is_shown()
            && (chat_id, entry.from) == (ChatId::Dm(self.me), self.me)
            && self.heed_note(id, &entry).await?
        {
            return Ok(false);
        }
        let chat = self.chats.loaded(chat_id);
        if chat.holds(id).await? {
            return Ok(false);
        }
        if entry.from != self.me && matches!(entry.body, Body::Shown(_)) {
            on_fresh(chat_id, id, &entry);
        }
        chat.insert(id, key, entry).await?;
        if let Some(raw) = raw {
            // Its key may have arrived since it was opened.
            chat.change().owe_repair(id);
            self.writes.push(Write::record(Table::Unreadable, raw_key(chat_id, id), &raw));
        }
        Ok(true)
    }
}

impl Reader {
    /// The envelopes of a chat's unreadable messages, in order from the id `from`.
    pub fn unreadable(&self, chat: ChatId, from: MessageId, limit: u32) -> impl Future<Output = Result<Vec<Envelope>>> {
        self.records(Table::Unreadable, Span::under(&format!("{chat}|"), &from.to_string()), limit)
    }

    pub(super) async fn raw(&self, chat: ChatId, id: MessageId) -> Result<Option<Envelope>> {
        self.record(Table::Unreadable, &raw_key(chat, id)).await
    }
}

fn raw_key(chat: ChatId, id: MessageId) -> String {
    format!("{chat}|{id}")
}
