use bare_protocol::{DeviceId, Nick, PublicKey, Token, api::PushSubscription};
use serde::{Deserialize, Serialize};

use super::Transfer;

/// Whose data the database holds. Server, nick and public key together are the account.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Account {
    pub server: String,
    pub nick: Nick,
    pub public_key: PublicKey,
    pub device: DeviceId,
    /// `None` once the server has refused it. The history stays.
    pub token: Option<Token>,
    /// Whether the server has bound `token` to `device`.
    pub enrolled: bool,
    /// Server time at which the queue was last known to be stored.
    pub last_online: Option<u64>,
    pub push: Option<PushSubscription>,
    pub transfer: Option<Transfer>,
}
