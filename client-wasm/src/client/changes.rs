//! After a commit: tells the views, the engine and the other tabs. All three go by the chats' new records.

use bare_protocol::{ChatId, DeviceId};
use serde::{Deserialize, Serialize};

use super::{Client, view};
use crate::{
    Result,
    engine::{Chore, Input, Report, Status},
    model::Chat,
    store::{Edit, record},
};

/// What the tabs of one device say to each other.
#[derive(Serialize, Deserialize)]
pub enum TabMessage {
    Ping,
    Status(Status),
    Chats(DeviceId, Vec<Chat>),
    Wanted(Chore),
    /// The account's record has changed, or has been erased.
    Account,
    Upload(view::Upload),
}

impl Client {
    pub(super) async fn commit(&self, edit: Box<Edit>) -> Result<()> {
        let (device, changes_account) = (edit.device(), edit.changes_account());
        if changes_account {
            // Before the commit, in case this tab does not outlive it. The others' reads wait for our transaction.
            self.tell(&TabMessage::Account);
        }
        self.greatest_id.update(|known| known.map(|id| id.max(edit.greatest_claim())));
        let chats = edit.commit().await?;
        self.announce(device, chats);
        if changes_account {
            self.reload_session().await;
        }
        Ok(())
    }

    pub(super) async fn review(&self) -> Result<()> {
        let device = self.session()?.account.device;
        self.announce(device, self.read().await?.chats().await?);
        self.report(Report::Wanted(Chore::Transfer));
        Ok(())
    }

    /// Has the leading tab do a chore, whichever tab that is.
    pub(super) fn want(&self, chore: Chore) {
        if self.engine.borrow().is_leading() {
            self.report(Report::Wanted(chore))
        } else {
            self.tell(&TabMessage::Wanted(chore))
        }
    }

    pub(super) fn tell(&self, message: &TabMessage) {
        self.host.broadcast(&record::encode(message));
    }

    pub(super) fn hear(&self, message: &[u8]) {
        match record::decode(message) {
            Some(TabMessage::Ping) => self.handle(Input::Pinged),
            Some(TabMessage::Status(status)) => self.handle(Input::LeaderSaid(status)),
            Some(TabMessage::Chats(device, chats)) => self.absorb(device, chats),
            Some(TabMessage::Wanted(chore)) => self.report(Report::Wanted(chore)),
            Some(TabMessage::Account) => self.reload_in_background(),
            Some(TabMessage::Upload(upload)) => self.show(view::Update::Upload(upload)),
            // A tab with another version of the package.
            None => {}
        }
    }

    fn announce(&self, device: DeviceId, chats: Vec<Chat>) {
        if chats.is_empty() {
            return;
        }
        let message = record::encode(&TabMessage::Chats(device, chats.clone()));
        self.absorb(device, chats);
        self.host.broadcast(&message);
    }

    /// Records may come twice, late or with gaps. Their revisions tell which.
    pub(super) fn absorb(&self, device: DeviceId, chats: Vec<Chat>) {
        let Some(session) = self.session().ok().filter(|session| session.account.device == device) else { return };
        let me = session.account.nick;
        let (mut changed, mut reports) = (Vec::<ChatId>::new(), Vec::new());
        let mut known = self.chats.borrow_mut();
        let mut trust_moved = false;
        for chat in chats {
            reports.extend(Chore::owed_by(&chat, me).map(Report::Wanted));
            let before = known.entry(chat.id).or_insert_with(|| Chat::new(chat.id));
            if chat.revision <= before.revision {
                continue;
            }
            if chat.keys_revision != before.keys_revision {
                reports.push(Report::KeysChanged(chat.id));
            }
            if before.key_changed && !chat.key_changed {
                reports.push(Report::Trusted);
            }
            trust_moved |= before.key_changed != chat.key_changed;
            self.mark_windows(&chat, chat.revision > before.revision + 1);
            changed.push(chat.id);
            *before = chat;
        }
        if trust_moved {
            changed = known.keys().copied().collect();
        }
        drop(known);
        self.show_chats(changed);
        reports.into_iter().for_each(|report| self.report(report));
    }

    pub(super) fn show_chats(&self, changed: Vec<ChatId>) {
        if let (Ok(session), false) = (self.session(), changed.is_empty()) {
            let chats = view::Chats::new(&self.chats.borrow(), changed, session.account.nick);
            self.show(view::Update::Chats(chats));
        }
    }
}
