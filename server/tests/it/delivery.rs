use std::collections::BTreeMap;

use crate::rig::*;

#[test]
fn sending_is_refused_in_order() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    let (own, foreign) = (alice.room_with(&[]), bob.room_with(&[]));
    let steps = [
        ("400 invalid(id)", json!({ "id": message_id(0) })),
        ("400 invalid(to)", json!({ "to": { "dm": "bob", "room": own["id"] } })),
        ("400 invalid(to)", json!({ "to": { "dm": "carol", "room": "" } })),
        ("400 invalid(keyId)", json!({ "keyId": "dm" })),
        ("400 invalid(iv)", json!({ "iv": random(12) })),
        ("400 invalid(ct)", json!({ "ct": random(16) })),
        ("400 clock_skew", json!({ "id": message_id(START) })),
        ("403 unknown_device", json!({ "device": alice.device })),
        ("404 unknown_user", json!({ "to": { "room": random(16) } })),
        ("400 invalid(keyId)", json!({ "keyId": foreign["keys"][0]["keyId"] })),
        ("403 not_member", json!({ "to": { "room": foreign["id"] } })),
        ("403 not_member", json!({ "to": { "room": own["id"] } })),
        ("400 unknown_key", json!({ "keyId": own["keys"][0]["keyId"] })),
    ];
    let bad = json!({ "id": message_id(START).to_lowercase(), "to": {}, "keyId": random(16), "iv": "", "ct": random(15), "device": "" });
    refusals_in_order(bad, &steps, |body| Person { device: text(&body["device"]), ..alice.clone() }.post(body)).is(202);
    assert_eq!(alice.world.waiting_envelopes(), 0);
}

#[test]
fn rule_17_4_the_server_sets_from_and_ts() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    let envelope = alice.envelope_to("bob");
    alice.world.pass(7);
    let reply = alice.post(&merged(envelope.clone(), json!({ "from": "bob", "ts": 1, "extra": 1 }))).is(202);
    assert_eq!(reply, json!({ "id": envelope["id"], "ts": START + 7 }));
    assert_eq!(bob.open().backlog(), [merged(envelope, json!({ "from": "alice", "ts": START + 7 }))]);
}

#[test]
fn rule_17_5_an_id_more_than_five_minutes_off_is_refused() {
    let alice = World::new().person("alice");
    let post = |time| alice.post(&merged(alice.envelope_to("alice"), json!({ "id": message_id(time) })));
    post(START - 5 * MINUTE).is(202);
    post(START + 5 * MINUTE).is(202);
    for time in [START - 5 * MINUTE - 1, START + 5 * MINUTE + 1] {
        assert_eq!(post(time).refused("400 clock_skew").body["now"], START);
    }
}

#[test]
fn rule_17_7_an_envelope_is_queued_for_every_device_but_the_sending_one() {
    let [alice, bob, carol, dave] = World::new().people(["alice", "bob", "carol", "dave"]);
    let (alices_laptop, bobs_laptop) = (alice.new_device(), bob.new_device());
    let room = alice.room_with(&["bob", "carol"]);
    let ids = [alice.write_to("alice"), alice.write_to("bob"), alice.write_in(&room)];
    alice.world.restart();
    assert_eq!(alices_laptop.queue(), ids);
    assert_eq!([bob.queue(), bobs_laptop.queue()], [&ids[1..]; 2]);
    assert_eq!(carol.queue(), ids[2..]);
    assert!(alice.queue().is_empty() && dave.queue().is_empty());
    assert_eq!(alices_laptop.open().backlog()[1]["to"], json!({ "dm": "bob" }));
}

#[test]
fn rule_17_9_a_queue_keeps_the_first_copy_of_an_id_and_the_server_keeps_no_history() {
    let [alice, phone, mallory] = World::new().people(["alice", "bob", "mallory"]);
    let (laptop, first) = (phone.new_device(), alice.envelope_to("bob"));
    let second = merged(mallory.envelope_to("bob"), json!({ "id": first["id"] }));
    let senders = |device: &Person| each(&device.open().backlog().into(), "from");

    alice.post(&first).is(202);
    phone.ack(&phone.queue()).is(204);
    let mut stream = laptop.listen();
    mallory.post(&second).is(202);
    assert_eq!(stream.names(), "");
    alice.world.restart();
    assert_eq!([senders(&phone), senders(&laptop)], [json!(["mallory"]), json!(["alice"])]);
}

#[test]
fn an_ack_empties_only_its_own_devices_queue() {
    let [alice, phone] = World::new().people(["alice", "bob"]);
    let laptop = phone.new_device();
    let ids = [alice.write_to("bob"), alice.write_to("bob")];
    alice.ack(&ids).is(204);
    phone.ack(&[ids[0].clone(), ids[0].clone(), "malformed".into(), message_id(START)]).is(204);
    phone.call("POST /api/ack").json(&json!({})).is(204);
    alice.world.restart();
    assert_eq!((phone.queue(), laptop.queue()), (ids[1..].to_vec(), ids.to_vec()));
}

#[test]
fn an_ack_holds_at_most_a_thousand_ids() {
    let alice = World::new().person("alice");
    let ids = vec![message_id(START); 1001];
    alice.call("POST /api/ack").without("x-device").json(&json!({ "ids": ids })).refused("400 invalid(ids)");
    alice.ack(&ids[1..]).is(204);
}

#[test]
fn a_senders_waiting_envelopes_count_once_each_against_the_quota() {
    let world = World::with(|settings| settings.quota_bytes = 30_000);
    let [alice, phone] = world.people(["alice", "bob"]);
    let laptop = phone.new_device();
    let large = |from: &Person| from.post(&merged(from.envelope_to("bob"), json!({ "ct": random(10_000) })));
    let ids = [text(&large(&alice).is(202)["id"]), text(&large(&alice).is(202)["id"])];
    world.restart();
    large(&alice).refused("507 quota");
    large(&phone).is(202);
    phone.ack(&ids).is(204);
    large(&alice).refused("507 quota");
    laptop.ack(&ids[..1]).is(204);
    large(&alice).is(202);
}

/// The index in memory, the journal of acks and the folded rows must tell one story at every moment.
#[test]
fn queues_match_a_plain_model_through_failed_writes_upkeep_and_restarts() {
    for seed in 0..if on_postgres() { 2 } else { 30 } {
        fastrand::seed(seed);
        let world = World::new();
        let [alice, bob] = world.people(["alice", "bob"]);
        let spare_login = bob.signed_in_again();
        let (mut own_queue, mut queues) = (Vec::new(), BTreeMap::from([(bob.device.clone(), Vec::new())]));
        let mut sent = vec![message_id(START)];

        for _ in 0..150 {
            let device = fastrand::choice(queues.keys()).unwrap().clone();
            let (id, fails) = (fastrand::choice(&sent).unwrap().clone(), fastrand::u8(..5) == 0);
            let done = |reply: Reply| {
                assert!(reply.status < 300 || fails && reply.status >= 500, "seed {seed}: {reply:?}");
                reply.status < 300
            };
            world.refuse_writes(fails);
            match fastrand::u8(..12) {
                0..4 => {
                    let id = if fastrand::bool() { id } else { message_id(START) };
                    if done(alice.post(&merged(alice.envelope_to("bob"), json!({ "id": id })))) {
                        let lacking = queues.values_mut().chain([&mut own_queue]).filter(|queue| !queue.contains(&id));
                        lacking.for_each(|queue| queue.push(id.clone()));
                        sent.push(id);
                    }
                }
                4..8 if done(Person { device: device.clone(), ..bob.clone() }.ack(std::slice::from_ref(&id))) => {
                    own_queue.retain(|other| *other != id);
                    queues.get_mut(&device).unwrap().retain(|other| *other != id);
                }
                8 if queues.len() < 5 => {
                    let new = random(16);
                    if done(spare_login.call("POST /api/devices").json(&json!({ "id": new }))) {
                        queues.insert(new, own_queue.clone());
                        world.refuse_writes(false);
                        spare_login.call("POST /api/devices").json(&json!({ "id": bob.device })).is(200);
                    }
                }
                9 if device != bob.device && done(bob.call(&format!("DELETE /api/devices/{device}")).go()) => {
                    queues.remove(&device);
                }
                10 => world.pass(SECOND),
                11 => world.restart(),
                _ => {}
            }
            world.refuse_writes(false);
            for (device, expected) in &queues {
                assert_eq!(&Person { device: device.clone(), ..bob.clone() }.queue(), expected, "seed {seed}");
            }
        }
    }
}
