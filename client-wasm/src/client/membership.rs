//! Changing rooms. Every change of members carries a new key, wrapped for everyone who is in the room afterwards.

use bare_protocol::{
    Bytes, ChatId, ErrorCode, Name, Nick, Room, RoomId, RoomKeyId,
    api::{ChangeMembers, CreateRoom, RenameRoom, WrappedKey},
    limits::{MEMBERS_PER_CALL, ROOM_MEMBERS},
};

use super::Client;
use crate::{Error, Result, crypto::Wrapping, model::RoomState, together};

/// How often a request is made before a conflict with someone else's is given up on.
const TRIES: u32 = 3;

impl Client {
    pub async fn create_room(&self, name: Name, members: &[Nick]) -> Result<RoomId> {
        let me = self.session()?.account.nick;
        let newcomers = self.vet(&[me], members).await?;
        let mut room = self.found_room(&name, me).await?;
        if !newcomers.is_empty() {
            let alone = RoomState { members: vec![me], ..RoomState::new(&room, true) };
            match self.rekey(room.id, alone, &newcomers, &[]).await {
                Ok(filled) => room = filled,
                Err(error) => {
                    // A refusal leaves no half-made room behind.
                    _ = self.request("DELETE", &format!("rooms/{}", room.id)).done().await;
                    return Err(error);
                }
            }
        }
        self.apply_room(&room).await.map(|()| room.id)
    }

    pub async fn change_members(&self, id: RoomId, add: &[Nick], remove: &[Nick]) -> Result<()> {
        if add.iter().any(|nick| remove.contains(nick)) {
            return Err(Error::argument("remove", "a nick is also in `add`"));
        }
        let mut tries = 1..;
        loop {
            match self.try_changing_members(id, add, remove).await {
                Err(error) if is_out_of_date(&error) && tries.next() < Some(TRIES) => self.reload_rooms().await?,
                result => return result,
            }
        }
    }

    pub async fn rename_room(&self, id: RoomId, name: Name) -> Result<()> {
        let request = self.request("PUT", &format!("rooms/{id}/name")).with(&RenameRoom { name: name.into() });
        self.apply_room(&request.json().await?).await
    }

    /// Without `X-Device`, so that our own stream also says so, after any event that is still on its way.
    pub async fn leave_room(&self, id: RoomId) -> Result<()> {
        self.request("POST", &format!("rooms/{id}/leave")).done().await?;
        self.exit_room(id, None).await
    }

    pub async fn delete_room(&self, id: RoomId) -> Result<()> {
        self.request("DELETE", &format!("rooms/{id}")).done().await?;
        self.exit_room(id, None).await
    }

    /// Someone has left. Of the owner's devices only one succeeds, because each names the key that it replaces.
    pub(super) async fn rekey_if_owed(&self, id: RoomId) -> Result<()> {
        let me = self.session()?.account.nick;
        let Some(room) = self.room_state(id).await?.filter(|room| room.owes_rekey(me)) else { return Ok(()) };
        match self.rekey(id, room, &[], &[]).await {
            Ok(changed) => self.apply_room(&changed).await,
            Err(error) if is_out_of_date(&error) => self.reload_rooms().await.and(Err(error)),
            Err(error) => Err(error),
        }
    }

    async fn try_changing_members(&self, id: RoomId, add: &[Nick], remove: &[Nick]) -> Result<()> {
        let me = self.session()?.account.nick;
        let room =
            self.room_state(id).await?.filter(|room| room.joined && room.owner == me).ok_or(ErrorCode::NotOwner)?;
        if remove.contains(&me) {
            return Err(ErrorCode::Owner.into());
        }
        let staying: Vec<_> = room.members.iter().copied().filter(|nick| !remove.contains(nick)).collect();
        let newcomers = self.vet(&staying, add).await?;
        self.apply_room(&self.rekey(id, room, &newcomers, remove).await?).await
    }

    /// Those of `add` who are not yet among `members`, once it is clear that all can be given a key.
    async fn vet(&self, members: &[Nick], add: &[Nick]) -> Result<Vec<Nick>> {
        let mut newcomers = Vec::new();
        for nick in add {
            if !members.contains(nick) && !newcomers.contains(nick) {
                newcomers.push(*nick);
            }
            if members.len() + newcomers.len() > ROOM_MEMBERS {
                return Err(ErrorCode::Limit.into());
            }
        }
        self.look_up_living(&newcomers).await?;
        self.trusted_keys(&newcomers).await.map(|_| newcomers)
    }

    /// Without `X-Device`, so that our own stream tells of the room even if the reply is lost.
    async fn found_room(&self, name: &Name, me: Nick) -> Result<Room> {
        let mut tries = 1..;
        loop {
            let id = RoomId::new(self.random());
            let (key_id, keys) = self.wrap_new_key(id, &[me]).await?;
            let request = CreateRoom { id: id.into(), name: name.clone().into(), key_id: key_id.into(), keys };
            match self.request("POST", "rooms").with(&request).json().await {
                Err(error) if error.is(ErrorCode::RoomConflict) && tries.next() < Some(TRIES) => {}
                room => return room,
            }
        }
    }

    /// In as many requests as `add` needs. Who gets each key is worked out here, never taken from a reply.
    async fn rekey(&self, id: RoomId, room: RoomState, mut add: &[Nick], mut remove: &[Nick]) -> Result<Room> {
        let (mut members, mut previous) = (room.members, room.current_key.map(|(id, _)| id));
        members.retain(|nick| !remove.contains(nick));
        loop {
            let (part, rest) = add.split_at(add.len().min(MEMBERS_PER_CALL));
            members.extend(part);
            let (key_id, keys) = self.wrap_new_key(id, &members).await?;
            let request = ChangeMembers {
                add: part.to_vec().into(),
                remove: remove.to_vec().into(),
                key_id: key_id.into(),
                keys,
                prev_key_id: previous.map(Into::into),
            };
            let changed = self.request("POST", &format!("rooms/{id}/members")).with(&request).json().await?;
            if rest.is_empty() {
                return Ok(changed);
            }
            (add, remove, previous) = (rest, &[], Some(key_id));
        }
    }

    async fn wrap_new_key(&self, room: RoomId, members: &[Nick]) -> Result<(RoomKeyId, Vec<WrappedKey>)> {
        let (session, public_keys) = (self.session()?, self.trusted_keys(members).await?);
        let (what, key) = (Wrapping { room, key_id: RoomKeyId::new(self.random()) }, self.random());
        let wrap = async |(&to, public_key)| {
            let iv = Bytes(self.random());
            let ct = session.identity.wrap(what, &key, (to, public_key), &iv).await?;
            Ok(WrappedKey { to: to.into(), iv: iv.into(), ct: ct.into() })
        };
        Ok((what.key_id, together(members.iter().zip(&public_keys).map(wrap)).await?))
    }

    async fn room_state(&self, id: RoomId) -> Result<Option<RoomState>> {
        Ok(self.read().await?.chat(ChatId::Room(id)).await?.room)
    }
}

/// Whether our picture of the room may be behind the server's.
fn is_out_of_date(error: &Error) -> bool {
    [ErrorCode::StaleKey, ErrorCode::KeysMismatch, ErrorCode::NotOwner].iter().any(|code| error.is(*code))
}
