//! All of a device's history as one encrypted file, written and read a chunk at a time. `docs/storage.md` has the format.

use bare_protocol::{Bytes, Iv, MessageId, PublicKey};
use xxhash_rust::xxh32::xxh32;

use super::Client;
use crate::{
    Code, Error, Result,
    crypto::{Cipher, sha256},
    model::Chat,
    store::{Excerpt, Pending, record},
};

const MAGIC: &[u8; 8] = b"BAREARCH";
const VERSION: u8 = 1;
const HEADER_BYTES: usize = 45;
const PAGES_PER_CHUNK: usize = 16;
/// A chat's ids lie scattered among all the others, so merging several chunks at once rewrites far fewer pages.
const MERGE_BYTES: usize = 3 << 20;
/// Far more than those pages can hold, and little enough to read into memory.
const CHUNK_BYTES: u32 = 64 << 20;

/// Says whose archive it is without telling a stranger, and lets damage be told from another account's file.
fn header(salt: &[u8; 16], owner: &PublicKey) -> Vec<u8> {
    let tag = sha256(&[&salt[..], &owner.to_sec1()].concat());
    let mut header = [&MAGIC[..], &[VERSION], salt, &tag[..16]].concat();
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
    cipher: Cipher,
    header: Vec<u8>,
    chunks: u64,
    /// Those still to write, the present one last.
    chats: Vec<Chat>,
    from: MessageId,
    entries: (u64, u64),
    ended: bool,
}

impl Client {
    pub async fn export(&self) -> Result<Export> {
        let (session, salt) = (self.session()?, self.random());
        let mut chats = self.read().await?.chats().await?;
        chats.retain(|chat| chat.entries > 0);
        Ok(Export {
            client: self.clone(),
            cipher: session.identity.archive_cipher(&salt).await?,
            header: header(&salt, &session.account.public_key),
            chunks: 0,
            entries: (0, chats.iter().map(|chat| u64::from(chat.entries)).sum()),
            chats,
            from: MessageId::MIN,
            ended: false,
        })
    }

    /// Checks the whole file, and only then merges it. Returns how many messages were new.
    pub async fn import(&self, file: Import) -> Result<u32> {
        let session = self.session()?;
        let stored = (file.read)(0, HEADER_BYTES as u64).await?;
        let salt = salt_in(&stored)?;
        if stored != header(&salt, &session.account.public_key) {
            return Err(Code::ArchiveOtherAccount.into());
        }
        let (cipher, mut added) = (session.identity.archive_cipher(&salt).await?, 0);
        for merging in [false, true] {
            let (mut offset, mut gathered, mut gathered_bytes) = (HEADER_BYTES as u64, Vec::new(), 0);
            for chunk in 0.. {
                let sealed = file.chunk_at(&mut offset).await?;
                let plaintext = cipher.open(&nonce(chunk), &stored, &sealed).ok_or(Code::ArchiveDamaged)?;
                (file.on_progress)((f64::from(merging) + offset as f64 / file.size as f64) / 2.0);
                if merging && !plaintext.is_empty() {
                    gathered_bytes += plaintext.len();
                    gathered.push(record::decode(&plaintext).ok_or(Code::ArchiveDamaged)?);
                }
                if gathered_bytes >= MERGE_BYTES || (merging && plaintext.is_empty()) {
                    let mut edit = self.store.edit(&session.account).await?;
                    for excerpt in gathered.drain(..) {
                        added += edit.merge(excerpt).await?;
                    }
                    self.commit(edit).await?;
                    gathered_bytes = 0;
                }
                if plaintext.is_empty() {
                    break;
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
        if self.ended {
            return Ok(None);
        }
        let plaintext = self.next_excerpt().await?.as_ref().map(record::encode).unwrap_or_default();
        let sealed = self.cipher.seal(&nonce(self.chunks), &self.header, &plaintext);
        let header = if self.chunks == 0 { &self.header[..] } else { &[] };
        (self.chunks, self.ended) = (self.chunks + 1, plaintext.is_empty());
        Ok(Some([header, &(sealed.as_bytes().len() as u32).to_le_bytes(), sealed.as_bytes()].concat()))
    }

    pub fn progress(&self) -> f64 {
        let (done, total) = self.entries;
        if self.ended { 1.0 } else { done as f64 / total.max(done + 1) as f64 }
    }

    async fn next_excerpt(&mut self) -> Result<Option<Excerpt>> {
        let Some(chat) = self.chats.last() else { return Ok(None) };
        let mut excerpt = Excerpt { chat: chat.id, room: chat.room.clone(), entries: Vec::new(), raw: Vec::new() };
        let reader = self.client.read().await?;
        for _ in 0..PAGES_PER_CHUNK {
            let next = reader.extend_excerpt(&mut excerpt, self.from).await?;
            self.from = next.unwrap_or(MessageId::MIN);
            if next.is_none() {
                self.chats.pop();
                break;
            }
            // An unreadable entry is small, but its envelope may not be.
            if !excerpt.raw.is_empty() {
                break;
            }
        }
        self.entries.0 += excerpt.entries.len() as u64;
        Ok(Some(excerpt))
    }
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

fn salt_in(header: &[u8]) -> Result<[u8; 16]> {
    let Some(rest) = header.strip_prefix(MAGIC) else {
        return Err(Error::new(Code::ArchiveDamaged, "The file is not a Bare archive."));
    };
    let (body, checksum) =
        header.split_last_chunk().filter(|_| header.len() == HEADER_BYTES).ok_or(Code::ArchiveDamaged)?;
    match rest.split_first() {
        _ if xxh32(body, 0) != u32::from_le_bytes(*checksum) => Err(Code::ArchiveDamaged.into()),
        Some((&VERSION, rest)) => rest.first_chunk().copied().ok_or(Code::ArchiveDamaged.into()),
        _ => Err(Code::ArchiveTooNew.into()),
    }
}
