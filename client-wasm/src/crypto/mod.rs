//! The cryptography of `docs/protocol.md`, put together from libraries.
//!
//! PBKDF2, P-256 and the sealing of anything long come from WebCrypto in a browser and from RustCrypto elsewhere.
//! Everything above them is shared.

mod bulk;
mod identity;
mod password;
#[cfg_attr(target_arch = "wasm32", path = "webcrypto.rs")]
#[cfg_attr(not(target_arch = "wasm32"), path = "native.rs")]
mod platform;

pub use bare_cipher::Cipher;
pub use bulk::{ReadingKey, open_bulk, seal_bulk};
pub use identity::{Identity, KeyMaterial, PrivateJwk, Wrapping, fingerprint};
pub use password::PasswordKeys;
pub use platform::{Secrets, is_on_curve, outputs};

/// A source of cryptographic randomness.
pub trait Entropy {
    fn fill(&self, bytes: &mut [u8]);
}

pub fn random<const N: usize>(entropy: &dyn Entropy) -> [u8; N] {
    let mut bytes = [0; N];
    entropy.fill(&mut bytes);
    bytes
}

pub fn sha256(bytes: &[u8]) -> [u8; 32] {
    <sha2::Sha256 as sha2::Digest>::digest(bytes).into()
}

fn hkdf(secret: &[u8], salt: &[u8], info: &str) -> [u8; 32] {
    let mut key = [0; 32];
    hkdf::Hkdf::<sha2::Sha256>::new(Some(salt), secret).expand(info.as_bytes(), &mut key).expect("32 bytes is short");
    key
}
