//! The rows of files, of history transfers and of their parts. Removing a row discards its blob.

use std::collections::HashSet;

use bare_protocol::{FileId, Nick, TransferId};
use rusqlite::{Params, params};

use super::{
    BlobName, Db, Fault, Tx,
    column::{Text, text},
};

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
pub const LEAST_FILE_BYTES: u64 = 4096;

impl Place {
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
        let owner = if let Place::Part(owner, ..) = place { Some(Text(owner)) } else { None };
        let select = "SELECT blob, owner, bytes FROM uploads
                      WHERE id = ?1 AND part = ?2 AND stage > 0 AND (?3 IS NULL OR owner = ?3)";
        self.first(select, (id, part, owner), |row| {
            let owner = row.get::<_, Option<Text<Nick>>>(1)?.map(|owner| owner.0);
            Ok(Upload { blob: BlobName(row.get(0)?), owner, bytes: row.get(2)? })
        })
    }

    pub fn is_arriving(self, blob: &BlobName) -> Result<bool, Fault> {
        self.exists("SELECT 1 FROM uploads WHERE blob = ? AND stage = 0", [&blob.0])
    }

    pub fn transfer(self, owner: Nick) -> Result<Option<Transfer>, Fault> {
        self.first("SELECT id, bytes FROM transfers WHERE owner = ?", [Text(owner)], |row| {
            Ok(Transfer { id: text(row, 0)?, bytes: row.get(1)? })
        })
    }

    /// Arriving files too.
    pub(super) fn file_bytes(self, owner: Nick) -> Result<u64, Fault> {
        let sum = "SELECT coalesce(sum(max(bytes, ?)), 0) FROM uploads WHERE owner = ? AND part = -1";
        Ok(self.first(sum, (LEAST_FILE_BYTES, Text(owner)), |row| row.get(0))?.unwrap_or(0))
    }

    pub(super) fn stored_blobs(self) -> Result<HashSet<BlobName>, Fault> {
        self.all("SELECT blob FROM uploads WHERE stage > 0", [], |row| row.get(0).map(BlobName))
    }

    /// Returns the blob and owner of each row that the condition picks.
    pub(super) fn delete_uploads(
        self,
        condition: &str,
        params: impl Params,
    ) -> Result<Vec<(BlobName, Option<Nick>)>, Fault> {
        let delete = format!("DELETE FROM uploads WHERE {condition} RETURNING blob, owner, part >= 0, bytes");
        let rows: Vec<(String, Option<Text<Nick>>, bool, u64)> = self.all(&delete, params, |row| row.try_into())?;
        for (_, owner, _, bytes) in rows.iter().filter(|(_, _, is_part, _)| *is_part) {
            self.run("UPDATE transfers SET bytes = bytes - ? WHERE owner = ?", (bytes, owner))?;
        }
        Ok(rows.into_iter().map(|(blob, owner, ..)| (BlobName(blob), owner.map(|owner| owner.0))).collect())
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
            Place::File(_) => drop(self.memory.accounts.remove(&owner)),
            Place::Part(..) => {
                self.run("UPDATE transfers SET bytes = bytes + ? WHERE owner = ?", (bytes, Text(owner)))?
            }
        }
        self.run(
            "INSERT INTO uploads (blob, owner, id, part, bytes, stage, expires_at) VALUES (?, ?, ?, ?, ?, 0, ?)",
            params![blob.0, Text(owner), id, part, bytes, expires_at],
        )
    }

    pub fn finish_upload(&mut self, blob: &BlobName, expires_at: Option<u64>) -> Result<(), Fault> {
        self.run("UPDATE uploads SET stage = 1, expires_at = ? WHERE blob = ?", (expires_at, &blob.0))
    }

    /// Does nothing if it was finished.
    pub fn abandon_upload(&mut self, blob: BlobName) -> Result<(), Fault> {
        self.remove_uploads("blob = ? AND stage = 0", [&blob.0])?;
        if !self.exists("SELECT 1 FROM uploads WHERE blob = ?", [&blob.0])? {
            self.discard(vec![blob]);
        }
        Ok(())
    }

    pub fn abandon_uploads_at(&mut self, owner: Nick, place: Place) -> Result<(), Fault> {
        let (id, part) = place.columns();
        self.remove_uploads("id = ? AND part = ? AND owner = ? AND stage = 0", (id, part, Text(owner)))
    }

    pub fn mark_sent(&mut self, blob: &BlobName, expires_at: u64) -> Result<(), Fault> {
        self.run("UPDATE uploads SET stage = 2, expires_at = ? WHERE blob = ?", (expires_at, &blob.0))
    }

    pub fn remove_unsent_file(&mut self, owner: Nick, id: FileId) -> Result<(), Fault> {
        self.remove_uploads("id = ? AND part = -1 AND owner = ? AND stage < 2", (Text(id), Text(owner)))
    }

    /// Opens it, or renews it if it is open. The owner must have no other.
    pub fn keep_transfer(&mut self, owner: Nick, id: TransferId, expires_at: u64) -> Result<(), Fault> {
        let upsert = "INSERT INTO transfers (owner, id, bytes, expires_at) VALUES (?1, ?2, 0, ?3)
                      ON CONFLICT DO UPDATE SET expires_at = ?3";
        self.run(upsert, (Text(owner), Text(id), expires_at))
    }

    pub fn remove_transfer(&mut self, owner: Nick) -> Result<(), Fault> {
        self.run("DELETE FROM transfers WHERE owner = ?", [Text(owner)])?;
        self.remove_uploads("owner = ? AND part >= 0", [Text(owner)])
    }

    /// Files that were sent stay for their readers, as nobody's.
    pub fn disown_uploads(&mut self, owner: Nick) -> Result<(), Fault> {
        self.remove_transfer(owner)?;
        self.remove_uploads("owner = ? AND stage < 2", [Text(owner)])?;
        self.run("UPDATE uploads SET owner = NULL WHERE owner = ?", [Text(owner)])
    }

    pub fn expire_uploads(&mut self, now: u64) -> Result<(), Fault> {
        let owners: Vec<Nick> =
            self.all("SELECT owner FROM transfers WHERE expires_at <= ?", [now], |row| text(row, 0))?;
        owners.into_iter().try_for_each(|owner| self.remove_transfer(owner))?;
        self.remove_uploads("expires_at <= ?", [now])
    }

    fn remove_uploads(&mut self, condition: &str, params: impl Params) -> Result<(), Fault> {
        let (blobs, owners): (_, HashSet<_>) = self.delete_uploads(condition, params)?.into_iter().unzip();
        for owner in owners.into_iter().flatten() {
            self.memory.accounts.remove(&owner);
        }
        self.discard(blobs);
        Ok(())
    }

    fn discard(&mut self, names: Vec<BlobName>) {
        let blobs = self.memory.blobs.clone();
        self.after_commit(move || blobs.discard(names));
    }
}
