//! The wire formats of the Bare messenger, shared by its server and its client.
//!
//! There is no I/O, clock or randomness here. Each value has one spelling and is checked as it is parsed, so a value
//! of one of these types needs no further check.
//!
//! ```
//! use bare_protocol::Envelope;
//!
//! let envelope: Envelope = serde_json::from_str(
//!     r#"{"id": "01ARZ3NDEKTSV4RRFFQ69G5FAV", "to": {"dm": "alice"}, "from": "bob", "keyId": "dm",
//!         "iv": "BwcHBwcHBwcHBwcH", "ct": "aR6AyEmp1Ah63PFa49PlID30qIQpHQH8Lwk", "ts": 1469922850300}"#,
//! )?;
//! assert_eq!(envelope.header().aad(), "bare-msg-v1|01ARZ3NDEKTSV4RRFFQ69G5FAV|dm:alice:bob|bob|dm");
//! # Ok::<(), serde_json::Error>(())
//! ```

#![warn(missing_docs)]

#[macro_use]
mod text;

pub mod api;
mod bytes;
mod content;
mod envelope;
mod error;
mod event;
mod id;
mod json;
mod keys;
pub mod kinds;
pub mod limits;
mod name;
mod room;
mod unchecked;

pub use bytes::{AuthKey, Bytes, Ciphertext, Iv, Token};
pub use content::{Content, Reference};
pub use envelope::{ChatId, Envelope, Header, To};
pub use error::{ErrorBody, ErrorCode};
pub use event::{Event, PING_FRAME};
pub use id::{DeviceId, FileId, KeyId, MessageId, RoomId, RoomKeyId, TransferId};
pub use json::read_json;
pub use keys::{BlobText, Iterations, KeyBlob, PublicKey};
pub use name::{Name, Nick};
pub use room::{HeldKey, Room};
pub use text::Malformed;
pub use unchecked::Unchecked;
