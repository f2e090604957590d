//! A live message is shown as soon as it is on disk, and filed just after.
//!
//! Filing takes four reads and three writes, and its envelope alone takes one. Only this tab's views learn of it early.
//! The ack, the other tabs and `onMessage` wait for the filing, so no promise rests on anything here.

use bare_protocol::MessageId;

use super::Client;
use crate::{
    Result,
    engine::Parcel,
    model::{Arrival, Body, Entry},
    store::Pending,
};

impl Client {
    /// `None` unless `batch` is one envelope from someone else that looks new: a known id must cause no write (34.1).
    pub(super) async fn write_ahead(&self, batch: &[Parcel]) -> Result<Option<Pending<bool>>> {
        let account = &self.session()?.account;
        match batch {
            [Parcel { envelope, .. }] if envelope.from != account.nick && self.is_newest(envelope.id) => {
                self.store.write_ahead(account.device, envelope).await.map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Changes this tab's copy of the record but not its revision, so the filed one replaces it.
    pub(super) fn show_ahead(&self, &Arrival { chat, id, key, ref entry, .. }: &Arrival) {
        let is_plain = key == Some(id) && matches!(entry.body, Body::Shown(_));
        let mut chats = self.chats.borrow_mut();
        let record = chats.get_mut(&chat).filter(|record| is_plain && record.newest < id && !record.may_be_amended(id));
        let Some(record) = record else { return };
        (record.changed_from, record.last_edit) = (None, None);
        record.add(id, Entry { unread_in: Some(record.reading), ..entry.clone() });
        self.mark_windows(record, false);
        drop(chats);
        self.show_chats(vec![chat]);
    }

    /// Files the envelope of a tab that died between the two commits. The server may be out of reach.
    pub(super) async fn recover_ahead(&self) -> Result<()> {
        let Some((device, envelope)) = self.read().await?.ahead().await? else { return Ok(()) };
        let (account, mut arrivals) = (&self.session()?.account, Vec::new());
        if let Some(chat) = envelope.chat_for(account.nick).filter(|_| device == account.device) {
            let keys = self.stored_key((chat, envelope.key_id)).await?.into();
            arrivals.push(Parcel { chat, envelope, keys }.open());
        }
        self.store_arrivals(arrivals, true).await
    }

    fn is_newest(&self, id: MessageId) -> bool {
        self.chats.borrow().values().all(|chat| chat.newest < id && chat.last_attempt < id.time())
    }
}
