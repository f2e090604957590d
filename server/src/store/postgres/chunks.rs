//! Blobs as rows of chunks, so that every node can serve them.

use std::{io, mem};

use futures_util::{
    FutureExt, StreamExt,
    future::{self, BoxFuture},
    stream,
};
use tokio::sync::oneshot;

use super::{
    DatabaseUrl,
    link::{Link, Params},
    pool::Pool,
};
use crate::{
    refusal::Refusal,
    store::{
        Fault,
        blobs::{BlobName, BlobWriter, Blobs, CHUNK_BYTES, Chunks},
    },
};

/// Their own, so that large uploads delay no other read.
const CONNECTIONS: usize = 2;

/// A chunk is dropped if its upload has gone, and the lock keeps the upload from going before the chunk is in.
pub const INSERT_CHUNK: &str =
    "INSERT INTO chunks (blob, start, bytes) SELECT blob, ?2, ?3 FROM uploads WHERE blob = ?1 FOR KEY SHARE";

#[derive(Clone)]
pub struct ChunkTable(Pool);

struct NewChunks {
    table: ChunkTable,
    name: BlobName,
    saved_bytes: i64,
    unsaved: Vec<u8>,
}

impl ChunkTable {
    pub fn open(url: &DatabaseUrl) -> io::Result<Self> {
        Pool::start(url, CONNECTIONS, "BEGIN").map(Self)
    }

    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Link) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, Refusal> {
        let (reply, outcome) = oneshot::channel();
        self.0.submit(Box::new(|link| drop(reply.send(work(link).map_err(Refusal::from)))));
        outcome.await.ok().and_then(Result::ok).ok_or(Refusal::overloaded())
    }
}

impl Blobs for ChunkTable {
    fn create(&self, name: &BlobName) -> Result<Box<dyn BlobWriter>, Refusal> {
        Ok(Box::new(NewChunks { table: self.clone(), name: name.clone(), saved_bytes: 0, unsaved: Vec::new() }))
    }

    fn read(&self, name: &BlobName, bytes: u64) -> BoxFuture<'_, Result<Option<Chunks>, Refusal>> {
        let (table, name) = (self.clone(), name.0.clone());
        let chunks = stream::try_unfold(0, move |start| {
            let (table, name) = (table.clone(), name.clone());
            async move {
                if start >= bytes as i64 {
                    return Ok(None);
                }
                let select = "SELECT bytes FROM chunks WHERE blob = ? AND start = ?";
                let chunk = table.run(move |link| link.value(select, vec![Box::new(name), Box::new(start)]));
                let chunk: Vec<u8> = chunk.await.or(Err(io::ErrorKind::UnexpectedEof))?;
                let end = start + chunk.len() as i64;
                Ok(Some((chunk.into(), end)))
            }
        });
        future::ok(Some(chunks.boxed())).boxed()
    }

    /// It only starts, so that pings never wait for it, and takes a few at a time, so that uploads wait little.
    fn remove_discarded(&self) -> BoxFuture<'_, ()> {
        let remove = "WITH gone AS (
                          DELETE FROM discarded_blobs
                          WHERE blob = ANY (ARRAY(SELECT blob FROM discarded_blobs LIMIT 16 FOR UPDATE SKIP LOCKED))
                          RETURNING blob
                      )
                      DELETE FROM chunks WHERE blob = ANY (ARRAY(SELECT blob FROM gone))";
        self.0.submit(Box::new(|link| {
            if let Err(fault) = commit(link, remove, vec![]) {
                log::error!("cannot remove discarded uploads: {fault}");
            }
        }));
        future::ready(()).boxed()
    }
}

impl NewChunks {
    async fn save(&mut self) -> Result<(), Refusal> {
        let (name, start, chunk) = (self.name.0.clone(), self.saved_bytes, mem::take(&mut self.unsaved));
        self.saved_bytes += chunk.len() as i64;
        self.table
            .run(move |link| commit(link, INSERT_CHUNK, vec![Box::new(name), Box::new(start), Box::new(chunk)]))
            .await
    }
}

impl BlobWriter for NewChunks {
    fn write<'a>(&'a mut self, bytes: &'a [u8]) -> BoxFuture<'a, Result<(), Refusal>> {
        Box::pin(async move {
            for piece in bytes.chunks(CHUNK_BYTES) {
                self.unsaved.extend_from_slice(piece);
                if self.unsaved.len() >= CHUNK_BYTES {
                    self.save().await?;
                }
            }
            Ok(())
        })
    }

    fn finish(mut self: Box<Self>) -> BoxFuture<'static, Result<(), Refusal>> {
        Box::pin(async move { if self.unsaved.is_empty() { Ok(()) } else { self.save().await } })
    }
}

/// Chained, or PostgreSQL would log a warning for the rollback with which the pool ends all work.
fn commit(link: &Link, sql: &str, params: Params) -> Result<(), Fault> {
    link.rows_of_each([(sql, params), ("COMMIT AND CHAIN", vec![])]).map(drop)
}
