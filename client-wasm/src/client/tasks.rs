//! Background tasks that can be cancelled, one by one or all at once.

use std::cell::{Cell, RefCell};

use futures_util::future::{AbortHandle, Either, LocalBoxFuture, abortable, select};

use super::Client;
use crate::{Code, Map, Result};

#[derive(Default)]
pub struct Tasks {
    running: RefCell<Map<u64, AbortHandle>>,
    started: Cell<u64>,
}

impl Tasks {
    pub fn cancel_all(&self) {
        self.running.take().values().for_each(AbortHandle::abort);
    }
}

/// Cancels its task when dropped.
pub struct Tether(AbortHandle);

impl Drop for Tether {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Client {
    /// Runs a task until it ends or the client closes.
    pub(super) fn spawn<F: Future<Output = ()> + 'static>(&self, task: impl FnOnce(Self) -> F) -> AbortHandle {
        self.spawn_boxed(Box::pin(task(self.clone())))
    }

    pub(super) fn spawn_tethered<F: Future<Output = ()> + 'static>(&self, task: impl FnOnce(Self) -> F) -> Tether {
        Tether(self.spawn(task))
    }

    /// Fails with `network` if `work` takes longer than `limit` milliseconds.
    pub(super) async fn within<T>(&self, limit: u64, work: LocalBoxFuture<'_, Result<T>>) -> Result<T> {
        match select(work, self.host.sleep(limit)).await {
            Either::Left((result, _)) => result,
            Either::Right(_) => Err(Code::Network.into()),
        }
    }

    fn spawn_boxed(&self, task: LocalBoxFuture<'static, ()>) -> AbortHandle {
        let (task, handle) = abortable(task);
        if !self.closed.get() {
            let (client, number) = (self.clone(), self.tasks.started.replace(self.tasks.started.get() + 1));
            self.tasks.running.borrow_mut().insert(number, handle.clone());
            self.host.spawn(Box::pin(async move {
                _ = task.await;
                client.tasks.running.borrow_mut().remove(&number);
            }));
        }
        handle
    }
}
