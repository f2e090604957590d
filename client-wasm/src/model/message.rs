use bare_protocol::{
    ChatId, Ciphertext, Content, Envelope, ErrorCode, Iv, KeyId, MessageId, Nick, Reference,
    kinds::{Attachment, FILE},
};
use serde::{Deserialize, Serialize};

use super::Notice;

/// What a chat's timeline holds under one id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub from: Nick,
    pub ts: u64,
    /// For someone else's message: the chat's `reading` when it was stored.
    pub unread_in: Option<u32>,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Body {
    /// The plaintext as it came, so that members unknown to this version survive.
    Shown(String),
    /// The same, for content that is not meant to be shown.
    Hidden(String),
    Unreadable(Unreadable),
    Notice(Notice),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Unreadable {
    NoKey,
    Undecryptable,
}

impl Body {
    /// `json` is what `content` was read from.
    pub fn of(content: &Content, json: String) -> Self {
        if content.is_shown() { Self::Shown(json) } else { Self::Hidden(json) }
    }
}

impl Entry {
    pub fn is_shown(&self) -> bool {
        !matches!(self.body, Body::Hidden(_))
    }

    pub fn content(&self) -> Option<Content> {
        match &self.body {
            Body::Shown(json) | Body::Hidden(json) => Content::parse(json.as_bytes()).ok(),
            Body::Unreadable(_) | Body::Notice(_) => None,
        }
    }

    /// What other messages call it, once it is readable.
    pub fn reference(&self, id: MessageId) -> Option<Reference> {
        Some(Reference { from: self.from, key: self.content()?.key.unwrap_or(id) })
    }
}

/// A message on its way into the store.
#[derive(Clone, Debug)]
pub struct Arrival {
    pub chat: ChatId,
    pub id: MessageId,
    /// Known once it is readable.
    pub key: Option<MessageId>,
    pub entry: Entry,
    /// Kept while it is unreadable, for repair.
    pub raw: Option<Box<Envelope>>,
}

/// One's own message, until the server has accepted it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outgoing {
    /// Its place among the chat's unsent messages.
    pub place: u32,
    pub key: MessageId,
    /// By the device's clock.
    pub written_at: u64,
    /// The JSON of its content, without the key.
    pub content: String,
    pub attempt: Option<Attempt>,
    pub failure: Option<ErrorCode>,
}

impl Outgoing {
    /// The id that it would have if it were accepted now.
    pub fn id(&self) -> MessageId {
        self.attempt.as_ref().map_or(self.key, |attempt| attempt.id)
    }

    pub fn content(&self) -> Content {
        Content::parse(self.content.as_bytes()).unwrap_or_default()
    }

    /// An edit or a reaction shows as a message only if it has failed.
    pub fn is_shown(&self) -> bool {
        self.failure.is_some() || self.content().is_shown()
    }

    pub fn attachment(&self) -> Option<Attachment> {
        self.content().particulars(FILE)
    }

    /// What an envelope with this id holds. It names the key unless the id is the key.
    pub fn plaintext(&self, id: MessageId) -> String {
        Content { key: (id != self.key).then_some(self.key), ..self.content() }.to_json()
    }

    /// As it stands in for itself until it is sent, under its key.
    pub fn entry(&self, me: Nick) -> Entry {
        Entry { from: me, ts: self.written_at, unread_in: None, body: Body::of(&self.content(), self.content.clone()) }
    }
}

/// An envelope, stored before the request that carries it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    pub id: MessageId,
    pub key_id: KeyId,
    pub iv: Iv,
    pub ct: Ciphertext,
    /// False while its outcome is unknown, which is also how a crash leaves it.
    pub refused: bool,
    /// The chat's `last_attempt` before this one.
    pub follows: u64,
}
