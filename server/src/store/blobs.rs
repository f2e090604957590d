//! The bytes of uploads. A blob is written once, under a name that is never used again.

use std::{
    collections::{HashMap, HashSet},
    fs, io, mem,
    path::{Path, PathBuf},
    sync::Arc,
};

use bytes::{Bytes, BytesMut};
use futures_util::{
    StreamExt,
    stream::{self, BoxStream},
};
use parking_lot::Mutex;
use tokio::{
    fs::File,
    io::{AsyncReadExt, AsyncWriteExt, BufWriter},
    task::spawn_blocking,
};

use super::files::{create_private_folder, open_private};
use crate::random;

/// The folder of blobs, inside the data folder.
pub const BLOBS: &str = "uploads";
/// How much of a blob is in memory at a time, and so how much one call to the disk moves.
const CHUNK_BYTES: usize = 128 * 1024;

/// Lower-case hex, which any file system keeps apart.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct BlobName(pub(super) String);

impl BlobName {
    pub fn fresh() -> Self {
        Self(format!("{:032x}", u128::from_le_bytes(random().0)))
    }
}

pub type MemoryBlobs = Arc<Mutex<HashMap<BlobName, Bytes>>>;
pub type Chunks = BoxStream<'static, io::Result<Bytes>>;

pub struct Blobs {
    home: Home,
    discarded: Mutex<Vec<BlobName>>,
}

enum Home {
    Folder(PathBuf),
    Memory(MemoryBlobs),
}

pub enum BlobWriter {
    File(BufWriter<File>, PathBuf),
    Memory(MemoryBlobs, BlobName, BytesMut),
}

impl Blobs {
    /// Removes the blobs that a crash left without a row.
    pub(super) fn in_folder(data: &Path, kept: &HashSet<BlobName>) -> io::Result<Self> {
        let folder = data.join(BLOBS);
        create_private_folder(&folder)?;
        for entry in fs::read_dir(&folder)? {
            let entry = entry?;
            if entry.file_type()?.is_file() && !kept.contains(&BlobName(entry.file_name().to_string_lossy().into())) {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(Self { home: Home::Folder(folder), discarded: Mutex::default() })
    }

    pub(super) fn in_memory(blobs: MemoryBlobs, kept: &HashSet<BlobName>) -> Self {
        blobs.lock().retain(|name, _| kept.contains(name));
        Self { home: Home::Memory(blobs), discarded: Mutex::default() }
    }

    pub async fn create(&self, name: &BlobName) -> io::Result<BlobWriter> {
        Ok(match &self.home {
            // Not on another thread, where it could happen after the upload was given up and cleared away.
            Home::Folder(folder) => {
                let file = open_private(folder, &name.0)?.into();
                BlobWriter::File(BufWriter::with_capacity(CHUNK_BYTES, file), folder.clone())
            }
            Home::Memory(blobs) => BlobWriter::Memory(blobs.clone(), name.clone(), BytesMut::new()),
        })
    }

    /// `None` if it has gone. Once this returns, the blob can be read to its end even if it is then removed.
    pub async fn read(&self, name: &BlobName) -> io::Result<Option<Chunks>> {
        let file = match &self.home {
            Home::Folder(folder) => match File::open(folder.join(&name.0)).await {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
                file => file?,
            },
            Home::Memory(blobs) => {
                return Ok(blobs.lock().get(name).map(|all| stream::iter([Ok(all.clone())]).boxed()));
            }
        };
        let chunks = stream::try_unfold(file, async |mut file| {
            let mut chunk = BytesMut::with_capacity(CHUNK_BYTES);
            Ok((file.read_buf(&mut chunk).await? > 0).then(|| (chunk.freeze(), file)))
        });
        Ok(Some(chunks.boxed()))
    }

    /// Only notes the names, so that the writer's thread does not wait for the disk.
    pub(super) fn discard(&self, names: Vec<BlobName>) {
        self.discarded.lock().extend(names);
    }

    /// What cannot be removed now goes at the next start.
    pub async fn remove_discarded(&self) {
        let names = mem::take(&mut *self.discarded.lock());
        match &self.home {
            _ if names.is_empty() => {}
            Home::Folder(folder) => {
                let folder = folder.clone();
                let remove = move || names.iter().for_each(|name| drop(fs::remove_file(folder.join(&name.0))));
                let _ = spawn_blocking(remove).await;
            }
            Home::Memory(blobs) => names.iter().for_each(|name| drop(blobs.lock().remove(name))),
        }
    }
}

impl BlobWriter {
    pub async fn write(&mut self, chunk: &[u8]) -> io::Result<()> {
        match self {
            Self::File(file, _) => file.write_all(chunk).await?,
            Self::Memory(.., bytes) => bytes.extend_from_slice(chunk),
        }
        Ok(())
    }

    /// Returns once the blob and its name are on disk.
    pub async fn finish(self) -> io::Result<()> {
        match self {
            Self::File(mut file, folder) => {
                file.flush().await?;
                file.get_ref().sync_all().await?;
                spawn_blocking(move || sync_folder(&folder)).await??;
            }
            Self::Memory(blobs, name, bytes) => drop(blobs.lock().insert(name, bytes.freeze())),
        }
        Ok(())
    }
}

/// Makes the names in a folder durable. Only Unix needs it, or allows it.
pub(super) fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { fs::File::open(folder)?.sync_all() } else { Ok(()) }
}
