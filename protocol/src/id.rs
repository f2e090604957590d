//! Ids of messages, devices, rooms, keys and uploads. Clients make them all.

use std::{fmt, str::FromStr};

use arrayvec::ArrayString;
use ulid::{ULID_LEN, Ulid};

use crate::{Bytes, Malformed};

/// A ULID in upper case: 48 bits of Unix milliseconds, then 80 random bits. Ids order a chat.
///
/// ```
/// use bare_protocol::MessageId;
///
/// let id: MessageId = "01ARZ3NDEKTSV4RRFFQ69G5FAV".parse()?;
/// assert_eq!(id.time(), 1_469_922_850_259);
/// assert!("01arz3ndektsv4rrffq69g5fav".parse::<MessageId>().is_err());
/// # Ok::<(), bare_protocol::Malformed>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MessageId(Ulid);

impl MessageId {
    /// Sorts before every other id.
    pub const MIN: Self = Self(Ulid(0));
    /// Sorts after every other id.
    pub const MAX: Self = Self(Ulid(u128::MAX));

    /// `random` must be fresh for every id, or a peer could guess the next one and claim it first.
    pub fn new(time: u64, random: [u8; 10]) -> Self {
        Self(Ulid::from_parts(
            time.min(Self::MAX.time()),
            random.iter().fold(0, |bits, &byte| bits << 8 | u128::from(byte)),
        ))
    }

    /// The time in the id, in Unix milliseconds.
    pub fn time(self) -> u64 {
        self.0.timestamp_ms()
    }

    /// Big-endian, so bytes order as ids do.
    pub fn to_bytes(self) -> [u8; 16] {
        self.0.to_bytes()
    }

    /// The inverse of [`to_bytes`](Self::to_bytes).
    pub fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(Ulid::from_bytes(bytes))
    }

    pub(crate) fn spell(self, buffer: &mut [u8; ULID_LEN]) -> &str {
        self.0.array_to_str(buffer)
    }
}

impl FromStr for MessageId {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        // The decoder also takes lower case and drops overflow, but the id's text is part of the AAD.
        let one_spelling = text < "8" && !text.bytes().any(|byte| byte.is_ascii_lowercase());
        let id = Ulid::from_string(text).ok().filter(|_| one_spelling);
        id.map(Self).ok_or(Malformed("a message id is a ULID in upper case"))
    }
}

impl fmt::Display for MessageId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.spell(&mut [0; ULID_LEN]))
    }
}

impl fmt::Debug for MessageId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

serde_as_text!(MessageId; |id| id.spell(&mut [0; ULID_LEN]));

macro_rules! id16 {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(ArrayString<22>);

        impl $name {
            /// The id that spells these random bytes.
            pub fn new(random: [u8; 16]) -> Self {
                Bytes(random).to_string().parse().expect("16 bytes spell an id")
            }
        }

        impl FromStr for $name {
            type Err = Malformed;

            fn from_str(text: &str) -> Result<Self, Malformed> {
                let id = text.parse::<Bytes<16>>().ok().and_then(|_| ArrayString::from(text).ok());
                id.map(Self).ok_or(Malformed("an id is 16 bytes in unpadded URL-safe base64"))
            }
        }

        checked_string!($name);
    };
}

id16! {
    /// One browser profile of one account.
    DeviceId
}
id16! {
    /// A room. Never reused, even once the room is deleted.
    RoomId
}
id16! {
    /// One key of a room. It means nothing without the room's id.
    RoomKeyId
}
id16! {
    /// An encrypted file on the server. Whoever knows the id can fetch it.
    FileId
}
id16! {
    /// A history on its way from one of an account's devices to another.
    TransferId
}

/// Which key sealed an envelope.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum KeyId {
    /// The key that two identities agree on.
    Dm,
    /// A key of the envelope's room.
    Room(RoomKeyId),
}

impl KeyId {
    /// The value as it is spelt on the wire.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Dm => "dm",
            Self::Room(id) => id.as_str(),
        }
    }
}

impl FromStr for KeyId {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        if text == "dm" { Ok(Self::Dm) } else { text.parse().map(Self::Room) }
    }
}

serde_as_text!(KeyId; |id| id.as_str());
