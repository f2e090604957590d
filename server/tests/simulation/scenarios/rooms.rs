//! Rooms and their keys, with an honest server.

use bare_client::crypto::Wrapping;
use bare_protocol::{ChatId, RoomId, RoomKeyId};
use serde_json::{Value, json};

use crate::rig::{AUTH_KEY, DAY, Fate, Peer, SECOND, World, dm, nick, random};

#[test]
fn a_send_in_flight_while_members_change_is_encrypted_again() {
    let world = World::new();
    let [alice, bob, carol, dave] = ["alice", "bob", "carol", "dave"].map(|name| world.join(name));
    let room = alice.create_room(&["bob", "carol"]);
    world.settle();
    bob.network.silence_streams();
    bob.network.next("POST messages", Fate::Delayed(5 * SECOND));
    bob.say(room.chat, "hello");
    alice.change_members(room, &["dave"], &["carol"]).unwrap();
    world.settle();

    assert_eq!(bob.network.statuses("POST messages"), [400, 202]);
    for member in [alice, bob, dave] {
        assert_eq!(member.texts(room.chat), ["hello"]);
    }
    assert!(carol.texts(room.chat).is_empty());
}

#[test]
fn a_send_by_someone_who_was_removed_meanwhile_fails_as_not_member() {
    let world = World::new();
    let (alice, bob, room) = world.pair_in_a_room();
    bob.network.next("POST messages", Fate::Delayed(5 * SECOND));
    bob.say(room.chat, "hello");
    alice.change_members(room, &[], &["bob"]).unwrap();
    world.settle();
    assert_eq!(bob.history(room.chat).last().unwrap().reason, Some("not_member"));
    assert!(alice.texts(room.chat).is_empty());
}

#[test]
fn someone_away_through_three_rekeys_reads_all_three_whatever_becomes_of_the_room() {
    for ending in ["the owner leaves", "the room is deleted", "they are removed", "they are removed and added again"] {
        let world = World::new();
        let (alice, bob) = (world.join("alice"), world.join("bob"));
        bob.crash();
        let room = alice.create_room(&["bob"]);
        for text in ["one", "two", "three"] {
            alice.change_members(room, &[], &[]).unwrap();
            alice.say(room.chat, text);
            world.settle();
        }
        match ending {
            "the owner leaves" => alice.leave(room),
            "the room is deleted" => alice.call(async move |client| client.delete_room(room.id).await),
            "they are removed" => alice.change_members(room, &[], &["bob"]),
            _ => alice.change_members(room, &[], &["bob"]).and(alice.change_members(room, &["bob"], &[])),
        }
        .unwrap();
        let bob = bob.open_tab();
        world.settle();
        assert_eq!(bob.texts(room.chat), ["one", "two", "three"], "when {ending}");
        assert_eq!(bob.unread(room.chat), 3);
    }
}

#[test]
fn a_member_leaving_brings_exactly_one_new_key_though_the_owner_is_on_two_devices() {
    let world = World::new();
    let [here, there, bob, carol] = ["alice", "alice", "bob", "carol"].map(|name| world.join(name));
    let (room, alice) = (here.create_room(&["bob", "carol"]), world.login("alice"));
    world.settle();
    let keys = alice.room(room.id).unwrap().keys.len();
    carol.leave(room).unwrap();
    world.run(60 * SECOND);

    let after = alice.room(room.id).unwrap();
    assert_eq!((after.keys.len(), after.needs_rekey), (keys + 1, false));
    there.say(room.chat, "hello");
    world.settle();
    assert_eq!((bob.texts(room.chat), carol.texts(room.chat)), (vec!["hello".into()], vec![]));
}

#[test]
fn an_owners_successor_rekeys_unprompted_on_coming_back() {
    let world = World::new();
    let (alice, bob, carol) = (world.join("alice"), world.join("bob"), world.join("carol"));
    bob.crash();
    let room = alice.create_room(&["bob", "carol"]);
    alice.leave(room).unwrap();
    let bob = bob.open_tab();
    world.settle();

    let after = world.login("carol").room(room.id).unwrap();
    assert_eq!((after.owner, after.keys.last().unwrap().from, after.needs_rekey), (bob.nick, bob.nick, false));
    assert!(carol.notices(room.chat).contains(&"@bob now owns the room".into()));
}

#[test]
fn a_newcomer_reads_nothing_from_before() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.join("bob"));
    let room = alice.create_room(&[]);
    alice.say(room.chat, "before");
    world.settle();
    alice.change_members(room, &["bob"], &[]).unwrap();
    alice.say(room.chat, "after");
    world.settle();
    assert_eq!(bob.texts(room.chat), ["after"]);
    assert_eq!(world.login("bob").room(room.id).unwrap().keys.len(), 1);
}

fn found_room(owner: &Peer, room: RoomId) -> (u16, Value) {
    let key_id = RoomKeyId::new(random());
    let keys = [owner.wrap(Wrapping { room, key_id }, &random(), owner.nick)];
    owner.request("POST", "rooms", json!({ "id": room, "name": "Other", "keyId": key_id, "keys": keys }))
}

#[test]
fn reusing_another_rooms_key_id_harms_neither_room() {
    let world = World::new();
    let (alice, bob, mallory) = (world.join("alice"), world.join("bob"), world.peer("mallory"));
    let honest = alice.create_room(&["bob", "mallory"]);
    alice.say(honest.chat, "before");
    world.settle();

    let (room, key_id, key) = (RoomId::new(random()), mallory.room(honest.id).unwrap().keys[0].key_id, random());
    found_room(&mallory, room);
    let keys = [mallory.nick, bob.nick].map(|to| mallory.wrap(Wrapping { room, key_id }, &key, to));
    let change = json!({ "add": ["bob"], "keyId": key_id, "keys": keys });
    assert_eq!(mallory.request("POST", &format!("rooms/{room}/members"), change).0, 200);
    mallory.say(ChatId::Room(room), "elsewhere");
    world.settle();
    let bob = bob.reload();
    alice.say(honest.chat, "after");
    world.settle();

    assert_eq!(bob.texts(honest.chat), ["before", "after"]);
    assert_eq!(bob.texts(ChatId::Room(room)), ["elsewhere"]);
}

#[test]
fn a_deleted_rooms_id_is_never_given_out_again() {
    let world = World::new();
    let (alice, mallory) = (world.join("alice"), world.peer("mallory"));
    let room = alice.create_room(&["mallory"]);
    alice.call(async move |client| client.delete_room(room.id).await).unwrap();
    assert_eq!(found_room(&mallory, room.id).1["error"], "room_conflict");
}

#[test]
fn a_stranger_who_writes_and_deletes_the_account_can_be_read() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.join("bob"));
    bob.crash();
    let room = alice.create_room(&["bob"]);
    alice.say(dm("bob"), "directly");
    alice.say(room.chat, "in a room");
    world.settle();
    alice.crash();
    assert_eq!(world.login("alice").request("DELETE", "me", json!({ "authKey": AUTH_KEY })).0, 204);

    let bob = bob.open_tab();
    world.settle();
    assert_eq!((bob.texts(dm("alice")), bob.texts(room.chat)), (vec!["directly".into()], vec!["in a room".into()]));
    assert!(bob.call(async |client| client.person(nick("alice")).await).unwrap().deleted);
}

#[test]
fn notices_stand_among_the_messages_in_order_whatever_the_devices_clock_says() {
    for error in [0, DAY as i64, -(DAY as i64)] {
        let world = World::new();
        let (alice, bob, _carol) = (world.join("alice"), world.join("bob"), world.peer("carol"));
        world.settle();
        bob.clock_error.set(error);
        let room = alice.create_room(&["bob"]);
        alice.say(room.chat, "before");
        world.settle();
        alice.change_members(room, &["carol"], &[]).unwrap();
        world.settle();
        alice.say(room.chat, "after");
        world.settle();
        let shown: Vec<_> = bob.history(room.chat).into_iter().flat_map(|message| message.text).collect();
        assert_eq!(shown, ["In this room: @alice, @bob", "before", "@carol joined", "after"], "{error} ms out");
    }
}

#[test]
fn a_room_whose_creation_loses_its_reply_still_appears_on_that_device() {
    let world = World::new();
    let alice = world.join("alice");
    world.settle();
    alice.network.next("POST rooms", Fate::ReplyLost);
    assert!(alice.call(async |client| client.create_room("Room".parse().unwrap(), &[]).await).is_err());
    world.settle();
    assert!(alice.chats().iter().any(|chat| chat.is_joined()));
}
