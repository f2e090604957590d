//! What an operator reads from a server's data, whether or not it is running.

use std::path::Path;

use bare_protocol::Nick;

#[cfg(feature = "postgres")]
use super::postgres;
use super::{Db, Fault, INVITE, Storage, sqlite};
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
pub fn read_users(storage: &Storage) -> Result<Vec<UserSummary>, DataError> {
    let select = "SELECT nick, accounts.created_at, count(queue), max(last_seen) FROM accounts
                  LEFT JOIN devices USING (nick) WHERE credential IS NOT NULL GROUP BY number ORDER BY nick";
    let rows: Vec<_> = inspect(storage, |db| db.all(select, &[]))?;
    let user = |(nick, created_at, devices, last_seen)| UserSummary { nick, created_at, devices, last_seen };
    Ok(rows.into_iter().map(user).collect())
}

/// The code that registering needs.
pub fn read_invite(storage: &Storage) -> Result<String, DataError> {
    inspect(storage, |db| db.secret(INVITE))?.ok_or(DataError::Empty)
}

/// Copies one committed state, with its uploads, into a new data folder.
pub fn back_up(storage: &Storage, destination: &Path) -> Result<(), DataError> {
    match storage {
        Storage::Folder(folder) => sqlite::backup::back_up(folder, destination),
        #[cfg(feature = "postgres")]
        Storage::Postgres(url) => postgres::back_up(url, destination),
        Storage::Memory(_) => Err(DataError::Empty),
    }
}

fn inspect<T: Send>(storage: &Storage, query: impl FnOnce(Db) -> Result<T, Fault> + Send) -> Result<T, DataError> {
    match storage {
        Storage::Folder(folder) => sqlite::inspect(folder, query),
        #[cfg(feature = "postgres")]
        Storage::Postgres(url) => postgres::inspect(url, query),
        Storage::Memory(_) => Err(DataError::Empty),
    }
}
