//! What an application would show, built only from the updates that the client gives it.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    rc::Rc,
};

use bare_client::client::{
    Window,
    view::{ChatSummary, Message, Splice, Status, Transfer, Update, Upload},
};
use bare_protocol::{ChatId, DeviceId};
use tokio::sync::Notify;

use super::runtime::sleep;

#[derive(Default)]
pub struct Screen {
    pub device: Cell<Option<DeviceId>>,
    /// Every one so far.
    pub statuses: RefCell<Vec<Rc<Status>>>,
    pub chats: RefCell<BTreeMap<ChatId, ChatSummary>>,
    pub order: RefCell<Vec<ChatId>>,
    pub transfer: RefCell<Option<Transfer>>,
    /// Every report so far.
    pub uploads: RefCell<Vec<Upload>>,
    /// The texts of the messages that were reported as new.
    pub announced: RefCell<Vec<String>>,
    pub updates: Cell<u32>,
    pub timelines: RefCell<Vec<Rc<Timeline>>>,
}

impl Screen {
    pub(super) fn show(&self, update: Update) {
        self.updates.set(self.updates.get() + 1);
        let timelines = self.timelines.borrow();
        match update {
            Update::Account(account) => {
                self.device.set(account.map(|account| account.device_id));
                self.chats.take();
                self.order.take();
                timelines.iter().for_each(|timeline| timeline.stale.notify_one());
            }
            Update::Upload(upload) => self.uploads.borrow_mut().push(upload),
            Update::Transfer(transfer) => drop(self.transfer.replace(transfer)),
            Update::Status(status) => self.statuses.borrow_mut().push(status.into()),
            Update::Chats(chats) => {
                self.order.replace(chats.order);
                for chat in chats.changed {
                    timelines.iter().filter(|it| it.chat == chat.id).for_each(|it| it.stale.notify_one());
                    self.chats.borrow_mut().insert(chat.id, chat);
                }
            }
            Update::Messages(messages) => {
                self.announced.borrow_mut().extend(messages.into_iter().filter_map(|message| message.text));
            }
        }
    }
}

/// A window and the list that its splices have made.
pub struct Timeline {
    pub chat: ChatId,
    pub messages: RefCell<Vec<Message>>,
    pub has_newer: Cell<bool>,
    pub(super) window: Window,
    stale: Notify,
}

impl Timeline {
    pub(super) fn new(chat: ChatId, window: Window) -> Self {
        Self { chat, window, messages: RefCell::default(), has_newer: Cell::default(), stale: Notify::new() }
    }

    pub(super) async fn follow(self: Rc<Self>) {
        loop {
            let splice = match self.window.refresh_at_once() {
                Some(splice) => Ok(splice),
                None => self.window.refresh(false).await,
            };
            match splice {
                Ok(splice) => {
                    self.apply(splice);
                    self.stale.notified().await;
                }
                Err(_) => sleep(1000).await,
            }
        }
    }

    pub(super) fn apply(&self, Splice { before, from, to, after, has_newer }: Splice) {
        self.has_newer.set(has_newer);
        self.messages.replace_with(|old| before.into_iter().chain(old.drain(from..to)).chain(after).collect());
    }
}
