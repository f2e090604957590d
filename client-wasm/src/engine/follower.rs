//! A tab that waits for the lock. While it is visible it checks that the leader is alive, because a frozen tab keeps
//! its lock.

use super::Effect;

const PING_EVERY: u64 = 1000;
const PATIENCE: u64 = 3000;

pub enum Follower {
    Content { ping_at: u64 },
    Asking { steal_at: u64 },
    Stealing,
}

impl Follower {
    /// Even a hidden tab asks once, to learn the status.
    pub fn join(now: u64, effects: &mut Vec<Effect>) -> Self {
        effects.extend([Effect::Lock { steal: false }, Effect::PingLeader]);
        Self::Content { ping_at: now + PING_EVERY }
    }

    /// Also called on becoming visible, since an answer from long ago proves nothing either way.
    pub fn reassure(&mut self, now: u64) {
        if !matches!(self, Self::Stealing) {
            *self = Self::Content { ping_at: now + PING_EVERY };
        }
    }

    pub fn advance(&mut self, now: u64, effects: &mut Vec<Effect>) {
        match *self {
            Self::Asking { steal_at } if steal_at <= now && now < steal_at + PATIENCE => {
                *self = Self::Stealing;
                effects.push(Effect::Lock { steal: true });
            }
            // If we are this late, it was this tab that stood still, so it asks again.
            Self::Content { ping_at: due } | Self::Asking { steal_at: due } if due <= now => {
                *self = Self::Asking { steal_at: now + PATIENCE };
                effects.push(Effect::PingLeader);
            }
            _ => {}
        }
    }

    pub fn deadline(&self) -> Option<u64> {
        match *self {
            Self::Content { ping_at: due } | Self::Asking { steal_at: due } => Some(due),
            Self::Stealing => None,
        }
    }
}
