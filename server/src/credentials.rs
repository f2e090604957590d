//! Hashing of the key that a password gives, with bounded memory however many people sign in at once.

use std::{num::NonZero, sync::Arc, thread};

use argon2::{Algorithm, Argon2, Params, Version};
use bare_protocol::{AuthKey, Bytes, ErrorCode};
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use tokio::sync::Semaphore;

use crate::{random, refusal::Refusal};

/// More hashes than this, running or waiting, is overload.
const ADMITTED: usize = 256;

/// The parameters of Argon2id, on one lane.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct HashCost {
    kib: u32,
    passes: u32,
}

impl HashCost {
    /// What a real server uses.
    pub const STANDARD: Self = Self { kib: 19_456, passes: 2 };
    /// The least that Argon2 allows, for tests. Such a hash is made on the spot, without a thread.
    pub const TRIVIAL: Self = Self { kib: 8, passes: 1 };
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Credential {
    cost: HashCost,
    salt: Bytes<16>,
    hash: Bytes<32>,
}

pub struct Hasher {
    cost: HashCost,
    admitted: Semaphore,
    running: Arc<Semaphore>,
}

impl Hasher {
    pub fn new(cost: HashCost) -> Self {
        // Half the cores stay free for delivery.
        let running = (thread::available_parallelism().map_or(1, NonZero::get) / 2).clamp(1, 4);
        Self { cost, admitted: Semaphore::new(ADMITTED), running: Arc::new(Semaphore::new(running)) }
    }

    pub async fn create(&self, key: AuthKey) -> Result<Credential, Refusal> {
        let salt = random();
        Ok(Credential { cost: self.cost, salt, hash: self.hash(key, salt, self.cost).await? })
    }

    /// Takes as long without a credential, so that the time does not tell whether a nick exists.
    pub async fn verify(&self, key: AuthKey, credential: Option<&Credential>) -> Result<bool, Refusal> {
        let Some(credential) = credential else { return self.create(key).await.map(|_| false) };
        Ok(self.hash(key, credential.salt, credential.cost).await?.0.ct_eq(&credential.hash.0).into())
    }

    pub fn is_outdated(&self, credential: &Credential) -> bool {
        credential.cost != self.cost
    }

    async fn hash(&self, key: AuthKey, salt: Bytes<16>, cost: HashCost) -> Result<Bytes<32>, Refusal> {
        let hash = if cost == HashCost::TRIVIAL {
            argon2id(key, salt, cost)
        } else {
            let _admitted = self.admitted.try_acquire().map_err(|_| Refusal::overloaded())?;
            // The thread holds the permit, since it goes on after a caller hangs up.
            let permit = self.running.clone().acquire_owned().await;
            let hashing = tokio::task::spawn_blocking(move || (argon2id(key, salt, cost), permit).0);
            hashing.await.map_err(|_| ErrorCode::Internal)?
        };
        Ok(hash.inspect_err(|error| log::error!("hashing failed: {error}")).map_err(|_| ErrorCode::Internal)?)
    }
}

fn argon2id(key: AuthKey, salt: Bytes<16>, cost: HashCost) -> argon2::Result<Bytes<32>> {
    let mut hash = [0; 32];
    let params = Params::new(cost.kib, cost.passes, 1, Some(hash.len()))?;
    Argon2::new(Algorithm::Argon2id, Version::V0x13, params).hash_password_into(&key.0, &salt.0, &mut hash)?;
    Ok(Bytes(hash))
}
