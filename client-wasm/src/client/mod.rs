//! The client as an application sees it: one tab of one device.
//!
//! `driver` performs the engine's effects, and `changes` spreads each commit to the views, the engine and the other
//! tabs. The remaining files hold, by subject, what people ask for and what the chores do.

mod accounts;
mod ahead;
mod api;
mod archive;
mod changes;
mod chats;
mod devices;
mod driver;
mod files;
mod keys;
mod membership;
mod people;
mod reading;
mod receiving;
mod rooms;
mod search;
mod sending;
mod session;
mod stream;
mod tasks;
mod transfer;
pub mod typed;
pub mod view;
mod window;

use std::{
    cell::{Cell, RefCell},
    ops::Deref,
    rc::{Rc, Weak},
};

pub use archive::{Export, Import};
use bare_protocol::{ChatId, MessageId, Nick};
pub use files::NewFile;
use futures_util::lock::Mutex;
pub use search::Search;
use session::Session;
pub use window::Window;

use crate::{
    Code, Map, Result, Set,
    crypto::random,
    engine::{Engine, Input},
    host::Host,
    model::{Chat, KeptKeys},
    store::{Database, Edit, Reader, Store},
};

/// Is told of everything that an application can watch.
pub type Observer = Rc<dyn Fn(view::Update)>;

/// Clones are the same client.
#[derive(Clone)]
pub struct Client(Rc<Shared>);

pub struct Shared {
    /// The base URL, without a trailing slash.
    server: String,
    host: Rc<dyn Host>,
    store: Store,
    observer: RefCell<Option<Observer>>,
    engine: RefCell<Engine>,
    driver: driver::Driver,
    tasks: tasks::Tasks,
    session: RefCell<Option<Rc<Session>>>,
    next_reload: Cell<Option<tasks::Tether>>,
    /// The newest record of every chat that this tab has heard of. For a moment, one may be ahead of the stored one.
    chats: RefCell<Map<ChatId, Chat>>,
    /// No greater id was known when this tab last looked or wrote. `None` until it has looked.
    greatest_id: Cell<Option<MessageId>>,
    windows: RefCell<Vec<Weak<window::Watch>>>,
    /// People whose key has been compared with the server's since the stream opened.
    compared: RefCell<Set<Nick>>,
    /// Held while rooms are fetched or stored, so that a search for a key can wait for the work under way.
    rooms_in_hand: Mutex<()>,
    /// One is held while a stored key is fetched, so that the keys of hundreds of chats do not all come at once.
    key_lanes: [Mutex<()>; 16],
    /// Agreed here, and waiting for their chat's next message to be stored.
    keys_to_keep: RefCell<Map<ChatId, KeptKeys>>,
    /// The uptime at which a history transfer last changed.
    transfer_moved_at: Cell<u64>,
    reports_messages: Cell<bool>,
    closed: Cell<bool>,
}

impl Deref for Client {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Client {
    /// Nothing happens until [`open`](Self::open).
    pub fn new(server: String, host: Rc<dyn Host>, database: Box<dyn Database>, observer: Observer) -> Self {
        Self(Rc::new_cyclic(|this: &Weak<Shared>| {
            let this = this.clone();
            let on_damage =
                move || this.upgrade().map_or((), |it| Self(it).handle(Input::Fault(Code::StorageDamaged.into())));
            Shared {
                server,
                store: Store::new(database, Rc::new(on_damage)),
                observer: RefCell::new(Some(observer)),
                engine: RefCell::new(Engine::new(u64::from_le_bytes(random(&*host)))),
                host,
                driver: driver::Driver::default(),
                tasks: tasks::Tasks::default(),
                session: RefCell::default(),
                next_reload: Cell::default(),
                chats: RefCell::default(),
                greatest_id: Cell::default(),
                windows: RefCell::default(),
                compared: RefCell::default(),
                rooms_in_hand: Mutex::new(()),
                key_lanes: Default::default(),
                keys_to_keep: RefCell::default(),
                transfer_moved_at: Cell::new(0),
                reports_messages: Cell::new(false),
                closed: Cell::new(false),
            }
        }))
    }

    /// Shows what is stored and, if someone is signed in, joins the other tabs. Needs no network.
    pub async fn open(&self) -> Result<()> {
        self.store.database().open().await?;
        self.load_session().await
    }

    /// Releases the stream, the lock and the database. Stopping anywhere is safe, as a crash is.
    pub fn close(&self) {
        self.observer.take();
        self.handle(Input::Login(None));
        self.closed.set(true);
        self.tasks.cancel_all();
        self.session.take();
        self.chats.take();
        self.store.database().close();
    }

    /// Whether the observer is given each new message. It is not by default, to spare a backlog the work.
    pub fn report_messages(&self, wanted: bool) {
        self.reports_messages.set(wanted);
    }

    /// Draws the consequences of a failure that is about more than one call.
    pub async fn heeding<T>(&self, result: Result<T>) -> Result<T> {
        if result.as_ref().is_err_and(|error| matches!(error.code, Code::Erased | Code::ReloadRequired)) {
            self.reload_session().await;
        }
        result
    }

    fn show(&self, update: view::Update) {
        let observer = self.observer.borrow().clone();
        if let Some(observer) = observer {
            observer(update);
        }
    }

    async fn read(&self) -> Result<Reader> {
        self.session()?;
        self.store.read().await
    }

    async fn edit(&self) -> Result<Box<Edit>> {
        self.store.edit(&self.session()?.account).await
    }

    /// Unix milliseconds on the server's clock, as far as we know it.
    fn server_time(&self) -> u64 {
        self.host.wall_clock().saturating_add_signed(self.engine.borrow().status().clock_offset)
    }

    fn random<const N: usize>(&self) -> [u8; N] {
        random(&*self.host)
    }
}
