//! The format of the database: its version is the number of migrations applied.

use rusqlite::Connection;

use crate::DataError;

const MIGRATIONS: &[&str] = &[
    include_str!("../../../migrations/sqlite/0001_initial.sql"),
    include_str!("../../../migrations/sqlite/0002_uploads.sql"),
];

/// Reads the format version, and refuses one that this build does not know.
pub fn version(connection: &Connection) -> Result<usize, DataError> {
    let found = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if found > MIGRATIONS.len() {
        return Err(DataError::NewerFormat { found, known: MIGRATIONS.len() });
    }
    Ok(found)
}

pub fn migrate(connection: &mut Connection) -> Result<(), DataError> {
    connection.set_prepared_statement_cache_capacity(128);
    for (applied, migration) in MIGRATIONS.iter().enumerate().skip(version(connection)?) {
        let transaction = connection.transaction()?;
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", applied + 1)?;
        transaction.commit()?;
    }
    Ok(())
}
