//! ADR-034.

use bare_client::store::Table;

use crate::{
    case,
    rig::{Device, arrival, dm, id, retry_of, text, unreadable},
};

#[case]
async fn rule_34_1_a_known_id_is_ignored_whole_in_any_chat() {
    let device = Device::new().await;
    device.receive(vec![arrival(id(1), "bob", &text("first"))]).await;
    let ids = device.rows(Table::Ids).await;

    let forgeries = vec![arrival(id(1), "bob", &text("second")), arrival(id(1), "eve", &retry_of(id(9), "third"))];
    let (fresh, changed) = device.receive(forgeries).await;
    assert!(fresh.is_empty() && changed.is_empty());
    assert_eq!(device.texts(dm("bob")).await, ["first"]);
    assert_eq!((device.chat(dm("bob")).await.unread, device.chat(dm("eve")).await.revision), (1, 0));
    assert_eq!(device.rows(Table::Ids).await, ids);
}

#[case]
async fn rule_34_2_the_first_copy_in_a_batch_wins_and_counts_once() {
    let device = Device::new().await;
    let batch = ["bob", "eve", "bob"].map(|from| arrival(id(1), from, &text(from)));
    assert_eq!(device.receive(batch.into()).await.0, [id(1)]);
    assert_eq!((device.texts(dm("bob")).await, device.texts(dm("eve")).await), (vec!["bob".into()], vec![]));
    assert_eq!(device.chat(dm("bob")).await.unread, 1);
}

#[case]
async fn rule_34_4_redelivery_does_not_repair_but_raw_does() {
    let device = Device::new().await;
    assert_eq!(device.receive(vec![unreadable(id(1), "bob", &text("late key"))]).await.0, []);
    device.receive(vec![arrival(id(1), "bob", &text("redelivered"))]).await;
    assert_eq!(device.texts(dm("bob")).await, ["?"]);
    assert_eq!(device.chat(dm("bob")).await.repair_from, Some(id(1)));

    assert_eq!(device.repair(dm("bob")).await, [id(1)]);
    assert_eq!(device.texts(dm("bob")).await, ["late key"]);
    let chat = device.chat(dm("bob")).await;
    assert_eq!((chat.unread, chat.unreadable, chat.entries), (1, 0, 1));
    assert!(device.rows(Table::Unreadable).await.is_empty());
}

#[case]
async fn rule_34_5_a_deleted_message_is_revived_by_neither_redelivery_nor_retry() {
    let device = Device::new().await;
    device.receive(vec![arrival(id(1), "bob", &text("gone")), unreadable(id(2), "bob", &text("also gone"))]).await;
    for number in [1, 2] {
        assert!(device.edit(async |edit| edit.delete_entry(dm("bob"), id(number)).await).await);
    }
    device.receive(vec![arrival(id(1), "bob", &text("gone")), arrival(id(3), "bob", &retry_of(id(1), "gone"))]).await;
    assert_eq!(device.repair(dm("bob")).await, []);
    let chat = device.chat(dm("bob")).await;
    assert_eq!((device.texts(dm("bob")).await.len(), chat.unread, chat.last), (0, 0, None));
}

#[case]
async fn rule_34_6_the_storage_doc_states_the_rule() {
    let doc = include_str!("../../../docs/storage.md");
    assert!(doc.contains("An inbound envelope whose id is already known is ignored whole"));
}

#[case]
async fn rule_17_9_a_retry_under_a_new_id_shows_once_in_either_order() {
    let copies = || [arrival(id(1), "bob", &text("once")), arrival(id(2), "bob", &retry_of(id(1), "once"))];
    for order in [[0, 1], [1, 0]] {
        let device = Device::new().await;
        for at in order {
            device.receive(vec![copies()[at].clone()]).await;
        }
        assert_eq!(device.texts(dm("bob")).await, ["once"]);
        assert_eq!(device.chat(dm("bob")).await.unread, 1);
    }
}

#[case]
async fn nobody_can_claim_another_persons_key() {
    let device = Device::new().await;
    let mut from_eve = arrival(id(2), "eve", &retry_of(id(5), "squatting"));
    from_eve.chat = dm("bob");
    device.receive(vec![from_eve, arrival(id(3), "bobby", &retry_of(id(5), "elsewhere"))]).await;
    device.receive(vec![arrival(id(5), "bob", &text("mine"))]).await;
    assert_eq!(device.texts(dm("bob")).await, ["squatting", "mine"]);
}

#[case]
async fn a_repaired_retry_goes_and_takes_its_unread_with_it() {
    let device = Device::new().await;
    device
        .receive(vec![arrival(id(1), "bob", &text("once")), unreadable(id(2), "bob", &retry_of(id(1), "once"))])
        .await;
    assert_eq!(device.chat(dm("bob")).await.unread, 2);
    assert_eq!(device.repair(dm("bob")).await, []);
    let chat = device.chat(dm("bob")).await;
    assert_eq!((device.texts(dm("bob")).await.len(), chat.unread, chat.last.unwrap().0), (1, 1, id(1)));
}

#[case]
async fn repair_does_not_make_a_read_message_unread() {
    let device = Device::new().await;
    device.receive(vec![unreadable(id(1), "bob", &text("seen")), unreadable(id(2), "bob", "not content")]).await;
    device.edit(async |edit| edit.mark_read(dm("bob")).await).await;
    device.repair(dm("bob")).await;
    let chat = device.chat(dm("bob")).await;
    assert_eq!((device.texts(dm("bob")).await, chat.unread, chat.unreadable), (vec!["seen".into(), "?".into()], 0, 1));
}

#[case]
async fn a_repair_owed_meanwhile_is_not_forgotten() {
    let device = Device::new().await;
    device.receive(vec![unreadable(id(5), "bob", &text("a"))]).await;
    let seen = device.chat(dm("bob")).await;
    device.receive(vec![unreadable(id(2), "bob", &text("b"))]).await;
    device.edit(async |edit| edit.advance_repair(&seen, None).await).await;
    let seen = device.chat(dm("bob")).await;
    assert_eq!(seen.repair_from, Some(id(2)));
    device.edit(async |edit| edit.advance_repair(&seen, None).await).await;
    assert_eq!(device.chat(dm("bob")).await.repair_from, None);
}
