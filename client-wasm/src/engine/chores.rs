//! Background work: each chore runs alone, again if it was wanted meanwhile, and with backoff after a failure.
//!
//! Chores do not wait for each other, so one stuck chat holds no other.

use bare_protocol::{ChatId, MessageId, Nick, RoomId};
use serde::{Deserialize, Serialize};

use super::backoff::{Backoff, Retry};
use crate::{Error, Map, model::Chat};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Chore {
    /// Looks for what a tab left when it died: a commit that it did not announce, or an envelope that it did not file.
    Review,
    LearnClock,
    ReloadRooms,
    RenewPush,
    /// Records that the queue is stored, and notices a long absence.
    NoteOnline,
    /// Attempts the chat's oldest pending message.
    Send(ChatId),
    /// Tries the next few unreadable messages.
    Repair(ChatId),
    Rekey(RoomId),
    /// Files the links of a chat that was stored before there were any.
    Link(ChatId),
    ShareReads,
    /// Takes the next step of a history transfer.
    Transfer,
}

impl Chore {
    /// The work that a chat's record calls for.
    pub fn owed_by(chat: &Chat, me: Nick) -> impl Iterator<Item = Self> {
        let rekey = match (chat.id, &chat.room) {
            (ChatId::Room(id), Some(room)) if room.owes_rekey(me) => Some(Self::Rekey(id)),
            _ => None,
        };
        let send = (chat.pending > 0).then_some(Self::Send(chat.id));
        let link = (chat.linked_to != Some(MessageId::MAX)).then_some(Self::Link(chat.id));
        let (repair, share) =
            (chat.repair_from.map(|_| Self::Repair(chat.id)), chat.read_to_share.map(|_| Self::ShareReads));
        [send, repair, rekey, link, share].into_iter().flatten()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Done,
    /// It cannot go on until a key arrives or is trusted.
    Held,
    /// It failed, and has dealt with the cause. The first time, it is tried again at once.
    Mended,
    Failed(Error),
}

#[derive(Clone, Copy)]
enum State {
    Waiting(Retry),
    Running { wanted_again: bool },
    Held,
}

#[derive(Default)]
pub struct Chores {
    all: Map<Chore, (State, Backoff)>,
    /// The latest turn given to a send that was told to wait.
    last_turn: u64,
}

impl Chores {
    pub fn want(&mut self, chore: Chore) {
        let (state, _) = self.all.entry(chore).or_insert((State::Held, Backoff::default()));
        match state {
            State::Held => *state = State::Waiting(Retry::NOW),
            State::Running { wanted_again } => *wanted_again = true,
            State::Waiting(_) => {}
        }
    }

    /// Something has changed for the better, so nothing need wait out its backoff.
    pub fn hurry(&mut self) {
        for (state, _) in self.all.values_mut() {
            match state {
                State::Waiting(retry) => retry.hurry(),
                State::Held => *state = State::Waiting(Retry::NOW),
                State::Running { .. } => {}
            }
        }
    }

    pub fn finished(&mut self, now: u64, chore: Chore, outcome: &Outcome, jitter: &mut fastrand::Rng) {
        let Some((state, mut backoff)) = self.all.remove(&chore) else { return };
        let state = match outcome {
            Outcome::Done | Outcome::Held if matches!(state, State::Running { wanted_again: true }) => {
                return self.want(chore);
            }
            Outcome::Done => return,
            Outcome::Held => State::Held,
            Outcome::Mended => {
                let (again, wait) = (backoff.has_failed(), backoff.next(jitter));
                State::Waiting(Retry::new(now, if again { wait } else { 0 }, None))
            }
            Outcome::Failed(error) => State::Waiting(match error.retry_after() {
                // The limit is the account's, so chats take turns. Otherwise all would ask each time, and one would win.
                Some(wait) if matches!(chore, Chore::Send(_)) => {
                    self.last_turn = self.last_turn.max(now) + wait;
                    Retry::new(now, self.last_turn - now, Some(wait))
                }
                Some(wait) => Retry::new(now, 0, Some(wait)),
                None => Retry::new(now, backoff.next(jitter), None),
            }),
        };
        self.all.insert(chore, (state, backoff));
    }

    /// Marks as running, and returns, the chores that are due.
    pub fn start_due(&mut self, now: u64, connected: bool) -> Vec<Chore> {
        let due: Vec<_> = self.waiting(connected).filter(|&(_, at)| at <= now).map(|(chore, _)| chore).collect();
        for chore in &due {
            self.all.entry(*chore).and_modify(|(state, _)| *state = State::Running { wanted_again: false });
        }
        due
    }

    pub fn deadline(&self, connected: bool) -> Option<u64> {
        self.waiting(connected).map(|(_, at)| at).min()
    }

    fn waiting(&self, connected: bool) -> impl Iterator<Item = (Chore, u64)> {
        // Ids are made on the server's clock, so sends give it one chance to be learnt.
        let clock_is_near = self.all.get(&Chore::LearnClock).is_some_and(|(_, backoff)| !backoff.has_failed());
        self.all.iter().filter_map(move |(&chore, (state, _))| {
            let may_run = match chore {
                Chore::Review | Chore::Link(_) => true,
                Chore::Send(_) | Chore::ShareReads => connected && !clock_is_near,
                _ => connected,
            };
            match state {
                State::Waiting(retry) if may_run => Some((chore, retry.at)),
                _ => None,
            }
        })
    }
}
