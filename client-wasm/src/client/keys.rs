//! Finding the keys that open envelopes.
//!
//! Agreeing a direct chat's key takes as long as opening a hundred messages, and a backlog would wait for it. So the key
//! is kept in the chat's record, sealed, from the first message that is stored with it.

use bare_protocol::{Bytes, ChatId, KeyId, Nick};

use super::Client;
use crate::{
    Result,
    crypto::ReadingKey,
    engine::{Chore, KeyName},
    model::KeptKeys,
};

impl Client {
    /// From the chat's record, from storage, or else from the server.
    pub(super) async fn find_key(&self, name: KeyName) -> Result<Vec<ReadingKey>> {
        let mut stored = self.kept_keys(name.0).await?;
        if stored.is_empty() {
            let _lane = self.key_lanes[self.random::<1>()[0] as usize % self.key_lanes.len()].lock().await;
            stored = self.stored_key(name).await?;
        }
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

    pub(super) async fn stored_key(&self, name: KeyName) -> Result<Vec<ReadingKey>> {
        match name {
            (ChatId::Room(room), KeyId::Room(id)) => {
                Ok(self.read().await?.room_key(room, id).await?.map_or(Vec::new(), |key| ReadingKey::all(&key.bytes.0)))
            }
            (ChatId::Dm(nick), _) => self.agree_keys(nick).await,
            _ => Ok(Vec::new()),
        }
    }

    /// The trusted key comes first and the earlier ones follow.
    async fn agree_keys(&self, nick: Nick) -> Result<Vec<ReadingKey>> {
        // Before the peer is read, so that any later change shows in it.
        let keys_revision = self.chats.borrow().get(&ChatId::Dm(nick)).map_or(0, |chat| chat.keys_revision);
        let (session, Some(peer)) = (self.session()?, self.peer(nick).await?) else { return Ok(Vec::new()) };
        let mut keys = Vec::new();
        for key in peer.reading_keys() {
            keys.extend_from_slice(&session.identity.dm_key(nick, key).await?);
        }
        let iv = Bytes(self.random());
        let sealed = session.identity.locker().await?.seal(&iv, &[], &keys);
        self.keys_to_keep.borrow_mut().insert(ChatId::Dm(nick), KeptKeys { keys_revision, iv, sealed });
        Ok(ReadingKey::all(&keys))
    }

    async fn kept_keys(&self, chat: ChatId) -> Result<Vec<ReadingKey>> {
        let kept = self.chats.borrow().get(&chat).and_then(|record| record.current_kept_keys().cloned());
        let Some(KeptKeys { iv, sealed, .. }) = kept else { return Ok(Vec::new()) };
        let keys = self.session()?.identity.locker().await?.open(&iv, &[], sealed.as_bytes());
        Ok(ReadingKey::all(&keys.unwrap_or_default()))
    }
}
