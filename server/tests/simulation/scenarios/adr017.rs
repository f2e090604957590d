//! ADR-017: devices, the envelope and delivery.

use bare_protocol::{ErrorCode, MessageId, api::SendMessage};

use crate::rig::{Fate, HOUR, MINUTE, SECOND, Tab, World, dm, header, random, server_time};

fn attempted_ids(tab: &Tab) -> Vec<MessageId> {
    let id = |body: &str| serde_json::from_str::<SendMessage>(body).unwrap().id.valid().unwrap();
    tab.network.calls("POST messages").iter().map(|call| id(call.body())).collect()
}

#[test]
fn rule_17_1_the_first_sign_in_makes_a_device_and_erased_storage_makes_another() {
    let world = World::new();
    let alice = world.join("alice");
    let first = alice.screen.device.get().unwrap();
    let registered = |tab: &Tab| {
        let devices = tab.call(async |client| client.devices().await).unwrap();
        devices.iter().map(|device| device.id).collect::<Vec<_>>()
    };
    world.revoke(&alice);
    let alice = alice.reload();
    alice.sign_in();
    assert_eq!((alice.screen.device.get(), registered(&alice)), (Some(first), vec![first]));

    alice.crash();
    alice.disk.erase();
    let alice = alice.open_tab();
    alice.sign_in();
    assert_eq!(registered(&alice), [first, alice.screen.device.get().unwrap()]);
}

#[test]
fn rule_17_2_acks_sends_and_push_name_the_device_in_a_header_and_the_stream_in_its_query() {
    let world = World::new();
    let (alice, bob) = (world.peer("alice"), world.join("bob"));
    alice.say(dm("bob"), "hello");
    bob.say(dm("alice"), "hello to you");
    bob.call(async |client| client.set_push(None).await).unwrap();
    world.settle();

    let device = bob.account().unwrap().device.to_string();
    for route in ["POST ack", "POST messages", &format!("DELETE devices/{device}/push")] {
        assert_eq!(header(&bob.network.calls(route)[0].request, "x-device"), Some(&*device));
    }
    assert_eq!(bob.network.calls("GET events")[0].route, format!("GET events?device={device}"));
}

#[test]
fn rule_17_5_an_id_five_minutes_out_is_refused_and_the_person_is_told_of_their_clock() {
    let world = World::new();
    let (alice, carol, bob) = (world.join("alice"), world.peer("carol"), world.join("bob"));
    let post_at = |time| carol.post(&carol.seal(dm("bob"), MessageId::new(time, random()), r#"{"t":"x"}"#).unwrap());
    let (early, late) = (server_time() - 5 * MINUTE, server_time() + 5 * MINUTE);
    assert_eq!([early - 1, early, late, late + 1].map(post_at), [400, 202, 202, 400]);

    world.settle();
    assert_eq!(alice.status().clock_offset_ms, None);
    alice.clock_error.set(6 * MINUTE as i64);
    alice.say(dm("bob"), "hello");
    world.settle();
    assert_eq!(bob.texts(dm("alice")), ["hello"]);
    assert!((alice.status().clock_offset_ms.unwrap() + 6 * MINUTE as i64).abs() < SECOND as i64);
}

#[test]
fn rule_17_6_the_id_is_made_when_sending_is_attempted() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.join("bob"));
    alice.go_offline();
    let typed = alice.say(dm("bob"), "typed first");
    world.run(HOUR);
    bob.say(dm("alice"), "sent first");
    world.run(SECOND);
    let back_at = server_time();
    alice.go_online();
    world.settle();

    let received = bob.history(dm("alice")).pop().unwrap();
    assert!(received.id.time() >= back_at && received.ts >= back_at && received.key == typed.key);
    assert_eq!(bob.texts(dm("alice")), ["sent first", "typed first"]);
    assert_eq!(alice.texts(dm("bob")), ["sent first", "typed first"]);
}

#[test]
fn rule_17_6_a_retry_gets_a_fresh_id_unless_the_server_may_have_the_envelope() {
    let world = World::new();
    let (alice, _bob) = (world.join("alice"), world.peer("bob"));
    alice.network.next("POST messages", Fate::Refused(ErrorCode::RateLimited));
    alice.network.every("POST messages", Fate::Lost);
    alice.say(dm("bob"), "hello");
    world.run(5 * MINUTE);

    let mut ids = attempted_ids(&alice);
    assert!(ids[0] < ids[1] && ids[1] == ids[2]);
    ids.dedup();
    assert!(ids.len() == 3 && ids[2].time() >= ids[1].time() + 4 * MINUTE);
}

#[test]
fn rule_17_6_messages_sort_by_id_and_show_the_servers_time() {
    let world = World::new();
    let (alice, bob) = (world.peer("alice"), world.join("bob"));
    alice.say(dm("bob"), "arrived first");
    world.settle();
    let (arrival, earlier) = (server_time(), MessageId::new(server_time() - MINUTE, random()));
    alice.post(&alice.seal(dm("bob"), earlier, r#"{"t":"sorts first"}"#).unwrap());
    world.settle();
    assert_eq!(bob.texts(dm("alice")), ["sorts first", "arrived first"]);
    assert_eq!(bob.history(dm("alice"))[0].ts, arrival);
}

#[test]
fn rule_17_9_the_server_delivers_an_id_again_and_the_client_shows_one_copy() {
    let world = World::new();
    let (alice, bob) = (world.peer("alice"), world.join("bob"));
    let envelope = alice.say(dm("bob"), "hello");
    world.settle();
    assert_eq!((alice.post(&envelope), bob.queue()), (202, 1));
    world.settle();
    assert_eq!((bob.texts(dm("alice")), bob.unread(dm("alice")), bob.queue()), (vec!["hello".into()], 1, 0));
}
