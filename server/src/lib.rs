//! The relay of the Bare messenger. It holds accounts, rooms, wrapped keys and a queue of ciphertext for each device.
//!
//! `listen`, `https` and `http` carry requests to the rules in `relay`, which keep their state in `store` and reach connected
//! devices through `hub` and absent ones through `push`.
//!
//! On [`Storage::Memory`], with [`HashCost::TRIVIAL`] and a clock of its own, a test runs the real rules with no
//! socket, thread or runtime, and every future below is ready when first polled:
//!
//! ```
//! use bare_server::{Body, HashCost, MemoryDatabase, Request, Server, Settings, Storage};
//! use futures_util::FutureExt;
//!
//! let server = Server::open(Settings {
//!     clock: std::sync::Arc::new(|| 1_800_000_000_000),
//!     hash_cost: HashCost::TRIVIAL,
//!     ..Settings::new(Storage::Memory(MemoryDatabase::default()))
//! });
//! let server = server.now_or_never().unwrap()?;
//! let request = Request::get("/api/me").body(Body::empty())?;
//! let response = server.respond(request, [192, 0, 2, 1].into()).now_or_never().unwrap();
//! assert_eq!(response.status(), 401);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod credentials;
mod data_error;
mod http;
mod https;
mod hub;
mod limits;
mod listen;
mod mailbox;
mod metrics;
mod notice;
mod orders;
mod peers;
mod push;
mod refusal;
mod relay;
mod settings;
mod store;

use std::{net::IpAddr, sync::Arc};

pub use axum::{
    body::Body,
    http::{Request, Response},
};
use bare_protocol::{Bytes, DeviceId, Nick};

#[cfg(feature = "postgres")]
pub use self::store::{DatabaseUrl, move_to_postgres};
pub use self::{
    credentials::HashCost,
    data_error::DataError,
    https::{Acme, Https},
    listen::Listeners,
    orders::Order,
    push::PushSettings,
    settings::{Clock, Settings},
    store::{MemoryDatabase, Storage, UserSummary, back_up, read_invite, read_users},
};
use self::{http::Http, relay::Relay, store::Seq};

/// A server on its data. Dropping it ends its streams and, like a crash, saves nothing more.
pub struct Server {
    relay: Arc<Relay>,
    http: Arc<Http>,
}

impl Server {
    /// Opens the data, bringing its format up to date, and does the first sweep.
    pub async fn open(settings: Settings) -> Result<Self, DataError> {
        let relay = Relay::open(settings).await?;
        relay.tick().await;
        Ok(Self { http: Arc::new(Http::new(relay.clone())), relay })
    }

    /// Answers one request from the TCP peer at this address.
    pub async fn respond(&self, request: Request<Body>, peer: IpAddr) -> Response<Body> {
        self.http.respond(request, peer).await
    }

    /// Does what has come due by the clock: pings, retention and erasure. [`serve`](Self::serve) calls it every second.
    pub async fn tick(&self) {
        self.relay.tick().await;
    }

    /// The code that registering needs, unless registration is open. `None` if the database cannot be read.
    pub async fn invite(&self) -> Option<String> {
        self.relay.invite().await.ok()
    }

    /// Whether anyone has an account. `None` if the database cannot be read.
    pub async fn has_accounts(&self) -> Option<bool> {
        self.relay.store.read(|db| db.has_accounts()).await.ok()
    }

    /// How many envelopes wait for a device of this account or, without one, in the account's own queue. `None` if
    /// there is no such queue.
    pub async fn queue_depth(&self, nick: Nick, device: Option<DeviceId>) -> Option<usize> {
        let account = self.relay.store.read(move |db| db.load_account(nick)).await.ok()??;
        let queue = device.map_or(Some(account.own_queue()), |id| account.queue_of(id))?;
        self.relay.store.read(move |db| db.queue_len(queue, Seq::MAX)).await.ok()
    }

    /// How many envelopes wait in any queue. `None` if the database cannot be read.
    pub async fn waiting_envelopes(&self) -> Option<usize> {
        Some(self.relay.store.read(|db| db.depth()).await.ok()?.envelopes)
    }

    /// Waits until this node has heard of every change so far, and is reading nothing. For tests.
    pub async fn settle(&self) {
        self.relay.store.settle().await;
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.relay.hub.shut_down(self.relay.now());
    }
}

fn random<const N: usize>() -> Bytes<N> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system gives random bytes");
    Bytes(bytes)
}
