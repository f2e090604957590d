//! The bytes of uploads. A blob is written once, under a name that is never used again, and never holds up a change.

use std::{collections::HashSet, io};

use bytes::Bytes;
use futures_util::{
    FutureExt,
    future::{self, BoxFuture},
    stream::BoxStream,
};

use crate::{random, refusal::Refusal};

/// How much of a blob is in memory at a time, and so how much one call to the disk or the database moves.
pub const CHUNK_BYTES: usize = 128 * 1024;

/// Lower-case hex, which any file system keeps apart.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct BlobName(pub(super) String);

impl BlobName {
    pub fn fresh() -> Self {
        Self(format!("{:032x}", u128::from_le_bytes(random().0)))
    }
}

pub type Chunks = BoxStream<'static, io::Result<Bytes>>;

pub trait Blobs: Send + Sync {
    fn create(&self, name: &BlobName) -> Result<Box<dyn BlobWriter>, Refusal>;

    /// `None` if it has gone. If it goes while it is read, the chunks may end in an error.
    fn read(&self, name: &BlobName, bytes: u64) -> BoxFuture<'_, Result<Option<Chunks>, Refusal>>;

    /// Its row has gone. This does not wait, since it runs on the writer's thread.
    fn discard(&self, _name: BlobName) {}

    fn remove_discarded(&self) -> BoxFuture<'_, ()> {
        future::ready(()).boxed()
    }

    /// At start, removes the blobs that a crash left without a row.
    fn keep_only(&self, _kept: &HashSet<BlobName>) -> io::Result<()> {
        Ok(())
    }
}

pub trait BlobWriter: Send {
    fn write<'a>(&'a mut self, bytes: &'a [u8]) -> BoxFuture<'a, Result<(), Refusal>>;

    /// Returns once the blob is on disk.
    fn finish(self: Box<Self>) -> BoxFuture<'static, Result<(), Refusal>>;
}
