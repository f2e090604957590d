//! A room as each of its members sees it.

use std::collections::BTreeMap;

use bare_protocol::{HeldKey, Nick, PublicKey, Room};
use serde::{Deserialize, Serialize};

use super::Relay;
use crate::{
    refusal::Refusal,
    store::{Caller, Db, Fault, RoomState},
};

#[derive(Serialize, Deserialize)]
pub struct Views {
    room: RoomState,
    public_keys: BTreeMap<Nick, PublicKey>,
}

impl Views {
    /// Looks up the public keys that these readers get.
    pub fn new(db: Db, room: RoomState, readers: &[Nick]) -> Result<Self, Fault> {
        let mut public_keys =
            if readers.contains(&room.owner()) { db.public_keys_of_members(room.id)? } else { BTreeMap::new() };
        for &nick in &room.owners {
            if !public_keys.contains_key(&nick) {
                public_keys.extend(db.user(nick)?.map(|user| (nick, user.public_key)));
            }
        }
        Ok(Self { room, public_keys })
    }

    pub fn members(&self) -> &[Nick] {
        &self.room.members
    }

    /// The owner gets every member's public key, so that a rekey needs no look-ups.
    pub fn seen_by(&self, reader: Nick, keys: Vec<HeldKey>) -> Room {
        let Self { room, public_keys } = self;
        let owners_keys = room.owners.iter().filter_map(|&owner| Some((owner, *public_keys.get(&owner)?)));
        Room {
            id: room.id,
            name: room.name.clone(),
            owner: room.owner(),
            owners: room.owners.clone(),
            members: room.members.clone(),
            created_at: room.created_at,
            revision: room.revision,
            keys,
            public_keys: if reader == room.owner() { public_keys.clone() } else { owners_keys.collect() },
            needs_rekey: room.needs_rekey,
        }
    }
}

impl Relay {
    pub async fn rooms(&self, Caller { nick, .. }: Caller) -> Result<Vec<Room>, Refusal> {
        let list = move |db: Db| {
            let mut rooms = Vec::new();
            for id in db.rooms_of(nick)? {
                let Some(room) = db.load_room(id)? else { continue };
                rooms.push(Views::new(db, room, &[nick])?.seen_by(nick, db.held_keys(id, nick)?));
            }
            Ok(rooms)
        };
        self.store.read(list).await
    }

    /// Rooms as they were when the caller lost them, so that envelopes still queued stay readable.
    pub async fn lost_rooms(&self, Caller { nick, .. }: Caller) -> Result<Vec<Room>, Refusal> {
        let list = move |db: Db| {
            let with_keys = |room: Room| Ok(Room { keys: db.held_keys(room.id, nick)?, ..room });
            db.rooms_lost_by(nick)?.into_iter().map(with_keys).collect()
        };
        self.store.read(list).await
    }
}
