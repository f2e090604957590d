use bare_protocol::{Bytes, Name, Nick, Room, RoomKeyId};
use serde::{Deserialize, Serialize};

/// A room as the server last described it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RoomState {
    pub revision: u64,
    pub name: Name,
    pub owner: Nick,
    pub owners: Vec<Nick>,
    pub members: Vec<Nick>,
    /// With whoever wrapped it.
    pub current_key: Option<(RoomKeyId, Nick)>,
    pub needs_rekey: bool,
    pub joined: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RoomKey {
    pub bytes: Bytes<32>,
    /// Who really wrapped it, whatever the server says later.
    pub maker: Nick,
}

/// A change in a room. The member list is only the server's word, so people must be able to see it move.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Notice {
    Entered(Vec<Nick>),
    Joined(Vec<Nick>),
    Left(Vec<Nick>),
    Owner(Nick),
    Renamed(Name),
    Exited,
}

impl RoomState {
    pub fn new(room: &Room, joined: bool) -> Self {
        Self {
            revision: room.revision,
            name: room.name.clone(),
            owner: room.owner,
            owners: room.owners.clone(),
            members: room.members.clone(),
            current_key: room.keys.last().map(|key| (key.key_id, key.from)),
            needs_rekey: room.needs_rekey,
            joined,
        }
    }

    pub fn owes_rekey(&self, me: Nick) -> bool {
        self.joined && self.needs_rekey && self.owner == me
    }

    /// Losing a room outranks having it at the same revision.
    pub fn is_older_than(&self, other: &Self) -> bool {
        (self.revision, !self.joined) < (other.revision, !other.joined)
    }

    /// What `me` is told when the room becomes `self`.
    pub fn notices_since(&self, before: Option<&Self>, me: Nick) -> Vec<Notice> {
        let before = before.filter(|before| before.joined);
        let only_in = |these: &Self, others: &Self| {
            let nicks = these.members.iter().copied().filter(|nick| *nick != me && !others.members.contains(nick));
            Some(nicks.collect::<Vec<_>>()).filter(|nicks| !nicks.is_empty())
        };
        let mut notices = Vec::new();
        match before {
            None if !self.joined => return notices,
            None => notices.push(Notice::Entered(self.members.clone())),
            Some(before) => {
                notices.extend(only_in(before, self).map(Notice::Left));
                notices.extend(only_in(self, before).map(Notice::Joined));
            }
        }
        // Whoever made the key can read the room, so an owner who came and went unseen is named too.
        let was_seen = |(id, maker): &(RoomKeyId, Nick)| {
            let in_before = |before: &Self| before.members.contains(maker) || before.current_key == Some((*id, *maker));
            self.members.contains(maker) || before.is_some_and(in_before)
        };
        let unseen = self.current_key.filter(|key| !was_seen(key)).map(|(_, maker)| maker);
        notices.extend(unseen.into_iter().flat_map(|maker| [Notice::Owner(maker), Notice::Left(vec![maker])]));
        if unseen.is_some() || before.is_some_and(|before| before.owner != self.owner) {
            notices.push(Notice::Owner(self.owner));
        }
        if before.is_some_and(|before| before.name != self.name) {
            notices.push(Notice::Renamed(self.name.clone()));
        }
        notices.extend((!self.joined).then_some(Notice::Exited));
        notices
    }
}
