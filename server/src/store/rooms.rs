//! Rooms, their members, their wrapped keys, and what former members still see of them.

use std::{collections::HashMap, sync::Arc};

use bare_protocol::{HeldKey, Name, Nick, Room, RoomId, RoomKeyId};
use rusqlite::params;

use super::{
    Db, Fault, Tx,
    column::{Json, Text, json, text},
};

#[derive(Clone)]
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
        let members = "SELECT nick FROM members WHERE room = ? ORDER BY joined, nick";
        let select = "SELECT name, owners, key_id, needs_rekey, created_at, revision FROM rooms WHERE id = ?";
        self.first(select, [Text(id)], |row| {
            Ok(RoomState {
                id,
                name: text(row, 0)?,
                owners: json(row, 1)?,
                members: self.all(members, [Text(id)], |row| text(row, 0))?,
                key_id: text(row, 2)?,
                needs_rekey: row.get(3)?,
                created_at: row.get(4)?,
                revision: row.get(5)?,
            })
        })
    }

    pub fn room_id_is_used(self, id: RoomId) -> Result<bool, Fault> {
        self.exists("SELECT 1 FROM rooms WHERE id = ?1 UNION ALL SELECT 1 FROM deleted_rooms WHERE id = ?1", [Text(id)])
    }

    /// By creation, then id.
    pub fn rooms_of(self, nick: Nick) -> Result<Vec<RoomId>, Fault> {
        let select = "SELECT id FROM members JOIN rooms ON id = room WHERE nick = ? ORDER BY created_at, id";
        self.all(select, [Text(nick)], |row| text(row, 0))
    }

    pub fn count_rooms_owned(self, nick: Nick) -> Result<usize, Fault> {
        let count =
            "SELECT count(*) FROM members JOIN rooms ON id = room WHERE nick = ? AND owners ->> '$[#-1]' = nick";
        Ok(self.first(count, [Text(nick)], |row| row.get(0))?.unwrap_or(0))
    }

    /// Without their keys, by creation, then id.
    pub fn rooms_lost_by(self, nick: Nick) -> Result<Vec<Room>, Fault> {
        let select = "SELECT view FROM lost_rooms WHERE nick = ? ORDER BY view ->> 'createdAt', room";
        self.all(select, [Text(nick)], |row| json(row, 0))
    }

    /// Oldest first.
    pub fn held_keys(self, room: RoomId, holder: Nick) -> Result<Vec<HeldKey>, Fault> {
        let select = "SELECT held FROM room_keys WHERE holder = ? AND room = ? ORDER BY revision";
        self.all(select, (Text(holder), Text(room)), |row| json(row, 0))
    }

    pub fn count_held_keys(self, room: RoomId, holder: Nick) -> Result<usize, Fault> {
        let select = "SELECT revision FROM room_keys WHERE holder = ? AND room = ?";
        Ok(self.all::<_, Vec<_>>(select, (Text(holder), Text(room)), |_| Ok(()))?.len())
    }

    /// Each holder's copy of one key.
    pub fn copies_of_key(self, room: RoomId, key: RoomKeyId) -> Result<HashMap<Nick, HeldKey>, Fault> {
        let select = "SELECT holder, held FROM room_keys WHERE room = ? AND key_id = ?";
        self.all(select, (Text(room), Text(key)), |row| Ok((text(row, 0)?, json(row, 1)?)))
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
        self.memory.rooms.remove(&room.id);
        let RoomState { id, name, owners, key_id, needs_rekey, created_at, revision, members: _ } = room;
        self.run(
            "REPLACE INTO rooms (id, name, owners, key_id, needs_rekey, created_at, revision)
             VALUES (?, ?, ?, ?, ?, ?, ?)",
            params![Text(id), Text(name), Json(owners), Text(key_id), needs_rekey, created_at, revision],
        )
    }

    /// Its members must have lost it. Only the id stays, so that it is not used again.
    pub fn delete_room(&mut self, id: RoomId) -> Result<(), Fault> {
        self.memory.rooms.remove(&id);
        self.run("DELETE FROM rooms WHERE id = ?", [Text(id)])?;
        self.run("INSERT INTO deleted_rooms (id) VALUES (?)", [Text(id)])
    }

    pub fn add_member(&mut self, room: &RoomState, nick: Nick) -> Result<(), Fault> {
        self.memory.rooms.remove(&room.id);
        let (id, nick) = (&Text(room.id), &Text(nick));
        self.run("DELETE FROM lost_rooms WHERE nick = ? AND room = ?", (nick, id))?;
        self.run("INSERT INTO members (room, nick, joined) VALUES (?, ?, ?)", (id, nick, room.revision))
    }

    /// `view` is what the former member goes on seeing.
    pub fn remove_member(&mut self, nick: Nick, view: &Room, now: u64) -> Result<(), Fault> {
        self.memory.rooms.remove(&view.id);
        self.retire_key(view.id, nick, now)?;
        let (id, nick) = (&Text(view.id), &Text(nick));
        self.run("DELETE FROM members WHERE room = ? AND nick = ?", (id, nick))?;
        self.run("INSERT INTO lost_rooms (nick, room, view, lost_at) VALUES (?, ?, ?, ?)", (nick, id, Json(view), now))
    }

    /// Makes `key` the holder's current one.
    pub fn hold_key(&mut self, room: &RoomState, holder: Nick, key: &HeldKey, now: u64) -> Result<(), Fault> {
        self.retire_key(room.id, holder, now)?;
        self.run(
            "INSERT INTO room_keys (room, holder, revision, key_id, held) VALUES (?, ?, ?, ?, ?)",
            (Text(room.id), Text(holder), room.revision, Text(key.key_id), Json(key)),
        )
    }

    pub fn expire_keys_and_lost_rooms(&mut self, retired_by: u64) -> Result<(), Fault> {
        self.run("DELETE FROM room_keys WHERE retired_at <= ?", [retired_by])?;
        self.run("DELETE FROM lost_rooms WHERE lost_at <= ?", [retired_by])
    }

    fn retire_key(&mut self, room: RoomId, holder: Nick, now: u64) -> Result<(), Fault> {
        self.run(
            "UPDATE room_keys SET retired_at = ?3 WHERE holder = ?1 AND room = ?2 AND retired_at IS NULL
             AND revision = (SELECT max(revision) FROM room_keys WHERE holder = ?1 AND room = ?2)",
            (Text(holder), Text(room), now),
        )
    }
}
