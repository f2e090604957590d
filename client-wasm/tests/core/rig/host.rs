//! Enough of a host for a client that only reads and writes its store.

use std::{future::pending, rc::Rc};

use async_trait::async_trait;
use bare_client::{
    Code, Result,
    client::Client,
    crypto::Entropy,
    host::{Host, Lease, Reply, Request},
    store::Database,
};
use futures_util::future::LocalBoxFuture;

/// It has no network and no time, and runs nothing in the background.
struct Idle;

pub async fn idle_client(server: &str, database: Box<dyn Database>) -> Client {
    let client = Client::new(server.into(), Rc::new(Idle), database, Rc::new(drop));
    client.open().await.unwrap();
    client
}

impl Entropy for Idle {
    fn fill(&self, bytes: &mut [u8]) {
        bytes.fill(9);
    }
}

#[async_trait(?Send)]
impl Host for Idle {
    fn uptime(&self) -> u64 {
        0
    }

    fn wall_clock(&self) -> u64 {
        0
    }

    fn device_name(&self) -> String {
        String::new()
    }

    fn spawn(&self, _: LocalBoxFuture<'static, ()>) {}

    async fn sleep(&self, _: u64) {}

    async fn fetch(&self, _: Request) -> Result<Box<dyn Reply>> {
        Err(Code::Network.into())
    }

    async fn lock(&self, _: bool) -> Lease {
        pending().await
    }

    fn broadcast(&self, _: &[u8]) {}
}
