use crate::rig::*;

#[test]
fn rule_17_8_a_stream_gives_the_queue_then_ready_then_live_events_and_pings() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    let ids = [alice.write_to("bob"), alice.write_to("bob")];
    let mut stream = bob.open();
    let live = alice.write_to("bob");
    assert_eq!(stream.headers["bare-backlog"], "2");
    assert_eq!(each(&stream.backlog().into(), "id"), json!(ids));
    assert_eq!(stream.only("msg")["id"], live);
    for _ in 0..3 {
        bob.world.pass(20 * SECOND - 1);
        assert_eq!(stream.names(), "");
        bob.world.pass(1);
        assert_eq!(stream.names(), "ping");
    }
}

#[test]
fn a_stream_asks_proxies_not_to_hold_it_back() {
    let headers = World::new().person("alice").open().headers;
    assert_eq!(headers["content-type"], "text/event-stream");
    assert_eq!(headers["cache-control"], "no-cache");
    assert_eq!(headers["x-accel-buffering"], "no");
}

#[test]
fn a_queue_is_in_commit_order_not_id_order() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    let ids = [START + MINUTE, START - MINUTE, START].map(message_id);
    for id in &ids {
        alice.post(&merged(alice.envelope_to("bob"), json!({ "id": id }))).is(202);
    }
    assert_eq!(bob.queue(), ids);
}

#[test]
fn a_new_stream_replaces_the_devices_previous_one() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    let (mut old, mut new) = (bob.listen(), bob.listen());
    assert_eq!(old.names(), "end");
    drop(old);
    alice.write_to("bob");
    assert_eq!(new.names(), "msg");
}

#[test]
fn only_the_stream_takes_its_token_from_a_cookie() {
    let alice = World::new().person("alice");
    let by_cookie =
        |route: &str| alice.world.call(route).header("cookie", &format!("a=b; bare_session={}", alice.token));
    assert_eq!(by_cookie(&format!("GET /api/events?device={}", alice.device)).stream().unwrap().names(), "ready");
    by_cookie("GET /api/me").go().refused("401 unauthenticated");
    by_cookie("POST /api/logout").go().refused("401 unauthenticated");
}

#[test]
fn a_slow_reader_gets_everything_once_and_in_order_a_page_at_a_time() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    let write = |count| (0..count).map(|_| alice.write_to("bob")).collect::<Vec<_>>();
    let mut sent = write(2000);
    let mut stream = bob.open();
    let mut received = vec![stream.next()];
    sent.extend(write(2000));
    alice.room_with(&["bob"]);
    sent.extend(write(10));
    received.extend(stream.so_far());

    assert_eq!((&*received.remove(2000).0, &*received.remove(4000).0), ("ready", "room"));
    assert_eq!(received.iter().map(|(_, envelope)| text(&envelope["id"])).collect::<Vec<_>>(), sent);
    assert!(stream.largest_chunk < 160 * 1024);
}

#[test]
fn a_reader_that_lets_room_events_pile_up_is_disconnected() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    let (room, mut stream) = (alice.room_with(&["bob"]), bob.listen());
    for _ in 0..2000 {
        alice.in_room(&room, "PUT", "/name").json(&json!({ "name": "🙂".repeat(64) })).is(200);
    }
    assert_eq!(stream.names(), "end");
}

#[test]
fn the_ack_interval_grows_with_the_accounts_open_streams() {
    let [phone, bob] = World::new().people(["alice", "bob"]);
    let interval = || phone.ack(&[]).headers["bare-ack-interval"].clone();
    assert_eq!(interval(), "2000");
    let _open = (bob.listen(), phone.listen(), phone.new_device().listen());
    let mut third = phone.new_device().open();
    assert_eq!(third.only("ready"), json!({ "ackInterval": 6000 }));
    assert_eq!(interval(), "6000");
    drop(third);
    assert_eq!(interval(), "4000");
}
