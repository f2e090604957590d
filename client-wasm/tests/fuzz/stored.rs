//! Pages and records. The input gets a good checksum, so that the readers behind the checksum see it.

use bare_client::{
    client::view::Message,
    model::{Account, Attempt, Body, Chat, Entry, Notice, Outgoing, Peer, RoomState},
    parcel::Parcel,
    store::{Excerpt, Page, record},
};
use bare_protocol::{ChatId, DeviceId, Envelope, ErrorCode, MessageId, Room, read_json};
use serde::{Serialize, de::DeserializeOwned};

use crate::{CONTENT, ENVELOPE, ROOM, Target};

pub const TARGET: Target = Target { name: "stored", seeds, check };

fn seeds() -> Vec<Vec<u8>> {
    let (envelope, room): (Envelope, Room) = (read_json(ENVELOPE).unwrap(), read_json(ROOM).unwrap());
    let Envelope { id, from, key_id, iv, ct, .. } = envelope.clone();
    let (chat, public_key, room) = (ChatId::Dm(from), room.public_keys[&from], Some(RoomState::new(&room, true)));
    let unreadable = Parcel { chat, envelope: envelope.clone(), keys: [].into() }.open().entry;
    let shown = Entry { body: Body::Shown(CONTENT.into()), unread_in: Some(1), ..unreadable };
    let notice = Entry { body: Body::Notice(Notice::Joined(vec![from])), ..unreadable };
    let outgoing = Outgoing {
        place: 1,
        key: id,
        written_at: id.time(),
        content: CONTENT.into(),
        attempt: Some(Attempt { id, key_id, iv, ct, refused: false, follows: 0 }),
        failure: Some(ErrorCode::RateLimited),
    };
    let account = Account {
        server: "https://chat.example.org".into(),
        nick: from,
        public_key,
        device: DeviceId::new([1; 16]),
        token: Some(public_key.x),
        enrolled: true,
        last_online: Some(id.time()),
        push: None,
        transfer: None,
    };
    let mut page = Page::default();
    page.set(id, record::content(&record::encode(&shown)).unwrap());
    page.set(MessageId::MAX, &[]);
    let values = [
        page.encode(false).remove(0).1,
        record::encode(&shown),
        record::encode(&outgoing),
        record::encode(&account),
        record::encode(&envelope),
        record::encode(&Peer { trusted: public_key, earlier: vec![public_key], changed: None }),
        record::encode(&Chat {
            last: Some((id, notice)),
            last_unsent: Some(outgoing),
            room: room.clone(),
            ..Chat::new(chat)
        }),
        record::encode(&Excerpt { chat, room, entries: vec![(id, unreadable)], raw: vec![envelope] }),
    ];
    values.iter().map(|value| record::content(value).unwrap().into()).collect()
}

fn check(content: &[u8]) {
    let value = record::finish([&record::start(0), content].concat());
    if let Ok(page) = Page::decode(value.clone()) {
        assert!(page.iter().all(|(id, bytes)| page.get(id) == Some(bytes)));
        let whole = page.iter().next_back().map(|(last, _)| (last, value.clone()));
        assert_eq!(page.encode(false), Vec::from_iter(whole));
    }
    read::<Account>(&value);
    read::<Chat>(&value);
    read::<Envelope>(&value);
    read::<Excerpt>(&value);
    read::<Peer>(&value);
    if let Some(outgoing) = read::<Outgoing>(&value) {
        outgoing.plaintext(outgoing.id());
    }
    if let Some(entry) = read::<Entry>(&value) {
        Message::stored(ChatId::Dm(entry.from), MessageId::MAX, &entry);
    }
}

/// Whatever reads must read the same once it is written again.
fn read<T: Serialize + DeserializeOwned>(value: &[u8]) -> Option<T> {
    let decoded = record::decode(value)?;
    let written = record::encode(&decoded);
    assert_eq!(record::encode(&record::decode::<T>(&written).unwrap()), written);
    Some(decoded)
}
