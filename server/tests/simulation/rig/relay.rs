//! The real server, in this process and on the virtual clock.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    net::Ipv4Addr,
    sync::Arc,
};

use bare_client::host::Request;
use bare_protocol::{DeviceId, Nick};
use bare_server::{Body, HashCost, MemoryDatabase, Response, Server, Settings, Storage};
use futures_util::FutureExt;
use http_body_util::BodyExt;

use super::runtime;
use crate::checks::Ledger;

pub const URL: &str = "https://bare.test";
const EPOCH: u64 = 1_800_000_000_000;

/// The true time in Unix milliseconds, which the server keeps.
pub fn server_time() -> u64 {
    EPOCH + runtime::now()
}

pub struct Relay {
    pub disk: MemoryDatabase,
    pub ledger: Ledger,
    /// When it last started.
    pub started: Cell<u64>,
    settings: Settings,
    server: RefCell<Option<Server>>,
    /// Whose each `Authorization` header is.
    logins: RefCell<HashMap<String, Nick>>,
    requests: Cell<u32>,
}

pub struct Answer {
    /// Its body is there only if it is the stream.
    pub response: Response<Body>,
    pub body: Option<Vec<u8>>,
}

impl Relay {
    pub fn new(configure: impl FnOnce(&mut Settings)) -> Self {
        let disk = MemoryDatabase::default();
        let mut settings = Settings {
            open_registration: true,
            clock: Arc::new(server_time),
            hash_cost: HashCost::TRIVIAL,
            ..Settings::new(Storage::Memory(disk.clone()))
        };
        configure(&mut settings);
        let (ledger, started, server, logins, requests) = Default::default();
        let relay = Self { disk, settings, ledger, started, server, logins, requests };
        relay.start();
        relay
    }

    /// Does nothing if it is running.
    pub fn start(&self) {
        self.server.borrow_mut().get_or_insert_with(|| {
            self.disk.refuse_writes(false);
            self.started.set(runtime::now());
            at_once(Server::open(self.settings.clone())).expect("the server opens its own database")
        });
    }

    pub fn kill(&self) {
        runtime::note(format_args!("the server is killed"));
        self.server.take();
    }

    pub fn tick(&self) {
        self.server.borrow().iter().for_each(|server| at_once(server.tick()));
    }

    /// How many envelopes wait for a device, or in the account's own queue. `None` while the server is down, or
    /// has no such queue.
    pub fn queue(&self, nick: Nick, device: Option<DeviceId>) -> Option<usize> {
        at_once(self.server.borrow().as_ref()?.queue_depth(nick, device))
    }

    pub fn add_login(&self, authorization: String, nick: Nick) {
        self.logins.borrow_mut().insert(authorization, nick);
    }

    /// `None` while the server is down.
    pub fn answer(&self, request: &Request) -> Option<Answer> {
        let mut head = bare_server::Request::builder().method(request.method).uri(&request.url);
        for (name, value) in &request.headers {
            head = head.header(*name, value);
        }
        let http = head.body(Body::from(payload(request).to_vec())).unwrap();
        // An address for each request, so that setting up a world never meets the limits on signing in.
        let address = Ipv4Addr::from_bits(self.requests.replace(self.requests.get() + 1)).into();
        let mut response = at_once(self.server.borrow().as_ref()?.respond(http, address));
        if route(request).starts_with("GET events") && response.status().is_success() {
            return Some(Answer { response, body: None });
        }
        let body = Vec::from(at_once(response.body_mut().collect()).unwrap().to_bytes());
        let caller = header(request, "authorization").and_then(|login| self.logins.borrow().get(login).copied());
        if let Some(caller) = caller.filter(|_| response.status().is_success()) {
            self.ledger.observe(caller, request, &body);
        }
        Some(Answer { response, body: Some(body) })
    }
}

pub fn header<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    request.headers.iter().find(|(other, _)| *other == name).map(|(_, value)| value.as_str())
}

/// Its body or its upload.
pub fn payload(request: &Request) -> &[u8] {
    request.upload.as_ref().map_or(request.body.as_deref().unwrap_or_default().as_bytes(), |upload| &upload.bytes)
}

/// Such as `POST messages`.
pub fn route(request: &Request) -> String {
    [request.method, " ", request.url.split_once("/api/").expect("a client calls only the API").1].concat()
}

/// For work on memory alone, which never has to wait.
pub fn at_once<T>(future: impl Future<Output = T>) -> T {
    future.now_or_never().expect("nothing in memory waits")
}
