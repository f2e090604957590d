use crate::rig::*;

#[test]
fn adding_a_device_is_refused_in_order_and_can_be_repeated() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    let (laptop, id) = (alice.signed_in_again(), random(16));
    alice.world.pass(SECOND);
    let steps = [
        ("400 invalid(id)", json!({ "id": bob.device })),
        ("400 invalid(name)", json!({ "name": "Laptop" })),
        ("409 device_conflict", json!({ "id": id })),
    ];
    let add = |body: &Value| laptop.call("POST /api/devices").json(body);
    assert_eq!(refusals_in_order(json!({ "id": "short", "name": "a\nb" }), &steps, add).is(201), json!({ "id": id }));
    alice.world.pass(SECOND);
    add(&json!({ "id": id })).is(200);

    let expected = json!([
        { "id": alice.device, "name": null, "createdAt": START, "lastSeen": START, "hasPush": false, "current": false },
        { "id": id, "name": "Laptop", "createdAt": START + 1000, "lastSeen": START + 2000, "hasPush": false, "current": true },
    ]);
    assert_eq!(laptop.get("devices"), expected);
    assert_eq!(each(&bob.get("devices"), "id"), json!([bob.device]));
}

#[test]
fn a_device_is_seen_for_as_long_as_its_stream_is_open() {
    let alice = World::new().person("alice");
    let last_seen = || alice.get("devices")[0]["lastSeen"].clone();
    let stream = alice.listen();
    alice.world.pass(MINUTE);
    assert_eq!(last_seen(), START + MINUTE);
    drop(stream);
    alice.world.pass(MINUTE);
    alice.world.restart();
    assert_eq!(last_seen(), START + MINUTE);
}

#[test]
fn removing_a_device_takes_its_queue_token_and_stream_and_only_its_owner_can() {
    let [phone, bob] = World::new().people(["alice", "bob"]);
    let laptop = phone.new_device();
    let (mut stream, remove) = (laptop.listen(), format!("DELETE /api/devices/{}", laptop.device));
    bob.call(&remove).go().is(204);
    phone.call("DELETE /api/devices/nonsense").go().is(204);
    phone.write_to("alice");
    assert_eq!(stream.names(), "msg");

    phone.call(&remove).go().is(204);
    assert_eq!(stream.names(), "end");
    for _ in 0..2 {
        laptop.is_signed_out();
        assert_eq!(phone.world.waiting_envelopes(), 0);
        phone.world.restart();
    }
    laptop.signed_in_again().ack(&[]).refused("403 unknown_device");
}

#[test]
fn a_21st_device_replaces_the_one_seen_longest_ago() {
    let first = World::new().person("alice");
    let _stream = first.listen();
    let another = |_| {
        first.world.pass(SECOND);
        first.new_device()
    };
    let others: Vec<Person> = (0..20).map(another).collect();
    others[0].is_signed_out();
    let kept: Value = [&first].into_iter().chain(&others[1..]).map(|person| person.device.clone()).collect();
    assert_eq!(each(&first.get("devices"), "id"), kept);
}

#[test]
fn rule_17_2_requests_name_a_device_of_their_own_account() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    let id = alice.write_to("bob");
    for device in [String::new(), "malformed".into(), random(16), bob.device.clone()] {
        let caller = Person { device: device.clone(), ..alice.clone() };
        caller.post(&caller.envelope_to("bob")).refused("403 unknown_device");
        caller.ack(std::slice::from_ref(&id)).refused("403 unknown_device");
        caller.call(&format!("DELETE /api/devices/{}/push", alice.device)).go().refused("403 unknown_device");
        alice.call(&format!("GET /api/events?device={device}")).go().refused("403 unknown_device");
    }
    assert_eq!(bob.queue(), [id]);
    Person { device: alice.new_device().device, ..alice }.ack(&[]).is(204);
}

#[test]
fn mail_that_no_device_acknowledged_reaches_a_new_one() {
    let [lost, bob] = World::new().people(["alice", "bob"]);
    let (read, unread) = (bob.write_to("alice"), bob.write_to("alice"));
    lost.write_to("bob");
    lost.ack(&[read]).is(204);
    lost.call(&format!("DELETE /api/devices/{}", lost.device)).go().is(204);
    let while_away = bob.write_to("alice");

    let replacement = lost.new_device();
    lost.world.restart();
    assert_eq!(replacement.queue(), [unread, while_away]);
    replacement.ack(&replacement.queue()).is(204);
    assert_eq!(lost.world.server(async |server| server.queue_depth("alice".parse().unwrap(), None).await), Some(0));
    assert!(lost.new_device().queue().is_empty());
}
