//! What applications see. These serialise to the types of `js/types.ts`, and are made only for what is being watched.

use bare_protocol::{ChatId, DeviceId, MessageId, Name, Nick, Reference};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::{
    Code, Map,
    crypto::fingerprint,
    engine::{self, Backlog, Connection, Problem},
    model::{self, Body, Chat, Entry, Outgoing, Peer, Unreadable},
};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Update {
    /// The chats of the account before it are gone.
    Account(Option<Account>),
    Status(Status),
    Chats(Chats),
    /// Readable messages from other people, each reported once by the tab that stored it.
    Messages(Vec<Message>),
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Account {
    pub nick: Nick,
    pub device_id: DeviceId,
    pub fingerprint: String,
}

impl From<&model::Account> for Account {
    fn from(account: &model::Account) -> Self {
        Self { nick: account.nick, device_id: account.device, fingerprint: fingerprint(&account.public_key) }
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Person {
    pub nick: Nick,
    pub fingerprint: String,
    pub changed_fingerprint: Option<String>,
    pub deleted: bool,
}

impl Person {
    pub fn new(nick: Nick, peer: &Peer, deleted: bool) -> Self {
        Self {
            nick,
            fingerprint: fingerprint(&peer.trusted),
            changed_fingerprint: peer.changed.as_ref().map(fingerprint),
            deleted,
        }
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub connection: Connection,
    pub backlog: Option<Backlog>,
    pub clock_offset_ms: Option<i64>,
    pub problem: Option<Problem>,
    pub messages_may_be_missing: bool,
}

impl From<engine::Status> for Status {
    fn from(status: engine::Status) -> Self {
        Self {
            connection: status.connection,
            backlog: status.backlog,
            clock_offset_ms: status.wrong_clock(),
            problem: status.problem,
            messages_may_be_missing: status.long_absence,
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Chats {
    pub changed: Vec<ChatSummary>,
    /// The chats to list, most recent first.
    pub order: Vec<ChatId>,
}

impl Chats {
    pub fn new(chats: &Map<ChatId, Chat>, changed: Vec<ChatId>, me: Nick) -> Self {
        let recency = |chat: &Chat| {
            let (stored, unsent) = (chat.last.as_ref().map(|(id, _)| *id), chat.last_unsent.as_ref().map(Outgoing::id));
            stored.max(unsent).or(chat.is_joined().then_some(chat.newest)).filter(|_| !chat.came_to_nothing())
        };
        let mut listed = Vec::<(MessageId, &ChatId)>::new();
        for (recency, id) in chats.values().filter_map(|chat| Some((recency(chat)?, &chat.id))) {
            listed.insert(listed.partition_point(|(other, _)| *other > recency), (recency, id));
        }
        Self {
            changed: changed
                .iter()
                .filter_map(|id| chats.get(id))
                .map(|chat| ChatSummary::new(chat, chats, me))
                .collect(),
            order: listed.into_iter().map(|(_, id)| *id).collect(),
        }
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ChatSummary {
    pub id: ChatId,
    pub title: String,
    pub unread: u32,
    pub last: Option<Message>,
    pub muted: bool,
    pub room: Option<Room>,
    pub changed_keys: Vec<Nick>,
}

#[derive(Debug, Serialize)]
pub struct Room {
    pub owner: Nick,
    pub members: Vec<Nick>,
    pub joined: bool,
}

impl ChatSummary {
    fn new(chat: &Chat, all: &Map<ChatId, Chat>, me: Nick) -> Self {
        let (title, mut people) = match (chat.id, &chat.room) {
            (ChatId::Dm(peer), _) => (peer.to_string(), vec![peer]),
            (_, Some(room)) => {
                let earlier_owners = room.owners.iter().filter(|owner| !room.members.contains(owner));
                (room.name.to_string(), room.members.iter().chain(earlier_owners).copied().collect())
            }
            (ChatId::Room(id), None) => (id.to_string(), Vec::new()),
        };
        people.retain(|nick| all.get(&ChatId::Dm(*nick)).is_some_and(|direct| direct.key_changed));
        let unsent = chat.last_unsent.as_ref().map(|message| Message::unsent(chat.id, me, message));
        Self {
            id: chat.id,
            title,
            unread: chat.unread,
            last: unsent.or_else(|| chat.last.as_ref().map(|(id, entry)| Message::stored(chat.id, *id, entry))),
            muted: chat.muted,
            room: chat.room.as_ref().map(|room| Room {
                owner: room.owner,
                members: room.members.clone(),
                joined: room.joined,
            }),
            changed_keys: people,
        }
    }
}

/// The new list is `before`, then the old list's items `from..to`, then `after`.
#[derive(Debug, Default, Serialize)]
pub struct Splice {
    pub before: Vec<Message>,
    pub from: usize,
    pub to: usize,
    pub after: Vec<Message>,
}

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
}

impl Message {
    pub fn stored(chat: ChatId, id: MessageId, entry: &Entry) -> Self {
        let content = entry.content().unwrap_or_default();
        let message = Self {
            id,
            key: content.key.unwrap_or(id),
            chat,
            kind: "text",
            from: entry.from,
            ts: entry.ts.min(MessageId::MAX.time()),
            state: "sent",
            text: Some(content.text),
            reason: None,
            notice: None,
            reply_to: content.refers_to,
            data: content.data,
        };
        match &entry.body {
            Body::Shown(_) | Body::Hidden(_) => message,
            Body::Unreadable(reason) => {
                let reason = if *reason == Unreadable::NoKey { Code::NoKey } else { Code::Undecryptable };
                Self { state: "unreadable", text: None, reason: Some(reason.as_str()), ..message }
            }
            Body::Notice(notice) => {
                let (notice, text) = Notice::worded(notice.clone());
                Self { kind: "notice", text: Some(text), notice: Some(notice), ..message }
            }
        }
    }

    pub fn unsent(chat: ChatId, me: Nick, message: &Outgoing) -> Self {
        let entry =
            Entry { from: me, ts: message.written_at, unread_in: None, body: Body::Shown(message.content.clone()) };
        Self {
            key: message.key,
            state: if message.failure.is_some() { "failed" } else { "pending" },
            reason: message.failure.map(|code| code.as_str()),
            ..Self::stored(chat, message.id(), &entry)
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Notice {
    Entered { nicks: Vec<Nick> },
    Joined { nicks: Vec<Nick> },
    Left { nicks: Vec<Nick> },
    Owner { nick: Nick },
    Renamed { name: Name },
    Exited,
}

impl Notice {
    fn worded(notice: model::Notice) -> (Self, String) {
        let list = |nicks: &[Nick]| nicks.iter().map(|nick| format!("@{nick}")).collect::<Vec<_>>().join(", ");
        let (text, notice) = match notice {
            model::Notice::Entered(nicks) => (format!("In this room: {}", list(&nicks)), Self::Entered { nicks }),
            model::Notice::Joined(nicks) => (format!("{} joined", list(&nicks)), Self::Joined { nicks }),
            model::Notice::Left(nicks) => (format!("{} left", list(&nicks)), Self::Left { nicks }),
            model::Notice::Owner(nick) => (format!("@{nick} now owns the room"), Self::Owner { nick }),
            model::Notice::Renamed(name) => (format!("The room is now called {name}"), Self::Renamed { name }),
            model::Notice::Exited => ("You are no longer in this room".into(), Self::Exited),
        };
        (notice, text)
    }
}
