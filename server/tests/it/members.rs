//! The owner's changes of members, each with a new key.

use crate::rig::*;

#[test]
fn a_change_of_members_is_refused_in_order_and_a_refusal_changes_nothing() {
    let [alice, bob, _, dave] = World::new().people(["alice", "bob", "carol", "dave"]);
    dave.call("PUT /api/blocks/alice").go().is(204);
    let first = alice.room_with(&[]);
    let room = alice.change(&first, &["bob"], &[]).is(200);
    let (before, old_key) = (alice.get("rooms"), &first["keys"][0]["keyId"]);
    let steps = [
        ("400 invalid(add)", json!({ "add": ["dave", "erin"] })),
        ("400 invalid(remove)", json!({ "remove": ["dave"] })),
        ("400 invalid(remove)", json!({ "remove": ["alice", "zoe"] })),
        ("400 invalid(keyId)", json!({ "keyId": old_key })),
        ("400 invalid(keys)", json!({ "keys": wrapped_for(&["bob", "bob"]) })),
        ("400 keys_mismatch", json!({ "keys": wrapped_for(&["alice"]) })),
        ("403 not_owner", json!({ "by": "alice" })),
        ("409 stale_key", json!({ "prevKeyId": room["keys"][0]["keyId"] })),
        ("404 unknown_user", json!({ "add": ["dave"] })),
        ("403 blocked", json!({ "add": ["carol", "carol", "alice"], "remove": ["zoe"] })),
        ("400 invalid(remove)", json!({ "add": ["carol"], "remove": ["alice"] })),
        ("400 owner", json!({ "add": ["carol", "carol", "alice"], "remove": ["bob", "bob"] })),
        ("409 key_exists", json!({ "keyId": random(16) })),
        ("400 keys_mismatch", json!({ "keys": wrapped_for(&["alice", "bob", "carol"]) })),
        ("400 keys_mismatch", json!({ "keys": wrapped_for(&["carol", "alice"]) })),
    ];
    let bad = json!({ "add": ["A"], "remove": ["A"], "keyId": "", "keys": wrapped_for(&["A"]), "prevKeyId": old_key, "by": "bob" });
    let change = |body: &Value| {
        assert_eq!(alice.get("rooms"), before);
        if body["by"] == "bob" { &bob } else { &alice }.in_room(&room, "POST", "/members").json(body)
    };
    assert_eq!(refusals_in_order(bad, &steps, change).is(200)["members"], json!(["alice", "carol"]));
}

#[test]
fn each_member_gets_only_their_own_copy_and_only_the_owner_gets_every_public_key() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    let room = alice.room_with(&[]);
    let [mut owner, mut member] = [alice.listen(), bob.listen()];
    let keys = wrapped_for(&["alice", "bob"]);
    let reply =
        alice.in_room(&room, "POST", "/members").json(&json!({ "add": ["bob"], "keyId": random(16), "keys": keys }));

    let (owners_view, members_view) = (owner.only("room"), member.only("room"));
    assert_eq!(reply.is(200), owners_view);
    assert_eq!(each(&owners_view["keys"], "ct"), json!([keys[0]["ct"]]));
    assert_eq!(each(&members_view["keys"], "ct"), json!([keys[1]["ct"]]));
    assert_eq!(owners_view["publicKeys"], json!({ "alice": public_key(), "bob": public_key() }));
    assert_eq!(members_view["publicKeys"], json!({ "alice": public_key() }));
    assert_eq!(bob.get("rooms"), json!([members_view]), "a newcomer holds no earlier key");
    assert_eq!(alice.get("rooms")[0]["keys"], json!([room["keys"][0], owners_view["keys"][0]]));
}

#[test]
fn the_removed_keep_what_they_had_and_get_nothing_newer_until_they_rejoin() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    let with_bob = alice.room_with(&["bob"]);
    let (before, mut stream) = (alice.write_in(&with_bob), bob.listen());
    let without = alice.change(&with_bob, &[], &["bob"]).is(200);
    alice.post(&alice.envelope_in(&with_bob)).refused("400 unknown_key");
    alice.write_in(&without);
    assert_eq!(stream.names(), "room_left");
    assert_eq!((bob.queue(), bob.get("rooms")), (vec![before], json!([])));
    assert_eq!(each(&bob.get("rooms?left=true")[0]["keys"], "keyId"), each(&with_bob["keys"], "keyId"));
    assert_eq!(alice.get("rooms?left=true"), json!([]));

    let again = alice.change(&without, &["bob"], &[]).is(200);
    assert_eq!(bob.get("rooms?left=true"), json!([]));
    assert_eq!(
        each(&bob.get("rooms")[0]["keys"], "keyId"),
        json!([with_bob["keys"][0]["keyId"], again["keys"][0]["keyId"]])
    );
}

#[test]
fn members_stand_by_join_time_then_nick() {
    let [zoe, ..] = World::new().people(["zoe", "yan", "xia", "abe"]);
    let room = zoe.change(&zoe.room_with(&["yan", "xia"]), &["abe"], &[]).is(200);
    assert_eq!(room["members"], json!(["zoe", "xia", "yan", "abe"]));
    assert_eq!(zoe.get("rooms")[0]["members"], room["members"]);
}

#[test]
fn a_room_takes_fifty_at_a_time_up_to_200_with_the_longest_nicks() {
    let world = World::new();
    let people: Vec<Person> = (0..201).map(|n| world.person(&format!("{n:032}"))).collect();
    let (owner, nicks) = (&people[0], people.iter().map(|person| &*person.nick).collect::<Vec<_>>());
    let mut room = owner.room_with(&[]);
    owner.change(&room, &nicks[1..52], &[]).refused("409 limit");
    for batch in nicks[1..200].rchunks(50).rev() {
        room = owner.change(&room, batch, &[]).is(200);
    }
    owner.change(&room, &nicks[200..], &[]).refused("409 limit");
    room = owner.change(&room, &nicks[200..], &nicks[1..2]).is(200);
    let id = owner.write_in(&room);
    assert!(people[2..].iter().all(|person| person.queue() == [id.clone()]));
}

#[test]
fn an_owner_cannot_heap_up_keys_for_a_member() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    let room = alice.room_with(&["bob"]);
    let keys = wrapped_for(&["alice", "bob"]);
    let oversized =
        json!({ "keyId": random(16), "keys": [keys[0], merged(keys[1].clone(), json!({ "ct": random(49) }))] });
    alice.in_room(&room, "POST", "/members").json(&oversized).refused("400 invalid(keys)");

    let rekey = || alice.in_room(&room, "POST", "/members").json(&json!({ "keyId": random(16), "keys": keys }));
    (2..1000).for_each(|_| drop(rekey().is(200)));
    rekey().refused("409 limit");
    assert_eq!(bob.get("rooms")[0]["keys"].as_array().unwrap().len(), 999);
}
