//! What is inside a message's ciphertext.

use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use crate::{Malformed, MessageId, Nick, Unchecked, limits::DATA_DEPTH, read_json};

/// The plaintext of a message. An ordinary one is exactly `{"t":"<text>"}`.
///
/// ```
/// use bare_protocol::Content;
///
/// let content = Content::parse(br#"{"t": "hi", "unknown": 1}"#)?;
/// assert_eq!(content.to_json(), r#"{"t":"hi"}"#);
/// # Ok::<(), bare_protocol::Malformed>(())
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Content {
    /// Empty in content that is not meant to be shown.
    #[serde(rename = "t")]
    pub text: String,
    /// The message's key, where it differs from the envelope's id.
    #[serde(rename = "o", default, deserialize_with = "if_valid", skip_serializing_if = "Option::is_none")]
    pub key: Option<MessageId>,
    /// The message in the same chat that this one refers to.
    #[serde(rename = "re", default, deserialize_with = "if_valid", skip_serializing_if = "Option::is_none")]
    pub refers_to: Option<Reference>,
    /// Absent for text. See [`kinds`](crate::kinds).
    #[serde(rename = "k", default, deserialize_with = "if_valid", skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// The particulars of a kind. With text: any JSON, for an application built on the package.
    #[serde(rename = "x", default, deserialize_with = "if_shallow", skip_serializing_if = "Option::is_none")]
    pub data: Option<Box<RawValue>>,
}

/// Names a message within its chat, the same on every device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reference {
    /// Its sender.
    pub from: Nick,
    /// Its key.
    pub key: MessageId,
}

impl Content {
    /// Reads a plaintext. A malformed optional member counts as absent.
    pub fn parse(plaintext: &[u8]) -> Result<Self, Malformed> {
        let content = str::from_utf8(plaintext).ok().and_then(read_json);
        content.ok_or(Malformed("content is a JSON object with a string `t`"))
    }

    /// Whether `data` nests within [`DATA_DEPTH`]. A reader drops data that does not.
    pub fn takes_data(data: &RawValue) -> bool {
        let (mut depth, mut in_string, mut escaped) = (0, false, false);
        data.get().bytes().all(|byte| {
            match byte {
                _ if escaped => escaped = false,
                b'\\' => escaped = true,
                b'"' => in_string = !in_string,
                b'[' | b'{' if !in_string => depth += 1,
                b']' | b'}' if !in_string => depth -= 1,
                _ => {}
            }
            depth <= DATA_DEPTH
        })
    }

    /// The plaintext to seal.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("content has only string keys")
    }

    /// Content of an unknown kind is kept, but without a text it is neither shown nor counted.
    pub fn is_shown(&self) -> bool {
        self.kind.is_none() || !self.text.is_empty()
    }
}

fn if_valid<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Option<T>, D::Error> {
    Unchecked::deserialize(deserializer).map(Unchecked::valid)
}

/// `null` is data too.
fn if_shallow<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Box<RawValue>>, D::Error> {
    let data = Box::<RawValue>::deserialize(deserializer)?;
    Ok(Some(data).filter(|data| Content::takes_data(data)))
}
