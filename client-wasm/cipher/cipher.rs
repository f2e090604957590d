//! The client's AES-256-GCM. A backlog spends most of its time here, and generic code takes the optimisation level of
//! the crate that uses it, so this is a crate: it gets the inlining that the rest gives up for size.

use std::rc::Rc;

use aes_gcm::{
    Aes256Gcm, KeyInit,
    aead::{Aead, Payload},
};
use bare_protocol::{Ciphertext, Iv};

/// An AES-256-GCM key, ready for use. For chat-sized text this beats WebCrypto, whose cost is per call.
#[derive(Clone)]
pub struct Cipher(Rc<Aes256Gcm>);

impl Cipher {
    pub fn new(key: &[u8; 32]) -> Self {
        Self(Rc::new(Aes256Gcm::new(key.into())))
    }

    /// `iv` must never have been used with this key.
    pub fn seal(&self, iv: &Iv, aad: &[u8], plaintext: &[u8]) -> Ciphertext {
        let sealed = self.0.encrypt((&iv.0).into(), Payload { msg: plaintext, aad });
        sealed.ok().and_then(|bytes| bytes.try_into().ok()).expect("a plaintext in memory is within GCM's limit")
    }

    pub fn open(&self, iv: &Iv, aad: &[u8], sealed: &[u8]) -> Option<Vec<u8>> {
        self.0.decrypt((&iv.0).into(), Payload { msg: sealed, aad }).ok()
    }
}

impl std::fmt::Debug for Cipher {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("Cipher")
    }
}
