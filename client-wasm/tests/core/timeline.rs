//! History across many pages, and what damage to one of them costs.

use bare_client::{model::Arrival, store::Table};
use bare_protocol::MessageId;

use crate::{
    case,
    rig::{Device, arrival, dm, id, text, unreadable},
};

fn numbered(numbers: impl IntoIterator<Item = u64>) -> Vec<Arrival> {
    numbers.into_iter().map(|number| arrival(id(number), "bob", &text(&format!("{number:0200}")))).collect()
}

async fn numbers(device: &Device) -> Vec<u64> {
    device.texts(dm("bob")).await.iter().map(|text| text.parse().unwrap()).collect()
}

#[case]
async fn rule_17_6_history_sorts_by_id_however_it_arrived() {
    let device = Device::new().await;
    for batch in 0..6 {
        device.receive(numbered((batch * 100..batch * 100 + 100).map(|at| at * 371 % 600))).await;
    }
    assert_eq!(numbers(&device).await, Vec::from_iter(0..600));
    let pages = device.rows(Table::Timelines).await;
    assert!((4..=8).contains(&pages.len()) && pages.iter().all(|page| page.len() < 54_000), "{}", pages.len());

    let (reader, mut before, mut paged) = (device.store.read().await.unwrap(), None, Vec::new());
    while let page @ [(first, _), ..] =
        &reader.timeline(dm("bob")).newest(MessageId::MIN, before, 70).await.unwrap()[..]
    {
        assert_eq!(page.len(), 70.min(600 - paged.len()));
        before = Some(*first);
        paged.splice(..0, page.iter().map(|(id, _)| *id));
    }
    assert_eq!(paged, Vec::from_iter((0..600).map(id)));
    assert_eq!(reader.timeline(dm("bob")).newest(id(590), None, 70).await.unwrap().len(), 10);
    assert!(!device.saw_damage.get());
}

#[case]
async fn chats_whose_names_begin_alike_stay_apart() {
    let device = Device::new().await;
    let peers = ["bo", "bob", "bob_", "bob0", "bobz"];
    device.receive(peers.iter().zip(1..).map(|(peer, at)| arrival(id(at), peer, &text(peer))).collect()).await;
    for peer in peers {
        assert_eq!(device.texts(dm(peer)).await, [peer]);
    }
}

#[case]
async fn deleting_whole_pages_leaves_the_rest_and_the_last_message() {
    let device = Device::new().await;
    device.receive(numbered(0..400)).await;
    device
        .edit(async |edit| {
            for number in 3..400 {
                edit.delete_entry(dm("bob"), id(number)).await?;
            }
            Ok(())
        })
        .await;
    let chat = device.chat(dm("bob")).await;
    assert_eq!((chat.last.unwrap().0, chat.unread, device.rows(Table::Timelines).await.len()), (id(2), 3, 1));
    device.receive(numbered([200, 500])).await;
    assert_eq!(numbers(&device).await, [0, 1, 2, 500]);
}

#[case]
async fn unread_counts_what_was_stored_since_reading_whatever_its_id() {
    let device = Device::new().await;
    device.receive(numbered([10, 20])).await;
    device.edit(async |edit| edit.mark_read(dm("bob")).await).await;
    let mut own = arrival(id(30), "alice", &text("from my phone"));
    own.chat = dm("bob");
    let (quiet, unknown) = (r#"{"t":"","k":"later"}"#, r#"{"t":"fallback","k":"later"}"#);
    let batch = [numbered([5]), vec![own, arrival(id(40), "bob", unknown), arrival(id(50), "bob", quiet)]].concat();
    assert_eq!(device.receive(batch).await.0, [id(5), id(40)]);
    device.edit(async |edit| edit.delete_entry(dm("bob"), id(20)).await).await;
    let chat = device.chat(dm("bob")).await;
    assert_eq!((chat.unread, chat.entries, chat.last.unwrap().0), (2, 5, id(40)));
}

#[case]
async fn history_copied_a_page_at_a_time_is_whole_and_can_still_be_repaired() {
    let (old, new) = (Device::new().await, Device::new().await);
    old.receive([numbered(0..300), vec![unreadable(id(300), "bob", &text("300"))]].concat()).await;
    new.receive(numbered([7])).await;
    let (mut next, mut added) = (Some(MessageId::MIN), Vec::new());
    while let Some(from) = next {
        let excerpt;
        (excerpt, next) = old.store.read().await.unwrap().excerpt(dm("bob"), from).await.unwrap();
        assert!(next.is_none_or(|next| next > from));
        added.push(new.edit(async |edit| edit.merge(excerpt).await).await);
    }
    assert_eq!((added.len(), added.iter().sum::<u32>()), (old.rows(Table::Timelines).await.len(), 300));
    assert_eq!(new.repair(dm("bob")).await, [id(300)]);
    assert_eq!(numbers(&new).await, Vec::from_iter(0..=300));
}

#[case]
async fn a_damaged_page_is_reported_and_costs_only_itself() {
    let device = Device::new().await;
    device.receive(numbered((0..600).map(|number| number * 2))).await;
    device.damage(Table::Timelines, &format!("dm:bob|{}", id(600))).await;
    let left = numbers(&device).await;
    assert!(device.saw_damage.get() && left.len() > 380 && !left.contains(&600));
    assert_eq!((left[0], left[left.len() - 1]), (0, 1198));

    device.receive(numbered([601])).await;
    assert_eq!(numbers(&device).await.len(), left.len() + 1);
    assert!(device.rows(Table::Meta).await.iter().any(|row| row.len() > 10_000), "the damaged bytes are kept");
}

#[case]
async fn a_damaged_page_of_ids_still_lets_nothing_be_overwritten() {
    let device = Device::new().await;
    device.receive(vec![arrival(id(1), "bob", &text("first"))]).await;
    device.damage(Table::Ids, "").await;
    assert_eq!(device.receive(vec![arrival(id(1), "bob", &text("second"))]).await.0, []);
    assert_eq!((device.texts(dm("bob")).await, device.saw_damage.get()), (vec!["first".into()], true));
}
