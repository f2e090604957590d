//! What the cases share: Alice's device, as a bare engine or a bare store, and the messages that reach it.

mod device;
mod host;
pub mod photos;
mod tab;

use bare_client::{
    crypto::{Cipher, ReadingKey},
    model::Arrival,
    parcel::Parcel,
};
use bare_protocol::{Bytes, ChatId, Envelope, Header, KeyId, MessageId, Nick, To};
pub use device::{Device, database};
pub use tab::Tab;

/// Some server time.
pub const NOW: u64 = 1_800_000_000_000;

pub fn nick(text: &str) -> Nick {
    text.parse().unwrap()
}

pub fn dm(peer: &str) -> ChatId {
    ChatId::Dm(nick(peer))
}

/// The id made this many milliseconds after [`NOW`].
pub fn id(after: u64) -> MessageId {
    MessageId::new(NOW + after, [7; 10])
}

/// Stands in for every chat's key.
pub const KEY: [u8; 32] = [1; 32];

pub fn cipher() -> Cipher {
    Cipher::new(&KEY)
}

pub fn keys() -> Vec<ReadingKey> {
    ReadingKey::all(&KEY)
}

pub fn parcel(envelope: Envelope, keys: Vec<ReadingKey>) -> Parcel {
    Parcel { chat: ChatId::Dm(envelope.from), envelope, keys: keys.into() }
}

pub fn envelope(id: MessageId, from: &str, plaintext: &str) -> Envelope {
    let header = Header { id, to: dm("alice"), from: nick(from), key_id: KeyId::Dm };
    let iv = Bytes([0; 12]);
    let ct = cipher().seal(&iv, header.aad().as_bytes(), plaintext.as_bytes());
    Envelope { id, to: To(header.to), from: header.from, key_id: header.key_id, iv, ct, ts: id.time() }
}

pub fn text(text: &str) -> String {
    format!(r#"{{"t":"{text}"}}"#)
}

/// The plaintext of a retry, which names its message's key.
pub fn retry_of(key: MessageId, text: &str) -> String {
    format!(r#"{{"t":"{text}","o":"{key}"}}"#)
}

/// The plaintext of an edit or a reaction to the message that `author` sent with `key`.
pub fn amendment(kind: &str, author: &str, key: MessageId, n: u64, text: &str) -> String {
    format!(r#"{{"t":"","k":"{kind}","re":{{"from":"{author}","key":"{key}"}},"x":{{"n":{n},"text":"{text}"}}}}"#)
}

pub fn arrival(id: MessageId, from: &str, plaintext: &str) -> Arrival {
    parcel(envelope(id, from, plaintext), keys()).open()
}

/// The same before its key has come.
pub fn unreadable(id: MessageId, from: &str, plaintext: &str) -> Arrival {
    parcel(envelope(id, from, plaintext), Vec::new()).open()
}
