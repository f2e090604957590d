//! RFC 8292: the signed token by which a push service knows this server.

use bare_protocol::Bytes;
use base64_simd::URL_SAFE_NO_PAD;
use p256::ecdsa::{Signature, SigningKey, signature::Signer};
use serde_json::json;

/// Services accept at most 24 hours; half of that leaves room for a wrong clock.
const LIFETIME_SECONDS: u64 = 12 * 60 * 60;

pub struct Vapid {
    key: SigningKey,
    pub public_key: String,
}

impl Vapid {
    pub fn new(key: &str) -> Option<Self> {
        let key = SigningKey::from_slice(&key.parse::<Bytes<32>>().ok()?.0).ok()?;
        Some(Self { public_key: URL_SAFE_NO_PAD.encode_to_string(key.verifying_key().to_sec1_point(false)), key })
    }

    pub fn authorization(&self, audience: &str, contact: &str, now: u64) -> String {
        let header = json!({ "typ": "JWT", "alg": "ES256" });
        let claims = json!({ "aud": audience, "sub": contact, "exp": now / 1000 + LIFETIME_SECONDS });
        let signed = [header, claims].map(|part| URL_SAFE_NO_PAD.encode_to_string(part.to_string())).join(".");
        let signature: Signature = self.key.sign(signed.as_bytes());
        format!("vapid t={signed}.{}, k={}", URL_SAFE_NO_PAD.encode_to_string(signature.to_bytes()), self.public_key)
    }
}
