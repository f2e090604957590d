//! What the server says of a room, and the notices that show it changing.

use bare_protocol::{ChatId, MessageId, Room, RoomId, limits::ROOM_MEMBERS};

use super::{Edit, record};
use crate::{
    Result,
    crypto::{Entropy, random, sha256},
    engine::adr034_known_ids::Claim,
    model::{Body, Entry, Notice, RoomState},
};

/// A sender's ids lag the server's clock by a network trip, which this outlasts.
const ID_LAG: u64 = 10_000;

/// How a description of a room reached us.
#[derive(Clone, Copy)]
pub struct Occasion<'a> {
    /// Server time.
    pub now: u64,
    pub entropy: &'a dyn Entropy,
    /// For a reply to a reload: the state stored when it was asked for. If that still stands, the reply is newer
    /// whatever its revision, as after the server has been restored from a backup.
    pub asked_at: Option<&'a RoomState>,
}

impl Edit {
    pub async fn update_room(&mut self, room: &Room, joined: bool, occasion: Occasion<'_>) -> Result<()> {
        // Being added comes before the messages that one can read, however late this device hears of it.
        let entered_at = if room.keys.len() > 1 { room.created_at } else { room.revision.max(room.created_at) };
        self.set_room(room.id, RoomState::new(room, joined), entered_at, occasion).await
    }

    /// The account is no longer in the room, and the server has no last word on it.
    pub async fn exit_room(&mut self, id: RoomId, occasion: Occasion<'_>) -> Result<()> {
        let stored = self.chats.get(ChatId::Room(id)).await?.record().room.clone();
        match stored.filter(|stored| occasion.asked_at.is_none_or(|asked_at| asked_at == stored)) {
            Some(stored) => self.set_room(id, RoomState { joined: false, ..stored }, occasion.now, occasion).await,
            None => Ok(()),
        }
    }

    async fn set_room(
        &mut self,
        id: RoomId,
        mut state: RoomState,
        entered_at: u64,
        occasion: Occasion<'_>,
    ) -> Result<()> {
        let id = ChatId::Room(id);
        let chat = self.chats.get(id).await?;
        let before = chat.record().room.clone();
        if before.as_ref().is_some_and(|before| {
            *before == state || !(before.is_older_than(&state) || occasion.asked_at == Some(before))
        }) {
            return Ok(());
        }
        state.current_key = state.current_key.or(before.as_ref().and_then(|before| before.current_key));
        let notices = state.notices_since(before.as_ref(), self.me);
        let (place, ts) = match &before {
            None => (entered_at.saturating_sub(ID_LAG), entered_at),
            Some(before) if before.revision < state.revision => (state.revision, state.revision),
            Some(_) => (0, occasion.now),
        };
        chat.change().room = Some(state);

        for notice in notices.into_iter().flat_map(in_parts) {
            // By the server's clock, but never before what has been read: a lying server could bury it there.
            let after_newest = self.chats.loaded(id).record().newest.time() + 1;
            let at = MessageId::new(place.max(after_newest), random(occasion.entropy));
            self.claim(at, Claim::Id).await?;
            let entry = Entry { from: self.me, ts, unread_in: None, body: Body::Notice(notice) };
            self.claim(notice_key(&entry).unwrap_or(at), Claim::Key(id, self.me)).await?;
            self.chats.loaded(id).insert(at, None, entry).await?;
        }
        Ok(())
    }
}

/// Each device makes its own notices. This key is the same on all, so that merging their histories repeats none.
pub(super) fn notice_key(entry: &Entry) -> Option<MessageId> {
    let Body::Notice(notice) = &entry.body else { return None };
    Some(MessageId::new(entry.ts, *sha256(&record::encode(notice)).first_chunk()?))
}

/// Only a lying server lists more people than fit one entry, and then all of them must be shown.
fn in_parts(notice: Notice) -> Vec<Notice> {
    let (nicks, part): (_, fn(_) -> _) = match notice {
        Notice::Entered(nicks) => (nicks, Notice::Entered),
        Notice::Joined(nicks) => (nicks, Notice::Joined),
        Notice::Left(nicks) => (nicks, Notice::Left),
        other => return vec![other],
    };
    nicks.chunks(ROOM_MEMBERS).map(|nicks| part(nicks.to_vec())).collect()
}
