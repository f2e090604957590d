//! Changes to rooms. Each applies wholly or not at all, and every change of members by the owner brings a new key.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use bare_protocol::{
    ErrorCode, HeldKey, Nick, Room, RoomId, RoomKeyId,
    api::{ChangeMembers, CreateRoom, RenameRoom, WrappedKey},
    limits,
};

use super::{NamedDevice, Relay, Step, room_views::Views};
use crate::{
    notice::Notice,
    refusal::{Refusal, field, require},
    store::{Caller, Fault, QueueId, RoomState},
};

/// One new key, wrapped for each of its holders.
type KeyCopies = BTreeMap<Nick, HeldKey>;

impl Relay {
    pub async fn create_room(
        self: &Arc<Self>,
        caller: Caller,
        device: NamedDevice,
        request: CreateRoom,
    ) -> Result<Room, Refusal> {
        let (id, name, key_id) =
            (field("id", request.id)?, field("name", request.name)?, field("keyId", request.key_id)?);
        let nick = caller.nick;
        let copies = check_keys(request.keys, key_id, nick)?;
        require(copies.keys().eq([&nick]), ErrorCode::KeysMismatch)?;
        self.step(caller, move |step| {
            let device = step.optional_device(device)?;
            require(step.tx.count_rooms_owned(nick)? < limits::OWNED_ROOMS, ErrorCode::Limit)?;
            require(!step.tx.room_id_is_used(id)?, ErrorCode::RoomConflict)?;
            let (owners, members, now) = (vec![nick], vec![nick], step.now);
            let room =
                RoomState { id, name, owners, members, key_id, needs_rekey: false, created_at: now, revision: now };
            step.tx.add_member(&room, nick)?;
            step.tx.hold_key(&room, nick, &copies[&nick], now)?;
            Ok(step.save_and_announce(room, device)?)
        })
        .await
    }

    pub async fn rename_room(
        self: &Arc<Self>,
        caller: Caller,
        id: Option<RoomId>,
        request: RenameRoom,
    ) -> Result<Room, Refusal> {
        let name = field("name", request.name)?;
        self.step(caller, move |step| {
            let room = RoomState { name, ..step.revise_own(id)? };
            Ok(step.save_and_announce(room, None)?)
        })
        .await
    }

    pub async fn change_members(
        self: &Arc<Self>,
        caller: Caller,
        id: Option<RoomId>,
        request: ChangeMembers,
    ) -> Result<Room, Refusal> {
        let add = BTreeSet::from_iter(field("add", request.add)?);
        let remove = BTreeSet::from_iter(field("remove", request.remove)?);
        require(add.is_disjoint(&remove), Refusal::invalid("remove"))?;
        let key_id = field("keyId", request.key_id)?;
        let copies = check_keys(request.keys, key_id, caller.nick)?;
        self.step(caller, move |step| {
            let before = step.revise_own(id)?;
            require(request.prev_key_id.is_none_or(|seen| seen.valid() == Some(before.key_id)), ErrorCode::StaleKey)?;
            let newcomers = step.admit(&before, &add)?;
            require(remove.iter().all(|nick| before.members.contains(nick)), Refusal::invalid("remove"))?;
            require(!remove.contains(&caller.nick), ErrorCode::Owner)?;
            let staying = before.members.iter().filter(|nick| !remove.contains(nick));
            let members: Vec<Nick> = staying.chain(&newcomers).copied().collect();
            require(add.len() <= limits::MEMBERS_PER_CALL && members.len() <= limits::ROOM_MEMBERS, ErrorCode::Limit)?;
            require(step.tx.count_held_keys(before.id, caller.nick)? < limits::HELD_KEYS, ErrorCode::Limit)?;
            require(step.tx.copies_of_key(before.id, key_id)?.is_empty(), ErrorCode::KeyExists)?;
            require(copies.keys().eq(BTreeSet::from_iter(&members)), ErrorCode::KeysMismatch)?;

            step.expel(&before, &Vec::from_iter(remove))?;
            let room = RoomState { members, key_id, needs_rekey: false, ..before };
            for nick in newcomers {
                step.tx.add_member(&room, nick)?;
            }
            for (holder, key) in &copies {
                step.tx.hold_key(&room, *holder, key, step.now)?;
            }
            Ok(step.save_and_announce(room, None)?)
        })
        .await
    }

    pub async fn leave_room(
        self: &Arc<Self>,
        caller: Caller,
        device: NamedDevice,
        id: Option<RoomId>,
    ) -> Result<(), Refusal> {
        self.step(caller, move |step| {
            let device = step.optional_device(device)?;
            if let Some(id) = id
                && step.leave(id)?
            {
                step.tx.announce(Notice::RoomLeft { room: id, nicks: vec![caller.nick], except: device });
            }
            Ok(())
        })
        .await
    }

    pub async fn delete_room(self: &Arc<Self>, caller: Caller, id: Option<RoomId>) -> Result<(), Refusal> {
        self.step(caller, move |step| {
            let room = step.revise_own(id)?;
            step.expel(&room, &room.members)?;
            Ok(step.tx.delete_room(room.id)?)
        })
        .await
    }
}

impl Step<'_, '_> {
    /// Whether the caller was a member. The longest-standing member succeeds an owner.
    pub(super) fn leave(&mut self, id: RoomId) -> Result<bool, Fault> {
        let nick = self.caller.nick;
        let Some(mut room) = self.revise(id)?.filter(|room| room.members.contains(&nick)) else { return Ok(false) };
        self.remove_members(&room, &[nick])?;
        room.members.retain(|&member| member != nick);
        let Some(&successor) = room.members.first() else { return self.tx.delete_room(id).map(|()| true) };
        if room.owner() == nick {
            room.owners.retain(|&owner| owner != successor);
            room.owners.push(successor);
        }
        self.save_and_announce(RoomState { needs_rekey: true, ..room }, None)?;
        Ok(true)
    }

    /// The room as it stands, under the revision of the change about to be made.
    fn revise(&mut self, id: RoomId) -> Result<Option<RoomState>, Fault> {
        let room = self.tx.room(id)?.map(Arc::unwrap_or_clone);
        Ok(room.map(|room| RoomState { revision: self.now.max(room.revision + 1), ..room }))
    }

    fn revise_own(&mut self, id: Option<RoomId>) -> Result<RoomState, Refusal> {
        let room = self.revise(id.ok_or(ErrorCode::NotOwner)?)?;
        Ok(room.filter(|room| room.owner() == self.caller.nick).ok_or(ErrorCode::NotOwner)?)
    }

    /// Those of `add` who are not members yet.
    fn admit(&mut self, room: &RoomState, add: &BTreeSet<Nick>) -> Result<Vec<Nick>, Refusal> {
        let newcomers: Vec<Nick> = add.iter().filter(|nick| !room.members.contains(nick)).copied().collect();
        let mut blocked = false;
        for &nick in &newcomers {
            blocked |= self.tx.account(nick)?.ok_or(ErrorCode::UnknownUser)?.blocked.contains(&self.caller.nick);
        }
        require(!blocked, ErrorCode::Blocked)?;
        Ok(newcomers)
    }

    fn expel(&mut self, room: &RoomState, nicks: &[Nick]) -> Result<(), Fault> {
        self.tx.announce(Notice::RoomLeft { room: room.id, nicks: nicks.to_vec(), except: None });
        self.remove_members(room, nicks)
    }

    fn remove_members(&mut self, room: &RoomState, nicks: &[Nick]) -> Result<(), Fault> {
        let views = Views::new(**self.tx, room.clone(), nicks)?;
        nicks.iter().try_for_each(|&nick| self.tx.remove_member(nick, &views.seen_by(nick, Vec::new()), self.now))
    }

    /// Tells every member, with their copy of the current key, and returns what the caller sees.
    fn save_and_announce(&mut self, room: RoomState, except: Option<QueueId>) -> Result<Room, Fault> {
        self.tx.save_room(&room)?;
        let (keys, members) = (self.tx.copies_of_key(room.id, room.key_id)?, room.members.clone());
        let views = Box::new(Views::new(**self.tx, room, &members)?);
        let reply = views.seen_by(self.caller.nick, Vec::from_iter(keys.get(&self.caller.nick).cloned()));
        self.tx.announce(Notice::Room { views, keys, except });
        Ok(reply)
    }
}

fn check_keys(keys: Vec<WrappedKey>, key_id: RoomKeyId, from: Nick) -> Result<KeyCopies, Refusal> {
    let mut copies = KeyCopies::new();
    for key in keys {
        let to = field("keys", key.to)?;
        require(!copies.contains_key(&to), ErrorCode::KeysMismatch)?;
        let (iv, ct) = (field("keys", key.iv)?, field("keys", key.ct)?);
        require(ct.as_bytes().len() <= limits::WRAPPED_KEY_BYTES, Refusal::invalid("keys"))?;
        copies.insert(to, HeldKey { key_id, from, iv, ct });
    }
    Ok(copies)
}
