//! The connection to IndexedDB: opening it, opening it again after a fault, and letting go for other tabs.
//!
//! rexie creates, upgrades and deletes the database. Transactions use a connection of our own, because rexie cannot
//! ask for strict durability, and reports an aborted transaction as done.

use std::{
    cell::{Cell, RefCell, RefMut},
    rc::Rc,
};

use futures_channel::oneshot;
use futures_util::{
    future::{Either, select},
    lock::Mutex,
};
use gloo_timers::future::TimeoutFuture;
use js_sys::{Function, Promise};
use rexie::{ObjectStore, Rexie};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{IdbDatabase, IdbFactory, IdbTransaction};

use super::transaction::{IndexedTransaction, storage_error};
use crate::{
    Code, Result,
    js::{Listeners, deferred, member},
    store::{Access, Database, FORMAT_VERSION, Pending, Table, Transaction},
};

/// Opening can also simply never answer.
const PATIENCE: u32 = 4800;

#[derive(Clone)]
pub struct IndexedDb(Rc<State>);

struct State {
    name: String,
    connection: RefCell<Option<Connection>>,
    connecting: Mutex<()>,
    closed: Cell<bool>,
    running: RefCell<Vec<IdbTransaction>>,
    /// While the page is frozen: a promise of its thawing, and the function that resolves it.
    thaw: RefCell<Option<(Promise, Function)>>,
    on_gone: RefCell<Option<Box<dyn Fn()>>>,
}

struct Connection {
    database: IdbDatabase,
    listeners: Listeners,
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.database.close();
    }
}

impl IndexedDb {
    pub fn new(name: &str) -> Self {
        Self(Rc::new(State {
            name: name.into(),
            connection: RefCell::default(),
            connecting: Mutex::new(()),
            closed: Cell::new(false),
            running: RefCell::default(),
            thaw: RefCell::default(),
            on_gone: RefCell::default(),
        }))
    }

    /// `callback` learns that someone else is deleting or upgrading the database.
    pub fn on_gone(&self, callback: Box<dyn Fn()>) {
        self.0.on_gone.replace(Some(callback));
    }

    /// A frozen page gets no events, so its transactions would never end and its connection never yield to a deletion
    /// or an upgrade. Either would block every other tab.
    pub fn set_frozen(&self, frozen: bool) {
        if frozen {
            self.0.thaw.borrow_mut().get_or_insert_with(deferred);
            self.0.running.take().iter().for_each(|transaction| _ = transaction.abort());
            self.disconnect();
        } else if let Some((_, resolve)) = self.0.thaw.take() {
            _ = resolve.call0(&JsValue::NULL);
        }
    }

    pub(super) fn running(&self) -> RefMut<'_, Vec<IdbTransaction>> {
        self.0.running.borrow_mut()
    }

    /// After a fault the connection may be useless, so the next transaction makes a new one.
    pub(super) fn disconnect(&self) {
        self.0.connection.take();
    }

    fn connected(&self) -> Option<IdbDatabase> {
        self.0.connection.borrow().as_ref().map(|connection| connection.database.clone())
    }

    async fn connect(&self, create: bool) -> Result<IdbDatabase> {
        let _alone = self.0.connecting.lock().await;
        if let Some(database) = self.connected() {
            return Ok(database);
        }
        let name = self.0.name.clone();
        let connection = patiently(Box::pin(async move {
            if let Some(connection) = open_existing(&name).await? {
                return Ok(connection);
            }
            if create {
                create_or_upgrade(&name).await?;
            }
            open_existing(&name).await?.ok_or(Code::Erased.into())
        }));
        if self.0.closed.get() {
            return Err(Code::Closed.into());
        }
        let connection = connection.await?;
        for event in ["versionchange", "close"] {
            let this = self.clone();
            connection.listeners.add(&connection.database, event, Box::new(move |_| this.let_go()));
        }
        self.0.connection.replace(Some(connection).filter(|_| !self.0.closed.get()));
        self.connected().ok_or(Code::Closed.into())
    }

    fn let_go(&self) {
        self.disconnect();
        self.0.on_gone.borrow().iter().for_each(|callback| callback());
    }
}

impl Database for IndexedDb {
    fn open(&self) -> Pending<()> {
        let this = self.clone();
        Box::pin(async move { this.connect(true).await.map(drop) })
    }

    fn begin(&self, access: Access) -> Pending<Box<dyn Transaction>> {
        let this = self.clone();
        Box::pin(async move {
            let thaw = this.0.thaw.borrow().clone();
            if let Some((thawed, _)) = thaw {
                _ = JsFuture::from(thawed).await;
            }
            match this.connected().map(|database| IndexedTransaction::begin(&this, &database, access)) {
                Some(Ok(transaction)) => Ok(transaction),
                _ => IndexedTransaction::begin(&this, &this.connect(false).await?, access),
            }
        })
    }

    fn destroy(&self) -> Pending<()> {
        self.disconnect();
        let name = self.0.name.clone();
        patiently(Box::pin(async move { Rexie::delete(&name).await.map_err(|_| Code::StorageUnavailable.into()) }))
    }

    fn close(&self) {
        self.0.closed.set(true);
        self.0.on_gone.take();
        self.disconnect();
    }
}

/// The schema. An upgrade deletes every store that is not listed here.
async fn create_or_upgrade(name: &str) -> Result<()> {
    let builder = Rexie::builder(name).version(FORMAT_VERSION);
    let builder =
        Table::ALL.iter().fold(builder, |builder, table| builder.add_object_store(ObjectStore::new(table.name())));
    builder.build().await.map(Rexie::close).map_err(|_| Code::StorageUnavailable.into())
}

/// `None` if the database is missing or of an earlier version. It is then left as it was.
async fn open_existing(name: &str) -> Result<Option<Connection>> {
    let factory = js_sys::Reflect::get(&js_sys::global(), &"indexedDB".into()).map_err(storage_error)?;
    let request = factory.unchecked_into::<IdbFactory>().open_with_u32(name, FORMAT_VERSION).map_err(storage_error)?;
    let (listeners, (ended, end)) = (Listeners::default(), deferred());
    let upgrading = request.clone();
    listeners.add(
        &request,
        "upgradeneeded",
        Box::new(move |_| _ = upgrading.transaction().map(|upgrade| upgrade.abort())),
    );
    request.set_onsuccess(Some(&end));
    request.set_onerror(Some(&end));
    let event = JsFuture::from(ended).await.map_err(storage_error)?;
    // Firefox would otherwise report the error as uncaught.
    event.unchecked_ref::<web_sys::Event>().prevent_default();
    match request.error().map_err(storage_error)? {
        Some(error) if error.name() == "AbortError" => Ok(None),
        Some(error) => Err(storage_error(error.into())),
        None => Ok(Some(Connection {
            database: member(&request, "result").unchecked_into(),
            listeners: Listeners::default(),
        })),
    }
}

/// Stops waiting for `work` but lets it finish, since a rexie future must not be dropped.
fn patiently<T: 'static>(work: Pending<T>) -> Pending<T> {
    Box::pin(async {
        let (sender, result) = oneshot::channel();
        spawn_local(async { _ = sender.send(work.await) });
        match select(result, TimeoutFuture::new(PATIENCE)).await {
            Either::Left((Ok(result), _)) => result,
            _ => Err(Code::StorageUnavailable.into()),
        }
    })
}
