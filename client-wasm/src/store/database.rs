//! The small key-value interface that the store is written over. IndexedDB and memory implement it.

use futures_util::future::LocalBoxFuture;

use crate::{Result, crypto::Secrets};

/// The version of everything stored. `docs/storage.md` says when it must rise.
pub const FORMAT_VERSION: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Table {
    Meta,
    Chats,
    Timelines,
    Ids,
    Outbox,
    Unreadable,
    Peers,
    RoomKeys,
    Links,
    Files,
}

impl Table {
    pub const ALL: [Self; 10] = [
        Self::Meta,
        Self::Chats,
        Self::Timelines,
        Self::Ids,
        Self::Outbox,
        Self::Unreadable,
        Self::Peers,
        Self::RoomKeys,
        Self::Links,
        Self::Files,
    ];

    pub fn name(self) -> &'static str {
        ["meta", "chats", "timelines", "ids", "outbox", "unreadable", "peers", "room_keys", "links", "files"]
            [self as usize]
    }
}

/// The keys from `start` up to, but without, `end`. Keys are ASCII below `~`.
#[derive(Clone, Debug)]
pub struct Span {
    pub start: String,
    pub end: String,
}

impl Span {
    /// The keys with this prefix whose rest is at least `from`.
    pub fn under(prefix: &str, from: &str) -> Self {
        Self { start: [prefix, from].concat(), end: [prefix, "~"].concat() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    First,
    Last,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

pub enum Write {
    Put(Table, String, Vec<u8>),
    Delete(Table, String),
    Clear(Table),
    Secrets(Secrets),
}

/// A request that is already under way, so several cost one round trip. It may be dropped.
pub type Pending<T> = LocalBoxFuture<'static, Result<T>>;

pub trait Database {
    /// Connects, creating the database if need be. Nothing else revives one that was destroyed.
    fn open(&self) -> Pending<()>;
    /// Transactions take effect in the order in which they began.
    fn begin(&self, access: Access) -> Pending<Box<dyn Transaction>>;
    /// Deletes the database. `begin` then fails with `Erased`.
    fn destroy(&self) -> Pending<()>;
    fn close(&self);
}

/// It ends as soon as its owner awaits anything but its own requests.
pub trait Transaction {
    fn get(&self, table: Table, key: &str) -> Pending<Option<Vec<u8>>>;
    /// The key at one end of a span.
    fn seek(&self, table: Table, span: Span, end: End) -> Pending<Option<String>>;
    /// The first `limit` values of a span.
    fn values(&self, table: Table, span: Span, limit: u32) -> Pending<Vec<Vec<u8>>>;
    fn keys(&self, table: Table, span: Span) -> Pending<Vec<String>>;
    fn secrets(&self) -> Pending<Option<Secrets>>;
    /// Applies all of `writes` or none. Succeeds only once they would survive a power cut.
    ///
    /// Writes come all at once, so a transaction that is given up half way has written nothing.
    fn commit(&self, writes: Vec<Write>) -> Pending<()>;
}
