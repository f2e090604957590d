use bare_protocol::PublicKey;
use serde::{Deserialize, Serialize};

/// What this device believes about one person's key. The first key seen is trusted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Peer {
    pub trusted: PublicKey,
    /// Once trusted, and kept for reading.
    pub earlier: Vec<PublicKey>,
    /// A different key that the server now gives. An honest server never does.
    pub changed: Option<PublicKey>,
}

impl Peer {
    /// The belief after the server has given `key`. If the trusted key comes back, a change is dropped.
    pub fn seeing(known: Option<Self>, key: PublicKey) -> Self {
        let peer = known.unwrap_or(Self { trusted: key, earlier: Vec::new(), changed: None });
        Self { changed: (key != peer.trusted).then_some(key), ..peer }
    }

    pub fn trust_change(&mut self) {
        if let Some(key) = self.changed.take() {
            self.earlier.retain(|earlier| *earlier != key);
            self.earlier.push(std::mem::replace(&mut self.trusted, key));
        }
    }

    /// Every key that may open something of theirs, the trusted one first.
    pub fn reading_keys(&self) -> impl Iterator<Item = &PublicKey> {
        std::iter::once(&self.trusted).chain(&self.earlier)
    }
}
