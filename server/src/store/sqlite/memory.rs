//! A database in memory, which does everything at once on the caller's thread.

use std::{
    collections::{HashMap, HashSet},
    io,
    sync::Arc,
};

use bytes::{Bytes, BytesMut};
use futures_util::{
    FutureExt, StreamExt,
    future::{self, BoxFuture},
    stream,
};
use parking_lot::Mutex;
use rusqlite::Connection;

use super::{Sqlite, index::Index, schema};
use crate::{
    DataError,
    refusal::Refusal,
    store::{
        blobs::{BlobName, BlobWriter, Blobs, Chunks},
        database::{Database, Job, Query},
        writer::Writer,
    },
};

/// A database that outlives the servers opened on it. Drop each before opening the next.
#[derive(Clone)]
pub struct MemoryDatabase {
    connection: Arc<Mutex<Connection>>,
    blobs: Arc<Mutex<HashMap<BlobName, Bytes>>>,
}

impl Default for MemoryDatabase {
    fn default() -> Self {
        let connection = Connection::open_in_memory().expect("memory for an empty database");
        Self { connection: Arc::new(connection.into()), blobs: Arc::default() }
    }
}

impl MemoryDatabase {
    /// While set, every change fails, as on a full disk.
    pub fn refuse_writes(&self, refuse: bool) {
        self.connection.lock().pragma_update(None, "query_only", refuse).expect("the flag needs no I/O");
    }
}

pub struct InMemory {
    database: MemoryDatabase,
    index: Mutex<Index>,
    writer: Mutex<Writer>,
}

impl InMemory {
    pub fn open(database: &MemoryDatabase, writer: Writer) -> Result<Self, DataError> {
        let mut connection = database.connection.lock();
        schema::migrate(&mut connection)?;
        Ok(Self { database: database.clone(), index: Index::load(&connection)?.into(), writer: writer.into() })
    }
}

impl Database for InMemory {
    fn write(&self, job: Job) -> Result<(), Refusal> {
        Sqlite { connection: &self.database.connection.lock(), index: &self.index }
            .commit(&mut self.writer.lock(), [job]);
        Ok(())
    }

    fn read(&self, query: Query) {
        Sqlite { connection: &self.database.connection.lock(), index: &self.index }.read(query);
    }

    fn is_shared(&self) -> bool {
        false
    }

    fn untidy_rows(&self) -> usize {
        self.index.lock().outdated_count()
    }
}

impl Blobs for MemoryDatabase {
    fn create(&self, name: &BlobName) -> Result<Box<dyn BlobWriter>, Refusal> {
        Ok(Box::new(NewBlob { database: self.clone(), name: name.clone(), bytes: BytesMut::new() }))
    }

    fn read(&self, name: &BlobName, _bytes: u64) -> BoxFuture<'_, Result<Option<Chunks>, Refusal>> {
        future::ok(self.blobs.lock().get(name).map(|all| stream::iter([Ok(all.clone())]).boxed())).boxed()
    }

    fn discard(&self, name: BlobName) {
        self.blobs.lock().remove(&name);
    }

    fn keep_only(&self, kept: &HashSet<BlobName>) -> io::Result<()> {
        self.blobs.lock().retain(|name, _| kept.contains(name));
        Ok(())
    }
}

struct NewBlob {
    database: MemoryDatabase,
    name: BlobName,
    bytes: BytesMut,
}

impl BlobWriter for NewBlob {
    fn write<'a>(&'a mut self, bytes: &'a [u8]) -> BoxFuture<'a, Result<(), Refusal>> {
        self.bytes.extend_from_slice(bytes);
        future::ok(()).boxed()
    }

    fn finish(self: Box<Self>) -> BoxFuture<'static, Result<(), Refusal>> {
        self.database.blobs.lock().insert(self.name, self.bytes.freeze());
        future::ok(()).boxed()
    }
}
