//! What lies between one device and the server: it delays, loses, repeats and alters what it is told to.

use std::{
    cell::{Cell, RefCell},
    future::pending,
    rc::{Rc, Weak},
};

use bare_client::{
    Code, Result,
    host::{Request, Upload},
};
use bare_protocol::{ErrorCode, Event};
use bare_server::{Body, Response};
use tokio::sync::oneshot;

use super::{
    contains,
    relay::{Answer, Relay, payload, route},
    runtime::{between, chance, note, now, sleep, spawn},
    wire::{Condition, Wire},
};

/// What becomes of one request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Delivered,
    /// It fails without reaching the server. An upload gets half way, here and in the next.
    Lost,
    /// It neither reaches the server nor fails.
    Hung,
    ReplyLost,
    ReplyHung,
    Delayed(u64),
    ReplyDelayed(u64),
    /// It reaches the server again after this long.
    Repeated(u64),
    /// Something before the server answers with this status and no error body.
    Status(u16),
    /// It is refused as the server would refuse it.
    Refused(ErrorCode),
}

/// A request that a tab made.
pub struct Call {
    pub at: u64,
    pub route: String,
    pub request: Request,
    /// Once something has answered.
    pub status: Cell<Option<u16>>,
}

impl Call {
    pub fn body(&self) -> &str {
        self.request.body.as_deref().unwrap_or_default()
    }
}

/// Is given the route and the body of each reply, or some whole frames of the stream.
type Alteration = Box<dyn Fn(&str, Vec<u8>) -> Vec<u8>>;

/// How often an upload counts what has left.
const UPLOAD_STEP: u64 = 50;

pub struct Network {
    relay: Rc<Relay>,
    /// The longest time that a trip usually takes.
    pub latency: Cell<u64>,
    /// How many bytes of an upload leave in a millisecond.
    pub bandwidth: Cell<usize>,
    /// The percentage of requests that meet a random fate.
    pub faults: Cell<u64>,
    plans: RefCell<Vec<(String, Fate, u32)>>,
    alteration: RefCell<Option<Alteration>>,
    calls: RefCell<Vec<Rc<Call>>>,
    wires: RefCell<Vec<Weak<Wire>>>,
}

impl Network {
    pub fn new(relay: Rc<Relay>) -> Self {
        let (faults, plans, alteration, calls, wires) = Default::default();
        Self { relay, latency: Cell::new(20), bandwidth: Cell::new(10_000), faults, plans, alteration, calls, wires }
    }

    /// Decides the fate of the next request whose route starts with `route`.
    pub fn next(&self, route: &str, fate: Fate) {
        self.plans.borrow_mut().push((route.into(), fate, 1));
    }

    /// And of all of them, until [`mend`](Self::mend).
    pub fn every(&self, route: &str, fate: Fate) {
        self.plans.borrow_mut().push((route.into(), fate, u32::MAX));
    }

    pub fn alter(&self, alteration: impl Fn(&str, Vec<u8>) -> Vec<u8> + 'static) {
        self.alteration.replace(Some(Box::new(alteration)));
    }

    /// The same for the replies that are text.
    pub fn rewrite(&self, rewrite: impl Fn(&str, String) -> String + 'static) {
        self.alter(move |route, body| {
            String::from_utf8(body).map_or_else(|binary| binary.into_bytes(), |text| rewrite(route, text).into())
        });
    }

    /// Ends every fault and lie. Streams that are cut or silent stay so.
    pub fn mend(&self) {
        self.faults.set(0);
        self.plans.take();
        self.alteration.take();
    }

    pub fn cut_streams(&self) {
        self.streams().iter().for_each(|wire| wire.set(Condition::Cut));
    }

    /// As a proxy does that stops forwarding and keeps both sockets open.
    pub fn silence_streams(&self) {
        self.streams().iter().for_each(|wire| wire.set(Condition::Silent));
    }

    /// Puts these events on the open stream, in one piece.
    pub fn inject(&self, events: &[Event]) {
        self.inject_text(events.iter().map(Event::to_frame).collect());
    }

    pub fn inject_text(&self, frames: String) {
        self.streams().last().expect("a stream is open").inject(frames);
    }

    /// Those that a tab has not hung up.
    pub fn streams(&self) -> Vec<Rc<Wire>> {
        self.wires.borrow().iter().filter_map(Weak::upgrade).collect()
    }

    pub fn calls(&self, route: &str) -> Vec<Rc<Call>> {
        self.calls.borrow().iter().filter(|call| call.route.starts_with(route)).cloned().collect()
    }

    /// Whether any request had these bytes in its address or body.
    pub fn has_sent(&self, piece: &[u8]) -> bool {
        self.calls("")
            .iter()
            .any(|call| contains(call.route.as_bytes(), piece) || contains(payload(&call.request), piece))
    }

    pub fn statuses(&self, route: &str) -> Vec<u16> {
        self.calls(route).iter().filter_map(|call| call.status.get()).collect()
    }

    /// Once it has left, a request goes on whether or not anyone still waits for it.
    pub(super) async fn carry(self: &Rc<Self>, who: &str, request: Request) -> Result<(Answer, Option<Rc<Wire>>)> {
        let call = Rc::new(Call { at: now(), route: route(&request), request, status: Cell::new(None) });
        self.calls.borrow_mut().push(call.clone());
        let fate = self.fate_of(&call.route);
        note(format_args!("{who} asks {} {:.90} ({fate:?})", call.route, call.body()));
        if let Some(upload) = &call.request.upload {
            self.upload(upload, fate).await;
        }
        let (reply, replied) = oneshot::channel();
        let (network, travelling) = (self.clone(), call.clone());
        spawn(async move { _ = reply.send(network.travel(travelling, fate).await) });

        let answer = replied.await.ok().flatten();
        if matches!(fate, Fate::Hung | Fate::ReplyHung) {
            return pending().await;
        }
        let mut answer = answer.filter(|_| fate != Fate::ReplyLost).ok_or(Code::Network)?;
        note(format_args!("{who} hears {} for {}", answer.response.status(), call.route));
        answer.body = answer.body.map(|body| self.altered(&call.route, body));
        let wire = answer.body.is_none().then(|| Rc::new(Wire::new(std::mem::take(answer.response.body_mut()))));
        self.wires.borrow_mut().extend(wire.iter().map(Rc::downgrade));
        Ok((answer, wire))
    }

    pub(super) fn altered(&self, route: &str, body: Vec<u8>) -> Vec<u8> {
        match &*self.alteration.borrow() {
            Some(alter) => alter(route, body),
            None => body,
        }
    }

    pub(super) async fn trip(&self) {
        sleep(between(1..=self.latency.get())).await;
    }

    /// Its page can still call it off.
    async fn upload(&self, Upload { bytes, sent }: &Upload, fate: Fate) {
        let end = if matches!(fate, Fate::Lost | Fate::Hung) { bytes.len() / 2 } else { bytes.len() };
        while sent.get() < end {
            sleep(UPLOAD_STEP).await;
            sent.set(end.min(sent.get() + self.bandwidth.get() * UPLOAD_STEP as usize));
        }
    }

    async fn travel(self: Rc<Self>, call: Rc<Call>, fate: Fate) -> Option<Answer> {
        self.trip().await;
        if let Fate::Delayed(wait) = fate {
            sleep(wait).await;
        }
        let answer = match fate {
            Fate::Lost | Fate::Hung => return None,
            Fate::Status(status) => made_up(status, String::new()),
            Fate::Refused(code) => made_up(code.status(), format!(r#"{{"error":"{}"}}"#, code.as_str())),
            _ => self.relay.answer(&call.request)?,
        };
        call.status.set(Some(answer.response.status().as_u16()));
        if let Fate::Repeated(wait) = fate {
            let relay = self.relay.clone();
            spawn(async move {
                sleep(wait).await;
                note(format_args!("the network repeats {}", call.route));
                relay.answer(&call.request);
            });
        }
        if let Fate::ReplyDelayed(wait) = fate {
            sleep(wait).await;
        }
        self.trip().await;
        Some(answer)
    }

    fn fate_of(&self, route: &str) -> Fate {
        let mut plans = self.plans.borrow_mut();
        if let Some((_, fate, times)) =
            plans.iter_mut().find(|(start, _, times)| *times > 0 && route.starts_with(start))
        {
            *times -= 1;
            return *fate;
        }
        if !chance(self.faults.get()) {
            return Fate::Delivered;
        }
        let longest = if chance(70) { 3000 } else { 40_000 };
        match between(0..=11) {
            0 | 1 => Fate::Lost,
            2 => Fate::Hung,
            3..=5 => Fate::ReplyLost,
            6 => Fate::ReplyHung,
            7 => Fate::Delayed(between(0..=longest)),
            8 => Fate::ReplyDelayed(between(0..=longest)),
            9 | 10 => Fate::Repeated(between(0..=longest)),
            _ => Fate::Status(502),
        }
    }
}

fn made_up(status: u16, text: String) -> Answer {
    Answer { response: Response::builder().status(status).body(Body::empty()).unwrap(), body: Some(text.into()) }
}
