//! How every stored value is framed: a version byte, the content, and the xxHash32 of both (little-endian).
//!
//! A record's content is its struct in postcard, which has no field names. That keeps the module small, and it means
//! that a struct in `model` may only grow at its end. A record from before reads as if zeros followed.

use serde::{Serialize, de::DeserializeOwned};
use xxhash_rust::xxh32::xxh32;

const VERSION: u8 = 1;
/// The most fields that any record has gained.
const GROWTH: usize = 8;

/// A buffer to put content in, and then pass to [`finish`].
pub fn start(capacity: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(capacity);
    bytes.push(VERSION);
    bytes
}

pub fn finish(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend_from_slice(&xxh32(&bytes, 0).to_le_bytes());
    bytes
}

/// `None` if the value is damaged.
pub fn content(bytes: &[u8]) -> Option<&[u8]> {
    let (framed, checksum) = bytes.split_last_chunk()?;
    framed.strip_prefix(&[VERSION]).filter(|_| xxh32(framed, 0) == u32::from_le_bytes(*checksum))
}

pub fn encode(record: &impl Serialize) -> Vec<u8> {
    let mut bytes = start(256);
    append(record, &mut bytes);
    finish(bytes)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    take(&[content(bytes)?, &[0; GROWTH]].concat()).map(|(record, _)| record)
}

/// Reads one value off the front of `bytes`, and returns the rest too.
pub fn take<T: DeserializeOwned>(bytes: &[u8]) -> Option<(T, &[u8])> {
    postcard::take_from_bytes(bytes).ok()
}

pub fn append<T: Serialize>(value: &T, bytes: &mut Vec<u8>) {
    postcard::serialize_with_flavor(value, Append(bytes)).expect("a Vec takes any record");
}

/// postcard's own way to extend a `Vec` copies a byte at a time.
struct Append<'a>(&'a mut Vec<u8>);

impl postcard::ser_flavors::Flavor for Append<'_> {
    type Output = ();

    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        self.0.extend_from_slice(bytes);
        Ok(())
    }

    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.try_extend(&[byte])
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}
