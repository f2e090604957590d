//! Files and history transfers: ciphertext that is too large for an envelope.
//!
//! An upload takes two steps. The first reserves its room, so that uploads side by side cannot overshoot a limit. The
//! second, once the bytes are on disk, gives it its place unless another got there first.

use std::{pin::pin, sync::Arc};

use bare_protocol::{ErrorCode, FileId, TransferId, limits};
use bytes::Bytes;
use futures_util::{Stream, StreamExt};

use super::{Relay, Step};
use crate::{
    refusal::{Refusal, require},
    store::{BlobName, Caller, Chunks, Place},
};

/// The longest that one upload may take, in milliseconds.
pub const UPLOAD_TIME: u64 = 60 * 60 * 1000;
/// How long a file that was never sent lasts, and a transfer that nobody writes to.
const UNUSED_LIFETIME: u64 = 24 * 60 * 60 * 1000;
/// Files leave this fraction of the quota free, or someone could be unable to write until theirs expire.
const KEPT_FOR_MESSAGES: u64 = 16;
/// An upload finds out this often whether it has lost its reservation.
const BYTES_BETWEEN_CHECKS: u64 = 1 << 20;

pub struct Download {
    pub bytes: u64,
    pub chunks: Chunks,
}

/// Clears away an upload that did not finish, however its request ended.
struct Attempt(Arc<Relay>, Option<BlobName>);

impl Relay {
    /// Returns once `bytes` bytes are on disk, or without reading any if the place is taken. Tells which it was.
    pub async fn upload<E>(
        self: &Arc<Self>,
        caller: Caller,
        place: Place,
        bytes: u64,
        body: impl Stream<Item = Result<Bytes, E>>,
    ) -> Result<bool, Refusal> {
        let blob = BlobName::fresh();
        let mut attempt = Attempt(self.clone(), Some(blob.clone()));
        let name = blob.clone();
        if !self.step(caller, move |step| step.reserve(&name, place, bytes)).await? {
            return Ok(false);
        }
        let is_whole = self.receive(&blob, bytes, body).await?;
        let stored = self.step(caller, move |step| step.settle(&blob, place, is_whole)).await?;
        attempt.1.take_if(|_| stored);
        Ok(stored)
    }

    pub async fn file(&self, id: Option<FileId>) -> Result<Download, Refusal> {
        let id = id.ok_or(ErrorCode::NotFound)?;
        Ok(self.download(Place::File(id)).await?.ok_or(ErrorCode::NotFound)?)
    }

    pub async fn remove_file(self: &Arc<Self>, caller: Caller, id: Option<FileId>) -> Result<(), Refusal> {
        let Some(id) = id else { return Ok(()) };
        self.step(caller, move |step| Ok(step.tx.remove_unsent_file(caller.nick, id)?)).await
    }

    pub async fn open_transfer(self: &Arc<Self>, caller: Caller, id: Option<TransferId>) -> Result<(), Refusal> {
        let id = id.ok_or(Refusal::invalid("id"))?;
        self.step(caller, move |step| {
            if !step.has_transfer(id)? {
                step.tx.remove_transfer(caller.nick)?;
            }
            Ok(step.tx.keep_transfer(caller.nick, id, step.now + UNUSED_LIFETIME)?)
        })
        .await
    }

    /// `None` if the transfer is open and the part has yet to come.
    pub async fn part(&self, place: Place) -> Result<Option<Download>, Refusal> {
        let download = self.download(place).await?;
        if let (None, Place::Part(owner, id, _)) = (&download, place) {
            let open = self.store.read(move |db| db.transfer(owner)).await?;
            require(open.is_some_and(|open| open.id == id), ErrorCode::NotFound)?;
        }
        Ok(download)
    }

    pub async fn close_transfer(self: &Arc<Self>, caller: Caller, id: Option<TransferId>) -> Result<(), Refusal> {
        let Some(id) = id else { return Ok(()) };
        self.step(caller, move |step| {
            if step.has_transfer(id)? {
                step.tx.remove_transfer(caller.nick)?;
            }
            Ok(())
        })
        .await
    }

    /// Tells whether all of it came. It stops early if the body breaks off or the reservation goes.
    async fn receive<E>(
        &self,
        blob: &BlobName,
        bytes: u64,
        body: impl Stream<Item = Result<Bytes, E>>,
    ) -> Result<bool, Refusal> {
        let mut writer = self.store.blobs.create(blob)?;
        let (mut body, mut received, mut checked) = (pin!(body), 0, 0);
        while let Some(Ok(chunk)) = body.next().await {
            received += chunk.len() as u64;
            require(received <= bytes, ErrorCode::TooLarge)?;
            writer.write(&chunk).await?;
            if received - checked >= BYTES_BETWEEN_CHECKS {
                checked = received;
                let blob = blob.clone();
                if !self.store.read(move |db| db.is_arriving(&blob)).await? {
                    return Ok(false);
                }
            }
        }
        if received == bytes {
            writer.finish().await?;
        }
        Ok(received == bytes)
    }

    async fn download(&self, place: Place) -> Result<Option<Download>, Refusal> {
        let Some(upload) = self.store.read(move |db| db.upload(place)).await? else { return Ok(None) };
        let chunks = self.store.blobs.read(&upload.blob, upload.bytes).await?;
        Ok(chunks.map(|chunks| Download { bytes: upload.bytes, chunks }))
    }
}

impl Step<'_, '_> {
    pub(super) fn own_file(&self, id: FileId) -> Result<BlobName, Refusal> {
        let file = self.tx.upload(Place::File(id))?.filter(|file| file.owner == Some(self.caller.nick));
        Ok(file.ok_or(ErrorCode::UnknownFile)?.blob)
    }

    /// Tells whether the bytes are wanted.
    fn reserve(&mut self, blob: &BlobName, place: Place, bytes: u64) -> Result<bool, Refusal> {
        if !self.is_vacant(place)? {
            return Ok(false);
        }
        let lacking = self.room_lacking(place, bytes)?;
        if lacking > 0 {
            // This may be the retry of an upload that has stalled and not yet timed out.
            require(lacking <= self.tx.bytes_arriving_at(self.caller.nick, place)?, ErrorCode::Quota)?;
            self.tx.abandon_uploads_at(self.caller.nick, place)?;
        }
        self.tx.begin_upload(blob, self.caller.nick, place, bytes, self.now + UPLOAD_TIME)?;
        Ok(true)
    }

    /// Tells whether this upload is the one that takes the place.
    fn settle(&mut self, blob: &BlobName, place: Place, is_whole: bool) -> Result<bool, Refusal> {
        if !self.is_vacant(place)? {
            return Ok(false);
        }
        // Trying again is the cure, and this is the refusal that says so.
        require(is_whole && self.tx.is_arriving(blob)?, Refusal::overloaded())?;
        let expires_at = self.now + UNUSED_LIFETIME;
        match place {
            Place::File(_) => self.tx.finish_upload(blob, Some(expires_at))?,
            Place::Part(owner, id, _) => {
                self.tx.finish_upload(blob, None)?;
                self.tx.keep_transfer(owner, id, expires_at)?;
            }
        }
        Ok(true)
    }

    /// Refuses a place that the caller may not write to.
    fn is_vacant(&mut self, place: Place) -> Result<bool, Refusal> {
        if let Place::Part(_, id, _) = place {
            require(self.has_transfer(id)?, ErrorCode::NotFound)?;
        }
        let Some(present) = self.tx.upload(place)? else { return Ok(true) };
        require(present.owner == Some(self.caller.nick), Refusal::invalid("id")).and(Ok(false))
    }

    /// By how many bytes the upload would pass its limit.
    fn room_lacking(&self, place: Place, bytes: u64) -> Result<u64, Refusal> {
        let quota = self.relay.settings.quota_bytes;
        let (used, limit) = match place {
            Place::Part(owner, ..) => {
                (self.tx.transfer(owner)?.map_or(0, |open| open.bytes), limits::MAX_TRANSFER_BYTES)
            }
            Place::File(_) => {
                (self.account.file_bytes + self.tx.queued_bytes(&self.account)?, quota - quota / KEPT_FOR_MESSAGES)
            }
        };
        Ok((used + place.charge(bytes)).saturating_sub(limit))
    }

    fn has_transfer(&self, id: TransferId) -> Result<bool, Refusal> {
        Ok(self.tx.transfer(self.caller.nick)?.is_some_and(|open| open.id == id))
    }
}

impl Drop for Attempt {
    fn drop(&mut self) {
        // Should this fail, the reservation expires.
        if let Some(blob) = self.1.take() {
            self.0.store.write_unawaited(move |tx| tx.abandon_upload(blob));
        }
    }
}
