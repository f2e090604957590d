//! What was typed and what the server accepted, for whom. It is kept from the requests alone.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
};

use bare_client::{client::view::Message, host::Request, model::Outgoing};
use bare_protocol::{
    ChatId, DeviceId, MessageId, Nick, Reference, Room, RoomId, TransferId,
    api::{DeviceAdded, SendMessage},
    kinds::{HISTORY, READ, ReadMarker},
};

use crate::rig::{Tab, open_own, route, runtime::note, server_time, written};

#[derive(Default)]
pub struct Ledger(RefCell<Books>);

#[derive(Default)]
struct Books {
    devices: BTreeMap<DeviceId, Nick>,
    rooms: BTreeMap<RoomId, Vec<Nick>>,
    /// By text, and amendments by key.
    messages: BTreeMap<String, Typed>,
    attempts: BTreeMap<MessageId, String>,
    /// Who has had an envelope accepted under each id.
    senders: BTreeMap<MessageId, BTreeSet<Nick>>,
    markers: BTreeMap<Nick, Vec<(MessageId, Vec<ReadMarker>)>>,
    history_requests: Vec<(Nick, TransferId)>,
}

struct Typed {
    from: Nick,
    device: Option<DeviceId>,
    place: usize,
    /// Known once `send` has resolved, or it has been attempted.
    key: Option<MessageId>,
    accepted: Option<Accepted>,
}

struct Accepted {
    to: ChatId,
    ids: BTreeSet<MessageId>,
    /// Those that existed when one of its ids was first accepted.
    owed: BTreeSet<DeviceId>,
    readers: BTreeSet<Nick>,
}

impl Ledger {
    pub fn typed(&self, from: Nick, device: Option<DeviceId>, text: &str) {
        let messages = &mut self.0.borrow_mut().messages;
        let message = Typed { from, device, place: messages.len(), key: None, accepted: None };
        assert!(messages.insert(text.into(), message).is_none(), "{text:?} has been typed before");
    }

    pub fn stored(&self, text: &str, key: MessageId) {
        self.0.borrow_mut().messages.get_mut(text).unwrap().key = Some(key);
    }

    pub fn attempted(&self, from: Nick, device: Option<DeviceId>, id: MessageId, message: &Outgoing) {
        let name = Some(message.content().text).filter(|text| !text.is_empty()).unwrap_or(message.key.to_string());
        let books = &mut *self.0.borrow_mut();
        let place = books.messages.len();
        books.messages.entry(name.clone()).or_insert(Typed { from, device, place, key: None, accepted: None }).key =
            Some(message.key);
        books.attempts.insert(id, name);
    }

    /// What was accepted for a chat, as its sender names that chat.
    pub fn accepted_in(&self, chat: ChatId) -> Vec<Reference> {
        let books = self.0.borrow();
        let typed = books.messages.values().filter(|typed| typed.accepted.as_ref().is_some_and(|it| it.to == chat));
        typed.filter_map(|typed| Some(Reference { from: typed.from, key: typed.key? })).collect()
    }

    pub fn was_reused(&self, id: MessageId) -> bool {
        self.0.borrow().senders.get(&id).is_some_and(|senders| senders.len() > 1)
    }

    /// Those in each note that an account has sent itself.
    pub fn markers(&self, nick: Nick) -> Vec<(MessageId, Vec<ReadMarker>)> {
        self.0.borrow().markers.get(&nick).cloned().unwrap_or_default()
    }

    pub fn has_asked(&self, nick: Nick, transfer: TransferId) -> bool {
        self.0.borrow().history_requests.contains(&(nick, transfer))
    }

    /// The ids under which typed messages were accepted.
    pub fn accepted_ids(&self) -> Vec<MessageId> {
        self.0.borrow().messages.values().flat_map(|it| &it.accepted).flat_map(|it| it.ids.iter().copied()).collect()
    }

    /// Is given each request that succeeds, as the server answers it.
    pub fn observe(&self, caller: Nick, request: &Request, reply: &[u8]) {
        let books = &mut *self.0.borrow_mut();
        match route(request).split([' ', '/']).collect::<Vec<_>>()[..] {
            ["POST", "messages"] => books.accept(caller, serde_json::from_str(request.body.as_ref().unwrap()).unwrap()),
            ["POST", "devices"] => {
                _ = books.devices.insert(serde_json::from_slice::<DeviceAdded>(reply).unwrap().id, caller)
            }
            ["DELETE", "devices", id] => books.remove_device(id.parse().unwrap()),
            ["POST", "rooms"] | ["POST", "rooms", _, "members"] => {
                let room: Room = serde_json::from_slice(reply).unwrap();
                books.rooms.insert(room.id, room.members);
            }
            ["POST", "rooms", id, "leave"] => {
                books.rooms.entry(id.parse().unwrap()).or_default().retain(|member| *member != caller);
            }
            ["DELETE", "rooms", id] => _ = books.rooms.remove(&id.parse().unwrap()),
            _ => {}
        }
    }

    /// Checks 1 and 6, for a device that has settled. What `hostile` sent is held to neither.
    pub fn check(&self, tab: &Tab, hostile: Nick) {
        let mut shown: Vec<_> = tab.chats().iter().flat_map(|chat| tab.messages(chat.id)).collect();
        shown.retain(|message| message.from != hostile);
        let (books, name, device) = (self.0.borrow(), &tab.name, tab.account().unwrap().device);

        let (mut texts, mut latest) = (BTreeSet::new(), BTreeMap::new());
        for (_, id, entry) in tab.disk.audit.entries().iter().filter(|it| it.2.from != hostile && !it.2.is_shown()) {
            let key = entry.reference(*id).unwrap().key.to_string();
            let accepted = books.messages.get(&key).and_then(|typed| typed.accepted.as_ref());
            let is_for_it = accepted.is_some_and(|it| it.ids.contains(id) && it.readers.contains(&tab.nick));
            assert!(is_for_it, "check 1: {name} keeps {entry:?}, which was not accepted for it");
            texts.insert(key);
        }
        for message in &shown {
            if message.amends.is_some() {
                assert_eq!(message.reason, Some("not_member"), "check 1: {name} fails {message:?}");
                texts.insert(message.key.to_string());
                continue;
            }
            let text = written(message).unwrap_or_else(|| panic!("check 1: {name} cannot read {message:?}"));
            assert!(texts.insert(text.clone()), "check 1: {name} shows {text:?} twice");
            let typed = &books.messages[text];
            if typed.is_refused_here(device, message) {
                continue;
            }
            assert!(
                typed.was_accepted_as(message, tab.nick),
                "check 1: {name} shows {message:?}, which was not accepted for it"
            );
            if let Some((place, earlier)) = latest.insert((message.chat, typed.device), (typed.place, text)) {
                assert!(place < typed.place, "check 6: {name} shows {earlier:?} before {text:?}");
            }
        }
        // Only a merge stores someone else's entry without marking it unread.
        let merged = tab.disk.audit.entries().into_iter().filter(|it| it.2.from == hostile && it.2.unread_in.is_none());
        let merged: BTreeSet<_> = merged.map(|(_, id, _)| id).collect();
        for (text, typed) in &books.messages {
            let is_owed = (typed.key.is_some() && typed.device == Some(device))
                || typed.accepted.as_ref().is_some_and(|accepted| accepted.owed.contains(&device));
            let mut ids = typed.accepted.iter().flat_map(|it| &it.ids);
            let is_deleted = ids.clone().chain(&typed.key).any(|id| tab.disk.audit.may_have_deleted(*id));
            // A known id never overwrites, and another device's history can bring a member's reuse of the id first.
            let is_taken = typed.device != Some(device) && ids.all(|id| merged.contains(id));
            assert!(!is_owed || texts.contains(text) || is_deleted || is_taken, "check 1: {name} has lost {text:?}");
        }
    }

    /// Check 7, for the rooms that a tab shows itself to be in.
    pub fn check_rooms(&self, tab: &Tab) {
        let (books, chats) = (self.0.borrow(), tab.screen.chats.borrow());
        let real = books.rooms.iter().filter(|(_, members)| members.contains(&tab.nick));
        let real: Vec<_> = real.map(|(id, members)| (ChatId::Room(*id), members)).collect();
        let joined =
            chats.values().filter_map(|chat| Some((chat.id, &chat.room.as_ref().filter(|it| it.joined)?.members)));
        assert_eq!(joined.collect::<Vec<_>>(), real, "check 7: {} is wrong about its rooms", tab.page.name);
    }
}

impl Books {
    fn remove_device(&mut self, id: DeviceId) {
        self.devices.remove(&id);
        self.messages.values_mut().flat_map(|it| &mut it.accepted).for_each(|accepted| _ = accepted.owed.remove(&id));
    }

    fn accept(&mut self, from: Nick, request: SendMessage) {
        let (id, to) = (request.id.clone().valid().unwrap(), request.to.clone().valid().unwrap().0);
        self.senders.entry(id).or_default().insert(from);
        if let Some(note) = (to == ChatId::Dm(from)).then(|| open_own(from, &request)).flatten() {
            self.history_requests.extend(note.particulars(HISTORY).map(|transfer| (from, transfer)));
            if let Some(mut markers) = note.particulars::<Vec<ReadMarker>>(READ) {
                // Nobody has read what is yet to be sent.
                markers.iter_mut().for_each(|marker| marker.ts = marker.ts.min(server_time()));
                self.markers.entry(from).or_default().push((id, markers));
            }
        }
        let Some((text, typed)) = self.attempts.get(&id).and_then(|text| Some((text, self.messages.get_mut(text)?)))
        else {
            return;
        };
        // Anyone can use an id again.
        if typed.from != from {
            return;
        }
        note(format_args!("the server accepts {text:?} as {id}"));
        let readers = match to {
            ChatId::Dm(peer) => vec![from, peer],
            ChatId::Room(id) => self.rooms[&id].clone(),
        };
        let (ids, owed) = Default::default();
        let accepted = typed.accepted.get_or_insert(Accepted { to, ids, owed, readers: BTreeSet::new() });
        if accepted.ids.insert(id) {
            accepted.owed.extend(self.devices.iter().filter(|(_, nick)| readers.contains(nick)).map(|(id, _)| *id));
        }
        accepted.readers.extend(readers);
    }
}

impl Typed {
    /// Nothing but the loss of a room may fail a message.
    fn is_refused_here(&self, device: DeviceId, message: &Message) -> bool {
        self.device == Some(device) && (message.state, message.reason) == ("failed", Some("not_member"))
    }

    fn was_accepted_as(&self, message: &Message, reader: Nick) -> bool {
        let Some(Accepted { to, ids, readers, .. }) = &self.accepted else { return false };
        let chat = if matches!(to, ChatId::Dm(_)) && reader != self.from { ChatId::Dm(self.from) } else { *to };
        (message.state, message.chat, message.from) == ("sent", chat, self.from)
            && ids.contains(&message.id)
            && readers.contains(&reader)
    }
}
