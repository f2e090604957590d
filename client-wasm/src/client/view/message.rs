//! One entry of a chat, as applications see it.

use bare_protocol::{
    Bytes, ChatId, FileId, MessageId, Nick, Reference,
    kinds::{self, EDIT, FILE, Picture, REACTION},
};
use serde::Serialize;
use serde_json::value::RawValue;

use super::Notice;
use crate::{
    Code,
    client::typed,
    model::{Bearing, Body, Entry, Link, Outgoing, Unreadable},
};

/// Types that no browser runs as a document. Any other file is only bytes, whatever its sender says.
const SAFE_TYPES: &str = "image/png image/jpeg image/gif image/webp image/avif audio/mpeg audio/mp4 audio/ogg \
                          audio/wav audio/webm video/mp4 video/webm video/quicktime";

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Message {
    pub id: MessageId,
    pub key: MessageId,
    pub chat: ChatId,
    pub kind: &'static str,
    pub from: Nick,
    pub ts: u64,
    pub state: &'static str,
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<Notice>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply_to: Option<Reference>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quoted: Option<Box<Message>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<Box<Attachment>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reactions: Vec<Reaction>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub versions: Vec<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub amends: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Reaction {
    pub emoji: String,
    pub from: Vec<Nick>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Version {
    pub text: String,
    pub ts: u64,
}

/// What the sender said of a file, made safe to show.
#[derive(Clone, Debug, Serialize)]
pub struct Attachment {
    pub id: FileId,
    #[serde(skip)]
    pub key: Bytes<32>,
    pub name: String,
    #[serde(rename = "type")]
    pub media_type: &'static str,
    pub size: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub picture: Option<Picture>,
}

impl Message {
    /// As it was written. [`amend`](Self::amend) adds what came later.
    pub fn stored(chat: ChatId, id: MessageId, entry: &Entry) -> Self {
        let content = entry.content().unwrap_or_default();
        let file = content.particulars::<kinds::Attachment>(FILE);
        let is_captioned = file.as_ref().is_none_or(|file| file.name != content.text);
        let mut message = Self {
            id,
            key: content.key.unwrap_or(id),
            chat,
            kind: "text",
            from: entry.from,
            ts: shown_time(entry),
            state: "sent",
            text: Some(if is_captioned { content.text } else { String::new() }),
            reason: None,
            notice: None,
            reply_to: content.refers_to,
            data: content.data.filter(|_| content.kind.is_none()),
            quoted: None,
            file: file.map(|file| Box::new(file.into())),
            reactions: Vec::new(),
            versions: Vec::new(),
            amends: None,
        };
        match &entry.body {
            Body::Shown(_) | Body::Hidden(_) => {}
            Body::Unreadable(reason) => {
                let reason = if *reason == Unreadable::NoKey { Code::NoKey } else { Code::Undecryptable };
                (message.state, message.text, message.reason) = ("unreadable", None, Some(reason.as_str()));
            }
            Body::Notice(notice) => {
                let (notice, text) = Notice::worded(notice.clone());
                (message.kind, message.text, message.notice) = ("notice", Some(text), Some(notice));
            }
        }
        message
    }

    /// An edit or a reaction shows as a message only if it has failed, so that it can be seen, retried or deleted.
    pub fn unsent(chat: ChatId, me: Nick, unsent: &Outgoing) -> Option<Self> {
        let entry = unsent.entry(me);
        let mut message = Self::outgoing(chat, unsent, &entry);
        if !entry.is_shown() {
            (message.amends, message.text) = match unsent.failure.and(Link::of(unsent.key, &entry))?.bearing {
                Bearing::Edit(edit) => (Some(EDIT), Some(edit.text)),
                Bearing::Reaction(reaction) => (Some(REACTION), Some(reaction.text)),
                Bearing::Itself => return None,
            };
        }
        Some(message)
    }

    pub fn outgoing(chat: ChatId, unsent: &Outgoing, entry: &Entry) -> Self {
        let mut message = Self::stored(chat, unsent.id(), entry);
        (message.key, message.reason) = (unsent.key, unsent.failure.map(|code| code.as_str()));
        message.state = if unsent.failure.is_some() { "failed" } else { "pending" };
        message
    }

    pub fn reference(&self) -> Reference {
        Reference { from: self.from, key: self.key }
    }

    /// Applies its links, in their order.
    pub fn amend(&mut self, links: Vec<Link>) {
        for link in links {
            let Some(text) = self.text.as_mut().filter(|_| self.notice.is_none()) else { return };
            match link.bearing {
                Bearing::Itself => {}
                Bearing::Edit(edit) => {
                    if self.versions.is_empty() {
                        self.versions.push(Version { text: text.clone(), ts: self.ts });
                    }
                    text.clone_from(&edit.text);
                    self.versions.push(Version { text: edit.text, ts: shown_time(&link.entry) });
                }
                Bearing::Reaction(reaction) => self.set_reaction(link.entry.from, reaction.text),
            }
        }
    }

    fn set_reaction(&mut self, nick: Nick, emoji: String) {
        self.reactions.retain_mut(|reaction| {
            reaction.from.retain(|other| *other != nick);
            !reaction.from.is_empty()
        });
        match self.reactions.iter_mut().find(|reaction| reaction.emoji == emoji) {
            Some(reaction) => reaction.from.push(nick),
            None if emoji.is_empty() => {}
            None => self.reactions.push(Reaction { emoji, from: vec![nick] }),
        }
    }
}

impl From<kinds::Attachment> for Attachment {
    fn from(file: kinds::Attachment) -> Self {
        // Any other URL would tell its host who has read the message.
        let is_inline = |picture: &Picture| {
            let is_base64 =
                |data: &str| data.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
            picture.width > 0
                && picture.height > 0
                && picture.thumbnail.strip_prefix("data:image/jpeg;base64,").is_some_and(is_base64)
        };
        Self {
            id: file.id,
            key: file.key,
            name: typed::file_name(&file.name),
            media_type: SAFE_TYPES
                .split(' ')
                .find(|safe| *safe == file.media_type)
                .unwrap_or("application/octet-stream"),
            size: file.size,
            picture: file.picture.filter(is_inline),
        }
    }
}

/// Within what a `Date` takes, whatever the server said.
fn shown_time(entry: &Entry) -> u64 {
    entry.ts.min(MessageId::MAX.time())
}
