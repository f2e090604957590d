//! The rows of files, of history transfers and of their parts. Removing a row discards its blob.

use std::collections::HashSet;

use bare_protocol::{FileId, Nick, TransferId};

use super::{BlobName, Db, Fault, Tx, column::Params};

/// What an upload is addressed by.
#[derive(Clone, Copy)]
pub enum Place {
    File(FileId),
    /// Each account has transfer ids of its own.
    Part(Nick, TransferId, u32),
}

/// An upload that has arrived whole.
pub struct Upload {
    pub blob: BlobName,
    pub owner: Option<Nick>,
    pub bytes: u64,
}

pub struct Transfer {
    pub id: TransferId,
    pub bytes: u64,
}

/// What a file counts for at least, since even an empty one takes a block of the disk and a row.
const LEAST_FILE_BYTES: u64 = 4096;

impl Place {
    /// What an upload of this size counts for against its limit.
    pub fn charge(self, bytes: u64) -> u64 {
        if let Self::File(_) = self { bytes.max(LEAST_FILE_BYTES) } else { bytes }
    }

    fn columns(self) -> (String, i64) {
        match self {
            Self::File(id) => (id.to_string(), -1),
            Self::Part(_, id, part) => (id.to_string(), part.into()),
        }
    }
}

impl Db<'_> {
    pub fn upload(self, place: Place) -> Result<Option<Upload>, Fault> {
        let (id, part) = place.columns();
        let select = "SELECT blob, owner, bytes FROM uploads WHERE id = ? AND part = ? AND stage > 0";
        let rows: Vec<_> = self.all(select, &[&id, &part])?;
        let mut uploads = rows.into_iter().map(|(blob, owner, bytes)| Upload { blob, owner, bytes });
        Ok(uploads.find(|upload| if let Place::Part(owner, ..) = place { upload.owner == Some(owner) } else { true }))
    }

    pub fn is_arriving(self, blob: &BlobName) -> Result<bool, Fault> {
        self.exists("SELECT 1 FROM uploads WHERE blob = ? AND stage = 0", &[blob])
    }

    /// The room that [`Tx::abandon_uploads_at`] would free.
    pub fn bytes_arriving_at(self, owner: Nick, place: Place) -> Result<u64, Fault> {
        let (id, part) = place.columns();
        let select = "SELECT bytes FROM uploads WHERE id = ? AND part = ? AND owner = ? AND stage = 0";
        Ok(self.all::<_, Vec<_>>(select, &[&id, &part, &owner])?.into_iter().map(|bytes| place.charge(bytes)).sum())
    }

    pub fn transfer(self, owner: Nick) -> Result<Option<Transfer>, Fault> {
        let row = self.first("SELECT id, bytes FROM transfers WHERE owner = ?", &[&owner])?;
        Ok(row.map(|(id, bytes)| Transfer { id, bytes }))
    }

    pub(super) fn file_bytes(self, owner: Nick) -> Result<u64, Fault> {
        let sum = "SELECT CAST(sum(CASE WHEN bytes < ?1 THEN ?1 ELSE bytes END) AS BIGINT) FROM uploads
                   WHERE owner = ?2 AND part = -1";
        Ok(self.first::<Option<u64>>(sum, &[&LEAST_FILE_BYTES, &owner])?.flatten().unwrap_or(0))
    }

    pub(super) fn stored_blobs(self) -> Result<HashSet<BlobName>, Fault> {
        self.all("SELECT blob FROM uploads WHERE stage > 0", &[])
    }
}

impl Tx<'_> {
    /// From here on its bytes count for its owner or its transfer.
    pub fn begin_upload(
        &mut self,
        blob: &BlobName,
        owner: Nick,
        place: Place,
        bytes: u64,
        expires_at: u64,
    ) -> Result<(), Fault> {
        let (id, part) = place.columns();
        match place {
            Place::File(_) => self.account_changes(owner),
            Place::Part(..) => self.run("UPDATE transfers SET bytes = bytes + ? WHERE owner = ?", &[&bytes, &owner])?,
        }
        self.run(
            "INSERT INTO uploads (blob, owner, id, part, bytes, stage, expires_at) VALUES (?, ?, ?, ?, ?, 0, ?)",
            &[blob, &owner, &id, &part, &bytes, &expires_at],
        )
    }

    pub fn finish_upload(&mut self, blob: &BlobName, expires_at: Option<u64>) -> Result<(), Fault> {
        self.run("UPDATE uploads SET stage = 1, expires_at = ? WHERE blob = ?", &[&expires_at, blob])
    }

    /// Does nothing if it was finished.
    pub fn abandon_upload(&mut self, blob: BlobName) -> Result<(), Fault> {
        self.remove_uploads("blob = ? AND stage = 0", &[&blob])?;
        if !self.exists("SELECT 1 FROM uploads WHERE blob = ?", &[&blob])? {
            self.discard(blob);
        }
        Ok(())
    }

    pub fn abandon_uploads_at(&mut self, owner: Nick, place: Place) -> Result<(), Fault> {
        let (id, part) = place.columns();
        self.remove_uploads("id = ? AND part = ? AND owner = ? AND stage = 0", &[&id, &part, &owner])
    }

    pub(super) fn abandon_all_uploads(&mut self) -> Result<(), Fault> {
        self.remove_uploads("stage = 0", &[])
    }

    pub fn mark_sent(&mut self, blob: &BlobName, expires_at: u64) -> Result<(), Fault> {
        self.run("UPDATE uploads SET stage = 2, expires_at = ? WHERE blob = ?", &[&expires_at, blob])
    }

    pub fn remove_unsent_file(&mut self, owner: Nick, id: FileId) -> Result<(), Fault> {
        self.remove_uploads("id = ? AND part = -1 AND owner = ? AND stage < 2", &[&id, &owner])
    }

    /// Opens it, or renews it if it is open. The owner must have no other.
    pub fn keep_transfer(&mut self, owner: Nick, id: TransferId, expires_at: u64) -> Result<(), Fault> {
        let upsert = "INSERT INTO transfers (owner, id, bytes, expires_at) VALUES (?1, ?2, 0, ?3)
                      ON CONFLICT (owner) DO UPDATE SET expires_at = ?3";
        self.run(upsert, &[&owner, &id, &expires_at])
    }

    pub fn remove_transfer(&mut self, owner: Nick) -> Result<(), Fault> {
        self.run("DELETE FROM transfers WHERE owner = ?", &[&owner])?;
        self.remove_uploads("owner = ? AND part >= 0", &[&owner])
    }

    /// Files that were sent stay for their readers, as nobody's.
    pub fn disown_uploads(&mut self, owner: Nick) -> Result<(), Fault> {
        self.remove_transfer(owner)?;
        self.remove_uploads("owner = ? AND stage < 2", &[&owner])?;
        self.run("UPDATE uploads SET owner = NULL WHERE owner = ?", &[&owner])
    }

    pub fn expire_uploads(&mut self, now: u64) -> Result<(), Fault> {
        let owners: Vec<Nick> = self.all("SELECT owner FROM transfers WHERE expires_at <= ?", &[&now])?;
        owners.into_iter().try_for_each(|owner| self.remove_transfer(owner))?;
        self.remove_uploads("expires_at <= ?", &[&now])
    }

    fn remove_uploads(&mut self, condition: &'static str, params: Params) -> Result<(), Fault> {
        let delete = format!("DELETE FROM uploads WHERE {condition} RETURNING blob, owner, part >= 0, bytes");
        for (blob, owner, is_part, bytes) in self.run_returning::<(_, Option<Nick>, _, u64)>(&delete, params)? {
            if is_part {
                self.run("UPDATE transfers SET bytes = bytes - ? WHERE owner = ?", &[&bytes, &owner])?;
            } else if let Some(owner) = owner {
                self.account_changes(owner);
            }
            self.discard(blob);
        }
        Ok(())
    }

    fn discard(&mut self, name: BlobName) {
        let blobs = self.memory.blobs.clone();
        self.after_commit(move || blobs.discard(name));
    }
}
