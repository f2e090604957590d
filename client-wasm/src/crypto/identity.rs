//! An account's key pair, and the keys that it agrees with other people.

use std::cell::RefCell;

use bare_protocol::{Bytes, Ciphertext, HeldKey, Iv, Nick, PublicKey, RoomId, RoomKeyId};
use futures_util::lock::Mutex;
use serde::{Deserialize, Serialize};

use super::{Cipher, Entropy, Secrets, hkdf, platform, random, sha256};
use crate::{Map, Result};

/// The plaintext of the key blob. It exists only while signing in; the device keeps [`Secrets`].
#[derive(Clone, Serialize, Deserialize)]
pub struct KeyMaterial {
    #[serde(rename = "priv")]
    pub identity: PrivateJwk,
    pub secret: Bytes<32>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PrivateJwk {
    pub kty: String,
    pub crv: String,
    pub x: Bytes<32>,
    pub y: Bytes<32>,
    pub d: Bytes<32>,
}

impl KeyMaterial {
    pub async fn generate(entropy: &dyn Entropy) -> Result<Self> {
        Ok(Self { identity: platform::generate(entropy).await?, secret: Bytes(random(entropy)) })
    }

    pub fn public_key(&self) -> PublicKey {
        PublicKey { x: self.identity.x, y: self.identity.y }
    }
}

/// 64 hex digits in groups of four.
pub fn fingerprint(key: &PublicKey) -> String {
    let groups = sha256(&key.to_sec1());
    groups.chunks(2).map(|pair| format!("{:02x}{:02x}", pair[0], pair[1])).collect::<Vec<_>>().join(" ")
}

pub struct Identity {
    nick: Nick,
    secrets: Secrets,
    /// ECDH is the slow step of every send and rekey, and its result never changes.
    agreed: RefCell<Map<Vec<u8>, [u8; 32]>>,
    locker: Mutex<Option<Cipher>>,
}

/// Which room key is being wrapped.
#[derive(Clone, Copy)]
pub struct Wrapping {
    pub room: RoomId,
    pub key_id: RoomKeyId,
}

impl Wrapping {
    fn info(self) -> String {
        format!("bare-roomkey-v1|{}|{}", self.room, self.key_id)
    }

    fn aad(self, from: Nick, to: Nick) -> Vec<u8> {
        format!("{}|{from}|{to}", self.info()).into()
    }
}

impl Identity {
    pub fn new(nick: Nick, secrets: Secrets) -> Self {
        Self { nick, secrets, agreed: RefCell::default(), locker: Mutex::new(None) }
    }

    pub async fn dm_key(&self, peer: Nick, key: &PublicKey) -> Result<[u8; 32]> {
        self.key_with(key, "bare-dm-v1", &format!("{}\0{}", self.nick.min(peer), self.nick.max(peer))).await
    }

    /// Seals the keys that the device keeps only to spare itself agreeing them again.
    pub async fn locker(&self) -> Result<Cipher> {
        let mut locker = self.locker.lock().await;
        if let Some(cipher) = &*locker {
            return Ok(cipher.clone());
        }
        Ok(locker.insert(Cipher::new(&self.derive(&[], "bare-locker-v1").await?)).clone())
    }

    pub async fn wrap(
        &self,
        what: Wrapping,
        room_key: &[u8; 32],
        to: (Nick, &PublicKey),
        iv: &Iv,
    ) -> Result<Ciphertext> {
        Ok(self.wrapping_cipher(what, to.1).await?.seal(iv, &what.aad(self.nick, to.0), room_key))
    }

    /// `None` unless `wrapper` wrapped exactly 32 bytes for this account.
    pub async fn unwrap(&self, room: RoomId, held: &HeldKey, wrapper: &PublicKey) -> Result<Option<[u8; 32]>> {
        let what = Wrapping { room, key_id: held.key_id };
        let cipher = self.wrapping_cipher(what, wrapper).await?;
        Ok(cipher
            .open(&held.iv, &what.aad(held.from, self.nick), held.ct.as_bytes())
            .and_then(|key| key.try_into().ok()))
    }

    /// A key that only this account's devices can make.
    pub async fn derive(&self, salt: &[u8], info: &str) -> Result<[u8; 32]> {
        self.secrets.derive(salt, info).await
    }

    async fn wrapping_cipher(&self, what: Wrapping, other: &PublicKey) -> Result<Cipher> {
        Ok(Cipher::new(&self.key_with(other, "bare-wrap-v1", &what.info()).await?))
    }

    async fn key_with(&self, other: &PublicKey, salt: &str, info: &str) -> Result<[u8; 32]> {
        let point = other.to_sec1();
        let known = self.agreed.borrow().get(&point).copied();
        let shared = match known {
            Some(shared) => shared,
            None => self.secrets.agree(other).await?,
        };
        self.agreed.borrow_mut().insert(point, shared);
        Ok(hkdf(&shared, salt.as_bytes(), info))
    }
}
