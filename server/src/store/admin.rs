//! What an operator reads from a data folder, whether or not a server is using it.

use std::{
    fs,
    io::{self, ErrorKind},
    path::Path,
};

use rusqlite::{Connection, OpenFlags};

use super::{
    Db, INVITE,
    files::{DATABASE, open_private},
    schema,
};
use crate::DataError;

/// The code that registering needs.
pub fn read_invite(folder: &Path) -> Result<String, DataError> {
    Db(&open_existing(folder)?).secret(INVITE)?.ok_or(DataError::Empty)
}

/// Copies one committed state into a new data folder.
pub fn back_up(folder: &Path, destination: &Path) -> Result<(), DataError> {
    let connection = open_existing(folder)?;
    if fs::read_dir(destination).is_ok_and(|mut files| files.next().is_some()) {
        return Err(io::Error::new(ErrorKind::AlreadyExists, "the destination is not empty; name a new folder").into());
    }
    // Under another name until it is whole, so that a copy which was cut short cannot pass for a backup.
    let (copy, partial) = (open_private(destination, "partial")?, std::path::absolute(destination.join("partial"))?);
    connection.execute("VACUUM INTO CAST(? AS TEXT)", [partial.as_os_str().as_encoded_bytes()])?;
    copy.sync_all()?;
    Ok(fs::rename(partial, destination.join(DATABASE))?)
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
