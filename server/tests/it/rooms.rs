//! Creating, naming, leaving and deleting rooms.

use crate::rig::*;

#[test]
fn creating_a_room_is_refused_in_order() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    let (taken, deleted) = (bob.room_with(&[]), alice.room_with(&[]));
    alice.in_room(&deleted, "DELETE", "").go().is(204);
    let (id, keys) = (random(16), wrapped_for(&["alice"]));
    let steps = [
        ("400 invalid(id)", json!({ "id": taken["id"] })),
        ("400 invalid(name)", json!({ "name": "я".repeat(65) })),
        ("400 invalid(name)", json!({ "name": "я".repeat(64) })),
        ("400 invalid(keyId)", json!({ "keyId": id })),
        ("400 invalid(keys)", json!({ "keys": [keys[0], merged(keys[0].clone(), json!({ "iv": "" }))] })),
        ("400 keys_mismatch", json!({ "keys": [merged(keys[0].clone(), json!({ "ct": "" }))] })),
        ("400 invalid(keys)", json!({ "keys": wrapped_for(&["alice", "bob"]) })),
        ("400 keys_mismatch", json!({ "keys": keys })),
        ("403 unknown_device", json!({ "device": "" })),
        ("409 room_conflict", json!({ "id": deleted["id"] })),
        ("409 room_conflict", json!({ "id": id })),
    ];
    let bad = json!({ "id": "", "name": " ", "keyId": "dm", "keys": wrapped_for(&["A"]), "device": bob.device });
    let create = |body: &Value| alice.call("POST /api/rooms").header("x-device", &text(&body["device"])).json(body);
    let room = refusals_in_order(bad, &steps, create).is(201);

    let expected = json!({
        "id": id, "name": "я".repeat(64), "owner": "alice", "owners": ["alice"], "members": ["alice"],
        "createdAt": START, "revision": START, "needsRekey": false, "publicKeys": { "alice": public_key() },
        "keys": [{ "keyId": id, "from": "alice", "iv": keys[0]["iv"], "ct": keys[0]["ct"] }],
    });
    assert_eq!((room, alice.get("rooms")), (expected.clone(), json!([expected])));
}

#[test]
fn a_new_room_is_announced_to_the_creators_other_devices_and_listed_by_age() {
    let phone = World::new().person("alice");
    let (mut own, mut other) = (phone.listen(), phone.new_device().listen());
    let create = |_| {
        phone.world.pass(1);
        let room = phone.room_with(&[]);
        assert_eq!(other.only("room"), room);
        room
    };
    assert_eq!((0..6).map(create).collect::<Value>(), phone.get("rooms"));
    assert_eq!(own.names(), "");
}

#[test]
fn an_account_owns_at_most_500_rooms() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    bob.room_with(&["alice"]);
    let rooms: Vec<Value> = (0..500).map(|_| alice.room_with(&[])).collect();
    alice.call("POST /api/rooms").json(&merged(alice.new_room(), json!({ "id": rooms[0]["id"] }))).refused("409 limit");
    alice.leave(&rooms[0]);
    alice.room_with(&[]);
}

#[test]
fn only_the_owner_renames_and_every_member_hears() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    let (room, mut stream) = (alice.room_with(&["bob"]), bob.listen());
    let rename = |by: &Person, room, name| by.in_room(room, "PUT", "/name").json(&json!({ "name": name }));
    let unknown = json!({ "id": random(16) });
    rename(&bob, &room, "a\u{202E}b").refused("400 invalid(name)");
    rename(&bob, &room, "Attic").refused("403 not_owner");
    rename(&alice, &unknown, "Attic").refused("403 not_owner");
    assert_eq!(
        rename(&alice, &room, "Attic").is(200),
        merged(room.clone(), json!({ "name": "Attic", "revision": START + 2 }))
    );
    assert_eq!(json!([stream.only("room")]), bob.get("rooms"));
}

#[test]
fn when_a_member_leaves_the_rest_are_told_to_rekey_and_the_old_key_still_works() {
    let [alice, phone, carol] = World::new().people(["alice", "bob", "carol"]);
    let room = alice.room_with(&["bob"]);
    let [mut owner, mut own, mut other] = [alice.listen(), phone.listen(), phone.new_device().listen()];
    carol.leave(&room);
    carol.leave(&json!({ "id": "nonsense" }));
    phone.in_room(&room, "POST", "/leave").header("x-device", &carol.device).go().refused("403 unknown_device");
    assert_eq!(owner.names(), "");

    phone.leave(&room);
    let after = owner.only("room");
    assert_eq!(
        (&after["members"], &after["needsRekey"], &after["keys"]),
        (&json!(["alice"]), &json!(true), &room["keys"])
    );
    alice.write_in(&room);
    assert_eq!((own.names(), other.only("room_left")), (String::new(), json!({ "id": room["id"] })));
    phone.post(&phone.envelope_in(&room)).refused("403 not_member");
    assert_eq!(alice.change(&after, &[], &[]).is(200)["needsRekey"], false);
}

#[test]
fn the_longest_standing_member_succeeds_an_owner_who_leaves_or_deletes_the_account() {
    let [alice, zoe, bob] = World::new().people(["alice", "zoe", "bob"]);
    let room = alice.change(&alice.room_with(&["zoe"]), &["bob"], &[]).is(200);
    alice.leave(&room);
    let room = zoe.get("rooms")[0].clone();
    assert_eq!((&room["owner"], &room["owners"]), (&json!("zoe"), &json!(["alice", "zoe"])));
    zoe.change(&room, &["alice"], &[]).is(200);

    let mut stream = bob.listen();
    zoe.delete_account();
    let room = stream.only("room");
    assert_eq!((&room["owners"], &room["needsRekey"]), (&json!(["alice", "zoe", "bob"]), &json!(true)));
    assert_eq!(room["publicKeys"]["zoe"], public_key());
    bob.leave(&room);
    assert_eq!(alice.get("rooms")[0]["owners"], json!(["zoe", "bob", "alice"]));

    alice.leave(&room);
    alice
        .call("POST /api/rooms")
        .json(&merged(alice.new_room(), json!({ "id": room["id"] })))
        .refused("409 room_conflict");
}

#[test]
fn someone_away_through_rekeys_and_a_deletion_gets_every_envelope_and_its_key() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    let mut room = alice.room_with(&["bob"]);
    for _ in 0..3 {
        alice.write_in(&room);
        room = alice.change(&room, &[], &[]).is(200);
    }
    alice.write_in(&room);
    let (before, mut own) = (bob.get("rooms")[0].clone(), alice.listen());
    bob.in_room(&room, "DELETE", "").go().refused("403 not_owner");
    alice.in_room(&room, "DELETE", "").go().is(204);
    alice.in_room(&room, "DELETE", "").go().refused("403 not_owner");

    assert_eq!((own.names(), bob.get("rooms")), ("room_left".into(), json!([])));
    let lost = bob.get("rooms?left=true");
    assert_eq!(lost, json!([merged(before, json!({ "revision": room["revision"].as_u64().unwrap() + 1 }))]));
    assert_eq!(each(&lost[0]["keys"], "keyId"), each(&bob.open().backlog().into(), "keyId"));
}

#[test]
fn a_revision_follows_the_clock_and_grows_even_when_the_clock_does_not() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    let room = alice.room_with(&["bob"]);
    assert_eq!(room["revision"], START + 1);
    alice.world.pass(MINUTE);
    bob.leave(&room);
    assert_eq!(alice.get("rooms")[0]["revision"], START + MINUTE);
    assert_eq!(bob.get("rooms?left=true")[0]["revision"], START + MINUTE);
}
