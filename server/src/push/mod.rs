//! Web Push: waking a device that has no stream open. A push names a chat and never holds a message.

mod address;
mod seal;
mod subscription;
mod transport;
mod vapid;

use std::{
    collections::{HashMap, HashSet},
    net::IpAddr,
    sync::Arc,
    time::Duration,
};

use bare_protocol::{ChatId, Nick, api::PushPayload};
use hyper::{Request, StatusCode, header};
use parking_lot::Mutex;
use tokio::{runtime::Handle, sync::Semaphore, time};

pub use self::{address::is_public, subscription::Subscription};
use self::{transport::Transport, vapid::Vapid};
use crate::{DataError, metrics::Tally, random, store::QueueId};

const SENDERS: usize = 32;
const WAITING_JOBS: usize = 4096;
/// What one account's devices may take of those, so that endpoints which never answer delay only their owner.
const SENDERS_EACH: usize = 2;
const WAITING_JOBS_EACH: usize = 128;
const TIME_PER_JOB: Duration = Duration::from_secs(10);

/// How pushes are sent. They need a Tokio runtime.
#[derive(Clone)]
pub struct PushSettings {
    /// Where a push service can reach the operator: a `mailto:` or `https:` URI. By default, the origin of the app
    /// that subscribed.
    pub contact: Option<String>,
    /// Which addresses may be dialled. An endpoint comes from a user, so by default only public ones.
    pub may_dial: fn(IpAddr) -> bool,
    /// Certificates in DER to trust beside the web's roots.
    pub extra_roots: Vec<Vec<u8>>,
}

impl Default for PushSettings {
    fn default() -> Self {
        Self { contact: None, may_dial: is_public, extra_roots: Vec::new() }
    }
}

pub enum Outcome {
    Sent,
    /// The subscription no longer exists.
    Gone,
    Failed,
}

pub struct Pusher {
    pub outcomes: Tally,
    contact: Option<String>,
    vapid: Vapid,
    transport: Transport,
    /// The chats that each device has been woken for since it last connected.
    flags: Mutex<HashMap<QueueId, HashSet<ChatId>>>,
    jobs: Arc<Semaphore>,
    senders: Semaphore,
    /// For each account with jobs, which each hold one reference.
    shares: Arc<Mutex<HashMap<Nick, Arc<Semaphore>>>>,
    runtime: Handle,
}

impl Pusher {
    pub fn fresh_key() -> String {
        random_key().1.to_string()
    }

    pub fn new(settings: PushSettings, key: &str) -> Result<Self, DataError> {
        Ok(Self {
            vapid: Vapid::new(key).ok_or_else(|| DataError::Database("its push key is damaged".into()))?,
            transport: Transport::new(&settings),
            outcomes: Tally::new("outcome", ["sent", "gone", "failed", "skipped"]),
            flags: Mutex::default(),
            jobs: Arc::new(Semaphore::new(WAITING_JOBS)),
            senders: Semaphore::new(SENDERS),
            shares: Arc::default(),
            runtime: Handle::current(),
            contact: settings.contact,
        })
    }

    pub fn public_key(&self) -> &str {
        &self.vapid.public_key
    }

    /// Starts a job for this account, unless too many are waiting.
    pub fn start(&self, owner: Nick, job: impl Future<Output = ()> + Send + 'static) -> bool {
        let mut shares = self.shares.lock();
        let is_over_share = shares.get(&owner).is_some_and(|share| Arc::strong_count(share) > WAITING_JOBS_EACH);
        let Some(permit) = self.jobs.clone().try_acquire_owned().ok().filter(|_| !is_over_share) else {
            self.outcomes.count("skipped");
            return false;
        };
        let share = shares.entry(owner).or_insert_with(|| Arc::new(Semaphore::new(SENDERS_EACH))).clone();
        let shares = self.shares.clone();
        self.runtime.spawn(async move {
            let turn = share.acquire_owned().await;
            job.await;
            drop((turn, permit));
            let mut shares = shares.lock();
            if shares.get(&owner).is_some_and(|share| Arc::strong_count(share) == 1) {
                shares.remove(&owner);
            }
        });
        true
    }

    /// Whether it was clear.
    pub fn set_flag(&self, device: QueueId, chat: ChatId) -> bool {
        self.flags.lock().entry(device).or_default().insert(chat)
    }

    /// That of one chat, or else all of the device's.
    pub fn clear_flags(&self, device: QueueId, chat: Option<ChatId>) {
        let mut flags = self.flags.lock();
        match chat {
            Some(chat) => drop(flags.get_mut(&device).map(|chats| chats.remove(&chat))),
            None => drop(flags.remove(&device)),
        }
    }

    pub fn clear_all_flags(&self) {
        self.flags.lock().clear();
    }

    /// Waits for a free sender. Hold the result while sending.
    pub async fn turn(&self) -> impl Send {
        self.senders.acquire().await
    }

    pub async fn send(&self, to: &Subscription, payload: &PushPayload, now: u64) -> Outcome {
        let attempt = async {
            let endpoint = to.endpoint().ok_or("the endpoint is malformed")?;
            let payload = serde_json::to_vec(payload).expect("a payload has only string keys");
            let body =
                seal::seal(&payload, &to.key, &to.auth, &random_key().0, random()).ok_or("the key is malformed")?;
            let contact = self.contact.as_deref().or(to.app_origin.as_deref()).unwrap_or("https://localhost");
            let request = Request::post(&endpoint.target)
                .header(header::HOST, &endpoint.authority)
                .header(header::AUTHORIZATION, self.vapid.authorization(&endpoint.origin(), contact, now))
                .header(header::CONTENT_ENCODING, "aes128gcm")
                .header(header::CONTENT_TYPE, "application/octet-stream")
                .header("ttl", "86400")
                .header("urgency", "normal");
            self.transport.post(&endpoint, request.body(body.into()).or(Err("the endpoint is malformed"))?).await
        };
        let (outcome, label) = match time::timeout(TIME_PER_JOB, attempt).await.unwrap_or(Err("it took too long")) {
            Ok(status) if status.is_success() => (Outcome::Sent, "sent"),
            Ok(StatusCode::NOT_FOUND | StatusCode::GONE) => (Outcome::Gone, "gone"),
            failure => {
                let cause =
                    failure.map_or_else(String::from, |status| format!("the service answered {}", status.as_u16()));
                log::warn!("a push failed: {cause}");
                (Outcome::Failed, "failed")
            }
        };
        self.outcomes.count(label);
        outcome
    }
}

fn random_key() -> (p256::SecretKey, bare_protocol::Bytes<32>) {
    loop {
        let bytes = random();
        if let Ok(key) = p256::SecretKey::from_slice(&bytes.0) {
            return (key, bytes);
        }
    }
}
