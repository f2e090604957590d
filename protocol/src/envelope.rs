//! ADR-017: the envelope, and the AAD that binds its open fields to the ciphertext.

use std::{fmt, str::FromStr};

use arrayvec::ArrayString;
use serde::{Deserialize, Serialize};

use crate::{Ciphertext, Iv, KeyId, Malformed, MessageId, Nick, RoomId};

/// One encrypted message, as the server relays it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Envelope {
    /// Made by the sender for this attempt.
    pub id: MessageId,
    /// The addressee, also in the copies for the sender's other devices.
    pub to: To,
    /// Set by the server from the login.
    pub from: Nick,
    /// Which key opens it.
    pub key_id: KeyId,
    /// The nonce.
    pub iv: Iv,
    /// The sealed [`Content`](crate::Content).
    pub ct: Ciphertext,
    /// When the server accepted it. Not authenticated.
    pub ts: u64,
}

impl Envelope {
    /// The fields that the ciphertext is bound to.
    pub fn header(&self) -> Header {
        Header { id: self.id, to: self.to.0, from: self.from, key_id: self.key_id }
    }

    /// The chat that holds this envelope on a device of `reader`. `None` if it is not meant for them, or if its key
    /// is of the wrong kind.
    pub fn chat_for(&self, reader: Nick) -> Option<ChatId> {
        match self.to.0 {
            to if !to.takes(self.key_id) => None,
            ChatId::Dm(_) if self.from != reader => (self.to.0 == ChatId::Dm(reader)).then_some(ChatId::Dm(self.from)),
            to => Some(to),
        }
    }
}

/// The authenticated open fields of an [`Envelope`].
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "as in Envelope")]
pub struct Header {
    pub id: MessageId,
    pub to: ChatId,
    pub from: Nick,
    pub key_id: KeyId,
}

impl Header {
    /// `bare-msg-v1|id|chat|from|keyId`, where `chat` is `dm:a:b` with the nicks ascending, or `room:id`.
    pub fn aad(&self) -> String {
        let chat = match &self.to {
            ChatId::Dm(to) => ["dm:", to.min(&self.from).as_str(), ":", to.max(&self.from).as_str()],
            ChatId::Room(room) => ["room:", room.as_str(), "", ""],
        };
        let buffer = &mut [0; ulid::ULID_LEN];
        let (id, from, key) = (self.id.spell(buffer), self.from.as_str(), self.key_id.as_str());
        ["bare-msg-v1|", id, "|", chat[0], chat[1], chat[2], chat[3], "|", from, "|", key].concat()
    }
}

/// A chat as one of its members names it: `dm:{peer}` or `room:{id}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ChatId {
    /// With this person, who may be oneself.
    Dm(Nick),
    /// In this room.
    Room(RoomId),
}

impl ChatId {
    /// Whether `key` is the kind of key that seals this chat's messages.
    pub fn takes(self, key: KeyId) -> bool {
        matches!((self, key), (Self::Dm(_), KeyId::Dm) | (Self::Room(_), KeyId::Room(_)))
    }
}

impl FromStr for ChatId {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        match text.split_once(':') {
            Some(("dm", nick)) => nick.parse().map(Self::Dm),
            Some(("room", id)) => id.parse().map(Self::Room),
            _ => Err(Malformed("a chat id is dm:{nick} or room:{id}")),
        }
    }
}

impl fmt::Display for ChatId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Dm(nick) => write!(f, "dm:{nick}"),
            Self::Room(id) => write!(f, "room:{id}"),
        }
    }
}

serde_as_text!(ChatId);

/// The sender's chat as an envelope spells it: `{"dm": nick}` or `{"room": id}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct To(pub ChatId);

impl Serialize for To {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            chat if !serializer.is_human_readable() => chat.serialize(serializer),
            ChatId::Dm(nick) => serializer.serialize_newtype_variant("To", 0, "dm", nick),
            ChatId::Room(id) => serializer.serialize_newtype_variant("To", 1, "room", id),
        }
    }
}

/// A reader also takes the other member when it is empty, and ignores unknown ones.
impl<'de> Deserialize<'de> for To {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Members {
            dm: Option<ArrayString<32>>,
            room: Option<ArrayString<32>>,
        }

        if !deserializer.is_human_readable() {
            return ChatId::deserialize(deserializer).map(Self);
        }
        let to = Members::deserialize(deserializer)?;
        let chat = match (to.dm.as_deref().unwrap_or(""), to.room.as_deref().unwrap_or("")) {
            (nick, "") => nick.parse().map(ChatId::Dm),
            ("", id) => id.parse().map(ChatId::Room),
            _ => Err(Malformed("`to` has either `dm` or `room`")),
        };
        chat.map(Self).map_err(serde::de::Error::custom)
    }
}
