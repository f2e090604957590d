//! The primitives outside a browser. `webcrypto.rs` has the same items.

use bare_protocol::{Bytes, Iv, PublicKey};
use p256::elliptic_curve::sec1::ToSec1Point;

use super::{Cipher, Entropy, KeyMaterial, PrivateJwk, hkdf, random};
use crate::{Code, Result};

/// The private key and the account secret, as the device keeps them.
#[derive(Clone)]
pub struct Secrets {
    identity: p256::SecretKey,
    account: [u8; 32],
}

impl Secrets {
    pub async fn import(material: &KeyMaterial) -> Result<Self> {
        let identity = p256::SecretKey::from_slice(&material.identity.d.0).map_err(|_| Code::BadResponse)?;
        Ok(Self { identity, account: material.secret.0 })
    }

    pub(super) async fn agree(&self, other: &PublicKey) -> Result<[u8; 32]> {
        let other = p256::PublicKey::from_sec1_bytes(&other.to_sec1()).map_err(|_| Code::BadResponse)?;
        Ok((*p256::ecdh::diffie_hellman(self.identity.to_nonzero_scalar(), other.as_affine()).raw_secret_bytes())
            .into())
    }

    pub(super) async fn derive(&self, salt: &[u8], info: &str) -> Result<[u8; 32]> {
        Ok(hkdf(&self.account, salt, info))
    }
}

pub(super) async fn generate(entropy: &dyn Entropy) -> Result<PrivateJwk> {
    loop {
        let d = random(entropy);
        let Ok(key) = p256::SecretKey::from_slice(&d) else { continue };
        let point = key.public_key().to_sec1_point(false);
        if let (Some(&x), Some(&y)) = (point.x(), point.y()) {
            let (x, y) = (Bytes(x.into()), Bytes(y.into()));
            return Ok(PrivateJwk { kty: "EC".into(), crv: "P-256".into(), x, y, d: Bytes(d) });
        }
    }
}

pub async fn is_on_curve(key: &PublicKey) -> bool {
    p256::PublicKey::from_sec1_bytes(&key.to_sec1()).is_ok()
}

pub(super) async fn pbkdf2(password: &[u8], salt: &[u8], rounds: u32) -> Result<[u8; 32]> {
    Ok(pbkdf2::pbkdf2_hmac_array::<sha2::Sha256, 32>(password, salt, rounds))
}

pub struct BulkCipher(Cipher);

impl BulkCipher {
    pub async fn new(key: &[u8; 32]) -> Result<Self> {
        Ok(Self(Cipher::new(key)))
    }

    pub fn seal(&self, iv: &Iv, aad: &[u8], plaintext: &[u8]) -> Bulk {
        Bulk(Some(self.0.seal(iv, aad, plaintext).as_bytes().into()))
    }

    pub fn open(&self, iv: &Iv, aad: &[u8], sealed: &[u8]) -> Bulk {
        Bulk(self.0.open(iv, aad, sealed))
    }
}

pub struct Bulk(Option<Vec<u8>>);

pub async fn outputs(work: Vec<Bulk>) -> impl Iterator<Item = Option<Vec<u8>>> {
    work.into_iter().map(|bulk| bulk.0)
}
