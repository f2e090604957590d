//! Group commit: every change that is waiting shares one transaction, and so one sync of the disk.

use std::{collections::HashMap, ops::Deref, sync::Arc};

use bare_protocol::{Nick, RoomId};
use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::oneshot;

use super::{Account, Db, Fault, RoomState, Sessions, blobs::Blobs, index::Index};
use crate::refusal::Refusal;

/// Fails only if the whole transaction is lost.
pub type Job = Box<dyn FnOnce(&mut Tx) -> Result<(), Fault> + Send>;

/// What lasts from one transaction to the next.
pub struct Writer {
    pub(super) sessions: Arc<Sessions>,
    pub(super) index: Arc<Mutex<Index>>,
    pub(super) blobs: Arc<Blobs>,
    /// What a send must know. Filled on use; whatever changes an entry's rows removes the entry.
    pub(super) accounts: HashMap<Nick, Arc<Account>>,
    pub(super) rooms: HashMap<RoomId, Arc<RoomState>>,
}

/// The open transaction.
pub struct Tx<'a> {
    db: Db<'a>,
    pub(super) memory: &'a mut Writer,
    effects: Vec<Box<dyn FnOnce()>>,
}

pub fn job<T: Send + 'static>(
    step: impl FnOnce(&mut Tx) -> Result<T, Refusal> + Send + 'static,
    reply: oneshot::Sender<Result<T, Refusal>>,
) -> Job {
    Box::new(|tx| {
        let outcome = tx.atomically(step)?;
        // A refusal waits too: it may rest on an earlier step that fails to commit.
        tx.after_commit(|| drop(reply.send(outcome)));
        Ok(())
    })
}

impl Writer {
    pub fn new(sessions: Arc<Sessions>, index: Arc<Mutex<Index>>, blobs: Arc<Blobs>) -> Self {
        Self { sessions, index, blobs, accounts: HashMap::new(), rooms: HashMap::new() }
    }

    /// If the transaction fails, its jobs are dropped unanswered.
    pub fn commit(&mut self, connection: &Connection, jobs: impl IntoIterator<Item = Job>) {
        let db = Db(connection);
        let mut tx = Tx { db, memory: self, effects: Vec::new() };
        let begun = db.run("BEGIN", []);
        let ran = jobs.into_iter().try_for_each(|job| if begun.is_ok() { job(&mut tx) } else { Ok(()) });
        match begun.and(ran).and_then(|()| db.run("COMMIT", [])) {
            Ok(()) => {
                tx.memory.index.lock().commit();
                tx.effects.into_iter().for_each(|effect| effect());
            }
            Err(fault) => {
                log::error!("a commit failed: {fault}");
                // SQLite may have rolled back already.
                let _ = db.run("ROLLBACK", []);
                tx.memory.index.lock().roll_back(0);
                tx.memory.forget();
            }
        }
    }

    fn forget(&mut self) {
        self.accounts.clear();
        self.rooms.clear();
    }
}

impl Tx<'_> {
    /// Effects run in the order of their steps, and never for a step that was undone.
    pub fn after_commit(&mut self, effect: impl FnOnce() + 'static) {
        self.effects.push(Box::new(effect));
    }

    /// Undoes a refused step and leaves the rest of the transaction alone.
    fn atomically<T>(&mut self, step: impl FnOnce(&mut Tx) -> Result<T, Refusal>) -> Result<Result<T, Refusal>, Fault> {
        let (effects, index, rows) = (self.effects.len(), self.memory.index.lock().mark(), self.db.0.total_changes());
        self.run("SAVEPOINT step", [])?;
        let outcome = step(self);
        if outcome.is_err() {
            self.run("ROLLBACK TO step", [])?;
            self.effects.truncate(effects);
            self.memory.index.lock().roll_back(index);
            if self.db.0.total_changes() != rows {
                self.memory.forget();
            }
        }
        self.run("RELEASE step", [])?;
        Ok(outcome)
    }
}

impl<'a> Deref for Tx<'a> {
    type Target = Db<'a>;

    fn deref(&self) -> &Db<'a> {
        &self.db
    }
}
