//! A server to test, and people to use it.

mod events;
mod person;
pub mod process;
pub mod push_service;
mod wire;

use std::{
    net::{IpAddr, SocketAddr, TcpStream},
    path::{Path, PathBuf},
    sync::{
        Arc, RwLock,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
    thread,
    time::{Duration, Instant, SystemTime},
};

use bare_server::{Body, HashCost, MemoryDatabase, Request, Response, Server, Settings, Storage};
pub use events::Events;
use futures_util::FutureExt;
use http_body_util::BodyExt;
use hyper::HeaderMap;
pub use person::*;
pub use serde_json::{Value, json};
use tokio::{net::TcpListener, runtime::Runtime};

pub const SECOND: u64 = 1000;
pub const MINUTE: u64 = 60 * SECOND;
pub const HOUR: u64 = 60 * MINUTE;
pub const DAY: u64 = 24 * HOUR;
pub const START: u64 = 1_800_000_000_000;

#[derive(Clone)]
pub enum World {
    InProcess(Arc<InProcess>),
    At(SocketAddr),
}

pub struct InProcess {
    server: RwLock<Option<Server>>,
    settings: RwLock<Settings>,
    time: Arc<AtomicU64>,
    /// Without one, every future must be ready when first polled.
    runtime: Option<Runtime>,
}

impl World {
    /// In memory, with open registration and no rate limits.
    pub fn new() -> Self {
        Self::with(|_| {})
    }

    pub fn with(adjust: impl FnOnce(&mut Settings)) -> Self {
        let time = Arc::new(AtomicU64::new(START));
        let clock = time.clone();
        let mut settings = Settings {
            open_registration: true,
            rate_limits: false,
            hash_cost: HashCost::TRIVIAL,
            clock: Arc::new(move || clock.load(SeqCst)),
            ..Settings::new(Storage::Memory(MemoryDatabase::default()))
        };
        adjust(&mut settings);
        let has_threads = matches!(settings.storage, Storage::Folder(_)) || settings.push.is_some();
        let runtime = (has_threads || settings.hash_cost != HashCost::TRIVIAL).then(|| Runtime::new().unwrap());
        let world =
            Self::InProcess(Arc::new(InProcess { server: None.into(), settings: settings.into(), time, runtime }));
        world.restart();
        world
    }

    pub fn in_folder(folder: &Path) -> Self {
        Self::with(|settings| settings.storage = Storage::Folder(folder.into()))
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
        socket.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        socket
    }

    pub fn limited() -> Self {
        Self::with(|settings| settings.rate_limits = true)
    }

    fn local(&self) -> &InProcess {
        let Self::InProcess(local) = self else { panic!("only in process") };
        local
    }

    pub fn run<T>(&self, future: impl Future<Output = T>) -> T {
        match &self.local().runtime {
            Some(runtime) => runtime.block_on(future),
            None => future.now_or_never().expect("in memory, nothing waits"),
        }
    }

    pub fn server<T>(&self, act: impl AsyncFnOnce(&Server) -> T) -> T {
        self.run(act(self.local().server.read().unwrap().as_ref().unwrap()))
    }

    /// As after a crash: the old server saves nothing on its way out.
    pub fn restart(&self) {
        self.restart_with(|_| {});
    }

    pub fn restart_with(&self, adjust: impl FnOnce(&mut Settings)) {
        let (mut server, mut settings) = (self.local().server.write().unwrap(), self.local().settings.write().unwrap());
        *server = None;
        adjust(&mut settings);
        *server = Some(self.run(Server::open(settings.clone())).unwrap());
    }

    pub fn refuse_writes(&self, refuse: bool) {
        let Storage::Memory(database) = &self.local().settings.read().unwrap().storage else {
            panic!("only in memory")
        };
        database.refuse_writes(refuse);
    }

    pub fn now(&self) -> u64 {
        match self {
            Self::InProcess(local) => local.time.load(SeqCst),
            Self::At(_) => SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64,
        }
    }

    /// Moves the clock and runs the upkeep.
    pub fn pass(&self, milliseconds: u64) {
        self.local().time.fetch_add(milliseconds, SeqCst);
        self.server(async |server| server.tick().await);
    }

    pub fn waiting_envelopes(&self) -> usize {
        self.server(async |server| server.waiting_envelopes())
    }

    /// A request by nobody. `route` is a method and a path.
    pub fn call(&self, route: &str) -> Call {
        let (method, path) = route.split_once(' ').unwrap();
        let request = Request::builder().method(method).uri(path).body(Vec::new()).unwrap();
        Call { world: self.clone(), request, peer: [192, 0, 2, 1].into() }
    }
}

#[must_use]
pub struct Call {
    world: World,
    pub request: Request<Vec<u8>>,
    peer: IpAddr,
}

impl Call {
    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.request.headers_mut().insert(name, value.parse().unwrap());
        self
    }

    pub fn without(mut self, header: &str) -> Self {
        self.request.headers_mut().remove(header);
        self
    }

    pub fn peer(self, address: &str) -> Self {
        Self { peer: address.parse().unwrap(), ..self }
    }

    pub fn bytes(mut self, body: impl Into<Vec<u8>>) -> Self {
        *self.request.body_mut() = body.into();
        self
    }

    pub fn json(self, body: &Value) -> Reply {
        self.bytes(body.to_string()).go()
    }

    pub fn go(self) -> Reply {
        self.try_go().unwrap()
    }

    pub fn try_go(self) -> std::io::Result<Reply> {
        let world = self.world.clone();
        let (head, body) = match world {
            World::At(address) => wire::exchange(address, self.request)?,
            World::InProcess(_) => self.respond().map(|body| world.run(body.collect()).unwrap().to_bytes().to_vec()),
        }
        .into_parts();
        let body = serde_json::from_slice(&body).unwrap_or_else(|_| String::from_utf8(body).unwrap().into());
        Ok(Reply { status: head.status.as_u16(), headers: head.headers, body })
    }

    pub fn stream(self) -> Events {
        match self.world.clone() {
            World::At(address) => Events::on_socket(wire::open_stream(address, self.request)),
            world => Events::in_process(world, self.respond()),
        }
    }

    fn respond(self) -> Response<Body> {
        self.world.server(async |server| server.respond(self.request.map(Body::from), self.peer).await)
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Reply {
    #[track_caller]
    pub fn is(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        self.body
    }

    /// `expected` is like `403 not_owner` or `400 invalid(keyId)`.
    #[track_caller]
    pub fn refused(self, expected: &str) -> Self {
        let field = self.body["field"].as_str().map(|field| format!("({field})")).unwrap_or_default();
        assert_eq!(format!("{} {}{field}", self.status, self.body["error"].as_str().unwrap_or("-")), expected);
        self
    }
}

/// Starts from a body with many faults and mends one at a time: each step names the refusal, then what mends it.
#[track_caller]
pub fn refusals_in_order(mut body: Value, steps: &[(&str, Value)], call: impl Fn(&Value) -> Reply) -> Reply {
    for (refusal, mend) in steps {
        call(&body).refused(refusal);
        body = merged(body, mend.clone());
    }
    call(&body)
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
        assert!(start.elapsed() < Duration::from_secs(120), "the condition never held");
        thread::sleep(Duration::from_millis(5));
    }
}
