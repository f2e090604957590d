//! Taking in what the server says of rooms: their state, their members' public keys and their wrapped keys.

use bare_protocol::{Bytes, ChatId, Room, RoomId, RoomKeyId};
use futures_util::future::join;

use super::Client;
use crate::{
    Map, Result,
    model::{RoomKey, RoomState},
    store::Occasion,
};

impl Client {
    /// Lost rooms too, since envelopes from them may still be queued.
    pub(super) async fn reload_rooms(&self) -> Result<()> {
        let _in_hand = self.rooms_in_hand.lock().await;
        let mut stored: Map<RoomId, RoomState> = Map::default();
        for chat in self.read().await?.chats().await? {
            if let (ChatId::Room(id), Some(room)) = (chat.id, chat.room) {
                stored.insert(id, room);
            }
        }
        let list = async |path| self.request("GET", path).json::<Vec<Room>>().await;
        let (joined, lost) = join(list("rooms"), list("rooms?left=true")).await;
        let joined = joined?.into_iter().map(|room| (room, true));

        // A room that changed between the two replies is in both. Then revisions alone decide the second.
        for (room, joined) in joined.chain(lost?.into_iter().map(|room| (room, false))) {
            self.take_in(&room, joined, stored.remove(&room.id).as_ref()).await?;
        }
        for (id, state) in stored.iter().filter(|(_, state)| state.joined) {
            self.exit_room(*id, Some(state)).await?;
        }
        Ok(())
    }

    /// For a room from an event, or from the reply to one's own change.
    pub(super) async fn apply_room(&self, room: &Room) -> Result<()> {
        let _in_hand = self.rooms_in_hand.lock().await;
        self.take_in(room, true, None).await
    }

    pub(super) async fn exit_room(&self, id: RoomId, asked_at: Option<&RoomState>) -> Result<()> {
        let mut edit = self.edit().await?;
        edit.exit_room(id, self.occasion(asked_at)).await?;
        self.commit(edit).await
    }

    async fn take_in(&self, room: &Room, joined: bool, asked_at: Option<&RoomState>) -> Result<()> {
        self.see_keys(room.public_keys.iter().map(|(nick, key)| (*nick, *key)).collect()).await?;
        let keys = self.unwrap_new_keys(room).await?;
        let mut edit = self.edit().await?;
        for (id, key) in keys {
            edit.add_room_key(room.id, id, &key).await?;
        }
        edit.update_room(room, joined, self.occasion(asked_at)).await?;
        self.commit(edit).await
    }

    /// A key that is skipped here is tried again with the next list of rooms.
    async fn unwrap_new_keys(&self, room: &Room) -> Result<Vec<(RoomKeyId, RoomKey)>> {
        let (reader, mut new) = (self.read().await?, Vec::new());
        for held in room.keys.iter().filter(|held| room.owners.contains(&held.from)) {
            if reader.room_key(room.id, held.key_id).await?.is_none() {
                new.push(held);
            }
        }
        drop(reader);

        let (session, mut keys) = (self.session()?, Vec::<(RoomKeyId, _)>::new());
        let makers = self.peers(&new.iter().map(|held| held.from).collect::<Vec<_>>()).await?;
        for (held, maker) in new.into_iter().zip(makers) {
            for public_key in
                maker.iter().filter(|maker| maker.changed.is_none()).flat_map(|maker| maker.reading_keys())
            {
                if keys.iter().all(|(id, _)| *id != held.key_id)
                    && let Some(bytes) = session.identity.unwrap(room.id, held, public_key).await?
                {
                    keys.push((held.key_id, RoomKey { bytes: Bytes(bytes), maker: held.from }));
                }
            }
        }
        Ok(keys)
    }

    fn occasion<'a>(&'a self, asked_at: Option<&'a RoomState>) -> Occasion<'a> {
        Occasion { now: self.server_time(), entropy: &*self.host, asked_at }
    }
}
