//! A live message is shown as soon as it is on disk, and filed just after.
//!
//! Filing takes four reads and three writes, and the envelope alone takes one write. Only this tab's views learn of it
//! early. The ack, the other tabs and `onMessage` wait for the filing, which alone decides what is stored.

use bare_protocol::MessageId;

use super::Client;
use crate::{
    Code, Result,
    model::{Account, Arrival, Body, Chat, Entry},
    parcel::Parcel,
};

impl Client {
    /// Only if its id is new as far as this tab can tell, because a known one must cause no write (34.1).
    pub(super) fn may_go_ahead(&self, account: &Account, Parcel { chat, envelope, keys }: &Parcel) -> bool {
        let chats = self.chats.borrow();
        let is_new = self.greatest_id.get().is_some_and(|greatest| greatest < envelope.id)
            && chats.values().all(|chat| chat.newest < envelope.id);
        is_new && envelope.from != account.nick && !keys.is_empty() && chats.contains_key(chat)
    }

    pub(super) async fn store_ahead(&self, account: &Account, parcel: Parcel) -> Result<()> {
        let written = self.store.write_ahead(account.device, &parcel.envelope).await?;
        let arrival = parcel.open();
        written.await?;
        let (id, before) = (arrival.id, self.show_ahead(account, &arrival));
        // In the same turn, so whatever a listener reads or writes comes after it.
        let filed = self.store_arrivals(account, vec![arrival], Some(id)).await;
        if let Some(before) = before {
            self.take_off_unless_filed(before, id);
        }
        if filed.as_ref().is_err_and(|error| error.code == Code::Erased) {
            _ = self.store.take_back(id).await;
        }
        filed
    }

    /// Files what a tab left when it died between the two commits. The server may be out of reach.
    pub(super) async fn recover_ahead(&self) -> Result<()> {
        let (session, reader) = (self.session()?, self.read().await?);
        let (left, greatest) = (reader.ahead().await?, reader.greatest_known_id().await?);
        drop(reader);
        self.greatest_id.update(|known| known.max(Some(greatest)));
        for (device, envelope) in left {
            let (account, id, mut arrivals) = (&session.account, envelope.id, Vec::new());
            if let Some(chat) = envelope.chat_for(account.nick).filter(|_| device == account.device) {
                let keys = self.stored_key((chat, envelope.key_id)).await?.into();
                arrivals.push(Parcel { chat, envelope, keys }.open());
            }
            self.store_arrivals(account, arrivals, Some(id)).await?;
        }
        Ok(())
    }

    /// Changes this tab's copy of the record but not its revision, so the filed one replaces it. Returns it as it was.
    fn show_ahead(&self, account: &Account, &Arrival { chat, id, key, ref entry, .. }: &Arrival) -> Option<Chat> {
        let is_plain = key == Some(id) && matches!(entry.body, Body::Shown(_));
        self.session().ok().filter(|session| is_plain && session.account.device == account.device)?;
        let before = self.chats.borrow().get(&chat).filter(|it| it.newest < id && !it.may_be_amended(id))?.clone();
        let mut record = Chat { last_edit: None, ..before.clone() };
        record.add(id, Entry { unread_in: Some(record.reading), ..entry.clone() });
        self.show_record(record, id);
        Some(before)
    }

    /// After a failed filing, no call could find the message. It comes back once it has been filed.
    fn take_off_unless_filed(&self, before: Chat, id: MessageId) {
        if self.chats.borrow().get(&before.id).is_some_and(|now| (now.revision, now.newest) == (before.revision, id)) {
            self.show_record(before, id);
        }
    }

    fn show_record(&self, mut record: Chat, changed: MessageId) {
        let chat = record.id;
        record.changed_from = Some(changed);
        self.mark_windows(&record, false);
        self.chats.borrow_mut().insert(chat, record);
        self.show_chats(vec![chat]);
    }
}
