//! The database on disk: its folder, its connections and the threads that use them.

use std::{
    fs::{self, File, TryLockError},
    io, iter,
    path::Path,
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use bare_protocol::ErrorCode;
use futures_util::future::BoxFuture;
use parking_lot::{Mutex, MutexGuard};
use rusqlite::Connection;

use super::{Sqlite, index::Index, schema};
use crate::{
    DataError,
    refusal::Refusal,
    store::{
        Fault,
        database::{Database, JOBS_PER_COMMIT, Job, Query, WAITING_JOBS},
        writer::{Writer, spawn},
    },
};

pub const DATABASE: &str = "bare.db";

/// Checkpoints come seldom, since one holds up sends for milliseconds, even if another thread makes it.
const WRITER_SETTINGS: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA wal_autocheckpoint = 10000;
    PRAGMA cache_size = -65536;
    PRAGMA secure_delete = ON;
    PRAGMA temp_store = MEMORY;";

pub struct Files {
    jobs: mpsc::SyncSender<Job>,
    queries: mpsc::Sender<Query>,
    index: Arc<Mutex<Index>>,
    checkpointer: Arc<Mutex<Connection>>,
    writer: Arc<Mutex<Connection>>,
    _running: Running,
}

/// Dropped last, once the threads' channels are closed, so that the folder stays locked until the last change is in.
struct Running {
    threads: Vec<thread::JoinHandle<()>>,
    lock: File,
}

impl Files {
    pub fn open(folder: &Path, mut steps: Writer) -> Result<Self, DataError> {
        let lock = open_private(folder, "lock")?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => DataError::InUse,
            TryLockError::Error(error) => error.into(),
        })?;
        // SQLite gives its other files the permissions of this one.
        open_private(folder, DATABASE)?;
        let connect = || Connection::open(folder.join(DATABASE));

        let mut connection = connect()?;
        schema::version(&connection)?;
        connection.execute_batch(WRITER_SETTINGS)?;
        // Emptying the log waits for readers, and sends wait with it. A backup can read for long.
        connection.busy_timeout(Duration::from_millis(50))?;
        schema::migrate(&mut connection)?;
        let index = Arc::new(Mutex::new(Index::load(&connection)?));
        let writer = Arc::new(Mutex::new(connection));

        let (jobs, waiting) = mpsc::sync_channel(WAITING_JOBS);
        let shared = (writer.clone(), index.clone());
        let writing = spawn("writer", move || {
            while let Ok(first) = waiting.recv() {
                let (connection, jobs) = (shared.0.lock(), iter::once(first).chain(waiting.try_iter()));
                Sqlite { connection: &connection, index: &shared.1 }.commit(&mut steps, jobs.take(JOBS_PER_COMMIT));
                MutexGuard::unlock_fair(connection);
            }
        })?;

        let (queries, waiting) = mpsc::channel();
        let shared = (connect()?, index.clone());
        let reading = spawn("reader", move || {
            waiting.into_iter().for_each(|query| Sqlite { connection: &shared.0, index: &shared.1 }.read(query));
        })?;

        let (checkpointer, _running) = (Arc::new(connect()?.into()), Running { threads: vec![reading, writing], lock });
        Ok(Self { jobs, queries, index, checkpointer, writer, _running })
    }
}

impl Database for Files {
    fn write(&self, job: Job) -> Result<(), Refusal> {
        self.jobs.try_send(job).map_err(|_| Refusal::overloaded())
    }

    fn read(&self, query: Query) {
        let _ = self.queries.send(query);
    }

    fn is_shared(&self) -> bool {
        false
    }

    fn untidy_rows(&self) -> usize {
        self.index.lock().outdated_count()
    }

    fn erase_deleted(&self) -> BoxFuture<'_, Result<(), Refusal>> {
        let (checkpointer, writer) = (self.checkpointer.clone(), self.writer.clone());
        let checkpoint = tokio::task::spawn_blocking(move || {
            checkpointer.lock().execute_batch("PRAGMA wal_checkpoint(PASSIVE)")?;
            // Sends wait only for what came in during the pass above.
            Ok::<bool, Fault>(writer.lock().query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?)
        });
        Box::pin(async {
            let busy = checkpoint.await.map_err(|_| ErrorCode::Internal)??;
            if busy { Err(Refusal::overloaded()) } else { Ok(()) }
        })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // A job can hold the last reference to the store, and a thread cannot wait for itself.
        for other in self.threads.drain(..).filter(|other| other.thread().id() != thread::current().id()) {
            let _ = other.join();
        }
        // Closing would not be enough while a child process that is just starting has the descriptor too.
        let _ = self.lock.unlock();
    }
}

/// Opens a file of the data folder, creating either for its owner alone.
pub fn open_private(folder: &Path, name: &str) -> io::Result<File> {
    create_private_folder(folder)?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).append(true).open(folder.join(name))
}

pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Makes the names in a folder durable. Only Unix needs it, or allows it.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}
