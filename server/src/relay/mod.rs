//! The rules of the protocol. They know neither HTTP nor SQL.

mod accounts;
mod blocks;
mod delivery;
mod devices;
mod notifications;
mod room_views;
mod rooms;
mod stream;
mod upkeep;
mod uploads;

use std::sync::Arc;

use bare_protocol::{DeviceId, ErrorCode, Nick};

pub use self::{
    stream::Stream,
    uploads::{Download, UPLOAD_TIME},
};
use crate::{
    DataError, Settings,
    credentials::Hasher,
    hub::Hub,
    limits::Limits,
    push::Pusher,
    random,
    refusal::{Refusal, require},
    store::{Account, Caller, INVITE, PUSH_KEY, QueueId, Store, Tx},
};

pub struct Relay {
    pub settings: Settings,
    pub store: Store,
    pub hub: Hub,
    pub limits: Limits,
    pub pusher: Option<Pusher>,
    hasher: Hasher,
    schedule: upkeep::Schedule,
}

/// The device that a request names.
#[derive(Clone, Copy)]
pub enum NamedDevice {
    Absent,
    Malformed,
    Id(DeviceId),
}

/// One atomic step on behalf of someone who is signed in.
struct Step<'a, 'tx> {
    relay: &'a Arc<Relay>,
    tx: &'a mut Tx<'tx>,
    caller: Caller,
    account: Arc<Account>,
    now: u64,
}

impl Relay {
    pub async fn open(settings: Settings) -> Result<Arc<Self>, DataError> {
        let store = Store::open(&settings.storage)?;
        let secret = async |name, fresh: String| {
            store.write(move |tx| Ok(tx.keep_secret(name, &fresh)?)).await.map_err(|_| DataError::Unwritable)
        };
        let pusher = match &settings.push {
            Some(push) => Some(Pusher::new(push.clone(), &secret(PUSH_KEY, Pusher::fresh_key()).await?)?),
            None => None,
        };
        secret(INVITE, random::<16>().to_string()).await?;
        Ok(Arc::new(Self {
            hub: Hub::default(),
            limits: Limits::new(settings.rate_limits),
            hasher: Hasher::new(settings.hash_cost),
            schedule: upkeep::Schedule::default(),
            pusher,
            store,
            settings,
        }))
    }

    pub fn now(&self) -> u64 {
        (self.settings.clock)()
    }

    /// The login is checked again, since it may have ended while the step waited for its turn.
    async fn step<T: Send + 'static>(
        self: &Arc<Self>,
        caller: Caller,
        step: impl FnOnce(&mut Step) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let relay = self.clone();
        let checked = move |tx: &mut Tx| {
            require(relay.store.sessions.is_live(caller.token), ErrorCode::Unauthenticated)?;
            let account = tx.account(caller.nick)?.ok_or(ErrorCode::Unauthenticated)?;
            step(&mut Step { relay: &relay, tx, caller, account, now: relay.now() })
        };
        self.store.write(checked).await
    }

    /// After the commit, ends the account's streams whose token has gone, and those of the devices picked.
    fn end_streams(self: &Arc<Self>, tx: &mut Tx, nick: Nick, pick: impl Fn(QueueId) -> bool + 'static) {
        let relay = self.clone();
        tx.after_commit(move || {
            let sessions = &relay.store.sessions;
            relay.hub.close_where(nick, relay.now(), |device, caller| pick(device) || !sessions.is_live(caller.token));
        });
    }
}

impl Step<'_, '_> {
    /// The device check: it is one of the caller's.
    fn device(&self, named: NamedDevice) -> Result<QueueId, Refusal> {
        let queue = if let NamedDevice::Id(id) = named { self.account.queue_of(id) } else { None };
        Ok(queue.ok_or(ErrorCode::UnknownDevice)?)
    }

    fn optional_device(&self, named: NamedDevice) -> Result<Option<QueueId>, Refusal> {
        if let NamedDevice::Absent = named { Ok(None) } else { self.device(named).map(Some) }
    }

    fn after_commit(&mut self, effect: impl FnOnce(&Arc<Relay>) + 'static) {
        let relay = self.relay.clone();
        self.tx.after_commit(move || effect(&relay));
    }
}
