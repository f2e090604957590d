use bare_protocol::{Name, Nick, Room, RoomKeyId};
use serde::{Deserialize, Serialize};

/// A room as the server last described it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RoomState {
    pub revision: u64,
    pub name: Name,
    pub owner: Nick,
    pub owners: Vec<Nick>,
    pub members: Vec<Nick>,
    pub current_key: Option<RoomKeyId>,
    pub needs_rekey: bool,
    pub joined: bool,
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
            current_key: room.keys.last().map(|key| key.key_id),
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
        let Some(before) = before.filter(|before| before.joined) else {
            return self.joined.then(|| Notice::Entered(self.members.clone())).into_iter().collect();
        };
        let only_in = |these: &Self, others: &Self| {
            let nicks = these.members.iter().copied().filter(|nick| *nick != me && !others.members.contains(nick));
            Some(nicks.collect::<Vec<_>>()).filter(|nicks| !nicks.is_empty())
        };
        let notices = [
            only_in(before, self).map(Notice::Left),
            only_in(self, before).map(Notice::Joined),
            (self.owner != before.owner).then_some(Notice::Owner(self.owner)),
            (self.name != before.name).then(|| Notice::Renamed(self.name.clone())),
            (!self.joined).then_some(Notice::Exited),
        ];
        notices.into_iter().flatten().collect()
    }
}
