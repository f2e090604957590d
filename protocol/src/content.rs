//! What is inside a message's ciphertext.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use crate::{Malformed, MessageId, Nick, Unchecked};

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
    #[serde(rename = "t", deserialize_with = "javascript_text")]
    pub text: String,
    /// The message's key, where it differs from the envelope's id.
    #[serde(rename = "o", default, deserialize_with = "if_valid", skip_serializing_if = "Option::is_none")]
    pub key: Option<MessageId>,
    /// The message in the same chat that this one refers to.
    #[serde(rename = "re", default, deserialize_with = "if_valid", skip_serializing_if = "Option::is_none")]
    pub refers_to: Option<Reference>,
    /// Absent for text.
    #[serde(rename = "k", default, deserialize_with = "if_valid", skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// Any JSON, for an application built on the package.
    #[serde(rename = "x", default, deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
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
        // serde would also fill a struct from an array.
        let is_object = plaintext.trim_ascii_start().starts_with(b"{");
        let content = serde_json::from_slice(plaintext).ok().filter(|_| is_object);
        content.ok_or(Malformed("content is a JSON object with a string `t`"))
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

fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Box<RawValue>>, D::Error> {
    Box::deserialize(deserializer).map(Some)
}

/// `JSON.stringify` writes a cut emoji as a lone surrogate, which serde_json only reads as three bytes.
fn javascript_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    struct Text;

    impl serde::de::Visitor<'_> for Text {
        type Value = String;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
            let mut text = String::with_capacity(bytes.len());
            for chunk in bytes.utf8_chunks() {
                text.push_str(chunk.valid());
                // One replacement for the leading byte, none for those that continue it.
                if chunk.invalid().first().is_some_and(|&byte| byte >= 0xC0) {
                    text.push(char::REPLACEMENT_CHARACTER);
                }
            }
            Ok(text)
        }
    }

    deserializer.deserialize_bytes(Text)
}
