//! What a server is opened with.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use ipnet::IpNet;

use crate::{HashCost, PushSettings, Storage};

/// The time in Unix milliseconds.
pub type Clock = Arc<dyn Fn() -> u64 + Send + Sync>;

/// The command line sets the first six. The rest are for tests.
#[derive(Clone)]
pub struct Settings {
    /// Where the data is.
    pub storage: Storage,
    /// Whether anyone may register without the invite.
    pub open_registration: bool,
    /// Whether the token buckets apply.
    pub rate_limits: bool,
    /// Peers whose `X-Forwarded-For` is believed.
    pub trusted_proxies: Vec<IpNet>,
    /// How many bytes of one sender's envelopes may wait in queues.
    pub quota_bytes: u64,
    /// Web Push. `None` turns it off.
    pub push: Option<PushSettings>,
    /// The only source of time for the rules, the rate limits and the upkeep.
    pub clock: Clock,
    /// The effort of hashing a credential.
    pub hash_cost: HashCost,
    /// How long a socket may take over a request's head, and again over the rest of it.
    pub request_timeout: Duration,
}

impl Settings {
    /// The default of [`quota_bytes`](Self::quota_bytes), in MiB.
    pub const QUOTA_MIB: u32 = 256;

    /// Registration by invite, every limit on, the system's clock, and no push.
    pub fn new(storage: Storage) -> Self {
        Self {
            storage,
            open_registration: false,
            rate_limits: true,
            trusted_proxies: Vec::new(),
            quota_bytes: u64::from(Self::QUOTA_MIB) << 20,
            push: None,
            clock: Arc::new(|| SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64),
            hash_cost: HashCost::STANDARD,
            request_timeout: Duration::from_secs(30),
        }
    }
}
