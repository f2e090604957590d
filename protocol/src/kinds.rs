//! The kinds of content beside plain text. Each keeps its particulars in [`Content::data`].

use serde::{Deserialize, Serialize};

use crate::{Bytes, ChatId, Content, FileId, read_json};

/// An [`Amendment`] that sets the sender's one reaction to the message referred to.
pub const REACTION: &str = "reaction";
/// An [`Amendment`] that gives the sender's own message a new text.
pub const EDIT: &str = "edit";
/// An [`Attachment`]. The text is its caption, or its name if it has none.
pub const FILE: &str = "file";
/// To oneself: a list of [`ReadMarker`]s.
pub const READ: &str = "read";
/// To oneself: the [`TransferId`](crate::TransferId) under which a new device awaits history.
pub const HISTORY: &str = "history";

impl Content {
    /// Content without a text, which a reader that does not know `kind` passes over.
    ///
    /// ```
    /// use bare_protocol::{Content, kinds::{Amendment, EDIT}};
    ///
    /// let edit = Content::of_kind(EDIT, &Amendment { n: 1, text: "hi".into() });
    /// assert_eq!(edit.to_json(), r#"{"t":"","k":"edit","x":{"n":1,"text":"hi"}}"#);
    /// assert!(!edit.is_shown());
    /// ```
    pub fn of_kind(kind: &str, particulars: &impl Serialize) -> Self {
        let json = serde_json::to_string(particulars).expect("particulars have only string keys");
        Self { kind: Some(kind.into()), data: read_json(&json), ..Self::default() }
    }

    /// `None` if the content is of another kind, or malformed.
    pub fn particulars<'a, T: Deserialize<'a>>(&'a self, kind: &str) -> Option<T> {
        read_json(self.data_of(kind)?)
    }

    fn data_of(&self, kind: &str) -> Option<&str> {
        Some(self.data.as_ref()?.get()).filter(|_| self.kind.as_deref() == Some(kind))
    }
}

/// An edit or a reaction.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Amendment {
    /// One more than in the sender's last amendment of that message. It orders them whatever the clocks say.
    pub n: u32,
    /// The new text, or the emoji. An empty one withdraws a reaction.
    pub text: String,
}

/// An uploaded file, and the key that opens it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attachment {
    /// Names the upload.
    pub id: FileId,
    /// Seals this file and nothing else.
    pub key: Bytes<32>,
    /// The sender's word, like the rest.
    pub name: String,
    /// Such as `image/png`.
    #[serde(rename = "type")]
    pub media_type: String,
    /// In bytes, before sealing.
    pub size: u32,
    /// If the sender could read it as a picture.
    #[serde(default)]
    pub picture: Option<Picture>,
}

/// What can be shown of a picture before it is fetched.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Picture {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// A JPEG as a `data:` URL.
    pub thumbnail: String,
}

/// How far one of an account's devices has read a chat.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ReadMarker {
    /// As the account names it.
    pub chat: ChatId,
    /// The greatest `ts` read.
    pub ts: u64,
}
