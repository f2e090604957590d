//! The [`Host`] of one tab: what a browser would be to it.

use std::{
    cell::{Cell, RefCell},
    future::pending,
    rc::{Rc, Weak},
};

use async_trait::async_trait;
use bare_client::{
    Result,
    crypto::Entropy,
    host::{Host, Lease, Reply, Request, Signal},
};
use bare_protocol::api::ACK_INTERVAL_HEADER;
use futures_util::future::LocalBoxFuture;
use tokio::sync::mpsc::UnboundedSender;

use super::{
    Device,
    lock::Claim,
    relay::{Answer, server_time},
    runtime::{Process, between, chance, dice, note, now, sleep},
    wire::Wire,
};
use crate::checks::TabPace;

pub struct Page {
    pub name: String,
    pub device: Rc<Device>,
    pub process: Rc<Process>,
    pub signals: UnboundedSender<Signal>,
    /// How many more effects the page lives to perform.
    pub fuse: Cell<Option<u64>>,
    /// How late it learns that its lock was stolen.
    pub oblivion: Rc<Cell<u64>>,
    pub claim: RefCell<Weak<Claim>>,
    pub pace: Rc<TabPace>,
}

impl Page {
    /// Comes before each request, broadcast and commit, and again after a commit.
    pub fn survives_effect(&self) -> bool {
        if self.fuse.replace(self.fuse.get().and_then(|left| left.checked_sub(1))) == Some(0) {
            self.crash();
        }
        !self.process.is_dead()
    }

    pub fn crash(&self) {
        note(format_args!("{} crashes", self.name));
        self.process.kill();
    }

    pub fn holds_lock(&self) -> bool {
        self.claim.borrow().upgrade().is_some_and(|claim| claim.is_held())
    }

    /// It holds the lock, or has yet to learn that it does not.
    pub fn believes_it_leads(&self) -> bool {
        self.claim.borrow().strong_count() > 0
    }

    pub fn tell_others(&self, signal: &Signal) {
        for other in self.device.pages().iter().filter(|other| other.name != self.name) {
            _ = other.signals.send(signal.clone());
        }
    }
}

impl Entropy for Page {
    fn fill(&self, bytes: &mut [u8]) {
        dice(|dice| dice.fill(bytes));
    }
}

#[async_trait(?Send)]
impl Host for Page {
    fn uptime(&self) -> u64 {
        now()
    }

    fn wall_clock(&self) -> u64 {
        server_time().saturating_add_signed(self.device.clock_error.get())
    }

    fn device_name(&self) -> String {
        self.device.name.clone()
    }

    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        self.process.spawn(task);
    }

    async fn sleep(&self, milliseconds: u64) {
        sleep(milliseconds.max(self.device.busyness.get())).await;
    }

    async fn fetch(&self, request: Request) -> Result<Box<dyn Reply>> {
        if !self.survives_effect() {
            return pending().await;
        }
        self.device.check_request(self, &request);
        let term = self.pace.term();
        let (answer, wire) = self.device.network.carry(&self.name, request).await?;
        Ok(Box::new(Incoming { device: self.device.clone(), pace: self.pace.clone(), term, answer, wire, rest: None }))
    }

    async fn lock(&self, steal: bool) -> Lease {
        let (claim, oblivion) = (Rc::new(self.device.lock.acquire(steal).await), self.oblivion.clone());
        note(format_args!("{} {} the lock", self.name, if steal { "steals" } else { "gets" }));
        self.claim.replace(Rc::downgrade(&claim));
        self.pace.begin_term();
        Box::pin(async move {
            claim.stolen().await;
            sleep(oblivion.get()).await;
        })
    }

    fn broadcast(&self, message: &[u8]) {
        if self.survives_effect() {
            self.tell_others(&Signal::Broadcast(message.into()));
        }
    }
}

struct Incoming {
    device: Rc<Device>,
    pace: Rc<TabPace>,
    term: u32,
    answer: Answer,
    wire: Option<Rc<Wire>>,
    /// What is left of the last frames, and whether `ready` was among them.
    rest: Option<(Vec<u8>, bool)>,
}

#[async_trait(?Send)]
impl Reply for Incoming {
    fn status(&self) -> u16 {
        self.answer.response.status().as_u16()
    }

    fn header(&self, name: &str) -> Option<String> {
        self.answer.response.headers().get(name).map(|value| value.to_str().unwrap().into())
    }

    async fn chunk(&mut self) -> Result<Option<Vec<u8>>> {
        let Some(wire) = &self.wire else {
            if let Some(interval) = self.header(ACK_INTERVAL_HEADER) {
                self.pace.told(self.term, interval.parse().unwrap());
            }
            return Ok(self.answer.body.take().filter(|body| !body.is_empty()));
        };
        let network = &self.device.network;
        while self.rest.is_none() {
            let Some(frames) = wire.frames().await? else { return Ok(None) };
            let frames = network.altered("GET events", frames.into_bytes());
            let has_ready = String::from_utf8_lossy(&frames).contains("event: ready");
            self.rest = Some((frames, has_ready)).filter(|(bytes, _)| !bytes.is_empty());
        }
        network.trip().await;
        wire.passable().await?;

        // The network knows nothing of frames.
        let (mut bytes, has_ready) = self.rest.take().unwrap();
        if chance(20) {
            let rest = bytes.split_off(between(1..=bytes.len() as u64) as usize);
            self.rest = Some((rest, has_ready)).filter(|(rest, _)| !rest.is_empty());
        }
        if has_ready {
            self.pace.told_anew();
        }
        note(format_args!("{} reads {}", self.device.name, bytes[..bytes.len().min(160)].escape_ascii()));
        Ok(Some(bytes))
    }
}
