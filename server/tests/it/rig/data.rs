//! Where a test's server keeps its data. With `BARE_TEST_DATABASE_URL` set, that is PostgreSQL, unless a test names a
//! folder.

use std::{
    env,
    ffi::OsString,
    path::Path,
    process::Command,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
};

use bare_server::Storage;
use tempfile::{TempDir, tempdir};
use tokio::runtime::Runtime;
use tokio_postgres::{Client, NoTls, SimpleQueryMessage};

use super::files_in;

const URL: &str = "BARE_TEST_DATABASE_URL";

pub fn on_postgres() -> bool {
    env::var_os(URL).is_some()
}

pub enum Data {
    Folder(TempDir),
    Postgres(Box<Schema>),
}

impl Data {
    pub fn new() -> Self {
        if on_postgres() { Self::Postgres(Schema::new().into()) } else { Self::Folder(tempdir().unwrap()) }
    }

    pub fn storage(&self) -> Storage {
        match self {
            Self::Folder(folder) => Storage::Folder(folder.path().into()),
            Self::Postgres(schema) => schema.storage(),
        }
    }

    /// How many uploads take up room, whole or not.
    pub fn blobs(&self) -> usize {
        match self {
            Self::Folder(folder) => files_in(&folder.path().join("bare.uploads")).len(),
            Self::Postgres(schema) => schema.sql("SELECT blob FROM uploads UNION SELECT blob FROM chunks").len(),
        }
    }
}

/// What the binary can be pointed at.
pub trait Flags {
    fn flags(&self) -> [OsString; 2];
}

impl Flags for Path {
    fn flags(&self) -> [OsString; 2] {
        ["--data".into(), self.into()]
    }
}

/// A database's URL.
impl Flags for str {
    fn flags(&self) -> [OsString; 2] {
        ["--database-url".into(), self.into()]
    }
}

impl Flags for Data {
    fn flags(&self) -> [OsString; 2] {
        match self {
            Self::Folder(folder) => folder.path().flags(),
            Self::Postgres(schema) => schema.url.flags(),
        }
    }
}

/// An empty part of the shared database, and a connection to it.
pub struct Schema {
    pub url: String,
    client: Client,
    runtime: Runtime,
    refuses_writes: AtomicBool,
}

impl Schema {
    pub fn new() -> Self {
        let shared = env::var(URL).expect("this test needs PostgreSQL: run scripts/test postgres");
        let name = format!("test_{}", getrandom::u64().unwrap());
        let url = format!("{shared}?options=-csearch_path%3D{name}&application_name={name}");
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let (client, connection) = runtime.block_on(tokio_postgres::connect(&url, NoTls)).unwrap();
        runtime.spawn(connection);
        let schema = Self { url, client, runtime, refuses_writes: false.into() };
        schema.sql(&format!("CREATE SCHEMA {name}"));
        schema
    }

    pub fn storage(&self) -> Storage {
        Storage::Postgres(self.url.parse().unwrap())
    }

    /// The first column of each row.
    pub fn sql(&self, sql: &str) -> Vec<String> {
        let replies = self.runtime.block_on(self.client.simple_query(sql)).unwrap();
        let first = |reply| if let SimpleQueryMessage::Row(row) = reply { row.get(0).map(String::from) } else { None };
        replies.into_iter().filter_map(first).collect()
    }

    /// A commit that tells the nodes anything, or that empties a queue, fails at its very end.
    pub fn refuse_writes(&self, refuse: bool) {
        match (self.refuses_writes.swap(refuse, SeqCst), refuse) {
            (false, true) => self.sql(
                "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'refused'; END $$;
                 CREATE TRIGGER refuse AFTER INSERT ON journal EXECUTE FUNCTION refuse();
                 CREATE TRIGGER refuse AFTER DELETE ON deliveries EXECUTE FUNCTION refuse()",
            ),
            (true, false) => self.sql("DROP FUNCTION refuse CASCADE"),
            _ => return,
        };
    }
}

/// A PostgreSQL of a test's own.
pub struct Cluster {
    pub folder: TempDir,
}

impl Cluster {
    pub fn new() -> Self {
        Self { folder: tempdir().unwrap() }
    }

    /// Returns its URL.
    pub fn start(&self, settings: &[&str]) -> String {
        let output = self.script("start").args(settings).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    /// As in a crash.
    pub fn stop(&self) {
        assert!(self.script("stop").status().unwrap().success());
    }

    fn script(&self, action: &str) -> Command {
        let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/postgres"));
        command.arg(action).arg(self.folder.path());
        command
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let _ = self.script("stop").output();
    }
}
