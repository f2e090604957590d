//! Blobs as files beside the database.

use std::{
    collections::HashSet,
    fs, io, mem,
    path::{Path, PathBuf},
};

use bare_protocol::ErrorCode;
use bytes::BytesMut;
use futures_util::{FutureExt, StreamExt, TryFutureExt, future::BoxFuture, stream};
use parking_lot::Mutex;
use tokio::{
    fs::File,
    io::{AsyncReadExt, AsyncWriteExt, BufWriter},
    task::spawn_blocking,
};

use super::files::{create_private_folder, open_private, sync_folder};
use crate::{
    refusal::Refusal,
    store::blobs::{BlobName, BlobWriter, Blobs, CHUNK_BYTES, Chunks},
};

/// The folder of blobs, inside the data folder. Strays in it are deleted, so nobody else may have a folder of its name.
pub const BLOBS: &str = "bare.uploads";

pub struct BlobFolder {
    folder: PathBuf,
    discarded: Mutex<Vec<BlobName>>,
}

struct NewFile {
    file: BufWriter<File>,
    folder: PathBuf,
}

impl BlobFolder {
    pub fn inside(data: &Path) -> Self {
        Self { folder: data.join(BLOBS), discarded: Mutex::default() }
    }
}

impl Blobs for BlobFolder {
    /// Not on another thread, where it could happen after the upload was given up and cleared away.
    fn create(&self, name: &BlobName) -> Result<Box<dyn BlobWriter>, Refusal> {
        let file = open_private(&self.folder, &name.0).map_err(disk_failed)?.into();
        Ok(Box::new(NewFile { file: BufWriter::with_capacity(CHUNK_BYTES, file), folder: self.folder.clone() }))
    }

    fn read(&self, name: &BlobName, _bytes: u64) -> BoxFuture<'_, Result<Option<Chunks>, Refusal>> {
        let path = self.folder.join(&name.0);
        Box::pin(async {
            let file = match File::open(path).await {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
                file => file.map_err(disk_failed)?,
            };
            let chunks = stream::try_unfold(file, async |mut file| {
                let mut chunk = BytesMut::with_capacity(CHUNK_BYTES);
                Ok((file.read_buf(&mut chunk).await? > 0).then(|| (chunk.freeze(), file)))
            });
            Ok(Some(chunks.boxed()))
        })
    }

    fn discard(&self, name: BlobName) {
        self.discarded.lock().push(name);
    }

    /// What cannot be removed now goes at the next start.
    fn remove_discarded(&self) -> BoxFuture<'_, ()> {
        let (names, folder) = (mem::take(&mut *self.discarded.lock()), self.folder.clone());
        Box::pin(async {
            if !names.is_empty() {
                let remove = move || names.iter().for_each(|name| drop(fs::remove_file(folder.join(&name.0))));
                let _ = spawn_blocking(remove).await;
            }
        })
    }

    fn keep_only(&self, kept: &HashSet<BlobName>) -> io::Result<()> {
        create_private_folder(&self.folder)?;
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            if entry.file_type()?.is_file() && !kept.contains(&BlobName(entry.file_name().to_string_lossy().into())) {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }
}

impl BlobWriter for NewFile {
    fn write<'a>(&'a mut self, bytes: &'a [u8]) -> BoxFuture<'a, Result<(), Refusal>> {
        self.file.write_all(bytes).map_err(disk_failed).boxed()
    }

    fn finish(mut self: Box<Self>) -> BoxFuture<'static, Result<(), Refusal>> {
        let sync = async move {
            self.file.flush().await?;
            self.file.get_ref().sync_all().await?;
            spawn_blocking(move || sync_folder(&self.folder)).await?
        };
        sync.map_err(disk_failed).boxed()
    }
}

fn disk_failed(error: io::Error) -> Refusal {
    log::error!("the folder of uploads failed: {error}");
    ErrorCode::Internal.into()
}
