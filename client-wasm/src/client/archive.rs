//! All of a device's history as one encrypted file, written and read a chunk at a time. `docs/storage.md` has the format.

use bare_protocol::{Bytes, Iv, PublicKey};
use xxhash_rust::xxh32::xxh32;

use super::Client;
use crate::{
    Code, Error, Result,
    crypto::{open_bulk, seal_bulk, sha256},
    model::Cursor,
    store::{Pending, record},
};

const MAGIC: &[u8; 8] = b"BAREARCH";
const VERSION: u8 = 2;
const HEADER_BYTES: usize = 45;
const KEY_INFO: &str = "bare-export-v1";
/// Far more than a bundle holds, and little enough to read into memory.
const CHUNK_BYTES: u32 = 64 << 20;

/// Says whose archive it is without telling a stranger, and lets damage be told from another account's file.
fn header(version: u8, salt: &[u8; 16], owner: &PublicKey) -> Vec<u8> {
    let tag = sha256(&[&salt[..], &owner.to_sec1()].concat());
    let mut header = [&MAGIC[..], &[version], salt, &tag[..16]].concat();
    header.extend(xxh32(&header, 0).to_le_bytes());
    header
}

/// The key is the file's own, so counting is a safe nonce. It also pins each chunk to its place.
fn nonce(chunk: u64) -> Iv {
    let mut iv = [0; 12];
    iv[4..].copy_from_slice(&chunk.to_be_bytes());
    Bytes(iv)
}

pub struct Export {
    client: Client,
    key: [u8; 32],
    header: Vec<u8>,
    chunks: u64,
    /// `None` once the end has been written.
    cursor: Option<Cursor>,
}

impl Client {
    pub async fn export(&self) -> Result<Export> {
        let (session, salt) = (self.session()?, self.random());
        Ok(Export {
            client: self.clone(),
            key: session.identity.derive(&salt, KEY_INFO).await?,
            header: header(VERSION, &salt, &session.account.public_key),
            chunks: 0,
            cursor: Some(self.read().await?.cursor().await?),
        })
    }

    /// Checks the whole file, and only then merges it. Returns how many messages were new.
    pub async fn import(&self, file: Import) -> Result<u32> {
        let session = self.session()?;
        let stored = (file.read)(0, HEADER_BYTES as u64).await?;
        let (version, salt) = read_header(&stored)?;
        if stored != header(version, &salt, &session.account.public_key) {
            return Err(Code::ArchiveOtherAccount.into());
        }
        let (key, mut added) = (session.identity.derive(&salt, KEY_INFO).await?, 0);
        for merging in [false, true] {
            let mut offset = HEADER_BYTES as u64;
            for chunk in 0.. {
                let sealed = file.chunk_at(&mut offset).await?;
                let bundle = open_bulk(&key, &nonce(chunk), &stored, sealed).await.ok_or(Code::ArchiveDamaged)?;
                (file.on_progress)((f64::from(merging) + offset as f64 / file.size as f64) / 2.0);
                if bundle.is_empty() {
                    break;
                }
                if merging {
                    let bundle = if version == 1 { bundle_of_version_1(&bundle)? } else { bundle };
                    let mut edit = self.store.edit(&session.account).await?;
                    added += edit.merge_bundle(&bundle).await?.1;
                    self.commit(edit).await?;
                }
            }
            if offset != file.size {
                return Err(Code::ArchiveDamaged.into());
            }
        }
        Ok(added)
    }
}

impl Export {
    /// The next bytes of the file, or `None` after its end. An empty chunk ends it, so a cut cannot pass for the end.
    pub async fn next(&mut self) -> Result<Option<Vec<u8>>> {
        let Some(mut cursor) = self.cursor.clone() else { return Ok(None) };
        let bundle = self.client.read().await?.next_bundle(&mut cursor).await?;
        let cursor = Some(cursor).filter(|_| !bundle.is_empty());
        let sealed = seal_bulk(&self.key, &nonce(self.chunks), &self.header, bundle).await?;
        let header = if self.chunks == 0 { &self.header[..] } else { &[] };
        (self.chunks, self.cursor) = (self.chunks + 1, cursor);
        Ok(Some([header, &(sealed.len() as u32).to_le_bytes(), &sealed].concat()))
    }

    pub fn progress(&self) -> f64 {
        self.cursor.as_ref().map_or(1.0, |cursor| f64::from(cursor.progress()) / f64::from(Cursor::WHOLE))
    }
}

/// There a chunk is one excerpt in a record's frame. It lacks only a bundle's head, which is two zeros.
fn bundle_of_version_1(chunk: &[u8]) -> Result<Vec<u8>> {
    Ok([&[0, 0], record::content(chunk).ok_or(Code::ArchiveDamaged)?].concat())
}

/// A file to import.
pub struct Import {
    pub size: u64,
    /// Gives the bytes from one offset to another, or fewer at the end of the file.
    pub read: Box<dyn Fn(u64, u64) -> Pending<Vec<u8>>>,
    pub on_progress: Box<dyn Fn(f64)>,
}

impl Import {
    async fn chunk_at(&self, offset: &mut u64) -> Result<Vec<u8>> {
        let start = *offset + 4;
        let length = (self.read)(*offset, start).await?.try_into().map(u32::from_le_bytes).ok();
        *offset = start + u64::from(length.filter(|length| *length <= CHUNK_BYTES).ok_or(Code::ArchiveDamaged)?);
        (self.read)(start, *offset).await
    }
}

/// The version and the salt.
fn read_header(header: &[u8]) -> Result<(u8, [u8; 16])> {
    let Some(rest) = header.strip_prefix(MAGIC) else {
        return Err(Error::new(Code::ArchiveDamaged, "The file is not a Bare archive."));
    };
    let (body, checksum) =
        header.split_last_chunk().filter(|_| header.len() == HEADER_BYTES).ok_or(Code::ArchiveDamaged)?;
    match rest.split_first() {
        _ if xxh32(body, 0) != u32::from_le_bytes(*checksum) => Err(Code::ArchiveDamaged.into()),
        Some((&version @ 1..=VERSION, rest)) => Ok((version, *rest.first_chunk().ok_or(Code::ArchiveDamaged)?)),
        _ => Err(Code::ArchiveTooNew.into()),
    }
}
