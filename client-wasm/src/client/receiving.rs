//! The inbox's errands: opening and storing batches, acknowledging them, and repair.

use std::rc::Rc;

use bare_protocol::{
    ChatId, ErrorCode, MessageId,
    api::{ACK_INTERVAL_HEADER, Ack},
};

use super::{Client, api::number_in, view};
use crate::{
    Result,
    model::{Account, Arrival, Body, Entry, Unreadable},
    parcel::{Parcel, open_some},
};

/// Unreadable messages tried in one transaction.
const REPAIR_SLICE: usize = 256;

impl Client {
    pub(super) async fn store_batch(&self, mut batch: Vec<Parcel>) -> Result<()> {
        // Taken now, because someone else may have signed in by the time that the batch is open.
        let (account, is_lone) = (&self.session()?.account, batch.len() == 1);
        match batch.pop_if(|parcel| is_lone && self.may_go_ahead(account, parcel)) {
            Some(parcel) => self.store_ahead(account, parcel).await,
            None => self.store_arrivals(account, self.open_all(batch).await?, None).await,
        }
    }

    /// `ahead` names an envelope that was written ahead, and is no longer needed.
    pub(super) async fn store_arrivals(
        &self,
        account: &Account,
        arrivals: Vec<Arrival>,
        ahead: Option<MessageId>,
    ) -> Result<()> {
        let (mut edit, mut fresh) = (self.store.edit(account).await?, Vec::new());
        edit.receive(arrivals, &mut self.collecting(&mut fresh)).await?;
        ahead.into_iter().for_each(|id| edit.clear_ahead(id));
        edit.keep_keys(&mut self.keys_to_keep.borrow_mut());
        self.commit(edit).await?;
        self.show_fresh(fresh);
        Ok(())
    }

    /// Returns the interval that the server asks for.
    pub(super) async fn ack(&self, ids: Vec<String>) -> Result<Option<u64>> {
        let reply = self.request("POST", "ack").naming_device().with(&Ack { ids }).send().await?;
        let interval = number_in(&*reply, ACK_INTERVAL_HEADER);
        self.body(reply).await.map(|_| interval)
    }

    /// Tries one slice. Its commit changes the chat's record, which calls for the next.
    pub(super) async fn repair(&self, chat: ChatId) -> Result<()> {
        let reader = self.read().await?;
        let seen = reader.chat(chat).await?;
        let Some(from) = seen.repair_from else { return Ok(()) };
        let mut envelopes = reader.unreadable(chat, from, REPAIR_SLICE as u32 + 1).await?;
        drop(reader);
        let next = envelopes.split_off(envelopes.len().min(REPAIR_SLICE)).first().map(|envelope| envelope.id);

        let (mut key_id, mut keys, mut parcels) = (None, Rc::default(), Vec::new());
        for envelope in envelopes {
            if key_id.replace(envelope.key_id) != key_id {
                keys = self.stored_key((chat, envelope.key_id)).await?.into();
            }
            parcels.push(Parcel { chat, envelope, keys: Rc::clone(&keys) });
        }
        let mut reopened = self.open_all(parcels).await?;

        // The sender's key may be new to us, or have changed. Learning that owes another repair.
        let looked_up = match chat {
            ChatId::Dm(peer) if reopened.iter().any(|arrival| arrival.raw.is_some()) => {
                self.look_up(peer).await.map(drop)
            }
            _ => Ok(()),
        };
        let looked_up = looked_up.or_else(|error| if error.is(ErrorCode::UnknownUser) { Ok(()) } else { Err(error) });

        // Those that still have no key stay as they are.
        reopened.retain(|arrival| arrival.entry.body != Body::Unreadable(Unreadable::NoKey));
        let (mut edit, mut fresh) = (self.edit().await?, Vec::new());
        edit.repair(reopened, &mut self.collecting(&mut fresh)).await?;
        if looked_up.is_ok() {
            edit.advance_repair(&seen, next).await?;
        }
        self.commit(edit).await?;
        self.show_fresh(fresh);
        looked_up
    }

    async fn open_all(&self, parcels: Vec<Parcel>) -> Result<Vec<Arrival>> {
        let (mut arrivals, mut parcels) = (Vec::with_capacity(parcels.len()), parcels.into_iter());
        loop {
            open_some(&mut parcels, &mut arrivals).await?;
            if parcels.len() == 0 {
                return Ok(arrivals);
            }
            self.host.sleep(0).await;
        }
    }

    fn collecting<'a>(&'a self, fresh: &'a mut Vec<view::Message>) -> impl FnMut(ChatId, MessageId, &Entry) + 'a {
        |chat, id, entry| {
            if self.reports_messages.get() {
                fresh.push(view::Message::stored(chat, id, entry));
            }
        }
    }

    fn show_fresh(&self, fresh: Vec<view::Message>) {
        if !fresh.is_empty() {
            self.show(view::Update::Messages(fresh));
        }
    }
}
