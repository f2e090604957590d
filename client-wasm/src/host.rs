//! Everything that the client needs from its surroundings, apart from the database.

use std::{cell::Cell, rc::Rc};

use async_trait::async_trait;
use futures_util::future::LocalBoxFuture;

use crate::{Result, crypto::Entropy};

/// A browser, or the simulation. Dropping a future cancels what it was doing.
#[async_trait(?Send)]
pub trait Host: Entropy {
    /// Milliseconds since any fixed moment. Never goes back, whatever the person does to the clock.
    fn uptime(&self) -> u64;
    /// The device's idea of Unix milliseconds.
    fn wall_clock(&self) -> u64;
    /// Such as "Firefox on Linux".
    fn device_name(&self) -> String;
    /// Runs `task` once the caller has returned.
    fn spawn(&self, task: LocalBoxFuture<'static, ()>);
    /// With 0, only lets everything else that is waiting run first.
    async fn sleep(&self, milliseconds: u64);
    /// Resolves at the reply's headers. Fails with `network`.
    async fn fetch(&self, request: Request) -> Result<Box<dyn Reply>>;
    /// Waits for the lock that this device's tabs share, or takes it from its holder.
    async fn lock(&self, steal: bool) -> Lease;
    /// Reaches the other tabs as [`Signal::Broadcast`].
    fn broadcast(&self, message: &[u8]);
}

/// Holds the lock until it is dropped. Resolves if the lock is stolen.
pub type Lease = LocalBoxFuture<'static, ()>;

pub struct Request {
    pub method: &'static str,
    pub url: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: Option<String>,
    /// In place of `body`.
    pub upload: Option<Upload>,
    /// The reply is endless or large, and no cache should try to keep it.
    pub uncached: bool,
}

pub struct Upload {
    pub bytes: Vec<u8>,
    /// The host counts here how many have left.
    pub sent: Rc<Cell<usize>>,
}

#[async_trait(?Send)]
pub trait Reply {
    fn status(&self) -> u16;
    fn header(&self, name: &str) -> Option<String>;
    /// The next bytes of the body, or `None` at its end.
    async fn chunk(&mut self) -> Result<Option<Vec<u8>>>;
}

/// What the host tells the client unasked.
#[derive(Clone, Debug)]
pub enum Signal {
    /// Going offline is also just tried, since a server on this machine or network may still be there.
    NetworkChanged,
    Visible(bool),
    /// The page's script is about to stop for a while, or has started again.
    Frozen(bool),
    Broadcast(Vec<u8>),
    /// Someone else is deleting or upgrading the database.
    DatabaseGone,
}
