//! An account's keys, as far as the server sees them.

use std::str::FromStr;

use serde::{Deserialize, Serialize, de::IgnoredAny, ser::SerializeStruct};

use crate::{Bytes, Ciphertext, Iv, Malformed, limits, read_json};

/// A P-256 point, spelt as a JWK. Whoever uses it checks that it is on the curve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PublicKey {
    /// Big-endian.
    pub x: Bytes<32>,
    /// Big-endian.
    pub y: Bytes<32>,
}

impl PublicKey {
    /// The 65 bytes `0x04 ‖ X ‖ Y`.
    pub fn to_sec1(&self) -> Vec<u8> {
        [&[4], &self.x.0[..], &self.y.0[..]].concat()
    }
}

impl Serialize for PublicKey {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            return (self.x, self.y).serialize(serializer);
        }
        let mut jwk = serializer.serialize_struct("PublicKey", 4)?;
        jwk.serialize_field("kty", "EC")?;
        jwk.serialize_field("crv", "P-256")?;
        jwk.serialize_field("x", &self.x)?;
        jwk.serialize_field("y", &self.y)?;
        jwk.end()
    }
}

#[derive(Deserialize)]
struct Jwk {
    kty: String,
    crv: String,
    x: Bytes<32>,
    y: Bytes<32>,
    d: Option<IgnoredAny>,
}

impl<'de> Deserialize<'de> for PublicKey {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return Deserialize::deserialize(deserializer).map(|(x, y)| Self { x, y });
        }
        let jwk = Jwk::deserialize(deserializer)?;
        if jwk.kty != "EC" || jwk.crv != "P-256" || jwk.d.is_some() {
            return Err(serde::de::Error::custom("a public key is a P-256 JWK without `d`"));
        }
        Ok(Self { x: jwk.x, y: jwk.y })
    }
}

/// A PBKDF2 round count within bounds: a server can neither weaken a password with it nor hang a client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "u32")]
pub struct Iterations(u32);

impl Iterations {
    /// What new accounts use, and what older ones are raised to.
    pub const TARGET: Self = Self(1_000_000);

    /// The count.
    pub fn get(self) -> u32 {
        self.0
    }
}

impl TryFrom<u32> for Iterations {
    type Error = Malformed;

    fn try_from(count: u32) -> Result<Self, Malformed> {
        let in_bounds = (600_000..=10_000_000).contains(&count);
        in_bounds.then_some(Self(count)).ok_or(Malformed("the round count lies in 600,000 to 10,000,000"))
    }
}

/// The account's private key and secret, sealed under its password.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KeyBlob {
    v: u8,
    /// The rounds that derive the key.
    pub iter: Iterations,
    /// The nonce.
    pub iv: Iv,
    /// The sealed keys.
    pub ct: Ciphertext,
}

/// A valid [`KeyBlob`] as the string that the server keeps and returns unchanged.
#[derive(Clone, Debug)]
pub struct BlobText(String, KeyBlob);

impl BlobText {
    /// Spells a blob of the current version.
    pub fn new(iter: Iterations, iv: Iv, ct: Ciphertext) -> Self {
        let blob = KeyBlob { v: 1, iter, iv, ct };
        Self(serde_json::to_string(&blob).expect("a blob has only string keys"), blob)
    }

    /// What the string holds.
    pub fn blob(&self) -> &KeyBlob {
        &self.1
    }
}

impl FromStr for BlobText {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        match read_json::<KeyBlob>(text) {
            Some(blob) if blob.v == 1 && text.len() <= limits::BLOB_BYTES => Ok(Self(text.to_owned(), blob)),
            _ => Err(Malformed("a key blob is JSON with `v`, `iter`, `iv` and `ct`")),
        }
    }
}

checked_string!(BlobText);
