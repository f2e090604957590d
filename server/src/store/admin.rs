//! What an operator reads from a data folder, whether or not a server is using it.

use std::{
    fs::{self, File},
    io::{self, ErrorKind},
    path::Path,
};

use bare_protocol::Nick;
use rusqlite::{Connection, OpenFlags};

use super::{
    Db, INVITE,
    blobs::{BLOBS, sync_folder},
    column::text,
    files::{DATABASE, create_private_folder, open_private},
    schema,
};
use crate::DataError;

/// An account, as its operator sees it. Times are Unix milliseconds.
pub struct UserSummary {
    /// Its name.
    pub nick: Nick,
    /// When it was registered.
    pub created_at: u64,
    /// How many devices it has.
    pub devices: u64,
    /// When any of them was last connected.
    pub last_seen: Option<u64>,
}

/// The accounts that have not been deleted, by nick.
pub fn read_users(folder: &Path) -> Result<Vec<UserSummary>, DataError> {
    let select =
        "SELECT nick, accounts.created_at, count(queue), max(last_seen) FROM accounts LEFT JOIN devices USING (nick)
                  WHERE credential IS NOT NULL GROUP BY nick ORDER BY nick";
    Ok(Db(&open_existing(folder)?).all(select, [], |row| {
        Ok(UserSummary { nick: text(row, 0)?, created_at: row.get(1)?, devices: row.get(2)?, last_seen: row.get(3)? })
    })?)
}

/// The code that registering needs.
pub fn read_invite(folder: &Path) -> Result<String, DataError> {
    Db(&open_existing(folder)?).secret(INVITE)?.ok_or(DataError::Empty)
}

/// Copies one committed state, with its uploads, into a new data folder.
pub fn back_up(folder: &Path, destination: &Path) -> Result<(), DataError> {
    let connection = open_existing(folder)?;
    if fs::read_dir(destination).is_ok_and(|mut files| files.next().is_some()) {
        return Err(io::Error::new(ErrorKind::AlreadyExists, "the destination is not empty; name a new folder").into());
    }
    // Under another name until it is whole, so that a copy which was cut short cannot pass for a backup.
    let (copy, partial) = (open_private(destination, "partial")?, std::path::absolute(destination.join("partial"))?);
    connection.execute("VACUUM INTO CAST(? AS TEXT)", [partial.as_os_str().as_encoded_bytes()])?;
    copy_blobs(&Connection::open(&partial)?, &folder.join(BLOBS), &destination.join(BLOBS))?;
    copy.sync_all()?;
    fs::rename(partial, destination.join(DATABASE))?;
    Ok(sync_folder(destination)?)
}

/// A blob never changes. One that has gone since the database was copied goes from the copy too.
fn copy_blobs(copy: &Connection, from: &Path, to: &Path) -> Result<(), DataError> {
    if !copy.table_exists(None::<&str>, "uploads")? {
        return Ok(());
    }
    create_private_folder(to)?;
    for blob in Db(copy).stored_blobs()? {
        match File::open(from.join(&blob.0)) {
            Err(error) if error.kind() == ErrorKind::NotFound => drop(Db(copy).delete_uploads("blob = ?", [&blob.0])?),
            original => {
                let mut file = open_private(to, &blob.0)?;
                io::copy(&mut original?, &mut file)?;
                file.sync_all()?;
            }
        }
    }
    Ok(sync_folder(to)?)
}

fn open_existing(folder: &Path) -> Result<Connection, DataError> {
    let file = folder.join(DATABASE);
    if !file.try_exists()? {
        return Err(DataError::Empty);
    }
    let connection = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    schema::version(&connection)?;
    Ok(connection)
}
