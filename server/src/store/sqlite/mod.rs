//! SQLite, for one node: in a folder, or in memory for tests.

pub mod backup;
pub mod blob_folder;
mod files;
mod index;
mod memory;
pub mod queue;
pub mod schema;

use std::path::Path;

use parking_lot::Mutex;
use rusqlite::{
    Connection, OpenFlags, ToSql,
    types::{Assign, ValueRef},
};

use self::index::Index;
pub use self::{
    blob_folder::BlobFolder,
    files::{Files, open_private},
    memory::{InMemory, MemoryDatabase},
};
use super::{
    Db, Fault,
    column::Value,
    database::{Job, Query, Transaction},
    writer::Writer,
};
use crate::DataError;

/// Rows that each commit tidies in passing. Under a light load that keeps up, and no send waits for a step of tidying.
const TIDIED_PER_COMMIT: usize = 4;

/// A connection, and the index of its queues.
#[derive(Clone, Copy)]
struct Sqlite<'a> {
    connection: &'a Connection,
    index: &'a Mutex<Index>,
}

impl Sqlite<'_> {
    fn commit(self, writer: &mut Writer, jobs: impl IntoIterator<Item = Job>) {
        let commit = |_: &_| {
            self.tidy(TIDIED_PER_COMMIT)?;
            self.execute("COMMIT", []).map(|()| self.index.lock().commit())
        };
        if let Err(fault) = self.execute("BEGIN", []).and_then(|()| writer.commit(&self, jobs, commit)) {
            log::error!("a commit failed: {fault}");
            // SQLite may have rolled back already.
            let _ = self.execute("ROLLBACK", []);
            self.index.lock().roll_back();
        }
    }

    fn read(self, query: Query) {
        match self.connection.unchecked_transaction() {
            Ok(_snapshot) => query(&self),
            Err(fault) => log::error!("a read failed: {fault}"),
        }
    }

    fn execute(self, sql: &str, params: impl rusqlite::Params) -> Result<(), Fault> {
        Ok(self.connection.prepare_cached(sql)?.execute(params).map(drop)?)
    }
}

/// Reads a data folder's tables, whether or not a server is using it. The queues look empty.
pub fn inspect<T>(folder: &Path, query: impl FnOnce(Db) -> Result<T, Fault>) -> Result<T, DataError> {
    Ok(query(Db(&Sqlite { connection: &open_existing(folder)?, index: &Mutex::default() }))?)
}

pub fn open_existing(folder: &Path) -> Result<Connection, DataError> {
    let file = folder.join(files::DATABASE);
    if !file.try_exists()? {
        return Err(DataError::Empty);
    }
    let connection = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    schema::version(&connection)?;
    Ok(connection)
}

pub fn each_row(
    connection: &Connection,
    sql: &str,
    params: Vec<Value>,
    mut take: impl FnMut(Vec<Value>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut statement = connection.prepare_cached(sql)?;
    let columns = statement.column_count();
    let mut rows = statement.query(rusqlite::params_from_iter(params))?;
    while let Some(row) = rows.next()? {
        take((0..columns).map(|column| value(row.get_ref(column)?)).collect::<Result<_, _>>()?)?;
    }
    Ok(())
}

fn value(column: ValueRef) -> Result<Value, Fault> {
    Ok(match column {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => Value::Integer(number),
        ValueRef::Blob(bytes) => Value::Blob(bytes.into()),
        other => Value::Text(other.as_str().map_err(rusqlite::Error::from)?.into()),
    })
}

impl ToSql for Value {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Null => rusqlite::types::Null.to_sql(column),
            Self::Integer(number) => number.to_sql(column),
            Self::Text(text) => text.to_sql(column),
            Self::Blob(bytes) => bytes.to_sql(column),
        }
    }
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        Self(error.to_string())
    }
}

impl From<rusqlite::Error> for DataError {
    fn from(error: rusqlite::Error) -> Self {
        Fault::from(error).into()
    }
}
