//! What is done at one node holds at all. No upkeep runs unasked here, so only a notification wakes an idle node.

use std::thread;

use crate::{
    push::{assert_none_follows, settings_for, subscribe},
    rig::{push_service::PushService, *},
};

#[test]
#[ignore = "needs PostgreSQL: scripts/test postgres"]
fn every_device_hears_every_nodes_messages_and_room_events_in_one_order() {
    let world = World::nodes(3, |_| {});
    let [alice, bob] = world.people(["alice", "bob"]);
    let mut streams = [0, 1, 2].map(|node| bob.new_device().on(node).listen());
    let room = alice.on(1).room_with(&["bob"]);
    let mut sent: Vec<String> = thread::scope(|threads| {
        let senders = [0, 1, 2, 0, 1, 2].map(|node| {
            let (alice, room) = (alice.on(node), &room);
            threads.spawn(move || (0..30).map(|_| alice.write_in(room)).collect::<Vec<_>>())
        });
        senders.into_iter().flat_map(|sender| sender.join().unwrap()).collect()
    });
    alice.on(2).change(&room, &[], &["bob"]).is(200);

    let mut order = bob.queue();
    for stream in &mut streams {
        assert_eq!(stream.next().1["keys"][0]["keyId"], room["keys"][0]["keyId"]);
        assert!(order.iter().all(|id| stream.next().1["id"] == **id));
        assert_eq!(stream.next(), ("room_left".into(), json!({ "id": room["id"] })));
    }
    order.sort();
    sent.sort();
    assert_eq!(order, sent);
}

#[test]
#[ignore = "needs PostgreSQL: scripts/test postgres"]
fn a_device_has_one_stream_among_all_nodes_and_the_ack_interval_counts_them_all() {
    let world = World::nodes(3, |_| {});
    let phone = world.person("alice");
    let interval = || phone.on(2).ack(&[]).headers["bare-ack-interval"].clone();
    let (mut old, laptop) = (phone.on(0).listen(), phone.new_device().on(0).listen());
    let mut new = phone.on(1).open();
    assert_eq!(new.next(), ("ready".into(), json!({ "ackInterval": 4000 })));
    assert_eq!(old.next().0, "end");
    drop(old);
    assert_eq!(interval(), "4000");
    world.pass(SECOND);
    assert_eq!(each(&phone.on(2).get("devices"), "lastSeen"), json!([START + SECOND, START + SECOND]));
    drop(laptop);
    assert_eq!(interval(), "2000");
}

#[test]
#[ignore = "needs PostgreSQL: scripts/test postgres"]
fn a_new_node_learns_of_open_streams_and_those_of_a_dead_node_are_forgotten() {
    let world = World::nodes(2, |_| {});
    let phone = world.person("alice");
    let interval = || phone.on(1).ack(&[]).headers["bare-ack-interval"].clone();
    let _streams = [phone.on(0).listen(), phone.new_device().on(0).listen()];
    world.restart_node(1);
    world.settle();
    for _ in 0..20 {
        world.pass(SECOND);
        assert_eq!(interval(), "4000");
    }
    // Its streams are never dropped, so it says nothing of them.
    world.restart_node(0);
    world.settle();
    (0..10).for_each(|_| world.pass(SECOND));
    assert_eq!(interval(), "2000");
}

#[test]
#[ignore = "needs PostgreSQL: scripts/test postgres"]
fn a_device_that_is_absent_from_all_nodes_gets_one_push_from_them_together() {
    let service = PushService::start();
    let world = World::nodes(3, |settings| settings.push = Some(settings_for(&service)));
    let [alice, bob] = world.people(["alice", "bob"]);
    subscribe(&bob, &service, &[]);
    let write_at_every_node = || (0..3).for_each(|node| drop(alice.on(node).write_to("bob")));

    let stream = bob.on(1).listen();
    write_at_every_node();
    assert_none_follows(&service, &world);
    drop(stream);
    for status in [500, 201] {
        write_at_every_node();
        let key = text(&world.on(2).call("GET /api/config").go().is(200)["vapidPublicKey"]);
        let push = service.next();
        push.claims(&key);
        push.answer(status);
        assert_none_follows(&service, &world);
    }
}

#[test]
#[ignore = "needs PostgreSQL: scripts/test postgres"]
fn a_file_and_a_quota_are_the_same_at_every_node() {
    let world = World::nodes(3, |settings| settings.quota_bytes = 1 << 20);
    let [alice, bob] = world.people(["alice", "bob"]);
    let content = random(450_001);
    alice.on(2).write_to("bob");
    let file = alice.on(0).upload(&content);
    alice.on(1).send_file("bob", &file).is(202);
    assert!(bob.on(2).fetch(&file).is(200) == content);
    alice.on(2).put_file(&random(16), &content).refused("507 quota");
}
