//! Rooms, their members, their wrapped keys, and what former members still see of them.

use std::{collections::BTreeMap, sync::Arc};

use bare_protocol::{HeldKey, Name, Nick, PublicKey, Room, RoomId, RoomKeyId};
use serde::{Deserialize, Serialize};

use super::{Db, Fault, Tx};
use crate::notice::Notice;

#[derive(Clone, Serialize, Deserialize)]
pub struct RoomState {
    pub id: RoomId,
    pub name: Name,
    /// The present owner last.
    pub owners: Vec<Nick>,
    /// By join time, then nick.
    pub members: Vec<Nick>,
    /// The current key.
    pub key_id: RoomKeyId,
    pub needs_rekey: bool,
    pub created_at: u64,
    pub revision: u64,
}

impl RoomState {
    pub fn owner(&self) -> Nick {
        *self.owners.last().expect("a room is made with an owner")
    }
}

impl Db<'_> {
    pub fn load_room(self, id: RoomId) -> Result<Option<RoomState>, Fault> {
        let select = "SELECT name, owners, key_id, needs_rekey, created_at, revision FROM rooms WHERE id = ?";
        let Some((name, owners, key_id, needs_rekey, created_at, revision)) = self.first(select, &[&id])? else {
            return Ok(None);
        };
        let members = self.all("SELECT nick FROM members WHERE room = ? ORDER BY joined, nick", &[&id])?;
        Ok(Some(RoomState { id, name, owners, members, key_id, needs_rekey, created_at, revision }))
    }

    pub fn room_id_is_used(self, id: RoomId) -> Result<bool, Fault> {
        self.exists("SELECT 1 FROM rooms WHERE id = ?1 UNION ALL SELECT 1 FROM deleted_rooms WHERE id = ?1", &[&id])
    }

    /// By creation, then id.
    pub fn rooms_of(self, nick: Nick) -> Result<Vec<RoomId>, Fault> {
        self.all("SELECT id FROM members JOIN rooms ON id = room WHERE nick = ? ORDER BY created_at, id", &[&nick])
    }

    pub fn count_rooms_owned(self, nick: Nick) -> Result<usize, Fault> {
        let count = "SELECT count(*) FROM members JOIN rooms ON id = room
                     WHERE nick = ?1 AND substr(owners, length(owners) - length(?2) + 1) = ?2";
        let end_of_owners = format!("\"{nick}\"]");
        Ok(self.first(count, &[&nick, &end_of_owners])?.unwrap_or(0))
    }

    pub fn public_keys_of_members(self, room: RoomId) -> Result<BTreeMap<Nick, PublicKey>, Fault> {
        self.all("SELECT nick, public_key FROM members JOIN accounts USING (nick) WHERE room = ?", &[&room])
    }

    /// Without their keys, by creation, then id.
    pub fn rooms_lost_by(self, nick: Nick) -> Result<Vec<Room>, Fault> {
        let mut rooms: Vec<Room> = self.all("SELECT view FROM lost_rooms WHERE nick = ?", &[&nick])?;
        rooms.sort_by_key(|room| (room.created_at, room.id));
        Ok(rooms)
    }

    /// Oldest first.
    pub fn held_keys(self, room: RoomId, holder: Nick) -> Result<Vec<HeldKey>, Fault> {
        self.all("SELECT held FROM room_keys WHERE holder = ? AND room = ? ORDER BY revision", &[&holder, &room])
    }

    pub fn count_held_keys(self, room: RoomId, holder: Nick) -> Result<usize, Fault> {
        Ok(self.first("SELECT count(*) FROM room_keys WHERE holder = ? AND room = ?", &[&holder, &room])?.unwrap_or(0))
    }

    /// Each holder's copy of one key.
    pub fn copies_of_key(self, room: RoomId, key: RoomKeyId) -> Result<BTreeMap<Nick, HeldKey>, Fault> {
        self.all("SELECT holder, held FROM room_keys WHERE room = ? AND key_id = ?", &[&room, &key])
    }
}

impl Tx<'_> {
    pub fn room(&mut self, id: RoomId) -> Result<Option<Arc<RoomState>>, Fault> {
        if let Some(room) = self.memory.rooms.get(&id) {
            return Ok(Some(room.clone()));
        }
        let room = self.load_room(id)?.map(Arc::new);
        self.memory.rooms.extend(room.clone().map(|room| (id, room)));
        Ok(room)
    }

    /// Saves all but the members.
    pub fn save_room(&mut self, room: &RoomState) -> Result<(), Fault> {
        self.room_changes(room.id);
        let RoomState { id, name, owners, key_id, needs_rekey, created_at, revision, members: _ } = room;
        self.run(
            "INSERT INTO rooms (id, name, owners, key_id, needs_rekey, created_at, revision)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
             ON CONFLICT (id) DO UPDATE SET name = ?2, owners = ?3, key_id = ?4, needs_rekey = ?5, revision = ?7",
            &[id, name, owners, key_id, needs_rekey, created_at, revision],
        )
    }

    /// Its members must have lost it. Only the id stays, so that it is not used again.
    pub fn delete_room(&mut self, id: RoomId) -> Result<(), Fault> {
        self.room_changes(id);
        self.run("DELETE FROM rooms WHERE id = ?", &[&id])?;
        self.run("INSERT INTO deleted_rooms (id) VALUES (?)", &[&id])
    }

    pub fn add_member(&mut self, room: &RoomState, nick: Nick) -> Result<(), Fault> {
        self.room_changes(room.id);
        self.run("DELETE FROM lost_rooms WHERE nick = ? AND room = ?", &[&nick, &room.id])?;
        self.run("INSERT INTO members (room, nick, joined) VALUES (?, ?, ?)", &[&room.id, &nick, &room.revision])
    }

    /// `view` is what the former member goes on seeing.
    pub fn remove_member(&mut self, nick: Nick, view: &Room, now: u64) -> Result<(), Fault> {
        self.room_changes(view.id);
        self.retire_key(view.id, nick, now)?;
        self.run("DELETE FROM members WHERE room = ? AND nick = ?", &[&view.id, &nick])?;
        self.run(
            "INSERT INTO lost_rooms (nick, room, view, lost_at) VALUES (?, ?, ?, ?)",
            &[&nick, &view.id, view, &now],
        )
    }

    /// Makes `key` the holder's current one.
    pub fn hold_key(&mut self, room: &RoomState, holder: Nick, key: &HeldKey, now: u64) -> Result<(), Fault> {
        self.retire_key(room.id, holder, now)?;
        self.run(
            "INSERT INTO room_keys (room, holder, revision, key_id, held) VALUES (?, ?, ?, ?, ?)",
            &[&room.id, &holder, &room.revision, &key.key_id, key],
        )
    }

    pub fn expire_keys_and_lost_rooms(&mut self, retired_by: u64) -> Result<(), Fault> {
        self.run("DELETE FROM room_keys WHERE retired_at <= ?", &[&retired_by])?;
        self.run("DELETE FROM lost_rooms WHERE lost_at <= ?", &[&retired_by])
    }

    fn retire_key(&mut self, room: RoomId, holder: Nick, now: u64) -> Result<(), Fault> {
        self.run(
            "UPDATE room_keys SET retired_at = ?3 WHERE holder = ?1 AND room = ?2 AND retired_at IS NULL
             AND revision = (SELECT max(revision) FROM room_keys WHERE holder = ?1 AND room = ?2)",
            &[&holder, &room, &now],
        )
    }

    fn room_changes(&mut self, id: RoomId) {
        self.memory.rooms.remove(&id);
        self.announce(Notice::RoomChanged(id));
    }
}
