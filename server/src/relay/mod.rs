//! The rules of the protocol. They know neither HTTP nor SQL.

mod accounts;
mod blocks;
mod delivery;
mod devices;
mod notices;
mod notifications;
mod room_views;
mod rooms;
mod stream;
mod upkeep;
mod uploads;

use std::sync::Arc;

use bare_protocol::{DeviceId, ErrorCode};

pub use self::{
    room_views::Views,
    stream::Stream,
    uploads::{Download, UPLOAD_TIME},
};
use crate::{
    DataError, Settings,
    credentials::Hasher,
    hub::Hub,
    limits::Limits,
    peers::Peers,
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
    peers: Peers,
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
        let store = Store::open(&settings.storage).await?;
        let secret = async |name, fresh: String| {
            store.write(move |tx| Ok(tx.keep_secret(name, fresh)?)).await.map_err(|_| DataError::Unwritable)
        };
        let pusher = match &settings.push {
            Some(push) => Some(Pusher::new(push.clone(), &secret(PUSH_KEY, Pusher::fresh_key()).await?)?),
            None => None,
        };
        secret(INVITE, random::<16>().to_string()).await?;
        let relay = Arc::new(Self {
            hub: Hub::default(),
            peers: Peers::new(),
            limits: Limits::new(settings.rate_limits),
            hasher: Hasher::new(settings.hash_cost),
            schedule: upkeep::Schedule::default(),
            pusher,
            store,
            settings,
        });
        let listener = Arc::downgrade(&relay);
        relay
            .store
            .listen(move |notice, origin| listener.upgrade().iter().for_each(|relay| relay.hear(notice, origin)));
        Ok(relay)
    }

    pub fn now(&self) -> u64 {
        (self.settings.clock)()
    }

    async fn step<T: Send + 'static>(
        self: &Arc<Self>,
        caller: Caller,
        step: impl FnOnce(&mut Step) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let relay = self.clone();
        self.store.write(move |tx| step(&mut Step::begin(&relay, tx, caller)?)).await
    }
}

impl<'a, 'tx> Step<'a, 'tx> {
    /// The login is checked again, since it may have ended while the step waited for its turn.
    fn begin(relay: &'a Arc<Relay>, tx: &'a mut Tx<'tx>, caller: Caller) -> Result<Self, Refusal> {
        require(tx.is_signed_in(caller.token)?, ErrorCode::Unauthenticated)?;
        let account = tx.account(caller.nick)?.ok_or(ErrorCode::Unauthenticated)?;
        Ok(Self { relay, tx, caller, account, now: relay.now() })
    }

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
