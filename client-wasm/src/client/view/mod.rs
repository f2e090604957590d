//! What applications see. These serialise to the types of `js/types.ts`, and are made only for what is being watched.

mod message;
mod notice;

use bare_protocol::{ChatId, DeviceId, FileId, MessageId, Nick};
pub use message::{Attachment, Message, Reaction, Version};
pub use notice::Notice;
use serde::{Deserialize, Serialize};

use crate::{
    Map, Ranked,
    crypto::fingerprint,
    engine::{self, Backlog, Connection, Problem},
    model::{self, Chat, Peer, Stage},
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
    Upload(Upload),
    Transfer(Option<Transfer>),
}

/// In bytes. A total of zero means that it is over.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Upload {
    pub id: FileId,
    pub sent: u32,
    pub total: u32,
}

#[derive(Clone, Debug, Serialize)]
pub struct Transfer {
    pub state: &'static str,
    pub code: Option<String>,
    /// In thousandths.
    pub progress: u32,
    pub added: u32,
}

impl Transfer {
    pub fn new(transfer: &model::Transfer) -> Option<Self> {
        let state = match transfer.stage {
            Stage::Waiting => "waiting",
            Stage::Receiving => "receiving",
            Stage::Received => "received",
            Stage::Heard | Stage::Ending => return None,
            Stage::Asked => "asked",
            Stage::Sending => "sending",
            Stage::Sent => "sent",
            Stage::Stopped => "stopped",
        };
        let mut code = String::new();
        for (place, letter) in transfer.code.chars().enumerate() {
            if place > 0 && place % 4 == 0 {
                code.push('-');
            }
            code.push(letter);
        }
        let code = Some(code).filter(|_| transfer.stage == Stage::Waiting);
        Some(Self { state, code, progress: transfer.progress, added: transfer.added })
    }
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
            let (stored, unsent) = (chat.last.as_ref().map(|(id, _)| *id), last_unsent(chat, me).map(|last| last.id));
            stored.max(unsent).or(chat.is_joined().then_some(chat.newest)).filter(|_| !chat.came_to_nothing())
        };
        let mut listed = Ranked::new();
        for (recency, id) in chats.values().filter_map(|chat| Some((recency(chat)?, &chat.id))) {
            listed.push(recency, id);
        }
        Self {
            changed: changed
                .iter()
                .filter_map(|id| chats.get(id))
                .map(|chat| ChatSummary::new(chat, chats, me))
                .collect(),
            order: listed.copied().collect(),
        }
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ChatSummary {
    pub id: ChatId,
    pub title: String,
    pub unread: u32,
    pub unread_from: Option<MessageId>,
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
        let stored = chat.last.as_ref().map(|(id, entry)| {
            let message = Message::stored(chat.id, *id, entry);
            Message { text: chat.last_edit.clone().or(message.text), ..message }
        });
        Self {
            id: chat.id,
            title,
            unread: chat.unread,
            unread_from: chat.first_unread.filter(|_| chat.unread > 0),
            last: last_unsent(chat, me).or(stored),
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

fn last_unsent(chat: &Chat, me: Nick) -> Option<Message> {
    Message::unsent(chat.id, me, chat.last_unsent.as_ref()?)
}

/// The new list is `before`, then the old list's items `from..to`, then `after`.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Splice {
    pub before: Vec<Message>,
    pub from: usize,
    pub to: usize,
    pub after: Vec<Message>,
    /// The list stops short of the chat's end.
    pub has_newer: bool,
}
