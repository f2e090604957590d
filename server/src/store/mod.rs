//! Everything that is kept, and the only code that knows SQL.
//!
//! A change is a closure over a [`Tx`]: it applies wholly or not at all, one at a time among all nodes, and its result
//! comes back once it is on disk. A read is a closure over a [`Db`] and sees one committed state.

mod accounts;
mod admin;
mod blobs;
mod column;
mod database;
mod devices;
#[cfg(feature = "postgres")]
mod postgres;
mod queue;
mod rooms;
mod sessions;
mod sqlite;
mod uploads;
mod writer;

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use bare_protocol::{ErrorCode, MessageId, Nick};
use tokio::sync::{oneshot, watch};

pub use accounts::{Account, INVITE, Login, PUSH_KEY};
pub use admin::{UserSummary, back_up, read_invite, read_users};
pub use blobs::{BlobName, Chunks};
pub use database::Fault;
pub use devices::DeviceEntry;
#[cfg(feature = "postgres")]
pub use postgres::{DatabaseUrl, move_to_postgres};
pub use queue::{QueueId, Seq, Span};
pub use rooms::RoomState;
pub use sessions::{Caller, TokenHash};
pub use sqlite::{MemoryDatabase, open_private};
pub use uploads::Place;
pub use writer::Tx;

use self::{
    blobs::Blobs,
    database::{Database, Job, Snapshot},
    sessions::Sessions,
    writer::{Listener, Writer},
};
use crate::{
    DataError,
    notice::{Notice, Origin},
    refusal::Refusal,
};

/// Where a server keeps its data.
#[derive(Clone)]
pub enum Storage {
    /// SQLite in a folder, created if need be, that one server uses at a time.
    Folder(PathBuf),
    /// A PostgreSQL database, which any number of servers share.
    #[cfg(feature = "postgres")]
    Postgres(DatabaseUrl),
    /// SQLite in memory, for tests. The server then needs no thread or runtime: a request is done when first polled.
    Memory(MemoryDatabase),
}

/// Rows for each step of tidying, which then takes about as long as a send. Under heavy load the steps grow instead.
const TIDYING_ROWS: usize = 24;

pub struct Store {
    pub blobs: Arc<dyn Blobs>,
    database: Box<dyn Database>,
    sessions: Arc<Sessions>,
    listener: Arc<Listener>,
    /// Each read under way holds a receiver.
    reads: watch::Sender<()>,
    has_lost_a_commit: AtomicBool,
}

/// A view of the database.
#[derive(Clone, Copy)]
pub struct Db<'a>(&'a dyn Snapshot);

impl Store {
    pub async fn open(storage: &Storage) -> Result<Self, DataError> {
        let (sessions, listener) = (Arc::<Sessions>::default(), Arc::<Listener>::default());
        let blobs: Arc<dyn Blobs> = match storage {
            Storage::Folder(folder) => Arc::new(sqlite::BlobFolder::inside(folder)),
            #[cfg(feature = "postgres")]
            Storage::Postgres(url) => Arc::new(postgres::ChunkTable::open(url)?),
            Storage::Memory(memory) => Arc::new(memory.clone()),
        };
        let writer = Writer::new(sessions.clone(), blobs.clone(), listener.clone());
        let database: Box<dyn Database> = match storage {
            Storage::Folder(folder) => Box::new(sqlite::Files::open(folder, writer)?),
            #[cfg(feature = "postgres")]
            Storage::Postgres(url) => Box::new(postgres::Postgres::open(url, writer)?),
            Storage::Memory(memory) => Box::new(sqlite::InMemory::open(memory, writer)?),
        };
        let store = Self {
            blobs,
            database,
            sessions,
            listener,
            reads: watch::Sender::new(()),
            has_lost_a_commit: false.into(),
        };
        if !store.is_shared() {
            // What was arriving when the last server stopped will never finish. Should this fail, it expires.
            let _ = store.write(|tx| Ok(tx.abandon_all_uploads()?)).await;
            let stored = store.read(|db| Ok(db.stored_blobs())).await.or(Err(DataError::Unwritable))??;
            store.blobs.keep_only(&stored)?;
        }
        Ok(store)
    }

    /// From now on `listener` gets what the changes of every node announce, in commit order.
    pub fn listen(&self, listener: impl Fn(&Notice, Origin) + Send + Sync + 'static) {
        self.listener.get_or_init(|| Box::new(listener));
    }

    /// Whether there may be other nodes.
    pub fn is_shared(&self) -> bool {
        self.database.is_shared()
    }

    /// Applies one atomic step. It runs to its end even if the caller stops waiting. A step makes all of its checks
    /// before its first change: one that fails later takes the steps that share its commit with it.
    pub async fn write<T: Send + 'static>(
        &self,
        step: impl FnOnce(&mut Tx) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        self.write_envelope(None, step).await
    }

    /// A [`write`](Self::write) that names the sender and id of the envelope that it may queue, which makes it faster.
    pub async fn write_envelope<T: Send + 'static>(
        &self,
        envelope: Option<(Nick, MessageId)>,
        step: impl FnOnce(&mut Tx) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let (reply, outcome) = oneshot::channel();
        self.database.write(Job { envelope, run: Box::new(|tx| tx.step(step, reply)) })?;
        outcome.await.unwrap_or_else(|_| {
            self.has_lost_a_commit.store(true, Relaxed);
            Err(self.failure())
        })
    }

    /// Starts a step whose failure nobody needs to hear of.
    pub fn write_unawaited(&self, step: impl FnOnce(&mut Tx) -> Result<(), Fault> + Send + 'static) {
        let _ = self.database.write(Job { envelope: None, run: Box::new(step) });
    }

    pub async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(Db) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, Refusal> {
        let ((reply, outcome), under_way) = (oneshot::channel(), self.reads.subscribe());
        self.database.read(Box::new(move |snapshot| {
            if !reply.is_closed() {
                let _ = reply.send(query(Db(snapshot)).map_err(Refusal::from));
            }
            drop(under_way);
        }));
        outcome.await.ok().and_then(Result::ok).ok_or(self.failure())
    }

    /// Whether it can be read and, if a commit has failed, whether it takes changes again.
    pub async fn is_healthy(&self) -> bool {
        if self.has_lost_a_commit.load(Relaxed) && self.write(|tx| Ok(tx.probe()?)).await.is_ok() {
            self.has_lost_a_commit.store(false, Relaxed);
        }
        !self.has_lost_a_commit.load(Relaxed) && self.read(|db| db.has_accounts()).await.is_ok()
    }

    /// Waits until this node has heard of every change so far, and no read is under way.
    pub async fn settle(&self) {
        let _ = self.write(|_| Ok(())).await;
        self.reads.closed().await;
    }

    /// Whether [`Tx::save_session_uses`] has anything to do.
    pub fn has_unsaved_uses(&self) -> bool {
        self.sessions.has_unsaved_uses()
    }

    /// Does what was put off to keep sends and acks cheap, in steps, so that no send waits long.
    pub async fn tidy(&self, most_steps: usize) -> Result<(), Refusal> {
        let rows = self.database.untidy_rows();
        let slice = rows.div_ceil(most_steps).max(TIDYING_ROWS);
        for steps_left in (0..rows.div_ceil(slice)).rev() {
            // The last also takes what has come meanwhile.
            let most = if steps_left == 0 { usize::MAX } else { slice };
            self.write(move |tx| Ok(tx.change().tidy(most)?)).await?;
        }
        Ok(())
    }

    /// What was deleted also leaves SQLite's files.
    pub async fn erase_deleted(&self) -> Result<(), Refusal> {
        self.database.erase_deleted().await
    }

    /// A database across a network is expected to be away now and then.
    fn failure(&self) -> Refusal {
        if self.is_shared() { Refusal::overloaded() } else { ErrorCode::Internal.into() }
    }
}

impl Tx<'_> {
    /// Writes, and leaves nothing.
    fn probe(&mut self) -> Result<(), Fault> {
        self.run("INSERT INTO secrets (name, value) VALUES ('probe', '')", &[])?;
        self.run("DELETE FROM secrets WHERE name = 'probe'", &[])
    }
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        log::error!("the database failed: {fault}");
        ErrorCode::Internal.into()
    }
}
