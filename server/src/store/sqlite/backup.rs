//! Making a new data folder out of a server's data.

use std::{
    fs::{self, File},
    io::{self, ErrorKind},
    path::Path,
};

use rusqlite::Connection;

use super::{
    blob_folder::BLOBS,
    files::{DATABASE, create_private_folder, open_private, sync_folder},
    open_existing,
};
use crate::DataError;

pub fn back_up(folder: &Path, destination: &Path) -> Result<(), DataError> {
    let connection = open_existing(folder)?;
    create_folder(destination, |database, blobs| {
        connection.execute("VACUUM INTO CAST(? AS TEXT)", [database.as_os_str().as_encoded_bytes()])?;
        copy_blobs(&Connection::open(database)?, &folder.join(BLOBS), blobs)
    })
}

/// `fill` gets an empty file for the database, and the folder for blobs, each of which it syncs.
pub fn create_folder(folder: &Path, fill: impl FnOnce(&Path, &Path) -> Result<(), DataError>) -> Result<(), DataError> {
    if fs::read_dir(folder).is_ok_and(|mut files| files.next().is_some()) {
        return Err(io::Error::new(ErrorKind::AlreadyExists, "the destination is not empty; name a new folder").into());
    }
    // Under another name until it is whole, so that a copy which was cut short cannot pass for a backup.
    let (copy, partial) = (open_private(folder, "partial")?, std::path::absolute(folder.join("partial"))?);
    let blobs = folder.join(BLOBS);
    create_private_folder(&blobs)?;
    fill(&partial, &blobs)?;
    copy.sync_all()?;
    sync_folder(&blobs)?;
    fs::rename(partial, folder.join(DATABASE))?;
    Ok(sync_folder(folder)?)
}

/// A blob never changes. One that has gone since the database was copied counts in the copy as never finished.
fn copy_blobs(copy: &Connection, from: &Path, to: &Path) -> Result<(), DataError> {
    if !copy.table_exists(None::<&str>, "uploads")? {
        return Ok(());
    }
    let mut select = copy.prepare("SELECT blob FROM uploads WHERE stage > 0")?;
    for blob in select.query_map([], |row| row.get(0))?.collect::<Result<Vec<String>, _>>()? {
        match File::open(from.join(&blob)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                copy.execute("UPDATE uploads SET stage = 0 WHERE blob = ?", [&blob])?;
            }
            original => {
                let mut file = open_private(to, &blob)?;
                io::copy(&mut original?, &mut file)?;
                file.sync_all()?;
            }
        }
    }
    Ok(())
}
