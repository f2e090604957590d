//! Other people's public keys, and room keys.

use bare_protocol::{ChatId, Nick, PublicKey, RoomId, RoomKeyId};

use super::{Edit, Reader, Table, Write};
use crate::{
    Map, Result,
    model::{KeptKeys, Peer, RoomKey},
};

impl Reader {
    pub async fn peers(&self, nicks: &[Nick]) -> Result<Vec<Option<Peer>>> {
        let requests: Vec<_> = nicks.iter().map(|nick| self.transaction.get(Table::Peers, nick.as_str())).collect();
        let mut peers = Vec::new();
        for request in requests {
            peers.push(request.await?.and_then(|bytes| self.parse(&bytes)));
        }
        Ok(peers)
    }

    pub async fn room_key(&self, room: RoomId, id: RoomKeyId) -> Result<Option<RoomKey>> {
        self.record(Table::RoomKeys, &room_key_row(room, id)).await
    }
}

impl Edit {
    /// Takes note of the keys that the server gives for these people.
    pub async fn see_keys(&mut self, keys: &[(Nick, PublicKey)]) -> Result<()> {
        let nicks: Vec<_> = keys.iter().map(|(nick, _)| *nick).collect();
        self.chats.load(nicks.iter().map(|nick| (ChatId::Dm(*nick), None)).collect()).await?;
        for (&(nick, key), known) in keys.iter().zip(self.reader.peers(&nicks).await?) {
            let peer = Peer::seeing(known.clone(), key);
            if known.as_ref() != Some(&peer) {
                self.put_peer(nick, &peer);
            }
        }
        Ok(())
    }

    /// Trusts the changed key of `nick` if `is_meant` says that it is the one the person saw. False otherwise.
    pub async fn trust(&mut self, nick: Nick, is_meant: &dyn Fn(&PublicKey) -> bool) -> Result<bool> {
        self.chats.get(ChatId::Dm(nick)).await?;
        let Some(mut peer) = self.reader.peers(&[nick]).await?.pop().flatten() else { return Ok(false) };
        if !peer.changed.as_ref().is_some_and(is_meant) {
            return Ok(peer.changed.is_none() && is_meant(&peer.trusted));
        }
        peer.trust_change();
        self.put_peer(nick, &peer);
        Ok(true)
    }

    /// Takes from `keys` those of the chats that are being written anyway, and adds them to their records.
    pub fn keep_keys(&mut self, keys: &mut Map<ChatId, KeptKeys>) {
        for (id, chat) in self.chats.open.iter_mut().filter(|(_, chat)| chat.is_changed()) {
            if let Some(kept) = keys.remove(id) {
                chat.change().kept_keys = Some(kept);
            }
        }
    }

    /// A room key is kept for ever and never replaced.
    pub async fn add_room_key(&mut self, room: RoomId, id: RoomKeyId, key: &RoomKey) -> Result<()> {
        if self.reader.room_key(room, id).await?.is_none() {
            self.writes.push(Write::record(Table::RoomKeys, room_key_row(room, id), key));
            self.chats.get(ChatId::Room(room)).await?.change().note_keys_changed();
        }
        Ok(())
    }

    fn put_peer(&mut self, nick: Nick, peer: &Peer) {
        self.writes.push(Write::record(Table::Peers, nick.to_string(), peer));
        let chat = self.chats.loaded(ChatId::Dm(nick));
        // Meeting the 200 members of a room should not make 200 chats.
        if chat.record().revision > 0 || peer.changed.is_some() {
            let record = chat.change();
            record.key_changed = peer.changed.is_some();
            record.note_keys_changed();
        }
    }
}

fn room_key_row(room: RoomId, id: RoomKeyId) -> String {
    format!("{room}|{id}")
}
