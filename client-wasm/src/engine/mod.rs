//! Decides what happens when. It does no I/O: [`Engine::handle`] takes the time and an [`Input`], and returns the
//! [`Effect`]s for the driver to perform. Whatever those bring comes back as a [`Report`].
//!
//! Times are the host's uptime in milliseconds, except in `adr017_attempts`, which works on the server's clock.

pub mod adr017_attempts;
pub mod adr034_known_ids;
mod adr063_acks;
mod backoff;
mod chores;
mod follower;
pub mod frames;
mod inbox;
mod leader;
mod link;
mod status;

use bare_protocol::{ChatId, Nick, Room};
pub use chores::{Chore, Outcome};
use follower::Follower;
pub use inbox::KeyName;
use leader::Leader;
pub use status::{Backlog, Connection, Problem, Status};

use crate::{Code, Error, Result, crypto::ReadingKey, parcel::Parcel};

#[derive(Debug)]
pub enum Input<'a> {
    /// The [deadline](Engine::deadline) may have come.
    Tick,
    /// Who is signed in, with a login that has not been refused.
    Login(Option<Nick>),
    Visible(bool),
    Frozen(bool),
    LockGained,
    LockLost,
    /// A follower asks whether the leader is alive.
    Pinged,
    LeaderSaid(Status),
    ClockOffset(i64),
    LongAbsence,
    /// A fault that will not pass while this page lives.
    Fault(Error),
    Report(Report<'a>),
}

/// What only the leading tab acts on.
#[derive(Debug)]
pub enum Report<'a> {
    StreamOpened {
        backlog: usize,
    },
    StreamBytes(&'a [u8]),
    StreamEnded {
        retry_after: Option<u64>,
    },
    NetworkChanged,
    KeyFound(KeyName, Vec<ReadingKey>),
    KeysChanged(ChatId),
    /// A changed key no longer holds anything up.
    Trusted,
    Stored(Result<()>),
    /// With the interval that the server asks for.
    Acked(Result<Option<u64>>),
    Wanted(Chore),
    Finished(Chore, Outcome),
}

#[derive(Debug)]
pub enum Effect {
    /// Asks for the lock, in place of any earlier request.
    Lock {
        steal: bool,
    },
    Unlock,
    PingLeader,
    TellFollowers(Status),
    Show(Status),
    /// Opens the stream, in place of any earlier one, and reads once.
    Connect,
    Read,
    Disconnect,
    FindKey(KeyName),
    Store(Vec<Parcel>),
    Ack(Vec<String>),
    ApplyRoom(Box<Room>),
    Run(Chore),
}

enum Role {
    Idle,
    Follower(Follower),
    Leader(Box<Leader>),
}

pub struct Engine {
    login: Option<Nick>,
    visible: bool,
    frozen: bool,
    role: Role,
    term: u32,
    jitter: fastrand::Rng,
    fault: Option<Error>,
    /// What the leader says, be that this tab or another.
    reported: Status,
    /// The same with this tab's own fault.
    status: Status,
}

impl Engine {
    pub fn new(jitter_seed: u64) -> Self {
        Self {
            login: None,
            visible: true,
            frozen: false,
            role: Role::Idle,
            term: 0,
            jitter: fastrand::Rng::with_seed(jitter_seed),
            fault: None,
            reported: Status::default(),
            status: Status::default(),
        }
    }

    pub fn handle(&mut self, now: u64, input: Input) -> Vec<Effect> {
        let mut effects = Vec::new();
        // Hidden followers do not ask, and the last word that they heard may be a deposed leader's.
        let must_speak = matches!(input, Input::Pinged | Input::Report(Report::Finished(Chore::Review, _)));
        self.apply(now, input, &mut effects);

        // Timers in a hidden tab run late, so every input is a chance to catch up.
        match &mut self.role {
            Role::Leader(leader) => {
                leader.advance(now, &mut effects);
                leader.describe(&mut self.reported);
            }
            Role::Follower(follower) if self.visible => follower.advance(now, &mut effects),
            _ => {}
        }

        let problem = self.fault.as_ref().map(Problem::from).or_else(|| self.reported.problem.clone());
        let status = Status { problem, ..self.reported.clone() };
        if self.is_leading() && (must_speak || status != self.status) {
            effects.push(Effect::TellFollowers(status.clone()));
        }
        if !status.looks_like(&self.status) {
            effects.push(Effect::Show(status.clone()));
        }
        self.status = status;
        effects
    }

    /// When to call [`handle`](Self::handle) with [`Input::Tick`], unless something else happens first.
    pub fn deadline(&self) -> Option<u64> {
        match &self.role {
            Role::Leader(leader) => leader.deadline(),
            Role::Follower(follower) if self.visible => follower.deadline(),
            _ => None,
        }
    }

    /// Changes with the tab's role. The report of an effect from an earlier term must be dropped.
    pub fn term(&self) -> u32 {
        self.term
    }

    pub fn is_leading(&self) -> bool {
        matches!(self.role, Role::Leader(_))
    }

    pub fn status(&self) -> &Status {
        &self.status
    }

    fn apply(&mut self, now: u64, input: Input, effects: &mut Vec<Effect>) {
        let was_outdated = self.is_outdated();
        match (input, &mut self.role) {
            (Input::Login(login), _) => {
                self.login = login;
                self.reported.long_absence &= login.is_some();
                self.rejoin(now, effects);
            }
            (Input::Frozen(frozen), _) if frozen != self.frozen => {
                self.frozen = frozen;
                self.rejoin(now, effects);
            }
            (Input::Fault(error), _) if !was_outdated => {
                self.fault = Some(error);
                if self.is_outdated() {
                    self.rejoin(now, effects);
                }
            }
            (Input::LockLost, _) => self.rejoin(now, effects),
            (Input::LockGained, Role::Follower(_)) => {
                if let Some(me) = self.login {
                    self.role = Role::Leader(Box::new(Leader::new(me, self.jitter.fork())));
                }
            }
            (Input::Visible(visible), role) => {
                self.visible = visible;
                match role {
                    Role::Leader(leader) if visible => leader.wake(now, effects),
                    Role::Follower(follower) => follower.reassure(now),
                    _ => {}
                }
            }
            (Input::LeaderSaid(status), Role::Follower(follower)) => {
                follower.reassure(now);
                self.reported = status;
            }
            (Input::ClockOffset(offset), _) => self.reported.clock_offset = offset,
            (Input::LongAbsence, _) => self.reported.long_absence = true,
            (Input::Report(report), Role::Leader(leader)) => leader.handle(now, report, effects),
            _ => {}
        }
    }

    /// Gives up any lead, with its stream and its gathered acks, and queues for the lock if there is work to do.
    fn rejoin(&mut self, now: u64, effects: &mut Vec<Effect>) {
        self.term += 1;
        effects.extend([Effect::Disconnect, Effect::Unlock]);
        (self.reported.backlog, self.reported.problem) = (None, None);
        (self.role, self.reported.connection) = match self.login {
            None => (Role::Idle, Connection::SignedOut),
            Some(_) if self.frozen || self.is_outdated() => (Role::Idle, Connection::Offline),
            Some(_) => (Role::Follower(Follower::join(now, effects)), Connection::Connecting),
        };
    }

    fn is_outdated(&self) -> bool {
        self.fault.as_ref().is_some_and(|fault| fault.code == Code::ReloadRequired)
    }
}
