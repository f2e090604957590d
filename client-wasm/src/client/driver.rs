//! The one place where the engine's effects are performed, and where its timer lives.

use std::cell::{Cell, RefCell};

use bare_protocol::ErrorCode;
use futures_channel::oneshot;
use futures_util::future::LocalBoxFuture;

use super::{Client, changes::TabMessage, tasks::Tether, view};
use crate::{
    Code, Result,
    engine::{Chore, Effect, Input, Outcome, Report},
    host::Signal,
};

#[derive(Default)]
pub struct Driver {
    timer: RefCell<Option<(u64, Tether)>>,
    lock: RefCell<Option<Tether>>,
    stream: RefCell<Option<Tether>>,
    /// Dropping it lets the stream be read on.
    pub read_permit: Cell<Option<oneshot::Sender<()>>>,
}

impl Client {
    pub fn signal(&self, signal: Signal) {
        match signal {
            Signal::NetworkChanged => self.report(Report::NetworkChanged),
            Signal::Visible(visible) => {
                self.handle(Input::Visible(visible));
                if visible && self.session().is_ok() {
                    self.spawn(async |client| _ = client.review().await);
                }
            }
            Signal::Frozen(frozen) => {
                self.handle(Input::Frozen(frozen));
                if !frozen {
                    self.reload_in_background();
                }
            }
            Signal::Broadcast(message) => self.hear(&message),
            Signal::DatabaseGone => self.reload_in_background(),
        }
    }

    pub(super) fn report(&self, report: Report) {
        self.handle(Input::Report(report));
    }

    pub(super) fn handle(&self, input: Input) {
        if self.closed.get() {
            return;
        }
        let now = self.host.uptime();
        let effects = self.engine.borrow_mut().handle(now, input);
        effects.into_iter().for_each(|effect| self.perform(effect));

        // A timer that fires early only costs a tick, so it is moved only to make it sooner, or if it overslept.
        let deadline = self.engine.borrow().deadline();
        if let Some(due) = deadline
            .filter(|due| self.driver.timer.borrow().as_ref().is_none_or(|(armed, _)| due < armed || *armed <= now))
        {
            let timer = self.spawn_tethered(async move |client| {
                client.host.sleep(due.saturating_sub(now).max(1)).await;
                client.driver.timer.take();
                client.handle(Input::Tick);
            });
            self.driver.timer.replace(Some((due, timer)));
        }
    }

    fn perform(&self, effect: Effect) {
        let client = self.clone();
        match effect {
            Effect::Lock { steal } => {
                self.driver.lock.replace(Some(self.spawn_tethered(async move |client| {
                    let lease = client.host.lock(steal).await;
                    client.handle(Input::LockGained);
                    lease.await;
                    client.handle(Input::LockLost);
                    client.reload_in_background();
                })));
            }
            Effect::Unlock => drop(self.driver.lock.take()),
            Effect::PingLeader => self.tell(&TabMessage::Ping),
            Effect::TellFollowers(status) => self.tell(&TabMessage::Status(status)),
            Effect::Show(status) => self.show(view::Update::Status(status.into())),
            Effect::Connect => drop(self.driver.stream.replace(Some(self.connect()))),
            Effect::Read => {
                // As a task, so that it comes after the storing of what has just been read.
                let permit = self.driver.read_permit.take();
                self.host.spawn(Box::pin(async { drop(permit) }));
            }
            Effect::Disconnect => drop(self.driver.stream.take()),
            Effect::FindKey(name) => self.job(Box::pin(async move {
                Some(Report::KeyFound(name, client.find_key(name).await.unwrap_or_default()))
            })),
            Effect::Store(batch) => self.job(Box::pin(async move {
                Some(Report::Stored(client.heeding(client.store_batch(batch).await).await))
            })),
            Effect::Ack(ids) => self.job(Box::pin(async move { Some(Report::Acked(client.ack(ids).await)) })),
            Effect::ApplyRoom(room) => self.job(Box::pin(async move {
                client.apply_room(&room).await.err().map(|_| Report::Wanted(Chore::ReloadRooms))
            })),
            Effect::Run(chore) => self.job(Box::pin(async move {
                let outcome = client.heeding(client.run(chore).await).await.unwrap_or_else(|error| match error.code {
                    Code::KeyChanged | Code::NoKey | Code::Server(ErrorCode::Unauthenticated) => Outcome::Held,
                    _ => Outcome::Failed(error),
                });
                Some(Report::Finished(chore, outcome))
            })),
        }
    }

    async fn run(&self, chore: Chore) -> Result<Outcome> {
        match chore {
            Chore::Send(chat) => return self.send_next(chat).await,
            Chore::Review => {
                self.review().await?;
                self.recover_ahead().await?;
            }
            Chore::LearnClock => drop(self.config().await?),
            Chore::ReloadRooms => self.reload_rooms().await?,
            Chore::RenewPush => self.renew_push().await?,
            Chore::NoteOnline => self.note_online().await?,
            Chore::Repair(chat) => self.repair(chat).await?,
            Chore::Rekey(room) => self.rekey_if_owed(room).await?,
            Chore::Link(chat) => {
                let mut edit = self.edit().await?;
                edit.link_older_entries(chat).await?;
                self.commit(edit).await?;
            }
            Chore::ShareReads => self.share_reads().await?,
            Chore::Transfer => self.step_transfer().await?,
        }
        Ok(Outcome::Done)
    }

    /// A job that has started outlives a change of role, so that its commit is still announced, but its report does not.
    fn job(&self, job: LocalBoxFuture<'static, Option<Report<'static>>>) {
        let term = self.engine.borrow().term();
        self.spawn(async move |client| {
            let is_current = || client.engine.borrow().term() == term;
            if is_current()
                && let Some(report) = job.await
                && is_current()
            {
                client.report(report);
            }
        });
    }
}
