//! The tab that holds the lock. It owns the stream, the acks and the chores.

use bare_protocol::{Event, Nick};

use super::{
    Backlog, Chore, Connection, Effect, Outcome, Problem, Report, Status, adr063_acks::Acks, chores::Chores,
    frames::Frame, inbox::Inbox, link::Link,
};
use crate::Error;

const REVIEW_EVERY: u64 = 60_000;
const NOTE_ONLINE_EVERY: u64 = 24 * 60 * 60 * 1000;

/// How far the present stream is through its backlog.
#[derive(Default)]
struct CatchUp {
    announced: usize,
    received: usize,
    /// Set at `ready`: how many envelopes preceded it.
    complete: Option<usize>,
}

pub struct Leader {
    me: Nick,
    link: Link,
    inbox: Inbox,
    acks: Acks,
    chores: Chores,
    jitter: fastrand::Rng,
    catch_up: Option<CatchUp>,
    /// What to call the time without a stream.
    unlinked: Connection,
    /// The last storage fault, with the chore that met it. `None` there is the inbox.
    write_fault: Option<(Option<Chore>, Problem)>,
    review_at: u64,
    note_online_at: u64,
}

impl Leader {
    pub fn new(me: Nick, jitter: fastrand::Rng) -> Self {
        Self {
            me,
            link: Link::new(),
            inbox: Inbox::default(),
            acks: Acks::default(),
            chores: Chores::default(),
            jitter,
            catch_up: None,
            unlinked: Connection::Connecting,
            write_fault: None,
            review_at: 0,
            note_online_at: 0,
        }
    }

    pub fn handle(&mut self, now: u64, report: Report, effects: &mut Vec<Effect>) {
        match report {
            Report::StreamOpened { backlog } => {
                self.link.opened(now);
                self.catch_up = Some(CatchUp { announced: backlog, ..CatchUp::default() });
                self.unlinked = Connection::Connecting;
                for chore in [Chore::LearnClock, Chore::ReloadRooms, Chore::RenewPush] {
                    self.chores.want(chore);
                }
            }
            Report::StreamBytes(mut bytes) => {
                while let Some(frame) = self.link.next_frame(&mut bytes) {
                    self.receive(now, frame, effects);
                }
            }
            Report::StreamEnded { retry_after } => {
                self.unlinked = Connection::Offline;
                self.link.fail(now, retry_after, &mut self.jitter, effects);
            }
            Report::NetworkChanged => self.link.reopen(effects),
            Report::KeyFound(name, keys) => self.inbox.key_found(now, name, keys),
            Report::KeysChanged(chat) => self.inbox.forget_keys(chat),
            Report::Trusted => {
                self.chores.want(Chore::ReloadRooms);
                self.chores.hurry();
            }
            Report::Stored(Ok(())) => {
                self.acks.gather(self.inbox.written());
                self.write_fault = None;
            }
            // Nothing is acknowledged (63.2), so a new stream brings it all again.
            Report::Stored(Err(error)) => {
                self.inbox = Inbox::default();
                self.write_fault = Some((None, Problem::from(&error)));
                self.link.fail(now, None, &mut self.jitter, effects);
            }
            Report::Acked(reply) => self.acked(now, reply),
            Report::Wanted(chore) => self.chores.want(chore),
            Report::Finished(chore, outcome) => {
                match &outcome {
                    Outcome::Failed(error) if error.code.is_storage() => {
                        self.write_fault = Some((Some(chore), error.into()))
                    }
                    Outcome::Done => drop(self.write_fault.take_if(|(by, _)| *by == Some(chore))),
                    _ => {}
                }
                self.chores.finished(now, chore, &outcome, &mut self.jitter);
            }
        }
    }

    pub fn wake(&mut self, now: u64, effects: &mut Vec<Effect>) {
        self.link.wake(now, effects);
    }

    /// Does whatever has become possible or due.
    pub fn advance(&mut self, now: u64, effects: &mut Vec<Effect>) {
        let in_backlog = self.link.is_open() && self.catch_up.as_ref().is_some_and(|it| it.received < it.announced);
        effects.extend(self.inbox.take_batch(now, in_backlog).map(Effect::Store));
        effects.extend(self.acks.take_due(now).map(Effect::Ack));
        self.link.advance(now, self.inbox.has_room(), self.is_online(), effects);

        let unstored = self.inbox.unstored();
        let is_stored = |it: &mut CatchUp| it.complete.is_some_and(|backlog| backlog + unstored <= it.received);
        if self.link.is_open() && self.catch_up.take_if(is_stored).is_some() {
            self.link.proved();
            self.write_fault.take_if(|(by, _)| by.is_none());
            self.note_online_at = now;
        }
        if self.review_at <= now {
            self.review_at = now + REVIEW_EVERY;
            self.chores.want(Chore::Review);
        }
        if self.is_online() && self.note_online_at <= now {
            self.note_online_at = now + NOTE_ONLINE_EVERY;
            self.chores.want(Chore::NoteOnline);
        }
        effects.extend(self.chores.start_due(now, self.link.is_open()).into_iter().map(Effect::Run));
    }

    pub fn deadline(&self) -> Option<u64> {
        let chores = self.chores.deadline(self.link.is_open());
        [self.link.deadline(), self.inbox.deadline(), self.acks.deadline(), chores].into_iter().flatten().min()
    }

    pub fn describe(&self, status: &mut Status) {
        status.problem = self.write_fault.as_ref().map(|(_, problem)| problem.clone());
        (status.connection, status.backlog) = match &self.catch_up {
            _ if self.link.is_routine() => (Connection::Online, None),
            _ if !self.link.is_open() => (self.unlinked, None),
            None => (Connection::Online, None),
            Some(catch_up) => {
                let total = catch_up.complete.unwrap_or(catch_up.announced.max(catch_up.received));
                let done = catch_up.received.saturating_sub(self.inbox.unstored()).min(total);
                (Connection::Syncing, Some(Backlog { done, total }))
            }
        };
    }

    fn is_online(&self) -> bool {
        self.link.is_open() && self.catch_up.is_none()
    }

    fn receive(&mut self, now: u64, frame: Frame, effects: &mut Vec<Effect>) {
        match frame {
            Frame::Event(Event::Msg(envelope)) => {
                if let Some(catch_up) = &mut self.catch_up {
                    catch_up.received += 1;
                }
                match envelope.chat_for(self.me) {
                    Some(chat) => effects.extend(self.inbox.accept(now, chat, envelope).map(Effect::FindKey)),
                    None => self.acks.gather_malformed(envelope.id.to_string()),
                }
            }
            Frame::Malformed(id) => self.acks.gather_malformed(id),
            Frame::Event(Event::Ready { ack_interval }) => {
                if let Some(catch_up) = &mut self.catch_up {
                    catch_up.complete = Some(catch_up.received);
                }
                self.acks.set_interval(ack_interval);
                self.chores.hurry();
            }
            Frame::Event(Event::Room(room)) => effects.push(Effect::ApplyRoom(Box::new(room))),
            Frame::Event(Event::RoomLeft(_)) => self.chores.want(Chore::ReloadRooms),
        }
    }

    fn acked(&mut self, now: u64, reply: Result<Option<u64>, Error>) {
        self.acks.finished();
        match reply {
            Ok(interval) => self.acks.set_interval(interval.unwrap_or(0)),
            Err(_) => self.link.ack_dropped(now),
        }
    }
}
