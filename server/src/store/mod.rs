//! Everything that is kept, and the only code that knows SQL.
//!
//! A change is a closure over a [`Tx`]: it applies wholly or not at all, one at a time, and its result comes back once
//! it is on disk. A read is a closure over a [`Db`] and sees one committed state.

mod accounts;
mod admin;
mod blobs;
mod column;
mod devices;
mod files;
mod index;
mod queue;
mod rooms;
mod schema;
mod sessions;
mod uploads;
mod writer;

use std::{path::PathBuf, sync::Arc};

use bare_protocol::ErrorCode;
use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::oneshot;

pub use accounts::{Account, INVITE, Login, PUSH_KEY};
pub use admin::{UserSummary, back_up, read_invite, read_users};
pub use blobs::{BlobName, Chunks};
pub use devices::DeviceEntry;
pub use files::open_private;
pub use index::{QueueId, Seq};
pub use queue::Span;
pub use rooms::RoomState;
/// The database failed.
pub use rusqlite::Error as Fault;
pub use sessions::{Caller, Sessions, TokenHash};
pub use uploads::{LEAST_FILE_BYTES, Place};
pub use writer::Tx;

use self::{
    blobs::{Blobs, MemoryBlobs},
    files::Files,
    index::Index,
    writer::Writer,
};
use crate::{DataError, refusal::Refusal};

/// Where a server keeps its data.
#[derive(Clone)]
pub enum Storage {
    /// A folder, created if need be, that one server uses at a time.
    Folder(PathBuf),
    /// Memory, for tests. The server then needs no thread or runtime: a request is done when first polled.
    Memory(MemoryDatabase),
}

/// A database that outlives the servers opened on it. Drop each before opening the next.
#[derive(Clone)]
pub struct MemoryDatabase(Arc<Mutex<Connection>>, MemoryBlobs);

impl Default for MemoryDatabase {
    fn default() -> Self {
        Self(
            Arc::new(Mutex::new(Connection::open_in_memory().expect("memory for an empty database"))),
            MemoryBlobs::default(),
        )
    }
}

impl MemoryDatabase {
    /// While set, every change fails, as on a full disk.
    pub fn refuse_writes(&self, refuse: bool) {
        self.0.lock().pragma_update(None, "query_only", refuse).expect("the flag needs no I/O");
    }
}

pub struct Store {
    pub sessions: Arc<Sessions>,
    pub blobs: Arc<Blobs>,
    index: Arc<Mutex<Index>>,
    backend: Backend,
}

enum Backend {
    Files(Files),
    Memory(MemoryDatabase, Box<Mutex<Writer>>),
}

/// A view of the database.
#[derive(Clone, Copy)]
pub struct Db<'a>(&'a Connection);

impl Store {
    pub fn open(storage: &Storage) -> Result<Self, DataError> {
        let (sessions, index) = (Arc::<Sessions>::default(), Arc::<Mutex<Index>>::default());
        let mut blobs = None;
        let mut load = |connection: &mut Connection| {
            schema::migrate(connection)?;
            sessions.load(Db(connection))?;
            *index.lock() = Db(connection).load_index()?;
            // What was arriving when the last server stopped will never finish. Not writing keeps a full disk readable.
            if Db(connection).exists("SELECT 1 FROM uploads WHERE stage = 0", [])? {
                let transaction = connection.transaction()?;
                Db(&transaction).delete_uploads("stage = 0", [])?;
                transaction.commit()?;
            }
            let kept = Db(connection).stored_blobs()?;
            let blobs = blobs.insert(Arc::new(match storage {
                Storage::Folder(folder) => Blobs::in_folder(folder, &kept)?,
                Storage::Memory(memory) => Blobs::in_memory(memory.1.clone(), &kept),
            }));
            Ok(Writer::new(sessions.clone(), index.clone(), blobs.clone()))
        };
        let backend = match storage {
            Storage::Folder(folder) => Backend::Files(Files::open(folder, load)?),
            Storage::Memory(memory) => Backend::Memory(memory.clone(), Box::new(load(&mut memory.0.lock())?.into())),
        };
        Ok(Self { sessions, blobs: blobs.expect("both backends load"), index, backend })
    }

    /// Applies one atomic step. It runs to its end even if the caller stops waiting.
    pub async fn write<T: Send + 'static>(
        &self,
        step: impl FnOnce(&mut Tx) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let (reply, outcome) = oneshot::channel();
        let job = writer::job(step, reply);
        match &self.backend {
            Backend::Files(files) => files.submit(job)?,
            Backend::Memory(memory, writer) => writer.lock().commit(&memory.0.lock(), [job]),
        }
        outcome.await.unwrap_or(Err(ErrorCode::Internal.into()))
    }

    pub async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(Db) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, Refusal> {
        let in_snapshot = |connection: &Connection| {
            let snapshot = connection.unchecked_transaction()?;
            query(Db(&snapshot))
        };
        match &self.backend {
            Backend::Files(files) => files.read(in_snapshot).await,
            Backend::Memory(memory, _) => Ok(in_snapshot(&memory.0.lock())?),
        }
    }

    /// Moves the write-ahead log into the database. With `erase` the log is also emptied, which is what finally removes
    /// deleted rows from the files.
    pub async fn checkpoint(&self, erase: bool) -> Result<(), Refusal> {
        match &self.backend {
            Backend::Files(files) => files.checkpoint(erase).await,
            Backend::Memory(..) => Ok(()),
        }
    }
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        log::error!("the database failed: {fault}");
        ErrorCode::Internal.into()
    }
}
