//! The inbox's errands: finding keys, storing batches, acknowledging them, and repair.

use bare_protocol::{
    ChatId, ErrorCode, KeyId, MessageId,
    api::{ACK_INTERVAL_HEADER, Ack},
};

use super::{Client, api::number_in, view};
use crate::{
    Result,
    crypto::Cipher,
    engine::{Chore, KeyName, open},
    model::{Arrival, Body, Entry, Unreadable},
};

/// Unreadable messages tried in one transaction.
const REPAIR_SLICE: usize = 256;

impl Client {
    pub(super) async fn store_batch(&self, batch: Vec<Arrival>) -> Result<()> {
        let (mut edit, mut fresh) = (self.edit().await?, Vec::new());
        edit.receive(batch, &mut self.collecting(&mut fresh)).await?;
        self.commit(edit).await?;
        self.show_fresh(fresh);
        Ok(())
    }

    /// Returns the interval that the server asks for.
    pub(super) async fn ack(&self, ids: Vec<String>) -> Result<Option<u64>> {
        let reply = self.request("POST", "ack").naming_device().with(&Ack { ids }).send().await?;
        let interval = number_in(&*reply, ACK_INTERVAL_HEADER);
        self.body(reply).await.map(|_| interval)
    }

    /// From storage, or else from the server.
    pub(super) async fn find_key(&self, name: KeyName) -> Result<Vec<Cipher>> {
        let lane = self.key_lanes[self.random::<1>()[0] as usize % self.key_lanes.len()].lock().await;
        let stored = self.stored_key(name).await?;
        drop(lane);
        if !stored.is_empty() {
            return Ok(stored);
        }
        if let ChatId::Dm(peer) = name.0 {
            self.look_up(peer).await?;
        } else {
            // The key is probably in the reload or the event that is being stored right now.
            drop(self.rooms_in_hand.lock().await);
            if self.stored_key(name).await?.is_empty() {
                // One reload serves any number of missing keys, and repair follows it.
                self.want(Chore::ReloadRooms);
            }
        }
        self.stored_key(name).await
    }

    /// For a direct chat, the trusted key comes first and the earlier ones follow.
    pub(super) async fn stored_key(&self, name: KeyName) -> Result<Vec<Cipher>> {
        let mut ciphers = Vec::new();
        match name {
            (ChatId::Room(room), KeyId::Room(id)) => {
                ciphers.extend(self.read().await?.room_key(room, id).await?.map(|key| Cipher::new(&key.bytes.0)));
            }
            (ChatId::Dm(nick), _) => {
                let (session, peer) = (self.session()?, self.peer(nick).await?);
                for key in peer.iter().flat_map(|peer| peer.reading_keys()) {
                    ciphers.push(session.identity.dm_cipher(nick, key).await?);
                }
            }
            _ => {}
        }
        Ok(ciphers)
    }

    /// Tries one slice. Its commit changes the chat's record, which calls for the next.
    pub(super) async fn repair(&self, chat: ChatId) -> Result<()> {
        let reader = self.read().await?;
        let seen = reader.chat(chat).await?;
        let Some(from) = seen.repair_from else { return Ok(()) };
        let mut envelopes = reader.unreadable(chat, from, REPAIR_SLICE as u32 + 1).await?;
        drop(reader);
        let next = envelopes.split_off(envelopes.len().min(REPAIR_SLICE)).first().map(|envelope| envelope.id);

        let (mut key_id, mut ciphers, mut reopened) = (None, Vec::new(), Vec::new());
        for envelope in envelopes {
            if key_id.replace(envelope.key_id) != key_id {
                ciphers = self.stored_key((chat, envelope.key_id)).await?;
            }
            reopened.push(open(chat, envelope, &ciphers));
        }

        // The sender's key may be new to us, or have changed. Learning that owes another repair.
        let looked_up = match chat {
            ChatId::Dm(peer) if reopened.iter().any(|arrival| arrival.raw.is_some()) => {
                self.look_up(peer).await.map(drop)
            }
            _ => Ok(()),
        };
        let looked_up = looked_up.or_else(|error| if error.is(ErrorCode::UnknownUser) { Ok(()) } else { Err(error) });

        // Those that still have no key stay as they are.
        reopened.retain(|arrival| arrival.entry.body != Body::Unreadable(Unreadable::NoKey));
        let (mut edit, mut fresh) = (self.edit().await?, Vec::new());
        edit.repair(reopened, &mut self.collecting(&mut fresh)).await?;
        if looked_up.is_ok() {
            edit.advance_repair(&seen, next).await?;
        }
        self.commit(edit).await?;
        self.show_fresh(fresh);
        looked_up
    }

    fn collecting<'a>(&'a self, fresh: &'a mut Vec<view::Message>) -> impl FnMut(ChatId, MessageId, &Entry) + 'a {
        |chat, id, entry| {
            if self.reports_messages.get() {
                fresh.push(view::Message::stored(chat, id, entry));
            }
        }
    }

    fn show_fresh(&self, fresh: Vec<view::Message>) {
        if !fresh.is_empty() {
            self.show(view::Update::Messages(fresh));
        }
    }
}
