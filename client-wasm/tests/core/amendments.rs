//! Edits, reactions and files in the store, and what version 1 stored before there were links.

use bare_client::{
    client::view::Message,
    model::{Account, Chat},
    store::{Access, Table, Write, record},
};
use bare_protocol::MessageId;
use serde_json::{Value, json};

use crate::{
    case,
    rig::{Device, amendment, arrival, dm, id, retry_of, text},
};

async fn history(device: &Device) -> Vec<Message> {
    device.client().await.history(dm("bob"), None, usize::MAX).await.unwrap()
}

/// The fields that version 1 had, in their order.
fn as_version_1(it: &Chat) -> Vec<u8> {
    record::encode(&(
        (it.id, it.revision, it.changed_from, it.entries, it.newest, &it.last, it.unread, it.reading),
        (it.pending, it.failed, &it.last_unsent, it.last_attempt),
        (it.keys_revision, it.key_changed, it.unreadable, it.repair_from, it.repairs_owed, it.muted, &it.room),
    ))
}

#[case]
async fn an_account_of_version_1_reads_whole() {
    let it = Account { last_online: Some(7), ..Device::new().await.account };
    let old = record::encode(&(
        &it.server,
        it.nick,
        it.public_key,
        it.device,
        it.token,
        it.enrolled,
        it.last_online,
        &it.push,
    ));
    assert_eq!(record::encode(&record::decode::<Account>(&old).unwrap()), record::encode(&it));
}

#[case]
async fn a_chat_of_version_1_reads_whole_and_is_linked_a_slice_at_a_time() {
    let device = Device::new().await;
    let mut batch = vec![arrival(id(1), "bob", &retry_of(id(0), "first"))];
    batch.extend((2..4096).map(|at| arrival(id(at), "bob", r#"{"t":"","k":"other"}"#)));
    // Version 1 kept these as content of an unknown kind. They lie on both sides of the first slice's end.
    batch.extend((4096..4099).map(|at| arrival(id(at), "bob", &amendment("edit", "bob", id(0), at, &at.to_string()))));
    device.receive(batch).await;
    let (chat, linked) = (device.chat(dm("bob")).await, history(&device).await);
    assert_eq!(linked[0].versions.len(), 4);

    let writes = vec![Write::Clear(Table::Links), Write::Put(Table::Chats, "dm:bob".into(), as_version_1(&chat))];
    device.store.database().begin(Access::Write).await.unwrap().commit(writes).await.unwrap();
    let old = device.chat(dm("bob")).await;
    assert_eq!((as_version_1(&old), old.linked_to), (as_version_1(&chat), None));
    assert_eq!(history(&device).await[0].text.as_deref(), Some("first"));

    for is_done in [false, true] {
        device.edit(async |edit| edit.link_older_entries(dm("bob")).await).await;
        assert_eq!(device.chat(dm("bob")).await.linked_to == Some(MessageId::MAX), is_done);
    }
    assert_eq!(json!(history(&device).await), json!(linked));
    let chat = device.chat(dm("bob")).await;
    assert_eq!((chat.unread, chat.last_edit.as_deref(), device.saw_damage.get()), (1, Some("4098"), false));
}

#[case]
async fn a_flood_of_reactions_to_one_message_is_stored_and_deleted_with_it() {
    let device = Device::new().await;
    let flood = (1..=2000).map(|n| arrival(id(n), "bob", &amendment("reaction", "bob", id(0), n, &n.to_string())));
    device.receive([arrival(id(0), "bob", &text("hi"))].into_iter().chain(flood).collect()).await;
    assert_eq!(json!(history(&device).await[0].reactions), json!([{ "emoji": "2000", "from": ["bob"] }]));
    device.edit(async |edit| edit.delete_entry(dm("bob"), id(0)).await).await;
    assert!(device.rows(Table::Links).await.is_empty() && device.rows(Table::Timelines).await.is_empty());
}

#[case]
async fn what_a_sender_says_of_a_file_is_made_safe_to_show() {
    let shown = |media_type: &str, thumbnail: &str, width: u32| -> Value {
        let picture = json!({ "width": width, "height": 1, "thumbnail": thumbnail });
        let (id, key) = ("A".repeat(22), "A".repeat(43));
        let file = json!({ "id": id, "key": key, "name": "../a", "type": media_type, "size": 1, "picture": picture });
        let arrival = arrival(MessageId::MIN, "bob", &json!({ "t": "../a", "k": "file", "x": file }).to_string());
        json!(Message::stored(dm("bob"), arrival.id, &arrival.entry))
    };
    let inline = "data:image/jpeg;base64,AA==";
    let message = shown("image/png", inline, 1);
    assert_eq!([&message["text"], &message["file"]["name"], &message["file"]["type"]], ["", "a", "image/png"]);
    assert!(message["file"]["picture"]["thumbnail"] == inline && !message.to_string().contains(&"A".repeat(43)));
    for media_type in ["text/html", "image/svg+xml", "image/png;x=,text/html", "image/png image/jpeg", ""] {
        assert_eq!(shown(media_type, inline, 1)["file"]["type"], "application/octet-stream");
    }
    let others = ["https://example.org/a.jpg", "data:image/svg+xml;base64,AA==", "data:image/jpeg;base64,\"),url(a"];
    for (thumbnail, width) in others.map(|url| (url, 1)).into_iter().chain([(inline, 0)]) {
        assert_eq!(shown("image/png", thumbnail, width)["file"]["picture"], Value::Null);
    }
}
