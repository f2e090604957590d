//! A server to test, and people to use it.

mod call;
mod data;
mod events;
mod person;
pub mod process;
pub mod push_service;
mod wire;

use std::{
    net::{SocketAddr, TcpStream},
    path::{Path, PathBuf},
    sync::{
        Arc, RwLock,
        atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::{Duration, Instant, SystemTime},
};

use bare_server::{HashCost, MemoryDatabase, Server, Settings, Storage};
pub use call::*;
pub use data::*;
pub use events::Events;
use futures_util::FutureExt;
pub use person::*;
pub use serde_json::{Value, json};
use tokio::{net::TcpListener, runtime::Runtime};

pub const SECOND: u64 = 1000;
pub const MINUTE: u64 = 60 * SECOND;
pub const HOUR: u64 = 60 * MINUTE;
pub const DAY: u64 = 24 * HOUR;
const PATIENCE: Duration = Duration::from_secs(120);
pub const START: u64 = 1_800_000_000_000;

#[derive(Clone)]
pub enum World {
    /// With the node that takes all calls, if a test has chosen one.
    InProcess(Arc<InProcess>, Option<usize>),
    At(SocketAddr),
}

pub struct InProcess {
    nodes: Vec<RwLock<Option<Server>>>,
    calls: AtomicUsize,
    settings: RwLock<Settings>,
    time: Arc<AtomicU64>,
    schema: Option<Schema>,
    /// Without one, every future must be ready when first polled.
    runtime: Option<Runtime>,
}

impl World {
    /// With open registration and no rate limits: in memory or, on PostgreSQL, two nodes that take calls in turn.
    pub fn new() -> Self {
        Self::with(|_| {})
    }

    pub fn with(adjust: impl FnOnce(&mut Settings)) -> Self {
        Self::start(2, on_postgres().then(Schema::new), adjust)
    }

    pub fn nodes(count: usize, adjust: impl FnOnce(&mut Settings)) -> Self {
        Self::start(count, Some(Schema::new()), adjust)
    }

    pub fn in_folder(folder: &Path) -> Self {
        Self::with(|settings| settings.storage = Storage::Folder(folder.into()))
    }

    pub fn keeping(data: &Data) -> Self {
        Self::start(2, None, |settings| settings.storage = data.storage())
    }

    fn start(nodes: usize, schema: Option<Schema>, adjust: impl FnOnce(&mut Settings)) -> Self {
        let time = Arc::new(AtomicU64::new(START));
        let clock = time.clone();
        let mut settings = Settings {
            open_registration: true,
            rate_limits: false,
            hash_cost: HashCost::TRIVIAL,
            clock: Arc::new(move || clock.load(SeqCst)),
            ..Settings::new(schema.as_ref().map_or_else(|| Storage::Memory(MemoryDatabase::default()), Schema::storage))
        };
        adjust(&mut settings);
        let has_threads = !matches!(settings.storage, Storage::Memory(_)) || settings.push.is_some();
        let runtime = (has_threads || settings.hash_cost != HashCost::TRIVIAL).then(|| Runtime::new().unwrap());
        // Each node has rate limits of its own.
        let nodes = if matches!(settings.storage, Storage::Postgres(_)) && !settings.rate_limits { nodes } else { 1 };
        let (nodes, calls) = ((0..nodes).map(|_| None.into()).collect(), 0.into());
        let local = InProcess { nodes, calls, settings: settings.into(), time, schema, runtime };
        let world = Self::InProcess(Arc::new(local), None);
        world.restart();
        world
    }

    /// On a socket, for as long as the runtime lives.
    pub fn serving(runtime: &Runtime, settings: Settings) -> Self {
        let settings = Settings { open_registration: true, hash_cost: HashCost::TRIVIAL, ..settings };
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap();
        runtime.spawn(runtime.block_on(Server::open(settings)).unwrap().serve(listener.into(), std::future::pending()));
        Self::At(address)
    }

    pub fn connect(&self) -> TcpStream {
        let Self::At(address) = self else { panic!("only on a socket") };
        let socket = TcpStream::connect(address).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket
    }

    pub fn limited() -> Self {
        Self::with(|settings| settings.rate_limits = true)
    }

    fn local(&self) -> &InProcess {
        let Self::InProcess(local, _) = self else { panic!("only in process") };
        local
    }

    pub fn on(&self, node: usize) -> Self {
        let Self::InProcess(local, _) = self else { panic!("only in process") };
        Self::InProcess(local.clone(), Some(node))
    }

    /// Unless a test has chosen a node.
    fn or_on(&self, node: usize) -> Self {
        if let Self::InProcess(_, None) = self { self.on(node % self.local().nodes.len()) } else { self.clone() }
    }

    pub fn schema(&self) -> &Schema {
        self.local().schema.as_ref().expect("only on PostgreSQL")
    }

    pub fn run<T>(&self, future: impl Future<Output = T>) -> T {
        match &self.local().runtime {
            Some(runtime) => runtime.block_on(async { tokio::time::timeout(PATIENCE, future).await.unwrap() }),
            None => future.now_or_never().expect("in memory, nothing waits"),
        }
    }

    pub fn server<T>(&self, act: impl AsyncFnOnce(&Server) -> T) -> T {
        let Self::InProcess(local, node) = self else { panic!("only in process") };
        self.run(act(local.nodes[node.unwrap_or(0)].read().unwrap().as_ref().unwrap()))
    }

    /// Waits until no node has anything left to tell, to hear or to read.
    pub fn settle(&self) {
        let nodes = self.local().nodes.len();
        (0..2 * nodes - 1).for_each(|turn| self.on(turn % nodes).server(async |server| server.settle().await));
    }

    /// As after a crash: the old server saves nothing on its way out.
    pub fn restart(&self) {
        self.restart_with(|_| {});
    }

    pub fn restart_with(&self, adjust: impl FnOnce(&mut Settings)) {
        adjust(&mut self.local().settings.write().unwrap());
        (0..self.local().nodes.len()).for_each(|node| self.restart_node(node));
    }

    pub fn restart_node(&self, node: usize) {
        let mut server = self.local().nodes[node].write().unwrap();
        *server = None;
        *server = Some(self.run(Server::open(self.local().settings.read().unwrap().clone())).unwrap());
    }

    /// Returns the refusal that a change then gets.
    pub fn refuse_writes(&self, refuse: bool) -> &'static str {
        if let Storage::Memory(database) = &self.local().settings.read().unwrap().storage {
            database.refuse_writes(refuse);
            return "500 internal";
        }
        self.schema().refuse_writes(refuse);
        "503 overloaded"
    }

    pub fn now(&self) -> u64 {
        match self {
            Self::InProcess(local, _) => local.time.load(SeqCst),
            Self::At(_) => SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64,
        }
    }

    /// Moves the clock and runs the upkeep.
    pub fn pass(&self, milliseconds: u64) {
        self.local().time.fetch_add(milliseconds, SeqCst);
        (0..self.local().nodes.len()).for_each(|node| self.on(node).server(async |server| server.tick().await));
    }

    pub fn waiting_envelopes(&self) -> usize {
        self.server(async |server| server.waiting_envelopes().await.unwrap())
    }
}

pub fn merged(mut object: Value, changes: Value) -> Value {
    object.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    object
}

/// One member of each object in a list.
pub fn each(list: &Value, member: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[member].clone()).collect()
}

/// Folders are left out.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file()).collect()
}

#[track_caller]
pub fn until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "the condition never held");
        thread::sleep(Duration::from_millis(5));
    }
}
