//! What the device keeps, written once over [`Database`].
//!
//! A [`Reader`] is a read transaction and an [`Edit`] a writing one. Every decision is made inside the transaction
//! that acts on it, so any number of tabs may write at once. `docs/storage.md` describes the layout.

mod account;
mod ahead;
mod archive;
mod database;
mod edit;
mod files;
mod inbound;
mod keys;
mod known_ids;
mod memory;
mod open_chat;
mod outbox;
mod own_notes;
mod page;
mod pages;
pub mod record;
mod rooms;
mod stretches;
mod timeline;

use std::rc::Rc;

pub use archive::Excerpt;
use bare_protocol::ChatId;
pub use database::{Access, Database, End, FORMAT_VERSION, Pending, Span, Table, Transaction, Write};
pub use edit::Edit;
pub use memory::MemoryDatabase;
pub use outbox::Sealed;
pub use page::Page;
pub use rooms::Occasion;
use serde::{Serialize, de::DeserializeOwned};
pub use stretches::Stretch;
pub use timeline::Timeline;

use crate::{Result, model::Chat};

type Row = Option<(String, Vec<u8>)>;

pub struct Store {
    database: Box<dyn Database>,
    on_damage: Rc<dyn Fn()>,
}

impl Store {
    /// `on_damage` is called whenever something stored cannot be read and is passed over.
    pub fn new(database: Box<dyn Database>, on_damage: Rc<dyn Fn()>) -> Self {
        Self { database, on_damage }
    }

    pub fn database(&self) -> &dyn Database {
        &*self.database
    }

    pub fn read(&self) -> impl Future<Output = Result<Reader>> {
        self.begin(Access::Read)
    }

    async fn begin(&self, access: Access) -> Result<Reader> {
        Ok(Reader { transaction: self.database.begin(access).await?.into(), on_damage: self.on_damage.clone() })
    }
}

#[derive(Clone)]
pub struct Reader {
    transaction: Rc<dyn Transaction>,
    on_damage: Rc<dyn Fn()>,
}

impl Reader {
    pub fn chats(&self) -> impl Future<Output = Result<Vec<Chat>>> {
        self.records(Table::Chats, Span::under("", ""), u32::MAX)
    }

    /// A chat that nothing has happened in has a blank record.
    pub fn chat(&self, id: ChatId) -> Pending<Chat> {
        let (this, bytes) = (self.clone(), self.transaction.get(Table::Chats, &id.to_string()));
        Box::pin(async move { Ok(bytes.await?.and_then(|bytes| this.parse(&bytes)).unwrap_or_else(|| Chat::new(id))) })
    }

    /// The key and value at one end of a span. The value is asked for only once this is polled.
    fn row_at(&self, table: Table, span: Span, end: End) -> Pending<Row> {
        let (this, key) = (self.clone(), self.transaction.seek(table, span, end));
        Box::pin(async move {
            let Some(key) = key.await? else { return Ok(None) };
            this.row(table, key).await
        })
    }

    fn row(&self, table: Table, key: String) -> Pending<Row> {
        let bytes = self.transaction.get(table, &key);
        Box::pin(async { Ok(bytes.await?.map(|bytes| (key, bytes))) })
    }

    async fn record<T: DeserializeOwned>(&self, table: Table, key: &str) -> Result<Option<T>> {
        Ok(self.transaction.get(table, key).await?.and_then(|bytes| self.parse(&bytes)))
    }

    async fn records<T: DeserializeOwned>(&self, table: Table, span: Span, limit: u32) -> Result<Vec<T>> {
        Ok(self.transaction.values(table, span, limit).await?.iter().filter_map(|bytes| self.parse(bytes)).collect())
    }

    fn parse<T: DeserializeOwned>(&self, bytes: &[u8]) -> Option<T> {
        let record = record::decode(bytes);
        if record.is_none() {
            self.report_damage();
        }
        record
    }

    fn report_damage(&self) {
        (self.on_damage)();
    }
}

impl Write {
    fn record(table: Table, key: String, record: &impl Serialize) -> Self {
        Self::Put(table, key, record::encode(record))
    }

    /// Keeps damaged bytes that are about to be replaced, for whoever may recover them.
    fn set_aside(table: Table, key: &str, bytes: Vec<u8>) -> Self {
        Self::Put(Table::Meta, format!("damaged|{}|{key}", table.name()), bytes)
    }
}
