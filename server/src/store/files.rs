//! The database on disk: its folder, its connections and the threads that use them.

use std::{
    fs::{self, File, TryLockError},
    io, iter,
    panic::{self, AssertUnwindSafe},
    path::Path,
    process,
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use bare_protocol::ErrorCode;
use parking_lot::Mutex;
use rusqlite::Connection;

use super::{
    Fault, schema,
    writer::{Job, Writer},
};
use crate::{DataError, refusal::Refusal};

pub const DATABASE: &str = "bare.db";
/// More changes than this waiting for the disk is overload.
const WAITING_JOBS: usize = 2048;
const JOBS_PER_COMMIT: usize = 512;

/// The automatic checkpoint is a backstop: [`Files::checkpoint`] has usually done its work already, on another thread.
const WRITER_SETTINGS: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA wal_autocheckpoint = 10000;
    PRAGMA cache_size = -65536;
    PRAGMA secure_delete = ON;
    PRAGMA temp_store = MEMORY;";

/// A connection that waiting tasks take in turn.
type Shared = Arc<tokio::sync::Mutex<Connection>>;

pub struct Files {
    jobs: mpsc::SyncSender<Job>,
    reader: Shared,
    checkpointer: Shared,
    writer: Arc<Mutex<Connection>>,
    _running: Running,
}

/// Dropped last, once the writer's channel is closed, so that the folder stays locked until the last change is in.
struct Running {
    thread: Option<thread::JoinHandle<()>>,
    lock: File,
}

impl Files {
    pub fn open(
        folder: &Path,
        load: impl FnOnce(&mut Connection) -> Result<Writer, DataError>,
    ) -> Result<Self, DataError> {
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
        let mut steps = load(&mut connection)?;

        let (jobs, waiting) = mpsc::sync_channel(WAITING_JOBS);
        let writer = Arc::new(Mutex::new(connection));
        let connection = writer.clone();
        let work = AssertUnwindSafe(move || {
            while let Ok(first) = waiting.recv() {
                let connection = connection.lock();
                steps.commit(&connection, iter::once(first).chain(waiting.try_iter()).take(JOBS_PER_COMMIT));
                parking_lot::MutexGuard::unlock_fair(connection);
            }
        });
        // After a bug here, memory and disk may differ. All that was accepted is on disk, so start again from there.
        let work = || panic::catch_unwind(work).unwrap_or_else(|_| process::abort());
        let thread = Some(thread::Builder::new().name("writer".into()).spawn(work)?);

        let (reader, checkpointer) = (Arc::new(connect()?.into()), Arc::new(connect()?.into()));
        Ok(Self { jobs, reader, checkpointer, writer, _running: Running { thread, lock } })
    }

    pub fn submit(&self, job: Job) -> Result<(), Refusal> {
        self.jobs.try_send(job).map_err(|_| Refusal::overloaded())
    }

    pub async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Connection) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, Refusal> {
        off_thread(&self.reader, query).await
    }

    pub async fn checkpoint(&self, erase: bool) -> Result<(), Refusal> {
        let writer = self.writer.clone();
        let checkpoint = move |connection: &Connection| {
            connection.execute_batch("PRAGMA wal_checkpoint(PASSIVE)")?;
            // Sends wait only for what came in during the pass above.
            let truncate = || writer.lock().query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0));
            Ok(erase && truncate()?)
        };
        let busy = off_thread(&self.checkpointer, checkpoint).await?;
        if busy { Err(Refusal::overloaded()) } else { Ok(()) }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // A job can hold the last reference to the store, and a thread cannot wait for itself.
        if let Some(writer) = self.thread.take().filter(|writer| writer.thread().id() != thread::current().id()) {
            let _ = writer.join();
        }
        // Closing would not be enough while a child process that is just starting has the descriptor too.
        let _ = self.lock.unlock();
    }
}

async fn off_thread<T: Send + 'static>(
    connection: &Shared,
    work: impl FnOnce(&Connection) -> Result<T, Fault> + Send + 'static,
) -> Result<T, Refusal> {
    let connection = connection.clone().lock_owned().await;
    Ok(tokio::task::spawn_blocking(move || work(&connection)).await.map_err(|_| ErrorCode::Internal)??)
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
