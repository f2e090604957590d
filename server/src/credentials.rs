//! Hashing of the key that a password gives, with bounded memory however many people sign in at once.

use std::{num::NonZero, sync::Arc, thread};

use argon2::{Algorithm, Argon2, Block, Params, Version};
use bare_protocol::{AuthKey, Bytes, ErrorCode};
use parking_lot::Mutex;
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
    /// Reused, because the allocator keeps a freed block of this size for each thread that ever hashed.
    spare_memory: Arc<Mutex<Vec<Vec<Block>>>>,
}

impl Hasher {
    pub fn new(cost: HashCost) -> Self {
        // Half the cores stay free for delivery.
        let running = (thread::available_parallelism().map_or(1, NonZero::get) / 2).clamp(1, 4);
        Self {
            cost,
            admitted: Semaphore::new(ADMITTED),
            running: Arc::new(Semaphore::new(running)),
            spare_memory: Arc::default(),
        }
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
            argon2id(key, salt, cost, &mut Vec::new())
        } else {
            let _admitted = self.admitted.try_acquire().map_err(|_| Refusal::overloaded())?;
            // The thread holds the permit, since it goes on after a caller hangs up.
            let permit = self.running.clone().acquire_owned().await;
            let spare = self.spare_memory.clone();
            let hashing = tokio::task::spawn_blocking(move || {
                let mut memory = spare.lock().pop().unwrap_or_default();
                let hash = argon2id(key, salt, cost, &mut memory);
                spare.lock().push(memory);
                drop(permit);
                hash
            });
            hashing.await.map_err(|_| ErrorCode::Internal)?
        };
        Ok(hash.inspect_err(|error| log::error!("hashing failed: {error}")).map_err(|_| ErrorCode::Internal)?)
    }
}

fn argon2id(key: AuthKey, salt: Bytes<16>, cost: HashCost, memory: &mut Vec<Block>) -> argon2::Result<Bytes<32>> {
    let mut hash = [0; 32];
    let params = Params::new(cost.kib, cost.passes, 1, Some(hash.len()))?;
    memory.resize(params.block_count(), Block::new());
    let argon2 = Argon2::new(Algorithm::Argon2id, Version::V0x13, params);
    argon2.hash_password_into_with_memory(&key.0, &salt.0, &mut hash, memory)?;
    Ok(Bytes(hash))
}
