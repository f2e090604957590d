//! One open stream, from the server's end of it.

use std::{
    cell::{Cell, RefCell},
    future::poll_fn,
    task::{Poll, Waker},
};

use bare_client::{Code, Result};
use bare_server::Body;
use futures_util::FutureExt;
use http_body_util::BodyExt;

#[derive(Clone, Copy, PartialEq)]
pub enum Condition {
    Open,
    Silent,
    Cut,
}

pub struct Wire {
    body: RefCell<Body>,
    condition: Cell<Condition>,
    injected: Cell<Option<String>>,
    reader: Cell<Option<Waker>>,
}

impl Wire {
    pub(super) fn new(body: Body) -> Self {
        Self { body: body.into(), condition: Condition::Open.into(), injected: None.into(), reader: None.into() }
    }

    pub(super) fn set(&self, condition: Condition) {
        self.condition.set(condition);
        self.reader.take().into_iter().for_each(Waker::wake);
    }

    pub(super) fn inject(&self, frames: String) {
        self.injected.set(Some(self.injected.take().unwrap_or_default() + &frames));
        self.reader.take().into_iter().for_each(Waker::wake);
    }

    /// Resolves while bytes can pass.
    pub(super) async fn passable(&self) -> Result<()> {
        poll_fn(|context| self.poll_passable(context.waker())).await
    }

    /// Some whole frames. Nothing is taken from the server before it is asked for, so backpressure reaches it.
    pub(super) async fn frames(&self) -> Result<Option<String>> {
        poll_fn(|context| {
            std::task::ready!(self.poll_passable(context.waker()))?;
            if let Some(frames) = self.injected.take() {
                return Poll::Ready(Ok(Some(frames)));
            }
            let frame = std::task::ready!(self.body.borrow_mut().frame().poll_unpin(context));
            Poll::Ready(Ok(frame.map(|frame| String::from_utf8(frame.unwrap().into_data().unwrap().into()).unwrap())))
        })
        .await
    }

    fn poll_passable(&self, reader: &Waker) -> Poll<Result<()>> {
        self.reader.set(Some(reader.clone()));
        match self.condition.get() {
            Condition::Open => Poll::Ready(Ok(())),
            Condition::Silent => Poll::Pending,
            Condition::Cut => Poll::Ready(Err(Code::Network.into())),
        }
    }
}
