//! An envelope together with the keys that may open it.

use std::{rc::Rc, vec};

use bare_protocol::{ChatId, Content, Envelope, read_json};

use crate::{
    Result,
    crypto::{ReadingKey, outputs},
    model::{Arrival, Body, Entry, Unreadable},
};

/// From about here the platform's cipher is the quicker one.
const LONG_BYTES: usize = 1500;
/// Opening this much takes a few milliseconds.
const SLICE_BYTES: usize = 128 << 10;
/// What an envelope costs beside its ciphertext, in memory and in time.
pub(crate) const OVERHEAD_BYTES: usize = 160;

#[derive(Clone, Debug)]
pub struct Parcel {
    pub chat: ChatId,
    pub envelope: Envelope,
    /// Empty if none was found.
    pub keys: Rc<[ReadingKey]>,
}

impl Parcel {
    /// Never fails: an envelope that no key opens becomes an unreadable message, so it blocks nothing.
    pub fn open(self) -> Arrival {
        let (Envelope { iv, ct, .. }, aad) = (&self.envelope, self.envelope.header().aad());
        let plaintext = self.keys.iter().find_map(|key| key.cipher.open(iv, aad.as_bytes(), ct.as_bytes()));
        self.with_plaintext(plaintext)
    }

    /// The key that most likely opens it, if it is long.
    fn long_key(&self) -> Option<&ReadingKey> {
        self.keys.first().filter(|_| self.envelope.ct.as_bytes().len() >= LONG_BYTES)
    }

    fn with_plaintext(self, plaintext: Option<Vec<u8>>) -> Arrival {
        let Envelope { id, from, ts, .. } = self.envelope;
        let json = plaintext.and_then(|bytes| String::from_utf8(bytes).ok());
        let (key, body, raw) = match json.and_then(|json| Some((read_json::<Content>(&json)?, json))) {
            Some((content, json)) => (Some(content.key.unwrap_or(id)), Body::of(&content, json), None),
            None => {
                let reason = if self.keys.is_empty() { Unreadable::NoKey } else { Unreadable::Undecryptable };
                (None, Body::Unreadable(reason), Some(Box::new(self.envelope)))
            }
        };
        Arrival { chat: self.chat, id, key, entry: Entry { from, ts, unread_in: None, body }, raw }
    }
}

/// Opens the next few of `parcels` into `arrivals`, in order. The long ones go to the platform's cipher, all at once.
pub async fn open_some(parcels: &mut vec::IntoIter<Parcel>, arrivals: &mut Vec<Arrival>) -> Result<()> {
    let (mut work, mut count, mut bytes) = (Vec::new(), 0, 0);
    while let Some(parcel) = parcels.as_slice().get(count).filter(|_| bytes < SLICE_BYTES) {
        count += 1;
        bytes += parcel.envelope.ct.as_bytes().len().min(LONG_BYTES) + OVERHEAD_BYTES;
        if let (Some(key), envelope) = (parcel.long_key(), &parcel.envelope) {
            work.push(key.bulk().await?.open(&envelope.iv, envelope.header().aad().as_bytes(), envelope.ct.as_bytes()));
        }
    }
    let mut long = if work.is_empty() { None } else { Some(outputs(work).await) };
    for parcel in parcels.take(count) {
        arrivals.push(match parcel.long_key().and_then(|_| long.as_mut()?.next()?) {
            None => parcel.open(),
            plaintext => parcel.with_plaintext(plaintext),
        });
    }
    Ok(())
}
