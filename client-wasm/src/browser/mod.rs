//! The client's surroundings in a page or a Worker.

mod database;
mod http;
mod lock;
mod signals;
mod transaction;
mod upload;
mod uptime;

use std::{cell::RefCell, collections::VecDeque, rc::Rc};

use async_trait::async_trait;
pub use database::IndexedDb;
use futures_channel::oneshot;
use futures_util::future::LocalBoxFuture;
use gloo_timers::future::TimeoutFuture;
use wasm_bindgen::prelude::*;
use web_sys::{BroadcastChannel, MessageChannel};

use crate::{
    Code, Error, Result,
    crypto::Entropy,
    host::{Host, Lease, Reply, Request, Signal},
    js::{Listeners, describe, member},
};

pub struct Browser {
    /// Names the lock and the channel that a device's tabs share.
    scope: String,
    tabs: BroadcastChannel,
    /// A message to oneself is the one way to yield that browsers neither clamp nor throttle.
    echo: MessageChannel,
    yielding: Rc<RefCell<VecDeque<oneshot::Sender<()>>>>,
    listeners: Listeners,
    uptime: uptime::Uptime,
}

impl Browser {
    /// `name` is the database's.
    pub fn new(name: &str) -> Result<Self> {
        let scope = format!("bare:{name}");
        let refused = |cause| {
            Error::new(Code::StorageUnavailable, format!("Allow this site to store data ({}).", describe(&cause)))
        };
        let browser = Self {
            tabs: BroadcastChannel::new(&scope).map_err(refused)?,
            echo: MessageChannel::new().map_err(refused)?,
            scope,
            yielding: Rc::default(),
            listeners: Listeners::default(),
            uptime: uptime::Uptime::new(),
        };
        let yielding = browser.yielding.clone();
        browser.listeners.add(
            &browser.echo.port1(),
            "message",
            Box::new(move |_| drop(yielding.borrow_mut().pop_front())),
        );
        browser.echo.port1().start();
        Ok(browser)
    }

    /// Reports the page's life, the network, the database's fate and the other tabs until [`close`](Self::close).
    pub fn listen(&self, database: IndexedDb, report: Rc<dyn Fn(Signal)>) {
        let on_gone = report.clone();
        database.on_gone(Box::new(move || on_gone(Signal::DatabaseGone)));
        let signal = move |signal| {
            if let Signal::Frozen(frozen) = signal {
                database.set_frozen(frozen);
            }
            report(signal);
        };
        signals::listen(&self.listeners, &self.tabs, Rc::new(signal));
    }

    pub fn close(&self) {
        self.listeners.remove_all();
        self.tabs.close();
        self.echo.port1().close();
        self.yielding.take();
    }
}

impl Entropy for Browser {
    fn fill(&self, bytes: &mut [u8]) {
        getrandom::fill(bytes).expect("a secure context has crypto.getRandomValues");
    }
}

#[async_trait(?Send)]
impl Host for Browser {
    fn uptime(&self) -> u64 {
        self.uptime.now()
    }

    fn wall_clock(&self) -> u64 {
        js_sys::Date::now() as u64
    }

    fn device_name(&self) -> String {
        let agent = member(&member(&js_sys::global(), "navigator"), "userAgent").unchecked_into::<js_sys::JsString>();
        // Each also claims to be some of those after it.
        let first = |names: &[(&str, &'static str)]| {
            names.iter().find(|(mark, _)| agent.includes(mark, 0)).map(|(_, name)| *name)
        };
        let browser = first(&[
            ("Edg", "Edge"),
            ("OPR", "Opera"),
            ("Firefox", "Firefox"),
            ("FxiOS", "Firefox"),
            ("Chrom", "Chrome"),
            ("CriOS", "Chrome"),
            ("Safari", "Safari"),
        ]);
        let system = first(&[
            ("Android", "Android"),
            ("iPhone", "iPhone"),
            ("iPad", "iPad"),
            ("Windows", "Windows"),
            ("Mac", "Mac"),
            ("CrOS", "ChromeOS"),
            ("Linux", "Linux"),
        ]);
        [browser.or(Some("Browser")), system].into_iter().flatten().collect::<Vec<_>>().join(" on ")
    }

    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        wasm_bindgen_futures::spawn_local(task);
    }

    async fn sleep(&self, milliseconds: u64) {
        if milliseconds > 0 {
            return TimeoutFuture::new(milliseconds.min(i32::MAX as u64) as u32).await;
        }
        let (sender, turn) = oneshot::channel();
        self.yielding.borrow_mut().push_back(sender);
        _ = self.echo.port2().post_message(&JsValue::NULL);
        _ = turn.await;
    }

    async fn fetch(&self, mut request: Request) -> Result<Box<dyn Reply>> {
        let reply = match request.upload.take() {
            Some(upload) => upload::upload(request, upload).await,
            None => http::fetch(request).await,
        };
        reply.ok_or_else(|| Code::Network.into())
    }

    async fn lock(&self, steal: bool) -> Lease {
        lock::acquire(&self.scope, steal).await
    }

    fn broadcast(&self, message: &[u8]) {
        _ = self.tabs.post_message(&js_sys::Uint8Array::from(message));
    }
}
