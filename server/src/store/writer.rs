//! Group commit: every change that is waiting shares one transaction, and so one sync of the disk.

use std::{
    collections::{HashMap, HashSet},
    io,
    ops::Deref,
    panic::{self, AssertUnwindSafe},
    process,
    sync::{Arc, OnceLock},
    thread,
};

use bare_protocol::{Nick, RoomId};
use tokio::sync::oneshot;

use super::{
    Account, Db, Fault, RoomState, TokenHash,
    blobs::Blobs,
    database::{Job, Transaction},
    sessions::Sessions,
};
use crate::{
    notice::{Notice, Origin},
    refusal::Refusal,
};

pub type Listener = OnceLock<Box<dyn Fn(&Notice, Origin) + Send + Sync>>;

/// What lasts from one transaction to the next.
pub struct Writer {
    pub(super) sessions: Arc<Sessions>,
    pub(super) blobs: Arc<dyn Blobs>,
    listener: Arc<Listener>,
    /// What a send must know. Filled on use; whatever changes an entry's rows removes the entry, on every node.
    pub(super) accounts: HashMap<Nick, Arc<Account>>,
    pub(super) rooms: HashMap<RoomId, Arc<RoomState>>,
}

/// The open transaction.
pub struct Tx<'a> {
    db: Db<'a>,
    pub(super) transaction: &'a dyn Transaction,
    pub(super) memory: &'a mut Writer,
    /// The tokens that it has revoked, which are in memory until it commits.
    pub(super) revoked: HashSet<TokenHash>,
    effects: Vec<Effect>,
    step_has_changed_rows: bool,
}

/// What follows a commit.
pub enum Effect {
    Everywhere(Notice),
    Here(Box<dyn FnOnce()>),
}

impl Effect {
    #[cfg(feature = "postgres")]
    pub fn notice(&self) -> Option<&Notice> {
        if let Self::Everywhere(notice) = self { Some(notice) } else { None }
    }
}

impl Writer {
    pub fn new(sessions: Arc<Sessions>, blobs: Arc<dyn Blobs>, listener: Arc<Listener>) -> Self {
        Self { sessions, blobs, listener, accounts: HashMap::new(), rooms: HashMap::new() }
    }

    /// Runs the jobs, then `commit`, then their effects. On a failure the jobs are dropped unanswered, and the caller
    /// rolls back.
    pub fn commit(
        &mut self,
        transaction: &dyn Transaction,
        jobs: impl IntoIterator<Item = Job>,
        commit: impl FnOnce(&[Effect]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let (db, revoked, effects) = (Db(transaction), HashSet::new(), Vec::new());
        let mut tx = Tx { db, transaction, memory: self, revoked, effects, step_has_changed_rows: false };
        let ran = jobs.into_iter().try_for_each(|job| (job.run)(&mut tx));
        let effects = tx.effects;
        ran.and_then(|()| commit(&effects)).inspect_err(|_| self.forget_rows())?;
        for effect in effects {
            match effect {
                Effect::Everywhere(notice) => self.hear(&notice, Origin::ThisNode),
                Effect::Here(effect) => effect(),
            }
        }
        Ok(())
    }

    pub fn hear(&mut self, notice: &Notice, origin: Origin) {
        match notice {
            Notice::AccountChanged(nick) => drop(self.accounts.remove(nick)),
            Notice::RoomChanged(id) => drop(self.rooms.remove(id)),
            Notice::Revoked(caller) => self.sessions.forget(caller.token),
            Notice::OutOfTouch => {
                self.forget_rows();
                self.sessions.forget_all();
            }
            _ => {}
        }
        self.listener.get().inspect(|listener| listener(notice, origin));
    }

    fn forget_rows(&mut self) {
        self.accounts.clear();
        self.rooms.clear();
    }
}

impl<'a> Tx<'a> {
    /// Every node hears this after the commit. Notices and [`after_commit`](Self::after_commit) keep their order.
    pub fn announce(&mut self, notice: Notice) {
        self.effects.push(Effect::Everywhere(notice));
    }

    /// Runs on this node alone, and never for a step that was refused.
    pub fn after_commit(&mut self, effect: impl FnOnce() + 'static) {
        self.effects.push(Effect::Here(Box::new(effect)));
    }

    /// The way to every change of rows.
    pub(super) fn change(&mut self) -> &'a dyn Transaction {
        self.step_has_changed_rows = true;
        self.transaction
    }

    pub(super) fn step<T: 'static>(
        &mut self,
        step: impl FnOnce(&mut Tx) -> Result<T, Refusal>,
        reply: oneshot::Sender<Result<T, Refusal>>,
    ) -> Result<(), Fault> {
        let earlier_effects = self.effects.len();
        self.step_has_changed_rows = false;
        let outcome = step(self);
        if outcome.is_err() {
            if self.step_has_changed_rows {
                return Err(Fault("a step failed partway".into()));
            }
            self.effects.truncate(earlier_effects);
        }
        // A refusal waits too: it may rest on an earlier step that fails to commit.
        self.after_commit(|| drop(reply.send(outcome)));
        Ok(())
    }
}

impl<'a> Deref for Tx<'a> {
    type Target = Db<'a>;

    fn deref(&self) -> &Db<'a> {
        &self.db
    }
}

/// After a bug on one of the store's threads, memory and disk may differ. All that was accepted is on disk, so the
/// process ends, to start again from there.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<thread::JoinHandle<()>> {
    let work = || panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| process::abort());
    thread::Builder::new().name(name.into()).spawn(work)
}
