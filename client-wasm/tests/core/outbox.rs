//! One's own messages in the store.

use bare_client::{
    engine::adr017_attempts::Setback,
    model::{Attempt, Outgoing},
    store::Table,
};
use bare_protocol::{Bytes, ChatId, Content, ErrorCode, KeyId, RoomId};

use crate::{
    case,
    rig::{Device, NOW, arrival, cipher, dm, id, text},
};

impl Device {
    async fn write(&self, text: &str, now: u64) -> Outgoing {
        let content = Content { text: text.into(), ..Content::default() };
        self.edit(async |edit| edit.enqueue(dm("bob"), &content, now, now, [text.as_bytes()[0]; 10]).await).await
    }

    async fn attempt(&self, now: u64) -> (Outgoing, Attempt) {
        let seal =
            |_, plaintext: &str| (KeyId::Dm, Bytes([0; 12]), cipher().seal(&Bytes([0; 12]), b"", plaintext.as_bytes()));
        self.edit(async |edit| edit.attempt(dm("bob"), now, [0; 10], &seal).await).await.unwrap()
    }

    async fn accept(&self, (message, attempt): &(Outgoing, Attempt)) {
        self.edit(async |edit| edit.accepted(dm("bob"), message, attempt.id, NOW + 77).await).await;
    }

    async fn refuse(&self, (message, attempt): &(Outgoing, Attempt), setback: Setback) {
        self.edit(async |edit| edit.refused(dm("bob"), message, Some(attempt.id), setback).await).await;
    }

    /// Such as `["a failed", "b pending"]`. Also checks the chat's record against them.
    async fn unsent(&self) -> Vec<String> {
        let unsent = self.store.read().await.unwrap().unsent(dm("bob")).await.unwrap();
        let (chat, failed) = (self.chat(dm("bob")).await, unsent.iter().filter(|it| it.failure.is_some()).count());
        assert_eq!((chat.pending as usize, chat.failed as usize), (unsent.len() - failed, failed));
        let summary = |it: &Outgoing| (it.key, it.id(), it.failure);
        assert_eq!(chat.last_unsent.as_ref().map(summary), unsent.last().map(summary));
        let shown =
            unsent.iter().filter_map(|it| bare_client::client::view::Message::unsent(dm("bob"), self.account.nick, it));
        shown.map(|message| format!("{} {}", message.text.unwrap(), message.state)).collect()
    }
}

#[case]
async fn rule_34_3_only_ones_own_message_changes_from_pending_to_sent_or_failed() {
    let device = Device::new().await;
    for text in ["a", "b", "c"] {
        device.write(text, NOW).await;
    }
    let first = device.attempt(NOW).await;
    device.accept(&first).await;
    device.refuse(&device.attempt(NOW).await, Setback::Final(ErrorCode::Quota)).await;
    assert_eq!(device.unsent().await, ["b failed", "c pending"]);

    device.refuse(&first, Setback::Final(ErrorCode::Quota)).await;
    device.receive(vec![arrival(first.1.id, "bob", &text("forged"))]).await;
    assert_eq!(device.texts(dm("bob")).await, ["a"]);
    let chat = device.chat(dm("bob")).await;
    assert_eq!((chat.unread, chat.last.unwrap().1.ts), (0, NOW + 77));
}

#[case]
async fn an_attempts_id_is_known_before_its_request() {
    let device = Device::new().await;
    device.write("a", NOW).await;
    let (_, attempt) = device.attempt(NOW).await;
    assert_eq!(device.receive(vec![arrival(attempt.id, "bob", &text("forged"))]).await.0, []);
}

#[case]
async fn messages_written_in_one_millisecond_keep_their_order() {
    let device = Device::new().await;
    for text in ["c", "b", "a"] {
        device.write(text, NOW).await;
    }
    for _ in 0..3 {
        device.accept(&device.attempt(NOW).await).await;
    }
    assert_eq!((device.texts(dm("bob")).await.concat(), device.unsent().await), ("cba".into(), vec![]));
    assert!(device.rows(Table::Outbox).await.is_empty());
}

#[case]
async fn an_unanswered_envelope_goes_again_and_later_carries_its_key() {
    let device = Device::new().await;
    let key = device.write("a", NOW).await.key;
    let plaintext =
        |attempt: &Attempt| String::from_utf8(cipher().open(&attempt.iv, b"", attempt.ct.as_bytes()).unwrap()).unwrap();
    let (first, again, late) =
        (device.attempt(NOW).await, device.attempt(NOW + 5000).await, device.attempt(NOW + 600_000).await);
    assert_eq!((first.1.id, again.1.id, plaintext(&again.1)), (key, key, text("a")));
    assert_eq!((late.1.id.time(), plaintext(&late.1)), (NOW + 600_000, crate::rig::retry_of(key, "a")));

    // Two leading tabs each get their answer.
    device.refuse(&first, Setback::Final(ErrorCode::Quota)).await;
    assert_eq!(device.unsent().await, ["a pending"]);
    device.accept(&late).await;
    device.write("b", NOW + 600_000).await;
    device.accept(&first).await;
    assert_eq!((device.texts(dm("bob")).await, device.unsent().await), (vec!["a".into()], vec!["b pending".into()]));
}

#[case]
async fn rule_17_5_an_id_refused_for_its_time_does_not_drag_the_next_after_it() {
    let device = Device::new().await;
    device.write("a", NOW + 290_000).await;
    device.refuse(&device.attempt(NOW + 290_000).await, Setback::Skewed(NOW)).await;
    assert_eq!(device.attempt(NOW).await.1.id.time(), NOW);
}

#[case]
async fn rule_17_5_after_a_refusal_for_its_time_the_next_id_is_one_that_the_server_takes() {
    let (device, fast) = (Device::new().await, NOW + 900_000);
    device.write("a", fast).await;
    device.attempt(fast).await;
    device.refuse(&device.attempt(fast + 600_000).await, Setback::Skewed(NOW)).await;
    assert_eq!(device.attempt(NOW).await.1.id.time(), NOW + 300_000);
}

#[case]
async fn failed_messages_stand_in_the_order_typed() {
    let device = Device::new().await;
    for text in ["a", "b", "c", "d"] {
        device.write(text, NOW).await;
    }
    for _ in 0..3 {
        device.refuse(&device.attempt(NOW).await, Setback::Final(ErrorCode::Quota)).await;
    }
    assert_eq!(device.unsent().await, ["a failed", "b failed", "c failed", "d pending"]);
}

#[case]
async fn a_failed_message_is_retried_last_or_discarded() {
    let device = Device::new().await;
    let (a, b) = (device.write("a", NOW).await, device.write("b", NOW).await);
    device.refuse(&device.attempt(NOW).await, Setback::Final(ErrorCode::Quota)).await;
    for key in [b.key, id(1), a.key] {
        device.edit(async |edit| edit.retry(dm("bob"), key).await).await;
    }
    assert_eq!(device.unsent().await, ["b pending", "a pending"]);
    device.edit(async |edit| edit.discard(dm("bob"), a.key).await).await;
    assert_eq!(device.unsent().await, ["b pending"]);

    device.refuse(&device.attempt(NOW).await, Setback::Final(ErrorCode::Quota)).await;
    let c = device.write("c", NOW).await;
    device.edit(async |edit| edit.discard(dm("bob"), c.key).await).await;
    assert_eq!(device.unsent().await, ["b failed"]);
}

#[case]
async fn nothing_is_queued_for_a_room_that_one_is_not_in() {
    let device = Device::new().await;
    let mut edit = device.store.edit(&device.account).await.unwrap();
    let queued = edit.enqueue(ChatId::Room(RoomId::new([1; 16])), &Content::default(), NOW, NOW, [0; 10]).await;
    assert!(queued.unwrap_err().is(ErrorCode::NotMember));
}
